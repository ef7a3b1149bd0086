//! `[[engines]]`: the user's own commands as sections.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::values::{Argv, PLAIN_NAME, is_plain_name};
use crate::model::section::BuiltIn;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Engine {
    pub name: String,
    #[serde(default)]
    pub scope: EngineScope,
    /// The projects that a project engine runs in.
    #[serde(default)]
    pub projects: Vec<PathBuf>,
    pub command: Argv,
    #[serde(default)]
    pub graded: bool,
    /// It uses the network, so the front door runs it only with `--live`.
    #[serde(default)]
    pub live: bool,
    pub verdict: Option<VerdictRule>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineScope {
    #[default]
    Host,
    Project,
}

/// Reads the verdict from the document instead of from the exit code.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VerdictRule {
    pub pointer: String,
    #[serde(default)]
    pub ok: Vec<Value>,
    #[serde(default)]
    pub drift: Vec<Value>,
}

impl Engine {
    /// What is wrong with this entry as a whole, if anything.
    pub(super) fn fault(&self) -> Option<String> {
        let name = &self.name;
        let pointer = self.verdict.as_ref().map_or("", |rule| &rule.pointer);
        Some(match self.scope {
            _ if !is_plain_name(name) => format!("an engine's name is {PLAIN_NAME}"),
            _ if name.parse::<BuiltIn>().is_ok() => {
                format!("`{name}` is a built-in section; choose another name")
            }
            _ if !pointer.is_empty() && !pointer.starts_with('/') => {
                format!(
                    "the `pointer` of engine `{name}` must start with '/', as in \"/status/level\""
                )
            }
            EngineScope::Project if self.projects.is_empty() => {
                format!("engine `{name}` needs `projects`: the folders that it may run in")
            }
            EngineScope::Host if !self.projects.is_empty() => {
                format!("engine `{name}` lists `projects`, so it needs scope = \"project\"")
            }
            _ => return None,
        })
    }
}
