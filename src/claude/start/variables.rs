//! Where a command takes its input from: variables, or its standard input.

use std::collections::HashSet;

use crate::claude::facts::commands::lists;
use crate::syntax::shell::Join;
use crate::syntax::shell::interpreters::{self, Operand};
use crate::syntax::shell::{self, Script, Statement, Word, WordPart};

/// Programs that read their standard input when they are given no file.
const READERS: &str =
    "jq yq cat read grep head tee tr awk sed dd mapfile timeout python python3 node";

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

/// Whether a condition looks at the variable `name`, so that the script expects it to be unset at times.
pub fn is_tested(script: &Script, name: &str) -> bool {
    let tests =
        script.statements().filter(|it| it.program().is_some_and(|it| lists("[ [[ test", it)));
    let mut words = tests.flat_map(Statement::all_words);
    let is_it =
        |part: &WordPart| matches!(part, WordPart::Variable { name: own, .. } if own == name);
    // With a path after it, the test is of a file.
    words.any(|word| !word.raw.contains('/') && word.all_parts().into_iter().any(is_it))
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
    // Only text that the script spells out is surely not the hook's input, passed along.
    let mut gets_own_text = false;
    script.statements().any(|statement| {
        let prints = matches!(statement.program(), Some("echo" | "printf"));
        let is_spelt_out = statement.all_words().all(|word| word.substitutions().next().is_none());
        let passes_own_text =
            statement.join == Join::Pipe && is_spelt_out && (prints || gets_own_text);
        let has_other_input = std::mem::replace(&mut gets_own_text, passes_own_text);
        let is_reader =
            !has_other_input && statement.program().is_some_and(|it| lists(READERS, it));
        let inline =
            || inline_code(statement).is_some_and(|code| may_read_input(&shell::parse(&code)));
        is_reader || statement.all_words().any(|word| word.raw.contains("stdin")) || inline()
    })
}
