//! Hooks as they are declared, in settings, plugins and front matter alike.

pub mod matcher;

use std::path::{Path, PathBuf};

use super::document::{Cost, Flaw};
use super::facts::events::{self, HookEvent};
use super::facts::keys::Shape;
use super::launch::Launch;
use super::origin::{LayerKind, Sourced};
use super::secrecy;
use crate::claude::facts::hooks::HANDLER_TYPES;
use crate::claude::facts::hooks::HANDLERS;
use crate::claude::facts::hooks::OPTIONAL_KEYS;
use crate::model::redacted::{Redacted, redacted};
use crate::model::secrets::mask_url;
use crate::syntax::json::{JsonType, Node};
use crate::syntax::source::Span;
use crate::system::context::Context;

/// What brings a hook into a session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Settings,
    /// The plugin in this folder.
    Plugin(PathBuf),
    /// A skill, an agent or a command, and only while it is in use.
    Extension,
}

#[derive(Clone, Debug)]
pub struct Hook {
    pub event: &'static HookEvent,
    pub layer: LayerKind,
    pub owner: Owner,
    /// Its command, or else its type.
    pub span: Span,
    pub handler: &'static str,
    /// Set for a handler of the type `command`.
    pub launch: Option<Launch>,
    /// The URL, prompt or tool of any other handler. It may be secret.
    pub target: String,
    pub matcher: Option<Sourced<String>>,
    /// The rule under `if`.
    pub condition: Option<Sourced<String>>,
    pub timeout: Option<Sourced<f64>>,
    pub is_async: bool,
    /// It is async, and exit code 2 wakes Claude.
    pub rewakes: bool,
    /// What the records have in the place of its command.
    pub status_message: Option<String>,
    /// The values of an http hook's headers, and the variables that it may put in them.
    pub headers: Vec<Sourced<String>>,
    pub allowed_variables: Vec<String>,
    /// Any failure blocks, not only exit code 2.
    pub blocks_on_failure: bool,
    /// A `matcher` in the handler or an `if` in the group, where each is ignored.
    pub misplaced: Vec<Sourced<&'static str>>,
}

impl Hook {
    pub fn can_block(&self) -> bool {
        self.event.can_block && !self.is_async
    }

    pub fn plugin_root(&self) -> Option<&Path> {
        match &self.owner {
            Owner::Plugin(root) => Some(root),
            _ => None,
        }
    }

    /// What it runs, without the arguments, the URL's path or the prompt, which can be secret.
    pub fn program(&self, context: &Context) -> Redacted {
        match &self.launch {
            Some(launch) => secrecy::shown_launch(context, launch),
            None if self.handler == "http" => mask_url(&self.target).into(),
            None => redacted!("({})", self.handler),
        }
    }

    pub fn matcher_text(&self) -> &str {
        self.matcher.as_ref().map_or("", |matcher| &matcher.value)
    }

    pub fn condition_text(&self) -> Option<&str> {
        self.condition.as_ref().map(|condition| condition.value.as_str())
    }

    /// Of the hooks that one call selects, Claude Code runs those with the same identity once.
    pub fn identity(&self) -> impl Eq + std::hash::Hash {
        let command = self.launch.as_ref().map(|launch| (&launch.command, &launch.args));
        (self.event.name, self.plugin_root(), command, &self.target, self.condition_text())
    }
}

/// The hooks that load from `table`, the value of a `hooks` key. What does not is added to `flaws`.
pub fn read(table: Node<'_>, layer: LayerKind, owner: &Owner, flaws: &mut Vec<Flaw>) -> Vec<Hook> {
    if !table.is(JsonType::Object) {
        flaws.extend(not_a_table(table));
    }
    let mut hooks = Vec::new();
    for groups in table.members().filter(|groups| !groups.is(JsonType::Null)) {
        let Some(event) = events::named(groups.key()) else { continue };
        let cost = match owner {
            Owner::Settings | Owner::Plugin(_) if event.is_strict => Cost::File,
            _ => Cost::Hook { can_block: event.can_block },
        };
        let mut reader = HookReader { event, layer, owner, cost, flaws };
        if reader.has_shape(event.name, groups, Shape::List) {
            groups.items().for_each(|group| hooks.extend(reader.group(group)));
        }
    }
    hooks
}

fn not_a_table(table: Node<'_>) -> Option<Flaw> {
    let is_guard = |entry: Node<'_>| {
        let names = entry.members().flat_map(|member| [Some(member.key()), member.as_str()]);
        entry.get("matcher").is_some()
            || names.flatten().filter_map(events::named).any(|event| event.is_strict)
    };
    let is_empty =
        table.is(JsonType::Null) || table.is(JsonType::List) && table.items().next().is_none();
    let cost = if table.items().any(is_guard) { Cost::File } else { Cost::Value };
    let cause = "`hooks` must be an object with a key for each event";
    (!is_empty).then(|| Flaw::new(table.key_span(), cause, cost))
}

