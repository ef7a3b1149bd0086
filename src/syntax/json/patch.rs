//! Gives a JSON text another value, and keeps every byte that need not change.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use super::{JsonFile, JsonType, Node, indented, on_one_line, same_value};

/// The text of `file`, changed to mean `wanted`. What `donor` has at the same place is spelt as it
/// is there, so that a number too long for a float stays whole.
pub fn rewritten(file: &JsonFile, wanted: &Value, donor: Option<&JsonFile>) -> String {
    let (text, root) = (&file.source.text, file.root());
    let range = root.span().range;
    let first_indent =
        text.lines().find_map(|line| Some(indent_of(line)).filter(|indent| !indent.is_empty()));
    let style = Layout {
        newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
        step: first_indent.unwrap_or("  "),
    };
    let value = style.patched(root, wanted, donor.map(JsonFile::root), Some(""));
    [&text[..range.start], &value, &text[range.end..]].concat()
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

struct Layout<'a> {
    newline: &'static str,
    /// One level of indentation.
    step: &'a str,
}

/// One wanted member or item, with the one in the text that becomes it.
struct Member<'a> {
    key: Option<&'a str>,
    wanted: Option<&'a Value>,
    /// Its place among the present children.
    present: Option<usize>,
    donor: Option<Node<'a>>,
}

impl Layout<'_> {
    /// `indent` is that of the value's line; `None` inside a container that is written on one line.
    fn patched(
        &self,
        node: Node<'_>,
        wanted: &Value,
        donor: Option<Node<'_>>,
        indent: Option<&str>,
    ) -> String {
        if !node.raw().is_empty() && same_value(&node.to_value(), wanted) {
            return node.raw().to_owned();
        }
        let children: Vec<_> = node.children().collect();
        let slots = match (wanted, node.json_type()) {
            (Value::Object(members), JsonType::Object) => members_of(node, members, donor),
            (Value::Array(items), JsonType::List) => items_of(&children, items, donor),
            _ => Vec::new(),
        };
        let (Some(first), Some(last), false) =
            (children.first(), children.last(), slots.is_empty())
        else {
            return self.serialized(wanted, donor, indent);
        };
        let span = node.span();
        let text = &span.file.text;
        let start_of = |child: &Node<'_>| child.key_span().range.start;
        let open = &text[span.range.start..start_of(first)];
        let before = |index: usize| {
            let earlier = children.get(index.checked_sub(1)?)?;
            Some(&text[earlier.span().range.end..start_of(&children[index])])
        };
        let inner = open.rsplit_once('\n').map(|(_, indent)| indent);
        let usual = match inner {
            Some(inner) => format!(",{}{inner}", self.newline),
            None => before(children.len() - 1).unwrap_or(", ").to_owned(),
        };
        let mut out = open.to_owned();
        for (place, slot) in slots.iter().enumerate() {
            if place > 0 {
                out += slot.present.and_then(before).unwrap_or(&usual);
            }
            let present = slot.present.map(|index| children[index]);
            match (present, slot.key) {
                (Some(child), _) => out += &text[start_of(&child)..child.span().range.start],
                (None, Some(key)) => out += &format!("{}: ", Value::from(key)),
                (None, None) => {}
            }
            out += &match (present, slot.wanted) {
                (Some(child), Some(wanted)) => self.patched(child, wanted, slot.donor, inner),
                (Some(hidden), None) => hidden.raw().to_owned(),
                (None, wanted) => {
                    self.serialized(wanted.unwrap_or(&Value::Null), slot.donor, inner)
                }
            };
        }
        out + &text[last.span().range.end..span.range.end]
    }

    fn serialized(&self, value: &Value, donor: Option<Node<'_>>, indent: Option<&str>) -> String {
        let given =
            donor.filter(|donor| !donor.raw().is_empty() && same_value(&donor.to_value(), value));
        let text = given.map_or_else(|| value.to_string(), |donor| donor.raw().to_owned());
        let Some(indent) = indent else { return on_one_line(&text) };
        let in_style = |line: &str| self.step.repeat(indent_of(line).len() / 2) + line.trim_start();
        let lines: Vec<_> = indented(&text).lines().map(in_style).collect();
        lines.join(&format!("{}{indent}", self.newline))
    }
}

