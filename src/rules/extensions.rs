//! Skills, agents and commands that do not load, lose their front matter, or hide each other.

use std::path::Path;
use std::sync::Arc;

use super::{Check, settings};
use crate::claude::LayerKind;
use crate::claude::extensions::{Extension, ExtensionKind, Listed, Refusal};
use crate::claude::facts::defaults::FRONT_MATTER_DEFAULTS;
use crate::claude::facts::files::SKILL_FILE;
use crate::claude::facts::keys;
use crate::claude::facts::mistakes::MISSPELT_IN_AGENTS;
use crate::claude::facts::mistakes::MISSPELT_IN_SKILLS;
use crate::claude::facts::tools::{self, MCP_PREFIX};
use crate::claude::facts::{BUNDLED_DESCRIPTIONS, DESCRIPTION_BUDGET, LONGEST_DESCRIPTION};
use crate::claude::folder::ConfigFolder;
use crate::diagnostic::{Diagnostic, Fix, HostSection, Impact, Op, Safety};
use crate::model::path::name_of;
use crate::model::redacted::redacted;
use crate::rules::flaws::of_flaw;
use crate::syntax::front_matter::Loss;
use crate::syntax::source::SourceFile;

rules! { Extensions;
    SKILL_NOT_LOADED = "skill-not-loaded" {
        summary: "A skill's file has the wrong name or place",
        explanation: "A skill is exactly `skills/<name>/SKILL.md`. Drift for `skill.md` on a disk that tells letter \
            case apart. A note for a file one level too high or too low, which may be documentation.",
        fix: "Rename or move the file.",
        fires: [File(".claude/skills/pdf.md", "---\ndescription: Reads PDFs.\n---\n")],
        sound: [Removed(".claude/skills/pdf.md"), File(".claude/skills/pdf/SKILL.md", "---\ndescription: Reads PDFs.\n---\n")],
    }
    FIELDS_LOST = "skill-fields-lost" {
        summary: "A skill, a command or a plugin's agent loads without its front matter",
        explanation: "Its description and tool limits are lost to text or a blank line before the first `---`, a block \
            or a quote that is never closed, text after a closing quote, or a value of several lines that is unindented or has a colon. Much else that is not YAML \
            still loads, such as `description: Use when: asked`. A note inside someone else's checkout.",
        fix: "Start the file with `---`, and close the block. Start a value of several lines with `|`, and indent it.",
        fires: [File(".claude/skills/pdf/SKILL.md", "\n---\ndescription: Reads PDFs.\n---\n")],
        sound: [File(".claude/skills/pdf/SKILL.md", "---\ndescription: Reads PDFs.\n---\n")],
    }
    AGENT_NOT_LOADED = "agent-not-loaded" {
        summary: "An agent does not load",
        explanation: "An agent needs front matter with a `name` (without a colon) and a `description`. A note when it \
            has no name, since it may be documentation, and inside someone else's checkout.",
        fix: "Add the missing field, or correct the front matter.",
        fires: [File(".claude/agents/reviewer.md", "---\nname: reviewer\n---\n")],
        sound: [File(".claude/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews.\n---\n")],
    }
    KEY_IGNORED = "front-matter-key" {
        summary: "A key in front matter is misspelt",
        explanation: "The keys of skills and commands have hyphens, and are ignored with underscores. An agent's tools \
            are limited by `tools`; with `allowed-tools` it gets them all.",
        fix: "Use the key that the finding names.",
        fires: [File(".claude/skills/ship/SKILL.md", "---\ndescription: Ships.\ndisable_model_invocation: true\n---\n")],
        sound: [File(".claude/skills/ship/SKILL.md", "---\ndescription: Ships.\ndisable-model-invocation: true\n---\n")],
    }
    HIDDEN = "extension-hidden" {
        summary: "A skill, command or agent is hidden by another of the same name",
        explanation: "Your own skill or command beats the project's, and a skill beats a command. Of two agents in one \
            folder only one loads. A note. A project's agent is meant to replace yours, so that is not reported.",
        fix: "Rename or remove one of them.",
        fires: [File("~/.claude/commands/ship.md", "Ship it my way.\n"), File(".claude/commands/ship.md", "Ship it.\n")],
        sound: [Removed("~/.claude/commands/ship.md")],
    }
    UNREACHABLE = "skill-unreachable" {
        summary: "Neither you nor Claude can use a skill",
        explanation: "`disable-model-invocation` hides it from Claude, and `user-invocable: false` from the menu. A note.",
        fix: "Remove one of the two keys.",
        fires: [File(".claude/skills/ship/SKILL.md", "---\ndisable-model-invocation: true\nuser-invocable: false\n---\n")],
        sound: [File(".claude/skills/ship/SKILL.md", "---\ndisable-model-invocation: true\n---\n")],
    }
    DESCRIPTION_CUT = "skill-description-cut" {
        summary: "Skill descriptions do not all reach Claude",
        explanation: "Each is cut at 1,536 characters, and together they get 30,000, or 8,000 with a model whose \
            context is 200k. Claude sees only the names of the rest, and seldom chooses them. A note.",
        fix: "Shorten the descriptions, or give `disable-model-invocation: true` to skills that you start yourself.",
        fires: [Long("~/.claude/skills/pdf/SKILL.md", "---\ndescription: …\n---\n", 2000)],
        sound: [Long("~/.claude/skills/pdf/SKILL.md", "---\ndescription: …\n---\n", 200)],
    }
}

