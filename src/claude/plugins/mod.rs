//! Plugins: which are enabled, and whether each is on this machine.

mod contents;
mod marketplace;
mod records;

use std::collections::HashSet;
use std::sync::Arc;

pub use self::contents::Contents;
pub use self::marketplace::{Marketplace, PluginSource};
pub use self::records::{Absence, Records};
use super::home::Home;
use super::origin::LayerKind;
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
}

/// `switches` are the members of every `enabledPlugins`, strongest first.
pub(super) fn resolve<'a>(
    home: &'a Home<'a>,
    switches: impl Iterator<Item = (LayerKind, Node<'a>)>,
) -> Vec<Plugin> {
    let records = home.plugin_records();
    let mut seen = HashSet::new();
    let switched = |(layer, switch): (LayerKind, Node<'_>)| {
        let id = switch.key();
        let state = match switch.as_bool() {
            Some(false) => PluginState::Off,
            _ => contents(home, id).map_or_else(PluginState::Absent, PluginState::Present),
        };
        Plugin { id: id.to_owned(), switch: Some((layer, switch.key_span())), state }
    };
    let mut plugins: Vec<_> =
        switches.filter(|(_, switch)| seen.insert(switch.key())).map(switched).collect();
    let never_switched = records.installed_ids().filter(|id| !seen.contains(id));
    plugins.extend(never_switched.map(|id| Plugin {
        id: id.to_owned(),
        switch: None,
        state: PluginState::Off,
    }));
    plugins
}

/// What the plugin `id` brings, whether or not it is switched on.
pub fn contents(home: &Home<'_>, id: &str) -> Result<Arc<Contents>, Absence> {
    let root = home.plugin_records().locate(home.context, id)?;
    Ok(home.plugin(id.split('@').next().unwrap_or(id), &root))
}
