//! Reads weeks of transcripts: on every core, in pieces, and parsing only the lines that may matter.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use memchr::{memchr, memrchr};

use super::archive::{Archive, Log};
use crate::claude::facts::records::{KEPT_DAYS, SUBAGENTS};
use crate::model::time::Stamp;
use crate::system::files::FileKind;
use crate::system::parallel;

/// Small enough to stay in the processor's cache.
const PIECE: usize = 128 * 1024;
/// A longer line holds a picture or a whole file, and is passed over.
const LONGEST_LINE: usize = 4 * 1024 * 1024;

pub fn default_start(now: Stamp) -> Stamp {
    Stamp(now.0 - chrono::TimeDelta::days(KEPT_DAYS))
}

/// Finds the lines that hold any of some texts.
pub struct Sieve {
    texts: Vec<&'static str>,
    finder: AhoCorasick,
}

impl Archive {
    /// The transcripts, those of subagents too, that were written to after `since`. With a `root`,
    /// only those that may have started in it or below.
    pub fn transcripts_since(&self, since: Stamp, root: Option<&Path>) -> Vec<Log> {
        let folders = root.map_or_else(|| self.folders(), |root| self.folders_below(root));
        let mut logs = Vec::new();
        for folder in folders {
            let entries = self.files.list(&folder).unwrap_or_default();
            let sessions = entries.iter().filter(|entry| entry.kind == FileKind::Folder);
            let subagents = sessions.map(|entry| folder.join(&entry.name).join(SUBAGENTS));
            logs.extend(subagents.chain([folder.clone()]).flat_map(|folder| self.logs_in(&folder)));
        }
        logs.retain(|log| Stamp::from_unix(log.modified) >= Some(since));
        logs
    }

    /// Gives each line that passes the `sieve` to `visit`, with the first text that it holds.
    /// Each log has a state of its own.
    pub fn scan<S: Default + Send>(
        &self,
        logs: &[Log],
        sieve: &Sieve,
        visit: impl Fn(&mut S, &Log, &[u8], &str) + Sync,
    ) -> Vec<S> {
        parallel::map_busy(logs, 1, |log| {
            let mut state = S::default();
            if let Ok(file) = self.files.open(&log.path) {
                // What was read before an error still counts.
                let _ = sieve
                    .lines(file.take(log.len), |line, text| visit(&mut state, log, line, text));
            }
            state
        })
    }
}

impl Sieve {
    pub fn new(texts: impl IntoIterator<Item = &'static str>) -> Result<Self, BuildError> {
        let texts = Vec::from_iter(texts);
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(&texts)?;
        Ok(Self { texts, finder })
    }

    pub(super) fn lines(
        &self,
        mut file: impl Read,
        mut visit: impl FnMut(&[u8], &str),
    ) -> io::Result<()> {
        let mut buffer = Vec::with_capacity(2 * PIECE);
        loop {
            let kept = buffer.len();
            let is_done = file.by_ref().take(PIECE as u64).read_to_end(&mut buffer)? == 0;
            let whole = match memrchr(b'\n', &buffer[kept..]) {
                Some(newline) => kept + newline + 1,
                None if is_done => kept,
                None => 0,
            };
            let mut from = 0;
            while let Some(found) = self.finder.find(&buffer[from..whole]) {
                let line = line_around(&buffer[..whole], from + found.start());
                from = line.end;
                visit(&buffer[line], self.texts[found.pattern().as_usize()]);
            }
            if is_done {
                return Ok(());
            }
            // The rest of a line that is dropped does not parse.
            buffer.drain(..if buffer.len() - whole > LONGEST_LINE { buffer.len() } else { whole });
        }
    }
}

/// Without its newline.
fn line_around(lines: &[u8], at: usize) -> Range<usize> {
    let start = memrchr(b'\n', &lines[..at]).map_or(0, |newline| newline + 1);
    start..memchr(b'\n', &lines[at..]).map_or(lines.len(), |newline| at + newline)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, ..crate::seeded() })]

        #[test]
        fn the_sieve_finds_each_line_wherever_the_pieces_end(
            lines in prop::collection::vec((0..PIECE, any::<bool>(), 0..40_usize), 0..12),
        ) {
            let line = |(before, is_marked, after): &(usize, bool, usize)| {
                ["x".repeat(*before), "mark".repeat(usize::from(*is_marked) * 2), "y".repeat(*after)].concat()
            };
            let lines: Vec<_> = lines.iter().map(line).collect();
            let mut found = Vec::new();
            Sieve::new(["mark"]).unwrap().lines(lines.join("\n").as_bytes(), |line, _| found.push(line.len())).unwrap();
            let marked = lines.iter().filter(|line| line.contains("mark"));
            prop_assert_eq!(found, marked.map(String::len).collect::<Vec<_>>());
        }
    }
}
