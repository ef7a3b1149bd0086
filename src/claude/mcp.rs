//! MCP servers of every scope: which load, and why the others do not.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::document::{ConfigFile, Cost, Flaw};
use super::facts::PROJECT_VARIABLE;
use super::facts::keys::Shape;
use super::facts::servers::{IGNORED_KEYS, MANAGED_FILE};
use super::facts::switches::Part;
use super::launch::{Launch, Piece, literal, pieces, placeholder};
use super::origin::Switch;
use super::origin::{LayerKind, Sourced};
use super::plugins::{Contents, Plugin};
use super::session::Session;
use super::url_pattern::matches_url;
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
    url: Option<String>,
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
    fn is_meant_by(&self, entry: Node<'_>) -> bool {
        let command = entry.get("serverCommand").zip(self.launch.as_ref());
        let url = entry.text_at("serverUrl").zip(self.url.as_deref());
        entry.text_at("serverName") == Some(&self.name)
            || command.is_some_and(|(words, launch)| words.strings().eq(launch.texts()))
            || url.is_some_and(|(pattern, url)| matches_url(pattern, url))
    }

    /// Where the `entries` have a command or a URL for its kind of server, its name is not enough.
    fn is_allowed_by(&self, entries: &[Node<'_>]) -> bool {
        let own_key = if self.url.is_some() { "serverUrl" } else { "serverCommand" };
        let is_by_name =
            entries.iter().all(|it| it.get(own_key).is_none()) && self.layer != LayerKind::Plugin;
        let key = if is_by_name { "serverName" } else { own_key };
        entries.iter().any(|entry| entry.get(key).is_some() && self.is_meant_by(*entry))
    }

    fn new(name: String, layer: LayerKind, entry: Node<'_>) -> Self {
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
        Some(_) if entry.text_at("url").is_none() => lacks("it needs a `url`"),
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
        let provided = session.setting("managedMcpServers");
        servers.add(LayerKind::Managed, provided);
        servers.all.retain(|it| {
            it.layer != LayerKind::Managed
                || it.url.as_ref().is_some_and(|url| url.starts_with("https://"))
        });
        let exclusive = servers.add_file(
            session.context(),
            LayerKind::Managed,
            &session.home.managed_folder.join(MANAGED_FILE),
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
            lists.flat_map(Node::items).filter_map(Sourced::text).collect::<Vec<_>>()
        };
        let [approved, rejected, switched_off] =
            ["enabledMcpjsonServers", "disabledMcpjsonServers", "disabledMcpServers"].map(names_in);
        let all_approved = session.switch("enableAllProjectMcpServers").is_some()
            || session
                .remembered("enableAllProjectMcpServers")
                .is_some_and(|all| all.root().as_bool() == Some(true));
        for server in self.all.iter_mut().filter(|server| server.is_started()) {
            let exclusive = exclusive.filter(|_| server.layer != LayerKind::Managed);
            let exclusive = exclusive
                .map(|span| Switch { name: MANAGED_FILE.to_owned(), span: Some(span.clone()) });
            let is_projects = server.layer == LayerKind::Project;
            let is_named =
                |names: &[Sourced<String>]| names.iter().any(|it| it.value == server.name);
            let refusal = rejected.iter().find(|it| is_projects && it.value == server.name);
            server.state = match (keeping_out(session, server).or(exclusive), refusal) {
                (Some(switch), _) => ServerState::Excluded(switch),
                _ if is_named(&switched_off) => ServerState::Disabled,
                (_, Some(refusal)) if is_named(&approved) => {
                    ServerState::Overruled(refusal.span.clone())
                }
                (_, Some(_)) => ServerState::Disabled,
                _ if is_projects && !all_approved && !is_named(&approved) => {
                    ServerState::Unapproved
                }
                _ => ServerState::Active,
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

/// The switch, the denial or the allow list that `server` does not get past.
fn keeping_out(session: &Session<'_>, server: &Server) -> Option<Switch> {
    let is_managed = server.layer == LayerKind::Managed;
    let denials = session
        .values("deniedMcpServers")
        .filter(|(file, _)| !is_managed || !file.kind.is_in_project());
    let denial =
        denials.map(|(_, list)| list).find(|list| list.items().any(|it| server.is_meant_by(it)));
    let only_managed = session.switch("allowManagedMcpServersOnly").is_some();
    let lists = session
        .values("allowedMcpServers")
        .filter(|(file, _)| !only_managed || file.kind == LayerKind::Managed);
    let lists: Vec<_> = lists.map(|(_, list)| list).collect();
    let entries: Vec<_> = lists.iter().flat_map(|list| list.items()).collect();
    let unlisted =
        lists.first().copied().filter(|_| !is_managed && !server.is_allowed_by(&entries));
    session.disabled_by(Part::Servers, server.layer).or(denial.or(unlisted).map(Switch::from))
}
