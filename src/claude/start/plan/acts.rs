//! What shell text spells out about its own conduct: how it ends, what it prints and what it reads.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::{Planner, Runs, ScriptLine};
use crate::claude::facts::commands::lists;
use crate::model::text::Rewrites;
use crate::syntax::shell::Command;
use crate::syntax::shell::{Statement, Word, WordPart};

/// In `Deed::Prints`, it stands for what an expansion gives.
pub const EXPANDED: char = '\u{fffc}';

#[derive(Debug)]
pub struct Act {
    pub deed: Deed,
    pub runs: Runs,
    /// `None` where it is in the command itself.
    pub line: Option<ScriptLine>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Deed {
    /// `None` for a code that is not spelt out.
    Exits(Option<u8>),
    /// This text goes to the hook's standard output.
    Prints(String),
    PrintsFile(PathBuf),
    /// Some other program's output goes there.
    MayPrint,
    /// This text goes to standard error.
    Complains(String),
    /// It asks `jq` for this path, such as `.tool_input.command`.
    Asks(String),
    /// It takes the script's own first argument.
    TakesArgument,
    /// It opens `/dev/stdin`, where it could just read.
    OpensInput,
    /// bash 3.2 lacks `feature`. `shell` is the program that runs it, as a path or a name.
    NeedsNewBash {
        feature: &'static str,
        shell: String,
    },
}

const STANDARD_INPUT: &str = "/dev/stdin";

/// These print nothing by themselves.
const SILENT: &str = ": true false exit return cd set export local declare readonly unset read shift \
    [ [[ test trap mkdir touch rm cp mv ln chmod sleep logger";

impl Planner<'_> {
    pub(super) fn observe(&mut self, statement: &Statement) {
        self.observe_words(statement);
        let Some((_, args)) = statement.call().split_first() else { return };
        let program = statement.program().unwrap_or_default();
        if let Some(path) = (program == "jq").then(|| jq_path(args)).flatten() {
            self.act(Deed::Asks(path));
        }
        let text = printed(statement, program, args);
        let complains =
            statement.redirects.iter().any(|it| it.moves_output() && it.target.raw == "2");
        let deed = match (program, text) {
            ("exit", _) => Deed::Exits(args.first().and_then(|code| code.literal()?.parse().ok())),
            (_, Some(text)) if complains => Deed::Complains(text),
            (_, Some(text)) => Deed::Prints(text),
            ("cat", _) if args.len() == 1 => match self.shell.variables.expand(&args[0]) {
                Ok(file) => {
                    Deed::PrintsFile(self.session.start().unwrap_or("/".as_ref()).join(file.text))
                }
                Err(_) => Deed::MayPrint,
            },
            _ if lists(SILENT, program) || self.shell.functions.contains_key(program) => return,
            _ => Deed::MayPrint,
        };
        if !self.is_captured || matches!(deed, Deed::Exits(_) | Deed::Complains(_)) {
            self.act(deed);
        }
    }

    fn observe_words(&mut self, statement: &Statement) {
        const FIRST_ARGUMENT: [&str; 3] = ["$1", "${1}", "${1:-}"];
        let is_own = self.open.len() == 1
            && self.file.as_ref().is_some_and(|it| it.path.as_os_str() == &*self.open[0]);
        let is_argument = |word: &Word| {
            let value = word
                .raw
                .split_once('=')
                .filter(|_| word.is_assignment())
                .map_or(&*word.raw, |it| it.1);
            FIRST_ARGUMENT.contains(&value.trim_matches('"'))
        };
        let is_flag_test = || {
            if let Command::Case { arms, .. } = &statement.command {
                return arms
                    .iter()
                    .flat_map(|(patterns, _)| patterns)
                    .any(|it| it.raw.starts_with('-'));
            }
            let mut pairs = statement.words().windows(2);
            pairs.any(|pair| {
                lists("= == !=", &pair[0].raw)
                    && pair[1].raw.trim_matches(['"', '\'']).starts_with('-')
            })
        };
        if !self.has_other_input
            && !self.is_handled
            && statement.program().is_some_and(|it| lists("cat jq", it))
            && statement.call().iter().any(|it| it.raw == STANDARD_INPUT)
        {
            self.act(Deed::OpensInput);
        }
        if is_own && statement.all_words().any(is_argument) && !is_flag_test() {
            self.act(Deed::TakesArgument);
        }
        if let Some(feature) =
            newer_bash(statement).filter(|_| self.shell.name != "zsh" && !self.is_handled)
        {
            self.act(Deed::NeedsNewBash { feature, shell: self.shell.program.clone() });
        }
    }

