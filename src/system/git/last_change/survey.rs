//! Recent history, read once for many sets of paths. A run of `git` for each set would read the
//! same commits again and again, which is nearly all of the time that a report takes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;

use chrono::{DateTime, Utc};

use super::pathspec::Simple;
use super::{LookBack, Timeline, Touch, fields};
use crate::system::git::simplify::{Comparison, Simplified, simplify};
use crate::system::parallel;

/// Each merge is compared with all of its parents, so past this many a walk for each set is cheaper.
const MOST_MERGES: usize = 1_000;

/// git tries every pathspec on every entry of a tree. Past this many, a few wide ones are quicker.
const MOST_PATHSPECS: usize = 8;
/// How many comparisons are worth a run of `git` of their own.
const BATCH: usize = 256;

/// The commits since some instant, with what each changed among some paths.
pub struct RecentCommits {
    start: DateTime<Utc>,
    pathspecs: HashSet<String>,
    /// HEAD comes first.
    commits: Vec<SurveyedCommit>,
    /// Every changed path, once, with the number that edges know it by.
    paths: HashMap<Vec<u8>, usize>,
}

struct SurveyedCommit {
    touch: Touch,
    /// One for each parent, in order. A root has one, to the empty tree.
    edges: Vec<ParentEdge>,
}

struct ParentEdge {
    /// `None` where the survey, or history itself, ends.
    parent: Option<usize>,
    changed: Vec<usize>,
}

impl Timeline<'_> {
    /// Reads what changed under `pathspecs` since `start`. `None` where that fails or would not pay:
    /// `touches` answers every question that a survey does.
    pub fn survey(&self, pathspecs: &[&String], start: DateTime<Utc>) -> Option<RecentCommits> {
        let simple = pathspecs.iter().filter(|pathspec| Simple::new(pathspec).is_some());
        let pathspecs: HashSet<String> = simple.map(|&pathspec| pathspec.clone()).collect();
        if pathspecs.is_empty() {
            return None;
        }
        let list = ["rev-list", "--timestamp", "--parents", &LookBack::Since(start).flag()];
        let graph = self.git().args(list).args([self.head.as_deref()?, "--"]).output().ok()?;
        let (mut commits, pairs) = self.read_graph(str::from_utf8(&graph).ok()?)?;
        if commits.iter().filter(|commit| commit.edges.len() > 1).count() > MOST_MERGES {
            return None;
        }
        let paths = read_changes(&self.compare(&pairs, &pathspecs)?, &mut commits)?;
        Some(RecentCommits { start, pathspecs, commits, paths })
    }

    /// What `diff-tree` prints for `pairs`, about `pathspecs` and perhaps more.
    fn compare(&self, pairs: &[String], pathspecs: &HashSet<String>) -> Option<Vec<u8>> {
        let scope: BTreeSet<&str> = match pathspecs.len() {
            ..=MOST_PATHSPECS => pathspecs.iter().map(String::as_str).collect(),
            _ => pathspecs.iter().filter_map(|name| Some(Simple::new(name)?.widened())).collect(),
        };
        let batches: Vec<_> = pairs.chunks(BATCH).collect();
        let outputs = parallel::map_busy(&batches, 1, |batch| {
            let compare = ["diff-tree", "--stdin", "--always", "--root", "-r", "--no-renames"];
            let form = ["-z", "--name-status", "--relative", "--"];
            // Trees are compared without the index, which git would otherwise load.
            let git = self.git().env(&[("GIT_FLUSH", "0"), ("GIT_INDEX_FILE", "")]);
            git.args(compare).args(form).args(&scope).input(batch.concat().into()).output().ok()
        });
        Some(outputs.into_iter().collect::<Option<Vec<_>>>()?.concat())
    }

    /// Some of `pathspecs` that name something in HEAD, and so are sure to have history.
    pub fn in_head<'p>(&self, pathspecs: &[&'p String]) -> Option<HashSet<&'p String>> {
        let literal = |pathspec: &'p String| {
            Some((pathspec, Simple::new(pathspec).filter(Simple::is_literal)?))
        };
        let names: Vec<(&String, _)> = pathspecs.iter().copied().filter_map(literal).collect();
        let list = ["ls-tree", "-z", "-t", "--name-only", self.head.as_deref()?, "--"];
        let output =
            self.git().args(list).args(names.iter().map(|(name, _)| name)).output().ok()?;
        let is_listed =
            |name: &Simple<'_>| fields(&output).any(|path| name.matches(path) == Some(true));
        Some(names.iter().filter(|(_, name)| is_listed(name)).map(|&(name, _)| name).collect())
    }

    /// The commits that `rev-list` printed, and a line of input to `diff-tree` for each edge.
    fn read_graph(&self, graph: &str) -> Option<(Vec<SurveyedCommit>, Vec<String>)> {
        let ids = graph.lines().filter_map(|line| line.split(' ').nth(1));
        let places: HashMap<&str, usize> = ids.zip(0..).collect();
        let (mut commits, mut pairs) = (Vec::new(), Vec::new());
        for line in graph.lines() {
            let words: Vec<_> = line.split(' ').collect();
            let [seconds, id, parents @ ..] = words.as_slice() else { return None };
            let mut edges = Vec::new();
            for parent in parents {
                pairs.push(format!("{id} {parent}\n"));
                edges.push(ParentEdge { parent: places.get(parent).copied(), changed: Vec::new() });
            }
            if parents.is_empty() {
                pairs.push(format!("{id}\n"));
                edges.push(ParentEdge { parent: None, changed: Vec::new() });
            }
            commits.push(SurveyedCommit { touch: self.touch(seconds, id)?, edges });
        }
        Some((commits, pairs))
    }
}

