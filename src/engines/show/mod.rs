//! `bob show`: what is in effect in a folder, and from where.

mod report;
mod settings;
pub mod usage;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use self::report::MemoryFields;
pub use self::report::{
    HookFields, LayerFile, LoadState, Named, Overview, RuleFields, SCHEMA, Setting, ShownItem,
};
use crate::claude::extensions::{ExtensionKind, Listed};
use crate::claude::facts::files::SKILL_FILE;
use crate::claude::hooks::{Hook, Owner};
use crate::claude::mcp::{Server, ServerState};
use crate::claude::memory::{MemoryFile, MemoryState};
use crate::claude::permissions::paths::Anchors;
use crate::claude::permissions::{Behavior, PermissionRule};
use crate::claude::plugins::{self, Absence, Plugin, PluginState};
use crate::claude::{LayerKind, Place, Setup};
use crate::diagnose;
use crate::diagnostic::{Diagnostic, Family, Impact, Location};
use crate::model::path::{DocPath, folder_of, name_of};
use crate::model::redacted::Redacted;
use crate::project::{Invocation, Machine};
use crate::rules::permissions::defect;

pub fn overview(machine: &Machine<'_>, folder: &Path) -> Overview {
    let setup = Setup::new(&machine.home, Some(Place::at(machine.context, folder)));
    let checked = diagnose::setup(machine, &setup, Invocation::Interactive);
    let lister = Lister {
        setup: &setup,
        anchors: Anchors::of(&setup),
        problems: by_place(&checked.diagnostics),
    };
    let listed = setup.extensions();
    let of_kind = |kind| {
        listed
            .iter()
            .filter(|listed| listed.extension.kind == kind)
            .map(|listed| lister.extension(listed))
            .collect()
    };
    let errors = checked.errors.iter().map(|(_, error)| error).chain(machine.home.state().err());
    let is_a_file = |file: &&MemoryFile| {
        file.state != MemoryState::Missing
            || lister
                .problem_at(file.imported_by.as_ref().map(|import| import.span.location()))
                .is_some()
    };
    let mut overview = Overview {
        schema: SCHEMA,
        folder: folder.into(),
        layers: settings::layers(&setup),
        unread_policy: setup.unread_policy().into_iter().map(DocPath::from).collect(),
        settings: settings::winning(&setup),
        permissions: setup
            .files()
            .flat_map(|file| &file.rules)
            .map(|rule| lister.rule(rule))
            .collect(),
        hooks: setup.declared_hooks().map(|hook| lister.hook(hook)).collect(),
        mcp: setup.servers().all.iter().map(|server| lister.server(server)).collect(),
        plugins: setup.plugins().iter().map(|plugin| lister.plugin(plugin)).collect(),
        skills: of_kind(ExtensionKind::Skill),
        agents: of_kind(ExtensionKind::Agent),
        commands: of_kind(ExtensionKind::Command),
        memory: setup
            .memory()
            .files
            .iter()
            .filter(is_a_file)
            .map(|file| lister.memory(file))
            .collect(),
        usage: None,
        errors: errors.map(ToString::to_string).collect::<BTreeSet<_>>().into_iter().collect(),
    };
    for plugin in setup.plugins().iter().filter(|plugin| matches!(plugin.state, PluginState::Off)) {
        lister.add_switched_off(plugin, &mut overview);
    }
    lister.add_nested(&mut overview);
    overview
}

/// The diagnostics that say that something does not work, by the place that they point at.
fn by_place(diagnostics: &[Diagnostic]) -> HashMap<Location, &Diagnostic> {
    let mut found = HashMap::new();
    let is_a_problem = |diagnostic: &&Diagnostic| {
        diagnostic.is_drift()
            || diagnostic.rule.family == Family::Memory
            || diagnostic.impact != Impact::Advice
                && matches!(diagnostic.rule.family, Family::Mcp | Family::Plugins)
    };
    for diagnostic in diagnostics.iter().filter(is_a_problem) {
        let whole_file = diagnostic
            .path()
            .filter(|_| diagnostic.rule.family == Family::Extensions)
            .map(Location::of_file);
        for place in diagnostic.location.clone().into_iter().chain(whole_file) {
            found.entry(place).or_insert(diagnostic);
        }
    }
    found
}

struct Lister<'a> {
    setup: &'a Setup<'a>,
    anchors: Anchors,
    problems: HashMap<Location, &'a Diagnostic>,
}

