//! Why a rule does not do what it seems to, judged by its form and its tool.

use super::Defect;
use super::{INVALID, NEVER_MATCHES, UNKNOWN_TOOL, specifiers};
use crate::claude::Setup;
use crate::claude::facts::commands;
use crate::claude::facts::tools::{self, MCP_PREFIX};
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::pattern::{MalformedRule, Pattern, host_in};
use crate::claude::permissions::{Behavior, PermissionRule};

pub fn defect(setup: &Setup<'_>, anchors: &Anchors, rule: &PermissionRule) -> Option<Defect> {
    let mut found = first_defect(setup, anchors, rule)?;
    // One rule can have several faults, as `Write(/etc/x)` has. What is offered has none.
    for _ in 0..3 {
        let fix = |meant: String| match first_defect(setup, anchors, &rule.respelt(&meant)) {
            Some(further) if further.certain => further.meant,
            _ => vec![meant],
        };
        found.meant = found.meant.into_iter().flat_map(fix).take(16).collect();
    }
    Some(found)
}

fn first_defect(setup: &Setup<'_>, anchors: &Anchors, rule: &PermissionRule) -> Option<Defect> {
    let text = &rule.text;
    let Pattern { tool, specifier } = match &rule.pattern {
        Ok(pattern) => pattern,
        Err(fault) => return Some(Defect::new(&INVALID, fault.to_string(), fixed(rule, *fault))),
    };
    if let Some(rules) = several_rules(text) {
        return Some(Defect::new(&NEVER_MATCHES, "each rule needs a string of its own", rules));
    }
    if tool.starts_with(MCP_PREFIX) {
        return mcp_tool(setup, tool);
    }
    match (specifier, tools::governed_by(tool)) {
        (Some(path), Some(governing)) if governing != tool => Some(Defect::new(
            &NEVER_MATCHES,
            "only Read and Edit rules take a path",
            [format!("{governing}({path})")],
        )),
        _ if !tools::is_known(tool) && !tool.contains('*') => Some(unknown_tool(text, tool)),
        (Some(specifier), _) => specifiers::defect(anchors, rule, tool, specifier),
        (None, _) if tool.contains(' ') => Some(unknown_tool(text, tool)),
        (None, _) => None,
    }
}

fn fixed(rule: &PermissionRule, fault: MalformedRule) -> Option<String> {
    let text = &*rule.text;
    let (tool, rest) = text.split_at(text.find('(').unwrap_or(text.len()));
    let inside = rest.trim_start_matches('(').trim_end_matches(')');
    match fault {
        MalformedRule::NotText | MalformedRule::NoTool => None,
        MalformedRule::AllowsEverything => text.strip_suffix(":*").map(String::from),
        MalformedRule::TextAfter if text.ends_with(")*") => {
            Some(format!("{}*)", &text[..text.len() - 2]))
        }
        MalformedRule::Unclosed => Some(format!("{text})")),
        MalformedRule::TextAfter => Some(text.trim_end_matches([' ', ',', ';', '\t']).to_owned())
            .filter(|fixed| fixed != text),
        MalformedRule::EmptyParentheses => Some(tool.to_owned()),
        MalformedRule::LowerCase => match tools::meant_by(tool) {
            Some(known) => Some(format!("{known}{rest}")),
            None if commands::is_program(text) => Some(format!("Bash({text} *)")),
            None if !rest.is_empty() || !text.contains([' ', ':']) => None,
            // Whoever denies `rm -rf` means it with any arguments.
            None if rule.behavior != Behavior::Allow && !text.contains('*') => {
                Some(format!("Bash({} *)", text.trim_end()))
            }
            None => Some(format!("Bash({text})")),
        },
        MalformedRule::McpParentheses if tool.matches("__").count() == 1 && inside != "*" => {
            Some(format!("{tool}__{inside}"))
        }
        MalformedRule::McpParentheses => Some(tool.to_owned()),
        MalformedRule::ColonStar => Some(text.replace("/:*", "/**").replace(":*", ""))
            .filter(|fixed| !fixed.ends_with("()")),
        MalformedRule::NotADomain => Some(format!("WebFetch(domain:{})", host_in(inside))),
    }
}

/// The parts of `Bash(a), Bash(b)`.
pub(in crate::rules) fn several_rules(text: &str) -> Option<Vec<String>> {
    let mut rules = Vec::new();
    let mut start = 0;
    for (close, _) in text.match_indices(')') {
        let next = text[close + 1..].trim_start_matches([',', ' ', '|', ';']);
        let name = next.get(..next.len().min(32)).and_then(|head| head.split_once('('));
        if close >= start && name.is_some_and(|(tool, _)| tools::is_known(tool)) {
            rules.push(text[start..=close].to_owned());
            start = text.len() - next.len();
        }
    }
    rules.push(text[start..].to_owned());
    (rules.len() > 1).then_some(rules)
}

fn unknown_tool(text: &str, tool: &str) -> Defect {
    let with_tool = |name: &str| text.replacen(tool, name, 1);
    if let Some(successor) = tools::successor(tool) {
        let meant = if successor == "Bash" { with_tool("Read") } else { with_tool(successor) };
        return Defect::new(&UNKNOWN_TOOL, "Claude Code no longer has that tool", [meant])
            .certain_if(false);
    }
    if let Some(rest) = tool.strip_prefix("mcp_") {
        let meant = format!("{MCP_PREFIX}{}", rest.replacen('_', "__", 1));
        return Defect::new(
            &UNKNOWN_TOOL,
            "an MCP tool's name has two underscores in each place",
            [meant],
        );
    }
    match tools::meant_by(tool.trim()) {
        Some(known) => {
            Defect::new(&UNKNOWN_TOOL, "no tool has exactly that name", [with_tool(known)])
        }
        None => Defect::new(&UNKNOWN_TOOL, "no known tool has that name", None)
            .certain_if(!tool.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))),
    }
}

fn mcp_tool(setup: &Setup<'_>, tool: &str) -> Option<Defect> {
    let rest = tool.strip_prefix(MCP_PREFIX)?;
    let (server, name) = rest.split_at(rest.find("__").unwrap_or(rest.len()));
    if tool.contains(".*") {
        return Some(Defect::new(
            &NEVER_MATCHES,
            "a rule is no regular expression",
            [tool.replace(".*", "*")],
        ));
    }
    if server.contains('*') {
        return None;
    }
    let for_server = |segment: &str| [format!("{MCP_PREFIX}{segment}{name}")];
    if tools::server_segment(server) != server {
        let cause = "in a tool's name, a server's punctuation becomes `_`";
        return Some(Defect::new(&UNKNOWN_TOOL, cause, for_server(&tools::server_segment(server))));
    }
    let names = || setup.servers().all.iter().map(|known| known.name.as_str());
    if names().any(|known| tools::server_segment(known) == server) {
        return None;
    }
    let meant = names().find(|known| {
        known.rsplit(':').next().is_some_and(|own| own.eq_ignore_ascii_case(server))
    })?;
    let cause = format!("the server here is called {meant}");
    Some(
        Defect::new(&UNKNOWN_TOOL, cause, for_server(&tools::server_segment(meant)))
            .certain_if(false),
    )
}
