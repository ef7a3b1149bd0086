//! A command however it is spelt: its programs, the shell's logic around them, and their arguments.
//! `|| true`, a final `&` and the code after `exit` decide whether a guard can block at all.

use std::path::Path;

use crate::claude::launch::Launch;
use crate::model::path::name_of;
use crate::model::secrets::mask_command;
use crate::syntax::shell::{self, Body, Command, Join, Redirect, Word, WordPart, interpreters};

/// How far `sh -c '…'` and `$(…)` are followed into each other.
const DEEPEST: usize = 4;

/// These start the program that follows, and leave its exit code alone.
const WRAPPERS: [&str; 4] = ["exec", "env", "/usr/bin/env", "command"];
/// Their flags and numbers are logic, and not data.
const STEERING: [&str; 6] = ["exit", "return", "set", "test", "[", "[["];
/// Values that are no secret.
const SWITCHES: [&str; 4] = ["0", "1", "true", "false"];

#[derive(Default)]
pub struct Skeleton {
    parts: Vec<String>,
    /// Each command that is given something, with that. They can hold secrets.
    pub arguments: Vec<String>,
    /// The words of each command, from its program on.
    pub commands: Vec<Vec<Word>>,
}

impl Skeleton {
    pub fn of(launch: &Launch) -> Self {
        let mut skeleton = Self::default();
        skeleton.parts.extend(launch.is_powershell.then(|| "powershell".to_owned()));
        skeleton.line(&launch.script().body, 0);
        skeleton
    }

    /// `None` for one program with nothing around it.
    pub fn logic(&self) -> Option<String> {
        (self.parts.len() > 1).then(|| self.parts.join(" "))
    }

    /// A whole line, and after it what it substitutes.
    fn line(&mut self, body: &Body, depth: usize) {
        let mut substitutions = Vec::new();
        self.body(body, depth, &mut substitutions);
        self.parts.pop_if(|last| last == ";");
        for inner in substitutions.into_iter().filter(|_| depth < DEEPEST) {
            self.add("$(");
            self.line(inner, depth + 1);
        }
    }

    fn add(&mut self, parts: &str) {
        self.parts.extend(parts.split(' ').map(String::from));
    }

    fn body<'a>(&mut self, body: &'a Body, depth: usize, substitutions: &mut Vec<&'a Body>) {
        for statement in body {
            substitutions.extend(statement.substitutions());
            if statement.is_negated {
                self.add("!");
            }
            self.compound(&statement.command, depth, substitutions);
            for Redirect { operator, target, .. } in &statement.redirects {
                let is_plain = |to: &String| to.starts_with("/dev/") || to.len() == 1;
                self.add(operator);
                self.parts.extend(target.literal().filter(is_plain));
            }
            self.command(statement.words().to_vec(), depth);
            self.add(match statement.join {
                Join::And => "&&",
                Join::Or => "||",
                Join::Pipe => "|",
                Join::Background => "&",
                Join::Sequence => ";",
            });
        }
    }

    fn compound<'a>(
        &mut self,
        command: &'a Command,
        depth: usize,
        substitutions: &mut Vec<&'a Body>,
    ) {
        let mut after = |skeleton: &mut Self, opening: &str, body: &'a Body| {
            skeleton.add(opening);
            skeleton.body(body, depth, substitutions);
        };
        match command {
            Command::Simple(_) => {}
            Command::Arithmetic(_) => self.add("(("),
            Command::Unread(body) => after(self, "?", body),
            Command::Function { name, body } => {
                after(self, &format!("{} ( )", mask_command(name)), body);
                self.parts.pop_if(|last| last == ";");
            }
            Command::Group(body) => {
                after(self, "{", body);
                self.add("}");
            }
            Command::Subshell(body) => {
                after(self, "(", body);
                self.parts.pop_if(|last| last == ";");
                self.add(")");
            }
            Command::If { branches, otherwise } => {
                for (at, (condition, body)) in branches.iter().enumerate() {
                    after(self, if at == 0 { "if" } else { "elif" }, condition);
                    after(self, "then", body);
                }
                otherwise.iter().for_each(|body| after(self, "else", body));
                self.add("fi");
            }
            Command::Loop { keyword, condition, body, .. } => {
                after(self, keyword, condition);
                after(self, if condition.is_empty() { "; do" } else { "do" }, body);
                self.add("done");
            }
            Command::Case { arms, .. } => {
                self.add("case");
                for (patterns, body) in arms {
                    let names: Vec<_> = patterns.iter().map(base_name).collect();
                    after(self, &format!("{} )", names.join(" | ")), body);
                    if body.is_empty() {
                        self.add(";");
                    }
                }
                self.add("esac");
            }
        }
    }

    fn command(&mut self, mut words: Vec<Word>, depth: usize) {
        let is_prefix =
            |word: &&Word| word.assignment().is_some() || WRAPPERS.contains(&&*word.raw);
        let prefix = words.iter().take_while(is_prefix).count();
        for word in words.drain(..prefix) {
            self.arguments.extend(
                word.assignment().map(|(name, value)| format!("{name}={}", requoted(&value))),
            );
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
            return self.line(&shell::parse(&unquoted(code)).body, depth + 1);
        }
        // `bash guard.sh` runs what `guard.sh` does.
        let script = args.iter().find(|arg| !arg.raw.starts_with('-') && arg.raw != "run");
        let script = script.filter(|arg| interpreter.is_some() && is_path(arg));
        self.parts.push(script.map_or(name.clone(), base_name));
        let is_own = |arg: &&Word| {
            script.is_none_or(|script| !std::ptr::eq(*arg, script) && arg.raw != "run")
        };
        let given: Vec<_> = args.iter().filter(is_own).map(requoted).collect();
        if !given.is_empty() {
            let program = script.map_or(name.clone(), base_name);
            self.arguments.push(format!("{program} {}", given.join(" ")));
        }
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
        WordPart::Opaque | WordPart::OwnPath { .. } | WordPart::Substitution(_) => "$?".to_owned(),
    };
    word.parts.iter().map(part).collect()
}

/// In quotes only where it has a space.
fn requoted(word: &Word) -> String {
    let text = unquoted(word);
    if text.contains(' ') { format!("'{text}'") } else { text }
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
        skeleton.line(&shell::parse(command).body, 0);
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
