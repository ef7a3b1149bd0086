//! Commands for a person to paste. Quoting happens here and nowhere else.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

use super::secrets::mask_tokens;
use super::text::is_unprintable;

static PROGRAM: OnceLock<OsString> = OnceLock::new();

/// From now on, commands that start with `bob` start with `name`.
pub fn rename_program(name: &OsStr) {
    PROGRAM.get_or_init(|| name.to_owned());
}

/// One line for a POSIX shell. Only text written in this program can become shell syntax.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShellLine(Vec<LinePart>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum LinePart {
    Syntax(&'static str),
    Argument(OsString),
    Path(PathBuf),
}

impl ShellLine {
    pub fn new(syntax: &'static str) -> Self {
        Self(vec![LinePart::Syntax(syntax)])
    }

    /// A line that starts by running the file at `path`.
    pub fn running(path: &Path) -> Self {
        Self::default().path(path)
    }

    pub fn syntax(mut self, syntax: &'static str) -> Self {
        self.0.push(LinePart::Syntax(syntax));
        self
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.push(LinePart::Argument(argument.as_ref().to_owned()));
        self
    }

    pub fn path(mut self, path: &Path) -> Self {
        self.0.push(LinePart::Path(path.to_owned()));
        self
    }

    pub fn paths(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        paths.into_iter().fold(self, |line, path| line.path(path.as_ref()))
    }

    /// This line, continued by the words of `rest`.
    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    /// `lines` joined by `&&`.
    pub fn all(lines: impl IntoIterator<Item = Self>) -> Self {
        let words: Vec<_> = lines.into_iter().map(|line| line.0).collect();
        Self(words.join(&LinePart::Syntax("&&")))
    }

    /// Whether showing it would give a token away.
    pub fn has_token(&self) -> bool {
        let has_token = |word: &OsStr| {
            let text = word.to_string_lossy();
            mask_tokens(&text) != text
        };
        self.0.iter().any(|part| match part {
            LinePart::Syntax(_) => false,
            LinePart::Argument(argument) => has_token(argument),
            LinePart::Path(path) => has_token(path.as_os_str()),
        })
    }

    /// The line, with paths under `user_home` (when given) starting at `~`.
    pub fn to_shell_string(&self, user_home: Option<&Path>) -> String {
        let spell = |word: &LinePart| match word {
            LinePart::Syntax(syntax) => match (syntax.strip_prefix("bob "), PROGRAM.get()) {
                (Some(rest), Some(name)) => format!("{} {rest}", quote(name)),
                _ => (*syntax).to_owned(),
            },
            LinePart::Argument(argument) => quote(argument),
            LinePart::Path(path) => match user_home.and_then(|home| path.strip_prefix(home).ok()) {
                Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
                Some(rest) => format!("~/{}", quote(rest.as_os_str())),
                None => quote(path.as_os_str()),
            },
        };
        self.0.iter().map(spell).collect::<Vec<_>>().join(" ")
    }
}

fn quote(word: &OsStr) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+./:@,".contains(c);
    match word.to_str().map(mask_tokens) {
        Some(text) if !text.is_empty() && text.chars().all(is_plain) => text,
        Some(text) if !text.contains(is_unprintable) => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        _ => through_printf(word.as_bytes()),
    }
}

/// Spells bytes that must not reach a terminal in octal. POSIX `sh` has no `$'…'`.
fn through_printf(bytes: &[u8]) -> String {
    // Command substitution drops final newlines, so a pattern has to stand for them.
    let newlines = bytes.iter().rev().take_while(|&&byte| byte == b'\n').count();
    let mut format = String::new();
    for &byte in &bytes[..bytes.len() - newlines] {
        if byte.is_ascii_alphanumeric() || b"_./".contains(&byte) {
            format.push(char::from(byte));
        } else {
            let _ = write!(format, r"\{byte:03o}");
        }
    }
    format!("\"$(printf '{format}')\"{}", "[[:cntrl:]]".repeat(newlines))
}

impl fmt::Display for ShellLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_shell_string(None))
    }
}

impl Serialize for ShellLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for ShellLine {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "ShellLine".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        #[expect(clippy::disallowed_methods, reason = "a real shell is the judge")]
        fn a_shell_reads_back_the_path_that_was_quoted(
            name in prop_oneof![
                "[ -~é\u{1b}\u{202e}\n]{0,12}".prop_map(String::into_bytes),
                prop::collection::vec(1..=u8::MAX, 0..12),
            ],
            tilde: bool,
        ) {
            let path = [b"/home/a b/x", name.as_slice(), b"x"].concat();
            let line = ShellLine::new("printf %s").path(Path::new(OsStr::from_bytes(&path)));
            let line = line.to_shell_string(tilde.then_some(Path::new("/home/a b")));
            prop_assert!(!line.contains(is_unprintable));
            let mut shell = std::process::Command::new("/bin/sh");
            let output = shell.args(["-c", &line]).env("HOME", "/home/a b").output()?;
            prop_assert_eq!(output.stdout, path);
        }
    }
}
