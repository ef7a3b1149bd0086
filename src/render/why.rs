//! `bob why`.

use super::page::{Line, Page, Tone};
use super::usage;
use crate::claude::facts::versions::Feature;
use crate::claude::permissions::policy::{PermissionMode, Ruling};
use crate::engines::why::WayRound;
use crate::engines::why::prompts::Prompts;
use crate::engines::why::{CitedRule, Why};
use crate::model::shell::ShellLine;
use crate::model::text::count;
use crate::model::time::Stamp;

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
    for (number, rule) in why.suggestions.iter().enumerate() {
        page.line(
            2,
            label(if number == 0 { "to allow it" } else { "" }).then(Tone::Verbatim, rule),
        );
    }
    if let Some(other) = &why.in_auto_mode {
        let start = if other.verdict == Ruling::Unknown {
            String::new()
        } else {
            format!("{}: ", other.verdict)
        };
        let line = label("auto mode").plain(start + &other.reason);
        page.wrap(
            2,
            LABEL_WIDTH,
            line.then(Tone::Dim, " (a terminal starts in it, since no mode is set)"),
        );
    }
    for way in &why.ways_round {
        match way {
            WayRound::Rule(rule) => cite(page, "way round", rule),
            WayRound::Command { command } => page.wrap(
                2,
                LABEL_WIDTH,
                label("way round")
                    .then(Tone::Verbatim, command)
                    .plain(" reads it without naming it"),
            ),
        }
    }
    if !why.ways_round.is_empty() {
        let has_rule = why.ways_round.iter().any(|way| matches!(way, WayRound::Rule(_)));
        let narrow = if has_rule { "narrow those rules, which run any code; " } else { "" };
        page.wrap(
            2,
            LABEL_WIDTH,
            label("to close it")
                .plain(format!("{narrow}`sandbox.enabled` holds every command to the deny rule")),
        );
    }
    for miss in &why.near_misses {
        cite(page, "near miss", &miss.rule);
        let instead =
            miss.instead.as_ref().map(|rule| Line::from("; write ").then(Tone::Verbatim, rule));
        page.wrap(2 + LABEL_WIDTH, 0, Line::from(&miss.reason).join(instead.unwrap_or_default()));
    }
    for path in &why.unread_policy {
        page.wrap(
            2,
            LABEL_WIDTH,
            label("policy").plain(format!(
                "{} may override this; /status in Claude Code says whether it applies",
                path.display()
            )),
        );
    }
    let power =
        if why.is_final { "but cannot allow this call" } else { "and may decide otherwise" };
    for hook in &why.hooks {
        let role = match &hook.fault {
            Some(fault) => format!("cannot start: {fault}"),
            None if hook.is_async => "is async, so it cannot block".to_owned(),
            None => format!("runs first, {power}"),
        };
        let line = format!("{}:{}  {} {role}", hook.path.display(), hook.line, hook.program);
        page.wrap(2, LABEL_WIDTH, label("hook").plain(line));
        hook.seen.iter().for_each(|it| page.wrap(2 + LABEL_WIDTH, 2, usage::seen(it)));
    }
}

const LABEL_WIDTH: usize = 13;

/// A bare `bob why`.
pub fn prompts(page: &mut Page, report: &Prompts, now: Stamp) {
    let period = usage::period(report.since, now);
    if report.prompts == 0 {
        let since = Feature::PromptRecords.since();
        page.wrap(0, 0, format!("Claude Code has recorded no permission prompt {period}. It does so in a terminal, from version {since}."));
    } else {
        let asked = format!("You were asked {} {period}.", count(report.prompts, "time"));
        let rules = match report.suggestions.len() {
            0 => "No safe rule would end three or more of these prompts.".to_owned(),
            1 => format!("This rule would stop {} of those prompts:", report.ended),
            _ => format!("These rules would stop {} of those prompts:", report.ended),
        };
        page.wrap(0, 0, format!("{asked} {rules}"));
    }
    // Each under the file that it belongs in, so that no rule is ever broken to fit.
    let mut files: Vec<_> = Vec::new();
    for suggestion in &report.suggestions {
        files.extend(Some(&suggestion.file).filter(|file| !files.contains(file)));
    }
    for file in files {
        page.gap();
        page.wrap(0, 2, Tone::Dim.text("for permissions.allow in ").plain(file.display()));
        for suggestion in report.suggestions.iter().filter(|it| it.file == *file) {
            let projects = if suggestion.projects > 1 {
                format!("  ({} projects)", suggestion.projects)
            } else {
                String::new()
            };
            page.line(
                0,
                Line::from(format!("{:>5}  ", suggestion.prompts))
                    .then(Tone::Verbatim, &suggestion.rule)
                    .then(Tone::Dim, projects),
            );
        }
    }
    page.gap();
    page.command(0, Tone::Dim.text("To ask about one call:"), &ShellLine::new("bob why git push"));
}
