//! Programs that start a script named in their arguments, and how to find that argument.

use std::path::Path;

/// What an interpreter is given to run. Each number is the place of an argument.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// With the interpreter that in the end runs it.
    Script(usize, &'static Interpreter),
    /// What follows a shell's `-c`.
    ShellCode(usize, &'static Interpreter),
    /// It depends on this argument, which is not known, or is code in another language.
    Unknown(usize),
    None,
}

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

const INTERPRETERS: [Interpreter; 14] = [
    Interpreter { names: &["sh"], when_missing: WhenMissing::DeniesIfDash, ..SHELL },
    Interpreter { names: &["dash"], when_missing: WhenMissing::Denies, ..SHELL },
    Interpreter { names: &["bash"], ..SHELL },
    Interpreter { names: &["zsh", "ksh"], ..SHELL },
    Interpreter { names: &["fish"], ..SHELL },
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

/// The letters of `-abc`; none of any other word.
pub fn short_flags(word: &str) -> &str {
    word.strip_prefix('-').filter(|letters| !letters.starts_with('-')).unwrap_or_default()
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

    /// Reads its `args`, of which `None` stands for one whose text is not known.
    pub fn operand(&'static self, args: &[Option<&str>]) -> Operand {
        let mut interpreter = self;
        let (mut after_long_flag, mut takes_code) = (false, false);
        let mut args = args.iter().enumerate();
        while let Some((at, arg)) = args.next() {
            let Some(text) = *arg else { return Operand::Unknown(at) };
            let is_runner = interpreter.operand != FirstArgument::Script;
            let is_code_flag = interpreter.takes_shell_code() && short_flags(text).contains('c');
            takes_code |= is_code_flag;
            if interpreter.valued.contains(&text) {
                args.next();
            } else if text == "-"
                || interpreter.is_inline(text) && !is_code_flag
                || MOVES_FOLDER.iter().any(|flag| text.starts_with(flag))
            {
                return Operand::Unknown(at);
            } else if text.starts_with(['-', '+']) {
                // `-euo pipefail`: the last letter of a cluster can take a value too.
                let last_letter =
                    short_flags(text).chars().last().map(|letter| format!("-{letter}"));
                if last_letter.is_some_and(|flag| interpreter.valued.contains(&flag.as_str())) {
                    args.next();
                }
                after_long_flag =
                    text.starts_with("--") && !text.contains('=') && !SWITCHES.contains(&text);
            } else if takes_code {
                return Operand::ShellCode(at, interpreter);
            } else if is_runner && text == "run" {
                after_long_flag = false;
            } else if is_runner
                && !text.contains('/')
                && let Some(inner) = named(text)
            {
                (interpreter, after_long_flag) = (inner, false);
            } else if interpreter.takes_for_script(text, after_long_flag) {
                return Operand::Script(at, interpreter);
            } else {
                break;
            }
        }
        Operand::None
    }

    /// Its commands are near enough to bash's for the grammar to read them.
    pub fn takes_shell_code(&self) -> bool {
        self.is_shell() || self.name() == "zsh"
    }

    fn is_inline(&self, flag: &str) -> bool {
        INLINE_FLAGS.iter().any(|inline| flag.starts_with(inline))
            || short_flags(flag).contains(|letter| self.inline.contains(letter))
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