pub(super) fn check_folder(check: &mut Check<'_>, folder: &ConfigFolder) {
    let extensions = folder.extensions();
    check.cannot_read(
        HostSection::Extensions,
        extensions.errors.iter().chain(&folder.inventory().errors),
    );
    for path in &extensions.misplaced {
        let message = redacted!(
            "{} does not load: a skill belongs at skills/<name>/{SKILL_FILE}",
            path.display()
        );
        let name = path.strip_prefix(folder.path.join("skills")).unwrap_or(path).display();
        let plural =
            redacted!("files are not at skills/<name>/{SKILL_FILE}, so they do not load as skills");
        let is_flat = path.parent().is_some_and(|it| it.ends_with("skills"))
            && !path.ends_with(SKILL_FILE)
            && check.setup.is_lone_skill(path);
        let diagnostic =
            SKILL_NOT_LOADED.about(path, message).with_fix(is_flat.then(|| into_folder(path)));
        check.report(diagnostic.one_of("misplaced", name, plural));
    }
    for extension in &extensions.found {
        check.report_all(
            of_extension(extension).into_iter().map(|it| it.note_if(extension.vendored)),
        );
    }
}

pub(super) fn of_extension(extension: &Extension) -> Vec<Diagnostic> {
    let mut found = Vec::from_iter(not_loaded(extension));
    if extension.refusal.is_none() {
        found.extend(misspelt_keys(extension).chain(unreachable(extension)));
        found.extend(long_description(extension));
        found.extend(extension.hook_flaws.iter().map(|flaw| of_flaw(&settings::SHAPE, flaw)));
    }
    found
}

/// `skills/pdf.md` becomes `skills/pdf/SKILL.md`.
fn into_folder(flat: &Path) -> Fix {
    let folder = flat.with_extension("");
    let rename = Op::Rename { from: flat.to_owned(), to: folder.join(SKILL_FILE) };
    Fix { safety: Safety::WhenNamed, ops: vec![Op::CreateFolder(folder), rename] }
}

/// Why Claude Code does not load it, or loads only part of it.
pub fn not_loaded(extension: &Extension) -> Option<Diagnostic> {
    let (name, path) = (&extension.name, extension.path());
    let lost = extension.front_matter.lost;
    let span = || {
        let line =
            lost.map(|(_, line)| line).or(extension.front_matter.get("name").map(|name| name.line));
        extension.source.line_span(line.unwrap_or(1))
    };
    let diagnostic = match (extension.refusal, lost) {
        (Some(Refusal::FileName), _) => {
            let message = redacted!(
                "skill {name} does not load: {} must be called {SKILL_FILE}",
                name_of(path)
            );
            SKILL_NOT_LOADED.about(path, message).with_fix(Fix::safe(Op::Rename {
                from: path.to_owned(),
                to: path.with_file_name(SKILL_FILE),
            }))
        }
        (Some(refusal), _) => (AGENT_NOT_LOADED
            .at(&span(), redacted!("agent {name} does not load: {refusal}")))
        .note_if(matches!(refusal, Refusal::NoName | Refusal::BadName))
        .one_of(refusal, name, format!("agents do not load (for each, {refusal})")),
        (None, Some((loss, _))) => {
            let kind = extension.kind;
            let message =
                redacted!("{kind} {name} loads without its description and tool limits: {loss}");
            let plural = format!(
                "{kind}s load without their descriptions and tool limits (for each, {loss})"
            );
            // A command may well start with a rule and a line that has a colon.
            let diagnostic =
                FIELDS_LOST.at(&span(), message).note_if(kind == ExtensionKind::Command);
            diagnostic.one_of(plural.clone(), name, plural)
        }
        (None, None) => return None,
    };
    let fix = diagnostic.fix.clone().or_else(|| restored_front_matter(&extension.source, lost?.0));
    Some(diagnostic.with_fix(fix).with_impact(Impact::NotLoaded))
}

fn restored_front_matter(source: &Arc<SourceFile>, loss: Loss) -> Option<Fix> {
    let text = &source.text;
    let (range, replacement) = match loss {
        Loss::LateStart => (0..text.find("---")?, String::new()),
        Loss::CarriageReturns => (0..text.len(), text.replace('\r', "\n")),
        _ => return None,
    };
    Some(Fix::safe(Op::Edit(source.span(range), replacement)))
}

