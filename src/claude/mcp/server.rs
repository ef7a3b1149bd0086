//! One MCP server, as it is declared.

use crate::claude::document::{Cost, Flaw};
use crate::claude::facts::PROJECT_VARIABLE;
use crate::claude::facts::keys::Shape;
use crate::claude::facts::servers::IGNORED_KEYS;
use crate::claude::facts::servers::INTERNAL_TRANSPORTS;
use crate::claude::facts::servers::TRANSPORTS;
use crate::claude::launch::Launch;
use crate::claude::origin::Switch;
use crate::claude::origin::{LayerKind, Sourced};
use crate::claude::plugins::Contents;
use crate::claude::template::word_of;
use crate::claude::template::{literal, placeholder};
use crate::claude::url_pattern::matches_url;
use crate::syntax::json::{JsonType, Node};
use crate::syntax::shell::{Word, WordPart};
use crate::syntax::source::Span;
use std::path::PathBuf;

#[derive(Debug)]
pub enum ServerState {
    Active,
    /// It is a project's, and the user has not approved it yet.
    Unapproved,
    Malformed(Flaw),
    /// Its `url` is empty, for the user to fill in.
    NotConfigured,
    /// The user switched it off.
    Disabled,
    /// An approval of it is in vain, since the list at this place refuses it.
    Overruled(Span),
    /// A setting keeps it out.
    Excluded(Switch),
    /// The one at this place has its name.
    Shadowed(LayerKind, Span),
}

#[derive(Debug)]
pub struct Server {
    /// `plugin:kit:db` for the server `db` of the plugin `kit`.
    pub name: String,
    pub layer: LayerKind,
    pub span: Span,
    pub state: ServerState,
    /// Set for a server that is a local program.
    pub launch: Option<Launch>,
    pub plugin_root: Option<PathBuf>,
    /// Its own `PATH`.
    pub search_path: Option<Word>,
    /// Every string in which `${NAME}` is expanded. They may be secret.
    pub templates: Vec<Sourced<String>>,
    /// Where it says `"disabled": true`, which Claude Code ignores.
    pub disabled_key: Option<Span>,
    /// The other keys that are ignored, each with what follows from that.
    pub ignored_keys: Vec<(Sourced<&'static str>, &'static str)>,
    /// The command that prints its headers.
    pub headers_helper: Option<Launch>,
    /// The values of its `headers` and `env`, each with whether it is a header's.
    pub values: Vec<(Sourced<String>, bool)>,
    pub(super) url: Option<String>,
}

impl Server {
    /// A session starts it, at the latest once it is approved.
    pub fn is_started(&self) -> bool {
        matches!(self.state, ServerState::Active | ServerState::Unapproved)
    }

    pub fn all_in(plugin: &Contents) -> impl Iterator<Item = Self> {
        let entries = plugin
            .server_tables()
            .flat_map(Node::members)
            .filter(|entry| entry.is(JsonType::Object));
        entries.map(|entry| {
            let server = Self::new(
                format!("plugin:{}:{}", plugin.name, entry.key()),
                LayerKind::Plugin,
                entry,
            );
            Self { plugin_root: Some(plugin.root.clone()), ..server }
        })
    }

    /// Those in an agent's `mcpServers`, which is a list of names and of objects with one name each.
    pub fn all_of_agent(list: Node<'_>, layer: LayerKind) -> impl Iterator<Item = Self> {
        let entries = list.items().flat_map(Node::members).filter(|it| it.is(JsonType::Object));
        entries.map(move |entry| Self::new(entry.key().to_owned(), layer, entry))
    }

    /// Whether an entry of `allowedMcpServers` or `deniedMcpServers` is about it.
    pub(super) fn is_meant_by(&self, entry: Node<'_>) -> bool {
        let command = entry.get("serverCommand").zip(self.launch.as_ref());
        let url = entry.text_at("serverUrl").zip(self.url.as_deref());
        entry.text_at("serverName") == Some(&self.name)
            || command.is_some_and(|(words, launch)| words.strings().eq(launch.texts()))
            || url.is_some_and(|(pattern, url)| matches_url(pattern, url))
    }

