//! Fixes for a command's quotes.

use serde_json::Value;

use crate::claude::shell::Launch;
use crate::diagnostic::{Fix, Op};

/// Puts each bare use of `$variable` in double quotes.
pub fn quoted_variable(launch: &Launch, variable: &str) -> Option<Fix> {
    let spellings = [format!("${{{variable}}}"), format!("${variable}")];
    let continues_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut rest, mut fixed, mut quote) = (launch.command.as_str(), String::new(), None);
    while let Some(next) = rest.chars().next() {
        let is_here = |spelling: &&String| {
            let after = rest.strip_prefix(spelling.as_str());
            after.is_some_and(|after| spelling.ends_with('}') || !after.starts_with(continues_name))
        };
        if let Some(spelling) = spellings.iter().find(is_here).filter(|_| quote.is_none()) {
            fixed += &format!("\"{spelling}\"");
            rest = &rest[spelling.len()..];
            continue;
        }
        let is_escape = next == '\\' && quote != Some('\'');
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(1 + usize::from(is_escape)));
        quote = match next {
            '"' | '\'' if quote.is_none() => Some(next),
            _ => quote.filter(|open| *open != next),
        };
        fixed += piece;
        rest = after;
    }
    rewritten(launch, fixed)
}

/// A shell expands `$HOME` in double quotes, but not `~`.
pub fn expanded_tilde(launch: &Launch) -> Option<Fix> {
    rewritten(launch, launch.command.replace("\"~/", "\"$HOME/"))
}

/// Only in JSON, where the span is known to be the whole string.
fn rewritten(launch: &Launch, command: String) -> Option<Fix> {
    let span = &launch.span;
    let is_json = span.path().extension().is_some_and(|ending| ending == "json");
    (is_json && launch.args.is_none() && command != launch.command)
        .then(|| Fix::safe(Op::Edit(span.clone(), Value::from(command).to_string())))
}
