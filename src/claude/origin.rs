//! Where a value comes from.

use schemars::JsonSchema;
use serde::Serialize;

use crate::syntax::json::Node;
use crate::syntax::source::Span;

/// Whose file it is. For settings, later variants are stronger.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LayerKind {
    Plugin,
    User,
    Project,
    Local,
    Managed,
}

impl LayerKind {
    /// A repository can bring such a file along, so Claude Code trusts it less.
    pub fn is_in_project(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }
}

#[derive(Clone, Debug)]
pub struct Sourced<T> {
    pub value: T,
    pub span: Span,
}

impl Sourced<String> {
    pub fn text(node: Node<'_>) -> Option<Self> {
        Some(Self { value: node.as_str()?.to_owned(), span: node.span() })
    }
}

/// A setting or a variable that turns something off.
#[derive(Clone, Debug)]
pub struct Switch {
    pub name: String,
    /// `None` for a variable of the shell's.
    pub span: Option<Span>,
}

impl From<Node<'_>> for Switch {
    fn from(setting: Node<'_>) -> Self {
        Self { name: setting.key().to_owned(), span: Some(setting.key_span()) }
    }
}
