//! Items and faults in words. Another machine sends only ids and names; the words are this one's.

use crate::diagnostic::Rule;
use crate::engines::fleet::inventory::{Fault, Item, Kind, value_with_digest};
use crate::rules;
use crate::rules::hooks::start::{CRLF, MISSING, NOT_EXECUTABLE, PROGRAM_MISSING};

/// What each of these says of the script or program that keeps a hook from starting.
const OBSTACLES: [(&Rule, &str); 4] = [
    (&PROGRAM_MISSING, "is not on PATH"),
    (&MISSING, "does not exist"),
    (&NOT_EXECUTABLE, "is not executable"),
    (&CRLF, "has Windows line endings"),
];

/// A rule's list, and what a rule in it does.
const RULE_EFFECTS: [(&str, &str); 3] = [("deny", "denied"), ("ask", "asks"), ("allow", "allowed")];

pub fn name(item: &Item) -> String {
    match item.kind {
        Kind::Rule => item.text.clone().unwrap_or_else(|| {
            format!("{} rule {}", item.rule_list().unwrap_or_default(), item.digest)
        }),
        Kind::Skill | Kind::Agent | Kind::Command => format!("{}s/{}", item.kind, item.name),
        Kind::Style => format!("output-styles/{}", item.name),
        Kind::Server | Kind::Plugin => format!("{} {}", item.kind, item.name),
        _ => item.name.clone(),
    }
}

/// How an item stands. `is_unlike` says that it works, and that its digest is not this machine's.
pub fn standing(item: &Item, is_unlike: bool) -> String {
    if let Some(fault) = &item.fault {
        return cause(fault);
    }
    let value = item.text.as_deref().or_else(|| value_with_digest(&item.name, &item.digest));
    let effect = RULE_EFFECTS.iter().find(|(list, _)| item.rule_list() == Some(list));
    match (item.kind, value, is_unlike) {
        (Kind::Rule, ..) if !item.active => "has no effect",
        (Kind::Skill | Kind::Agent | Kind::Command | Kind::Memory, ..) if !item.active => {
            "does not load"
        }
        (Kind::Setting, value, _) if !item.active => value.unwrap_or("the default"),
        _ if !item.active => "switched off",
        (Kind::Rule, ..) => effect.map_or("listed", |(_, effect)| effect),
        (Kind::Setting | Kind::Plugin, Some(value), _) => value,
        (Kind::Setting, None, false) => "set",
        (Kind::Setting, None, true) if item.name.ends_with(".command") => {
            "another command or script"
        }
        (Kind::Setting, None, true) => "another value",
        (Kind::Hook, _, false) => "can start",
        (Kind::Hook, _, true) => "can start with another script, command line or option",
        (Kind::Server, _, false) => "starts",
        (Kind::Server, _, true) => "another program or host",
        (Kind::Plugin, _, true) => "another version",
        (.., false) => "loads",
        (.., true) => "loads other text",
    }
    .to_owned()
}

pub fn absence(kind: Kind) -> &'static str {
    match kind {
        Kind::Rule => "no such rule",
        Kind::Hook => "no such hook",
        Kind::Setting => "not set",
        _ => "-",
    }
}

pub fn cause(fault: &Fault) -> String {
    let obstacle = OBSTACLES.iter().find(|(rule, _)| rule.id == fault.id);
    match (obstacle, &fault.subject) {
        (Some((rule, _)), Some(program)) if **rule == PROGRAM_MISSING && program.contains('/') => {
            format!("cannot start: {program} does not exist")
        }
        (Some((_, obstacle)), Some(subject)) => format!("cannot start: {subject} {obstacle}"),
        _ => match rules::all().find(|rule| rule.id == fault.id) {
            Some(rule) => format!("{} ({})", rule.summary, rule.id),
            None => fault.id.clone(),
        },
    }
}
