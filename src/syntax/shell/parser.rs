//! Runs the grammar, within limits of length and time.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::convert;
use super::tree::{Limit, Script};

/// More than this is data, or somebody's bundle.
pub const MOST_BYTES: usize = 256 * 1024;
/// Recovering from errors can take time that grows with the square of the length.
const MOST_TIME: Duration = Duration::from_secs(1);

pub fn parse(text: &str) -> Script {
    let past = |limit| Script { limit: Some(limit), ..Script::default() };
    if text.len() > MOST_BYTES {
        return past(Limit::Length);
    }
    match PARSER.with_borrow_mut(|parser| syntax_tree(parser, text)) {
        Some(tree) => {
            convert::script(text, tree.root_node()).unwrap_or_else(|| past(Limit::Nesting))
        }
        None => past(Limit::Time),
    }
}

thread_local! {
 /// Making a parser takes longer than reading a hook's command.
 static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

fn syntax_tree(parser: &mut Parser, text: &str) -> Option<Tree> {
    // This also drops what is left of a text that ran out of time.
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut started = None;
    let mut is_in_time = |_: &ParseState| {
        let now = processor_time();
        if now.saturating_sub(*started.get_or_insert(now)) < MOST_TIME {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut is_in_time);
    let mut rest = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    parser.parse_with_options(&mut rest, None, Some(options))
}

/// This thread's own, so that a busy machine gives the same result as an idle one.
fn processor_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}
