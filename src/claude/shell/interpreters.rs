//! Programs that start a script named in their arguments, and how to find that argument.

use std::path::Path;

use super::expand::{Expanded, Expansion, Unknown};

const SCRIPT_EXTENSIONS: [&str; 15] = [
    "sh", "bash", "zsh", "fish", "py", "js", "mjs", "cjs", "ts", "mts", "tsx", "rb", "pl", "php",
    "ps1",
];

/// Flags after which the code is on the command line, or is a module.
const INLINE_FLAGS: [&str; 6] =
    ["--eval", "--print", "--command", "--module", "--call", "-Command"];

/// What the first argument that is no flag can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FirstArgument {
    Script,
    /// A script, another interpreter, or some name of the runner's own.
    ScriptOrCommand,
    /// A package, which may be an interpreter.
    Command,
}

/// What happens when the script is not there. Claude Code reads exit code 2 as "deny".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhenMissing {
    Fails,
    Denies,
    /// dash denies; bash, which is `sh` on macOS, only fails.
    DeniesIfDash,
    /// It tries the name with each of these endings, then fails.
    Tries(&'static [&'static str]),
}

#[derive(Debug)]
pub struct Interpreter {
    names: &'static [&'static str],
    /// Short flags that mean inline code, a module or a search.
    inline: &'static str,
    /// Flags whose value is the next word.
    valued: &'static [&'static str],
    operand: FirstArgument,
    pub when_missing: WhenMissing,
}

const SHELL: Interpreter = Interpreter {
    names: &[],
    inline: "cs",
    valued: &["-o", "-O"],
    operand: FirstArgument::Script,
    when_missing: WhenMissing::Fails,
};

const NODE: Interpreter = Interpreter {
    names: &[],
    inline: "ep",
    valued: &[
        "-r",
        "--require",
        "--import",
        "--loader",
        "--env-file",
        "--preload",
        "--config",
        "--tsconfig",
        "-c",
    ],
    operand: FirstArgument::Script,
    when_missing: WhenMissing::Tries(&[".js", ".mjs", ".cjs", ".ts", ".json"]),
};

const UV_VALUED: [&str; 12] = [
    "--with",
    "-w",
    "--with-requirements",
    "--with-editable",
    "--python",
    "-p",
    "--project",
    "--env-file",
    "--extra",
    "--group",
    "--package",
    "--index",
];

const INTERPRETERS: [Interpreter; 13] = [
    Interpreter { names: &["sh"], when_missing: WhenMissing::DeniesIfDash, ..SHELL },
    Interpreter { names: &["dash"], when_missing: WhenMissing::Denies, ..SHELL },
    Interpreter { names: &["bash"], ..SHELL },
    Interpreter { names: &["zsh", "ksh", "fish"], ..SHELL },
    Interpreter {
        names: &["python", "pypy"],
        inline: "cm",
        valued: &["-W", "-X"],
        when_missing: WhenMissing::Denies,
        ..SHELL
    },
    Interpreter {
        names: &["perl"],
        inline: "eES",
        valued: &["-I"],
        when_missing: WhenMissing::Denies,
        ..SHELL
    },
    Interpreter { names: &["ruby"], inline: "eSC", valued: &["-I", "-r"], ..SHELL },
    Interpreter { names: &["php"], inline: "r", valued: &["-d", "-c"], ..SHELL },
    Interpreter { names: &["node", "nodejs", "tsx", "ts-node"], ..NODE },
    Interpreter { names: &["bun", "deno"], operand: FirstArgument::ScriptOrCommand, ..NODE },
    Interpreter {
        names: &["uv"],
        inline: "m",
        valued: &UV_VALUED,
        operand: FirstArgument::ScriptOrCommand,
        when_missing: WhenMissing::Denies,
    },
    Interpreter {
        names: &["poetry", "pipenv", "pdm", "pipx"],
        inline: "",
        operand: FirstArgument::ScriptOrCommand,
        ..SHELL
    },
    Interpreter {
        names: &["npx", "bunx"],
        inline: "c",
        valued: &["-p", "--package"],
        operand: FirstArgument::Command,
        ..SHELL
    },
];

