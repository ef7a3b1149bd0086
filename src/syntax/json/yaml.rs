//! YAML as the same tree that JSON gives, so that hooks are read from both by one reader.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use super::node::{Element, JsonType};

pub(super) fn parse(text: &str, part: Range<usize>) -> Option<Element> {
    let mut root = placed(serde_saphyr::from_str(text.get(part.clone())?).ok()?);
    let mut pending = vec![&mut root];
    while let Some(element) = pending.pop() {
        let mut start = element.range.start + part.start;
        if let Some((_, key)) = &mut element.key {
            *key = key.start + part.start..key.end + part.start;
            start = key.end;
        }
        // A value can run over many lines. It is pointed at on its first, after its key.
        let line =
            text.get(start..part.end).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let value = line.trim_start().trim_start_matches(':').trim_start();
        start += line.len() - value.len();
        element.range = start..start + value.trim_end().len();
        pending.extend(&mut element.children);
    }
    Some(root)
}

fn range_of<T>(spanned: &Spanned<T>) -> Range<usize> {
    let span = spanned.defined.span();
    let bytes = |count: Option<u64>| count.and_then(|it| usize::try_from(it).ok()).unwrap_or(0);
    let start = bytes(span.byte_offset());
    start..start + bytes(span.byte_len())
}

fn placed(spanned: Spanned<Yaml>) -> Element {
    let range = range_of(&spanned);
    let mut element = spanned.value.0;
    element.range = range;
    element
}

struct Yaml(Element);

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ElementVisitor).map(Self)
    }
}

struct ElementVisitor;

fn scalar<E>(json_type: JsonType, text: impl ToString) -> Result<Element, E> {
    Ok(Element::new(json_type, text.to_string(), Vec::new()))
}

impl<'de> Visitor<'de> for ElementVisitor {
    type Value = Element;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Element, E> {
        scalar(JsonType::Null, "")
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Element, E> {
        scalar(JsonType::Boolean, truth)
    }

    fn visit_i64<E>(self, number: i64) -> Result<Element, E> {
        scalar(JsonType::Number, number)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Element, E> {
        scalar(JsonType::Number, number)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Element, E> {
        scalar(JsonType::Number, number)
    }

    fn visit_str<E>(self, text: &str) -> Result<Element, E> {
        scalar(JsonType::Text, text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Element, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(placed(item));
        }
        Ok(Element::new(JsonType::List, String::new(), items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Element, A::Error> {
        let mut members = Vec::new();
        while let Some((key, Yaml(mut member))) = map.next_entry::<Spanned<String>, Yaml>()? {
            let range = range_of(&key);
            member.key = Some((key.value, range));
            members.push(member);
        }
        Ok(Element::new(JsonType::Object, String::new(), members))
    }
}
