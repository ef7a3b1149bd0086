//! MCP server declarations: whether they load, and whether they are in a file that is read for them.

use std::path::Path;

use serde_json::Value;

use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::model::text::count;
use crate::system::json::{self, JsonFile};
use crate::system::read::FileError;

const SERVERS: &str = "/mcpServers";

/// Transports that need a `url`. Any other known one is `stdio`; an unknown one is left alone.
const REMOTE_TYPES: [&str; 4] = ["http", "streamable-http", "sse", "ws"];

pub fn check(path: &Path) -> Result<Vec<Finding>, FileError> {
    let file = match JsonFile::read_object(path) {
        Ok(Some(file)) => file,
        Ok(None) => return Ok(Vec::new()),
        Err(error) if error.is_malformed() => {
            return Ok(vec![invalid(&error, "none of its servers load")]);
        }
        Err(error) => return Err(error),
    };
    let server = |(name, server): (&String, &Value)| {
        let error = file.fault(&json::child(SERVERS, name), server_fault(server)?);
        Some(invalid(&error, "that server does not load"))
    };
    Ok(match file.value.pointer(SERVERS) {
        Some(Value::Object(servers)) => servers.iter().filter_map(server).collect(),
        Some(_) => {
            vec![invalid(&file.fault(SERVERS, "must be an object"), "none of its servers load")]
        }
        None => Vec::new(),
    })
}

fn server_fault(server: &Value) -> Option<&'static str> {
    let has_text = |key: &str| server[key].as_str().is_some_and(|text| !text.is_empty());
    match server["type"].as_str() {
        _ if !server.is_object() => Some("must be an object"),
        Some(kind) if REMOTE_TYPES.contains(&kind) => (!has_text("url")).then_some("needs a `url`"),
        None if has_text("url") && !has_text("command") => Some("has a `url` but no `type`"),
        None | Some("stdio") if !has_text("command") => Some("needs a `command`"),
        None | Some("stdio") if server.get("args").is_some_and(|args| !args.is_array()) => {
            Some("its `args` must be a list")
        }
        _ => None,
    }
}

fn invalid(error: &FileError, effect: &str) -> Finding {
    error.as_finding(Id::McpInvalid, Consequence::NotLoaded, effect)
}

/// Servers in files inside `folder` that only look like the right place.
pub fn misplaced(folder: &Path) -> Vec<Finding> {
    let in_file = |name: &str| declared_in(&JsonFile::read(&folder.join(name)).ok()??);
    ["mcp.json", ".mcp.json"].into_iter().filter_map(in_file).collect()
}

/// A note about the servers in `file`, which Claude Code does not read for them.
pub fn declared_in(file: &JsonFile) -> Option<Finding> {
    let servers = file.value.pointer(SERVERS)?.as_object().filter(|servers| !servers.is_empty())?;
    let message = format!(
        "{} declares {}, but is not read for them; use `claude mcp add` or a project's .mcp.json",
        file.path.display(),
        count(servers.len(), "MCP server"),
    );
    let line = file.line_of(SERVERS);
    Some(
        Finding::note(Id::McpMisplaced, message)
            .at_line(&file.path, line)
            .fixed_by(Remedy::edit(&file.path, line)),
    )
}
