//! A command without its arguments, which can be secret: its programs, and the shell's logic around
//! them. `|| true`, a final `&` and the code after `exit` decide whether a guard can block at all.

use std::path::Path;

use crate::claude::shell::expand::without_shell;
use crate::claude::shell::lexer::{self, Token};
use crate::claude::shell::syntax::{Word, WordPart};
use crate::claude::shell::{Launch, interpreters};
use crate::model::path::name_of;
use crate::model::secrets::mask_command;

/// How far `sh -c '…'` and `$(…)` are followed into each other.
const DEEPEST: usize = 4;

/// After each of these a command starts.
const KEYWORDS: [&str; 12] =
    ["if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}"];
/// These start the program that follows, and leave its exit code alone.
const WRAPPERS: [&str; 4] = ["exec", "env", "/usr/bin/env", "command"];
/// Their flags and numbers are logic, and not data.
const STEERING: [&str; 6] = ["exit", "return", "set", "test", "[", "[["];
/// Values that are no secret.
const SWITCHES: [&str; 4] = ["0", "1", "true", "false"];

#[derive(Default)]
pub struct Skeleton {
    parts: Vec<String>,
    /// The words of each command, from its program on.
    pub commands: Vec<Vec<Word>>,
}

impl Skeleton {
    pub fn of(launch: &Launch) -> Self {
        let mut skeleton = Self::default();
        skeleton.parts.extend(launch.is_powershell.then(|| "powershell".to_owned()));
        match &launch.args {
            None => skeleton.line(&launch.command, 0),
            Some(args) => {
                let words = [&launch.command].into_iter().chain(args);
                let word = |text: &String| Word { raw: text.clone(), ..without_shell(text) };
                skeleton.command(words.map(word).collect(), 0);
            }
        }
        skeleton
    }

    /// `None` for one program with nothing around it.
    pub fn logic(&self) -> Option<String> {
        (self.parts.len() > 1).then(|| self.parts.join(" "))
    }

    fn line(&mut self, text: &str, depth: usize) {
        let (tokens, substitutions) = lexer::tokens(text);
        let (mut words, mut is_redirected, mut is_open) = (Vec::new(), false, true);
        for token in tokens {
            match token {
                Token::Word(word) if std::mem::take(&mut is_redirected) => {
                    let is_plain = |to: &String| to.starts_with("/dev/") || to.len() == 1;
                    self.parts.extend(word.literal().filter(is_plain));
                }
                Token::Word(word) if words.is_empty() && KEYWORDS.contains(&&*word.raw) => {
                    is_open = !matches!(&*word.raw, "fi" | "done" | "}");
                    self.parts.push(word.raw);
                }
                Token::Word(word) => {
                    is_open = false;
                    words.push(word);
                }
                Token::Redirection(operator) => {
                    is_redirected = true;
                    self.parts.push(operator);
                }
                // A line break after `&&` or `then` ends nothing.
                Token::Operator(";") if is_open => {}
                Token::Operator(operator) => {
                    self.command(std::mem::take(&mut words), depth);
                    self.parts.push(operator.to_owned());
                    is_open = operator != ")";
                }
            }
        }
        self.command(words, depth);
        self.parts.pop_if(|last| last == ";");
        for inner in substitutions.iter().filter(|_| depth < DEEPEST) {
            self.parts.push("$(".to_owned());
            self.line(inner, depth + 1);
        }
    }