    /// Where the `entries` have a command or a URL for its kind of server, its name is not enough.
    pub(super) fn is_allowed_by(&self, entries: &[Node<'_>]) -> bool {
        let own_key = if self.url.is_some() { "serverUrl" } else { "serverCommand" };
        let is_by_name =
            entries.iter().all(|it| it.get(own_key).is_none()) && self.layer != LayerKind::Plugin;
        let key = if is_by_name { "serverName" } else { own_key };
        entries.iter().any(|entry| entry.get(key).is_some() && self.is_meant_by(*entry))
    }

    pub(super) fn new(name: String, layer: LayerKind, entry: Node<'_>) -> Self {
        let word = |text: &str| word(text, layer);
        let in_key =
            |key| entry.get(key).into_iter().flat_map(|value| value.children().chain([value]));
        let url =
            entry.text_at("url").filter(|_| !matches!(entry.text_at("type"), None | Some("stdio")));
        let values = |key, is_header| {
            let values = entry.get(key).into_iter().flat_map(Node::members);
            values.filter_map(Sourced::text).map(move |value| (value, is_header))
        };
        let ignored = |(key, effect)| {
            // These ask for what happens anyway.
            let is_usual = |it: &Node<'_>| {
                matches!(
                    it.raw(),
                    "[]" | r#"".""#
                        | r#""./""#
                        | r#""${workspaceFolder}""#
                        | r#""${CLAUDE_PROJECT_DIR}""#
                )
            };
            let value = entry.get(key).filter(|it| !is_usual(it))?;
            Some((Sourced { value: key, span: value.key_span() }, effect))
        };
        let templates = ["command", "args", "env", "url", "headers"].into_iter().flat_map(in_key);
        Self {
            name,
            layer,
            span: entry.key_span(),
            state: match flaw(entry) {
                Some(flaw) => ServerState::Malformed(flaw),
                None if url == Some("") => ServerState::NotConfigured,
                None => ServerState::Active,
            },
            ignored_keys: IGNORED_KEYS.into_iter().filter_map(ignored).collect(),
            headers_helper: entry
                .get("headersHelper")
                .filter(|_| url.is_some())
                .and_then(Launch::of_line),
            values: values("headers", true).chain(values("env", false)).collect(),
            url: url.map(String::from),
            launch: Launch::declared_by(entry)
                .filter(|_| matches!(entry.text_at("type"), None | Some("stdio")))
                .map(|launch| launch.without_shell(word)),
            plugin_root: None,
            search_path: entry.text_at("env.PATH").map(word),
            templates: templates.filter_map(Sourced::text).collect(),
            disabled_key: entry
                .get("disabled")
                .filter(|value| value.as_bool() == Some(true))
                .map(Node::key_span),
        }
    }
}

/// A string of a server's, with the variables that Claude Code replaces in it.
fn word(text: &str, layer: LayerKind) -> Word {
    word_of(text, |name, default| match name {
        PROJECT_VARIABLE if layer != LayerKind::Plugin => default.map_or(WordPart::Opaque, literal),
        _ => placeholder(name, default),
    })
}

fn flaw(entry: Node<'_>) -> Option<Flaw> {
    let lacks = |cause: &str| Some(Flaw::new(entry.key_span(), cause, Cost::Value));
    let wrong = |key, shape: Shape| {
        let value = entry.get(key).filter(|value| !shape.admits(*value))?;
        Some(Flaw::wrong(key, value, shape, Cost::Value))
    };
    let wrong_map = |key| {
        let value = || entry.get(key)?.members().find(|value| !value.is(JsonType::Text));
        let cause = format!("each value in `{key}` must be a string");
        wrong(key, Shape::Object).or_else(|| Some(Flaw::new(value()?.span(), cause, Cost::Value)))
    };
    let has_text = |key| entry.text_at(key).is_some_and(|text| !text.is_empty());
    match entry.text_at("type") {
        _ if !entry.is(JsonType::Object) => lacks("it must be an object"),
        Some(transport) if INTERNAL_TRANSPORTS.contains(&transport) => None,
        _ if wrong("type", Shape::OneOf(TRANSPORTS)).is_some() => {
            wrong("type", Shape::OneOf(TRANSPORTS))
        }
        None if has_text("url") && !has_text("command") => {
            lacks(r#"it has a `url` but no `type`, such as "http""#)
        }
        None | Some("stdio") if !has_text("command") => {
            lacks("it needs a `command` that is a string")
        }
        None | Some("stdio") => wrong("args", Shape::Texts).or_else(|| wrong_map("env")),
        Some(_) if entry.text_at("url").is_none() => lacks("it needs a `url`"),
        Some(_) => wrong_map("headers"),
    }
}