    fn act(&mut self, deed: Deed) {
        let act = Act { deed, runs: self.runs(), line: self.line() };
        self.conduct.acts.push(act);
    }
}

/// What `echo`, `printf`, or `cat` with a here-document prints.
fn printed(statement: &Statement, program: &str, args: &[Word]) -> Option<String> {
    let spelt = |word: &Word| {
        let part = |part: &WordPart| part.text().map_or(EXPANDED.to_string(), String::from);
        word.parts.iter().map(part).collect::<String>()
    };
    match (program, args) {
        ("echo", _) => {
            let words = args.iter().skip_while(|word| lists("-n -e", &word.raw));
            Some(words.map(spelt).collect::<Vec<_>>().join(" "))
        }
        ("printf", [format, text]) if matches!(&*spelt(format), "%s" | "%s\\n") => {
            Some(spelt(text))
        }
        ("printf", [format, ..]) if format.raw != "-v" => {
            let hole = EXPANDED.to_string();
            Some(spelt(format).replace("%s", &hole).replace("%d", &hole).replace("\\n", " "))
        }
        ("cat", []) => {
            let inline = statement.redirects.iter().find(|it| it.is_inline_text())?;
            Some(inline.document.clone().unwrap_or_else(|| spelt(&inline.target)))
        }
        ("jq", [flags @ .., filter])
            if flags.iter().any(|it| lists("-n -cn -nc --null-input", &it.raw)) =>
        {
            // An object that jq builds is JSON once its keys have quotes and its variables a value.
            static AS_JSON: LazyLock<Rewrites> = LazyLock::new(|| {
                Rewrites::new(&[
                    (r"([{,]\s*)(\w+)\s*:", r#"$1"$2":"#),
                    (r":\s*\$\w+", ":\"\u{fffc}\""),
                ])
            });
            Some(AS_JSON.apply(&filter.literal().filter(|it| it.trim_start().starts_with('{'))?))
        }
        _ => None,
    }
}

/// The filter, where it is one path with perhaps a default, and `jq` is given no file.
fn jq_path(args: &[Word]) -> Option<String> {
    let mut operands = args.iter().filter(|word| !word.raw.starts_with('-'));
    let filter = operands.next().filter(|_| operands.next().is_none())?.literal()?;
    let (path, default) = filter.split_once("//").unwrap_or((&filter, ""));
    let is_path = path.trim().chars().all(|c| c.is_alphanumeric() || "._".contains(c));
    (is_path && !default.trim_start().starts_with('.')).then(|| path.trim().to_owned())
}

fn newer_bash(statement: &Statement) -> Option<&'static str> {
    let has_flag = |letter| {
        statement.call().iter().any(|it| it.raw.starts_with('-') && it.raw.contains(letter))
    };
    let changes_case = |word: &Word| {
        let inner = word.raw.split("${").skip(1).filter_map(|rest| rest.split_once('}'));
        let mut operators = inner.map(|(inside, _)| {
            inside.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_')
        });
        word.bash_expansion.is_some() && operators.any(|it| lists(",, ^^ , ^", it))
    };
    match statement.program() {
        Some("mapfile") => Some("mapfile"),
        Some("readarray") => Some("readarray"),
        Some("declare" | "local" | "typeset") if has_flag('A') => Some("declare -A"),
        Some("declare" | "local" | "typeset") if has_flag('n') => Some("declare -n"),
        Some("declare" | "typeset") if has_flag('g') => Some("declare -g"),
        _ => statement.all_words().any(changes_case).then_some("${name,,}"),
    }
}
