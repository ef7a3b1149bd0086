//! Findings, each with its code frame and its fix.

use unicode_width::UnicodeWidthStr;

use super::page::{Page, Tone};
use crate::diagnostic::{Finding, Remedy, Span};
use crate::model::shell::ShellLine;
use crate::model::text::first_of;
use crate::model::text::{count, printable};
use crate::syntax::source::Excerpt;

/// `--verbose` and the JSON have them all.
const MOST_FILES: usize = 8;

pub fn is_shown(page: &Page, finding: &Finding) -> bool {
    finding.is_drift() || !finding.diagnostic.quiet || page.is_verbose
}

/// The id, for `bob explain` and `[[ignore]]`; then the message, the place and what to do.
pub fn finding(page: &mut Page, indent: usize, finding: &Finding) {
    let tone = if finding.is_drift() { Tone::Warn } else { Tone::Dim };
    let title = tone.text(finding.heading()).then(Tone::Dim, format!(" [{}]", finding.id));
    let ignored = finding
        .ignored
        .as_ref()
        .map(|ignored| ignored.reason.as_deref().unwrap_or("in the config"));
    page.wrap(
        indent,
        2,
        title.then(
            Tone::Dim,
            ignored.map(|reason| format!(" ignored: {reason}")).unwrap_or_default(),
        ),
    );
    page.wrap(indent + 2, 0, &finding.message);
    if finding.ignored.is_some() {
        return;
    }
    let diagnostic = &finding.diagnostic;
    if let Some(span) = &diagnostic.span {
        // Otherwise the message starts with this place.
        if diagnostic.subject.is_some() || !finding.paths.is_empty() {
            page.line(indent + 2, Tone::Dim.text(format!("at {}", span.location())));
        }
        frame(page, indent + 2, span, tone);
    }
    // The message has room for only a few names.
    let others = finding.paths.iter().filter(|path| Some(&***path) != diagnostic.path());
    let unnamed: Vec<_> = others
        .map(|path| path.display().to_string())
        .filter(|it| !finding.message.contains(it))
        .collect();
    if !unnamed.is_empty() {
        let list = first_of(&unnamed, if page.is_verbose { usize::MAX } else { MOST_FILES });
        page.wrap(indent + 2, 2, Tone::Dim.text(format!("also in {list}")));
    }
    if let Some((span, role)) = diagnostic.related.first() {
        page.wrap(indent + 2, 2, Tone::Dim.text(format!("{role}: {}", span.location())));
    }
    if let Some(said) = &finding.said {
        page.wrap(indent + 2, 2, Tone::Dim.text("it said: ").plain(said));
    }
    if let Some(help) = &finding.help {
        page.wrap(indent + 2, 2, Tone::Dim.text("help: ").plain(help));
    }
    // A note's place is on the screen already, so the line that only opens it is left out.
    match (&finding.fix, &diagnostic.remedy) {
        (Some(fix), Some(Remedy::Show(_))) => page.command(indent + 2, Tone::Dim.text("see:"), fix),
        (Some(fix), _) if finding.is_drift() || finding.mutates => {
            page.command(indent + 2, Tone::Dim.text("fix:"), fix)
        }
        _ => {}
    }
}

/// Says how many of `findings` a bare `bob fix` mends, if any.
pub fn fixable_hint<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Option<String> {
    let fixable = findings.into_iter().filter(|finding| finding.fixable).count();
    (fixable > 0).then(|| {
        let fix = ShellLine::new("bob fix");
        format!("{fix} mends {}; {fix} --dry-run shows how.", count(fixable, "problem"))
    })
}

/// The line of `span` before, at and after it, cut to `width` columns around where it starts.
pub fn clipped_line(span: &Span, width: usize) -> Option<[String; 3]> {
    let Excerpt { before, marked, after } =
        span.excerpt().filter(|it| !it.marked.trim().is_empty())?;
    let [before, marked, after] = [before.trim_start(), &marked, after.trim_end()]
        .map(|text| printable(&text.replace('\t', " ")).into_owned());
    let room_before =
        (width / 4).max(width.saturating_sub(marked.width() + after.width().min(width / 4)));
    let before: String =
        fitting(before.chars().rev().collect(), room_before).chars().rev().collect();
    let marked = fitting(marked, width - before.width());
    let after = fitting(after, width - before.width() - marked.width());
    Some([before, marked, after])
}

/// Ends in `…` where it is cut.
fn fitting(mut text: String, width: usize) -> String {
    if text.width() > width {
        while text.width() >= width && text.pop().is_some() {}
        text.extend((width > 0).then_some('…'));
    }
    text
}

pub fn frame(page: &mut Page, indent: usize, span: &Span, tone: Tone) {
    let gutter = format!("{} |", span.line());
    let room = page.width().saturating_sub(indent + gutter.len() + 1).max(8);
    let Some([before, marked, after]) = clipped_line(span, room) else { return };
    page.line(
        indent,
        Tone::Dim.text(&gutter).then(Tone::Code, format!(" {before}{marked}{after}")),
    );
    let mark = format!(" {}{}", " ".repeat(before.width()), "^".repeat(marked.width()));
    page.line(indent, Tone::Dim.text(format!("{:>1$}", "|", gutter.len())).then(tone, mark));
}
