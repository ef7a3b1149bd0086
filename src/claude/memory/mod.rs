//! Memory: `CLAUDE.md` files and rules, with what they import.

pub mod imports;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};

use super::facts::{LARGEST_MEMORY_FILE, MOST_IMPORT_HOPS};
use super::folder::ConfigFolder;
use super::inventory::AuthoredFiles;
use super::origin::{LayerKind, Sourced};
use super::secrecy;
use super::secrecy::Format;
use super::session::{Session, holds_the_home};
use crate::claude::facts::MEMORY_INDEX_LIMITS;
use crate::claude::facts::files::AGENTS_FILE;
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::LOCAL_MEMORY_FILE;
use crate::claude::facts::files::MEMORY_FILE;
use crate::claude::facts::files::NOT_IMPORTED;
use crate::claude::facts::switches::Part;
use crate::claude::facts::versions::Feature;
use crate::claude::records::archive::folder_of_project;
use crate::model::file_error::FileError;
use crate::model::path::{folder_of, normalize_lexically};
use crate::syntax::front_matter::{Field, FrontMatter};
use crate::syntax::json::Node;
use crate::syntax::source::SourceFile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MemoryState {
    Loaded,
    /// A rule that loads when a file that matches its `paths` is read.
    OnDemand,
    TooLarge,
    /// It lies outside the project, and the user has not approved that.
    Unapproved,
    /// `AGENTS.md`, where this file is read in its place.
    Replaced(PathBuf),
    Missing,
    /// A folder, a picture or a PDF.
    NotText,
    TooDeep,
    /// The setting or variable of this name leaves it out.
    Disabled(String),
    /// It is Claude's own index of notes, and only this many of its lines load.
    Cut(usize),
}

#[derive(Debug)]
pub struct MemoryFile {
    pub path: PathBuf,
    pub layer: LayerKind,
    pub state: MemoryState,
    pub bytes: u64,
    /// Without `core.symlinks`, git writes a symlink as a file that holds its target's name.
    pub link_as_text: Option<String>,
    /// The import as it is written.
    pub imported_by: Option<Sourced<String>>,
    /// The text and front matter of a rule.
    pub rule: Option<(Arc<SourceFile>, FrontMatter)>,
}

#[derive(Debug, Default)]
pub struct Memory {
    /// In the order in which they load.
    pub files: Vec<MemoryFile>,
    pub errors: Vec<FileError>,
}

/// How a file was come upon.
enum Via {
    Name,
    RulesFolder,
    Import { import: Sourced<String>, hops: usize },
}

struct Loader<'a> {
    session: &'a Session<'a>,
    memory: Memory,
    seen: HashSet<PathBuf>,
    excluded: GlobSet,
}

impl Memory {
    pub(super) fn load(session: &Session<'_>) -> Self {
        let mut loader = Loader {
            session,
            memory: Self::default(),
            seen: HashSet::new(),
            excluded: excluded(session),
        };
        let home = session.home;
        loader.visit(&home.managed_folder.join(MEMORY_FILE), LayerKind::Managed, Via::Name);
        loader.rules(&home.managed_extensions);
        loader.visit(&home.folder.path.join(MEMORY_FILE), LayerKind::User, Via::Name);
        loader.rules(&home.folder);
        let mut above: Vec<_> = session.start().into_iter().flat_map(Path::ancestors).collect();
        above.reverse();
        above.iter().for_each(|folder| loader.folder(folder));
        let is_named = |file: &&MemoryFile| {
            file.layer.is_in_project() && file.rule.is_none() && file.imported_by.is_none()
        };
        let replacement = loader.memory.files.iter().find(is_named).map(|file| file.path.clone());
        for path in above.iter().filter(|_| home.has(Feature::AgentsFile)).flat_map(|folder| {
            [folder.join(AGENTS_FILE), folder.join(CLAUDE_FOLDER).join(AGENTS_FILE)]
        }) {
            match &replacement {
                None => loader.visit(&path, LayerKind::Project, Via::Name),
                Some(other)
                    if session.context().files.presence(&path).is_surely_a_file()
                        && loader.seen.insert(session.context().files.real_path(&path)) =>
                {
                    loader.record(
                        &path,
                        LayerKind::Project,
                        MemoryState::Replaced(other.clone()),
                        Via::Name,
                    );
                }
                Some(_) => {}
            }
        }
        if let Err(error) = loader.index() {
            loader.memory.errors.push(error);
        }
        // A file that was too deep on one way may have been near enough on another.
        let is_loaded = |file: &MemoryFile| {
            loader.seen.contains(&session.context().files.real_path(&file.path))
        };
        loader.memory.files.retain(|file| file.state != MemoryState::TooDeep || !is_loaded(file));
        loader.memory
    }
}

