//! One settings file: whether it loads, and the hooks and rules that it declares.

use std::path::{Path, PathBuf};

use super::document::{ConfigFile, Cost, Flaw};
use super::facts::events;
use super::facts::keys::{self, Shape, Strictness};
use super::facts::versions::{Feature, NEWER_KEYS, Version};
use super::hooks::{self, Hook, Owner};
use super::origin::LayerKind;
use super::permissions::PermissionRule;
use crate::claude::facts::keys::COMMAND_OBJECTS;
use crate::syntax::json::{JsonType, Node};
use crate::system::context::Context;

#[derive(Debug)]
pub struct SettingsFile {
    pub kind: LayerKind,
    pub path: PathBuf,
    pub document: ConfigFile,
    pub has_byte_order_mark: bool,
    pub flaws: Vec<Flaw>,
    /// These two are empty unless the file loads.
    pub hooks: Vec<Hook>,
    pub rules: Vec<PermissionRule>,
    version: Option<Version>,
}

impl SettingsFile {
    pub fn read(context: &Context, version: Option<Version>, kind: LayerKind, path: &Path) -> Self {
        let document = ConfigFile::read(context, path);
        let (hooks, mut flaws) =
            document.root().map(|root| declared(kind, version, root)).unwrap_or_default();
        // An administrator's other settings are not given up for one bad value.
        if kind == LayerKind::Managed {
            flaws
                .iter_mut()
                .filter(|flaw| flaw.cost == Cost::File)
                .for_each(|flaw| flaw.cost = Cost::Value);
        }
        let mut file = Self {
            kind,
            path: path.to_owned(),
            has_byte_order_mark: document.root().is_some()
                && context
                    .files
                    .head(path, 3)
                    .is_ok_and(|start| start.as_deref() == Some("\u{feff}".as_bytes())),
            document,
            flaws,
            hooks: Vec::new(),
            rules: Vec::new(),
            version,
        };
        if let Some(root) = file.loaded() {
            (file.rules, file.hooks) = (PermissionRule::all_in(kind, root), hooks);
        }
        file
    }

    /// Its top level, unless Claude Code drops the file.
    pub fn loaded(&self) -> Option<Node<'_>> {
        self.document.root().filter(|_| self.flaws.iter().all(|flaw| flaw.cost != Cost::File))
    }

    /// The value at a path such as `permissions.defaultMode`, if it takes effect.
    pub fn value(&self, path: &str) -> Option<Node<'_>> {
        let value = self.loaded()?.at(path)?;
        let is_too_new =
            |(key, feature): &(&str, Feature)| *key == path && !feature.is_in(self.version);
        let is_ignored = self.kind != LayerKind::Managed
            && keys::is_under(&keys::MANAGED_ONLY, path)
            || self.kind.is_in_project() && keys::is_under(&keys::NOT_IN_PROJECTS, path)
            || NEWER_KEYS.iter().any(is_too_new)
            || path == "permissions.defaultMode" && self.ignores_mode(value);
        let is_right = keys::demands(path).is_none_or(|(shape, _)| shape.admits(value));
        Some(value).filter(|_| is_right && !is_ignored)
    }

    /// A repository may not choose a mode that stops asking.
    pub fn ignores_mode(&self, mode: Node<'_>) -> bool {
        self.kind.is_in_project()
            && match mode.as_str() {
                Some("bypassPermissions") => Feature::StricterSettings.is_in(self.version),
                word => word == Some("auto"),
            }
    }
}

/// The first value that would make Claude Code drop the user's settings.
pub fn fatal_flaw(root: Node<'_>) -> Option<Flaw> {
    if !root.is(JsonType::Object) {
        return Some(Flaw::new(root.span(), "the top level must be an object", Cost::File));
    }
    declared(LayerKind::User, None, root).1.into_iter().find(|flaw| flaw.cost == Cost::File)
}

fn declared(kind: LayerKind, version: Option<Version>, root: Node<'_>) -> (Vec<Hook>, Vec<Flaw>) {
    let (mut hooks, mut flaws) = (Vec::new(), Vec::new());
    for member in root.members() {
        let key = member.key();
        match key {
            "hooks" => hooks = hooks::read(member, kind, &Owner::Settings, &mut flaws),
            _ if events::named(key).is_some_and(|event| event.is_strict)
                && member.children().next().is_some()
                && Feature::StricterSettings.is_in(version) =>
            {
                flaws.push(Flaw::new(
                    member.key_span(),
                    format!("`{key}` belongs inside `hooks`"),
                    Cost::File,
                ));
            }
            _ if key.contains('.') => {}
            _ => flaws.extend(wrong_value(key, member)),
        }
        if key == "skillOverrides" {
            let wrong = member.members().filter(|it| !keys::SKILL_OVERRIDES.admits(*it));
            flaws.extend(
                wrong.map(|it| Flaw::wrong(it.key(), it, keys::SKILL_OVERRIDES, Cost::File)),
            );
        }
        if COMMAND_OBJECTS.contains(&key) && member.is(JsonType::Object) {
            let needs = [("type", r#"`"type": "command"`"#), ("command", "a `command`")];
            for (_, needed) in needs.iter().filter(|(name, _)| member.get(name).is_none()) {
                flaws.push(Flaw::new(
                    member.key_span(),
                    format!("`{key}` needs {needed}"),
                    Cost::File,
                ));
            }
        }
        if key == "enabledPlugins" {
            let is_wrong =
                |plugin: &Node<'_>| !plugin.is(JsonType::Boolean) && !plugin.is(JsonType::List);
            let wrong =
                |plugin: Node<'_>| Flaw::wrong(plugin.key(), plugin, Shape::Boolean, Cost::File);
            flaws.extend(member.members().filter(is_wrong).map(wrong));
        }
    }
    let inner = keys::members(root).filter(|(_, member)| !member.key().contains('.'));
    flaws.extend(
        inner.filter_map(|(section, it)| wrong_value(&format!("{}.{}", section?, it.key()), it)),
    );
    flaws.extend(version.and_then(|version| mode_too_new(root, version)));
    (hooks, flaws)
}

fn mode_too_new(root: Node<'_>, version: Version) -> Option<Flaw> {
    let mode = root.at("permissions.defaultMode").filter(|mode| mode.as_str() == Some("manual"))?;
    let since = Some(Feature::ManualMode.since()).filter(|since| version < *since)?;
    let cause = format!("the mode `manual` needs Claude Code {since}, and this is {version}");
    Some(Flaw {
        meant: Some(r#""default""#.to_owned()),
        ..Flaw::new(mode.span(), cause, Cost::File)
    })
}

fn wrong_value(path: &str, value: Node<'_>) -> Option<Flaw> {
    let (shape, strictness) = keys::demands(path).filter(|(shape, _)| !shape.admits(value))?;
    let cost = match (strictness, shape) {
        (Strictness::Nullable | Strictness::Lenient, _) if value.is(JsonType::Null) => return None,
        (Strictness::Strict | Strictness::Nullable, _) => Cost::File,
        (Strictness::Lenient, Shape::OneOf(_)) if value.is(JsonType::Text) => Cost::UnknownWord,
        (Strictness::Lenient, _) => Cost::Value,
    };
    Some(Flaw::wrong(path, value, shape, cost))
}
