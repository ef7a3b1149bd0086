//! MCP servers that are left out, cannot start, or are hidden.

use std::path::Path;

use super::Check;
use super::hooks::obstacles::{Launched, Wording};
use super::hooks::start;
use crate::claude::any_clone::PersonalHomes;
use crate::claude::document::ConfigFile;
use crate::claude::facts::PLUGIN_VARIABLE;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::facts::servers::SERVERS_KEY;
use crate::claude::mcp::Servers;
use crate::claude::mcp::{Server, ServerState};
use crate::claude::strays::Strays;
use crate::claude::template::variables_in;
use crate::claude::template::{Piece, pieces};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::rules::flaws::without_trailing_commas;

use crate::claude::{LayerKind, Setup};
use crate::diagnostic::{Diagnostic, HostSection, Impact, Safety};
use crate::model::text::shortened;
use crate::syntax::json::{JsonType, Node};

rules! { Mcp;
    INVALID = "mcp-invalid" {
        summary: "An MCP server, or a whole .mcp.json, does not load",
        explanation: "Servers stand under `mcpServers`. A local one needs `command`, with strings in `args` and `env`. \
            A remote one needs `type` and `url`. A malformed server is left out, and the others load.",
        fix: "Correct the value that the finding names.",
        fires: [File(".mcp.json", r#"{"mcpServers": {"docs": {"url": "https://example.com/mcp"}}}"#)],
        sound: [File(".mcp.json", r#"{"mcpServers": {"docs": {"type": "http", "url": "https://example.com/mcp"}}}"#)],
    }
    CANNOT_START = "mcp-cannot-start" {
        summary: "An MCP server's program or script cannot start",
        explanation: "No shell takes part: `command` is one program, and `~` and `$NAME` stay as they are. Only \
            `${NAME}` is expanded. A note where a program is not on `PATH`, since Claude Code may be started with \
            another, and for a server that you have not approved.",
        fix: "Install the program or correct the path. Write `${HOME}` for `~`.",
        fires: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3", "args": ["~/db.py"]}}}"#), File("~/db.py", "")],
        sound: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3", "args": ["${HOME}/db.py"]}}}"#)],
    }
    VARIABLE_UNSET = "mcp-variable-unset" {
        summary: "An MCP server uses a variable that is not set",
        explanation: "The server gets the text `${NAME}` itself. A note, since the shell that starts Claude Code may set it.",
        fix: "Set the variable, or give it a default: `${NAME:-value}`.",
        fires: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3", "env": {"PORT": "${DB_PORT}"}}}}"#)],
        sound: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3", "env": {"PORT": "${DB_PORT:-5432}"}}}}"#)],
    }
    MISPLACED = "mcp-misplaced" {
        summary: "MCP servers stand in a file that is not read for them",
        explanation: "Claude Code loads servers from `~/.claude.json` and from `.mcp.json` in a project's root, not \
            from settings files or from inside `.claude/`. A note, since `--mcp-config` may name the file.",
        fix: "Add them with `claude mcp add`, or move them to the project's `.mcp.json`.",
        fires: [File(".claude/.mcp.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#)],
        sound: [Removed(".claude/.mcp.json"), File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#)],
    }
    DISABLED_IGNORED = "mcp-disabled-ignored" {
        summary: "`disabled` does not switch an MCP server off",
        explanation: "Other tools know this key, but Claude Code starts the server all the same. A note.",
        fix: "Switch it off in `/mcp`, or list it in `disabledMcpjsonServers`.",
        fires: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3", "disabled": true}}}"#)],
        sound: [File(".claude/settings.local.json", r#"{"disabledMcpjsonServers": ["db"]}"#)],
    }
    UNAPPROVED = "mcp-unapproved" {
        summary: "An approval misspells an MCP server's name",
        explanation: "Names in `enabledMcpjsonServers` must be exact, so the server still waits for approval. A note.",
        fix: "Spell the name as `.mcp.json` does.",
        fires: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#),
            File(".claude/settings.local.json", r#"{"enabledMcpjsonServers": ["DB"]}"#)],
        sound: [File(".claude/settings.local.json", r#"{"enabledMcpjsonServers": ["db"]}"#)],
    }
    SWITCH = "mcp-switch" {
        summary: "`disabledMcpjsonServers` does not do what was meant",
        explanation: "It covers only the servers of a `.mcp.json`, so one of your own stays on. It also beats any \
            approval, whichever file has that. A note.",
        fix: "Switch your own server off in `/mcp`. Remove an old refusal.",
        fires: [File("~/.claude.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#),
            File(".claude/settings.json", r#"{"disabledMcpjsonServers": ["db"]}"#)],
        sound: [File("~/.claude.json", "{}"), File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#)],
    }
    KEY_IGNORED = "mcp-key-ignored" {
        summary: "An MCP server has a key that Claude Code ignores",
        explanation: "Other tools know `cwd`, `envFile` and `disallowedTools`. Here the server starts in the project, \
            and Claude gets all of its tools. A note.",
        fix: "Use absolute paths and `env`. Deny a tool with a rule such as `mcp__db__drop`.",
        fires: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3", "cwd": "server"}}}"#)],
        sound: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#)],
    }
    SHADOWED = "mcp-shadowed" {
        summary: "Two MCP servers have one name",
        explanation: "Only one loads: your local one beats the project's, which beats your user-wide one. A note.",
        fix: "Rename or remove one of them.",
        fires: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#),
            File("~/.claude.json", r#"{"mcpServers": {"db": {"command": "jq"}}}"#)],
        sound: [File("~/.claude.json", r#"{"mcpServers": {"my-db": {"command": "jq"}}}"#)],
    }
    EXCLUDED = "mcp-excluded" {
        summary: "A setting keeps an MCP server out",
        explanation: "`managed-mcp.json` excludes every other server, `deniedMcpServers` the ones that it names, and \
            `allowedMcpServers` those that it does not. A note.",
        fix: "Ask your administrator, or remove the server.",
        fires: [File(".mcp.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#),
            File("/etc/claude-code/managed-mcp.json", r#"{"mcpServers": {}}"#)],
        sound: [Removed("/etc/claude-code/managed-mcp.json")],
    }
}

const NONE_LOAD: &str = "none of its servers load";

pub(super) fn check(check: &mut Check<'_>) {
    let servers = check.setup.servers();
    for file in &servers.files {
        check.require_readable(HostSection::Extensions, file);
        check.report_all(of_file(file, servers));
    }
    let extensions = check.setup.extensions();
    let agents =
        extensions.iter().filter(|it| it.is_active() && it.extension.layer != LayerKind::Plugin);
    let lists = agents.filter_map(|it| Some((it.extension.yaml(SERVERS_KEY)?, it.extension.layer)));
    let of_agents = lists.flat_map(|(file, layer)| {
        Vec::from_iter(
            file.root().get(SERVERS_KEY).into_iter().flat_map(|it| Server::all_of_agent(it, layer)),
        )
    });
    for server in servers.all.iter().chain(&Vec::from_iter(of_agents)) {
        let name = Redacted::shortened(&server.name, 60);
        match &server.state {
            ServerState::Disabled | ServerState::NotConfigured => {}
            ServerState::Overruled(refusal) => {
                let message =
                    redacted!("MCP server {name} is approved elsewhere, but this refusal wins");
                check.report(
                    SWITCH.at(refusal, message).help("remove it from `disabledMcpjsonServers`"),
                );
            }
            ServerState::Malformed(flaw) => check.report(
                (INVALID.at(&flaw.span, redacted!("MCP server {name}: {}", flaw.cause)))
                    .so(Impact::NotLoaded, "it does not load")
                    .instead(flaw.meant.clone(), Safety::Safe),
            ),
            ServerState::Excluded(by) => {
                let diagnostic = EXCLUDED
                    .at(&server.span, redacted!("MCP server {name} is kept out by `{}`", by.name));
                let diagnostic =
                    by.span.iter().fold(diagnostic, |it, span| it.see_also(span, "it is set here"));
                check.report(diagnostic.one_of(
                    &by.name,
                    name,
                    redacted!("MCP servers are kept out by `{}`", by.name),
                ));
            }
            ServerState::Shadowed(layer, by) => check.report(
                (SHADOWED.at(
                    &server.span,
                    redacted!("MCP server {name} is hidden by the {layer} one of that name"),
                ))
                .see_also(by, "this one is used"),
            ),
            ServerState::Active | ServerState::Unapproved => started(check, server, &name),
        }
    }
}

fn of_file(file: &ConfigFile, servers: &Servers) -> Option<Diagnostic> {
    let root = match file {
        ConfigFile::Invalid(error) => {
            let fix = without_trailing_commas(&error.span);
            return Some(
                INVALID
                    .at(&error.span, &error.cause)
                    .so(Impact::NotLoaded, NONE_LOAD)
                    .with_fix(fix),
            );
        }
        other => other.root()?,
    };
    let is_server = |entry: Node<'_>| entry.get("command").or(entry.get("url")).is_some();
    let (span, cause) = match root.get(SERVERS_KEY) {
        Some(table) if table.is(JsonType::Object) => return None,
        Some(table) => (table.span(), "`mcpServers` must be an object"),
        None if servers.of_plugins.iter().any(|it| it == root.span().path()) => return None,
        None => {
            let stray = root
                .members()
                .find(|member| is_server(*member) || member.members().any(is_server))?;
            (stray.key_span(), "servers belong under the key `mcpServers`")
        }
    };
    Some(INVALID.at(&span, cause).so(Impact::NotLoaded, NONE_LOAD))
}

fn started(check: &mut Check<'_>, server: &Server, name: &str) {
    let setup = check.setup;
    let is_pending = matches!(server.state, ServerState::Unapproved);
    // A team's server is there to be approved, and its programs are taken to be installed.
    let is_this_machine = setup.any_clone().is_none();
    // Of `~/.claude.json` only the names of servers may be shown.
    let is_private = matches!(server.layer, LayerKind::User | LayerKind::Local);
    if let Some(key) = &server.disabled_key {
        let diagnostic = DISABLED_IGNORED
            .at(key, redacted!("Claude Code ignores `disabled`, and starts the MCP server {name}"));
        check.report(diagnostic.help("switch it off in /mcp").one_of(
            "all",
            name,
            "MCP servers start although they say `disabled`",
        ));
    }
    let mut approvals = setup.values("enabledMcpjsonServers").flat_map(|(_, list)| list.items());
    if is_pending
        && let Some(approval) = approvals.find(|entry| {
            entry.as_str().is_some_and(|entry| entry.eq_ignore_ascii_case(&server.name))
        })
    {
        let diagnostic = UNAPPROVED.at(
            &approval.span(),
            redacted!("this does not approve the MCP server {name}, since case matters"),
        );
        check.report(
            diagnostic.instead(
                Some(serde_json::Value::from(&*server.name).to_string()),
                Safety::WhenNamed,
            ),
        );
    }
    check.report_all(unset_variable(setup, server, name, is_private));
    check.report_all(without_braces(server, name).into_iter().chain(still_on(setup, server, name)));
    check.report_all(personal_folder(setup, server, name));
    check.report_all(server.ignored_keys.iter().map(|(key, effect)| {
        let diagnostic =
            KEY_IGNORED.at(&key.span, redacted!("MCP server {name}: `{}` is ignored", key.value));
        let diagnostic = diagnostic
            .so(Impact::Advice, *effect)
            .quiet_if(is_this_machine && server.plugin_root.is_some());
        diagnostic.one_of(
            key.value,
            name,
            format!("MCP servers have `{}`, which is ignored", key.value),
        )
    }));
    if let Some(launch) = &server.headers_helper {
        let found = setup.start_of_helper(launch, server.plugin_root.as_deref());
        check.report_all(found.obstacles.first().map(|obstacle| {
            let launched = Launched::Server.unless_in(server.plugin_root.as_deref());
            let cause = Wording { setup, invocation: check.invocation, launch, launched }
                .diagnostic(obstacle);
            let detail =
                if is_private { Redacted::default() } else { redacted!(": {}", cause.message) };
            let diagnostic = CANNOT_START.at(
                &launch.span,
                redacted!("the `headersHelper` of the MCP server {name} cannot start{detail}"),
            );
            diagnostic
                .so(Impact::NotLoaded, "requests go out without its headers")
                .note_if(!cause.certain || is_pending && is_this_machine)
        }));
    }
    let Some((launch, found)) = server.launch.as_ref().zip(setup.start_of_server(server)) else {
        return;
    };
    let launched = Launched::Server.unless_in(server.plugin_root.as_deref());
    let wording = Wording { setup, invocation: check.invocation, launch, launched };
    check.cannot_read(HostSection::Extensions, found.errors.iter().filter(|_| !is_private));
    let obstacles = found.obstacles.iter().map(|obstacle| wording.diagnostic(obstacle));
    let Some(obstacle) = obstacles.min_by_key(|obstacle| !obstacle.certain) else { return };
    let is_on_path = *obstacle.rule == start::PROGRAM_MISSING;
    let cause = match is_private {
        true if is_on_path => "its program is not installed, or not on PATH",
        true if *obstacle.rule == start::MISSING => {
            "its program or script is not found as it is written"
        }
        true => "its program is there, but cannot be run",
        false => obstacle.message.as_str(),
    };
    let mut diagnostic = CANNOT_START
        .at(&launch.span, redacted!("MCP server {name} cannot start: {cause}"))
        .with_impact(Impact::NotLoaded);
    diagnostic.help = obstacle.help;
    if !is_private {
        diagnostic.remedy = obstacle.remedy;
    }
    check.report(
        diagnostic.note_if(!obstacle.certain || is_this_machine && (is_on_path || is_pending)),
    );
}

fn unset_variable(
    setup: &Setup<'_>,
    server: &Server,
    name: &str,
    is_private: bool,
) -> Option<Diagnostic> {
    let is_unset = |variable: &str| {
        let is_a_plugins = variable.starts_with("CLAUDE_") || variable.starts_with("user_config.");
        let is_given = server.plugin_root.is_some() && is_a_plugins
            || variable == PLUGIN_VARIABLE
                && setup.servers().of_plugins.iter().any(|it| it == server.span.path());
        !is_given && setup.variable(variable).is_none()
    };
    let (template, variable) = server.templates.iter().find_map(|template| {
        pieces(&template.value).into_iter().find_map(|piece| match piece {
            Piece::Variable { name, default: None } if is_unset(name) => Some((template, name)),
            _ => None,
        })
    })?;
    let is_a_name = variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let variable =
        if is_private || !is_a_name { "a variable".to_owned() } else { shortened(variable, 60) };
    let diagnostic = VARIABLE_UNSET
        .at(&template.span, redacted!("MCP server {name} uses {variable}, which is not set here"));
    let plural = "MCP servers use a variable that is not set here";
    Some(diagnostic.so(Impact::Advice, "it gets the placeholder itself").one_of(
        "all",
        format!("{name} ({variable})"),
        plural,
    ))
}

/// Only `${NAME}` is expanded. A program may expand what it finds in its own `env`.
fn without_braces(server: &Server, name: &str) -> Option<Diagnostic> {
    let is_bare = |text: &str| {
        variables_in(text).any(|(name, has_braces)| {
            !has_braces && name.contains('_') && (text.starts_with('$') || text.contains(" $"))
        })
    };
    let (value, is_header) = server.values.iter().find(|(value, _)| is_bare(&value.value))?;
    let diagnostic = VARIABLE_UNSET
        .at(&value.span, redacted!("MCP server {name} has a variable without braces"));
    Some(
        diagnostic
            .so(Impact::NotLoaded, "it gets that text itself")
            .note_if(!is_header)
            .help("write `${NAME}`"),
    )
}

fn still_on(setup: &Setup<'_>, server: &Server, name: &str) -> Option<Diagnostic> {
    let is_projects = |it: &Server| it.name == server.name && it.layer == LayerKind::Project;
    let lists = setup.values("disabledMcpjsonServers").filter(|_| setup.start().is_some());
    let entry =
        lists.flat_map(|(_, list)| list.items()).find(|it| it.as_str() == Some(&server.name))?;
    let message = redacted!(
        "`disabledMcpjsonServers` covers only .mcp.json, so the MCP server {name} stays on"
    );
    (!setup.servers().all.iter().any(is_projects))
        .then(|| SWITCH.at(&entry.span(), message).help("switch it off in /mcp"))
}

/// `bob lint` has its own check for this.
fn personal_folder(setup: &Setup<'_>, server: &Server, name: &str) -> Option<Diagnostic> {
    let is_shared = server.span.path().ends_with(SERVERS_FILE)
        && server.layer == LayerKind::Project
        && setup.any_clone().is_none();
    let is_anothers = |text: &&str| {
        (text.starts_with("/Users/") || text.starts_with("/home/"))
            && !Path::new(text).starts_with(setup.user_home())
    };
    let launch = server
        .launch
        .as_ref()
        .filter(|it| is_shared && !["docker", "podman", "ssh"].contains(&&*it.command))?;
    let is_personal = |text: &&str| PersonalHomes::new(setup.user_home()).named_in(text).is_some();
    launch.texts().skip(1).filter(is_anothers).find(is_personal)?;
    let message = redacted!("MCP server {name} is given a path in somebody else's home folder");
    Some(
        start::ABSOLUTE_HOME
            .at(&server.span, message)
            .help("start the path with ${HOME}, or use a path in the project"),
    )
}

pub(super) fn check_strays(check: &mut Check<'_>, strays: &Strays) {
    check.report_all(strays.server_files.iter().filter_map(|file| not_loaded_from(file.root()?)));
}

/// A note about the servers in a file that is not read for them.
pub(super) fn not_loaded_from(root: Node<'_>) -> Option<Diagnostic> {
    let servers = root.get(SERVERS_KEY).filter(|servers| servers.members().next().is_some())?;
    let diagnostic =
        MISPLACED.at(&servers.key_span(), "Claude Code does not load MCP servers from this file");
    Some(diagnostic.help("use `claude mcp add`, or a project's .mcp.json"))
}
