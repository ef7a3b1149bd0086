//! Files and keys that Claude Code does not read where they are, and switches that turn others off.

use std::collections::BTreeMap;

use super::Check;
use super::flaws::without_trailing_commas;
use crate::claude::document::ConfigFile;
use crate::claude::facts::files::SETTINGS;
use crate::claude::facts::keys::REMEMBERED_ANSWERS;
use crate::claude::facts::{RESERVED_VARIABLES, keys};
use crate::claude::permissions::Behavior;
use crate::claude::settings::SettingsFile;
use crate::claude::state::StateFile;
use crate::claude::strays::ConfigDir;
use crate::claude::strays::Strays;
use crate::claude::{LayerKind, Setup};
use crate::diagnostic::{Diagnostic, HostSection, Impact, Remedy};
use crate::diagnostic::{Rule, Span};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::model::text::count;
use crate::syntax::json::Node;

rules! { Layers;
    STATE_INVALID = "state-invalid" {
        summary: "~/.claude.json is not valid JSON",
        explanation: "Claude Code keeps your login, your MCP servers and each project's approvals in this file, and \
            does not start while it cannot parse it.",
        fix: "Correct the place that is named, or copy back the newest file in ~/.claude/backups.",
        fires: [File("~/.claude.json", r#"{"projects": {"#)],
        sound: [File("~/.claude.json", r#"{"projects": {}}"#)],
    }
    KEY_BINDINGS = "keybindings-invalid" {
        summary: "keybindings.json is not valid JSON",
        explanation: "None of your key bindings applies, and only the debug log says why.",
        fix: "Correct the place that is named.",
        fires: [File("~/.claude/keybindings.json", r#"{"bindings": [],}"#)],
        sound: [File("~/.claude/keybindings.json", r#"{"bindings": []}"#)],
    }
    FILE_NOT_READ = "file-not-read" {
        summary: "A file is in a place where Claude Code does not read it",
        explanation: "`hooks.json` works only in a plugin. `~/.claude/settings.local.json` is read only when you \
            start Claude Code in your home folder. A note, since the file may be there for another purpose.",
        fix: "Move its content into `settings.json`.",
        fires: [File("~/.claude/settings.local.json", r#"{"permissions": {"deny": ["Bash(rm *)"]}}"#)],
        sound: [Removed("~/.claude/settings.local.json"),
            File("~/.claude/settings.json", r#"{"permissions": {"deny": ["Bash(rm *)"]}}"#)],
    }
    KEY_NOT_READ = "key-not-read" {
        summary: "A setting is in a file where it has no effect",
        explanation: "Some keys work only in managed settings. A project cannot choose `bypassPermissions` or \
            `auto`, or set `autoMode`'s lists, `CLAUDE_CONFIG_DIR` or `TMPDIR`. `~/.claude.json` holds no hooks or permissions.",
        fix: "Move the key to the file that the finding names, or remove it.",
        fires: [File(".claude/settings.json", r#"{"permissions": {"defaultMode": "bypassPermissions"}}"#)],
        sound: [File(".claude/settings.json", r#"{"permissions": {"defaultMode": "acceptEdits"}}"#)],
    }
    HOOKS_DISABLED = "hooks-disabled" {
        summary: "A switch turns hooks off",
        explanation: "`disableAllHooks`, `allowedHttpHookUrls`, `CLAUDE_CODE_SIMPLE` and some managed settings keep hooks from running, \
            also those of other files. A project's `false` does not undo your own `true`. A note: it may be meant.",
        fix: "Remove the switch.",
        fires: [File(".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
            File(".claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#)],
        sound: [Removed(".claude/settings.local.json")],
    }
    EXTENSIONS_DISABLED = "extensions-disabled" {
        summary: "A switch turns off your skills, commands or agents",
        explanation: "`strictPluginOnlyCustomization` in managed settings does, and so do the variables \
            `CLAUDE_CODE_SIMPLE` and `CLAUDE_CODE_SAFE_MODE`. A note: it may be meant.",
        fix: "Remove the switch, or ask your administrator.",
        fires: [File("/etc/claude-code/managed-settings.json", r#"{"strictPluginOnlyCustomization": ["skills"]}"#),
            File("~/.claude/skills/pdf/SKILL.md", "---\ndescription: Reads PDFs.\n---\n")],
        sound: [Removed("/etc/claude-code/managed-settings.json")],
    }
    RULES_DISABLED = "rules-disabled" {
        summary: "Managed settings turn your permission rules off",
        explanation: "With `allowManagedPermissionRulesOnly` only your administrator's rules count. Your own deny \
            rules are dropped too. A note.",
        fix: "Ask your administrator to add the rules that you rely on.",
        fires: [File("/etc/claude-code/managed-settings.json", r#"{"allowManagedPermissionRulesOnly": true}"#),
            File("~/.claude/settings.json", r#"{"permissions": {"deny": ["Bash(rm *)"]}}"#)],
        sound: [Removed("/etc/claude-code/managed-settings.json")],
    }
    UNTRUSTED = "project-untrusted" {
        summary: "A project's allow rules wait for your trust",
        explanation: "Claude Code drops the allow rules in a project's `settings.json` until you accept its trust \
            dialog there. `claude -p` never shows that dialog. A note.",
        fix: "Start `claude` in the project once, and accept.",
        fires: [File(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(make *)"]}}"#), File("~/.claude.json", "{}")],
        sound: [File(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(make *)"]}}"#)],
    }
    CONFIG_DIR = "config-dir-ignored" {
        summary: "CLAUDE_CONFIG_DIR leaves part of your set-up unread, or the folder cannot be written",
        explanation: "With this variable Claude Code reads nothing in `~/.claude`, where installers often still write. \
            That is a note. It does not expand a `~` in the variable, which is drift.",
        fix: "Copy what you want into the folder in use. Write `$HOME` for `~`.",
        fires: [Variable("CLAUDE_CONFIG_DIR", "~/work"), File("~/work/settings.json", "{}")],
        sound: [Variable("CLAUDE_CONFIG_DIR", "/home/example/work")],
    }
    BELOW_ROOT = "below-root" {
        summary: "Claude Code started in this folder would miss the project's settings",
        explanation: "`.claude/settings.json` is read only in the folder where Claude Code starts. The root's \
            `settings.local.json`, memory, skills and servers still load. A note.",
        fix: "Start Claude Code at the root of the project.",
        fires: [File(".claude/settings.json", r#"{"model": "opus"}"#),
                File("src/main.py", ""),
                Commit("~/shop"),
                WorkingFolder("~/shop/src")],
        sound: [WorkingFolder("~/shop")],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    check.cannot_read(HostSection::Settings, &setup.home.managed().1);
    match setup.home.state() {
        Ok(state) => check.report_all(settings_in_state(state)),
        Err(error) if error.is_malformed() => check.report(
            error.diagnostic(&STATE_INVALID).so(Impact::Blocked, "Claude Code does not start"),
        ),
        Err(error) => check.cannot_read(HostSection::Settings, [error]),
    }
    check.report_all(switched_off(setup));
    for layer in setup.layers() {
        match layer.is_read {
            true => check.report_all(ignored_keys(&layer.file)),
            false => check.report_all(unread_layer(setup, &layer.file)),
        }
    }
    check.report_all(
        [
            key_bindings(setup),
            read_only_home(setup),
            rules_disabled(setup),
            untrusted(setup),
            config_dir(setup),
        ]
        .into_iter()
        .flatten(),
    );
}

fn settings_in_state(state: &StateFile) -> Vec<Diagnostic> {
    let misplaced = |key| {
        state.value(key)?.root().children().next()?;
        let diagnostic = KEY_NOT_READ
            .at(&state.span(key)?, redacted!("Claude Code does not read `{key}` from this file"));
        Some(
            diagnostic
                .so(Impact::Unprotected, "they do not apply")
                .help("move them to ~/.claude/settings.json"),
        )
    };
    ["hooks", "permissions"].into_iter().filter_map(misplaced).collect()
}

fn ignored_keys(file: &SettingsFile) -> Vec<Diagnostic> {
    let Some(root) = file.loaded().filter(|_| file.kind != LayerKind::Managed) else {
        return Vec::new();
    };
    let ignored = |span, message: Redacted| {
        KEY_NOT_READ.at(&span, message).so(Impact::NotLoaded, "it is ignored")
    };
    let mut found = Vec::new();
    let in_vain = keys::NOT_IN_PROJECTS.iter().filter(|_| file.kind.is_in_project());
    for (key, value) in in_vain.filter_map(|key| Some((key, root.at(key)?))) {
        let diagnostic = ignored(value.key_span(), redacted!("a project cannot set `{key}`"));
        let diagnostic = diagnostic
            .help("set it in ~/.claude/settings.json")
            .note_if(value.as_bool() == Some(false));
        found.push(diagnostic.one_of(
            file.path.display(),
            key,
            "keys are ignored, because a project cannot set them",
        ));
    }
    for value in keys::MANAGED_ONLY.iter().filter_map(|key| root.at(key)) {
        let diagnostic = ignored(
            value.key_span(),
            redacted!("`{}` works only in managed settings", value.key()),
        );
        found.push(diagnostic.note_if(value.as_bool() == Some(false)));
    }
    if let Some(mode) = root.at("permissions.defaultMode").filter(|mode| file.ignores_mode(*mode)) {
        let message =
            redacted!("a project cannot choose the mode {}", mode.as_str().unwrap_or_default());
        found.push(
            ignored(mode.span(), message)
                .help("set it in ~/.claude/settings.json, or pass --permission-mode"),
        );
    }
    let variables =
        root.get("env").filter(|_| file.kind.is_in_project()).into_iter().flat_map(Node::members);
    for variable in variables.filter(|variable| RESERVED_VARIABLES.contains(&variable.key())) {
        let message = redacted!("a project cannot set {}", variable.key());
        found.push(
            ignored(variable.key_span(), message)
                .help("set it in the shell that starts Claude Code"),
        );
    }
    found
}

fn unread_layer(setup: &Setup<'_>, file: &SettingsFile) -> Option<Diagnostic> {
    let path = file.path.display();
    if file.kind == LayerKind::Project {
        let place = setup.place.as_ref()?;
        file.loaded()?.members().find(|member| !member.key().starts_with('$'))?;
        let message = redacted!("Claude Code started in this folder would not read {path}");
        return Some(
            BELOW_ROOT
                .about(&place.start, message)
                .help(redacted!("start it in {}", place.root.display())),
        );
    }
    let is_written_by_hand = match &file.document {
        ConfigFile::Absent | ConfigFile::Unreadable(_) => false,
        ConfigFile::Invalid(_) => true,
        ConfigFile::Parsed(parsed) => {
            parsed.root().members().any(|member| {
                !REMEMBERED_ANSWERS.contains(&member.key()) && !member.key().starts_with('$')
            }) || file.rules.iter().any(|rule| rule.behavior != Behavior::Allow)
        }
    };
    is_written_by_hand.then(|| {
        FILE_NOT_READ
            .about(
                &file.path,
                redacted!("{path} is read only when Claude Code starts in your home folder"),
            )
            .so(Impact::Advice, "it applies in no project")
            .help(redacted!("move what should apply everywhere to {SETTINGS}"))
    })
}

/// One note for each switch. `skillOverrides` names what it turns off, so that needs none.
fn switched_off(setup: &Setup<'_>) -> Vec<Diagnostic> {
    let hooks = setup
        .declared_hooks()
        .filter_map(|hook| Some((setup.hook_disabled_by(hook)?, &HOOKS_DISABLED, "hook")));
    let extensions = setup.extensions().into_iter().filter_map(|it| it.disabled_by);
    let extensions = extensions
        .filter(|it| it.name != "skillOverrides")
        .map(|it| (it, &EXTENSIONS_DISABLED, "extension"));
    let mut counts = BTreeMap::new();
    for (switch, rule, noun) in hooks.chain(extensions) {
        counts.entry((switch.name, noun)).or_insert((switch.span, rule, 0)).2 += 1;
    }
    let note = |((name, noun), (span, rule, off)): (_, (Option<Span>, &'static Rule, usize))| {
        let what = if noun == "hook" {
            count(off, noun)
        } else {
            format!("{off} of your skills, commands and agents")
        };
        let diagnostic = rule.says(redacted!("`{name}` turns off {what}"));
        span.iter().fold(diagnostic, Diagnostic::declared_at)
    };
    counts.into_iter().map(note).collect()
}

fn key_bindings(setup: &Setup<'_>) -> Option<Diagnostic> {
    let ConfigFile::Invalid(error) = setup.home.key_bindings() else { return None };
    let diagnostic =
        KEY_BINDINGS.at(&error.span, &error.cause).with_fix(without_trailing_commas(&error.span));
    Some(diagnostic.so(Impact::NotLoaded, "none of these key bindings applies"))
}

fn read_only_home(setup: &Setup<'_>) -> Option<Diagnostic> {
    let home = &setup.home.folder.path;
    (setup.any_clone().is_none() && !setup.home.is_writable()).then(|| {
        let diagnostic =
            CONFIG_DIR.about(home, redacted!("Claude Code cannot write in {}", home.display()));
        diagnostic.so(Impact::Advice, "it saves no session").with_remedy(Remedy::inspect(home))
    })
}

fn rules_disabled(setup: &Setup<'_>) -> Option<Diagnostic> {
    let switch = setup.rules_disabled_by(LayerKind::User)?;
    let off = setup.files().map(|file| file.rules.len()).sum::<usize>() - setup.rules().count();
    let message = redacted!(
        "`{}` turns off {} of yours, deny rules included",
        switch.key(),
        count(off, "permission rule")
    );
    (off > 0).then(|| RULES_DISABLED.at(&switch.key_span(), message))
}

fn untrusted(setup: &Setup<'_>) -> Option<Diagnostic> {
    let mut waiting = setup
        .rules()
        .filter(|rule| rule.layer == LayerKind::Project && rule.behavior == Behavior::Allow);
    let first = waiting.next().filter(|_| setup.home.state().is_ok() && !setup.is_trusted())?;
    let message = redacted!(
        "you have not trusted this project yet, so its {} cannot apply",
        count(waiting.count() + 1, "allow rule")
    );
    Some(
        UNTRUSTED
            .at(&first.span, message)
            .help("start claude here once, and accept its trust dialog")
            // Claude Code asks at its first start here, so this tells nothing before then.
            .quiet_if(
                !setup
                    .home
                    .state()
                    .is_ok_and(|state| setup.start().is_some_and(|start| state.lists(start))),
            ),
    )
}

fn config_dir(setup: &Setup<'_>) -> Option<Diagnostic> {
    Some(match setup.config_dir()? {
        ConfigDir::NotExpanded(home) => CONFIG_DIR
            .about(&home, "CLAUDE_CONFIG_DIR starts with a `~`, which Claude Code does not expand")
            .with_remedy(Remedy::inspect(&home))
            .so(Impact::NotLoaded, "nothing in that folder is read")
            .help("write $HOME for the `~`"),
        ConfigDir::LeftBehind { usual, used, names } => {
            let message = redacted!(
                "CLAUDE_CONFIG_DIR is set, so Claude Code does not read {} in {}",
                names.join(", "),
                usual.display()
            );
            CONFIG_DIR
                .about(&usual, message)
                .help(redacted!("copy what you want into {}", used.display()))
        }
    })
}

pub(super) fn check_strays(check: &mut Check<'_>, strays: &Strays) {
    for path in &strays.hook_files {
        let message = redacted!("Claude Code reads no hooks from {}", path.display());
        check.report(
            FILE_NOT_READ
                .about(path, message)
                .quiet_if(strays.are_hooks_copied)
                .help("move them into settings.json, under `hooks`"),
        );
    }
    for path in &strays.manifests {
        let message = redacted!("Claude Code does not read {}", path.display());
        check.report(
            FILE_NOT_READ
                .about(path, message)
                .help("a plugin's manifest belongs in .claude-plugin/"),
        );
    }
    for path in &strays.state_files {
        let message = redacted!("Claude Code does not load the MCP servers in {}", path.display());
        check.report(FILE_NOT_READ.about(path, message).help("add them with `claude mcp add`"));
    }
}
