//! What is shown of a whole file, for each format.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::command::ScriptFinder;
use super::credentials::{front_matter_length, is_credential_file};
use super::json::in_json;
use super::values::shown_text;
use crate::model::bytes::decode;
use crate::model::redacted::Redacted;
use crate::model::secrets::MASK;
use crate::syntax::source::{Redaction, Redactor, SourceFile};
use crate::system::context::Context;

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Json,
    FrontMatter,
    /// Front matter, then prose.
    Markdown,
    Prose,
}

impl Format {
    fn redactor(self, scripts: Option<ScriptFinder>) -> Redactor {
        Box::new(move |text| match self {
            Self::Json => in_json(text, scripts.as_ref()),
            Self::FrontMatter => in_front_matter(text, scripts.as_ref()),
            Self::Markdown => in_markdown(text, scripts.as_ref()),
            Self::Prose => in_prose(text),
        })
    }
}

/// The `text` of the file at `path`, ready to be quoted.
pub fn source_file(
    context: &Context,
    path: &Path,
    text: String,
    format: Format,
) -> Arc<SourceFile> {
    SourceFile::new(path, text, Some(format.redactor(Some(ScriptFinder::new(context, path)))))
}

/// The keys of front matter whose values are shown.
#[rustfmt::skip]
const PLAIN_IN_MARKDOWN: [&str; 24] = [
    "description", "tools", "allowed-tools", "allowed_tools", "permissionMode", "paths", "globs", "skills",
    "disable-model-invocation", "disable_model_invocation", "user-invocable", "user_invocable", "color",
    "argument-hint", "when_to_use", "context", "effort", "maxTurns", "memory", "isolation", "license", "version",
    "tags", "metadata",
];

/// For a file with prose: only token-shaped text is masked.
fn in_prose(text: &str) -> Vec<Redaction> {
    by_line(text, |line| Redacted::from(line).into())
}

/// For front matter, where hooks and servers can have arguments and variables.
fn in_front_matter(text: &str, scripts: Option<&ScriptFinder>) -> Vec<Redaction> {
    let mut top_key = String::new();
    by_line(text, |line| {
        let is_top = !line.starts_with([' ', '\t', '-']);
        let (key, value) = line.split_once(": ").unwrap_or((line.trim_end_matches(':'), ""));
        if is_top {
            key.clone_into(&mut top_key);
        }
        let name = key.trim_start_matches([' ', '\t', '-']);
        let is_name = name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        match value.trim().trim_matches(['"', '\'']) {
            _ if PLAIN_IN_MARKDOWN.contains(&top_key.as_str()) => Redacted::from(line).into(),
            "" if name.is_empty() || is_name && line.ends_with(':') => line.to_owned(),
            value if is_name && !value.is_empty() => {
                format!("{key}: {}", shown_text(&[name], value, scripts))
            }
            _ => format!("{}{MASK}", &key[..key.len() - name.len()]),
        }
    })
}

/// For a whole Markdown file.
fn in_markdown(text: &str, scripts: Option<&ScriptFinder>) -> Vec<Redaction> {
    let head = front_matter_length(text);
    let shifted = |Redaction { range, shown }| Redaction {
        range: range.start + head..range.end + head,
        shown,
    };
    in_front_matter(&text[..head], scripts)
        .into_iter()
        .chain(in_prose(&text[head..]).into_iter().map(shifted))
        .collect()
}

/// The same for a file of whatever kind, which need not be on this disk.
pub fn quotable(path: &Path, bytes: &[u8]) -> Arc<SourceFile> {
    let format = match path.extension().and_then(OsStr::to_str) {
        _ if is_credential_file(path) => None,
        Some("json" | "jsonc") => Some(Format::Json),
        Some("md") => Some(Format::Markdown),
        _ => Some(Format::Prose),
    };
    SourceFile::new(path, decode(bytes), format.map(|format| format.redactor(None)))
}

fn by_line(text: &str, mut show: impl FnMut(&str) -> String) -> Vec<Redaction> {
    let mut start = 0;
    let redact = |whole: &str| {
        let line = whole.trim_end();
        let range: Range<usize> = start..start + line.len();
        start += whole.len();
        let shown = show(line);
        // What stays the same at the start is left alone, so that a span in it keeps its place.
        let same = line.chars().zip(shown.chars()).take_while(|(a, b)| a == b);
        let same: usize = same.map(|(c, _)| c.len_utf8()).sum();
        let same = line[..same].rfind(' ').map_or(0, |space| space + 1);
        (shown != line).then(|| Redaction {
            range: range.start + same..range.end,
            shown: shown[same..].to_owned(),
        })
    };
    text.split_inclusive('\n').filter_map(redact).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn as_shown(text: &str, format: Format) -> String {
        let file = SourceFile::new("f".as_ref(), text.to_owned(), Some(format.redactor(None)));
        let line = |number| file.line_span(number).excerpt().unwrap();
        let lines = (1..=text.lines().count()).map(line);
        lines.map(|line| line.before + &line.marked + &line.after + "\n").collect()
    }

    const SETTINGS: &str = r#"{"env": {"model": "s3cret"}, "Env2": {"A": "s3cret"},
        "statusLine": {"command": "~/l.sh s3cret"}, "apiKeyHelper": "K=s3cret get",
        "a": {"url": "https://me:s3cret@x.test/s3cret", "args": ["s3cret"], "command": ["a", "s3cret"]},
        "permissions": {"deny": ["Bash(rm *)"]}}"#;

    #[test]
    fn json_keeps_its_keys_rules_and_programs() {
        let shown = as_shown(SETTINGS, Format::Json);
        assert!(!shown.contains("s3cret"), "{shown}");
        assert!(
            ["Bash(rm *)", "~/l.sh ***", "https://x.test/***"]
                .iter()
                .all(|kept| shown.contains(kept))
        );
    }

    #[test]
    fn a_trailing_comma_hides_no_more() {
        let shown = as_shown(r#"{"model": "opus", "env": {"A": "s3cret",},}"#, Format::Json);
        assert_eq!(shown, "{\"model\": \"opus\", \"env\": {\"A\": \"***\",},}\n");
    }

    #[test]
    fn front_matter_keeps_no_argument() {
        let text = "---\ntools: Read\nhooks:\n  - command: a.sh s3cret\n    args:\n      - s3cret\n    env:\n      K: s3cret\n    x: |\n      s3cret\n";
        let shown = as_shown(text, Format::FrontMatter);
        assert!(!shown.contains("s3cret") && shown.contains("command: a.sh ***"), "{shown}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_lost_character_gives_no_secret_away(at in 0..SETTINGS.len()) {
            let mut text = SETTINGS.to_owned();
            let syntax = text[at..].find(['"', '{', '}', '[', ']', ',']).unwrap();
            text.remove(at + syntax);
            let shown = as_shown(&text, Format::Json);
            prop_assert!(!shown.contains("s3cret"), "{shown}");
        }
    }
}
