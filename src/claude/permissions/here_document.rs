//! The here-documents that Claude Code takes for plain text.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::claude::facts::commands::{MESSAGE_FLAGS, lists};
use crate::model::text::pattern;
use crate::syntax::shell::{Word, WordPart};

/// `word` as a plain one, if it is `"$(cat <<'EOF' … EOF)"` after a flag such as `-m`, or after `=`.
pub fn as_message(previous: Option<&Word>, word: &Word) -> Option<Word> {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?s)^([\w-]+=)?"\$\(cat << ?['"](\w+)['"]\n(.*)\n(\w+)\n\s*\)"$"#)
    });
    let found = word.raw.contains("<<").then(|| SHAPE.captures(&word.raw))??;
    let (name, text) = (found.get(1).map_or("", |name| name.as_str()), &found[3]);
    let follows_flag =
        previous.is_some_and(|flag| lists(MESSAGE_FLAGS, &flag.raw)) && !text.starts_with('-');
    let part = WordPart::Text { text: format!("{name}{text}"), quoted: true };
    (found[2] == found[4] && (follows_flag || !name.is_empty()) && !has_escaped_space(text))
        .then(|| Word { parts: vec![part], ..word.clone() })
}

/// Whether each here-document in `line` has a quoted marker that ends its line, and harmless text.
pub fn are_all_plain(line: &str) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:^|[^<])<<-? ?(['"\\]?)(\w+)['"]?(.*)\n"#));
    let mut rest = line;
    while let Some(found) = START.captures(rest) {
        let after = &rest[found.get(0).map_or(0, |all| all.end())..];
        let lines = after
            .split_inclusive('\n')
            .take_while(|line| line.trim_matches(['\t', '\n']) != &found[2]);
        let (text, more) = after.split_at(lines.map(str::len).sum());
        if found[1].is_empty() || !found[3].trim().is_empty() || has_escaped_space(text) {
            return false;
        }
        rest = more;
    }
    true
}

fn has_escaped_space(text: &str) -> bool {
    text.contains("\\ ") || text.contains("\\\n") || text.ends_with('\\')
}
