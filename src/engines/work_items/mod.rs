//! Work-item gates: judges each node of a work item's process graph by the files in its folder.
//! It reads the-loop's files, and starts no program.

mod artifacts;
mod catalogue;
mod config;
mod gates;
mod graph;
mod hook;
mod judge;
mod markdown;
mod records;
pub mod report;
mod state;
mod ticket;
mod values;
mod yaml;

use std::path::{Path, PathBuf};

use self::artifacts::Artifacts;
use self::catalogue::Catalogue;
use self::config::LoopConfig;
use self::gates::WorkItem;
use self::report::{Basis, Report};
use self::state::LoopState;
use self::ticket::Ticket;
use crate::model::file_error::FileError;
use crate::model::path::name_of;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::git::in_process::Checkouts;
use crate::system::parallel;

/// Fewer work items than this are judged sooner than a thread starts.
const ITEMS_PER_THREAD: usize = 16;

/// Where to look, and what to trust. Relative paths start at the working directory.
#[derive(Debug, Default)]
pub struct CheckOptions {
    pub config: Option<PathBuf>,
    pub repo: Option<PathBuf>,
    /// Starts at the repository's root instead.
    pub spec_dir: Option<PathBuf>,
    /// Take the position from the artifacts, not from the state file.
    pub recompute: bool,
}

/// Why no work item could be judged.
#[derive(Debug, thiserror::Error)]
pub enum WorkItemsError {
    #[error("{} is not a directory\nGive --repo the root of a checkout.", .0.display())]
    NoRepository(PathBuf),
    #[error(transparent)]
    File(#[from] FileError),
}

/// One run, which reads the config, each graph and each repository at most once.
pub struct Checker<'a> {
    files: Files,
    cwd: &'a Path,
    options: CheckOptions,
    config: LoopConfig,
    /// The real root of the repository, which may not exist.
    root: PathBuf,
    checkouts: Checkouts,
}

impl<'a> Checker<'a> {
    /// A run as if it were started in `cwd`.
    pub fn new(context: &Context, cwd: &'a Path, options: CheckOptions) -> Self {
        let config = LoopConfig::find(context, cwd, options.config.as_deref());
        let repo = context.resolve_from(cwd, options.repo.as_deref().unwrap_or(cwd));
        Self {
            files: context.files.clone(),
            cwd,
            options,
            config,
            root: context.files.real_path(&repo),
            checkouts: Checkouts::default(),
        }
    }

    /// Files that someone may expect to count, and that do not.
    pub fn warnings(&self) -> Vec<String> {
        let config = self.config.unread.iter().map(|error| format!("ignoring {error}"));
        let graphs = catalogue::strays(&self.files, &self.root).map(|path| {
            format!("ignoring {}: only the CLI config's `graphs` adds a graph", path.display())
        });
        config.chain(graphs).collect()
    }

    /// Whether any work item has a state file, readable or not.
    pub fn any_has_state(&self) -> Result<bool, WorkItemsError> {
        Ok(self.folders()?.iter().any(|folder| state::find(&self.files, folder).is_some()))
    }

    /// Every work item under the spec root, by name.
    pub fn all(&self) -> Result<Vec<Report>, WorkItemsError> {
        if !self.files.presence(&self.root).may_be_a_folder() {
            return Err(WorkItemsError::NoRepository(self.root.clone()));
        }
        let graphs = Catalogue::declared_in(&self.config)?;
        let judge = |folder: &PathBuf| self.judge(&graphs, &self.root, name_of(folder), folder);
        parallel::map_busy(&self.folders()?, ITEMS_PER_THREAD, judge).into_iter().collect()
    }

