//! What Claude Code recorded when it ran a hook.

use std::collections::HashSet;

use anstream::adapter::strip_str;

use crate::claude::Setup;
use crate::claude::facts::events;
use crate::claude::facts::records::{LEAD, NOTHING_SAID};
use crate::claude::hooks::{Hook, Owner};
use crate::claude::records::recent::{Run, WEEK_SECONDS};
use crate::claude::records::row::{HookEnd, SLOW_MILLIS};
use crate::claude::records::runs::{History, median};
use crate::diagnostic::Remedy;
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::redacted::{Redacted, redacted};
use crate::model::text::{printable, seconds};
use crate::rules::Check;

/// So many failures in a row, in two sessions or more, are no accident.
const LAST_RUNS: usize = 3;
const FEWEST_TIMES: usize = 5;
const LONGEST_SAID: usize = 200;

/// Of several lines, the last with one of these names the cause.
const CAUSES: [&str; 6] = ["error", "exception", "not found", "no such", "denied", "fatal"];

rules! { Hooks;
    FAILING = "hook-failing" {
        summary: "A hook crashed, timed out or had its answer rejected",
        explanation: "This comes from Claude Code's records of your five newest sessions; nothing is run. A hook that \
            fails lets the call go ahead, so a guard guards nothing. Drift if it failed on each of its last three or more \
            runs, in two sessions, within a week. A note if it failed on any of the last three. A block is no failure.",
        fix: "Mend the script. The finding clears when the script changes, or once it has run well.",
        fires: [File("~/.claude/settings.json", r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "python3 ~/guard.py"}]}]}}"#),
            File("~/guard.py", "import yaml\n"),
            Recorded(r#"{"type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "command": "python3 ~/guard.py", "exitCode": 1, "stderr": "No module named 'yaml'"}"#)],
        sound: [Recorded(r#"{"type": "hook_success", "hookEvent": "PreToolUse", "command": "python3 ~/guard.py", "exitCode": 0}"#)],
    }
    SLOW = "hook-slow" {
        summary: "A hook holds up each call or prompt for over a second",
        explanation: "That is the median of at least five times in Claude Code's records. Only a hook that prints \
            something has its time recorded. A note.",
        fix: "Narrow its `matcher`, give it an `if`, or set `\"async\": true` if nothing needs its answer.",
        fires: [File("~/.claude/settings.json", r#"{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "git status"}]}]}}"#),
            Recorded(r#"{"type": "hook_success", "hookEvent": "PostToolUse", "command": "git status", "durationMs": 2400}"#)],
        sound: [File("~/.claude/settings.json", r#"{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "git status", "async": true}]}]}}"#)],
    }
}

/// It runs after the rules that judge the files: where those show the cause, that finding stands alone.
pub(in crate::rules) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    let mut judged = HashSet::new();
    for hook in setup.hooks() {
        let history = setup.history_if_troubled(hook);
        // Of several declarations that run as one, the first that selects the last run speaks.
        let last = history.0.iter().rfind(|(_, run)| run.end.is_failure()).or(history.0.last());
        if !last.is_some_and(|(_, run)| hook.may_select(run.subject.as_deref()))
            || !judged.insert(hook.key())
        {
            continue;
        }
        if let Some(found) = failing(setup, hook, &history).or_else(|| slow(setup, hook, &history))
        {
            let is_anothers = hook.plugin_root().is_some_and(|it| setup.is_fetched(it));
            let is_minor = is_anothers && !found.is_drift();
            check.report_unless_explained(found.quiet_if(is_minor));
        }
    }
}

fn failing(setup: &Setup<'_>, hook: &Hook, History(runs): &History) -> Option<Diagnostic> {
    let has_failed = |(_, run): &&(usize, Run)| run.end.is_failure();
    let last_runs = || runs.iter().rev().take(LAST_RUNS);
    let (_, last) = last_runs().find(has_failed)?;
    let streak: Vec<_> = runs.iter().rev().take_while(has_failed).collect();
    let is_recent = setup.now().seconds_since(last.at) <= WEEK_SECONDS;
    // Otherwise its successes leave no trace, and only time can clear it.
    let unit = events::counted_as(hook.event).filter(|_| hook.owner != Owner::Extension);
    if unit.is_none() && !is_recent {
        return None;
    }
    let is_steady =
        streak.len() >= LAST_RUNS && streak.iter().any(|(session, _)| *session != streak[0].0);

    let what = setup.program_of(hook).and(match last.end {
        HookEnd::TimedOut { .. } => " timed out",
        HookEnd::Rejected { .. } => " had its answer rejected",
        _ => " failed",
    });
    let when = match (unit, streak.len(), last_runs().filter(has_failed).count()) {
        (None, ..) => String::new(),
        (Some(unit), 1, 1) => format!(" on its last {unit}"),
        (Some(unit), streak, failed) if streak >= failed => {
            format!(" on its last {streak} {unit}s")
        }
        (Some(unit), _, failed) => {
            format!(" on {failed} of its last {} {unit}s", last_runs().len())
        }
    };
    let message =
        what.clone().and(redacted!("{when}, most recently {}", last.at.relative_to(setup.now())));
    let (impact, effect) = match hook.can_block() {
        true if hook.blocks_on_failure => (Impact::Blocked, "each failure blocks"),
        true if is_steady => (Impact::Unprotected, "it guards nothing"),
        true => (Impact::Unprotected, "it did not block"),
        false => (Impact::NotLoaded, "it did not do its job"),
    };
    let help = match last.end {
        HookEnd::Failed { code: Some(1), .. } if hook.can_block() && !is_steady => {
            "its exit code was 1, and only 2 blocks"
        }
        HookEnd::TimedOut { .. } => "make it faster, or raise its `timeout`",
        _ => "this clears when you change the script, or once it has run well",
    };
    let mut diagnostic = FAILING.at(&hook.span, message).so(impact, effect).help(help);
    diagnostic.said = said(&last.end);
    if let Some([script]) = setup.start_of_hook(hook).as_ref().map(|it| &it.scripts[..])
        && hook.plugin_root().is_none()
    {
        diagnostic.remedy = Some(Remedy::edit(script, 1));
    }
    // Counts and ages change all the time.
    diagnostic.for_the_record = Some(what);
    Some(diagnostic.note_if(!(is_steady && is_recent && unit.is_some())))
}

fn said(end: &HookEnd) -> Option<Redacted> {
    let (HookEnd::Failed { stderr, .. } | HookEnd::Rejected { stderr }) = end else { return None };
    let plain = strip_str(stderr.strip_prefix(LEAD).unwrap_or(stderr).trim()).to_string();
    // A key of several lines is known for one only as a whole.
    let masked = Redacted::from(plain);
    let mut lines = masked.lines().filter(|line| !line.trim().is_empty() && *line != NOTHING_SAID);
    let is_cause = |line: &&str| {
        !line.starts_with(char::is_whitespace)
            && CAUSES.iter().any(|word| line.to_lowercase().contains(word))
    };
    let line = match end {
        HookEnd::Rejected { .. } => lines.next()?,
        _ => lines.clone().rfind(is_cause).or(lines.next_back())?,
    };
    Some(Redacted::shortened(&printable(line.trim()), LONGEST_SAID))
}

fn slow(setup: &Setup<'_>, hook: &Hook, history: &History) -> Option<Diagnostic> {
    let unit = events::counted_as(hook.event)
        .filter(|_| events::holds_up_each_step(hook.event) && !hook.is_async)?;
    let millis = median(Some(history.times()).filter(|times| times.len() >= FEWEST_TIMES)?)?;
    let message = setup
        .program_of(hook)
        .and(redacted!(" takes {} on each {unit} that it runs for", seconds(millis)));
    (millis > SLOW_MILLIS)
        .then(|| SLOW.at(&hook.span, message).help("narrow its `matcher`, or give it an `if`"))
}
