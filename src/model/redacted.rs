//! Text that may be shown. Whatever enters it is masked, so no caller has to remember that.

use std::fmt::{self, Write};
use std::ops::Deref;

use schemars::JsonSchema;
use serde::Serialize;

use super::secrets::{MASK, mask_command, mask_for_showing};
use super::text::shortened;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Redacted(String);

/// `format!` for a `Redacted`. Each argument is masked on its own, so that a name such as
/// `apiKeyHelper` does not make a secret of the words after it.
macro_rules! redacted {
    ($($format:tt)*) => { $crate::model::redacted::Redacted::from(format_args!($($format)*)) };
}
pub(crate) use redacted;

impl Redacted {
    /// Stands for a whole value that is not shown.
    pub fn hidden() -> Self {
        Self(MASK.to_owned())
    }

    /// The first word of what may be a whole command line.
    pub fn program(command: &str) -> Self {
        Self(mask_command(command))
    }

    /// Text is cut after it is masked, because half a token is no longer known for one.
    pub fn shortened(text: &str, most: usize) -> Self {
        Self(shortened(&mask_for_showing(text), most))
    }

    /// This text, continued by `rest`. Neither is masked again.
    pub fn and(mut self, rest: impl Into<Self>) -> Self {
        self.0.push_str(&rest.into());
        self
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Write for Redacted {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write_str(&mask_for_showing(text))
    }
}

impl From<fmt::Arguments<'_>> for Redacted {
    fn from(arguments: fmt::Arguments<'_>) -> Self {
        let mut text = Self::default();
        let _never_fails = text.write_fmt(arguments);
        text
    }
}

impl From<&str> for Redacted {
    fn from(text: &str) -> Self {
        Self(mask_for_showing(text))
    }
}

impl From<&String> for Redacted {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Redacted {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&Self> for Redacted {
    fn from(text: &Self) -> Self {
        text.clone()
    }
}

impl From<Redacted> for String {
    fn from(text: Redacted) -> Self {
        text.0
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "ghp_a1B2c3D4a1B2c3D4a1B2c3D4a1B2c3D4wxyz";

    #[test]
    fn a_token_is_masked_by_every_way_in() {
        let path = format!("/home/me/{TOKEN}/x.sh");
        for text in [
            Redacted::from(&path),
            redacted!("{path} is gone"),
            Redacted::shortened(&path, 18),
            Redacted::program(&path),
            Redacted::hidden().and(&path),
        ] {
            assert!(!text.contains("a1B2") && text.contains(MASK), "{text}");
        }
    }

    #[test]
    fn names_and_the_words_after_them_stay() {
        for name in [
            "apiKeyHelper",
            "sk-learn-notes-2026",
            "~/Visual Basic Projects/.claude",
            "mcp__github__create_pull_request_review",
        ] {
            assert_eq!(redacted!("{name}: is wrong").as_str(), format!("{name}: is wrong"));
        }
    }
}
