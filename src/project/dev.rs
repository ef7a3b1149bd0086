//! A project's `dev.json`. Real files leave most blocks out, so each is read only when it is asked for.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::file_error::FileError;
use crate::syntax::json::{self, JsonFile};
use crate::system::files::Files;

const PORTS: &str = "/_bob_ports";

/// The start of the project's band of ports, not a port of its own.
const BAND_START: &str = "base";

/// Each of a project's ports, by what it is for.
pub type Ports = BTreeMap<String, u16>;

pub fn path(root: &Path) -> PathBuf {
    root.join("dev.json")
}

pub fn read(files: &Files, root: &Path) -> Result<Option<JsonFile>, FileError> {
    match files.json_object(&path(root))? {
        // Only Claude Code takes a blank file for an empty object.
        Some(file) if file.source.text.trim().is_empty() => {
            Err(file.fault("", "the file is empty"))
        }
        file => Ok(file),
    }
}

/// A port, written as a number or as its digits.
fn port(file: &JsonFile, pointer: &str) -> Result<Option<u16>, FileError> {
    let port = match file.value().pointer(pointer) {
        None | Some(Value::Null) => return Ok(None),
        Some(Value::String(digits)) => digits.trim().parse().ok(),
        Some(other) => json::convert::<NonZeroU16>(other).ok(),
    };
    port.map(|port| Some(port.get()))
        .ok_or_else(|| file.fault(pointer, "a port is a number from 1 to 65535"))
}

pub fn dashboard_port(files: &Files, root: &Path) -> Option<u16> {
    port(&read(files, root).ok()??, &json::child(PORTS, "dashboard")).ok()?
}

/// The ports that can be read, and what is wrong with the others.
pub fn ports(files: &Files, root: &Path) -> Result<(Ports, Vec<FileError>), FileError> {
    let (mut ports, mut faults) = (Ports::new(), Vec::new());
    let Some(file) = &read(files, root)? else { return Ok((ports, faults)) };
    let block = file.field::<BTreeMap<String, Value>>(PORTS).map_err(|fault| faults.push(fault));
    let names = block.ok().flatten().unwrap_or_default().into_keys();
    for name in names.filter(|name| name != BAND_START && !name.starts_with(['_', '$'])) {
        match port(file, &json::child(PORTS, &name)) {
            Ok(port) => ports.extend(port.map(|port| (name, port))),
            Err(fault) => faults.push(fault),
        }
    }
    // The server usually listens on one of the band's ports, and may give its own as a placeholder.
    if let Ok(Some(port)) = port(file, "/server/port")
        && !ports.values().any(|other| *other == port)
    {
        ports.insert("server".to_owned(), port);
    }
    Ok((ports, faults))
}
