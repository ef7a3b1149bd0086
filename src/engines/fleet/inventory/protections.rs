//! Deny rules and blocking hooks, and whether one that went is still there in other words.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::model::{Item, Kind};
use super::take::{guards, with_distinct_names};
use super::{hooks, rules};
use crate::claude::hooks::matcher::Matcher;
use crate::claude::hooks::{Hook, Owner};
use crate::claude::permissions::call::{Call, FilePath, Input};
use crate::claude::permissions::line::CommandLine;
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::pattern::Pattern;
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::claude::{self, LayerKind, Setup};
use crate::syntax::json::Node;

/// Stands for a wildcard's text. Only another wildcard can match it.
const ANY_TEXT: &str = "\u{e000}";

/// Those that are in effect, which is much less work than `take`.
pub fn protections(setup: &Setup<'_>) -> BTreeSet<(Kind, String)> {
    names(guards(setup).into_iter().map(|(item, _)| item).collect())
}

/// Those that some version of `settings.json` declares, and its plugins.
pub fn protections_in(setup: &Setup<'_>, root: Node<'_>) -> BTreeSet<(Kind, String)> {
    let declared = PermissionRule::all_in(LayerKind::User, root);
    let mut items: Vec<_> =
        declared.iter().map(|rule| rules::item(setup.context(), rule)).collect();
    if root.is_true_at("disableAllHooks") {
        return names(items);
    }
    let read = |table| claude::hooks::read(table, LayerKind::User, &Owner::Settings, &mut vec![]);
    let declared = root.get("hooks").map(read).unwrap_or_default();
    let named = |hook| hooks::without_digest(setup, hook, &hooks::matcher(hook));
    items.extend(hooks::distinct(declared.iter()).map(named));
    let switches = root.get("enabledPlugins").into_iter().flat_map(Node::members);
    let plugins = switches.filter(|switch| switch.as_bool() != Some(false));
    let mut names = names(items);
    names.extend(plugins.map(|switch| (Kind::Plugin, switch.key().to_owned())));
    names
}

fn names(items: Vec<Item>) -> BTreeSet<(Kind, String)> {
    let protecting = with_distinct_names(items).into_iter().filter(|it| it.protects && it.active);
    protecting.map(|item| (item.kind, item.name)).collect()
}

/// Whether every call that the deny rule `text` matched is still denied.
pub fn still_denies(setup: &Setup<'_>, text: &str) -> bool {
    let Ok(pattern) = Pattern::of_rule(&rules::spelling(text), Behavior::Deny) else {
        return false;
    };
    let anchors = Anchors::of(setup);
    edges(&anchors, &pattern).into_iter().all(|input| {
        let call = Call { tool: pattern.tool.clone(), input };
        let (spellings, mut all) = (call.spellings(), setup.rules());
        all.any(|rule| rule.behavior == Behavior::Deny && rule.touches(&anchors, &call, &spellings))
    })
}

/// What `pattern` matches with each wildcard as much and as little as it can be.
fn edges(anchors: &Anchors, pattern: &Pattern) -> Vec<Input> {
    let Some(specifier) = &pattern.specifier else { return vec![Input::Nothing] };
    let filled = |text: &str| text.replace('*', ANY_TEXT);
    match &*pattern.tool {
        "Bash" => [filled(specifier), specifier.replace('*', "").trim_end().to_owned()]
            .map(|line| Input::Command(CommandLine::parse(&line)))
            .into(),
        "Read" | "Edit" => {
            let (base, glob) = anchors.split(specifier, LayerKind::User);
            // As in gitignore, a name without a folder matches at any depth.
            let spreads = !glob.trim_end_matches("/**").contains('/');
            let glob = if spreads { format!("**/{glob}") } else { glob.to_owned() };
            let shallow = glob.replace("**/", "").replace("**", ANY_TEXT);
            let file = |path: String| {
                let written: PathBuf = base.join(path.trim_start_matches('/'));
                Input::File(FilePath { real: written.clone(), written })
            };
            [filled(&glob.replace("**", "*/*")), filled(&shallow)].map(file).into()
        }
        "WebFetch" => {
            vec![Input::Host(filled(specifier.trim_start_matches("domain:")).to_lowercase())]
        }
        _ => vec![Input::Name(filled(specifier))],
    }
}

/// Whether the hook with this item's `name` and `digest` can still block all that it could: with a
/// wider matcher, in several groups, or from a script that has only another name.
pub fn still_guards(setup: &Setup<'_>, name: &str, digest: &str) -> bool {
    let Some((runs, event, matcher)) = hooks::parts_of(name) else { return false };
    let has_script = |hook: &Hook| {
        let code = hooks::own_code(setup, hook);
        code.is_some_and(|code| {
            code.scripts.iter().any(|script| setup.context().files.is_present(script))
        })
    };
    let is_heir = |hook: &&Hook| {
        let item = hooks::item_under(setup, hook, matcher);
        match hooks::parts_of(&item.name).is_some_and(|(its, ..)| its == runs) {
            // A name such as `jq` says little, and the first of a name does not stand in for `#2`.
            true => item.name == name && (item.digest == digest || has_script(hook)),
            false => item.digest == digest && has_script(hook),
        }
    };
    let rivals = setup.standing_hooks().filter(|it| it.can_block() && it.event.name == event);
    let heirs: Vec<_> = rivals.filter(is_heir).map(hooks::matcher).collect();
    let selects = |heir: &String, wanted: &str| {
        let is_a_name = matches!(Matcher::parse(wanted), Matcher::Words(_));
        // A long matcher is cut in an item's name.
        let is_it =
            |own: &str| wanted.strip_suffix('…').map_or(own == wanted, |it| own.starts_with(it));
        heir.is_empty()
            || heir.split('|').any(is_it)
            || is_a_name && Matcher::parse(heir).selects(wanted) == Some(true)
    };
    matcher.split('|').all(|wanted| heirs.iter().any(|heir| selects(heir, wanted)))
}
