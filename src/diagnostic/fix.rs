//! A fix as data, which `bob fix` and `bob ready` can carry out.

use std::path::{Path, PathBuf};

use super::Span;

#[derive(Clone, Debug)]
pub struct Fix {
    pub safety: Safety,
    pub ops: Vec<Op>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    /// It has one possible meaning, and grants nothing new.
    Safe,
    /// It deletes or grants something, so `bob fix` needs its id.
    WhenNamed,
    /// It sets a project up, which is for `bob ready` to do.
    ByReady,
}

impl Safety {
    pub fn unless(grants: bool) -> Self {
        if grants { Self::WhenNamed } else { Self::Safe }
    }
}

#[derive(Clone, Debug)]
pub enum Op {
    Edit(Span, String),
    MakeExecutable(PathBuf),
    StripCarriageReturns(PathBuf),
    StripByteOrderMark(PathBuf),
    Rename { from: PathBuf, to: PathBuf },
    Link { link: PathBuf, target: PathBuf },
    RemoveLink(PathBuf),
    CreateFolder(PathBuf),
    CreateFile(PathBuf, String),
}

impl Op {
    pub fn path(&self) -> &Path {
        match self {
            Self::Edit(span, _) => span.path(),
            Self::MakeExecutable(path)
            | Self::StripCarriageReturns(path)
            | Self::StripByteOrderMark(path)
            | Self::Rename { from: path, .. }
            | Self::Link { link: path, .. }
            | Self::RemoveLink(path)
            | Self::CreateFolder(path)
            | Self::CreateFile(path, _) => path,
        }
    }

    /// It changes the file that its path leads to, and not the name itself.
    pub fn follows_links(&self) -> bool {
        matches!(
            self,
            Self::Edit(..)
                | Self::MakeExecutable(_)
                | Self::StripCarriageReturns(_)
                | Self::StripByteOrderMark(_)
        )
    }
}

impl Fix {
    pub fn new(safety: Safety, op: Op) -> Self {
        Self { safety, ops: vec![op] }
    }

    pub fn safe(op: Op) -> Self {
        Self::new(Safety::Safe, op)
    }

    pub fn edits_text(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::Edit(..)))
    }
}
