//! The `@path` imports in a Markdown text.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Each imported path with its place. There are none in code, in HTML or in front matter.
pub fn in_markdown(markdown: &str) -> Vec<(String, Range<usize>)> {
    if !markdown.contains('@') {
        return Vec::new();
    }
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut is_prose = true;
    for (event, range) in
        Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter()
    {
        match (event, runs.last_mut()) {
            (Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_)), _) => is_prose = false,
            (Event::End(TagEnd::CodeBlock | TagEnd::MetadataBlock(_)), _) => is_prose = true,
            // The parser cuts text at each character that might have been markup.
            (Event::Text(_), Some(run)) if is_prose && run.end == range.start => {
                run.end = range.end
            }
            (Event::Text(_), _) if is_prose => runs.push(range),
            _ => {}
        }
    }
    runs.into_iter().flat_map(|run| in_run(markdown, run)).collect()
}

fn in_run(markdown: &str, run: Range<usize>) -> impl Iterator<Item = (String, Range<usize>)> {
    let text = &markdown[run.clone()];
    let starts_word = move |at: &usize| *at == 0 || text[..*at].ends_with(char::is_whitespace);
    text.match_indices('@').map(|(at, _)| at).filter(starts_word).filter_map(move |at| {
        let rest = &text[at + 1..];
        let ends = |(end, c): &(usize, char)| c.is_whitespace() && !rest[..*end].ends_with('\\');
        let word = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(end, _)| end)];
        let word =
            word.split('#').next()?.trim_end_matches(['.', ',', ';', ':', ')', '!', '?', '*']);
        let is_path = word.starts_with(|c: char| c.is_alphanumeric() || "._-".contains(c))
            || word.starts_with("~/")
            || word.starts_with('/') && word.len() > 1;
        let start = run.start + at;
        is_path.then(|| (word.replace("\\ ", " "), start..start + 1 + word.len()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_prose_imports() {
        let text = "See @a_b.md: and **@c\\ d.md#part**, not `@e.md`, (@f.md) or g@h.md.\n\n<!-- @i.md -->\n\n    @j.md\n";
        let found: Vec<_> = in_markdown(text).into_iter().map(|(import, _)| import).collect();
        assert_eq!(found, ["a_b.md", "c d.md"]);
    }
}