impl Loader<'_> {
    fn folder(&mut self, folder: &Path) {
        let own = folder.join(CLAUDE_FOLDER);
        self.visit(&folder.join(MEMORY_FILE), LayerKind::Project, Via::Name);
        if self.session.context().files.presence(&own).may_be_a_folder()
            && !holds_the_home(self.session.context(), folder)
        {
            self.visit(&own.join(MEMORY_FILE), LayerKind::Project, Via::Name);
            match self.session.project_folders().iter().find(|known| known.path == own) {
                Some(known) => self.rules(known),
                None => {
                    for rule in AuthoredFiles::of_entry(
                        &self.session.context().files,
                        &own,
                        Path::new("rules"),
                    )
                    .markdown
                    {
                        self.visit(&rule.path, LayerKind::Project, Via::RulesFolder);
                    }
                }
            }
        }
        self.visit(&folder.join(LOCAL_MEMORY_FILE), LayerKind::Local, Via::Name);
    }

    fn rules(&mut self, folder: &ConfigFolder) {
        folder
            .markdown_in("rules")
            .for_each(|rule| self.visit(rule, folder.layer(), Via::RulesFolder));
    }

    /// The notes that Claude keeps about the project.
    fn index(&mut self) -> Result<(), FileError> {
        let (session, context) = (self.session, self.session.context());
        let Some(place) = session.place.as_ref().filter(|_| session.home.any_clone.is_none())
        else {
            return Ok(());
        };
        let chosen = session.setting("autoMemoryDirectory").and_then(Node::as_str);
        let folder = match chosen.filter(|folder| folder.starts_with(['/', '~'])) {
            Some(folder) => context.resolve(Path::new(folder)),
            None => folder_of_project(context, &place.main).join("memory"),
        };
        let path = folder.join("MEMORY.md");
        let Some(text) = context.files.text(&path)? else { return Ok(()) };
        let state = match session.disabled_by(Part::AutoMemory, LayerKind::User) {
            Some(switch) => MemoryState::Disabled(switch.name),
            None => lines_before_cut(&text).map_or(MemoryState::Loaded, MemoryState::Cut),
        };
        self.record(&path, LayerKind::User, state, Via::Name).bytes = text.len() as u64;
        Ok(())
    }

    fn record(
        &mut self,
        path: &Path,
        layer: LayerKind,
        state: MemoryState,
        via: Via,
    ) -> &mut MemoryFile {
        let imported_by = match via {
            Via::Import { import, .. } => Some(import),
            _ => None,
        };
        let files = &mut self.memory.files;
        files.push(MemoryFile {
            path: path.to_owned(),
            layer,
            state,
            bytes: 0,
            link_as_text: None,
            imported_by,
            rule: None,
        });
        let last = files.len() - 1;
        &mut files[last]
    }

    fn visit(&mut self, path: &Path, layer: LayerKind, via: Via) {
        if let Err(error) = self.try_visit(path, layer, via) {
            self.memory.errors.push(error);
        }
    }

    fn try_visit(&mut self, path: &Path, layer: LayerKind, via: Via) -> Result<(), FileError> {
        let hops = match via {
            Via::Import { hops, .. } => hops,
            _ => 0,
        };
        let Some(found) = self.session.context().files.metadata(path)? else {
            if hops > 0 {
                self.record(path, layer, MemoryState::Missing, via);
            }
            return Ok(());
        };
        let real = self.session.context().files.real_path(path);
        let is_text = path.extension().is_none_or(|ending| {
            !NOT_IMPORTED.iter().any(|other| ending.eq_ignore_ascii_case(other))
        });
        if self.seen.contains(&real) {
            return Ok(());
        }
        let switch = self.session.disabled_by(Part::Memory, layer).map(|switch| switch.name);
        let is_excluded = layer != LayerKind::Managed
            && [path, &real].iter().any(|it| self.excluded.is_match(it));
        if let Some(name) = switch.or(is_excluded.then(|| EXCLUDES.to_owned())) {
            self.seen.insert(real);
            self.record(path, layer, MemoryState::Disabled(name), via).bytes = found.len;
            return Ok(());
        }
        let reasons = [
            (MemoryState::NotText, hops > 0 && !(found.is_file() && is_text)),
            (MemoryState::TooDeep, hops > MOST_IMPORT_HOPS),
            (
                MemoryState::Unapproved,
                layer.is_in_project() && self.needs_approval(path, &real, &via),
            ),
            (MemoryState::TooLarge, found.len > LARGEST_MEMORY_FILE),
        ];
        if let Some((state, _)) = reasons.into_iter().find(|(_, applies)| *applies) {
            self.record(path, layer, state, via).bytes = found.len;
            return Ok(());
        }
        self.seen.insert(real.clone());
        let source = secrecy::source_file(
            self.session.context(),
            path,
            self.session.context().files.text(path)?.unwrap_or_default(),
            Format::Prose,
        );
        let front_matter = matches!(via, Via::RulesFolder).then(|| FrontMatter::read(&source.text));
        let is_scoped = front_matter.as_ref().is_some_and(is_scoped);
        let state = if is_scoped { MemoryState::OnDemand } else { MemoryState::Loaded };
        let link_as_text = self.is_a_link_as_text(&source).then(|| source.text.clone());
        let file = self.record(path, layer, state, via);
        file.link_as_text = link_as_text;
        (file.bytes, file.rule) =
            (found.len, front_matter.map(|block| (Arc::clone(&source), block)));
        let first_import = self.memory.files.len();
        for (import, range) in imports::in_markdown(&source.text) {
            let target = normalize_lexically(
                &self.session.context().resolve_from(folder_of(&real), Path::new(&import)),
            );
            self.visit(
                &target,
                layer,
                Via::Import {
                    import: Sourced { value: import, span: source.span(range) },
                    hops: hops + 1,
                },
            );
        }
        for import in self.memory.files[first_import..]
            .iter_mut()
            .filter(|file| is_scoped && file.state == MemoryState::Loaded)
        {
            import.state = MemoryState::OnDemand;
        }
        Ok(())
    }

    fn is_a_link_as_text(&self, SourceFile { path, text, .. }: &SourceFile) -> bool {
        const LONGEST_TARGET: usize = 80;
        text.len() <= LONGEST_TARGET
            && text.ends_with(".md")
            && !text.starts_with('@')
            && self.session.context().files.presence(folder_of(path).join(text)).is_surely_a_file()
    }

    fn needs_approval(&self, path: &Path, real: &Path, via: &Via) -> bool {
        let is_outside = self.session.start().is_some_and(|start| !real.starts_with(start));
        let leaves = match via {
            Via::Name => false,
            Via::RulesFolder => real != path,
            Via::Import { .. } => true,
        };
        let answer = || self.session.remembered("hasClaudeMdExternalIncludesApproved");
        leaves && is_outside && answer().is_none_or(|answer| answer.root().as_bool() != Some(true))
    }
}

