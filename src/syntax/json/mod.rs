//! Reading JSON that people and other programs wrote, with errors that name the place.

mod file;
mod layout;
mod node;
mod patch;
mod yaml;

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::file::{JsonFile, Repeat, SyntaxError};
pub use self::layout::{indented, on_one_line, trailing_commas};
pub use self::node::{JsonType, Node};
pub use self::patch::rewritten;
use crate::model::file_error::{FileError, MAX_DEPTH};
use crate::model::text::Rewrites;
use crate::syntax::source::SourceFile;

/// Parses `text`, which came from `path`. Errors never quote a value: it may be a secret.
pub fn parse<'a, T: Deserialize<'a>>(path: &Path, text: &'a str) -> Result<T, FileError> {
    match layout::excess(text, MAX_DEPTH, usize::MAX) {
        Some(problem) => Err(FileError::new(path, problem)),
        None => skim(path, text),
    }
}

/// Like `parse`, for a `T` that nests no deeper than its own type, so that no limit is needed.
pub fn skim<'a, T: Deserialize<'a>>(path: &Path, text: &'a str) -> Result<T, FileError> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value)).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
        let cause = if rest.starts_with("//") || rest.starts_with("/*") {
            "comments are not allowed".to_owned()
        } else if error.is_eof() {
            "the text ends too early".to_owned()
        } else {
            cause_of(&error)
        };
        FileError {
            column: Some(error.column().max(1)),
            ..FileError::malformed(path, Some(error.line()), cause)
        }
    })
}

/// The whole of `text` as a tree.
pub fn value_in(path: &Path, text: &str) -> Result<Value, FileError> {
    // Only Claude Code takes a blank file for an empty object.
    if text.trim().is_empty() {
        return Err(FileError::malformed(path, Some(1), "the file is empty"));
    }
    let file = JsonFile::parse(SourceFile::new(path, text.to_owned(), None))?;
    Ok(file.map_err(FileError::from)?.root().to_value())
}

/// Reads `value` as a `T`. An error gives the field's place below `value`, as a pointer, and the cause.
pub fn convert<T: DeserializeOwned>(value: &Value) -> Result<T, (String, String)> {
    use serde_path_to_error::Segment;
    serde_path_to_error::deserialize(with_whole_numbers(value.clone())).map_err(|error| {
        let below = error.path().iter().fold(String::new(), |pointer, segment| match segment {
            Segment::Seq { index } => format!("{pointer}/{index}"),
            Segment::Map { key } => child(&pointer, key),
            Segment::Enum { .. } | Segment::Unknown => pointer,
        });
        (below, cause_of(error.inner()))
    })
}

/// JSON has one kind of number, and some programs write 7 as `7.0`.
fn with_whole_numbers(value: Value) -> Value {
    match value {
        Value::Number(number) => number
            .to_string()
            .strip_suffix(".0")
            .and_then(|whole| whole.parse::<i64>().ok())
            .map_or(number.into(), Value::from),
        Value::Array(items) => items.into_iter().map(with_whole_numbers).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key, with_whole_numbers(value))).collect()
        }
        other => other,
    }
}

/// serde's message in JSON's own words, without its position or the offending text.
fn cause_of(error: &serde_json::Error) -> String {
    const PLAIN_WORDS: [(&str, &str); 7] = [
        (r" at line \d+ column \d+$", ""),
        (r#"(?s)string ".*""#, "a string"),
        (r"^invalid (type|value): ", "found "),
        (r"\b(a )?sequence\b", "a list"),
        (r"\b((a )?map|struct \w+)\b", "an object"),
        (r"\b(a nonzero u(64|16))\b", "a whole number above 0"),
        (r"\bu(64|32|16|size)\b", "a whole number"),
    ];
    static REWRITES: LazyLock<Rewrites> = LazyLock::new(|| Rewrites::new(&PLAIN_WORDS));
    REWRITES.apply(&error.to_string())
}

/// The JSON pointer to `key` inside the object at `pointer`.
pub fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// A pointer as people write it: `hooks.Stop[0].matcher`.
pub fn field_name(pointer: &str) -> String {
    let step = |key: &str| match key.parse::<usize>() {
        Ok(index) => format!("[{index}]"),
        Err(_) => format!(".{}", key.replace("~1", "/").replace("~0", "~")),
    };
    let name: String = pointer.split('/').skip(1).map(step).collect();
    name.strip_prefix('.').unwrap_or(&name).to_owned()
}

/// `cause`, after the name of the field that it is about.
pub fn about(pointer: &str, cause: &str) -> String {
    if pointer.is_empty() { cause.to_owned() } else { format!("{}: {cause}", field_name(pointer)) }
}

/// Equality by meaning: key order, spacing and the spelling of a number do not count.
pub fn same_value(a: &Value, b: &Value) -> bool {
    a == b || canonical(a.clone()) == canonical(b.clone())
}

/// One spelling for all values that are the same.
pub fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    let mut pending = vec![&mut value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            Value::Number(number) if number.is_f64() => {
                // A float prints without a fraction where it has none.
                let whole = number.as_f64().and_then(|float| float.to_string().parse::<i64>().ok());
                whole.into_iter().for_each(|whole| *number = whole.into());
            }
            _ => {}
        }
    }
    value.to_string()
}