/// Whether an item is active, and a remark on that.
type Activity = (bool, Option<String>);

const ACTIVE: Activity = (true, None);

fn inactive(reason: impl ToString) -> Activity {
    (false, Some(reason.to_string()))
}

fn turned_off(switch: &str) -> Activity {
    inactive(format!("`{switch}` turns it off"))
}

fn named(name: &str) -> Named {
    Named { name: name.to_owned() }
}

impl Lister<'_> {
    fn problem_at(&self, places: impl IntoIterator<Item = Location>) -> Option<Redacted> {
        places
            .into_iter()
            .find_map(|place| self.problems.get(&place))
            .map(|diagnostic| diagnostic.message.clone())
    }

    /// `also` are further places where a problem with it may be reported.
    fn item<T>(
        &self,
        fields: T,
        layer: LayerKind,
        place: Location,
        (active, reason): Activity,
        also: Vec<Location>,
    ) -> ShownItem<T> {
        let problem = self.problem_at([place.clone()].into_iter().chain(also)).filter(|_| active);
        ShownItem { fields, layer, path: place.path, line: place.line, active, reason, problem }
    }

    fn rule(&self, rule: &PermissionRule) -> ShownItem<RuleFields> {
        let standing = match defect(self.setup, &self.anchors, rule) {
            _ if self.setup.rules_disabled_by(rule.layer).is_some() => {
                inactive("only managed rules count here")
            }
            Some(defect) if defect.certain => inactive(defect.cause),
            _ if rule.behavior == Behavior::Allow
                && rule.layer == LayerKind::Project
                && !self.setup.is_trusted() =>
            {
                inactive("you have not trusted this project yet")
            }
            _ => match (rule.runs_any_code(), rule.is_dropped_in_auto_mode()) {
                (true, true) => (true, Some("runs any code; auto mode drops it".to_owned())),
                (true, false) => (true, Some("runs any code".to_owned())),
                (false, true) => (true, Some("auto mode drops it".to_owned())),
                (false, false) => ACTIVE,
            },
        };
        let fields = RuleFields { behavior: rule.behavior, text: Redacted::from(&rule.text) };
        self.item(fields, rule.layer, rule.span.location(), standing, Vec::new())
    }

    fn hook(&self, hook: &Hook) -> ShownItem<HookFields> {
        let standing = match self.setup.hook_disabled_by(hook) {
            Some(switch) => turned_off(&switch.name),
            None => (
                true,
                (hook.owner == Owner::Extension)
                    .then(|| "only while its file is in use".to_owned()),
            ),
        };
        let fields = HookFields {
            event: hook.event.name,
            matcher: Some(hook.matcher_text()).filter(|text| !text.is_empty()).map(Redacted::from),
            condition: hook.condition_text().map(Redacted::from),
            handler: hook.handler,
            program: hook.program(self.setup.context()),
            seen: self.setup.seen(hook),
        };
        let also =
            hook.matcher.iter().chain(&hook.condition).map(|text| text.span.location()).collect();
        self.item(fields, hook.layer, hook.span.location(), standing, also)
    }

    fn server(&self, server: &Server) -> ShownItem<Named> {
        let standing = match &server.state {
            ServerState::Active => ACTIVE,
            ServerState::Unapproved => {
                (true, Some("Claude Code asks you to approve it first".to_owned()))
            }
            ServerState::Malformed(flaw) => inactive(&flaw.cause),
            ServerState::Disabled => inactive("it is switched off"),
            ServerState::Excluded(switch) => turned_off(&switch.name),
            ServerState::NotConfigured => inactive("its `url` is empty"),
            ServerState::Overruled(_) => turned_off("disabledMcpjsonServers"),
            ServerState::Shadowed(layer, _) => {
                inactive(format!("the {layer} one of that name is used"))
            }
        };
        let also = server.launch.iter().map(|launch| launch.span.location()).collect();
        self.item(named(&server.name), server.layer, server.span.location(), standing, also)
    }

    fn plugin(&self, plugin: &Plugin) -> ShownItem<Named> {
        let (layer, place) = match &plugin.switch {
            Some((layer, span)) => (*layer, span.location()),
            None => (
                LayerKind::User,
                Location::of_file(
                    plugin.present().map_or(&self.setup.home.settings()[0].path, |it| &it.root),
                ),
            ),
        };
        let standing = match &plugin.state {
            PluginState::Off if plugin.switch.is_none() => {
                inactive("it is installed, but not enabled")
            }
            PluginState::Off => inactive("it is switched off"),
            PluginState::Absent(Absence::Unrecorded) => {
                (true, Some("Claude Code provides it".to_owned()))
            }
            PluginState::Absent(_) => inactive(
                self.problem_at([place.clone()])
                    .as_deref()
                    .unwrap_or("the plugin records are broken"),
            ),
            PluginState::Present(contents) if !contents.loads() => {
                inactive("its plugin.json or a guard of its own is malformed")
            }
            PluginState::Present(_) => ACTIVE,
            PluginState::Barred(switch) => turned_off(&switch.name),
            PluginState::Needs(other) => {
                inactive(format!("it needs {}", Redacted::shortened(&other.value, 80)))
            }
        };
        self.item(named(&plugin.id), layer, place, standing, Vec::new())
    }

    fn add_switched_off(&self, plugin: &Plugin, overview: &mut Overview) {
        let Ok(contents) = plugins::contents(self.setup.home, &plugin.id) else { return };
        let item = |name: &str, place| {
            self.item(
                named(name),
                LayerKind::Plugin,
                place,
                inactive("its plugin is off"),
                Vec::new(),
            )
        };
        for extension in &self.setup.extensions_of(&contents).found {
            let list = match extension.kind {
                ExtensionKind::Skill => &mut overview.skills,
                ExtensionKind::Agent => &mut overview.agents,
                ExtensionKind::Command => &mut overview.commands,
            };
            list.push(item(&extension.name, Location::of_file(extension.path())));
        }
        overview.mcp.extend(
            Server::all_in(&contents).map(|server| item(&server.name, server.span.location())),
        );
    }

    /// The memory and skills of folders further down, as far as git lists them.
    fn add_nested(&self, overview: &mut Overview) {
        for path in self.setup.nested_files() {
            let place = Location::of_file(&path);
            let later = || inactive("it loads when a file in its folder is read");
            if path.ends_with(SKILL_FILE) {
                let name = named(&name_of(folder_of(&path)));
                overview.skills.push(self.item(
                    name,
                    LayerKind::Project,
                    place,
                    later(),
                    Vec::new(),
                ));
            } else if overview.memory.iter().all(|known| *known.path != *path) {
                let found = self.setup.context().files.metadata(&path).ok().flatten();
                let fields =
                    MemoryFields { bytes: found.map_or(0, |it| it.len), imported_by: None };
                overview.memory.push(self.item(
                    fields,
                    LayerKind::Project,
                    place,
                    later(),
                    Vec::new(),
                ));
            }
        }
    }

    fn extension(
        &self,
        Listed { extension, hidden_by, disabled_by, .. }: &Listed<'_>,
    ) -> ShownItem<Named> {
        let standing = match (extension.refusal, disabled_by, hidden_by) {
            (Some(refusal), ..) => inactive(refusal),
            (_, Some(switch), _) => turned_off(&switch.name),
            (.., Some(winner)) => inactive(format!("hidden by {}", winner.path().display())),
            _ => ACTIVE,
        };
        self.item(
            named(&extension.name),
            extension.layer,
            Location::of_file(extension.path()),
            standing,
            Vec::new(),
        )
    }

    fn memory(&self, file: &MemoryFile) -> ShownItem<MemoryFields> {
        let standing = match &file.state {
            MemoryState::Loaded => ACTIVE,
            MemoryState::OnDemand => {
                inactive("it loads when a file that matches its `paths` is read")
            }
            MemoryState::TooLarge => inactive("it is larger than 4 MiB"),
            MemoryState::Unapproved => {
                inactive("it is outside the project, and you have not approved that")
            }
            MemoryState::Replaced(other) => {
                inactive(format!("{} is read in its place", other.display()))
            }
            MemoryState::Missing => inactive("it does not exist"),
            MemoryState::NotText => inactive("it is a folder, or not text"),
            MemoryState::Disabled(switch) => turned_off(switch),
            MemoryState::Cut(lines) => (true, Some(format!("only its first {lines} lines load"))),
            MemoryState::TooDeep => inactive("it is too many imports away"),
        };
        let fields = MemoryFields {
            bytes: file.bytes,
            imported_by: file.imported_by.as_ref().map(|import| import.span.path().into()),
        };
        self.item(fields, file.layer, Location::of_file(&file.path), standing, Vec::new())
    }
}
