//! The tab "In effect": each thing that `bob show` lists, with its origin and what it hides.

use super::listing::{Cataloguer, Listing, drawing};
use crate::engines::show::usage::{Usage, UsageItem};
use crate::engines::show::{LayerFile, LoadState, Named, Overview, Setting, ShownItem};
use crate::model::text::size;
use crate::model::time::Stamp;
use crate::render;
use crate::render::page::{Line, Page, Tone};
use crate::render::show::{self, ShowTopic};

pub fn listings(cataloguer: &Cataloguer<'_>, overview: Overview) -> Vec<Listing> {
    let mut all: Vec<_> = overview.errors.iter().map(|cause| cataloguer.unread(cause)).collect();
    let layers = overview.layers.into_iter().filter(show::is_worth_a_line);
    all.extend(layers.map(|file| layer(cataloguer, file)));
    all.extend(overview.settings.into_iter().map(|one| setting(cataloguer, one)));
    all.extend(items(cataloguer, ShowTopic::Permissions, overview.permissions, |rule| {
        show::rule_title(&rule.fields)
    }));
    all.extend(items(cataloguer, ShowTopic::Hooks, overview.hooks, |hook| {
        show::hook_title(&hook.fields)
    }));
    for (topic, named) in [
        (ShowTopic::Mcp, overview.mcp),
        (ShowTopic::Plugins, overview.plugins),
        (ShowTopic::Skills, overview.skills),
        (ShowTopic::Agents, overview.agents),
        (ShowTopic::Commands, overview.commands),
    ] {
        all.extend(items(cataloguer, topic, named, |one: &ShownItem<Named>| {
            (&one.fields.name).into()
        }));
    }
    all.extend(items(cataloguer, ShowTopic::Memory, overview.memory, |file| {
        let size = format!("  {}", size(file.fields.bytes));
        Line::from(file.path.display()).then(Tone::Dim, size)
    }));
    all
}

pub fn usage(cataloguer: &Cataloguer<'_>, usage: &Usage, now: Stamp) -> Vec<Listing> {
    let (group, period) = (ShowTopic::Usage.to_string(), render::usage::period(usage.since, now));
    let listing = |item: &UsageItem| {
        let name = Tone::Dim.text(format!("{} ", item.kind)).join(render::usage::name(item));
        let remark = match item.is_unused() && usage.transcripts > 0 {
            true => Tone::Dim.text(format!("not used here {period}")),
            false => render::usage::remark(item, now),
        };
        let title = name.clone().plain(format!("  {}  ", size(item.bytes))).join(remark.clone());
        let key = format!("{group} {} {:?} {}", item.path.display(), item.line, item.name);
        let known = [
            ("from", item.path.display().into()),
            ("each session loads", size(item.bytes).into()),
            ("lately", remark),
        ];
        let detail = drawing(move |page| facts(page, &name, known.clone()));
        Listing {
            key,
            editor: cataloguer.editor(&item.path, item.line),
            ..cataloguer.listing(&group, title, detail)
        }
    };
    usage
        .items
        .iter()
        .filter(|item| item.bytes > 0 || item.uses > Some(0) || item.is_unused())
        .map(listing)
        .collect()
}

fn facts(page: &mut Page, title: &Line, facts: impl IntoIterator<Item = (&'static str, Line)>) {
    page.wrap(0, 2, title.clone());
    page.gap();
    page.table(0, &[], facts.into_iter().map(|(label, fact)| vec![Tone::Dim.text(label), fact]));
}

fn layer(cataloguer: &Cataloguer<'_>, file: LayerFile) -> Listing {
    let LayerFile { layer, path, state, .. } = file;
    let state = if state == LoadState::Loaded { Tone::Good } else { Tone::Warn }.text(state);
    let title = Line::from(path.display()).plain("  ").join(state.clone());
    let (editor, name) = (cataloguer.editor(&path, None), Line::from(path.display()));
    let detail = drawing(move |page| {
        facts(page, &name, [("layer", layer.into()), ("state", state.clone())]);
    });
    Listing {
        key: path.display().to_string(),
        editor,
        ..cataloguer.listing("files", title, detail)
    }
}

fn setting(cataloguer: &Cataloguer<'_>, setting: Setting) -> Listing {
    let title =
        Line::from(format!("{} = ", setting.key)).then(Tone::Strong, show::value(&setting.value));
    let (key, editor) = (setting.key.clone(), cataloguer.editor(&setting.path, Some(setting.line)));
    let heading = title.clone();
    let detail = drawing(move |page| {
        let Setting { path, line, layer, overrides, .. } = &setting;
        let hidden = overrides.iter().map(|weaker| {
            ("hides", format!("{} in {}", show::value(&weaker.value), weaker.layer).into())
        });
        let origin =
            [("from", format!("{}:{line}", path.display()).into()), ("layer", layer.into())];
        facts(page, &heading, origin.into_iter().chain(hidden));
    });
    Listing { key, editor, ..cataloguer.listing(&ShowTopic::Settings.to_string(), title, detail) }
}

fn items<T>(
    cataloguer: &Cataloguer<'_>,
    topic: ShowTopic,
    items: Vec<ShownItem<T>>,
    title: impl Fn(&ShownItem<T>) -> Line,
) -> impl Iterator<Item = Listing> {
    items.into_iter().map(move |item| {
        let heading = title(&item);
        let (tone, state) = match (item.active, &item.problem) {
            (_, Some(_)) => (Tone::Bad, "broken"),
            (false, None) => (Tone::Warn, "inactive"),
            (true, None) => (Tone::Good, "active"),
        };
        let flag = if tone == Tone::Good { String::new() } else { format!("{state} ") };
        let line = item.line.map(|line| format!(":{line}")).unwrap_or_default();
        let known = [
            ("from", Some(format!("{}{line}", item.path.display()).into())),
            ("layer", Some(item.layer.into())),
            ("state", Some(tone.text(state))),
            (if item.active { "when" } else { "why" }, item.reason.map(Line::from)),
            ("problem", item.problem.map(Line::from)),
        ];
        let key = format!(
            "{topic} {} {}",
            item.path.display(),
            cataloguer.page.safe(heading.clone()).text()
        );
        let title = tone.text(flag).join(heading.clone());
        let detail = drawing(move |page| {
            let known = known.iter().filter_map(|(label, fact)| Some((*label, fact.clone()?)));
            facts(page, &heading, known);
        });
        let editor = cataloguer.editor(&item.path, item.line);
        Listing { key, editor, ..cataloguer.listing(&topic.to_string(), title, detail) }
    })
}
