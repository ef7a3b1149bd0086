//! An agent's fields that do not mean what they say.

use super::Check;
use crate::claude::LayerKind;
use crate::claude::Setup;
use crate::claude::extensions::{Extension, ExtensionKind, Listed};
use crate::claude::facts::servers::SERVERS_KEY;
use crate::claude::facts::tools::{self, MCP_PREFIX};
use crate::claude::facts::{BUNDLED_SKILLS, MODES};
use crate::diagnostic::{Diagnostic, Impact};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::model::text::{joined, some_of};
use crate::syntax::front_matter::Field;

rules! { Extensions;
    TOOLS = "agent-tools" {
        summary: "An agent's list of tools does not mean what it says",
        explanation: "Names must be exact. Unknown ones are dropped, and an agent with none left cannot be launched. \
            A rule such as `Bash(git *)` gives the whole tool. Drift for a near miss or an empty result; otherwise a note.",
        fix: "Use exact names, such as `Read, Grep, Bash`. Limit commands with permission rules or a hook.",
        fires: [File(".claude/agents/scout.md", "---\nname: scout\ndescription: Looks.\ntools: read, bash\n---\n")],
        sound: [File(".claude/agents/scout.md", "---\nname: scout\ndescription: Looks.\ntools: Read, Bash\n---\n")],
    }
    FIELD = "agent-field" {
        summary: "An agent's `permissionMode`, `skills` or `mcpServers` has no effect",
        explanation: "The agent runs without it, and only the debug log says so. A missing skill is a note, since \
            another project may have it.",
        fix: "Use one of the modes that the finding lists, or a name from `bob show skills`.",
        fires: [File(".claude/agents/scout.md", "---\nname: scout\ndescription: Looks.\npermissionMode: readonly\n---\n")],
        sound: [File(".claude/agents/scout.md", "---\nname: scout\ndescription: Looks.\npermissionMode: plan\n---\n")],
    }
}

pub(super) fn check(check: &mut Check<'_>) {
    let listed = check.setup.extensions();
    let agents = listed.iter().filter(|listed| listed.is_active()).map(|listed| listed.extension);
    for agent in agents.filter(|agent| agent.kind == ExtensionKind::Agent) {
        let lists = ["tools", "disallowedTools"]
            .into_iter()
            .filter_map(|key| tool_list(agent, agent.field(key)?));
        let own = [mode(agent), server_list(agent)]
            .into_iter()
            .filter(|_| agent.layer != LayerKind::Plugin);
        let others = [
            missing_skills(agent, &listed),
            hidden_skill(agent, &listed),
            server_tools(check.setup, agent),
        ];
        let is_anothers = check.setup.is_fetched(agent.path());
        let found: Vec<_> = lists.chain(own.chain(others).flatten()).collect();
        check.report_all(
            found
                .into_iter()
                .map(|it| if is_anothers { it.of_another() } else { it.note_if(agent.vendored) }),
        );
    }
}

fn shown(names: &[&str]) -> Redacted {
    Redacted::shortened(&some_of(names), 80)
}

fn tool_list(agent: &Extension, field: &Field) -> Option<Diagnostic> {
    let (name, key) = (&agent.name, &field.key);
    let items = field.items(|c| c == ',' || c == ' ');
    let tool = |item| str::split(item, '(').next().unwrap_or(item);
    let is_known =
        |item: &str| tools::is_known(item) || item.starts_with(MCP_PREFIX) || item == "*";
    let unknown: Vec<_> =
        items.iter().map(|item| tool(item)).filter(|item| !is_known(item)).collect();
    let meant = |item: &str| {
        tools::names()
            .find(|tool| tool.eq_ignore_ascii_case(item))
            .or_else(|| tools::meant_by(item).filter(|_| item.starts_with(char::is_uppercase)))
            .filter(|meant| !items.contains(meant))
    };
    let slips: Vec<_> = unknown
        .iter()
        .copied()
        .filter(|item| meant(item).is_some() && tools::successor(item).is_none())
        .collect();
    let fault = |cause: String| TOOLS.at(&agent.span_of(field), redacted!("agent {name}: {cause}"));
    let exact = || format!("write {}", joined(slips.iter().filter_map(|item| meant(item))));
    if key == "tools" && !items.is_empty() && unknown.len() == items.len() {
        let diagnostic = fault(format!("none of {} is a tool", shown(&unknown)))
            .so(Impact::NotLoaded, "it cannot be launched");
        let may_be_new =
            slips.is_empty() && unknown.iter().all(|item| item.starts_with(char::is_uppercase));
        let help = if slips.is_empty() {
            "name tools such as Read, Grep and Bash, or leave `tools` out".to_owned()
        } else {
            exact()
        };
        return Some(diagnostic.note_if(may_be_new).help(help).one_of(
            "none",
            name,
            "agents list no real tool, so they cannot be launched",
        ));
    }
    if !slips.is_empty() {
        let effect = if key == "tools" { "it lacks that tool" } else { "it keeps that tool" };
        let diagnostic = fault(format!("`{key}` needs exact names, not {}", shown(&slips)))
            .so(Impact::NotLoaded, effect);
        return Some(diagnostic.help(exact()).one_of(
            key,
            name,
            format!("agents misspell a tool in `{key}`"),
        ));
    }
    if let Some(rule) =
        items.iter().find(|item| key == "tools" && item.starts_with("Bash(") && **item != "Bash(*)")
    {
        let diagnostic = fault(format!("{} limits nothing in `tools`", shown(&[rule])))
            .so(Impact::Advice, "it gets all of Bash");
        return Some(diagnostic.one_of(
            "rule",
            name,
            "agents get all of Bash, since a rule in `tools` limits nothing",
        ));
    }
    let is_retired = unknown.iter().all(|item| tools::successor(item).is_some());
    (!unknown.is_empty()).then(|| {
        (fault(format!("no known tool is called {}", shown(&unknown)))
            .so(Impact::Advice, "that name is dropped"))
        .quiet_if(is_retired)
        .one_of("unknown", name, "agents list a tool that is not known, which is dropped")
    })
}

