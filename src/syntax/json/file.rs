//! A JSON file that people edit, read as strictly as JavaScript reads it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseErrorKind;
use regex_lite::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::node::{Element, JsonType, Node};
use super::same_value;
use super::yaml;
use super::{about, convert, layout};
use crate::model::bytes::decode;
use crate::model::file_error::{FileError, MAX_DEPTH, MAX_VALUES};
use crate::model::text::pattern;
use crate::syntax::source::SourceFile;
use crate::syntax::source::Span;

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Why a text is not JSON. It never quotes the text, which may hold a secret.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub cause: String,
}

impl From<SyntaxError> for FileError {
    fn from(SyntaxError { span, cause }: SyntaxError) -> Self {
        let location = span.location();
        Self { column: location.column, ..Self::malformed(span.path(), location.line, cause) }
    }
}

/// A key that hides an earlier one in the same object.
pub struct Repeat<'a> {
    pub earlier: Node<'a>,
    pub later: Node<'a>,
}

impl Repeat<'_> {
    pub fn has_same_value(&self) -> bool {
        same_value(&self.earlier.to_value(), &self.later.to_value())
    }
}

#[derive(Debug)]
pub struct JsonFile {
    pub source: Arc<SourceFile>,
    root: Element,
    value: OnceLock<Value>,
}

impl JsonFile {
    pub fn from_bytes(path: &Path, bytes: Vec<u8>) -> Result<Self, FileError> {
        Ok(Self::parse(SourceFile::new(path, decode(&bytes), None))??)
    }

    /// The outer error is for a text beyond the limits, of which it is not known whether it parses.
    pub fn parse(source: Arc<SourceFile>) -> Result<Result<Self, SyntaxError>, FileError> {
        let whole = 0..source.text.len();
        Self::parse_part(source, whole)
    }

    pub fn parse_part(
        source: Arc<SourceFile>,
        part: Range<usize>,
    ) -> Result<Result<Self, SyntaxError>, FileError> {
        let text = without_half_surrogates(&source.text[part.clone()]);
        if let Some(problem) = layout::excess(&text, MAX_DEPTH, MAX_VALUES) {
            return Err(FileError::new(&source.path, problem));
        }
        let error = |at: Range<usize>, cause| SyntaxError {
            span: source.span(at.start + part.start..at.end + part.start),
            cause,
        };
        let stray = layout::stray_character(&text);
        let root = match (jsonc_parser::parse_to_ast(&text, &Default::default(), &STRICT), stray) {
            (Err(fault), _) if stray.is_none_or(|(at, _)| fault.range().start < at) => {
                let range = fault.range();
                return Ok(Err(error(range.start..range.end, cause_of(fault.kind()))));
            }
            (_, Some((at, cause))) => return Ok(Err(error(at..at + 1, cause.to_owned()))),
            (parsed, None) => parsed.ok().and_then(|parsed| parsed.value),
        };
        let root = root.map_or_else(Element::empty_object, |root| Element::of(root, part.start));
        drop(text);
        Ok(Ok(Self { source, root, value: OnceLock::new() }))
    }

    /// The YAML at `part` of `source`; `None` where it is not valid.
    pub fn from_yaml(source: Arc<SourceFile>, part: Range<usize>) -> Option<Self> {
        let root = yaml::parse(&source.text, part)?;
        Some(Self { source, root, value: OnceLock::new() })
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub fn root(&self) -> Node<'_> {
        Node { source: &self.source, element: &self.root }
    }

    pub fn value(&self) -> &Value {
        self.value.get_or_init(|| self.root().to_value())
    }

    /// The value at `pointer`; `None` where it is absent or null.
    pub fn field<T: DeserializeOwned>(&self, pointer: &str) -> Result<Option<T>, FileError> {
        let Some(value) = self.value().pointer(pointer) else { return Ok(None) };
        convert(value).map_err(|(below, cause)| self.fault(&format!("{pointer}{below}"), &cause))
    }

    /// An error that names this file, the line and the field.
    pub fn fault(&self, pointer: &str, cause: &str) -> FileError {
        FileError::malformed(self.path(), Some(self.line_of(pointer)), about(pointer, cause))
    }

    /// The line of the value at `pointer`, or of the nearest value around it.
    pub fn line_of(&self, pointer: &str) -> usize {
        self.root().nearest(pointer).key_span().line()
    }

    /// Keys that stand twice in one object.
    pub fn repeats(&self) -> Vec<Repeat<'_>> {
        let (mut repeats, mut pending) = (Vec::new(), vec![self.root()]);
        while let Some(node) = pending.pop() {
            let mut seen = HashMap::new();
            for later in node.children() {
                let earlier = node.is(JsonType::Object).then(|| seen.insert(later.key(), later));
                if let Some(Some(earlier)) = earlier {
                    repeats.push(Repeat { earlier, later });
                }
                pending.extend(later.children().next().map(|_| later));
            }
        }
        repeats
    }
}

/// JavaScript accepts half a surrogate pair, which a Rust string cannot hold. Offsets stay the same.
fn without_half_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
    });
    if !text.contains(r"\ud") && !text.contains(r"\uD") {
        return text.into();
    }
    ESCAPE.replace_all(text, |found: &Captures<'_>| match found.get(1) {
        Some(_) => r"\ufffd".to_owned(),
        None => found[0].to_owned(),
    })
}

fn cause_of(kind: &ParseErrorKind) -> String {
    match kind {
        ParseErrorKind::TrailingCommasNotAllowed => "trailing comma".to_owned(),
        ParseErrorKind::ExpectedComma => "a comma is missing".to_owned(),
        ParseErrorKind::UnterminatedArray => "this list is never closed".to_owned(),
        ParseErrorKind::UnterminatedObject => "this object is never closed".to_owned(),
        ParseErrorKind::ExpectedStringObjectProperty => "a key needs double quotes".to_owned(),
        ParseErrorKind::UnexpectedTokenInObject => "a key in double quotes belongs here".to_owned(),
        ParseErrorKind::UnexpectedToken => "this is not JSON".to_owned(),
        ParseErrorKind::MultipleRootJsonValues => "more text follows the last bracket".to_owned(),
        ParseErrorKind::String(_) => "this string is not closed, or has a bad backslash".to_owned(),
        other => other.to_string().to_lowercase(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parsed(text: &str) -> Result<JsonFile, FileError> {
        JsonFile::from_bytes(Path::new("f"), text.into())
    }

    #[test]
    fn half_a_surrogate_pair_spoils_only_itself() {
        let file = parsed(r#"["\ud83d\ude00", "\ud83d", "\\ud83d"]"#).unwrap();
        assert_eq!(Vec::from_iter(file.root().strings()), ["😀", "\u{fffd}", r"\ud83d"]);
    }

    #[test]
    fn a_value_knows_its_name_and_line() {
        let file = parsed("{\"a\": [1,\n {\"b/c\": true}]}").unwrap();
        let node = file.root().nearest("/a/1/b~1c");
        assert_eq!(file.root().pointer_to(node.span().range.start), "/a/1/b~1c");
        assert_eq!(node.span().line(), 2);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn it_accepts_what_a_strict_parser_accepts(
            text in "\\[(\"|\"a\"|1|0|-|\\.|e|,|:|\\{|\\}|\t|\n|\u{a0}|\u{c}|\\\\|'|/|true| ){0,5}\\]"
        ) {
            let strict = serde_json::from_str::<Value>(&text).ok();
            prop_assert_eq!(parsed(&text).ok().map(|file| file.value().clone()), strict);
        }
    }
}