/// Present keys stay where they are, and new ones follow them.
fn members_of<'a>(
    node: Node<'a>,
    wanted: &'a serde_json::Map<String, Value>,
    donor: Option<Node<'a>>,
) -> Vec<Member<'a>> {
    let last: HashMap<_, _> =
        node.children().enumerate().map(|(index, member)| (member.key(), index)).collect();
    let slot = |key: &'a str, wanted, present| Member {
        key: Some(key),
        wanted,
        present,
        donor: donor.and_then(|donor| donor.get(key)),
    };
    let kept = node.children().enumerate().filter_map(|(index, member)| {
        // Of a repeated key only the last counts, so the others stay as they are.
        let counts = last.get(member.key()) == Some(&index);
        Some(slot(member.key(), Some(wanted.get(member.key())?).filter(|_| counts), Some(index)))
    });
    let new = wanted.iter().filter(|(key, _)| !last.contains_key(key.as_str()));
    kept.chain(new.map(|(key, value)| slot(key, Some(value), None))).collect()
}

/// An item that has changed takes the place of the first one that went.
fn items_of<'a>(
    present: &[Node<'a>],
    wanted: &'a [Value],
    donor: Option<Node<'a>>,
) -> Vec<Member<'a>> {
    let spelling = |item: Node<'_>| item.to_value().to_string();
    let donors: HashMap<_, _> =
        donor.into_iter().flat_map(Node::items).map(|item| (spelling(item), item)).collect();
    let mut unused: HashMap<_, VecDeque<_>> = HashMap::new();
    for (index, item) in present.iter().enumerate() {
        unused.entry(spelling(*item)).or_default().push_back(index);
    }
    let slot = |item: &'a Value| {
        let spelling = item.to_string();
        let present = unused.get_mut(&spelling).and_then(VecDeque::pop_front);
        Member { key: None, wanted: Some(item), present, donor: donors.get(&spelling).copied() }
    };
    let mut slots: Vec<_> = wanted.iter().map(slot).collect();
    let mut gone: Vec<_> = unused.into_values().flatten().collect();
    gone.sort_unstable();
    for (slot, index) in slots.iter_mut().filter(|slot| slot.present.is_none()).zip(gone) {
        slot.present = Some(index);
    }
    slots
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn parsed(text: &str) -> JsonFile {
        JsonFile::from_bytes("f".as_ref(), text.into()).unwrap()
    }

    #[test]
    fn what_is_added_follows_the_files_own_layout() {
        let file = parsed("{\r\n\t\"a\": [1.10,2],\r\n\r\n\t\"gone\": 0,\r\n\t\"b\": []\r\n}\r\n");
        let donor = parsed(r#"{"c": 12345678901234567890123}"#);
        let wanted = json!({"a": [1.1, 2, 3], "b": ["x"], "c": donor.value()["c"]});
        assert_eq!(
            rewritten(&file, &wanted, Some(&donor)),
            "{\r\n\t\"a\": [1.10,2,3],\r\n\t\"b\": [\r\n\t\t\"x\"\r\n\t],\r\n\t\"c\": 12345678901234567890123\r\n}\r\n"
        );
    }

    fn values() -> impl Strategy<Value = Value> {
        (0..3).prop_map(Value::from).prop_recursive(3, 16, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec(("[ab\"]", inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_result_means_what_was_wanted(old in values(), new in values(), pretty: bool) {
            let text = if pretty { format!("{old:#}") } else { old.to_string() };
            let result = rewritten(&parsed(&text), &new, None);
            prop_assert!(same_value(parsed(&result).value(), &new), "{result}");
        }
    }
}
