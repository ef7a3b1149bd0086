//! A parsed JSON text that remembers where each key and value stands.

use std::ops::Range;
use std::sync::Arc;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use crate::syntax::source::SourceFile;
use crate::syntax::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum JsonType {
    #[strum(to_string = "null")]
    Null,
    #[strum(to_string = "true or false")]
    Boolean,
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "a string")]
    Text,
    #[strum(to_string = "a list")]
    List,
    #[strum(to_string = "an object")]
    Object,
}

#[derive(Debug)]
pub(super) struct Element {
    json_type: JsonType,
    pub range: Range<usize>,
    /// A string's content, or how a number or a truth value is spelt.
    text: String,
    /// The name and its place, for a member of an object.
    pub key: Option<(String, Range<usize>)>,
    pub children: Vec<Element>,
}

impl Element {
    /// `offset` is where the parsed text starts in its file.
    pub fn of(value: ast::Value<'_>, offset: usize) -> Self {
        let shifted = |part: &dyn Ranged| part.range().start + offset..part.range().end + offset;
        let range = shifted(&value);
        let member = |property: ast::ObjectProp<'_>| {
            let place = shifted(&property.name);
            Self {
                key: Some((property.name.into_string(), place)),
                ..Self::of(property.value, offset)
            }
        };
        let (json_type, text, children) = match value {
            ast::Value::NullKeyword(_) => (JsonType::Null, String::new(), Vec::new()),
            ast::Value::BooleanLit(truth) => {
                (JsonType::Boolean, truth.value.to_string(), Vec::new())
            }
            ast::Value::NumberLit(number) => {
                (JsonType::Number, number.value.to_owned(), Vec::new())
            }
            ast::Value::StringLit(text) => (JsonType::Text, text.value.into_owned(), Vec::new()),
            ast::Value::Array(list) => {
                let items = list.elements.into_iter().map(|item| Self::of(item, offset));
                (JsonType::List, String::new(), items.collect())
            }
            ast::Value::Object(object) => (
                JsonType::Object,
                String::new(),
                object.properties.into_iter().map(member).collect(),
            ),
        };
        Self { json_type, range, text, key: None, children }
    }

    pub fn new(json_type: JsonType, text: String, children: Vec<Self>) -> Self {
        Self { json_type, range: 0..0, text, key: None, children }
    }

    pub fn empty_object() -> Self {
        let (text, key, children) = Default::default();
        Self { json_type: JsonType::Object, range: 0..0, text, key, children }
    }
}

/// One value of a JSON file. Of a repeated key the last counts, as in JavaScript.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub(super) source: &'a Arc<SourceFile>,
    pub(super) element: &'a Element,
}

impl<'a> Node<'a> {
    pub fn json_type(self) -> JsonType {
        self.element.json_type
    }

    pub fn is(self, json_type: JsonType) -> bool {
        self.json_type() == json_type
    }

    /// Its name in the object that holds it; empty anywhere else.
    pub fn key(self) -> &'a str {
        self.element.key.as_ref().map_or("", |(key, _)| key)
    }

    pub fn span(self) -> Span {
        self.source.span(self.element.range.clone())
    }

    /// The place of its name, or of the value where it has none.
    pub fn key_span(self) -> Span {
        let range = self.element.key.as_ref().map_or(&self.element.range, |(_, range)| range);
        self.source.span(range.clone())
    }

    /// The value as the file spells it.
    pub fn raw(self) -> &'a str {
        &self.source.text[self.element.range.clone()]
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.is(JsonType::Text).then_some(&self.element.text)
    }

    pub fn as_bool(self) -> Option<bool> {
        self.is(JsonType::Boolean).then(|| self.element.text == "true")
    }

    pub fn as_f64(self) -> Option<f64> {
        self.element.text.parse().ok().filter(|_| self.is(JsonType::Number))
    }

    /// Its items or members as they are written, hidden ones too.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.element.children.iter().map(move |element| Self { element, ..self })
    }

    /// The items of a list; none of anything else.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |_| self.is(JsonType::List))
    }

    /// The strings in a list.
    pub fn strings(self) -> impl Iterator<Item = &'a str> + Clone {
        self.items().filter_map(Self::as_str)
    }

    /// The members of an object that count; none of anything else.
    pub fn members(self) -> impl Iterator<Item = Self> {
        let mut seen = std::collections::HashSet::new();
        let latest_first = self.children().rev().filter(|_| self.is(JsonType::Object));
        let members: Vec<_> = latest_first.filter(|member| seen.insert(member.key())).collect();
        members.into_iter().rev()
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.children().rfind(|member| member.element.key.is_some() && member.key() == key)
    }

    /// The value at a path such as `permissions.deny`.
    pub fn at(self, path: &str) -> Option<Self> {
        path.split('.').try_fold(self, Self::get)
    }

    pub fn text_at(self, path: &str) -> Option<&'a str> {
        self.at(path)?.as_str()
    }

    pub fn is_true_at(self, path: &str) -> bool {
        self.at(path).and_then(Self::as_bool) == Some(true)
    }

    pub fn to_value(self) -> Value {
        match self.json_type() {
            JsonType::Text => self.element.text.as_str().into(),
            JsonType::List => self.children().map(Self::to_value).collect(),
            JsonType::Object => {
                self.children().map(|member| (member.key(), member.to_value())).collect()
            }
            // A number that is too large for a float is null, as when JavaScript writes it back.
            _ => serde_json::from_str(&self.element.text).unwrap_or_default(),
        }
    }

    /// The JSON pointer, from here, of the innermost value that holds the byte at `offset`.
    pub fn pointer_to(self, offset: usize) -> String {
        let children = &self.element.children;
        let index = children.partition_point(|child| child.range.end <= offset);
        let Some(child) = children.get(index).map(|element| Self { element, ..self }) else {
            return String::new();
        };
        if child.key_span().range.start > offset {
            return String::new();
        }
        let step = match self.json_type() {
            JsonType::List => format!("/{index}"),
            _ => super::child("", child.key()),
        };
        step + &child.pointer_to(offset)
    }

    /// The value at `pointer`, or else the nearest one around it.
    pub fn nearest(self, pointer: &str) -> Self {
        let step = |node: Self, name: &str| {
            let child = match name.parse() {
                Ok(index) if node.is(JsonType::List) => node
                    .element
                    .children
                    .get::<usize>(index)
                    .map(|element| Self { element, ..node }),
                _ => node.get(&name.replace("~1", "/").replace("~0", "~")),
            };
            child.ok_or(node)
        };
        pointer.split('/').skip(1).try_fold(self, step).unwrap_or_else(|around| around)
    }
}
