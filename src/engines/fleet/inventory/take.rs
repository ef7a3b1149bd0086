//! Takes this machine's inventory from the session that applies in every folder.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use strum::VariantArray;

use super::faults::Faults;
use super::model::{Inventory, Item, Kind, VERSION};
use super::{digest, hooks, settings};
use crate::claude::extensions::{ExtensionKind, Listed};
use crate::claude::mcp::Server;
use crate::claude::memory::{MemoryFile, MemoryState};
use crate::claude::permissions::paths::Anchors;
use crate::claude::plugins::{Absence, Plugin, PluginState};
use crate::claude::{LayerKind, Setup};
use crate::diagnose;
use crate::diagnostic::{HostSection, Location};
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::secrets::{Writing, mask_command};
use crate::project::{Checked, Invocation, Machine};
use crate::rules::permissions::defect;
use crate::syntax::front_matter::{Field, FrontMatter};
use crate::system::parallel;

const FILES_PER_THREAD: usize = 32;

/// An item, and the places where a problem with it may be reported.
type Placed = (Item, Vec<Location>);

/// With `Invocation::Interactive`, a program that is not on this process's `PATH` is a fault.
pub fn take(machine: &Machine<'_>, invocation: Invocation) -> Inventory {
    let setup = &Setup::new(&machine.home, None);
    let checked = diagnose::host(machine, invocation);
    let memory: Vec<_> =
        setup.memory().files.iter().filter(|file| file.state != MemoryState::Missing).collect();
    let placed = (guards(setup).into_iter())
        .chain(settings::all(setup))
        .chain(setup.servers().all.iter().map(|found| server(setup, found)))
        .chain(setup.plugins().iter().map(plugin))
        .chain(parallel::map_busy(&setup.extensions(), FILES_PER_THREAD, |listed| {
            extension(setup, listed)
        }))
        .chain(parallel::map_busy(&memory, FILES_PER_THREAD, |file| memory_file(setup, file)))
        .chain(machine.home.folder.markdown_in("output-styles").map(|file| style(setup, file)));
    let mut faults = Faults::new(machine.context, &checked.diagnostics);
    let items = placed.map(|(item, places)| faults.claim(item, places)).collect();
    Inventory {
        version: VERSION,
        items: with_distinct_names(items),
        faults: faults.rest(),
        local_keys: machine.context.config.host.local_keys.clone(),
        unread: unread(machine, checked),
        has_dropped_file: (setup.files())
            .any(|file| !file.document.is_absent() && file.loaded().is_none()),
    }
}

/// The hooks and the permission rules.
pub(super) fn guards(setup: &Setup<'_>) -> Vec<Placed> {
    let hooks = hooks::distinct(setup.declared_hooks()).map(|hook| {
        let item = Item {
            active: setup.hook_disabled_by(hook).is_none(),
            plugin: hook.plugin_root().and_then(|root| plugin_holding(setup, root)),
            ..hooks::item(setup, hook)
        };
        let selectors = hook.matcher.iter().chain(&hook.condition).map(|text| &text.span);
        (item, [&hook.span].into_iter().chain(selectors).map(|span| span.location()).collect())
    });
    let anchors = Anchors::of(setup);
    let rules = setup.files().flat_map(|file| &file.rules).map(|rule| {
        let active = setup.rules_disabled_by(rule.layer).is_none()
            && defect(setup, &anchors, rule).is_none_or(|defect| !defect.certain);
        (Item { active, ..super::rules::item(setup.context(), rule) }, vec![rule.span.location()])
    });
    hooks.chain(rules).collect()
}

fn plugin_holding(setup: &Setup<'_>, path: &Path) -> Option<String> {
    let holds_it =
        |plugin: &&Plugin| plugin.loaded().is_some_and(|its| path.starts_with(&its.root));
    setup.plugins().iter().find(holds_it).map(|plugin| plugin.id.clone())
}

fn server(setup: &Setup<'_>, server: &Server) -> Placed {
    let starts = match &server.launch {
        Some(launch) => {
            let program = mask_command(&name_of(Path::new(&launch.command)));
            launch.texts().skip(1).fold(program, |line, word| line + " " + word)
        }
        None => server.templates.first().map(|url| url.value.clone()).unwrap_or_default(),
    };
    let starts = digest::comparable(setup.context(), &starts, Writing::Setting);
    let item = Item {
        active: server.is_started(),
        plugin: server.plugin_root.as_ref().and_then(|root| plugin_holding(setup, root)),
        ..Item::new(Kind::Server, &server.name, digest::of(&starts))
    };
    let launch = server.launch.iter().map(|launch| launch.span.location());
    (item, launch.chain([server.span.location()]).collect())
}

