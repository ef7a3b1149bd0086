//! What is shown of a command: its program and its script, but no other argument.

use std::path::{Path, PathBuf};

use crate::claude::facts::{PLUGIN_VARIABLE, PROJECT_VARIABLE};
use crate::claude::launch::Launch;
use crate::model::redacted::{Redacted, redacted};
use crate::model::secrets::MASK;
use crate::syntax::shell::interpreters::{self, Operand};
use crate::syntax::shell::{self, Script, Word, WordPart};
use crate::system::context::Context;
use crate::system::files::Files;

/// Tells whether a word in one of Claude Code's files names a script that exists.
pub struct ScriptFinder {
    files: Files,
    user_home: PathBuf,
    declared_in: PathBuf,
}

impl ScriptFinder {
    pub fn new(context: &Context, declared_in: &Path) -> Self {
        Self {
            files: context.files.clone(),
            user_home: context.user_home.clone(),
            declared_in: declared_in.to_owned(),
        }
    }

    /// The root of a project or a plugin is one of the folders above the declaration.
    fn finds(&self, word: &Word) -> bool {
        let is_there = |root: &Path| {
            let piece = |part: &WordPart| match part {
                WordPart::Text { text, .. } => Some(text.clone()),
                WordPart::Tilde => self.user_home.to_str().map(String::from),
                WordPart::Variable { name, .. } => match name.as_str() {
                    "HOME" => self.user_home.to_str().map(String::from),
                    PROJECT_VARIABLE | PLUGIN_VARIABLE => root.to_str().map(String::from),
                    _ => None,
                },
                _ => None,
            };
            let path: Option<String> = word.parts.iter().map(piece).collect();
            path.is_some_and(|path| self.files.presence(root.join(path)).is_surely_a_file())
        };
        self.declared_in.ancestors().skip(1).any(is_there)
    }
}

/// For a list of what runs: `bun ~/start.ts`, or `curl ***`.
pub fn shown_launch(context: &Context, launch: &Launch) -> Redacted {
    let scripts = ScriptFinder::new(context, launch.span.path());
    match up_to_script(launch.script(), Some(&scripts)) {
        Some((shown, _)) => shown,
        None => Redacted::program(&launch.command),
    }
}

/// In the place of the text itself, so that what is left out is marked: `bun ~/start.ts ***`.
pub(super) fn shown_command(command: &str, scripts: Option<&ScriptFinder>) -> Redacted {
    match up_to_script(&shell::parse(command), scripts) {
        Some((shown, end)) if end >= command.trim_end().len() => shown,
        Some((shown, _)) => shown.and(" ").and(MASK),
        None => Redacted::program(command),
    }
}

/// The first program and the script that it is given, and where that script ends in the text.
fn up_to_script(script: &Script, scripts: Option<&ScriptFinder>) -> Option<(Redacted, usize)> {
    let (program, args) = script.body.first()?.words().split_first()?;
    let interpreter = program.literal().and_then(|name| interpreters::named(&name));
    let texts: Vec<_> = args.iter().map(|arg| Some(arg.raw.trim_matches(['"', '\'']))).collect();
    let at = match interpreter.map(|it| it.operand(&texts)) {
        Some(Operand::Script(at, _)) => at,
        _ => 0,
    };
    let file = args.get(at).filter(|_| !program.is_assignment())?;
    let is_path =
        file.raw.contains('/') && !file.raw.contains([' ', '=', ':']) && !file.raw.starts_with('-');
    let is_script = interpreter.is_some() && is_path || scripts.is_some_and(|it| it.finds(file));
    if !is_script {
        return None;
    }
    let between = match &args[..at] {
        [] => "",
        [only] if only.raw == "run" => " run",
        _ => " ***",
    };
    Some((
        Redacted::program(&program.raw).and(between).and(redacted!(" {}", file.raw)),
        file.start + file.raw.len(),
    ))
}