fn mode(agent: &Extension) -> Option<Diagnostic> {
    let field =
        agent.field("permissionMode").filter(|field| !MODES.contains(&field.text().as_str()))?;
    let diagnostic = FIELD.at(
        &agent.span_of(field),
        redacted!("agent {}: {} is no permission mode", agent.name, shown(&[&field.text()])),
    );
    let diagnostic = diagnostic
        .so(Impact::NotLoaded, "it is ignored")
        .help(redacted!("write one of {}", joined(MODES)));
    Some(diagnostic.one_of("mode", &agent.name, "agents have a `permissionMode` that is ignored"))
}

fn missing_skills(agent: &Extension, listed: &[Listed<'_>]) -> Option<Diagnostic> {
    let field = agent.field("skills")?;
    let is_called = |skill: &Extension, name: &str| {
        skill.name == name
            || skill.name.rsplit(':').next() == Some(name)
            || skill.field("name").is_some_and(|own| own.text() == name)
    };
    let skills = || {
        listed
            .iter()
            .map(|listed| listed.extension)
            .filter(|extension| extension.kind != ExtensionKind::Agent)
    };
    let exists = |name: &str| {
        name.contains(':')
            || BUNDLED_SKILLS.contains(&name)
            || skills().any(|skill| is_called(skill, name))
    };
    let missing: Vec<_> =
        field.items(|c| c == ',' || c == ' ').into_iter().filter(|name| !exists(name)).collect();
    (!missing.is_empty()).then(|| {
        (FIELD.at(
            &agent.span_of(field),
            redacted!("agent {}: no skill is called {}", agent.name, shown(&missing)),
        ))
        .so(Impact::Advice, "it runs without")
        .one_of("skills", &agent.name, "agents name a skill that does not exist")
    })
}

/// An agent cannot preload a skill that is hidden from the model.
fn hidden_skill(agent: &Extension, listed: &[Listed<'_>]) -> Option<Diagnostic> {
    const KEY: &str = "disable-model-invocation";
    let field = agent.field("skills")?;
    let names = field.items(|c| c == ',' || c == ' ');
    let mut skills = listed.iter().filter(|it| it.is_active()).map(|it| it.extension);
    let skill = skills.find(|it| {
        it.kind == ExtensionKind::Skill
            && names.iter().any(|name| {
                it.name == *name
                    || it.layer == agent.layer && it.name.ends_with(&format!(":{name}"))
            })
            && it.field(KEY).is_some_and(|it| it.text() == "true")
    })?;
    let message = redacted!("agent {}: the skill {} has `{KEY}`", agent.name, skill.name);
    let diagnostic =
        FIELD.at(&agent.span_of(field), message).so(Impact::NotLoaded, "it is not preloaded");
    Some(diagnostic.one_of(
        "hidden",
        &agent.name,
        format!("agents preload a skill in vain, because it has `{KEY}`"),
    ))
}

fn server_list(agent: &Extension) -> Option<Diagnostic> {
    agent.yaml(SERVERS_KEY)?.root().get(SERVERS_KEY)?.members().next()?;
    let message = redacted!("agent {}: `{SERVERS_KEY}` must be a list", agent.name);
    let diagnostic = FIELD.at(&agent.span_of(agent.field(SERVERS_KEY)?), message);
    Some(
        diagnostic
            .so(Impact::NotLoaded, "it gets none of these servers")
            .help("put `- ` before each server's name"),
    )
}

/// `mcp__*` gives no tool, and a plugin's server has the plugin's name before its own.
fn server_tools(setup: &Setup<'_>, agent: &Extension) -> Option<Diagnostic> {
    let field = agent.field("tools")?;
    let items = field.items(|c| c == ',' || c == ' ');
    let plugin = agent.name.split(':').next().filter(|_| agent.layer == LayerKind::Plugin);
    let (item, help) = items.iter().find_map(|item| {
        let server = item.strip_prefix(MCP_PREFIX)?.split("__").next()?;
        if server == "*" {
            return Some((item, format!("name each server, as in `{MCP_PREFIX}db__*`")));
        }
        let is_called = |name: &str| {
            setup.servers().all.iter().any(|it| tools::server_segment(&it.name) == name)
        };
        let full = tools::server_segment(&format!("plugin:{}:{server}", plugin?));
        let is_lost =
            is_called(&full) && !is_called(server) && !items.iter().any(|it| it.contains(&full));
        is_lost.then(|| {
            (
                item,
                format!(
                    "write `{}`",
                    item.replacen(&format!("__{server}"), &format!("__{full}"), 1)
                ),
            )
        })
    })?;
    let message = redacted!("agent {}: {} names no server's tools", agent.name, shown(&[item]));
    let diagnostic =
        TOOLS.at(&agent.span_of(field), message).so(Impact::NotLoaded, "it lacks them").help(help);
    // The user may have a server of that name.
    Some(diagnostic.note_if(!item.ends_with("mcp__*")).one_of(
        "servers",
        &agent.name,
        "agents list MCP tools by a name that matches none",
    ))
}
