//! `bob show`: one screen, or every item of one topic.

use serde_json::Value;

use super::page::{Line, Page, Tone};
use super::usage;
use crate::claude::LayerKind;
use crate::engines::show::{
    HookFields, LayerFile, LoadState, Named, Overview, RuleFields, Setting, ShownItem,
};
use crate::model::text::size;
use crate::model::text::{count, joined, shortened};
use crate::model::time::Stamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ShowTopic {
    Settings,
    Permissions,
    Hooks,
    Mcp,
    Plugins,
    Skills,
    Agents,
    Commands,
    Memory,
    /// What each session loads, and what was used lately
    Usage,
}

/// The settings that the summary shows before any other.
const FIRST: [&str; 4] = ["model", "permissions.defaultMode", "effortLevel", "outputStyle"];
const MOST_SETTINGS: usize = 5;

pub fn screen(page: &mut Page, overview: &Overview, topic: Option<ShowTopic>, now: Stamp) {
    page.shorten_below(&overview.folder);
    let name = |fields: &Named| Line::from(&fields.name);
    match topic {
        None => summary(page, overview),
        Some(ShowTopic::Settings) => {
            layers(page, overview);
            settings(page, overview.settings.iter());
        }
        Some(topic @ ShowTopic::Permissions) => {
            items(page, topic, &overview.permissions, rule_title, |_| None)
        }
        Some(topic @ ShowTopic::Hooks) => items(page, topic, &overview.hooks, hook_title, |hook| {
            hook.seen.as_ref().map(usage::seen)
        }),
        Some(topic @ ShowTopic::Mcp) => items(page, topic, &overview.mcp, name, |_| None),
        Some(topic @ ShowTopic::Plugins) => items(page, topic, &overview.plugins, name, |_| None),
        Some(ShowTopic::Usage) => overview.usage.iter().for_each(|it| usage::screen(page, it, now)),
        Some(topic @ ShowTopic::Skills) => {
            files(page, topic, &overview.skills, |item| name(&item.fields))
        }
        Some(topic @ ShowTopic::Agents) => {
            files(page, topic, &overview.agents, |item| name(&item.fields))
        }
        Some(topic @ ShowTopic::Commands) => {
            files(page, topic, &overview.commands, |item| name(&item.fields))
        }
        Some(topic @ ShowTopic::Memory) => {
            files(page, topic, &overview.memory, |item| size(item.fields.bytes).into())
        }
    }
    if !overview.errors.is_empty() {
        page.gap();
    }
    overview.errors.iter().for_each(|error| page.unread(error));
}

pub fn rule_title(rule: &RuleFields) -> Line {
    Line::from(format!("{:6}", rule.behavior)).then(Tone::Code, &rule.text)
}

pub fn hook_title(hook: &HookFields) -> Line {
    let selection: String =
        hook.matcher.iter().chain(&hook.condition).map(|text| format!(" {text}")).collect();
    Line::from(format!("{}{selection}: {}", hook.event, hook.program))
}

pub fn value(value: &Value) -> String {
    shortened(&value.as_str().map_or_else(|| value.to_string(), String::from), 40)
}

pub fn is_worth_a_line(file: &LayerFile) -> bool {
    file.state != LoadState::Absent && file.layer != LayerKind::Plugin
}

fn summary(page: &mut Page, overview: &Overview) {
    page.wrap(
        0,
        2,
        Tone::Strong
            .text("bob show")
            .plain(format!(" — what Claude Code loads in {}", overview.folder.display())),
    );
    page.gap();
    layers(page, overview);
    let mut chosen: Vec<_> =
        overview.settings.iter().filter(|setting| !setting.key.starts_with("env.")).collect();
    chosen.sort_by_key(|setting| {
        (!FIRST.contains(&setting.key.as_str()), setting.overrides.is_empty())
    });
    chosen.truncate(MOST_SETTINGS);
    let more = overview.settings.len() - chosen.len();
    settings(page, chosen.into_iter());
    if more > 0 {
        page.line(
            0,
            Tone::Dim.text(format!("and {} in bob show settings", count(more, "more setting"))),
        );
    }
    page.gap();
    let loaded = overview.memory.iter().filter(|file| file.active);
    let memory = format!(
        "memory {}, {}",
        count(loaded.clone().count(), "file"),
        size(loaded.map(|file| file.fields.bytes).sum())
    );
    let tallies = [
        tally("permissions", &overview.permissions),
        tally("hooks", &overview.hooks),
        tally("mcp", &overview.mcp),
        tally("plugins", &overview.plugins),
        tally("skills", &overview.skills),
        tally("agents", &overview.agents),
        tally("commands", &overview.commands),
        memory,
    ];
    let mut row = String::new();
    for tally in tallies {
        if !row.is_empty() && !page.fits(3, &format!("{row}{tally}")) {
            page.line(0, std::mem::take(&mut row));
        }
        row += &format!("{}{tally}", if row.is_empty() { "" } else { " · " });
    }
    page.line(0, row);
    page.line(0, Tone::Dim.text("List one of these with its name, as in: bob show hooks"));
}

