//! Applies one round of fixes to the drafts.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Op, Span};
use crate::model::change::FileChange;
use crate::model::change::{FileState, with_execute};
use crate::system::context::Context;
use crate::system::files::Files;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A file as the fixes so far leave it.
#[derive(Clone, Debug)]
pub struct Draft {
    pub bytes: Vec<u8>,
    pub mode: u32,
}

/// By real path.
#[derive(Clone, Debug, Default)]
pub struct Drafts(pub BTreeMap<PathBuf, Draft>);

impl Drafts {
    pub fn laid_over(&self, context: &Context) -> Context {
        let change = |(path, Draft { bytes, mode }): (&PathBuf, &Draft)| {
            FileChange::create(path, FileState::File { bytes: bytes.clone(), mode: *mode })
        };
        context.after(&self.0.iter().map(change).collect::<Vec<_>>())
    }
}

#[derive(Default)]
pub struct Proved {
    pub drafts: Drafts,
    /// Each drafted file as it was read, by real path.
    pub originals: BTreeMap<PathBuf, FileState>,
    /// Links and renames. They need no proof, since their target was found or their new name is free.
    pub moves: Vec<Op>,
    pub fixed: Vec<Diagnostic>,
    /// Each with the reason.
    pub refused: Vec<(Diagnostic, String)>,
}

/// The fixes of one round, none of which touches another's text.
#[derive(Default)]
pub struct FixRound {
    /// By real path and by where they start: where they end, and their text.
    edits: HashMap<PathBuf, BTreeMap<usize, (usize, String)>>,
    /// The real path of each file that spans were checked against.
    checked: HashMap<PathBuf, PathBuf>,
    /// Files that were changed whole.
    pub scripts: HashSet<PathBuf>,
}

impl FixRound {
    /// False where it has to wait for the next round, or an equal fix is planned already.
    pub fn add(
        &mut self,
        files: &Files,
        diagnostic: &Diagnostic,
        proof: &mut Proved,
    ) -> Result<bool, String> {
        let ops = diagnostic.fix.as_ref().map_or(&[][..], |fix| &fix.ops);
        let mut edits = Vec::new();
        for op in ops {
            match op {
                Op::Edit(span, text) => {
                    edits.push((self.file_of(files, span, proof)?, span.range.clone(), text))
                }
                _ if op.follows_links() => return self.rewrite(files, op, proof),
                _ if proof.moves.iter().any(|other| other.path() == op.path()) => return Ok(false),
                _ => proof.moves.push(op.clone()),
            }
        }
        let is_taken = |(path, range, _): &(PathBuf, Range<usize>, &String)| {
            let earlier = self
                .edits
                .get(path)
                .and_then(|edits| edits.range(..range.end.max(range.start + 1)).next_back());
            self.scripts.contains(path)
                || earlier
                    .is_some_and(|(start, (end, _))| *end > range.start || *start == range.start)
        };
        if edits.iter().any(is_taken) {
            return Ok(false);
        }
        for (path, range, text) in edits {
            self.edits.entry(path).or_default().insert(range.start, (range.end, text.clone()));
        }
        Ok(true)
    }

    fn file_of(
        &mut self,
        files: &Files,
        span: &Span,
        proof: &mut Proved,
    ) -> Result<PathBuf, String> {
        if let Some(real) = self.checked.get(span.path()) {
            return Ok(real.clone());
        }
        let real = files.real_path(span.path());
        let bytes = &draft_of(files, &real, proof)?.bytes;
        if !bytes
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(bytes)
            .starts_with(span.file.text.as_bytes())
        {
            return Err("its file is not UTF-8, or is being written".to_owned());
        }
        self.checked.insert(span.path().to_owned(), real.clone());
        Ok(real)
    }

    fn rewrite(&mut self, files: &Files, op: &Op, proof: &mut Proved) -> Result<bool, String> {
        let real = files.real_path(op.path());
        if self.edits.contains_key(&real) {
            return Ok(false);
        }
        let draft = draft_of(files, &real, proof)?;
        let before = (draft.bytes.len(), draft.mode);
        match op {
            Op::MakeExecutable(_) => draft.mode = with_execute(draft.mode),
            Op::StripByteOrderMark(_) if draft.bytes.starts_with(BYTE_ORDER_MARK) => {
                drop(draft.bytes.drain(..BYTE_ORDER_MARK.len()))
            }
            Op::StripCarriageReturns(_) => {
                let lines = draft.bytes.split(|&byte| byte == b'\n');
                let stripped: Vec<_> = lines
                    .map(|line| {
                        &line[..line.len()
                            - line.iter().rev().take_while(|&&byte| byte == b'\r').count()]
                    })
                    .collect();
                draft.bytes = stripped.join(&b'\n');
            }
            _ => {}
        }
        let is_changed = before != (draft.bytes.len(), draft.mode);
        self.scripts.extend(is_changed.then_some(real));
        Ok(is_changed)
    }

    /// Says whether any draft has changed.
    pub fn finish(self, drafts: &mut Drafts) -> bool {
        let has_changed = !self.edits.is_empty() || !self.scripts.is_empty();
        for (path, edits) in self.edits {
            let Some(Draft { bytes, .. }) = drafts.0.get_mut(&path) else { continue };
            let mark = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            let (mut edited, mut copied) = (Vec::new(), 0);
            for (start, (end, text)) in edits {
                edited.extend([&bytes[copied..mark + start], text.as_bytes()].concat());
                copied = mark + end;
            }
            edited.extend(&bytes[copied..]);
            *bytes = edited;
        }
        has_changed
    }
}

fn draft_of<'p>(
    files: &Files,
    real: &Path,
    proof: &'p mut Proved,
) -> Result<&'p mut Draft, String> {
    match proof.drafts.0.entry(real.to_owned()) {
        Entry::Occupied(draft) => Ok(draft.into_mut()),
        Entry::Vacant(place) => {
            let state = files.state(real).map_err(|error| error.to_string())?;
            let FileState::File { bytes, mode } = state.clone() else {
                return Err("its file has gone".to_owned());
            };
            proof.originals.insert(real.to_owned(), state);
            Ok(place.insert(Draft { bytes, mode }))
        }
    }
}
