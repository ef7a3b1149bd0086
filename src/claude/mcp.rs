//! MCP servers of every scope: which load, and why the others do not.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::document::{ConfigFile, Cost, Flaw};
use super::facts::PROJECT_VARIABLE;
use super::facts::keys::Shape;
use super::launch::{Launch, Piece, literal, pieces, placeholder};
use super::origin::{LayerKind, Sourced};
use super::plugins::{Contents, Plugin};
use super::session::Session;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::facts::servers::INTERNAL_TRANSPORTS;
use crate::claude::facts::servers::SERVERS_KEY;
use crate::claude::facts::servers::TRANSPORTS;
use crate::syntax::json::{JsonType, Node};
use crate::syntax::shell::{Word, WordPart};
use crate::syntax::source::Span;
use crate::system::context::Context;

#[derive(Debug)]
pub enum ServerState {
    Active,
    /// It is a project's, and the user has not approved it yet.
    Unapproved,
    Malformed(Flaw),
    /// The user switched it off.
    Disabled,
    /// Managed settings keep it out, at this place.
    Excluded(Span),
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

    fn new(name: String, layer: LayerKind, entry: Node<'_>) -> Self {
        let word = |text: &str| word(text, layer);
        let in_key =
            |key| entry.get(key).into_iter().flat_map(|value| value.children().chain([value]));
        let templates = ["command", "args", "env", "url", "headers"].into_iter().flat_map(in_key);
        Self {
            name,
            layer,
            span: entry.key_span(),
            state: flaw(entry).map_or(ServerState::Active, ServerState::Malformed),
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
    let part = |piece| match piece {
        Piece::Text(text) => literal(text),
        Piece::Variable { name: PROJECT_VARIABLE, default } if layer != LayerKind::Plugin => {
            default.map_or(WordPart::Opaque, literal)
        }
        Piece::Variable { name, default } => placeholder(name, default),
    };
    Word::of(pieces(text).into_iter().map(part).collect())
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
        Some(_) if !has_text("url") => lacks("it needs a `url`"),
        Some(_) => wrong_map("headers"),
    }
}

#[derive(Debug, Default)]
pub struct Servers {
    /// Weakest first.
    pub all: Vec<Server>,
    /// Each `.mcp.json` that is there, and the managed file.
    pub files: Vec<ConfigFile>,
    /// Those of them that lie in a plugin's own repository, and so are written for the plugin.
    pub of_plugins: Vec<PathBuf>,
}

impl Servers {
    pub(super) fn load(session: &Session<'_>) -> Self {
        let mut servers = Self::default();
        servers
            .all
            .extend(session.plugins().iter().filter_map(Plugin::loaded).flat_map(Server::all_in));
        let users = session.home.state().ok().and_then(|state| state.value(SERVERS_KEY));
        servers.add(LayerKind::User, users.as_ref().map(|file| file.root()));
        let above: Vec<_> = session.start().into_iter().flat_map(Path::ancestors).collect();
        for folder in above.into_iter().rev() {
            servers.add_file(session.context(), LayerKind::Project, &folder.join(SERVERS_FILE));
        }
        servers.add(
            LayerKind::Local,
            session.remembered(SERVERS_KEY).as_ref().map(|file| file.root()),
        );
        let exclusive = servers.add_file(
            session.context(),
            LayerKind::Managed,
            &session.home.managed_folder.join("managed-mcp.json"),
        );
        if !servers.all.is_empty() {
            servers.apply_switches(session, exclusive.as_ref());
            servers.mark_shadowed();
        }
        servers
    }

    fn add(&mut self, layer: LayerKind, table: Option<Node<'_>>) {
        let entries = table.into_iter().flat_map(Node::members);
        self.all.extend(entries.map(|entry| Server::new(entry.key().to_owned(), layer, entry)));
    }

    /// Gives the place of its top level, if it has one.
    fn add_file(&mut self, context: &Context, layer: LayerKind, path: &Path) -> Option<Span> {
        let document =
            Some(ConfigFile::read(context, path)).filter(|document| !document.is_absent())?;
        self.add(layer, document.at(SERVERS_KEY));
        let span = document.root().map(Node::span);
        self.files.push(document);
        if context.files.is_present(&path.with_file_name(".claude-plugin")) {
            self.of_plugins.push(path.to_owned());
        }
        span
    }

    fn apply_switches(&mut self, session: &Session<'_>, exclusive: Option<&Span>) {
        let names_in = |key: &str| {
            let remembered = session.remembered(key);
            let lists = session
                .values(key)
                .map(|(_, list)| list)
                .chain(remembered.as_ref().map(|file| file.root()));
            lists.flat_map(Node::strings).map(String::from).collect::<Vec<_>>()
        };
        let [approved, rejected, switched_off] =
            ["enabledMcpjsonServers", "disabledMcpjsonServers", "disabledMcpServers"].map(names_in);
        let all_approved = session.switch("enableAllProjectMcpServers").is_some()
            || session
                .remembered("enableAllProjectMcpServers")
                .is_some_and(|all| all.root().as_bool() == Some(true));
        let denials: Vec<_> =
            session.values("deniedMcpServers").flat_map(|(_, list)| list.items()).collect();
        for server in self.all.iter_mut().filter(|server| server.is_started()) {
            let denial =
                denials.iter().find(|denial| denial.text_at("serverName") == Some(&server.name));
            let exclusive = exclusive.filter(|_| server.layer != LayerKind::Managed).cloned();
            let is_projects = server.layer == LayerKind::Project;
            server.state = match denial.map(|denial| denial.span()).or(exclusive) {
                Some(place) => ServerState::Excluded(place),
                None if switched_off.contains(&server.name) => ServerState::Disabled,
                None if is_projects && rejected.contains(&server.name) => ServerState::Disabled,
                None if is_projects && !all_approved && !approved.contains(&server.name) => {
                    ServerState::Unapproved
                }
                None => ServerState::Active,
            };
        }
    }

    fn mark_shadowed(&mut self) {
        let mut winners: HashMap<String, (LayerKind, Span)> = HashMap::new();
        for server in self.all.iter_mut().rev().filter(|server| server.is_started()) {
            match winners.get(&server.name) {
                Some((layer, span)) => server.state = ServerState::Shadowed(*layer, span.clone()),
                None => {
                    drop(winners.insert(server.name.clone(), (server.layer, server.span.clone())))
                }
            }
        }
    }
}
