//! Commands that spell out one person's home folder.

use std::path::Path;

use super::{Inspector, Launched, Obstacle};
use crate::claude::shell::Exit;
use crate::claude::shell::syntax::{Script, SimpleCommand};
use crate::model::path::name_of;
use crate::project::AnyClone;
use crate::rules::hooks::start::ABSOLUTE_HOME;

/// What follows one of these is a path on another system, a pattern or a message.
#[rustfmt::skip]
const NOT_ABOUT_THIS_DISK: [&str; 26] = [
    "docker", "docker-compose", "podman", "podman-compose", "nerdctl", "kubectl", "ssh",
    "grep", "egrep", "fgrep", "ggrep", "rg", "sed", "gsed", "awk", "gawk", "jq", "yq",
    "case", "=", "==", "!=", "=~",
    "echo", "printf", "logger",
];

impl Inspector<'_> {
    pub(super) fn personal_home(&self, clone: &AnyClone<'_>, script: &Script) -> Option<Obstacle> {
        let texts = [&self.launch.command].into_iter().chain(self.launch.args.iter().flatten());
        let line = texts.map(String::as_str).collect::<Vec<_>>().join(" ");
        let mentioned = clone.homes.named_in(&line)?;
        // Each program is judged alone, so that `| grep` does not excuse the script before it.
        let parts = match self.launch.args.is_none() && script.whole {
            true => script.commands.iter().flat_map(parts_of).collect(),
            false => vec![line.clone()],
        };
        let needed = parts.iter().find_map(|part| {
            let home = clone.homes.find_in(part)?;
            is_about_this_disk(&part[..home.start]).then(|| &part[home])
        });
        let (home, span) = (needed.unwrap_or(mentioned), &self.launch.span);
        let plural = format!(
            "commands spell out the home folder of {}, which other machines lack",
            name_of(Path::new(home))
        );
        let diagnostic = ABSOLUTE_HOME
            .at(span, "the command spells out one person's home folder, which other machines lack")
            .note_if(needed.is_none())
            .help(self.portable_start())
            .one_of(home, span.location(), plural);
        Some(Obstacle { diagnostic, exit: Exit::Failure })
    }

    /// How to write a path that holds on every machine.
    pub(super) fn portable_start(&self) -> &'static str {
        match (self.launched, self.launch.args.is_some()) {
            (Launched::Hook, false) => r#"start the path with "$HOME" or "$CLAUDE_PROJECT_DIR""#,
            (Launched::Hook, true) => "start the path with ${CLAUDE_PROJECT_DIR}",
            (Launched::Server, _) => "start the path with ${HOME}, or use a path in the project",
            (Launched::PluginPart, false) => r#"start the path with "${CLAUDE_PLUGIN_ROOT}""#,
            (Launched::PluginPart, true) => "start the path with ${CLAUDE_PLUGIN_ROOT}",
        }
    }
}

/// Its words, and each file that the shell opens for it.
fn parts_of(command: &SimpleCommand) -> impl Iterator<Item = String> {
    let words: Vec<_> = command.words.iter().map(|word| word.raw.as_str()).collect();
    let files = command.redirects.iter().map(|redirect| redirect.file.raw.clone());
    [words.join(" ")].into_iter().chain(files)
}

/// `before` is what precedes the path in its command.
fn is_about_this_disk(before: &str) -> bool {
    let words = before.split(|c: char| c.is_whitespace() || "|;&(\"'`".contains(c));
    let mut names = words.filter_map(|word| word.rsplit('/').next());
    !names.any(|name| NOT_ABOUT_THIS_DISK.contains(&name))
}
