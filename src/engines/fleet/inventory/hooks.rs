//! Hooks as items. However its path is spelt, a hook is known by its script, its event and its matcher.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::model::HookId;
use super::model::{Item, Kind};
use super::scripts::OwnCode;
use super::{digest, rules};
use crate::claude::Setup;
use crate::claude::facts::events::Matched;
use crate::claude::facts::tools;
use crate::claude::hooks::matcher::Matcher;
use crate::claude::hooks::{Hook, Owner};
use crate::claude::launch::Launch;
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::secrets::{MASK, Writing, mask_command, mask_tokens, without_secrets};
use crate::model::text::shortened;
use crate::syntax::shell::{Statement, Word, interpreters};

/// Claude Code runs equal hooks once, so each stands once.
pub fn distinct<'a>(hooks: impl Iterator<Item = &'a Hook>) -> impl Iterator<Item = &'a Hook> {
    let mut seen = HashSet::new();
    hooks.filter(move |hook| seen.insert((hook.identity(), matcher(hook))))
}

pub fn item(setup: &Setup<'_>, hook: &Hook) -> Item {
    item_under(setup, hook, &matcher(hook))
}

/// What its item would be with this `matcher`.
pub fn item_under(setup: &Setup<'_>, hook: &Hook, matcher: &str) -> Item {
    let condition = rules::spelling(hook.condition_text().unwrap_or_default());
    let timeout = hook.timeout.as_ref().map(|timeout| timeout.value).unwrap_or_default();
    let essence = [
        hook.handler.to_owned(),
        own_code(setup, hook)
            .map_or_else(|| prompt(hook), |code| code.essence(&setup.context().files)),
        without_secrets(matcher, Writing::Code),
        digest::comparable(setup.context(), &condition, Writing::Setting),
        format!("{timeout} {} {}", hook.is_async, hook.blocks_on_failure),
    ];
    Item { digest: digest::of(&essence.join("\n")), ..without_digest(setup, hook, matcher) }
}

/// This reads no script.
pub fn without_digest(setup: &Setup<'_>, hook: &Hook, matcher: &str) -> Item {
    let runs = match (&hook.launch, own_code(setup, hook)) {
        (Some(launch), Some(code)) => match code.scripts.first() {
            Some(script) => mask_tokens(&name_of(script)),
            None => program_name(setup, launch),
        },
        _ => hook.program(setup.context()).trim_matches(['(', ')']).to_owned(),
    };
    // A matcher with brackets may be a permission rule in the wrong place.
    let matcher = if matcher.contains('(') {
        String::new()
    } else {
        shortened(&without_secrets(matcher, Writing::Code), 40)
    };
    let id = HookId { runs: shortened(&runs, 80), event: hook.event.name.to_owned(), matcher };
    let item = Item::new(Kind::Hook, id.to_string(), String::new());
    Item { protects: hook.can_block() && hook.owner != Owner::Extension, hook: Some(id), ..item }
}

/// For a command that runs none of the user's scripts.
fn program_name(setup: &Setup<'_>, launch: &Launch) -> String {
    let words = launch.script().body.first().map_or(&[][..], Statement::words);
    let is_interpreter =
        |word: &Word| word.literal().is_some_and(|it| interpreters::named(&it).is_some());
    let is_path =
        |raw: &str| raw.contains('/') && !raw.contains([' ', '=', ':']) && !raw.starts_with('-');
    let program = match words {
        [program, file, ..] if is_interpreter(program) && is_path(&file.raw) => {
            Redacted::from(&file.raw).into()
        }
        _ => mask_command(&launch.command),
    };
    let program = digest::portable(setup.context(), &program.replace(['"', '\''], ""));
    name_of(Path::new(program.split(' ').rfind(|word| *word != MASK).unwrap_or_default()))
}

pub fn own_code<'a>(setup: &'a Setup<'a>, hook: &'a Hook) -> Option<OwnCode<'a>> {
    Some(OwnCode::of(setup, hook.launch.as_ref()?, hook.plugin_root()))
}

/// One spelling for all matchers that select the same names; empty where that is every name.
pub fn matcher(hook: &Hook) -> String {
    let text = hook.matcher_text();
    let anchored = text.strip_prefix('^').and_then(|rest| rest.strip_suffix('$'));
    let unanchored = anchored.and_then(|inner| match inner.strip_prefix('(') {
        Some(group) => group.trim_start_matches("?:").strip_suffix(')'),
        None => Some(inner).filter(|word| !word.contains('|')),
    });
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-|".contains(c);
    let text = unanchored.filter(|it| !it.is_empty() && it.chars().all(is_plain)).unwrap_or(text);
    let alternatives: BTreeSet<_> = match (hook.event.matched, Matcher::parse(text)) {
        (Matched::Nothing, _) | (_, Matcher::All) => return String::new(),
        (_, Matcher::Words(words)) if words.is_empty() => return text.to_owned(),
        (Matched::Tool, Matcher::Words(words)) => words.into_iter().map(tools::canonical).collect(),
        (_, Matcher::Words(words)) => words.into_iter().collect(),
        _ if text.contains(['(', '[', '\\']) => return text.to_owned(),
        _ => text.split('|').collect(),
    };
    Vec::from_iter(alternatives).join("|")
}

fn prompt(hook: &Hook) -> String {
    without_secrets(
        &hook.target,
        if hook.handler == "http" { Writing::Setting } else { Writing::Code },
    )
}
