//! Where a shell stops reading a script: at an `exit` or `exec`, or where it hands the file to
//! another interpreter, as `exec bash "$0"` does.

use crate::syntax::shell::interpreters::{self, Interpreter};
use crate::syntax::shell::{Command, Join, Script, Statement, Word, WordPart};

pub struct Ending {
    /// The bytes that are read.
    pub length: usize,
    /// The interpreter that reads the file again.
    pub heir: Option<&'static Interpreter>,
}

pub fn ending(text: &str, script: &Script) -> Option<Ending> {
    let top_level = script.body.iter().flat_map(|statement| match &statement.command {
        Command::Unread(inside) => &inside[..],
        _ => std::slice::from_ref(statement),
    });
    let (mut starts_list, mut found) = (true, None);
    for statement in top_level {
        if found.is_none() {
            let heir = heir_in(statement);
            found = (heir.is_some() || starts_list && leaves(statement)).then_some(heir);
        }
        starts_list = matches!(statement.join, Join::Sequence | Join::Background);
        if starts_list && let Some(heir) = found {
            let rest = text.get(statement.span.end..).unwrap_or_default();
            let length = rest.find('\n').map_or(text.len(), |end| statement.span.end + end + 1);
            return Some(Ending { length, heir });
        }
    }
    None
}

/// Whether nothing after this statement runs.
pub fn leaves(statement: &Statement) -> bool {
    match statement.call().first().and_then(Word::literal).as_deref() {
        Some("exit" | "return") => true,
        Some("exec") => statement.call().len() > 1,
        _ => false,
    }
}

fn heir_in(statement: &Statement) -> Option<&'static Interpreter> {
    match &statement.command {
        Command::Simple(_) => heir_of(statement.call()),
        Command::Function { .. } => None,
        compound => compound.bodies().into_iter().flatten().find_map(heir_in),
    }
}

fn heir_of(words: &[Word]) -> Option<&'static Interpreter> {
    let is_prefix =
        |word: &&Word| word.literal().is_some_and(|it| it == "exec" || it.ends_with("env"));
    let (prefix, rest) = words.split_at(words.iter().take_while(is_prefix).count());
    let (program, args) = rest.split_first()?;
    let interpreter = interpreters::named(&program.literal()?)?;
    let is_own_path = |word: &Word| {
        let mut parts = word.parts.iter().filter(|part| part.text() != Some(""));
        matches!((parts.next(), parts.next()), (Some(WordPart::OwnPath { is_folder: false }), None))
    };
    // The script's own name is often in a variable, or spelt out.
    let is_replaced_by_shell =
        interpreter.is_shell() && prefix.first().is_some_and(|it| it.raw == "exec");
    (is_replaced_by_shell || args.iter().any(is_own_path)).then_some(interpreter)
}
