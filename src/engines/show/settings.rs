//! The settings files of a session, and the value that wins for each key.

use std::collections::BTreeSet;

use super::report::{LayerFile, LoadState, Overridden, Setting};
use crate::claude::document::ConfigFile;
use crate::claude::facts::MODEL_VARIABLE;
use crate::claude::facts::keys;
use crate::claude::plugins::Plugin;
use crate::claude::secrecy::ScriptFinder;
use crate::claude::state::StateFile;
use crate::claude::{Layer, LayerKind, Setup, secrecy};
use crate::syntax::json::{JsonType, Node};

pub fn layers(setup: &Setup<'_>) -> Vec<LayerFile> {
    let of_settings = |Layer { file, is_read }: &Layer| {
        let state = match file.document {
            ConfigFile::Absent => LoadState::Absent,
            _ if !is_read => LoadState::NotRead,
            ConfigFile::Unreadable(_) => LoadState::Unreadable,
            _ if file.loaded().is_none() => LoadState::Dropped,
            _ => LoadState::Loaded,
        };
        LayerFile { layer: file.kind, path: (&file.path).into(), state }
    };
    let plugins = setup.plugins().iter().filter_map(Plugin::present).map(|plugin| {
        let state = if plugin.loads() { LoadState::Loaded } else { LoadState::Dropped };
        LayerFile { layer: LayerKind::Plugin, path: (&plugin.root).into(), state }
    });
    let path = StateFile::path(setup.context());
    let state = match setup.home.state() {
        Err(_) => LoadState::Unreadable,
        Ok(_) if setup.context().files.presence(&path).may_be_there() => LoadState::Loaded,
        Ok(_) => LoadState::Absent,
    };
    let remembered = LayerFile { layer: LayerKind::User, path: path.into(), state };
    plugins.chain([remembered]).chain(setup.layers().iter().map(of_settings)).collect()
}

fn is_scalar(value: Node<'_>) -> bool {
    matches!(value.json_type(), JsonType::Text | JsonType::Number | JsonType::Boolean)
}

pub fn winning(setup: &Setup<'_>) -> Vec<Setting> {
    let mut known = BTreeSet::new();
    for member in setup.files().filter_map(|file| file.loaded()).flat_map(Node::members) {
        let key = member.key();
        if key == "env" || keys::SECTIONS.contains(&key) {
            known.extend(member.members().map(|inner| (Some(key), inner.key())));
        } else if !key.starts_with('$') && !key.contains('.') {
            known.insert((None, key));
        }
    }
    // A key that looks like a token may be a value that was pasted in the wrong place.
    known.retain(|(_, key)| secrecy::is_a_name(key));
    known.into_iter().filter_map(|(section, key)| setting(setup, section, key)).collect()
}

fn setting(setup: &Setup<'_>, section: Option<&str>, key: &str) -> Option<Setting> {
    let path = section.map_or_else(|| key.to_owned(), |section| format!("{section}.{key}"));
    let keys: Vec<_> = section.into_iter().chain([key]).collect();
    let shown = |value: Node<'_>| {
        let scripts = ScriptFinder::new(setup.context(), value.span().path());
        secrecy::shown_value(&keys, &value.to_value(), Some(&scripts))
    };
    let mut values = setup.values(&path).filter(|(_, value)| is_scalar(*value));
    let (file, value) = values.next()?;
    let is_beaten =
        path == "model" && setup.variable(MODEL_VARIABLE).is_some_and(|it| !it.is_empty());
    Some(Setting {
        key: path.clone(),
        beaten_by: is_beaten.then_some(MODEL_VARIABLE),
        value: shown(value),
        layer: file.kind,
        path: (&file.path).into(),
        line: value.key_span().line(),
        overrides: values
            .map(|(file, value)| Overridden { value: shown(value), layer: file.kind })
            .collect(),
    })
}