/// Long flags that are known to take no value.
const SWITCHES: [&str; 7] =
    ["--script", "--quiet", "--frozen", "--no-project", "--norc", "--noprofile", "--login"];

/// Flags that move the folder that a relative script is found from.
const MOVES_FOLDER: [&str; 3] = ["--directory", "--cwd", "--dir"];

/// The interpreter that `program` is, whatever its folder and version: `/usr/bin/python3.12`.
pub fn named(program: &str) -> Option<&'static Interpreter> {
    let name =
        program.rsplit('/').next()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    INTERPRETERS.iter().find(|interpreter| interpreter.names.contains(&name))
}

pub fn is_windows_path(word: &str) -> bool {
    matches!(word.as_bytes(), [drive, b':', b'\\' | b'/' | b'A'..=b'Z', ..] if drive.is_ascii_alphabetic())
}

impl Interpreter {
    pub fn name(&self) -> &'static str {
        self.names.first().copied().unwrap_or_default()
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.name(), "sh" | "dash" | "bash")
    }

    /// The script among `args`, and the interpreter that in the end runs it. `Ok(None)` when they name none.
    pub fn script<'a>(
        &'static self,
        args: &'a [Expansion],
    ) -> Result<Option<(&'a Expanded, &'static Self)>, Unknown> {
        let mut interpreter = self;
        let mut after_long_flag = false;
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let arg = arg.as_ref().map_err(|unknown| *unknown)?;
            let text = arg.text.as_str();
            let is_runner = interpreter.operand != FirstArgument::Script;
            if interpreter.valued.contains(&text) {
                args.next();
            } else if text == "-"
                || interpreter.is_inline(text)
                || MOVES_FOLDER.iter().any(|flag| text.starts_with(flag))
            {
                return Err(Unknown::Opaque);
            } else if text.starts_with(['-', '+']) {
                // `-euo pipefail`: the last letter of a cluster can take a value too.
                let last_letter =
                    text.chars().last().map(|letter| format!("-{letter}")).unwrap_or_default();
                if !text.starts_with("--") && interpreter.valued.contains(&last_letter.as_str()) {
                    args.next();
                }
                after_long_flag =
                    text.starts_with("--") && !text.contains('=') && !SWITCHES.contains(&text);
            } else if is_runner && text == "run" {
                after_long_flag = false;
            } else if let Some(inner) = named(text).filter(|_| is_runner && !text.contains('/')) {
                (interpreter, after_long_flag) = (inner, false);
            } else {
                return Ok(interpreter
                    .takes_for_script(text, after_long_flag)
                    .then_some((arg, interpreter)));
            }
        }
        Ok(None)
    }

    fn is_inline(&self, flag: &str) -> bool {
        let letters = flag.strip_prefix('-').filter(|letters| !letters.starts_with('-'));
        INLINE_FLAGS.iter().any(|inline| flag.starts_with(inline))
            || letters
                .is_some_and(|letters| letters.contains(|letter| self.inline.contains(letter)))
    }

    /// After a long flag the word may be that flag's value, so it has to look like a script.
    fn takes_for_script(&self, word: &str, after_long_flag: bool) -> bool {
        let extension = Path::new(word).extension().and_then(|extension| extension.to_str());
        let has_extension =
            extension.is_some_and(|extension| SCRIPT_EXTENSIONS.contains(&extension));
        let is_url = word.split('/').next().is_some_and(|start| start.contains(':'))
            && !is_windows_path(word);
        match self.operand {
            _ if is_url => false,
            FirstArgument::Script => {
                has_extension || !after_long_flag && (word.contains('/') || self.is_shell())
            }
            FirstArgument::ScriptOrCommand => {
                has_extension || word.starts_with('/') && !after_long_flag
            }
            FirstArgument::Command => false,
        }
    }
}