/// In a YAML list an unquoted `*` starts an alias, which loses the whole block.
pub fn has_unquoted_star(paths: &Field) -> bool {
    paths.value.lines().skip(1).any(|line| {
        line.trim_start().strip_prefix('-').is_some_and(|item| item.trim_start().starts_with('*'))
    })
}

fn is_scoped(block: &FrontMatter) -> bool {
    let narrows = |paths: &Field| {
        !has_unquoted_star(paths) && paths.items(|c| c == ',').iter().any(|glob| *glob != "**")
    };
    block.lost.is_none() && block.get("paths").is_some_and(narrows)
}

pub const EXCLUDES: &str = "claudeMdExcludes";

/// The patterns are tried on a file's absolute path.
fn excluded(session: &Session<'_>) -> GlobSet {
    let patterns = session.values(EXCLUDES).flat_map(|(_, list)| list.strings());
    let globs = patterns.filter_map(|it| GlobBuilder::new(it).literal_separator(true).build().ok());
    GlobSet::new(globs).unwrap_or_default()
}

/// `None` where all of `index` loads. Its front matter and comments are not counted.
fn lines_before_cut(index: &str) -> Option<usize> {
    let (most_lines, most_characters) = MEMORY_INDEX_LIMITS;
    let body = index
        .strip_prefix("---\n")
        .and_then(|rest| rest.split_once("\n---\n"))
        .map_or(index, |it| it.1);
    let mut pieces = body.split("<!--");
    let first = pieces.next().into_iter();
    let body: String = first
        .chain(pieces.map(|it| it.split_once("-->").map_or(it, |it| it.1.trim_start_matches('\n'))))
        .collect();
    let mut characters = 0;
    body.trim().lines().enumerate().position(|(before, line)| {
        characters += line.chars().count() + 1;
        before == most_lines || characters > most_characters + 1
    })
}
