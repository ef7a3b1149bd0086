//! `bob why`.

use super::page::{Line, Page, Tone};
use crate::claude::permissions::policy::{PermissionMode, Ruling};
use crate::engines::why::{CitedRule, Why};

pub fn answer(page: &mut Page, why: &Why) {
    let tone = match why.verdict {
        Ruling::Allow => Tone::Good,
        Ruling::Ask | Ruling::Unknown => Tone::Warn,
        Ruling::Deny => Tone::Bad,
    };
    let mode = if why.mode == PermissionMode::Default {
        String::new()
    } else {
        format!(" (in {} mode)", why.mode)
    };
    page.wrap(
        0,
        2,
        tone.text(why.verdict).plain(format!(": {}", why.reason)).then(Tone::Dim, mode),
    );
    let label = |label: &str| Tone::Dim.text(format!("{label:LABEL_WIDTH$}"));
    let cite = |page: &mut Page, role: &str, rule: &CitedRule| {
        let place = format!("{}:{}  {} ", rule.path.display(), rule.line, rule.behavior);
        page.wrap(2, LABEL_WIDTH, label(role).plain(place).then(Tone::Verbatim, &rule.text));
    };
    why.rule.iter().for_each(|rule| cite(page, "rule", rule));
    for miss in &why.near_misses {
        cite(page, "near miss", &miss.rule);
        let instead =
            miss.instead.as_ref().map(|rule| Line::from("; write ").then(Tone::Verbatim, rule));
        page.wrap(2 + LABEL_WIDTH, 0, Line::from(&miss.reason).join(instead.unwrap_or_default()));
    }
    let power =
        if why.is_final { "but cannot allow this call" } else { "and may decide otherwise" };
    for hook in &why.hooks {
        let line =
            format!("{}:{}  {} runs first, {power}", hook.path.display(), hook.line, hook.program);
        page.wrap(2, LABEL_WIDTH, label("hook").plain(line));
    }
}

const LABEL_WIDTH: usize = 11;
