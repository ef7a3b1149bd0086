//! What Claude Code recorded when it started an MCP server.

use super::Check;
use crate::claude::mcp::ServerState;
use crate::claude::records::connections::Connection;
use crate::diagnostic::Impact;
use crate::model::redacted::redacted;

const LAST_SESSIONS: usize = 2;

rules! { Mcp;
    FAILING = "mcp-failing" {
        summary: "An MCP server did not connect in its last two sessions",
        explanation: "This comes from the logs that Claude Code keeps of each server; nothing is started. A note, since \
            a server may be down for a while.",
        fix: "`/mcp` in Claude Code shows the error, and lets you log in.",
        fires: [File("~/.claude.json", r#"{"mcpServers": {"db": {"command": "python3"}}}"#),
            Connected("db", "Connection failed")],
        sound: [Connected("db", "Successfully connected")],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    for server in setup.servers().all.iter().filter(|it| matches!(it.state, ServerState::Active)) {
        let Some(last) = setup.last_failure(server, LAST_SESSIONS) else { continue };
        let (what, help) = match last.connection {
            Connection::NeedsLogin => ("waited for a login", "log in with /mcp in Claude Code"),
            _ => ("did not connect", "/mcp in Claude Code shows why"),
        };
        let (name, ago) = (&server.name, last.at.relative_to(setup.now()));
        let message =
            redacted!("MCP server {name} {what} in its last two sessions, most recently {ago}");
        let diagnostic =
            FAILING.at(&server.span, message).so(Impact::NotLoaded, "its tools are missing");
        let command = server.launch.as_ref().map(|launch| launch.span.location());
        if !command.is_some_and(|place| check.explains(&place, false)) {
            check.report_unless_explained(diagnostic.help(help).note());
        }
    }
}
