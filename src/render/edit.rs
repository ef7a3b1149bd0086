//! What Claude is told after an edit.

use crate::diagnostic::Finding;
use crate::model::text::{printable, shortened};

const MOST_LISTED: usize = 10;
const LONGEST_ENTRY: usize = 500;

/// Lines are not broken: a model reads them.
pub fn broken(faults: &[Finding]) -> String {
    let mut text = "bob checked the Claude Code set-up after this edit, and found:\n".to_owned();
    for fault in faults.iter().take(MOST_LISTED) {
        let help = fault.help.as_ref().map(|help| format!(" (help: {help})")).unwrap_or_default();
        let entry = shortened(&format!("{}{help}", fault.message), LONGEST_ENTRY);
        text += &format!("- {} [{}]\n", printable(&entry), fault.id);
    }
    if let more @ 1.. = faults.len().saturating_sub(MOST_LISTED) {
        text += &format!("- {more} more, which bob doctor --project lists\n");
    }
    text
}
