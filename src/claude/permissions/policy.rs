//! The rules, folders and mode that decide the calls of one session.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::call::FilePath;
use super::paths::Anchors;
use super::{Behavior, PermissionRule};
use crate::claude::facts::commands::{PROTECTED, RUNS_ANY_CODE, lists};
use crate::claude::origin::LayerKind;
use crate::claude::session::Session;
use crate::model::path::normalize_lexically;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
#[value(rename_all = "camelCase")]
pub enum PermissionMode {
    #[value(alias = "manual")]
    Default,
    AcceptEdits,
    Plan,
    Auto,
    DontAsk,
    BypassPermissions,
}

/// Of the rulings on the parts of a command, the earliest counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Ruling {
    Deny,
    Ask,
    /// It turns on something that was not measured, or that only a running session knows.
    Unknown,
    Allow,
}

pub struct Decision<'a> {
    pub ruling: Ruling,
    pub reason: String,
    pub rule: Option<&'a PermissionRule>,
}

impl Ruling {
    pub(super) fn because<'a>(self, reason: impl Into<String>) -> Decision<'a> {
        Decision { ruling: self, reason: reason.into(), rule: None }
    }
}

impl<'a> Decision<'a> {
    pub(super) fn by(rule: &'a PermissionRule) -> Self {
        let (ruling, reason) = match rule.behavior {
            Behavior::Deny => (Ruling::Deny, "a deny rule matches"),
            Behavior::Ask => (Ruling::Ask, "an ask rule matches"),
            Behavior::Allow => (Ruling::Allow, "an allow rule matches"),
        };
        Self { rule: Some(rule), ..ruling.because(reason) }
    }
}

pub struct Policy<'a> {
    pub session: &'a Session<'a>,
    pub mode: PermissionMode,
    /// A model decides in the user's place: in `auto` mode, and in `plan` mode unless that is turned off.
    pub(super) is_reviewed: bool,
    pub anchors: Anchors,
    rules: Vec<&'a PermissionRule>,
}

impl<'a> Policy<'a> {
    /// Without `mode`, the one that the settings choose.
    pub fn new(session: &'a Session<'a>, mode: Option<PermissionMode>) -> Self {
        let mut anchors = Anchors::of(session);
        let spoilt: Vec<_> = session
            .files()
            .flat_map(|file| &file.rules)
            .filter(|rule| rule.spoils_grants())
            .map(|rule| rule.span.path())
            .collect();
        let is_granted = |layer, path: &Path| {
            (layer != LayerKind::Project || session.is_trusted()) && !spoilt.contains(&path)
        };
        let declared = session
            .values("permissions.additionalDirectories")
            .filter(|(file, _)| is_granted(file.kind, &file.path));
        let additional = declared.flat_map(|(_, list)| list.strings());
        let additional = additional.map(|folder| {
            normalize_lexically(
                &session.context().resolve_from(&anchors.working, Path::new(folder)),
            )
        });
        anchors.additional = additional
            .flat_map(|folder| [session.context().files.real_path(&folder), folder])
            .collect();
        let chosen = || {
            let (_, mode) = session
                .values("permissions.defaultMode")
                .find(|(file, _)| !spoilt.contains(&&*file.path))?;
            mode.as_str()?.parse().ok()
        };
        let is_disabled = |mode: &PermissionMode| {
            *mode == PermissionMode::BypassPermissions
                && session.setting("permissions.disableBypassPermissionsMode").is_some()
        };
        let mode = mode
            .or_else(chosen)
            .filter(|mode| !is_disabled(mode))
            .unwrap_or(PermissionMode::Default);
        let plans_with_auto = || {
            let mut choices = session
                .values("useAutoModeDuringPlan")
                .filter(|(file, _)| file.kind != LayerKind::Project);
            !choices.any(|(_, choice)| choice.as_bool() == Some(false))
                && ["disableAutoMode", "permissions.disableAutoMode"]
                    .iter()
                    .all(|key| session.setting(key).is_none())
        };
        let is_reviewed =
            mode == PermissionMode::Auto || mode == PermissionMode::Plan && plans_with_auto();
        let counts = |rule: &&PermissionRule| {
            rule.behavior != Behavior::Allow
                || is_granted(rule.layer, rule.span.path())
                    && !(is_reviewed && allows_any_code(rule))
        };
        Self {
            session,
            mode,
            is_reviewed,
            rules: session.rules().filter(counts).collect(),
            anchors,
        }
    }

    pub(super) fn rules(&self, behavior: Behavior) -> impl Iterator<Item = &'a PermissionRule> {
        self.rules.iter().copied().filter(move |rule| rule.behavior == behavior)
    }

    pub(super) fn path_rule(
        &self,
        behavior: Behavior,
        tool: &str,
        path: &Path,
    ) -> Option<&'a PermissionRule> {
        self.rules(behavior).find(|rule| rule.matches_path(&self.anchors, tool, path))
    }

    /// An allow rule must match both the path and where it leads.
    pub(super) fn allowing(&self, tool: &str, file: &FilePath) -> Option<&'a PermissionRule> {
        let rules: Option<Vec<_>> =
            file.both().map(|path| self.path_rule(Behavior::Allow, tool, path)).collect();
        rules?.first().copied()
    }

    pub(super) fn is_inside(&self, path: &Path) -> bool {
        self.anchors
            .additional
            .iter()
            .chain([&self.anchors.working])
            .any(|folder| path.starts_with(folder))
    }

    pub(super) fn accepts_edits(&self) -> bool {
        matches!(self.mode, PermissionMode::AcceptEdits | PermissionMode::Auto)
    }

    /// The ask that a write to `file` meets because of a name on its way.
    pub(super) fn protection(file: &FilePath) -> Option<Decision<'a>> {
        let name = file.both().find_map(|path| {
            let text =
                format!("{}/", path.display()).to_lowercase().replace("/.claude/worktrees/", "/");
            PROTECTED.split_whitespace().find(|name| text.contains(&format!("/{name}/")))
        })?;
        Some(
            Ruling::Ask
                .because(format!("Claude Code protects {name}, whatever the allow rules say")),
        )
    }

    /// The ask that a write meets although a rule allows the whole tool.
    pub(super) fn despite_whole_tool(&self, file: &FilePath) -> Option<Decision<'a>> {
        let leads_out = self.is_inside(&file.written)
            && !self.is_inside(&file.real)
            && self.allowing("Edit", file).is_none();
        Self::protection(file).or_else(|| {
            leads_out.then(|| Ruling::Ask.because("a link leads this write out of the project"))
        })
    }

    /// A write that no deny or ask rule matches.
    pub(super) fn write(&self, file: &FilePath) -> Decision<'a> {
        if let Some(decision) = Self::protection(file) {
            return decision;
        }
        match self.allowing("Edit", file) {
            Some(rule) => Decision::by(rule),
            _ if !file.both().all(|path| self.is_inside(path)) => {
                Ruling::Ask.because("it is outside the project, and no rule matches")
            }
            _ if self.accepts_edits() => {
                Ruling::Allow.because(format!("{} allows writes inside the project", self.mode))
            }
            _ => Ruling::Ask.because("no rule allows this write"),
        }
    }
}

fn allows_any_code(rule: &PermissionRule) -> bool {
    let is_open_ended = |specifier: &str| {
        specifier.ends_with('*')
            && lists(RUNS_ANY_CODE, specifier.trim_end_matches([':', ' ', '*']))
    };
    rule.covers_whole("Bash") || rule.specifier_for("Bash").is_some_and(is_open_ended)
}
