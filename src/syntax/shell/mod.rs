//! Shell text as a tree, for hooks, scripts, permission calls and the fleet. Nothing is ever run.
//!
//! The grammar is bash's, and it errs in both directions. So it only says what is suspect, and
//! whoever needs to know whether a text parses asks that text's own shell.

mod convert;
pub mod interpreters;
mod parser;
#[cfg(test)]
mod tests;
mod tree;

pub use self::parser::{MOST_BYTES, parse};
pub use self::tree::{
    Body, Command, Join, Limit, Redirect, Script, Statement, Word, WordPart, is_name,
};