fn tally<T>(topic: &str, items: &[ShownItem<T>]) -> String {
    let remarks = [
        (items.iter().filter(|item| !item.active).count(), "inactive"),
        (items.iter().filter(|item| item.problem.is_some()).count(), "broken"),
    ];
    match joined(
        remarks
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, what)| format!("{number} {what}")),
    ) {
        remarks if remarks.is_empty() => format!("{topic} {}", items.len()),
        remarks => format!("{topic} {} ({remarks})", items.len()),
    }
}

fn layers(page: &mut Page, overview: &Overview) {
    let rows: Vec<_> = overview
        .layers
        .iter()
        .filter(|file| is_worth_a_line(file))
        .map(|file| {
            let tone = if file.state == LoadState::Loaded { Tone::Good } else { Tone::Warn };
            vec![file.layer.into(), tone.text(file.state), file.path.display().into()]
        })
        .collect();
    match rows.is_empty() {
        true => page.line(0, "No settings file is here."),
        false => page.table(0, &[], rows),
    }
    for path in &overview.unread_policy {
        page.wrap(
            0,
            2,
            Tone::Warn.text("policy").plain(format!(" in {} may override these", path.display())),
        );
    }
    page.gap();
}

fn settings<'a>(page: &mut Page, settings: impl Iterator<Item = &'a Setting>) {
    for setting in settings {
        let over = joined(
            setting
                .overrides
                .iter()
                .map(|other| format!("{} in {}", value(&other.value), other.layer)),
        );
        let over = if over.is_empty() { over } else { format!(" (over {over})") };
        let over = setting.beaten_by.map_or(over, |variable| format!(" (but {variable} is used)"));
        let origin = Tone::Dim
            .text("  ")
            .then(Tone::Dim, format!("{}:{}{over}", setting.path.display(), setting.line));
        page.wrap(
            0,
            4,
            Line::from(format!("{} = ", setting.key))
                .then(Tone::Strong, value(&setting.value))
                .join(origin),
        );
    }
}

/// Items under the file that declares them.
fn items<T>(
    page: &mut Page,
    topic: ShowTopic,
    items: &[ShownItem<T>],
    title: impl Fn(&T) -> Line,
    seen: impl Fn(&T) -> Option<Line>,
) {
    say_if_empty(page, topic, items);
    for in_file in items.chunk_by(|a, b| a.path == b.path) {
        page.gap();
        page.wrap(
            0,
            2,
            Tone::Strong
                .text(in_file[0].path.display())
                .then(Tone::Dim, format!(" ({})", in_file[0].layer)),
        );
        for item in in_file {
            let line = item.line.map(|line| line.to_string()).unwrap_or_default();
            page.wrap(0, 8, Tone::Dim.text(format!("{line:>4}  ")).join(title(&item.fields)));
            remarks(page, 8, item);
            seen(&item.fields).into_iter().for_each(|line| page.wrap(8, 2, line));
        }
    }
}

/// Items that are a file each.
fn files<T>(
    page: &mut Page,
    topic: ShowTopic,
    items: &[ShownItem<T>],
    title: impl Fn(&ShownItem<T>) -> Line,
) {
    say_if_empty(page, topic, items);
    for item in items {
        page.wrap(
            0,
            4,
            title(item)
                .plain("  ")
                .then(Tone::Dim, format!("{} ({})", item.path.display(), item.layer)),
        );
        remarks(page, 4, item);
    }
}

fn say_if_empty<T>(page: &mut Page, topic: ShowTopic, items: &[ShownItem<T>]) {
    if items.is_empty() {
        page.line(0, format!("{topic}: none here"));
    }
}

fn remarks<T>(page: &mut Page, indent: usize, item: &ShownItem<T>) {
    if let Some(reason) = &item.reason {
        page.wrap(
            indent,
            2,
            if item.active {
                Tone::Dim.text(reason)
            } else {
                Tone::Warn.text("inactive: ").plain(reason)
            },
        );
    }
    item.problem
        .iter()
        .for_each(|problem| page.wrap(indent, 2, Tone::Warn.text("broken: ").plain(problem)));
}
