//! What is in force in a session, once its settings and variables have turned things off.

use super::extensions::{self, Extension, ExtensionKind, Listed};
use super::facts::LONGEST_DESCRIPTION;
use super::facts::switches::{self, NO_AUTO_MEMORY, Part, SWITCHES, Spared, Trigger};
use super::folder::ConfigFolder;
use super::hooks::Hook;
use super::origin::{LayerKind, Switch};
use super::plugins::Plugin;
use super::session::Session;
use super::url_pattern::matches_url;
use crate::syntax::json::{JsonType, Node};

impl Session<'_> {
    pub fn hooks(&self) -> impl Iterator<Item = &Hook> {
        self.declared_hooks().filter(|hook| self.hook_disabled_by(hook).is_none())
    }

    /// Those that run whichever skill or agent is in use.
    pub fn standing_hooks(&self) -> impl Iterator<Item = &Hook> {
        self.hooks_in_files().filter(|hook| self.hook_disabled_by(hook).is_none())
    }

    /// The agent that the `agent` setting makes every session run as.
    pub fn main_agent(&self) -> Option<&Extension> {
        let wanted = self.setting("agent")?.as_str()?;
        let active = self.extensions().into_iter().filter(Listed::is_active).map(|it| it.extension);
        let mut agents = active.filter(|it| it.kind == ExtensionKind::Agent);
        agents.find(|agent| agent.name == wanted || agent.name.rsplit(':').next() == Some(wanted))
    }

    /// Every skill, agent and command, each with what hides it.
    pub fn extensions(&self) -> Vec<Listed<'_>> {
        let in_plugins = self
            .plugins()
            .iter()
            .filter_map(Plugin::loaded)
            .map(|plugin| self.extensions_of(plugin));
        let all = self.folders().map(ConfigFolder::extensions).chain(in_plugins);
        let all = all.flat_map(|extensions| &extensions.found);
        extensions::list(&self.context().files, all, |it| self.extension_disabled_by(it))
    }
    /// The switch that turns off this `part` of `layer`, if one does.
    pub fn disabled_by(&self, part: Part, layer: LayerKind) -> Option<Switch> {
        if part == Part::Hooks
            && let Some(switch) = self.all_hooks_disabled_by(layer)
        {
            return Some(switch.into());
        }
        // Set to 0, the variable beats the setting.
        let is_forced =
            |name: &str| name == "autoMemoryEnabled" && self.variable(NO_AUTO_MEMORY).is_some();
        let is_spared = |spared| match layer {
            LayerKind::Managed => matches!(spared, Spared::Managed | Spared::ManagedAndPlugins),
            LayerKind::Plugin => matches!(spared, Spared::Plugins | Spared::ManagedAndPlugins),
            _ => false,
        };
        let mut switches = SWITCHES.iter().filter(|(name, _, parts, spared)| {
            parts.contains(&part) && !is_spared(*spared) && !is_forced(name)
        });
        switches.find_map(|(name, trigger, ..)| self.triggered(name, *trigger))
    }

    fn triggered(&self, name: &'static str, trigger: Trigger) -> Option<Switch> {
        let setting = match trigger {
            Trigger::On => self.switch(name),
            Trigger::Off => self.setting(name).filter(|it| it.as_bool() == Some(false)),
            Trigger::Listing(word) => self.setting(name).filter(|it| match it.json_type() {
                JsonType::List => it.strings().any(|listed| listed == word),
                _ => it.as_bool() != Some(false),
            }),
            Trigger::Variable { in_project } => {
                let files =
                    self.values("env").filter(|(it, _)| in_project || !it.kind.is_in_project());
                let Some(value) = files.filter_map(|(_, env)| env.get(name)).next() else {
                    let is_on = switches::is_on(self.context().var(name)?.to_str()?);
                    return is_on.then(|| Switch { name: name.to_owned(), span: None });
                };
                Some(value).filter(|it| switches::is_on(it.as_str().unwrap_or(it.raw())))
            }
        };
        setting.map(Switch::from)
    }

    fn all_hooks_disabled_by(&self, layer: LayerKind) -> Option<Node<'_>> {
        let is_on = |value: &Node<'_>| value.as_bool() == Some(true);
        let of = |kind| {
            let mut values = self.values("disableAllHooks");
            values.find(|(file, _)| file.kind == kind).map(|(_, value)| value)
        };
        let by_others = || {
            let by_repository = of(LayerKind::Local).or_else(|| of(LayerKind::Project));
            // A repository cannot turn on again what the user turned off.
            let mut switches = by_repository.into_iter().chain(of(LayerKind::User));
            switches.find(is_on).filter(|_| layer != LayerKind::Managed)
        };
        of(LayerKind::Managed).filter(is_on).or_else(by_others)
    }

    pub fn hook_disabled_by(&self, hook: &Hook) -> Option<Switch> {
        self.disabled_by(Part::Hooks, hook.layer).or_else(|| {
            let binds = |kind| hook.layer != LayerKind::Managed || kind == LayerKind::Managed;
            let lists = (hook.handler == "http").then(|| self.values("allowedHttpHookUrls"))?;
            let lists: Vec<_> = lists.filter(|(file, _)| binds(file.kind)).map(|it| it.1).collect();
            let mut patterns = lists.iter().flat_map(|list| list.strings());
            let is_allowed = patterns.any(|pattern| matches_url(pattern, &hook.target));
            lists.first().filter(|_| !is_allowed).map(|list| Switch::from(*list))
        })
    }

    fn extension_disabled_by(&self, extension: &Extension) -> Option<Switch> {
        let part = match extension.kind {
            ExtensionKind::Skill => Part::Skills,
            ExtensionKind::Agent => Part::Agents,
            ExtensionKind::Command => Part::Commands,
        };
        self.disabled_by(part, extension.layer).or_else(|| {
            let (list, value) = self.override_of(extension)?;
            (value == "off").then(|| list.into())
        })
    }

    /// The `skillOverrides` that names `skill`, and what it says.
    pub fn override_of(&self, skill: &Extension) -> Option<(Node<'_>, &str)> {
        let is_reached = skill.kind != ExtensionKind::Agent && skill.layer != LayerKind::Plugin;
        let mut lists = self.values("skillOverrides").filter(|_| is_reached);
        lists.find_map(|(_, list)| Some((list, list.get(&skill.name)?.as_str()?)))
    }

    /// The characters of its description that Claude Code lists for the model.
    pub fn listed_length(&self, extension: &Extension) -> usize {
        match self.override_of(extension) {
            _ if extension.kind == ExtensionKind::Agent => extension.description_length(),
            Some((_, "name-only" | "user-invocable-only")) => 0,
            _ if extension.is_hidden_from_the_model() => 0,
            _ => extension.description_length().min(LONGEST_DESCRIPTION),
        }
    }

    /// The switch that leaves `tool` out of the session, if one does.
    pub fn tool_disabled_by(&self, tool: &str) -> Option<Switch> {
        let mut keys = switches::WITHOUT_TOOL.iter().filter(|(.., lost)| *lost == tool);
        let setting = keys.find_map(|(key, value, _)| {
            self.setting(key).filter(|it| it.as_bool() == Some(*value))
        });
        setting.map(Switch::from).or_else(|| {
            let simple = self.triggered(switches::SIMPLE, Trigger::Variable { in_project: false });
            simple.filter(|_| !switches::SIMPLE_TOOLS.contains(&tool))
        })
    }
}
