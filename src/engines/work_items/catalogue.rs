//! The graphs that a work item can choose: those built in, and those that the CLI config declares.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Deserialize;

use super::config::{self, LoopConfig};
use super::graph::Graph;
use super::hook::{GateHook, OPERATOR_PREFIX};
use super::yaml;
use crate::model::file_error::FileError;
use crate::system::files::Files;

const DEFAULT: (&str, &str) = ("pdlc-work-item-loop", include_str!("graphs/work-item.yaml"));
const ALTERNATIVES: [(&str, &str); 3] = [
    ("pdlc-contribution-loop", include_str!("graphs/contribution.yaml")),
    ("pdlc-adhoc-loop", include_str!("graphs/adhoc.yaml")),
    ("pdlc-review-loop", include_str!("graphs/review.yaml")),
];
/// A pull request's graph. Hooks can be attached to it, but no work item follows it.
const INNER: &str = "pdlc-pr-loop";
const RESERVED_PREFIX: &str = "pdlc-";

/// Each graph is loaded when the first work item needs it.
pub struct Catalogue {
    config_path: PathBuf,
    default: CatalogueEntry,
    others: Vec<CatalogueEntry>,
    attachments: Vec<Attachment>,
}

struct CatalogueEntry {
    name: String,
    source: GraphSource,
    graph: OnceLock<Result<Graph, FileError>>,
}

enum GraphSource {
    BuiltIn(&'static str),
    File(PathBuf),
}

#[derive(Deserialize)]
struct Declaration {
    name: String,
    path: PathBuf,
}

/// An operator's hook, added to the end of a node's chain.
#[derive(Deserialize)]
struct Attachment {
    hook: String,
    node: String,
    #[serde(default)]
    boundary: Boundary,
    /// The graphs that it applies to; all, if none is named.
    #[serde(default)]
    loops: Vec<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Boundary {
    Entry,
    #[default]
    Exit,
}

impl CatalogueEntry {
    fn new(name: &str, source: GraphSource) -> Self {
        Self { name: name.to_owned(), source, graph: OnceLock::new() }
    }

    fn built_in((name, text): (&str, &'static str)) -> Self {
        Self::new(name, GraphSource::BuiltIn(text))
    }
}

impl Catalogue {
    pub fn declared_in(config: &LoopConfig) -> Result<Self, FileError> {
        let mut catalogue = Self {
            config_path: config.path.clone(),
            default: CatalogueEntry::built_in(DEFAULT),
            others: ALTERNATIVES.map(CatalogueEntry::built_in).into(),
            attachments: Vec::new(),
        };
        catalogue.declare(config).map_err(|cause| catalogue.fault(cause))?;
        Ok(catalogue)
    }

    /// The graph called `name`; the default one for any other name.
    pub fn named(&self, files: &Files, name: &str) -> Result<&Graph, FileError> {
        let entry = self.find(name).unwrap_or(&self.default);
        entry.graph.get_or_init(|| self.load(files, entry)).as_ref().map_err(FileError::clone)
    }

    fn find(&self, name: &str) -> Option<&CatalogueEntry> {
        self.others.iter().chain([&self.default]).find(|entry| entry.name == name)
    }

    fn declare(&mut self, config: &LoopConfig) -> Result<(), String> {
        for Declaration { name, path } in yaml::list_at(&config.value, &["graphs"])? {
            if !is_free_name(&name) || self.find(&name).is_some() {
                return Err(format!(
                    "graphs: {name} must be a new name of lower-case letters, digits and hyphens \
                     that starts with a letter, and not with {RESERVED_PREFIX}"
                ));
            }
            self.others.push(CatalogueEntry::new(&name, GraphSource::File(config.resolve(&path))));
        }
        self.attachments = yaml::list_at(&config.value, &["routing", "graph", "hooks", "attach"])?;
        for Attachment { hook, loops, .. } in &self.attachments {
            if !hook.starts_with(OPERATOR_PREFIX) {
                return Err(format!("only {OPERATOR_PREFIX}* hooks can be attached, not {hook}"));
            }
            if let Some(name) =
                loops.iter().find(|&name| name != INNER && self.find(name).is_none())
            {
                return Err(format!("{hook} is attached to {name}, which is not a graph"));
            }
        }
        Ok(())
    }

    fn load(
        &self,
        files: &Files,
        CatalogueEntry { name, source, .. }: &CatalogueEntry,
    ) -> Result<Graph, FileError> {
        let mut graph = match source {
            GraphSource::BuiltIn(text) => Graph::parse(name, Path::new(name), text)?,
            GraphSource::File(path) => read_graph(files, name, path)?,
        };
        let applies = |to: &&Attachment| to.loops.is_empty() || to.loops.contains(name);
        for Attachment { hook, node, boundary, .. } in self.attachments.iter().filter(applies) {
            let Some(target) = graph.nodes.iter_mut().find(|target| target.id == *node) else {
                return Err(self.fault(format!(
                    "{hook} is attached to {node}, which is not a node of {name}; \
                     list the graphs that it is for under `loops`"
                )));
            };
            if *boundary == Boundary::Exit {
                target.exit.push(GateHook::Unevaluated(hook.clone()));
            }
        }
        Ok(graph)
    }

    fn fault(&self, cause: String) -> FileError {
        FileError::malformed(&self.config_path, None, cause)
    }
}

fn read_graph(files: &Files, name: &str, path: &Path) -> Result<Graph, FileError> {
    let fault = |cause: String| FileError::malformed(path, None, cause);
    let text = files.text(path)?.ok_or_else(|| fault(format!("the graph {name} is not there")))?;
    let graph = Graph::parse(name, path, &text)?;
    match graph.dead_end() {
        Some(node) => {
            Err(fault(format!("{} can be skipped, but has no edge `on: skipped`", node.id)))
        }
        None => Ok(graph),
    }
}

fn is_free_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        && !name.starts_with(RESERVED_PREFIX)
}

/// Files by which the repository at `root` seems to replace a graph, which it cannot.
pub fn strays(files: &Files, root: &Path) -> impl Iterator<Item = PathBuf> {
    let stems =
        ["graph", "pdlc", DEFAULT.0, INNER].into_iter().chain(ALTERNATIVES.map(|(name, _)| name));
    let paths = stems.map(|stem| root.join(config::FOLDER).join(format!("{stem}.yaml")));
    paths.filter(|path| files.presence(path).may_be_a_file())
}
