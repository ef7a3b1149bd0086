//! Keeps other people's text from being a command in a CI log. GitHub's runner obeys `::name::` at
//! the start of a line and `##[name]` anywhere. Azure's obeys `##vso[name]` anywhere.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::text::pattern;

static MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)##((?:vso)?\[)"));

/// For text whose lines are final.
pub fn defused(text: &str) -> String {
    let line = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line.to_owned(),
    };
    let text: String = text.split_inclusive('\n').map(line).collect();
    MARK.replace_all(&text, "## $1").into_owned()
}

/// For a message that is yet to be wrapped, so that any of its words may start a line.
pub fn defused_words(text: &str) -> String {
    text.split_inclusive(char::is_whitespace).map(defused).collect()
}

/// The same JSON value. A `#` stands only in a string, and no line starts with a colon.
pub fn defused_json(json: &str) -> String {
    MARK.replace_all(json, r"#\u0023$1").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_of_a_screen_is_a_command() {
        assert_eq!(defused("a::b\n  ::error::c\n"), "a::b\n  : :error::c\n");
        assert_eq!(defused("a ###[b] ##VSO[c]"), "a ### [b] ## VSO[c]");
        assert_eq!(defused_words("a::b ::error::c"), "a::b : :error::c");
    }

    #[test]
    fn json_keeps_its_value() {
        let text = r"\###[a] ##vso[b]";
        let json = defused_json(&serde_json::to_string(text).unwrap());
        assert_eq!(defused(&json), json);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
