//! The command that a person pastes for a finding. One that changes something is harmless however
//! late it is pasted, or else starts with a `bob` command that saves first.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::rule::Rule;
use crate::model::path::{common_folder, folder_of};
use crate::model::shell::ShellLine;

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Opens the editor.
    Edit { file: PathBuf, line: usize },
    /// `bob fix`, of every safe fix or of one rule's; in this `project`, or else where it is pasted.
    BobFix { rule: Option<&'static Rule>, project: Option<PathBuf> },
    /// A command that changes something.
    Run(ShellLine),
    /// A command that only shows something.
    Show(ShellLine),
}

impl Remedy {
    pub fn edit(file: &Path, line: usize) -> Self {
        Self::Edit { file: file.to_owned(), line }
    }

    /// Shows what is at `path`, for a file that cannot be read or replaced.
    pub fn inspect(path: &Path) -> Self {
        Self::Show(ShellLine::new("ls -ld").path(path))
    }

    /// Lists the dead links beside `links`.
    pub fn list_dead(links: &[&Path]) -> Self {
        /// More than this make a command too long to read, so the folder above them is searched.
        const MOST_FOLDERS: usize = 6;
        let folders: BTreeSet<_> = links.iter().map(|link| folder_of(link)).collect();
        let list = match folders.len() {
            ..=MOST_FOLDERS => ShellLine::new("find -H").paths(folders).syntax("-maxdepth 1"),
            _ => ShellLine::new("find -H")
                .path(&common_folder(links.iter().copied()))
                .syntax("-maxdepth 6"),
        };
        Self::Show(list.syntax(r"-type l ! -exec test -e {} \; -exec ls -ld {} +"))
    }

    pub fn command(&self, editor: &ShellLine) -> ShellLine {
        match self {
            Self::Edit { file, line } => editor.clone().arg(format!("+{line}")).path(file),
            Self::BobFix { rule, project } => bob_fix(*rule, project.as_deref()),
            Self::Run(line) | Self::Show(line) => line.clone(),
        }
    }

    pub fn has_token(&self) -> bool {
        matches!(self, Self::Run(line) | Self::Show(line) if line.has_token())
    }

    /// Whether pasting the command changes anything by itself. An editor waits for a person.
    pub fn mutates(&self) -> bool {
        matches!(self, Self::BobFix { .. } | Self::Run(_))
    }
}

/// The `bob fix` of every safe fix, or of one rule's.
pub fn bob_fix(rule: Option<&Rule>, project: Option<&Path>) -> ShellLine {
    let command = rule.iter().fold(ShellLine::new("bob fix"), |line, rule| line.arg(rule.id));
    project.into_iter().fold(command, |line, root| line.syntax("--project").path(root))
}
