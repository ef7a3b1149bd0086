//! MCP servers of every scope: which load, and why the others do not.

mod server;

pub use self::server::{Server, ServerState};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::claude::document::ConfigFile;
use crate::claude::facts::files::PLUGIN_FOLDER;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::facts::servers::MANAGED_FILE;
use crate::claude::facts::servers::SERVERS_KEY;
use crate::claude::facts::switches::Part;
use crate::claude::origin::Switch;
use crate::claude::origin::{LayerKind, Sourced};
use crate::claude::plugins::Plugin;
use crate::claude::session::Session;
use crate::syntax::json::Node;
use crate::syntax::source::Span;
use crate::system::context::Context;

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
        if context.files.is_present(&path.with_file_name(PLUGIN_FOLDER)) {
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