    fn command(&mut self, mut words: Vec<Word>, depth: usize) {
        let is_prefix =
            |word: &&Word| word.assignment().is_some() || WRAPPERS.contains(&&*word.raw);
        let prefix = words.iter().take_while(is_prefix).count();
        for word in words.drain(..prefix) {
            self.parts.extend(word.assignment().map(|(name, value)| {
                let switch = value.literal().filter(|value| SWITCHES.contains(&&**value));
                format!("{name}={}", switch.unwrap_or_default())
            }));
        }
        let Some((program, args)) = words.split_first() else { return };
        let name = base_name(program);
        let interpreter = interpreters::named(&name);
        let mut flagged = args.windows(2).take_while(|pair| pair[0].raw.starts_with('-'));
        let code = flagged.find(|pair| is_inline_flag(&pair[0].raw));
        if let Some([_, code]) = code
            && interpreter.is_some_and(|it| it.is_shell() || it.name() == "zsh")
            && depth < DEEPEST
        {
            return self.line(&unquoted(code), depth + 1);
        }
        // `bash guard.sh` runs what `guard.sh` does.
        let script = args.iter().find(|arg| !arg.raw.starts_with('-') && arg.raw != "run");
        let script = script.filter(|arg| interpreter.is_some() && is_path(arg));
        self.parts.push(script.map_or(name.clone(), base_name));
        if STEERING.contains(&&*name) {
            self.parts.extend(args.iter().map(unquoted).filter(|arg| steers(arg)));
        }
        self.commands.push(words);
    }
}

/// Without its quotes, and with each variable by its name.
fn unquoted(word: &Word) -> String {
    let part = |part: &WordPart| match part {
        WordPart::Text { text, .. } => text.clone(),
        WordPart::Tilde => "~".to_owned(),
        WordPart::Variable { name, .. } => format!("${{{name}}}"),
        WordPart::Opaque => "$?".to_owned(),
    };
    word.parts.iter().map(part).collect()
}

fn base_name(word: &Word) -> String {
    match unquoted(word) {
        url if url.contains("://") => mask_command(&url),
        path => mask_command(&name_of(Path::new(&path))),
    }
}

fn is_path(word: &Word) -> bool {
    word.raw.contains('/') && !unquoted(word).contains([' ', '=', ':'])
}

fn is_inline_flag(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.ends_with('c')
}

fn steers(arg: &str) -> bool {
    arg.parse::<u8>().is_ok()
        || arg.starts_with(['-', '+']) && arg.len() <= 5
        || matches!(arg, "!" | "=" | "==" | "!=" | "=~" | "$?" | "pipefail")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn logic(command: &str) -> Option<String> {
        let mut skeleton = Skeleton::default();
        skeleton.line(command, 0);
        skeleton.logic()
    }

    #[test]
    fn logic_tells_commands_apart() {
        let all = [
            "a",
            "a || true",
            "a || exit 2",
            "a || exit 0",
            "a && exit 2",
            "a &",
            "! a",
            "a 2>/dev/null",
            "a >/dev/null",
            "a </dev/null",
            "a | b",
            "a; b",
            "SKIP=1 a",
            "SKIP=0 a",
            "[ -f x ] && a",
            "[ ! -f x ] && a",
            "if a; then b; exit 2; fi",
            "if a; then b; else exit 2; fi",
            "case $x in y) exit 2;; esac",
            "case $x in y) exit 0;; esac",
            "x=$(a || true)",
            "x=$(a)",
        ];
        let distinct: std::collections::BTreeSet<_> = all.iter().map(|it| logic(it)).collect();
        assert_eq!(distinct.len(), all.len(), "{distinct:#?}");
    }

    #[test]
    fn spelling_and_arguments_do_not() {
        for command in [
            "\"$HOME/g.sh\" --key 'a&b;c'||true;",
            "bash /home/me/g.sh ||\n  true # never block\n",
            "bash -c '~/g.sh s3cret || true'",
            "exec ~/g.sh || true",
        ] {
            assert_eq!(logic(command).as_deref(), Some("g.sh || true"), "{command}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_argument_is_kept_whatever_follows(
            rest in "(a| |\n|;|&|\\||>|<|\"|'|\\\\|#|\\$|\\$\\{|\\(|\\)|`|if |é){0,12}"
        ) {
            let logic = logic(&format!("K=s3cret a s3cret {rest}")).unwrap_or_default();
            prop_assert!(!logic.contains("s3cret"), "{logic}");
        }
    }
}
