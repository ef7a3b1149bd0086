//! Installed plugins. Their records hold absolute paths, which break when homes share the file.

use std::path::Path;

use serde_json::Value;

use super::settings::Settings;
use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::system::json::{self, JsonFile};
use crate::system::read::{self, FileError};

pub fn check(home: &Path, settings: &Settings) -> Result<Vec<Finding>, FileError> {
    let Some(file) = JsonFile::read(&home.join("plugins/installed_plugins.json"))? else {
        return Ok(Vec::new());
    };
    let is_absent = |path: &Value| {
        path.as_str().is_some_and(|path| matches!(read::metadata(&home.join(path)), Ok(None)))
    };
    let mut findings = Vec::new();
    for (name, records) in file.value["plugins"].as_object().into_iter().flatten() {
        // Older versions keep one record, newer ones a record for each scope.
        let records = records.as_array().map_or(std::slice::from_ref(records), Vec::as_slice);
        let missing: Vec<_> =
            records.iter().filter(|record| is_absent(&record["installPath"])).collect();
        let Some(path) = missing.first().and_then(|record| record["installPath"].as_str()) else {
            continue;
        };
        let is_disabled =
            settings.value(&json::child("/enabledPlugins", name)) == Some(&Value::Bool(false));
        let is_unused = missing.iter().all(|record| is_absent(&record["projectPath"]));
        let line = file.line_of(&json::child("/plugins", name));
        let message = format!(
            "plugin {name} does not load: {path} is not on this machine; reinstall it or drop its record"
        );
        let plural =
            "plugins are recorded at paths that are not on this machine, so they do not load";
        findings.push(
            Finding::drift(
                Id::PluginMissing,
                Consequence::NotLoaded,
                message,
                Remedy::edit(&file.path, line),
            )
            .at_line(&file.path, line)
            .one_of("records", name, plural)
            .note_if(is_disabled || is_unused),
        );
    }
    Ok(findings)
}
