//! A command with its quotes put right.

use std::ops::Range;
use std::path::Path;

use crate::claude::launch::Launch;
use crate::syntax::shell::Word;
use crate::syntax::shell::{Statement, WordPart};

/// Each bare use of `variable` in double quotes.
pub fn with_quotes(launch: &Launch, variable: &str) -> Option<String> {
    let edits = launch.script().parts().filter_map(|part| match part {
        WordPart::Variable { name, quoted: false, span, .. } if name == variable => {
            Some((span.clone(), format!("\"{}\"", launch.command.get(span.clone())?)))
        }
        _ => None,
    });
    edited(launch, edits.collect())
}

/// A shell expands `$HOME` in double quotes, but not `~`. Other words than `path` stay as they are.
pub fn with_home_variable(launch: &Launch, path: &str) -> Option<String> {
    let words = launch.script().statements().flat_map(Statement::words);
    let paths = words
        .filter(|word| word.raw.starts_with("\"~/") && word.literal().as_deref() == Some(path));
    edited(launch, paths.map(|word| (word.start + 1..word.start + 2, "$HOME".to_owned())).collect())
}

/// With the word for `path` starting at `$HOME`, where it then is `here`.
pub fn in_this_home(launch: &Launch, path: &Path, here: &Path, user_home: &Path) -> Option<String> {
    anchored(launch, path.to_str()?, "$HOME", here.strip_prefix(user_home).ok()?.to_str()?)
}

/// With each word that spells out `path` made into `rest` below the folder `variable`.
pub fn anchored(launch: &Launch, path: &str, variable: &str, rest: &str) -> Option<String> {
    let rest =
        Some(rest.trim_start_matches("./")).filter(|it| !it.contains(['"', '$', '`', '\\']))?;
    let words = launch.script().statements().flat_map(Statement::words);
    let paths = words.filter(|word| word.literal().as_deref() == Some(path));
    let edit =
        |word: &Word| (word.start..word.start + word.raw.len(), format!("\"{variable}/{rest}\""));
    edited(launch, paths.map(edit).collect())
}

fn edited(launch: &Launch, mut edits: Vec<(Range<usize>, String)>) -> Option<String> {
    if edits.is_empty() || launch.args.is_some() {
        return None;
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut command, mut copied) = (String::new(), 0);
    for (range, text) in edits {
        // A use inside the default of another is in quotes already.
        if range.start >= copied {
            command.extend([&launch.command[copied..range.start], &text]);
            copied = range.end;
        }
    }
    Some(command + &launch.command[copied..])
}
