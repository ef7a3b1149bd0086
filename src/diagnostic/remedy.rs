//! What mends a finding, and the command that says so.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::model::path::{common_folder, folder_of};
use crate::model::shell::ShellLine;

/// A fix as data, so that it can be carried out, merged, or pointed at the source's copy of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    MakeExecutable(PathBuf),
    StripCarriageReturns(PathBuf),
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Link {
        link: PathBuf,
        target: PathBuf,
    },
    RemoveLink(PathBuf),
    /// Needs a person.
    Edit {
        file: PathBuf,
        line: usize,
    },
    /// A command that changes something.
    Run(ShellLine),
    /// A command that only shows something.
    Show(ShellLine),
    /// Each of these, in order.
    All(Vec<Remedy>),
}

/// Drops the CR before each LF. `perl -i` replaces the file in one step and keeps its mode; git
/// depends on Perl, and the in-place flag of `sed` differs between Linux and macOS.
const STRIP_CARRIAGE_RETURNS: &str = r"perl -pi -e 's/\r+$//'";

/// More than this make a command too long to read, so the folder above them is searched instead.
const MOST_FOLDERS: usize = 6;

impl Remedy {
    pub fn edit(file: &Path, line: usize) -> Self {
        Self::Edit { file: file.to_owned(), line }
    }

    /// Shows what is at `path`, for a file that cannot be read or replaced.
    pub fn inspect(path: &Path) -> Self {
        Self::Show(ShellLine::new("ls -ld").path(path))
    }

    pub fn command(&self, editor: &ShellLine) -> ShellLine {
        match self {
            Self::MakeExecutable(file) => ShellLine::new("chmod +x").path(file),
            Self::StripCarriageReturns(file) => ShellLine::new(STRIP_CARRIAGE_RETURNS).path(file),
            Self::Rename { from, to } => ShellLine::new("mv").path(from).path(to),
            Self::Link { link, target } => ShellLine::new("ln -sfn").path(target).path(link),
            Self::RemoveLink(link) => ShellLine::new("rm").path(link),
            Self::Edit { file, line } => editor.clone().arg(format!("+{line}")).path(file),
            Self::Run(line) | Self::Show(line) => line.clone(),
            Self::All(remedies) => ShellLine::all(remedies.iter().map(|each| each.command(editor))),
        }
    }

    /// Whether pasting the command changes anything by itself. An editor waits for a person.
    pub fn mutates(&self) -> bool {
        match self {
            Self::Edit { .. } | Self::Show(_) => false,
            Self::All(remedies) => remedies.iter().any(Self::mutates),
            _ => true,
        }
    }

    /// One remedy for findings that share a cause.
    pub(super) fn for_all(mut remedies: Vec<Self>) -> Option<Self> {
        let links: Vec<_> = remedies.iter().filter_map(Self::link).collect();
        if links.is_empty() || remedies.len() == 1 {
            remedies.truncate(1);
            return remedies.pop();
        }
        if remedies.iter().all(|remedy| matches!(remedy, Self::Link { .. })) {
            return Some(Self::All(remedies));
        }
        // The absent folder may be an unmounted disk, so its links are listed and never removed.
        let folders: BTreeSet<_> = links.iter().map(|link| folder_of(link)).collect();
        let list = match folders.len() {
            ..=MOST_FOLDERS => ShellLine::new("find -H").paths(folders).syntax("-maxdepth 1"),
            _ => ShellLine::new("find -H").path(&common_folder(links)).syntax("-maxdepth 6"),
        };
        Some(Self::Show(list.syntax(r"-type l ! -exec test -e {} \; -exec ls -ld {} +")))
    }

    fn link(&self) -> Option<&Path> {
        match self {
            Self::Link { link, .. } | Self::RemoveLink(link) => Some(link),
            Self::All(remedies) => remedies.first()?.link(),
            _ => None,
        }
    }
}
