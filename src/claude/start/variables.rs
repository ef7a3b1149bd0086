//! Where a command takes its input from: variables, or its standard input.

use std::collections::HashSet;

use crate::claude::facts::commands::lists;
use crate::syntax::shell::Join;
use crate::syntax::shell::interpreters::{self, Operand};
use crate::syntax::shell::{self, Script, Statement, Word, WordPart};

/// Programs that read their standard input when they are given no file.
const READERS: &str = "jq yq cat read grep head python python3 node";

/// The variables that are used without a default, and are assigned in none of the `scripts`.
pub fn unassigned<'a>(scripts: impl Iterator<Item = &'a Script>) -> Vec<String> {
    let statements: Vec<_> = scripts.flat_map(Script::statements).collect();
    let inline = statements.iter().filter_map(|it| inline_code(it));
    let inline: Vec<_> = inline.map(|code| shell::parse(&code)).collect();
    let words = || {
        let inner = inline.iter().flat_map(Script::statements);
        statements.iter().copied().chain(inner).flat_map(Statement::all_words)
    };
    let (mut used, mut given) = (Vec::new(), HashSet::new());
    for word in words() {
        // A bare name is what `read`, `for` and `local` are given.
        given.extend(word.raw.split('=').next().filter(|name| shell::is_name(name)));
        for part in word.all_parts() {
            match part {
                WordPart::Variable { name, default: None, .. } => used.push(name.as_str()),
                WordPart::Variable { name, .. } => drop(given.insert(name)),
                _ => {}
            }
        }
    }
    used.into_iter().filter(|name| !given.contains(name)).map(String::from).collect()
}

/// What follows a shell's `-c`, where the outer shell expands nothing in it.
fn inline_code(statement: &Statement) -> Option<String> {
    let (program, args) = statement.call().split_first()?;
    let interpreter = interpreters::named(&program.literal()?)?;
    let texts: Vec<_> = args.iter().map(Word::literal).collect();
    match interpreter.operand(&texts.iter().map(Option::as_deref).collect::<Vec<_>>()) {
        Operand::ShellCode(at, _) => texts[at].clone(),
        _ => None,
    }
}

pub fn may_read_input(script: &Script) -> bool {
    let mut is_piped_to = false;
    script.statements().any(|statement| {
        let has_other_input = std::mem::replace(&mut is_piped_to, statement.join == Join::Pipe);
        let is_reader =
            !has_other_input && statement.program().is_some_and(|it| lists(READERS, it));
        let inline =
            || inline_code(statement).is_some_and(|code| may_read_input(&shell::parse(&code)));
        is_reader || statement.all_words().any(|word| word.raw.contains("stdin")) || inline()
    })
}
