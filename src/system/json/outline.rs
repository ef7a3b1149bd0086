//! What a parsed value forgets: on which line each part stood, and which keys were repeated.

use std::collections::HashMap;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use super::child;

/// Nothing deeper is ever reported, and the bound keeps pointers short.
const OUTLINED_LEVELS: usize = 8;

/// A key that hides an earlier one in the same object.
#[derive(Debug)]
pub struct Repeat {
    pub pointer: String,
    pub line: usize,
    pub earlier_line: usize,
    pub same_value: bool,
}

#[derive(Debug, Default)]
pub(super) struct Outline {
    newlines: Vec<usize>,
    lines: HashMap<String, usize>,
    pub repeats: Vec<Repeat>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let newlines = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut outline = Self { newlines, ..Self::default() };
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        if let Some(value) = parsed.ok().and_then(|parsed| parsed.value) {
            outline.visit(text, &value, "", OUTLINED_LEVELS);
        }
        outline
    }

    pub fn line_of(&self, pointer: &str) -> usize {
        std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0))
            .find_map(|pointer| self.lines.get(pointer).copied())
            .unwrap_or(1)
    }

    fn line_at(&self, offset: usize) -> usize {
        self.newlines.partition_point(|&newline| newline < offset) + 1
    }

    fn visit(&mut self, text: &str, value: &Value<'_>, pointer: &str, levels: usize) {
        let Some(levels) = levels.checked_sub(1) else { return };
        match value {
            Value::Object(object) => {
                let mut earlier = HashMap::new();
                for property in &object.properties {
                    let pointer = child(pointer, property.name.as_str());
                    let line = self.line_at(property.start());
                    let spelling = property.value.text(text);
                    if let Some((earlier_line, hidden)) =
                        earlier.insert(property.name.as_str(), (line, spelling))
                    {
                        let same_value = super::on_one_line(hidden) == super::on_one_line(spelling);
                        self.repeats.push(Repeat {
                            pointer: pointer.clone(),
                            line,
                            earlier_line,
                            same_value,
                        });
                    }
                    self.visit(text, &property.value, &pointer, levels);
                    self.lines.insert(pointer, line);
                }
            }
            Value::Array(array) => {
                // A long list of permissions or numbers is found by the list's own line.
                for (index, element) in array.elements.iter().enumerate() {
                    if matches!(element, Value::Object(_)) {
                        let pointer = format!("{pointer}/{index}");
                        self.visit(text, element, &pointer, levels);
                        self.lines.insert(pointer, self.line_at(element.start()));
                    }
                }
            }
            _ => {}
        }
    }
}
