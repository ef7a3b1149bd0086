//! Settings files: whether they load, and whether their values do what they say.

mod keys;

use super::{Check, mcp};
use crate::claude::document::ConfigFile;
use crate::claude::extensions::ExtensionKind;
use crate::claude::facts::{BUILT_IN_AGENTS, BUILT_IN_STYLES};
use crate::claude::folder::OutputStyle;
use crate::claude::settings::SettingsFile;
use crate::claude::{LayerKind, Setup};
use crate::diagnostic::{Diagnostic, Fix, HostSection, Impact, Op, Safety};
use crate::model::redacted::redacted;
use crate::rules::flaws::FILE_DROPPED;
use crate::rules::flaws::of_flaw;
use crate::rules::flaws::without_trailing_commas;
use crate::syntax::json::Node;

rules! { Settings;
    INVALID = "settings-invalid" {
        summary: "A settings file is not valid JSON",
        explanation: "One trailing comma or comment makes Claude Code drop the whole file, with its hooks and \
            permission rules. `claude -p` says nothing about it. With broken managed settings it does not start.",
        fix: "Correct the place that is named. JSON has no comments and no comma before a closing bracket.",
        fires: [File(".claude/settings.json", r#"{"model": "opus",}"#)],
        sound: [File(".claude/settings.json", r#"{"model": "opus"}"#)],
    }
    SHAPE = "settings-shape" {
        summary: "A setting or a hook has a value that Claude Code refuses",
        explanation: "For most keys a wrong type, `null` or an unlisted word drops the whole file, and so does a \
            malformed PreToolUse or PermissionRequest hook. For the others only that value is lost. A note where \
            the value is only a word that a newer Claude Code may know.",
        fix: "Give the key the type or one of the words that the finding names.",
        fires: [File(".claude/settings.json", r#"{"cleanupPeriodDays": "30"}"#)],
        sound: [File(".claude/settings.json", r#"{"cleanupPeriodDays": 30}"#)],
    }
    DUPLICATE_KEY = "settings-duplicate-key" {
        summary: "A repeated key hides an earlier one",
        explanation: "Only the last value counts. A note when both are the same, or the key is a comment such as `//`.",
        fix: "Merge the two values under one key.",
        fires: [File(".claude/settings.json", r#"{"permissions": {"deny": ["WebSearch"]}, "permissions": {"allow": []}}"#)],
        sound: [File(".claude/settings.json", r#"{"permissions": {"deny": ["WebSearch"], "allow": []}}"#)],
    }
    UNKNOWN_KEY = "settings-unknown-key" {
        summary: "A key is misspelt, or at the wrong level",
        explanation: "Claude Code ignores a key that it does not know, without a word. Only near misses and known \
            mistakes are reported, since any other key may belong to a newer version.",
        fix: "Use the name and the place that the finding gives.",
        fires: [File(".claude/settings.json", r#"{"deny": ["WebSearch"]}"#)],
        sound: [File(".claude/settings.json", r#"{"permissions": {"deny": ["WebSearch"]}}"#)],
    }
    UNKNOWN_EVENT = "settings-unknown-event" {
        summary: "Hooks are filed under an event that Claude Code does not know",
        explanation: "They never run. Drift when the name is a near miss; otherwise a note, since a newer version \
            may know it.",
        fix: "Spell the event exactly, capitals included.",
        fires: [File(".claude/settings.json", r#"{"hooks": {"stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#)],
        sound: [File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#)],
    }
    ENV_NOT_EXPANDED = "env-not-expanded" {
        summary: "A value in `env` expects a variable or `~` to be expanded",
        explanation: "Values in `env` are passed on exactly as written. A `PATH` that names `$PATH` replaces your \
            real one, so hooks find no programs: that is drift. For other variables it is a note.",
        fix: "Write the value out, or set the variable in the shell that starts Claude Code.",
        fires: [File(".claude/settings.json", r#"{"env": {"PATH": "/opt/bin:$PATH"}}"#)],
        sound: [File(".claude/settings.json", r#"{"env": {"PATH": "/opt/bin:/usr/bin:/bin"}}"#)],
    }
    STYLE_MISSING = "output-style-missing" {
        summary: "The chosen output style is not found",
        explanation: "No style applies, and no error shows. A style whose file has a `name` is found only by that \
            name, so choosing it by its file's name is drift. Any other unknown name is a note.",
        fix: "Set `outputStyle` to the style's `name`.",
        fires: [File(".claude/settings.json", r#"{"outputStyle": "terse"}"#),
            File(".claude/output-styles/terse.md", "---\nname: Few Words\n---\nBe brief.\n")],
        sound: [File(".claude/settings.json", r#"{"outputStyle": "Few Words"}"#)],
    }
    AGENT_MISSING = "agent-missing" {
        summary: "The `agent` setting names no agent",
        explanation: "The session starts without it, and says nothing. A note, since it may exist in other projects.",
        fix: "Use the `name` from the agent's front matter. `bob show agents` lists them.",
        fires: [File(".claude/settings.json", r#"{"agent": "reviewer"}"#)],
        sound: [File(".claude/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews.\n---\n")],
    }
    BOM = "settings-bom" {
        summary: "A settings file starts with a byte-order mark",
        explanation: "Claude Code accepts it, but some other tools do not. A note, shown with `--verbose`.",
        fix: "Save the file as UTF-8 without a BOM.",
        fires: [File(".claude/settings.json", "\u{feff}{}")],
        sound: [File(".claude/settings.json", "{}")],
    }
    HOME_MISSING = "home-missing" {
        summary: "There is no ~/.claude yet",
        explanation: "Claude Code has not been started on this machine, and no dotfiles repository was found. A note.",
        fix: "Start `claude` once.",
        fires: [Removed("~/.claude")],
        sound: [File("~/.claude/settings.json", "{}")],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    for file in setup.files() {
        check.require_readable(HostSection::Settings, &file.document);
        check.require_readable(HostSection::Hooks, &file.document);
        check.report_all(of_file(file));
    }
    let mut seen = std::collections::HashSet::new();
    let variables = setup.values("env").flat_map(|(_, env)| env.members());
    check.report_all(
        variables.filter(|variable| seen.insert(variable.key())).filter_map(unexpanded),
    );
    check.report_all(missing_style(setup).into_iter().chain(missing_agent(setup)));
}

fn of_file(file: &SettingsFile) -> Vec<Diagnostic> {
    let parsed = match &file.document {
        ConfigFile::Absent | ConfigFile::Unreadable(_) => return Vec::new(),
        ConfigFile::Invalid(error) => {
            let diagnostic = if error.is_json { &SHAPE } else { &INVALID }
                .at(&error.span, &error.cause)
                .with_fix(without_trailing_commas(&error.span));
            return vec![match file.kind {
                LayerKind::Managed => diagnostic.so(Impact::Blocked, "Claude Code does not start"),
                _ => diagnostic.so(Impact::FileDropped, FILE_DROPPED),
            }];
        }
        ConfigFile::Parsed(parsed) => parsed,
    };
    let mut found: Vec<_> = file.flaws.iter().map(|flaw| of_flaw(&SHAPE, flaw)).collect();
    found.extend(parsed.repeats().iter().map(keys::repeated));
    found.extend(keys::unknown(parsed));
    found.extend(keys::unknown_events(parsed));
    found.extend(mcp::not_loaded_from(parsed.root()));
    if file.has_byte_order_mark {
        let message = redacted!(
            "{} starts with a byte-order mark, which some other tools refuse",
            file.path.display()
        );
        found.push(
            BOM.about(&file.path, message)
                .quiet_if(true)
                .with_fix(Fix::safe(Op::StripByteOrderMark(file.path.clone()))),
        );
    }
    found
}

fn unexpanded(variable: Node<'_>) -> Option<Diagnostic> {
    let (name, value) = (variable.key(), variable.as_str()?);
    let names = |other: &str| {
        value.contains(&format!("${other}")) || value.contains(&format!("${{{other}"))
    };
    let diagnostic =
        ENV_NOT_EXPANDED.at(&variable.span(), redacted!("the value of {name} is not expanded"));
    if name == "PATH" && names("PATH") {
        let diagnostic = diagnostic.so(
            Impact::NotLoaded,
            "it replaces your PATH, so hooks and servers miss their programs",
        );
        return Some(diagnostic.help("write every folder out, or set PATH in your shell"));
    }
    // A program may expand `~` itself, and a password may hold a `$`.
    let is_reference = value.starts_with("${")
        || ["HOME", "PWD", "CLAUDE_", "XDG_"].into_iter().any(names)
        || value.strip_prefix('$').is_some_and(|rest| {
            rest.contains('_') && rest.chars().all(|c| c.is_ascii_uppercase() || c == '_')
        });
    let plural = "values in `env` are passed on as written, with no variable expanded";
    let diagnostic = diagnostic
        .so(Impact::Advice, "programs get the text as it is written")
        .help("write the value out");
    is_reference.then(|| diagnostic.one_of(variable.span().path().display(), name, plural))
}

fn missing_style(setup: &Setup<'_>) -> Option<Diagnostic> {
    let setting = setup.setting("outputStyle")?;
    // A plugin's styles have its name and a colon before theirs.
    let is_own = |name: &&str| {
        !name.is_empty()
            && !name.contains(':')
            && !BUILT_IN_STYLES.contains(&name.to_lowercase().as_str())
    };
    let wanted = setting.as_str().filter(is_own)?;
    let mut meant = None;
    for OutputStyle { stem, name } in setup.folders().flat_map(|folder| folder.output_styles()) {
        // One that cannot be read may be the one.
        let name = name?;
        if name == wanted {
            return None;
        }
        meant = meant.or((stem == wanted).then_some(name));
    }
    let diagnostic =
        STYLE_MISSING.at(&setting.span(), redacted!("no output style is named {}", wanted));
    let diagnostic = diagnostic.so(Impact::NotLoaded, "no style applies").note_if(meant.is_none());
    Some(
        diagnostic
            .instead(meant.map(|name| serde_json::Value::from(name).to_string()), Safety::Safe),
    )
}

fn missing_agent(setup: &Setup<'_>) -> Option<Diagnostic> {
    let setting = setup.setting("agent")?;
    let wanted =
        setting.as_str().filter(|name| !name.is_empty() && !BUILT_IN_AGENTS.contains(name))?;
    let is_it = |name: &str| name == wanted || name.rsplit(':').next() == Some(wanted);
    let mut agents = setup
        .extensions()
        .into_iter()
        .filter(|listed| listed.extension.kind == ExtensionKind::Agent);
    let diagnostic = AGENT_MISSING.at(&setting.span(), redacted!("no agent is named {}", wanted));
    (!agents.any(|agent| is_it(&agent.extension.name)))
        .then(|| diagnostic.so(Impact::NotLoaded, "sessions start without it").note())
}
