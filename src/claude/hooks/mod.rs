//! Whether each hook can start. Commands are read, never run: `lexer` splits one as a shell would,
//! `plan` works out what it needs, and `judge` looks for those things on this machine.

mod expand;
mod interpreters;
mod judge;
mod lexer;
mod plan;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::lexer::{Command, Join, Script};
use self::plan::{Need, Target, Tested};
use super::front_matter::Field;
use super::links::absent_folders;
use super::settings::{Power, power_of};
use super::{Checked, Setup};
use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::system::context::Context;
use crate::system::json::{self, JsonFile};

/// What makes Claude Code run a command.
#[derive(Clone, Debug)]
enum Trigger {
    Event { name: String, power: Power },
    StatusLine,
}

/// One command that Claude Code would run, and where it is declared.
#[derive(Clone, Debug)]
pub struct Hook {
    pub file: PathBuf,
    pub line: usize,
    /// Its place in a settings file; `None` in front matter.
    pointer: Option<String>,
    trigger: Trigger,
    command: String,
    /// With these, `command` is one program and no shell takes part.
    args: Option<Vec<String>>,
    /// It names a shell of its own, so `/bin/sh` does not read it.
    own_shell: bool,
    /// It runs in the background, where it can block nothing.
    detached: bool,
}

impl Hook {
    pub(super) fn in_settings(file: &JsonFile) -> Vec<Self> {
        let status_line =
            (Trigger::StatusLine, "/statusLine".to_owned(), &file.value["statusLine"]);
        let hook = |(trigger, pointer, handler): (Trigger, String, &Value)| {
            let pointer = pointer + "/command";
            Self::new(trigger, handler, &file.path, file.line_of(&pointer), Some(pointer))
        };
        handlers(&file.value).into_iter().chain([status_line]).filter_map(hook).collect()
    }

    /// The hooks in `field`, the `hooks` key of the front matter in `file`.
    pub(super) fn in_front_matter(field: &Field, file: &Path) -> Vec<Self> {
        let fields: Value =
            serde_saphyr::from_str(&format!("hooks: {}\n", field.value)).unwrap_or_default();
        let mut lines =
            (field.line..).zip(field.value.lines()).filter(|(_, line)| line.contains("command:"));
        let hook = |(trigger, _, handler): (Trigger, String, &Value)| {
            let line = handler
                .get("command")
                .and_then(|_| lines.next())
                .map_or(field.line, |(number, _)| number);
            Self::new(trigger, handler, file, line, None)
        };
        handlers(&fields).into_iter().filter_map(hook).collect()
    }

    fn new(
        trigger: Trigger,
        handler: &Value,
        file: &Path,
        line: usize,
        pointer: Option<String>,
    ) -> Option<Self> {
        let command =
            handler["command"].as_str().filter(|_| handler["type"] == "command")?.to_owned();
        let texts =
            |args: &Vec<Value>| args.iter().filter_map(Value::as_str).map(String::from).collect();
        Some(Self {
            file: file.to_owned(),
            line,
            pointer,
            trigger,
            command,
            args: handler["args"].as_array().map(texts),
            own_shell: handler["shell"].as_str().is_some_and(|shell| shell != "sh"),
            detached: handler["async"] == true,
        })
    }

    /// `PreToolUse`, or `statusLine`.
    pub fn event(&self) -> &str {
        match &self.trigger {
            Trigger::Event { name, .. } => name,
            Trigger::StatusLine => "statusLine",
        }
    }

    /// What decides whether it can start. It may hold secrets, so it is only ever hashed.
    pub fn judged_text(&self) -> String {
        format!("{} {:?} {:?} {}", self.event(), self.command, self.args, self.own_shell)
    }

    /// Whether it can start in `session`.
    pub fn check(&self, session: &Session<'_>) -> Checked {
        let Checked { findings, errors } = judge::judge(session, self);
        let all_disabled = session.setting("/disableAllHooks") == Some(&Value::Bool(true));
        let soften = |finding: Finding| {
            let foreign_path =
                session.depth == Depth::Unattended && finding.id == Id::HookProgramMissing;
            finding.note_if(all_disabled || foreign_path)
        };
        Checked { findings: findings.into_iter().map(soften).collect(), errors }
    }

