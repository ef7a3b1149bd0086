//! Stands in for `git`, for repositories that exist only in memory. It knows no ignore rules.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

use git2::{ObjectType, Oid};

use super::States;
use crate::diagnostic::Upstream;
use crate::model::change::FileState;

/// Each file's mode and contents.
type Tree = BTreeMap<PathBuf, (&'static str, Vec<u8>)>;

#[derive(Default)]
pub struct Repository {
    commits: Vec<Tree>,
    pub upstream: Option<Upstream>,
}

fn work_tree(root: &Path, states: &States) -> Tree {
    let entry = |(path, state): (&PathBuf, &FileState)| {
        let path = path.strip_prefix(root).ok().filter(|path| !path.starts_with(".git"))?;
        let stored = match state {
            FileState::File { bytes, mode } => {
                (if mode & 0o100 == 0 { "100644" } else { "100755" }, bytes.clone())
            }
            FileState::Link(target) => ("120000", target.to_str()?.into()),
            _ => return None,
        };
        Some((path.to_owned(), stored))
    };
    states.iter().filter_map(entry).collect()
}

fn id(bytes: &[u8]) -> Oid {
    Oid::hash_object(ObjectType::Blob, bytes).unwrap()
}

impl Repository {
    pub fn commit(&mut self, root: &Path, states: &States) {
        self.commits.push(work_tree(root, states));
    }
}

/// `None` for any other program.
pub fn answer(
    repositories: &HashMap<PathBuf, Repository>,
    states: &States,
    command: &Command,
    input: &[u8],
) -> Option<(i32, Vec<u8>)> {
    if !Path::new(command.get_program()).ends_with("git") {
        return None;
    }
    let root = command.get_current_dir()?;
    // A folder that has no repository of its own is a worktree of the only one.
    let (main, repository) = repositories.get_key_value(root).or(repositories.iter().next())?;
    let args: Vec<_> = command.get_args().filter_map(|arg| arg.to_str()).collect();
    let name = args.iter().find(|arg| !arg.starts_with('-') && !arg.contains('='))?;
    let pathspecs: Vec<_> = args.iter().skip_while(|arg| **arg != "--").skip(1).collect();
    let is_wanted = |path: &Path| {
        pathspecs.is_empty()
            || pathspecs
                .iter()
                .any(|spec| path.starts_with(spec.trim_start_matches("./")) || **spec == ".")
    };
    let has = |flag: &str| args.contains(&flag);
    let (head, now) = (repository.commits.last()?, work_tree(root, states));
    let paths: BTreeSet<_> = head.keys().chain(now.keys()).filter(|path| is_wanted(path)).collect();
    let each_path = |record: &dyn Fn(&Path) -> Option<String>| -> String {
        paths
            .iter()
            .filter_map(|path| Some(format!("{}{}\0", record(path)?, path.display())))
            .collect()
    };
    let output = match *name {
        "rev-parse" if has("--git-common-dir") => main.join(".git").display().to_string(),
        "rev-parse" => id(&repository.commits.len().to_be_bytes()).to_string(),
        "symbolic-ref" => "main".to_owned(),
        "remote" => repository.upstream.map_or("", |_| "origin").to_owned(),
        "config" | "check-ignore" => return Some((1, Vec::new())),
        "diff-tree" => String::new(),
        "status" => {
            let changes = each_path(&|path| match head.get(path) {
                None => Some("? ".to_owned()),
                committed => (committed != now.get(path)).then(|| "1 .M - - - - - - ".to_owned()),
            });
            let (ahead, behind) = match repository.upstream {
                None | Some(Upstream::Unset) => return Some((0, changes.into())),
                Some(upstream) => {
                    (u8::from(upstream == Upstream::Ahead), u8::from(upstream == Upstream::Behind))
                }
            };
            format!("# branch.upstream origin/main\0# branch.ab +{ahead} -{behind}\0{changes}")
        }
        "ls-files" => each_path(&|path| {
            let tag = |letter| if has("-t") || has("-v") { letter } else { "" };
            match head.get(path) {
                Some((mode, bytes)) if has("--stage") => {
                    Some(format!("{}{mode} {} 0\t", tag("H "), id(bytes)))
                }
                Some(_) => Some(tag("H ").to_owned()),
                None => has("--others").then(|| tag("? ").to_owned()),
            }
        }),
        "ls-tree" => each_path(&|path| {
            head.get(path).map(|(mode, bytes)| format!("{mode} blob {}\t", id(bytes)))
        }),
        "log" if has("--raw") => {
            let versions =
                repository.commits.iter().rev().flatten().filter(|(path, _)| is_wanted(path));
            versions
                .map(|(path, (mode, bytes))| {
                    format!(":000000 {mode} 0 {} A\0{}\0", id(bytes), path.display())
                })
                .collect()
        }
        "log" => "abc1234 2026-01-01T00:00:00Z".to_owned(),
        "cat-file" => {
            let blob = |wanted: &str| {
                let mut all = repository.commits.iter().flat_map(Tree::values);
                let (_, bytes) = all.find(|(_, bytes)| id(bytes).to_string() == wanted)?;
                Some(format!("{wanted} blob {}\n{}\n", bytes.len(), str::from_utf8(bytes).ok()?))
            };
            str::from_utf8(input).ok()?.lines().filter_map(blob).collect()
        }
        _ => panic!("no stand-in for git {args:?}"),
    };
    Some((0, output.into()))
}
