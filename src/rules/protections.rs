//! The sandbox, auto mode and ignore files, where they protect less than they seem to.

use serde_json::Value;

use super::Check;
use super::permissions::shown;
use crate::claude::facts::mistakes::{IGNORE_FILE, IGNORE_KEY};
use crate::claude::facts::{AUTO_DEFAULTS, AUTO_MODE_LISTS, POLICY_HELPER, PROGRAM_KEYS};
use crate::claude::permissions::call::Call;
use crate::claude::permissions::decide::decide;
use crate::claude::permissions::policy::{PermissionMode, Policy, Ruling};
use crate::claude::strays::Strays;
use crate::claude::{LayerKind, Setup};
use crate::diagnostic::{Diagnostic, Impact, Safety};
use crate::model::redacted::{Redacted, redacted};
use crate::project::Invocation;
use crate::syntax::json::Node;

rules! { Settings;
    PROGRAM_MISSING = "setting-program-missing" {
        summary: "A setting needs a program that is not installed",
        explanation: "On Linux the sandbox needs `bwrap` and `socat`. Without them commands run outside it, or with \
            `failIfUnavailable` Claude Code does not start. Nor does it start without its `policyHelper`.",
        fix: "Install the program, as with `apt install bubblewrap socat`, or remove the setting.",
        fires: [File("~/.claude/settings.json", r#"{"processWrapper": "/opt/wrap"}"#)],
        sound: [Executable("/opt/wrap", "")],
    }
    SANDBOX_GAP = "sandbox-gap" {
        summary: "A sandbox setting covers less than it seems to",
        explanation: "`denyRead` binds commands, but not the Read tool. A bare name in `excludedCommands` matches only \
            that command without arguments. A note.",
        fix: "Add a Read deny rule for the same path. Write `docker *` for `docker`.",
        fires: [File(".claude/settings.json", r#"{"sandbox": {"enabled": true, "excludedCommands": ["docker"]}}"#)],
        sound: [File(".claude/settings.json", r#"{"sandbox": {"enabled": true, "excludedCommands": ["docker *"]}}"#)],
    }
    AUTO_MODE = "auto-mode" {
        summary: "Auto mode drops some of its own rules, or of yours",
        explanation: "A list under `autoMode` replaces the built-in one unless it has `$defaults`. Where your settings \
            choose auto mode, it sets aside the allow rules that run any code. A note.",
        fix: "Add `\"$defaults\"` to the list. Allow the scripts that you need by name.",
        fires: [File("~/.claude/settings.json", r#"{"autoMode": {"soft_deny": ["No deploys on Fridays"]}}"#)],
        sound: [File("~/.claude/settings.json", r#"{"autoMode": {"soft_deny": ["$defaults", "No deploys on Fridays"]}}"#)],
    }
    IGNORE_UNREAD = "claudeignore" {
        summary: "Claude Code reads neither `.claudeignore` nor `ignorePatterns`",
        explanation: "Claude can still read the files that they list. A note, since a tool of your own may read them.",
        fix: "Add a deny rule for each file, such as `Read(.env)`.",
        fires: [File(".claudeignore", ".env\n")],
        sound: [Removed(".claudeignore"), File(".claude/settings.json", r#"{"permissions": {"deny": ["Read(.env)"]}}"#)],
    }
}

const STILL_READS: &str = "Claude can still read what it lists";
const ADD_RULES: &str = "add deny rules such as `Read(.env)`";

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    let is_unattended = check.invocation == Invocation::Unattended;
    check.report_all(sandbox_programs(setup).map(|it| it.note_if(is_unattended)));
    check.report_all(missing_programs(setup));
    if setup.sandbox().is_some() {
        check.report_all(bare_exclusions(setup).chain(readable_all_the_same(setup)));
    }
    check.report_all(replaced_defaults(setup).chain(dropped_rules(setup)));
    let lists = setup.values(IGNORE_KEY).filter(|(_, list)| list.items().next().is_some());
    check.report_all(lists.map(|(_, list)| {
        let diagnostic =
            IGNORE_UNREAD.at(&list.key_span(), redacted!("`{IGNORE_KEY}` is not a setting"));
        diagnostic.so(Impact::Unprotected, STILL_READS).note().help(ADD_RULES)
    }));
}

pub(super) fn check_strays(check: &mut Check<'_>, strays: &Strays) {
    let mut commands = check.setup.hooks().flat_map(|hook| &hook.launch);
    let Some(path) = &strays.ignore_file else { return };
    if !commands.any(|launch| launch.command.to_lowercase().contains("ignore")) {
        let diagnostic = IGNORE_UNREAD.about(
            path,
            redacted!("Claude Code reads no {IGNORE_FILE}, such as {}", path.display()),
        );
        check.report(diagnostic.so(Impact::Unprotected, STILL_READS).note().help(ADD_RULES));
    }
}

fn sandbox_programs(setup: &Setup<'_>) -> Option<Diagnostic> {
    let sandbox = setup.sandbox().filter(|sandbox| !sandbox.lacks.is_empty())?;
    let message =
        redacted!("the sandbox needs {}, which this machine lacks", sandbox.lacks.join(" and "));
    let diagnostic = PROGRAM_MISSING
        .at(&sandbox.switch.key_span(), message)
        .help("install the packages bubblewrap and socat");
    Some(match setup.switch("sandbox.failIfUnavailable") {
        Some(_) => diagnostic.so(Impact::Blocked, "Claude Code does not start"),
        None => diagnostic.so(Impact::Unprotected, "commands run outside it"),
    })
}

fn missing_programs(setup: &Setup<'_>) -> impl Iterator<Item = Diagnostic> {
    PROGRAM_KEYS.iter().filter(|_| setup.any_clone().is_none()).filter_map(|(key, effect)| {
        let value = setup.setting(key)?;
        let text = value.as_str()?;
        let program = text.split(' ').next().filter(|it| !it.is_empty() && !it.starts_with('['))?;
        let is_there = setup.has_program(text) || setup.has_program(program);
        let impact = if *key == POLICY_HELPER { Impact::Blocked } else { Impact::NotLoaded };
        let message =
            redacted!("`{key}` names {}, which cannot be run", Redacted::program(program));
        (!is_there).then(|| PROGRAM_MISSING.at(&value.span(), message).so(impact, *effect))
    })
}

fn bare_exclusions(setup: &Setup<'_>) -> impl Iterator<Item = Diagnostic> {
    let entries = || setup.values("sandbox.excludedCommands").flat_map(|(_, list)| list.items());
    entries().filter_map(move |entry| {
        let name = entry.as_str().filter(|name| !name.contains(['*', ' ', '/']))?;
        let is_wider = |other: &str| {
            other.strip_prefix(name).is_some_and(|rest| [" *", ":*", "*"].contains(&rest))
        };
        let message = redacted!(
            "`{}` in `excludedCommands` matches only that command without arguments",
            shown(name)
        );
        let diagnostic = SANDBOX_GAP
            .at(&entry.span(), message)
            .instead(Some(Value::from(format!("{name} *")).to_string()), Safety::WhenNamed);
        let plural = "names in `excludedCommands` match only their command without arguments";
        (!entries().filter_map(Node::as_str).any(is_wider))
            .then(|| diagnostic.one_of("bare", shown(name), plural))
    })
}

fn readable_all_the_same(setup: &Setup<'_>) -> Vec<Diagnostic> {
    let policy = std::cell::LazyCell::new(|| Policy::trusted(setup, None));
    let entries = setup.values("sandbox.filesystem.denyRead").flat_map(|(_, list)| list.items());
    let gap = |entry: Node<'_>| {
        let path =
            entry.as_str()?.trim_end_matches(['/', '*']).replace("**/", "").replace('*', "a");
        let is_allowed = |path: &str| {
            let call = Call::parse(&policy.anchors, &format!("Read({path})"));
            call.is_ok_and(|call| decide(&policy, &call).ruling == Ruling::Allow)
        };
        let name = shown(entry.as_str()?);
        let message = redacted!(
            "`denyRead` hides {name} from commands, but the Read tool opens it without asking"
        );
        let diagnostic = SANDBOX_GAP.at(&entry.span(), message).help("add a Read deny rule for it");
        let plural = "paths in `denyRead` are hidden from commands, but the Read tool opens them without asking";
        (is_allowed(&path) && is_allowed(&format!("{path}/a")))
            .then(|| diagnostic.one_of("read", name, plural))
    };
    // What lies in a project is not known without one.
    entries.filter(|_| setup.start().is_some()).filter_map(gap).collect()
}

fn replaced_defaults(setup: &Setup<'_>) -> impl Iterator<Item = Diagnostic> {
    AUTO_MODE_LISTS.iter().filter_map(|name| {
        let lists: Vec<_> =
            setup.values(&format!("autoMode.{name}")).map(|(_, list)| list).collect();
        let list = lists.iter().find(|list| list.items().next().is_some())?;
        let message = redacted!("`{name}` under `autoMode` replaces the built-in list");
        let diagnostic = AUTO_MODE
            .at(&list.key_span(), message)
            .help(redacted!("add \"{AUTO_DEFAULTS}\" to it"));
        let diagnostic = diagnostic.quiet_if(!name.ends_with("deny")).one_of(
            "defaults",
            name,
            "lists under `autoMode` replace the built-in ones",
        );
        (!lists.iter().flat_map(|list| list.strings()).any(|it| it == AUTO_DEFAULTS))
            .then_some(diagnostic)
    })
}

fn dropped_rules(setup: &Setup<'_>) -> impl Iterator<Item = Diagnostic> {
    let mode =
        setup.setting("permissions.defaultMode").and_then(|mode| mode.as_str()?.parse().ok());
    let rules = setup.rules().filter(move |_| mode == Some(PermissionMode::Auto));
    rules.filter(|rule| rule.layer != LayerKind::Managed && rule.is_dropped_in_auto_mode()).map(
        |rule| {
            let name = shown(&rule.text);
            let diagnostic = AUTO_MODE.at(
                &rule.span,
                redacted!("auto mode sets the allow rule {name} aside, and a model decides"),
            );
            diagnostic.one_of(
                rule.span.path().display(),
                name,
                "allow rules are set aside in auto mode, where a model decides",
            )
        },
    )
}