/// Fills in the edges from `diff-tree`, which prints a commit id for each, and then a letter and a
/// path for each change.
fn read_changes(output: &[u8], commits: &mut [SurveyedCommit]) -> Option<HashMap<Vec<u8>, usize>> {
    let mut paths = HashMap::new();
    let mut fields = fields(output).peekable();
    for edge in commits.iter_mut().flat_map(|commit| &mut commit.edges) {
        fields.next()?;
        while fields.next_if(|field| field.len() == 1).is_some() {
            let unused = paths.len();
            edge.changed.push(*paths.entry(fields.next()?.to_vec()).or_insert(unused));
        }
    }
    fields.next().is_none().then_some(paths)
}

impl RecentCommits {
    /// What `Timeline::touches` lists for `LookBack::Since(start)`, in any order. `None` for a
    /// question that this survey does not cover.
    pub fn touches(&self, pathspecs: &[String], start: DateTime<Utc>) -> Option<Vec<Touch>> {
        if start < self.start {
            return None;
        }
        let wanted = self.paths_matching(pathspecs)?;
        let compare = |edge: &ParentEdge| {
            let is_same = !edge.changed.iter().any(|path| wanted.contains(path));
            Ok::<_, Infallible>(Comparison { parent: edge.parent, is_same })
        };
        let mut unseen: Vec<_> = self.commits.iter().map(Some).collect();
        let (mut pending, mut touches) = (vec![0], Vec::new());
        while let Some(place) = pending.pop() {
            let commit = unseen.get_mut(place).and_then(Option::take);
            let is_recent =
                |commit: &&SurveyedCommit| commit.touch.committed.timestamp() >= start.timestamp();
            let Some(commit) = commit.filter(is_recent) else { continue };
            let Ok(simplified) = simplify(commit.edges.iter().map(compare));
            match simplified {
                Simplified::Skipped(parent) => pending.extend(parent),
                Simplified::Listed(parents) => {
                    touches.push(commit.touch);
                    pending.extend(parents);
                }
            }
        }
        Some(touches)
    }

    fn paths_matching(&self, pathspecs: &[String]) -> Option<HashSet<usize>> {
        let mut wanted = HashSet::new();
        for pathspec in pathspecs {
            let simple = Simple::new(self.pathspecs.get(pathspec)?)?;
            for (path, &number) in &self.paths {
                wanted.extend(simple.matches(path)?.then_some(number));
            }
        }
        Some(wanted)
    }
}