    /// The work item that `name` stands for: its folder's name, or its ticket's ref.
    pub fn one(&self, name: &str) -> Result<Report, WorkItemsError> {
        let ticket = Ticket::parse(name);
        let id = ticket.as_ref().map_or(name, |ticket| &ticket.id);
        let registered = ticket.as_ref().and_then(|ticket| self.registered_checkout(ticket));
        let root = registered.as_deref().unwrap_or(&self.root);
        if !self.files.presence(root).may_be_a_folder() {
            return Ok(Report::without_repository(id.to_owned(), root));
        }
        let folder = self.spec_root(root).join(id);
        let report = match ticket.as_ref().and_then(|ticket| self.archived(ticket, &folder)) {
            Some(report) => report,
            None => {
                self.judge(&Catalogue::declared_in(&self.config)?, root, id.to_owned(), &folder)?
            }
        };
        Ok(Report { registered_checkout: registered, ..report })
    }

    fn spec_root(&self, root: &Path) -> PathBuf {
        let spec_dir = self.options.spec_dir.as_ref().unwrap_or(&self.config.spec_dir);
        root.join(spec_dir).components().collect()
    }

    fn folders(&self) -> Result<Vec<PathBuf>, FileError> {
        let entries = self.files.paths_in(&self.spec_root(&self.root))?.into_iter();
        // What cannot be looked at stays in, to be reported as unread.
        let may_be_folder = |path: &PathBuf| {
            self.files
                .metadata(path)
                .map_or(true, |found| found.is_some_and(|found| found.is_dir()))
        };
        Ok(entries.filter(may_be_folder).collect())
    }

    /// Where a session works on `ticket`, unless the user named a repository or stands in one.
    fn registered_checkout(&self, ticket: &Ticket) -> Option<PathBuf> {
        if self.options.repo.is_some()
            || self.files.presence(self.spec_root(&self.root).join(&ticket.id)).may_be_a_folder()
        {
            return None;
        }
        let checkout = self.cwd.join(records::session_folder(&self.files, &self.config, ticket)?);
        self.files.presence(&checkout).may_be_a_folder().then(|| self.files.real_path(&checkout))
    }

    /// The record of `ticket`'s end, unless its folder can still answer.
    fn archived(&self, ticket: &Ticket, folder: &Path) -> Option<Report> {
        if state::find(&self.files, folder).is_some()
            || self.options.recompute && self.files.presence(folder).may_be_a_folder()
        {
            return None;
        }
        let archive = records::archive(&self.files, &self.config, ticket)?;
        Some(Report::of_archive(ticket.id.clone(), &state::default_path(folder), archive))
    }

    fn judge(
        &self,
        graphs: &Catalogue,
        root: &Path,
        id: String,
        folder: &Path,
    ) -> Result<Report, WorkItemsError> {
        let state_file = state::find(&self.files, folder);
        let state = match state_file
            .as_deref()
            .map(|file| LoopState::read(&self.files, file))
            .transpose()
        {
            Ok(state) => state.unwrap_or_default(),
            Err(error) => return Ok(Report::unread(id, &error)),
        };
        let basis = match (state_file.is_some(), self.options.recompute) {
            (false, _) if !self.files.presence(folder).may_be_a_folder() => Basis::NoFolder,
            (_, true) => Basis::Artifacts,
            (true, false) => Basis::Pointer,
            (false, false) => Basis::NotEntered,
        };
        let graph = graphs.named(&self.files, &state.graph)?;
        let item = WorkItem {
            root,
            state: &state,
            artifacts: Artifacts::new(&self.files, root, folder),
            excused: judge::excused_files(graph, &state),
            checkouts: &self.checkouts,
        };
        let (nodes, current_node) = judge::nodes(graph, &item, self.options.recompute);
        let file = report::StateLocation {
            state_found: state_file.is_some(),
            state_path: state_file.unwrap_or_else(|| state::default_path(folder)).into(),
            pointer: state.pointer.clone(),
        };
        let parked = state.parked.clone().filter(|_| !self.options.recompute);
        Ok(Report { parked, ..Report::judged(id, basis, file, nodes, current_node) })
    }
}