fn plugin(plugin: &Plugin) -> Placed {
    let version = plugin.present().and_then(|contents| contents.manifest.at("version")?.as_str());
    let item = Item {
        active: plugin.loaded().is_some()
            || matches!(plugin.state, PluginState::Absent(Absence::Unrecorded)),
        text: version.map(|version| Redacted::from(version).into()),
        ..Item::new(Kind::Plugin, &plugin.id, digest::of(version.unwrap_or_default()))
    };
    (item, plugin.switch.iter().map(|(_, span)| span.location()).collect())
}

fn extension(setup: &Setup<'_>, listed: &Listed<'_>) -> Placed {
    let (extension, path) = (listed.extension, listed.extension.path());
    let kind = match extension.kind {
        ExtensionKind::Skill => Kind::Skill,
        ExtensionKind::Agent => Kind::Agent,
        ExtensionKind::Command => Kind::Command,
    };
    // A plugin's version stands for its other files.
    let is_own_skill = kind == Kind::Skill && extension.layer != LayerKind::Plugin;
    let digest_of = if is_own_skill { digest::of_skill } else { digest::of_file };
    let item = Item {
        active: listed.is_active(),
        plugin: plugin_holding(setup, path).filter(|_| extension.layer == LayerKind::Plugin),
        ..Item::new(kind, &extension.name, digest_of(setup.context(), path))
    };
    (item, vec![Location::of_file(path)])
}

fn memory_file(setup: &Setup<'_>, file: &MemoryFile) -> Placed {
    let context = setup.context();
    // An import is found from the real place of the file that holds it, which differs by machine.
    let name = match (&file.imported_by, file.path.strip_prefix(&setup.home.managed_folder)) {
        (Some(import), _) => format!("@{}", digest::portable(context, &import.value)),
        (None, Ok(inside)) => format!("managed {}", inside.display()),
        (None, Err(_)) => digest::portable_path(context, &file.path).replace("~/.claude/", ""),
    };
    let item = Item {
        active: matches!(file.state, MemoryState::Loaded | MemoryState::OnDemand),
        ..Item::new(Kind::Memory, name, digest::of_file(context, &file.path))
    };
    (item, vec![Location::of_file(&file.path)])
}

/// Any project can choose it, so it counts whichever style the user's settings name.
fn style(setup: &Setup<'_>, file: &Path) -> Placed {
    let front_matter =
        FrontMatter::read(&digest::text_of(&setup.context().files, file).unwrap_or_default());
    let name =
        front_matter.get("name").map_or_else(|| name_of(&file.with_extension("")), Field::text);
    let item = Item::new(Kind::Style, name, digest::of_file(setup.context(), file));
    (item, vec![Location::of_file(file)])
}

/// Sorted. A rule that stands twice counts once; of other items with one name, the second is `name #2`.
pub(super) fn with_distinct_names(mut items: Vec<Item>) -> Vec<Item> {
    items.sort_by(|a, b| (a.key(), !a.active, &a.digest).cmp(&(b.key(), !b.active, &b.digest)));
    let mut rules = HashSet::new();
    items.retain(|item| item.kind != Kind::Rule || rules.insert(item.name.clone()));
    for namesakes in items.chunk_by_mut(|a, b| a.key() == b.key()) {
        for (number, item) in (1..).zip(namesakes).skip(1) {
            item.name = format!("{} #{number}", item.name);
        }
    }
    items
}

fn unread(machine: &Machine<'_>, checked: &Checked) -> BTreeMap<Kind, String> {
    const IN_FOLDERS: &[Kind] = &[
        Kind::Server,
        Kind::Plugin,
        Kind::Skill,
        Kind::Agent,
        Kind::Command,
        Kind::Memory,
        Kind::Style,
    ];
    let in_state = machine.home.state().err();
    let in_files = checked.errors.iter().filter(|(_, error)| Some(error) != in_state);
    let in_files = in_files.map(|(section, error)| match section {
        HostSection::Settings => (Kind::VARIANTS, error),
        HostSection::Hooks => (&[Kind::Hook][..], error),
        _ => (IN_FOLDERS, error),
    });
    let mut unread = BTreeMap::new();
    for (kinds, error) in in_files.chain(in_state.map(|error| (&[Kind::Server][..], error))) {
        for kind in kinds.iter().filter(|kind| **kind != Kind::Unknown) {
            unread
                .entry(*kind)
                .or_insert_with(|| digest::portable(machine.context, &error.to_string()));
        }
    }
    unread
}
