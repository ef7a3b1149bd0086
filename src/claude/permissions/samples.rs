//! Calls at the edges of what a rule matches. A rule that matches all of them covers that rule.

use std::path::PathBuf;

use super::call::{Call, FilePath, Input};
use super::line::CommandLine;
use super::paths::Anchors;
use super::pattern::Pattern;
use super::{Behavior, PermissionRule};
use crate::claude::LayerKind;
use crate::claude::facts::tools;

/// Stands for a wildcard's text. Only another wildcard can match it.
const ANYTHING: &str = "\u{e000}";

pub struct SampleCall {
    pub call: Call,
    /// Its command, path or name.
    pub text: String,
    spellings: Vec<String>,
}

impl SampleCall {
    pub fn is_touched_by(&self, anchors: &Anchors, rule: &PermissionRule) -> bool {
        rule.touches(anchors, &self.call, &self.spellings)
    }
}

/// Its specifier, with the folder that it starts at if it is a path.
pub fn spelt_out(anchors: &Anchors, pattern: &Pattern, layer: LayerKind) -> String {
    let specifier = pattern.specifier.as_deref().unwrap_or_default();
    if tools::governed_by(&pattern.tool).is_none() {
        return specifier.to_owned();
    }
    let (base, glob) = anchors.split(specifier, layer);
    base.join(glob.trim_start_matches('/')).to_string_lossy().into_owned()
}

/// Each wildcard is as little and as much as it can be.
pub fn at_edges(
    anchors: &Anchors,
    pattern: &Pattern,
    layer: LayerKind,
    behavior: Behavior,
) -> Vec<SampleCall> {
    let sample = |text: &str, input| {
        let call = Call { tool: pattern.tool.clone(), input };
        SampleCall { spellings: call.spellings(), call, text: text.to_owned() }
    };
    let Some(specifier) = &pattern.specifier else { return vec![sample("", Input::Nothing)] };
    let filled = |text: &str| text.replace('*', ANYTHING);
    match pattern.tool.as_str() {
        "Read" | "Edit" => {
            let (base, glob) = anchors.split(specifier, layer);
            // As in gitignore, a name without a folder matches at any depth; but not for an allow rule.
            let spreads =
                behavior != Behavior::Allow && !glob.trim_end_matches("/**").contains('/');
            let glob = if spreads { format!("**/{glob}") } else { glob.to_owned() };
            let shallow = glob.replace("**/", "");
            let file = |path: String| {
                let written: PathBuf = base.join(path.trim_start_matches('/'));
                sample(
                    &written.to_string_lossy(),
                    Input::File(FilePath { real: written.clone(), written: written.clone() }),
                )
            };
            let least = shallow.replace("**", ANYTHING).replace('*', "");
            [filled(&glob.replace("**", "*/*")), filled(&shallow), least].map(file).into()
        }
        "Bash" => commands_at_edges(specifier)
            .map(|line| sample(&line, Input::Command(CommandLine::parse(&line))))
            .into(),
        "WebFetch" => {
            let host = filled(specifier.trim_start_matches("domain:")).to_lowercase();
            vec![sample(specifier, Input::Host(host))]
        }
        _ => vec![sample(specifier, Input::Name(filled(specifier)))],
    }
}

/// The longest and the shortest command that the specifier of a Bash rule matches.
pub fn commands_at_edges(specifier: &str) -> [String; 2] {
    let open = specifier
        .strip_suffix(":*")
        .map_or_else(|| specifier.to_owned(), |prefix| format!("{prefix} *"));
    [&open, open.trim_end_matches([' ', '*'])].map(|text| text.replace('*', ANYTHING))
}

/// Calls that nobody means to stop by the way: any command, and any file of this project or of one
/// in the user's folder.
pub fn of_ordinary_work(anchors: &Anchors) -> Vec<SampleCall> {
    let sample = |tool: &str, input| {
        let call = Call { tool: tool.to_owned(), input };
        SampleCall { spellings: call.spellings(), call, text: String::new() }
    };
    let mut samples = vec![sample("Bash", Input::Command(CommandLine::parse(ANYTHING)))];
    for project in [&anchors.working, &anchors.user_home.join(ANYTHING)] {
        let path = project.join(ANYTHING).join(format!("{ANYTHING}.{ANYTHING}"));
        let file = || Input::File(FilePath { real: path.clone(), written: path.clone() });
        samples.extend([sample("Read", file()), sample("Edit", file())]);
    }
    samples
}
