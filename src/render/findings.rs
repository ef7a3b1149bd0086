//! Findings, each with its fix.

use super::page::{Page, Tone};
use crate::model::finding::{Finding, Remedy};

/// The id, for `[[ignore]]` and the manual; then the message and the fix.
pub fn finding(page: &mut Page, indent: usize, finding: &Finding) {
    let tone = if finding.is_drift() { Tone::Warn } else { Tone::Dim };
    page.line(indent, tone.text(finding.severity()).then(Tone::Dim, format!(" [{}]", finding.id)));
    page.wrap(indent + 2, 0, &finding.message);
    if let Some(fix) = finding.fix() {
        page.command(
            indent + 2,
            Tone::Dim.text(if matches!(finding.remedy, Some(Remedy::Show(_))) {
                "see:"
            } else {
                "fix:"
            }),
            &fix,
        );
    }
}
