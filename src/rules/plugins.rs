//! Plugins that are enabled but absent, or that do not load whole.

use super::Check;
use super::extensions;
use super::hooks::obstacles::{Launched, Wording};
use super::hooks::{self, start};
use crate::claude::document::{ConfigFile, Cost};
use crate::claude::extensions::Extension;
use crate::claude::extensions::ExtensionKind;
use crate::claude::facts::extensions::IGNORED_IN_PLUGIN_AGENTS;
use crate::claude::plugins::{Absence, Contents, Plugin, PluginState, Records};
use crate::diagnostic::{Diagnostic, HostSection, Impact, Remedy, Safety};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::model::shell::ShellLine;
use crate::model::spelling::near_miss;
use crate::rules::flaws::of_flaw;
use crate::rules::flaws::without_trailing_commas;
use std::path::Path;

rules! { Plugins;
    MISSING = "plugin-missing" {
        summary: "A plugin is enabled, but is not on this machine",
        explanation: "Its skills, agents, hooks and servers do not load. A note where Claude Code may fetch it by \
            itself; drift where its name lacks `@marketplace`, its local marketplace folder is gone, or a plugin \
            that it depends on is off.",
        fix: "`claude plugin install name@marketplace`, after `claude plugin marketplace add` if that is missing too.",
        fires: [File("~/.claude/settings.json", r#"{"enabledPlugins": {"kit@team": true}}"#)],
        sound: [File("~/.claude/settings.json", r#"{"enabledPlugins": {"kit@team": false}}"#)],
    }
    INVALID = "plugin-invalid" {
        summary: "A plugin, or a part of it, does not load",
        explanation: "A `plugin.json` loses the whole plugin if it is not JSON, lacks a `name`, has a number for its \
            `version`, a path without `./` or a folder in `agents`. So does a malformed PreToolUse hook. Another \
            fault in `hooks/hooks.json` loses hooks, and a broken \
            record in `~/.claude/plugins` every plugin. A note for a language server that is not installed, and for the \
            `hooks`, `mcpServers` and `permissionMode` of a plugin's agent, which are ignored.",
        fix: "`claude plugin update name@marketplace`, or correct the file if the plugin is yours.",
        fires: [File("~/.claude/settings.json", r#"{"enabledPlugins": {"kit@team": true}}"#),
            File("~/.claude/plugins/installed_plugins.json", r#"{"version": 2,"#)],
        sound: [File("~/.claude/plugins/installed_plugins.json", r#"{"version": 2}"#)],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let (plugins, records) = (check.setup.plugins(), check.setup.home.plugin_records());
    let are_needed = plugins
        .iter()
        .any(|plugin| matches!(plugin.state, PluginState::Absent(Absence::BrokenRecords)));
    for record in [&records.installed, &records.marketplaces] {
        check.require_readable(HostSection::Extensions, record);
        check.report_all(
            unparsed(record, "no plugin loads").map(|diagnostic| diagnostic.note_if(!are_needed)),
        );
    }
    for plugin in plugins {
        match &plugin.state {
            PluginState::Off => {}
            PluginState::Absent(absence) => check.report_all(absent(plugin, absence, records)),
            PluginState::Barred(list) => {
                let id = Redacted::shortened(&plugin.id, 80);
                let diagnostic = MISSING
                    .says(redacted!("plugin {id} does not load: `{}` keeps it out", list.name));
                let diagnostic = list
                    .span
                    .iter()
                    .fold(diagnostic, Diagnostic::declared_at)
                    .with_impact(Impact::NotLoaded)
                    .note();
                check.report(diagnostic.one_of(
                    "barred",
                    id,
                    redacted!("plugins are kept out by `{}`", list.name),
                ));
            }
            PluginState::Needs(other) => {
                let [id, needed] = [&plugin.id, &other.value].map(|id| Redacted::shortened(id, 80));
                let span = plugin.switch.as_ref().map_or(&other.span, |(_, span)| span);
                let diagnostic = MISSING.at(
                    span,
                    redacted!("plugin {id} does not load: it needs {needed}, which does not"),
                );
                check.report(
                    diagnostic
                        .with_impact(Impact::NotLoaded)
                        .help(redacted!("install and enable {needed}")),
                );
            }
            PluginState::Present(contents) => present(check, plugin, contents),
        }
    }
}

fn unparsed(document: &ConfigFile, effect: &str) -> Option<Diagnostic> {
    let ConfigFile::Invalid(error) = document else { return None };
    Some(
        INVALID
            .at(&error.span, &error.cause)
            .so(Impact::NotLoaded, effect)
            .with_fix(without_trailing_commas(&error.span)),
    )
}

fn absent(plugin: &Plugin, absence: &Absence, records: &Records) -> Option<Diagnostic> {
    let (_, switch) = plugin.switch.as_ref()?;
    let id = Redacted::shortened(&plugin.id, 80);
    let market = id.split_once('@').map_or("", |(_, market)| market);
    let (cause, help) = match absence {
        Absence::BrokenRecords | Absence::Unrecorded => return None,
        Absence::NoMarketplace => (
            "its name lacks `@marketplace`".to_owned(),
            "`claude plugin list` shows the whole name".to_owned(),
        ),
        Absence::UnknownMarketplace => (
            format!("the marketplace {market} is not known on this machine"),
            "add it with `claude plugin marketplace add`, then run `claude plugin install`"
                .to_owned(),
        ),
        Absence::MarketplaceGone(folder) | Absence::FolderGone(folder) => (
            format!("{} does not exist", folder.display()),
            "restore it, or run `claude plugin marketplace add` again".to_owned(),
        ),
        Absence::NotInstalled => {
            ("it is not installed".to_owned(), "install it with `claude plugin install`".to_owned())
        }
        Absence::OtherProject(project) => (
            format!("it is installed only for {}", project.display()),
            "install it here too, with `claude plugin install --scope project`".to_owned(),
        ),
        Absence::CacheGone(folder) => (
            format!("{} does not exist", folder.display()),
            "install it again with `claude plugin install`".to_owned(),
        ),
    };
    let is_certain = matches!(absence, Absence::NoMarketplace | Absence::FolderGone(_));
    let diagnostic = MISSING
        .at(switch, redacted!("plugin {id} does not load: {cause}"))
        .with_impact(Impact::NotLoaded)
        .note_if(!is_certain);
    let is_its_whole_name = |installed: &&str| installed.split('@').next() == Some(&plugin.id);
    let others = || records.installed_ids().filter(|installed| *installed != plugin.id);
    if let Some(meant) =
        others().find(is_its_whole_name).or_else(|| near_miss(&plugin.id, others()))
    {
        return Some(
            diagnostic.instead(Some(serde_json::Value::from(meant).to_string()), Safety::WhenNamed),
        );
    }
    let remedy = match absence {
        _ if plugin.id.starts_with('-') || market.starts_with('-') => None,
        Absence::NotInstalled | Absence::CacheGone(_) => {
            Some(ShellLine::new("claude plugin install").arg(id.as_str()))
        }
        Absence::MarketplaceGone(_) => {
            Some(ShellLine::new("claude plugin marketplace update").arg(market))
        }
        _ => None,
    };
    // What a project names is never offered for pasting.
    let is_the_users = plugin.switch.as_ref().is_some_and(|(layer, _)| !layer.is_in_project());
    let diagnostic = match remedy.filter(|_| is_the_users) {
        Some(command) => diagnostic.with_remedy(Remedy::Run(command)),
        None => diagnostic.help(help),
    };
    Some(diagnostic.one_of("absent", id, "plugins are enabled, but are not on this machine"))
}

fn present(check: &mut Check<'_>, plugin: &Plugin, contents: &Contents) {
    let id = Redacted::shortened(&plugin.id, 80);
    let whole = format!("nothing of the plugin {id} loads");
    let mut found = Vec::from_iter(unparsed(&contents.manifest, &whole));
    for flaw in &contents.flaws {
        let diagnostic = of_flaw(&INVALID, flaw);
        found.push(if flaw.cost == Cost::File {
            diagnostic.so(Impact::NotLoaded, &whole)
        } else {
            diagnostic
        });
    }
    check.require_readable(HostSection::Extensions, &contents.manifest);
    if contents.loads() {
        for (files, what) in
            [(&contents.hook_files, "hooks"), (&contents.server_files, "MCP servers")]
        {
            files.iter().for_each(|file| check.require_readable(HostSection::Extensions, file));
            found.extend(files.iter().filter_map(|file| {
                let diagnostic =
                    unparsed(file, &format!("the {what} of the plugin {id} do not load"))?;
                // An empty list declares nothing, so nothing is lost.
                let is_empty =
                    diagnostic.span.as_ref().is_some_and(|it| it.file.text.trim() == "[]");
                Some(diagnostic.note_if(is_empty).quiet_if(is_empty))
            }));
        }
        check.cannot_read(HostSection::Extensions, &check.setup.extensions_of(contents).errors);
        found.extend(contents.misplaced.iter().map(|folder| misplaced(folder)));
        parts(check, contents);
    }
    let update = || format!("`claude plugin update {id}` may bring a corrected version");
    let is_installed = check.setup.is_fetched(&contents.root);
    check.report_all(found.into_iter().map(|diagnostic| match diagnostic.replacement {
        None if is_installed => diagnostic.help(update()),
        _ => diagnostic,
    }));
}

/// Its skills, agents, commands, language servers and monitors get the rules that any other has.
fn parts(check: &mut Check<'_>, contents: &Contents) {
    let (setup, root) = (check.setup, Some(&*contents.root));
    let is_anothers = setup.is_fetched(&contents.root);
    for extension in &setup.extensions_of(contents).found {
        let found =
            extensions::of_extension(extension).into_iter().chain(ignored_fields(extension));
        check.report_all(found.map(|it| if is_anothers { it.of_another() } else { it }));
    }
    for (name, launch) in contents.language_servers() {
        let wording = Wording {
            setup,
            invocation: check.invocation,
            launch: &launch,
            launched: Launched::PluginPart,
        };
        let obstacles = setup.start_of_helper(&launch, root).obstacles;
        check.report_all(obstacles.first().map(|obstacle| {
            let (cause, name) = (wording.diagnostic(obstacle), Redacted::shortened(name, 60));
            let message = redacted!("the language server {name} cannot start: {}", cause.message);
            let is_doubtful = !cause.certain || *cause.rule == start::PROGRAM_MISSING;
            INVALID
                .at(&launch.span, message)
                .so(Impact::NotLoaded, "the LSP tool fails for its files")
                .note_if(is_doubtful)
        }));
    }
    for launch in setup.monitors_of(contents) {
        hooks::check_helper(check, &launch, root, "monitor", "this monitor does not run");
    }
}

fn ignored_fields(agent: &Extension) -> impl Iterator<Item = Diagnostic> {
    let keys = IGNORED_IN_PLUGIN_AGENTS.iter().filter(|_| agent.kind == ExtensionKind::Agent);
    keys.filter_map(|key| {
        let message =
            redacted!("`{key}` of {} is ignored, since it is a plugin's agent", agent.name);
        let diagnostic = INVALID.at(&agent.span_of(agent.field(key)?), message);
        Some(diagnostic.one_of(
            key,
            &agent.name,
            format!("agents of a plugin have `{key}`, which is ignored there"),
        ))
    })
}

fn misplaced(folder: &Path) -> Diagnostic {
    let message = redacted!(
        "{} does not load: it belongs beside .claude-plugin, not inside it",
        folder.display()
    );
    INVALID
        .about(folder, message)
        .with_impact(Impact::NotLoaded)
        .with_remedy(Remedy::inspect(folder))
}
