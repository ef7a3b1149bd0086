//! Markdown as the gates read it: front matter, sections and diagrams. The rules are the-loop's,
//! which are not CommonMark's, so a Markdown parser would give other verdicts.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::yaml;

const RULE: &str = "---";
const FENCE: &str = "```";
const DIAGRAM_FENCE: &str = "```mermaid";
const UNTICKED: &str = "- [ ]";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionState {
    Missing,
    Empty,
    Filled,
}

pub struct Markdown {
    text: String,
    /// `None` where there is none, or it is not valid YAML.
    front_matter: OnceCell<Option<Value>>,
    sections: OnceCell<HashMap<String, SectionState>>,
}

impl Markdown {
    pub fn new(mut text: String) -> Self {
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self { text, front_matter: OnceCell::new(), sections: OnceCell::new() }
    }

    /// The value of `key` in the front matter; null if there is none.
    pub fn field(&self, key: &str) -> &Value {
        self.front_matter().map_or(&Value::Null, |fields| &fields[key])
    }

    /// Of several sections with this title, the last.
    pub fn section(&self, title: &str) -> SectionState {
        let has_structure = |head: &str| head.contains("\n#") || head.contains(FENCE);
        let sections = self.sections.get_or_init(|| sections_of(self.body(has_structure)));
        sections.get(title.trim()).copied().unwrap_or(SectionState::Missing)
    }

    pub fn unticked_boxes(&self) -> usize {
        self.body(|head| head.contains(UNTICKED)).matches(UNTICKED).count()
    }

    /// Whether the body has `phrase`, in any case.
    pub fn mentions(&self, phrase: &str) -> bool {
        let phrase = phrase.to_lowercase();
        let has_phrase = |text: &str| text.to_lowercase().contains(&phrase);
        has_phrase(self.body(has_phrase))
    }

    /// The lines of each Mermaid diagram that is closed.
    pub fn diagrams(&self) -> Vec<Vec<&str>> {
        let mut diagrams = Vec::new();
        let mut open: Option<Vec<&str>> = None;
        for line in self.text.lines().map(str::trim) {
            match &mut open {
                Some(_) if line.starts_with(FENCE) => diagrams.extend(open.take()),
                Some(lines) => lines.push(line),
                None if line.starts_with(DIAGRAM_FENCE) => open = Some(Vec::new()),
                None => {}
            }
        }
        diagrams
    }

    /// The lines outside fences, numbered from 1.
    pub fn prose(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = (1..).zip(marking_fences(&self.text));
        lines.filter_map(|(number, (line, fenced))| (!fenced).then_some((number, line)))
    }

    /// The text after the front matter. A head that is not valid YAML belongs to the body, but
    /// parsing costs more than all the rest, so it is done only where the head `could_matter`.
    fn body(&self, could_matter: impl Fn(&str) -> bool) -> &str {
        match split_head(&self.text) {
            Some((head, body)) if !could_matter(head) || self.front_matter().is_some() => body,
            _ => &self.text,
        }
    }

    fn front_matter(&self) -> Option<&Value> {
        let parse = || {
            let (_, fields) = split_head(&self.text)?.0.split_once('\n')?;
            yaml::parse(Path::new(""), fields).ok()
        };
        self.front_matter.get_or_init(parse).as_ref()
    }
}

/// The text before the rule that closes the front matter, and the text after that rule.
fn split_head(text: &str) -> Option<(&str, &str)> {
    let mut lines = text.split_inclusive('\n');
    let mut offset = lines.next().filter(|first| first.starts_with(RULE))?.len();
    for line in lines {
        if line.trim() == RULE {
            return text.get(..offset).zip(text.get(offset + line.len()..));
        }
        offset += line.len();
    }
    None
}

/// Each line, and whether a fence is open at its end.
fn marking_fences(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.lines().scan(false, |fenced, line| {
        *fenced ^= line.trim_start().starts_with(FENCE);
        Some((line, *fenced))
    })
}

/// A section is filled if the next line with any text is not a heading that ends it.
fn sections_of(body: &str) -> HashMap<String, SectionState> {
    let mut sections = HashMap::new();
    let mut undecided: Option<(usize, &str)> = None;
    for (line, fenced) in marking_fences(body).filter(|(line, _)| !line.trim_start().is_empty()) {
        let title = line.trim_start_matches('#');
        let level = Some(line.len() - title.len()).filter(|&level| level > 0 && !fenced);
        if let Some((above, title)) = undecided {
            let ends = level.is_some_and(|level| level <= above);
            sections.insert(
                title.to_owned(),
                if ends { SectionState::Empty } else { SectionState::Filled },
            );
        }
        undecided = level.map(|level| (level, title.trim()));
    }
    sections.extend(undecided.map(|(_, title)| (title.to_owned(), SectionState::Empty)));
    sections
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PIECES: [&str; 16] = [
        "\n",
        "\n",
        "\n",
        "---",
        "#",
        "# A",
        "## A",
        "```",
        "```mermaid",
        "- [ ]",
        " ",
        "é",
        "a: ",
        "[",
        "&a *a",
        "\u{feff}",
    ];

    fn markdown() -> impl Strategy<Value = String> {
        let piece = prop_oneof![
            9 => prop::sample::select(&PIECES[..]).prop_map(String::from),
            1 => "[^\r]{0,3}",
        ];
        let head = prop::sample::select(&["", "---\n"][..]);
        (head, prop::collection::vec(piece, 0..40))
            .prop_map(|(head, pieces)| head.to_owned() + &pieces.concat())
    }

    fn reading(text: String) -> String {
        let document = Markdown::new(text);
        let facts = (document.section("A"), document.unticked_boxes(), document.mentions("É"));
        format!("{facts:?} {} {:?}", document.field("a"), document.diagrams())
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_is_read_without_panic_and_alike_with_any_line_ending(text in markdown()) {
            for ending in ["\r\n", "\r"] {
                prop_assert_eq!(reading(text.replace('\n', ending)), reading(text.clone()));
            }
        }

        #[test]
        fn leaving_front_matter_unparsed_changes_no_answer(text in markdown()) {
            let document = Markdown::new(text);
            let body = document.body(|_| true);
            let section = sections_of(body).get("A").copied().unwrap_or(SectionState::Missing);
            prop_assert_eq!(document.section("A"), section);
            prop_assert_eq!(document.unticked_boxes(), body.matches(UNTICKED).count());
        }
    }
}