struct HookReader<'a> {
    event: &'static HookEvent,
    layer: LayerKind,
    owner: &'a Owner,
    cost: Cost,
    flaws: &'a mut Vec<Flaw>,
}

impl HookReader<'_> {
    fn has_shape(&mut self, name: &str, value: Node<'_>, shape: Shape) -> bool {
        let is_right = shape.admits(value);
        if !is_right {
            self.flaws.push(Flaw::wrong(name, value, shape, self.cost));
        }
        is_right
    }

    fn refuse<T>(&mut self, value: Node<'_>, cause: impl Into<String>) -> Option<T> {
        // An object's first key says more than its bracket.
        let span = value.members().next().map_or_else(|| value.span(), Node::key_span);
        self.flaws.push(Flaw::new(span, cause, self.cost));
        None
    }

    fn group(&mut self, group: Node<'_>) -> Vec<Hook> {
        let handlers = group.get("hooks").or_else(|| {
            self.refuse(
                group,
                format!("each entry of `{}` needs its own `hooks` list", self.event.name),
            )
        });
        let is_sound = handlers
            .is_some_and(|handlers| self.has_shape("hooks", handlers, Shape::List))
            && group
                .get("matcher")
                .is_none_or(|matcher| self.has_shape("matcher", matcher, Shape::Text));
        let handlers = handlers.filter(|_| is_sound).into_iter().flat_map(Node::items);
        handlers.filter_map(|handler| self.handler(group, handler)).collect()
    }

    fn handler(&mut self, group: Node<'_>, handler: Node<'_>) -> Option<Hook> {
        let kind = handler.get("type").or_else(|| {
            self.refuse(
                handler,
                r#"a hook must be an object with a type, such as `"type": "command"`"#,
            )
        })?;
        self.has_shape("type", kind, Shape::OneOf(HANDLER_TYPES));
        let (name, needed) = HANDLERS.into_iter().find(|(name, _)| kind.as_str() == Some(name))?;
        let flaws_before = self.flaws.len();
        for key in needed {
            let value = handler
                .get(key)
                .or_else(|| self.refuse(handler, format!("this hook needs a `{key}`")))?;
            self.has_shape(key, value, Shape::Text);
        }
        for (key, shape) in OPTIONAL_KEYS {
            if let Some(value) =
                handler.get(key).filter(|_| name == "command" || key == "timeout" || key == "if")
            {
                self.has_shape(key, value, shape);
            }
        }
        let timeout = handler.get("timeout").and_then(|timeout| Some((timeout, timeout.as_f64()?)));
        if let Some((timeout, _)) = timeout.filter(|(_, seconds)| *seconds <= 0.0) {
            return self.refuse(timeout, "`timeout` must be above 0");
        }
        let is_bare =
            |url: &Node<'_>| name == "http" && url.as_str().is_some_and(|url| !url.contains(':'));
        if let Some(url) = handler.get("url").filter(is_bare) {
            return self.refuse(url, "`url` must start with http:// or https://");
        }
        let launch = Launch::declared_by(handler).filter(|_| name == "command");
        let misplaced = |(holder, key): (Node<'_>, &'static str)| {
            let value =
                holder.get(key).filter(|value| !matches!(value.as_str(), Some("" | "*")))?;
            Some(Sourced { value: key, span: value.key_span() })
        };
        (self.flaws.len() == flaws_before).then(|| Hook {
            event: self.event,
            layer: self.layer,
            owner: self.owner.clone(),
            span: launch.as_ref().map_or_else(|| kind.span(), |launch| launch.span.clone()),
            handler: name,
            launch,
            target: needed
                .iter()
                .filter(|key| **key != "command")
                .filter_map(|key| handler.text_at(key))
                .collect(),
            matcher: group.get("matcher").and_then(Sourced::text),
            condition: handler
                .get("if")
                .and_then(Sourced::text)
                .filter(|rule| !rule.value.is_empty()),
            timeout: timeout.map(|(timeout, value)| Sourced { value, span: timeout.span() }),
            is_async: handler.is_true_at("async") || handler.is_true_at("asyncRewake"),
            rewakes: handler.is_true_at("asyncRewake"),
            status_message: handler.text_at("statusMessage").map(String::from),
            headers: handler
                .get("headers")
                .into_iter()
                .flat_map(Node::members)
                .filter_map(Sourced::text)
                .collect(),
            allowed_variables: handler
                .get("allowedEnvVars")
                .into_iter()
                .flat_map(Node::strings)
                .map(String::from)
                .collect(),
            blocks_on_failure: handler.text_at("onFailure") == Some("block"),
            misplaced: [(handler, "matcher"), (group, "if")]
                .into_iter()
                .filter_map(misplaced)
                .collect(),
        })
    }
}
