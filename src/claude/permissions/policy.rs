//! The rules, folders and mode that decide the calls of one session.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::are_grants_void;
use super::call::FilePath;
use super::paths::Anchors;
use super::{Behavior, PermissionRule};
use crate::claude::facts::commands::PROTECTED;
use crate::claude::origin::LayerKind;
use crate::claude::session::Session;
use crate::model::path::normalize_lexically;
pub use crate::model::permission::PermissionMode;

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
    /// The narrowest allow rule that would lift this ask.
    pub wanted: Option<String>,
}

impl From<Behavior> for Ruling {
    fn from(behavior: Behavior) -> Self {
        match behavior {
            Behavior::Deny => Self::Deny,
            Behavior::Ask => Self::Ask,
            Behavior::Allow => Self::Allow,
        }
    }
}

impl Ruling {
    pub(super) fn because<'a>(self, reason: impl Into<String>) -> Decision<'a> {
        Decision { ruling: self, reason: reason.into(), rule: None, wanted: None }
    }
}

impl<'a> Decision<'a> {
    pub(super) fn lifted_by(self, wanted: Option<String>) -> Self {
        Self { wanted, ..self }
    }

    pub(super) fn by(rule: &'a PermissionRule) -> Self {
        let article = if rule.behavior == Behavior::Deny { "a" } else { "an" };
        let reason = format!("{article} {} rule matches", rule.behavior);
        Self { rule: Some(rule), ..Ruling::from(rule.behavior).because(reason) }
    }
}

pub struct Policy<'a> {
    pub session: &'a Session<'a>,
    pub mode: PermissionMode,
    /// Nothing chooses a mode, so a terminal starts in `auto`.
    pub may_start_in_auto: bool,
    /// A model decides in the user's place: in `auto` mode, and in `plan` mode unless that is turned off.
    pub(super) is_reviewed: bool,
    pub anchors: Anchors,
    rules: Vec<&'a PermissionRule>,
}

impl<'a> Policy<'a> {
    /// Without `mode`, the one that the settings choose.
    pub fn new(session: &'a Session<'a>, mode: Option<PermissionMode>) -> Self {
        Self::with_trust(session, mode, &|| session.is_trusted())
    }

    /// As it is once the user has trusted the project.
    pub fn trusted(session: &'a Session<'a>, mode: Option<PermissionMode>) -> Self {
        Self::with_trust(session, mode, &|| true)
    }

    /// The same with other `rules`.
    pub fn with_rules(&self, rules: Vec<&'a PermissionRule>) -> Self {
        let Self { session, mode, may_start_in_auto, is_reviewed, .. } = *self;
        Self { session, mode, may_start_in_auto, is_reviewed, anchors: self.anchors.clone(), rules }
    }

    pub fn all_rules(&self) -> &[&'a PermissionRule] {
        &self.rules
    }

    fn with_trust(
        session: &'a Session<'a>,
        mode: Option<PermissionMode>,
        is_trusted: &dyn Fn() -> bool,
    ) -> Self {
        let mut anchors = Anchors::of(session);
        let spoilt: Vec<_> = session
            .files()
            .filter(|file| are_grants_void(&file.rules))
            .map(|file| &*file.path)
            .collect();
        let is_granted = |layer, path: &Path| {
            (layer != LayerKind::Project || is_trusted()) && !spoilt.contains(&path)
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
        let has_auto = ["disableAutoMode", "permissions.disableAutoMode"]
            .iter()
            .all(|key| session.setting(key).is_none());
        let mode = mode.or_else(chosen);
        let may_start_in_auto = mode.is_none() && has_auto;
        let mode = mode.filter(|mode| !is_disabled(mode)).unwrap_or(PermissionMode::Default);
        let plans_with_auto = || {
            let mut choices = session
                .values("useAutoModeDuringPlan")
                .filter(|(file, _)| file.kind != LayerKind::Project);
            !choices.any(|(_, choice)| choice.as_bool() == Some(false)) && has_auto
        };
        let is_reviewed =
            mode == PermissionMode::Auto || mode == PermissionMode::Plan && plans_with_auto();
        let counts = |rule: &&PermissionRule| {
            rule.behavior != Behavior::Allow
                || is_granted(rule.layer, rule.span.path())
                    && !(is_reviewed && rule.is_dropped_in_auto_mode())
        };
        Self {
            session,
            mode,
            may_start_in_auto,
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
            _ if !file.both().all(|path| self.is_inside(path)) => Ruling::Ask
                .because("it is outside the project, and no rule matches")
                .lifted_by(self.rule_for("Edit", file)),
            _ if self.accepts_edits() => {
                Ruling::Allow.because(format!("{} allows writes inside the project", self.mode))
            }
            _ => Ruling::Ask
                .because("no rule allows this write")
                .lifted_by(self.rule_for("Edit", file)),
        }
    }

    /// A rule of `tool` for just this file.
    pub(super) fn rule_for(&self, tool: &str, file: &FilePath) -> Option<String> {
        let Anchors { working, user_home, .. } = &self.anchors;
        let starts = [(&**working, "./"), (user_home, "~/"), (Path::new("/"), "//")];
        let (rest, start) = starts.iter().find_map(|(base, start)| {
            Some((file.written.strip_prefix(base).ok()?.to_str()?, start))
        })?;
        (!rest.is_empty() && !rest.contains(['*', '?', '[']) && file.real == file.written)
            .then(|| format!("{tool}({start}{rest})"))
    }

    /// Whether a `permissions` key such as `blockReadsOutsideWorkingDirectories` is on.
    pub(super) fn is_on(&self, key: &str) -> bool {
        self.session.switch(&format!("permissions.{key}")).is_some()
    }
}
