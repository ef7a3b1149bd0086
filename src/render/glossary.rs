//! The words of the manual's glossary, for `bob explain`.

const PAGE: &str = include_str!("../../docs/glossary.md");

/// Each word with its meaning, without Markdown's emphasis.
pub fn entries() -> impl Iterator<Item = (&'static str, String)> {
    PAGE.lines().filter_map(|row| {
        let (word, meaning) = row.strip_prefix("| **")?.split_once("** | ")?;
        Some((word, meaning.trim_end_matches([' ', '|']).replace('*', "")))
    })
}

/// In any case, and with a dash for a space.
pub fn find(word: &str) -> Option<(&'static str, String)> {
    entries().find(|(known, _)| known.eq_ignore_ascii_case(&word.replace('-', " ")))
}
