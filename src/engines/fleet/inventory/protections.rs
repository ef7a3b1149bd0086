//! Deny rules and blocking hooks, and whether one that went is still there in other words.

use std::collections::BTreeSet;

use super::model::HookId;
use super::model::{Item, Kind};
use super::take::{guards, with_distinct_names};
use super::{hooks, rules};
use crate::claude::hooks::matcher::Matcher;
use crate::claude::hooks::{Hook, Owner};
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::pattern::Pattern;
use crate::claude::permissions::samples;
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::claude::{self, LayerKind, Setup};
use crate::syntax::json::Node;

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
    let denying = || setup.rules().filter(|rule| rule.behavior == Behavior::Deny);
    let samples = samples::at_edges(&anchors, &pattern, LayerKind::User, Behavior::Deny);
    samples.iter().all(|sample| denying().any(|rule| sample.is_touched_by(&anchors, rule)))
}

/// Whether the hook with this item's `name` and `digest` can still block all that it could: with a
/// wider matcher, in several groups, or from a script that has only another name.
pub fn still_guards(setup: &Setup<'_>, id: &HookId, name: &str, digest: &str) -> bool {
    let HookId { runs, event, matcher } = id;
    let has_script = |hook: &Hook| {
        let code = hooks::own_code(setup, hook);
        code.is_some_and(|code| {
            code.scripts.iter().any(|script| setup.context().files.is_present(script))
        })
    };
    let is_heir = |hook: &&Hook| {
        let item = hooks::item_under(setup, hook, matcher);
        if item.hook.is_some_and(|its| its.runs == *runs) {
            // A name such as `jq` says little, and the first of a name does not stand in for `#2`.
            return item.name == name && (item.digest == digest || has_script(hook));
        }
        item.digest == digest && has_script(hook)
    };
    let rivals = setup.standing_hooks().filter(|it| it.can_block() && it.event.name == event);
    let heirs: Vec<_> = rivals.filter(is_heir).map(hooks::matcher).collect();
    let selects = |heir: &String, wanted: &str| {
        let is_a_name = matches!(Matcher::parse(wanted), Matcher::Words(_));
        let is_it =
            |own: &str| wanted.split_once('…').map_or(own == wanted, |(it, _)| own.starts_with(it));
        heir.is_empty()
            || heir.split('|').any(is_it)
            || is_a_name && Matcher::parse(heir).selects(wanted) == Some(true)
    };
    matcher.split('|').all(|wanted| heirs.iter().any(|heir| selects(heir, wanted)))
}
