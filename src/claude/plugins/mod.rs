//! Plugins: which are enabled, and whether each is on this machine and loads.

mod contents;
mod manifest;
mod marketplace;
mod policy;
mod records;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

pub use self::contents::Contents;
pub use self::marketplace::{Marketplace, PluginSource};
pub use self::records::{Absence, Records};
use super::facts::extensions::IN_SKILLS;
use super::home::Home;
use super::origin::{LayerKind, Sourced, Switch};
use crate::model::path::name_of;
use crate::syntax::json::Node;
use crate::syntax::source::Span;

pub struct Plugin {
    /// `name@marketplace`.
    pub id: String,
    /// The strongest layer that switches it on or off, and the place.
    pub switch: Option<(LayerKind, Span)>,
    pub state: PluginState,
}

pub enum PluginState {
    Off,
    Absent(Absence),
    /// A switch or a list of marketplaces keeps it out.
    Barred(Switch),
    /// It depends on this plugin, which does not load.
    Needs(Sourced<String>),
    Present(Arc<Contents>),
}

impl Plugin {
    pub fn present(&self) -> Option<&Contents> {
        match &self.state {
            PluginState::Present(contents) => Some(contents),
            _ => None,
        }
    }

    pub fn loaded(&self) -> Option<&Contents> {
        self.present().filter(|contents| contents.loads())
    }

    fn marketplace(&self) -> &str {
        self.id.split_once('@').map_or("", |(_, market)| market)
    }
}

/// What a session's settings and folders say about plugins.
pub(super) struct Choices<'a> {
    pub home: &'a Home<'a>,
    /// The members of every `enabledPlugins`, strongest first.
    pub switches: Vec<(LayerKind, Node<'a>)>,
    /// The plugins under `skills/`, strongest first.
    pub in_skills: Vec<&'a Path>,
    pub in_skills_disabled_by: Option<Switch>,
    /// The folders that count as this project.
    pub project: Vec<&'a Path>,
    pub allowed: Option<Node<'a>>,
    pub blocked: Option<Node<'a>>,
}

pub(super) fn resolve(choices: &Choices<'_>) -> Vec<Plugin> {
    let (home, records) = (choices.home, choices.home.plugin_records());
    let mut plugins = in_skills(choices);
    let mut seen = HashSet::new();
    plugins.retain(|plugin| seen.insert(plugin.id.clone()));
    for (layer, switch) in
        choices.switches.iter().filter(|(_, it)| seen.insert(it.key().to_owned()))
    {
        let id = switch.key();
        // For the user's own switch, Claude Code adds the record by itself.
        let elsewhere =
            records.other_project(id, &choices.project).filter(|_| layer.is_in_project());
        let state = match (switch.as_bool(), elsewhere) {
            (Some(false), _) => PluginState::Off,
            (_, Some(project)) => PluginState::Absent(Absence::OtherProject(project)),
            _ => contents(home, id).map_or_else(PluginState::Absent, PluginState::Present),
        };
        plugins.push(Plugin {
            id: id.to_owned(),
            switch: Some((*layer, switch.key_span())),
            state,
        });
    }
    for plugin in plugins.iter_mut().filter(|plugin| plugin.present().is_some()) {
        let source = records.source_of(plugin.marketplace());
        if let Some(list) = policy::barring(choices.allowed, choices.blocked, source) {
            plugin.state = PluginState::Barred(list.into());
        }
    }
    drop_dependants(&mut plugins);
    let never_switched = records.installed_ids().filter(|id| !seen.contains(*id));
    plugins.extend(never_switched.map(|id| Plugin {
        id: id.to_owned(),
        switch: None,
        state: PluginState::Off,
    }));
    plugins
}

/// These need no record and no switch.
fn in_skills(choices: &Choices<'_>) -> Vec<Plugin> {
    let plugin = |root: &&Path| {
        let contents = choices.home.plugin(&name_of(root), root, || None);
        let id = format!("{}@{IN_SKILLS}", contents.name);
        let switch = choices.switches.iter().find(|(_, switch)| switch.key() == id);
        let choice = switch.map(|it| it.1).or(contents.manifest.at("defaultEnabled"));
        let is_off = choice.and_then(Node::as_bool) == Some(false);
        Plugin {
            id,
            switch: switch.map(|(layer, switch)| (*layer, switch.key_span())),
            state: match &choices.in_skills_disabled_by {
                _ if is_off => PluginState::Off,
                Some(switch) => PluginState::Barred(switch.clone()),
                None => PluginState::Present(contents),
            },
        }
    };
    choices.in_skills.iter().map(plugin).collect()
}

/// A plugin loads only if each of its dependencies does.
fn drop_dependants(plugins: &mut [Plugin]) {
    let unmet = |plugins: &[Plugin], plugin: &Plugin| {
        let may_load = |it: &Plugin| {
            it.loaded().is_some() || matches!(it.state, PluginState::Absent(Absence::Unrecorded))
        };
        let mut needed = plugin.loaded()?.dependencies(plugin.marketplace());
        needed.find(|id| !plugins.iter().any(|other| other.id == id.value && may_load(other)))
    };
    while let Some((place, needed)) =
        (0..plugins.len()).find_map(|at| Some((at, unmet(plugins, &plugins[at])?)))
    {
        plugins[place].state = PluginState::Needs(needed);
    }
}

/// What the plugin `id` brings, whether or not it is switched on.
pub fn contents(home: &Home<'_>, id: &str) -> Result<Arc<Contents>, Absence> {
    let records = home.plugin_records();
    let root = records.locate(home.context, id)?;
    Ok(home
        .plugin(id.split('@').next().unwrap_or(id), &root, || records.entry_of(home.context, id)))
}