fn misspelt_keys(extension: &Extension) -> impl Iterator<Item = Diagnostic> {
    let table: &[_] = if extension.kind == ExtensionKind::Agent {
        &MISSPELT_IN_AGENTS
    } else {
        &MISSPELT_IN_SKILLS
    };
    table.iter().filter_map(|&(key, meant)| {
        let field = extension.field(key).filter(|_| extension.field(meant).is_none())?;
        let (kind, name) = (extension.kind, &extension.name);
        let effect = if meant == "tools" { "it gets every tool" } else { "it has no effect" };
        let diagnostic = KEY_IGNORED.at(
            &extension.span_of(field),
            redacted!("{kind} {name}: `{key}` is not a key of {kind}s"),
        );
        let diagnostic =
            diagnostic.so(Impact::NotLoaded, effect).help(redacted!("write `{meant}`"));
        let line = extension.source.line_span(field.line).range;
        let start = line.start + extension.source.text[line].find(key)?;
        let rename = Op::Edit(extension.source.span(start..start + key.len()), meant.to_owned());
        // An agent loses each tool that its `tools` does not name exactly, and without any it does not start.
        let is_exact = |entry: &&str| {
            let name = entry.split('(').next().unwrap_or_default();
            tools::is_known(name) || name.starts_with(MCP_PREFIX) && !name.contains('*')
        };
        let may_lose_tools = meant == "tools" && !field.items(|c| c == ',').iter().all(is_exact);
        let safety = Safety::unless(may_lose_tools || keys::is_far_reaching(meant, None));
        let diagnostic = diagnostic.with_fix(Fix::new(safety, rename));
        let is_default = FRONT_MATTER_DEFAULTS.contains(&(meant, &field.text()));
        Some(diagnostic.note_if(is_default).quiet_if(is_default).one_of(
            format!("{kind} {key}"),
            name,
            format!("{kind}s have the key `{key}`, which is ignored"),
        ))
    })
}

fn unreachable(skill: &Extension) -> Option<Diagnostic> {
    let field = skill
        .field("user-invocable")
        .filter(|field| field.text() == "false" && skill.is_hidden_from_the_model())?;
    let message =
        redacted!("{} {} is hidden from both Claude and the menu", skill.kind, skill.name);
    Some(UNREACHABLE.at(&skill.span_of(field), message).one_of(
        "all",
        &skill.name,
        "skills are hidden from both Claude and the menu",
    ))
}

fn long_description(skill: &Extension) -> Option<Diagnostic> {
    let field = skill.field("description").filter(|field| {
        skill.kind != ExtensionKind::Agent
            && !skill.is_hidden_from_the_model()
            && field.value.len() > LONGEST_DESCRIPTION
            && skill.description_length() > LONGEST_DESCRIPTION + 4
    })?;
    let message = redacted!(
        "the description of {} is cut after {LONGEST_DESCRIPTION} characters",
        skill.name
    );
    let plural = redacted!("descriptions are cut after {LONGEST_DESCRIPTION} characters");
    Some(DESCRIPTION_CUT.at(&skill.span_of(field), message).one_of("long", &skill.name, plural))
}

pub(super) fn check(check: &mut Check<'_>) {
    let listed = check.setup.extensions();
    check.report_all(listed.iter().filter_map(hidden));
    let has_own_budget = check.setup.setting("skillListingBudgetFraction").is_some()
        || check.setup.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET").is_some();
    let active =
        || listed.iter().filter(|listed| listed.is_active()).map(|listed| listed.extension);
    let length = |extension: &Extension| match extension.kind {
        ExtensionKind::Agent => 0,
        _ => check.setup.listed_length(extension),
    };
    let room = DESCRIPTION_BUDGET - BUNDLED_DESCRIPTIONS;
    if active().map(length).sum::<usize>() > room
        && !has_own_budget
        && let Some(longest) = active().max_by_key(|extension| length(extension))
    {
        let message = redacted!(
            "the descriptions of your skills and commands take more than the {room} characters that Claude Code has for them"
        );
        let diagnostic = DESCRIPTION_CUT
            .about(longest.path(), message)
            .so(Impact::Advice, "Claude sees only the names of some");
        check.report(diagnostic.help(redacted!("shorten them, starting with {}", longest.name)));
    }
}

fn hidden(Listed { extension, hidden_by, is_duplicate, .. }: &Listed<'_>) -> Option<Diagnostic> {
    let winner = (*hidden_by)?;
    let (path, kind, name) = (extension.path(), extension.kind, &extension.name);
    let is_override = kind == ExtensionKind::Agent && winner.layer != extension.layer;

    if is_override || extension.layer == LayerKind::Plugin || *is_duplicate {
        return None;
    }
    let message =
        redacted!("{kind} {name} in {} is hidden by {}", path.display(), winner.path().display());
    let plural =
        redacted!("{kind}s are hidden by a {} {} of the same name", winner.layer, winner.kind);
    Some(HIDDEN.about(path, message).one_of(plural.clone(), name, plural))
}
