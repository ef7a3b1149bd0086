//! One of Claude Code's JSON files, and each way in which reading it can end.

use std::path::Path;

use super::facts::keys::{self, Shape};
use super::secrecy;
use super::secrecy::Format;
use crate::model::file_error::FileError;
use crate::syntax::json::{JsonFile, JsonType, Node, SyntaxError};
use crate::syntax::source::Span;
use crate::system::context::Context;

#[derive(Debug)]
pub enum ConfigFile {
    Absent,
    /// What it says is not known.
    Unreadable(FileError),
    /// It is not a JSON object.
    Invalid(Malformed),
    Parsed(JsonFile),
}

#[derive(Debug)]
pub struct Malformed {
    pub span: Span,
    pub cause: String,
    /// It parses, as something other than an object.
    pub is_json: bool,
}

impl ConfigFile {
    pub fn read(context: &Context, path: &Path) -> Self {
        let parse = |text| JsonFile::parse(secrecy::source_file(context, path, text, Format::Json));
        match context.files.text(path).and_then(|text| text.map(parse).transpose()) {
            Ok(None) => Self::Absent,
            Err(error) => Self::Unreadable(error),
            Ok(Some(Err(SyntaxError { span, cause }))) => {
                Self::Invalid(Malformed { span, cause, is_json: false })
            }
            Ok(Some(Ok(file))) if file.root().is(JsonType::Object) => Self::Parsed(file),
            Ok(Some(Ok(file))) => Self::Invalid(Malformed {
                is_json: true,
                span: file.root().span(),
                cause: "the top level must be an object".to_owned(),
            }),
        }
    }

    pub fn root(&self) -> Option<Node<'_>> {
        match self {
            Self::Parsed(file) => Some(file.root()),
            _ => None,
        }
    }

    pub fn at(&self, path: &str) -> Option<Node<'_>> {
        self.root()?.at(path)
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

/// A value that Claude Code refuses.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub span: Span,
    pub cause: String,
    pub cost: Cost,
    /// The text that was probably meant in `span`'s place.
    pub meant: Option<String>,
    /// Correcting it would let Claude do more.
    pub is_far_reaching: bool,
}

/// What is lost with a flaw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    File,
    /// One hook or one group of them.
    Hook {
        can_block: bool,
    },
    Value,
    /// Only the value, which is a word that a later version may know.
    UnknownWord,
}

impl Flaw {
    pub fn new(span: Span, cause: impl Into<String>, cost: Cost) -> Self {
        Self { span, cause: cause.into(), cost, meant: None, is_far_reaching: false }
    }

    /// `value` does not have the `shape` that `name` demands.
    pub fn wrong(name: &str, value: Node<'_>, shape: Shape, cost: Cost) -> Self {
        let cause = format!("`{name}` must be {}", shape.description());
        Self {
            meant: shape.meant_by(value),
            is_far_reaching: keys::is_far_reaching(name, Some(value)),
            ..Self::new(value.span(), cause, cost)
        }
    }
}
