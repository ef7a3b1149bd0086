//! The values of a `plugin.json` that lose its whole plugin.

use std::path::Path;

use serde_json::Value;

use crate::claude::document::{Cost, Flaw};
use crate::claude::facts::extensions::OPTION_TYPES;
use crate::claude::facts::extensions::{ENTRY_PARTS, MANIFEST_KEYS, OPTION_KEYS, PLUGIN_PATH_KEYS};
use crate::claude::inventory::AuthoredFiles;
use crate::syntax::json::JsonType;
use crate::syntax::json::Node;
use crate::system::files::Files;

/// `root` is the plugin's folder.
pub fn flaws(files: &Files, root: &Path, manifest: Node<'_>) -> Vec<Flaw> {
    let wrong = MANIFEST_KEYS.into_iter().filter_map(|(key, shape)| {
        let value = manifest.get(key).filter(|value| !shape.admits(*value))?;
        let meant =
            value.as_f64().filter(|_| key == "version").map(|_| format!("\"{}\"", value.raw()));
        Some(Flaw { meant, ..Flaw::wrong(key, value, shape, Cost::File) })
    });
    let options =
        manifest.get("userConfig").into_iter().flat_map(Node::members).filter_map(|option| {
            if let Some(kind) = option.get("type").filter(|it| !OPTION_TYPES.admits(*it)) {
                return Some(Flaw::wrong("type", kind, OPTION_TYPES, Cost::File));
            }
            let key = OPTION_KEYS.iter().find(|key| option.get(key).is_none())?;
            Some(Flaw::new(option.key_span(), format!("this option needs a `{key}`"), Cost::File))
        });
    let paths = PLUGIN_PATH_KEYS.iter().flat_map(|key| {
        let value = manifest.get(key);
        entries(value).filter_map(move |path| of_path(files, root, value?, path))
    });
    of_name(manifest).into_iter().chain(wrong).chain(options).chain(paths).collect()
}

/// A value, or its items.
pub fn entries(value: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    value.into_iter().flat_map(|value| value.items().chain([value]))
}

fn of_name(manifest: Node<'_>) -> Option<Flaw> {
    let Some(name) = manifest.get("name") else {
        let place = manifest.members().next().map_or_else(|| manifest.span(), Node::key_span);
        return Some(Flaw::new(place, "a plugin's manifest needs a `name`", Cost::File));
    };
    name.as_str().filter(|it| it.is_empty() || it.contains(' '))?;
    Some(Flaw::new(name.span(), "a plugin's `name` must be one word", Cost::File))
}

/// `path` is `value` itself, or one of its items.
fn of_path(files: &Files, root: &Path, value: Node<'_>, path: Node<'_>) -> Option<Flaw> {
    let is_listed_object = path.is(JsonType::Object) && value.is(JsonType::List);
    if is_listed_object && !["hooks", "mcpServers"].contains(&value.key()) {
        return Some(Flaw::new(
            path.span(),
            format!("each entry of `{}` must be a path", value.key()),
            Cost::File,
        ));
    }
    let text = path.as_str()?;
    if !text.starts_with("./") && text != "." && !text.contains("://") {
        let cause = "a path in a plugin's manifest must start with ./";
        let meant = Some(Value::from(format!("./{text}")).to_string());
        return Some(Flaw { meant, ..Flaw::new(path.span(), cause, Cost::File) });
    }
    if value.key() != "agents" || text.ends_with(".md") {
        return None;
    }
    let folder: std::path::PathBuf = Path::new(text).components().skip(1).collect();
    let agents = AuthoredFiles::of_entry(files, root, &folder).markdown;
    let inside = agents.iter().filter_map(|agent| agent.path.strip_prefix(root).ok()?.to_str());
    let listed: Vec<_> = inside.map(|it| Value::from(format!("./{it}")).to_string()).collect();
    let list = if value.as_str().is_some() {
        format!("[{}]", listed.join(", "))
    } else {
        listed.join(", ")
    };
    let cause = "`agents` in a plugin's manifest must name .md files, not a folder";
    Some(Flaw {
        meant: (!listed.is_empty()).then_some(list),
        ..Flaw::new(path.span(), cause, Cost::File)
    })
}

/// The flaw of a marketplace's `entry` whose plugin has a manifest of its own.
pub fn conflict(entry: Node<'_>) -> Option<Flaw> {
    let strict = entry.get("strict").filter(|strict| strict.as_bool() == Some(false))?;
    let part = ENTRY_PARTS.iter().find(|key| entry.get(key).is_some())?;
    let cause = format!(
        "with `strict` false, an entry that has `{part}` cannot stand beside a plugin.json"
    );
    Some(Flaw { meant: Some("true".to_owned()), ..Flaw::new(strict.span(), cause, Cost::File) })
}
