//! Findings, each with its code frame and its fix.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::page::{Page, Tone};
use crate::diagnostic::{Finding, Remedy, Span};
use crate::model::text::{count, printable};
use crate::syntax::source::Excerpt;

pub fn is_shown(page: &Page, finding: &Finding) -> bool {
    finding.is_drift() || !finding.diagnostic.quiet || page.is_verbose
}

/// The id, for `bob explain` and `[[ignore]]`; then the message, the place and what to do.
pub fn finding(page: &mut Page, indent: usize, finding: &Finding) {
    let tone = if finding.is_drift() { Tone::Warn } else { Tone::Dim };
    let title = tone.text(finding.severity).then(Tone::Dim, format!(" [{}]", finding.id));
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
    if let Some((span, role)) = diagnostic.related.first() {
        page.wrap(indent + 2, 2, Tone::Dim.text(format!("{role}: {}", span.location())));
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
        format!("bob fix mends {}; bob fix --dry-run shows how.", count(fixable, "problem"))
    })
}

pub fn frame(page: &mut Page, indent: usize, span: &Span, tone: Tone) {
    let Some(Excerpt { before, marked, after }) =
        span.excerpt().filter(|excerpt| !excerpt.marked.trim().is_empty())
    else {
        return;
    };
    let [before, marked, after] = [before.trim_start(), &marked, &after]
        .map(|text| printable(&text.replace('\t', " ")).into_owned());
    let line = format!("{before}{marked}{after}");
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let report = [Group::with_level(Level::ERROR)
        .element(Snippet::source(&line).line_start(span.line()).annotation(mark))];
    let drawn = Renderer::plain().term_width(page.width().saturating_sub(indent)).render(&report);
    for row in drawn.lines().filter(|row| row.trim() != "|") {
        let (gutter, code) = row.split_at(row.find('|').map_or(0, |bar| bar + 1));
        let is_the_mark = gutter.trim() == "|";
        page.line(
            indent,
            Tone::Dim.text(gutter).then(if is_the_mark { tone } else { Tone::Code }, code),
        );
    }
}