    /// The top-level settings key that declares it; `None` in front matter.
    pub fn settings_key(&self) -> Option<&str> {
        self.pointer.as_deref()?.split('/').nth(1)
    }

    /// The files that it runs, as far as can be known.
    pub(super) fn scripts(&self, session: &Session<'_>) -> Vec<PathBuf> {
        let script = |need: Need| match need.target {
            Target::Direct(path) | Target::Behind(path, _) => {
                Some(path).filter(|_| need.tested == Tested::Nothing)
            }
            _ => None,
        };
        plan::plan(session, &self.split()).needs.into_iter().filter_map(script).collect()
    }

    fn split(&self) -> Script {
        let Some(args) = &self.args else { return lexer::split(&self.command) };
        let words = [&self.command]
            .into_iter()
            .chain(args)
            .map(|word| expand::without_shell(word))
            .collect();
        Script {
            commands: vec![Command { words, writes: Vec::new(), join: Join::Sequence }],
            whole: true,
            surely_valid: true,
        }
    }

    pub fn edit(&self) -> Remedy {
        Remedy::Edit { file: self.file.clone(), line: self.line, pointer: self.pointer.clone() }
    }
}

/// Each handler under the `hooks` key of `document`, with its trigger and its pointer.
fn handlers(document: &Value) -> Vec<(Trigger, String, &Value)> {
    fn elements(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
        list.as_array().into_iter().flatten().enumerate()
    }
    let mut found = Vec::new();
    for (name, groups) in document["hooks"].as_object().into_iter().flatten() {
        let Some(power) = power_of(name) else { continue };
        for (group_index, group) in elements(groups) {
            for (index, handler) in elements(&group["hooks"]) {
                let pointer =
                    format!("{}/{group_index}/hooks/{index}", json::child("/hooks", name));
                found.push((Trigger::Event { name: name.clone(), power }, pointer, handler));
            }
        }
    }
    found
}

/// Many scripts in one folder that is not there are one fault. A few are still named one by one,
/// since each then comes with its own line to edit.
pub(super) fn fold_absent_folders(findings: Vec<Finding>) -> Vec<Finding> {
    const MOST_NAMED_SINGLY: usize = 5;
    fn script(finding: &Finding) -> Option<&Path> {
        finding.path.as_deref().filter(|_| finding.id == Id::HookMissing)
    }
    let absent = absent_folders(findings.iter().filter_map(script));
    let fold = |finding: Finding| match script(&finding)
        .and_then(|script| Some((script, absent.get(script)?)))
    {
        Some((script, (folder, scripts))) if *scripts > MOST_NAMED_SINGLY => {
            let name = script.strip_prefix(folder).unwrap_or(script).display().to_string();
            let effect = if finding.consequence == Consequence::LockedOut {
                finding.effect()
            } else {
                "their hooks do not run"
            };
            let plural =
                format!("scripts are in {}, which does not exist, so {effect}", folder.display());
            finding.one_of(folder.to_string_lossy(), name, plural)
        }
        _ => finding,
    };
    findings.into_iter().map(fold).collect()
}

/// How far a check may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Started by the user, whose `PATH` is the one that Claude Code will have.
    Interactive,
    /// Started by a service or over SSH, so a program missing from `PATH` is only a note.
    Unattended,
    /// Only what the files themselves decide: no `PATH`, and no child process.
    FilesOnly,
}

/// The Claude Code session that hooks are judged for.
pub struct Session<'a> {
    pub context: &'a Context,
    /// Where the session starts; `None` when no project is given.
    pub project: Option<&'a Path>,
    /// The folders whose settings apply, weakest first.
    pub setups: Vec<&'a Setup>,
    pub depth: Depth,
}

impl Session<'_> {
    fn setting(&self, pointer: &str) -> Option<&Value> {
        self.setups.iter().rev().find_map(|setup| setup.settings().value(pointer))
    }

    /// A variable as a hook would get it: from the settings' `env`, else from this process.
    fn variable(&self, name: &str) -> Option<String> {
        match self.setting(&json::child("/env", name)) {
            Some(Value::String(text)) => Some(text.clone()),
            Some(other) => Some(other.to_string()),
            None => self.context.var(name).map(|text| text.to_string_lossy().into_owned()),
        }
    }
}
