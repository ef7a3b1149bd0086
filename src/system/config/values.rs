//! Config values that check themselves as they are read, so that an error has their line.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use globset::{GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A span above zero, written as `10s` or `1h 30m`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Interval(pub Duration);

impl FromStr for Interval {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);
        match humantime::parse_duration(text) {
            Ok(span) if !span.is_zero() => Ok(Self(span.min(LONGEST))),
            _ => {
                Err("expected a span above zero with its unit, such as \"10s\" or \"24h\""
                    .to_owned())
            }
        }
    }
}

impl TryFrom<String> for Interval {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A name that is safe as a file name, in a command and on a terminal.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline, description = "A machine's name.")]
pub struct MachineName(String);

impl MachineName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The short host name, less any character that a name cannot hold.
    pub fn from_host_name(host: &str) -> Self {
        let short: String =
            host.chars().take_while(|&c| c != '.').filter(|&c| is_name_char(c)).collect();
        Self::try_from(short).unwrap_or_else(|_| Self("localhost".to_owned()))
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')
}

/// Whether `name` is letters, digits, `.`, `_` and `-`, starting with a letter or digit.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_name_char)
}

/// The rule of `is_plain_name`, for messages.
pub const PLAIN_NAME: &str = "letters, digits, '.', '_' and '-', starting with a letter or digit";

impl TryFrom<String> for MachineName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if is_plain_name(&name) {
            Ok(Self(name))
        } else {
            Err(format!("a machine's name is {PLAIN_NAME}"))
        }
    }
}

impl fmt::Display for MachineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A destination that `ssh` cannot mistake for an option.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct SshTarget(pub String);

impl TryFrom<String> for SshTarget {
    type Error = &'static str;

    fn try_from(target: String) -> Result<Self, Self::Error> {
        if target.is_empty()
            || target.starts_with('-')
            || target.contains(|c: char| c.is_whitespace() || c.is_control())
        {
            return Err(
                "`ssh` is one destination, such as \"me@laptop\", and never starts with '-'; options belong in ~/.ssh/config",
            );
        }
        Ok(Self(target))
    }
}

/// A program and its arguments.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Argv {
    pub program: String,
    pub args: Vec<String>,
}

impl TryFrom<Vec<String>> for Argv {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        match words.split_first() {
            Some((program, args)) if !program.is_empty() => {
                Ok(Self { program: program.clone(), args: args.to_vec() })
            }
            _ => Err("`command` is a program and its arguments, such as [\"chezmoi\", \"verify\"]"),
        }
    }
}

/// Patterns for relative paths. `*` stays inside one folder, and a folder's match covers its contents.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(GlobSet);

impl Globs {
    /// Whether one matches `path` or a folder above it.
    pub fn cover(&self, path: &std::path::Path) -> bool {
        !self.0.is_empty() && path.ancestors().any(|part| self.match_one(part))
    }

    pub fn match_one(&self, path: &std::path::Path) -> bool {
        !path.as_os_str().is_empty() && self.0.is_match(path)
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            set.add(GlobBuilder::new(pattern.trim_matches('/')).literal_separator(true).build()?);
        }
        set.build().map(Self)
    }
}
