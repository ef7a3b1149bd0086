//! Reads the ledger from end to end, a line at a time. It takes no lock and writes nothing.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::Duration;

use super::line::{ChainHead, LONGEST_READ, LineDamage};
use crate::model::file_error::{AtPath, FileError, Problem};
use crate::monitor::event::Entry;
use crate::system::files::Files;
use crate::system::files::Metadata;

/// How long a live monitor is given to finish an append, or to take a failed one back.
const SETTLING: Duration = Duration::from_millis(200);
const MOST_READINGS: usize = 4;

/// How far a ledger is sound, and what is wrong with the line after that.
#[derive(Debug, Default)]
pub struct Reading {
    pub head: ChainHead,
    pub flaw: Option<LineDamage>,
}

impl Reading {
    /// The flaw as a sentence that names the last good sequence.
    pub fn complaint(&self, path: &Path) -> Option<String> {
        let (flaw, last) = (self.flaw.as_ref()?, self.head.seq);
        Some(format!("{}:{}: {flaw}; the last good sequence is {last}", path.display(), last + 1))
    }
}

/// Reads a ledger that a monitor may be appending to, and gathers each sound entry and its line in
/// a `T`. No ledger is an empty one.
pub fn read<T: Default>(
    path: &Path,
    gather: impl Fn(&mut T, Entry, &[u8]),
) -> Result<(Reading, T), FileError> {
    let mut readings = 0;
    loop {
        let mut gathered = T::default();
        let Some(before) = Files::live().metadata(path)? else {
            return obstacle(path).map_or(Ok((Reading::default(), gathered)), Err);
        };
        let file = Files::live().open(path)?.take(before.len);
        let reading = scan(file, |entry, line| gather(&mut gathered, entry, line)).at(path)?;
        readings += 1;
        if reading.flaw == Some(LineDamage::CutShort) {
            std::thread::sleep(SETTLING);
        }
        let is_unchanged =
            |after: Metadata| (after.len, after.modified) == (before.len, before.modified);
        let is_final = reading.flaw.is_none() || readings == MOST_READINGS;
        if is_final || Files::live().metadata(path)?.is_some_and(is_unchanged) {
            return Ok((reading, gathered));
        }
    }
}

/// Why there may be a ledger although none is found, as on a disk that is not mounted.
fn obstacle(path: &Path) -> Option<FileError> {
    let nearest = path.ancestors().find(|part| Files::live().is_present(part))?;
    let cause = if Files::live().presence(nearest).may_be_there() {
        "not a directory"
    } else {
        "a link that leads nowhere"
    };
    (!Files::live().presence(nearest).may_be_a_folder()
        && Files::live().presence(path).is_surely_absent())
    .then(|| FileError::new(nearest, Problem::Io(cause.to_owned())))
}

/// Stops at the first flaw.
pub(super) fn scan(ledger: impl Read, mut visit: impl FnMut(Entry, &[u8])) -> io::Result<Reading> {
    let mut ledger = BufReader::with_capacity(64 * 1024, ledger);
    let (mut head, mut line) = (ChainHead::default(), Vec::new());
    while ledger.by_ref().take(LONGEST_READ).read_until(b'\n', &mut line)? > 0 {
        match head.follow(&line) {
            Ok(entry) => visit(entry, &line),
            Err(flaw) => return Ok(Reading { head, flaw: Some(flaw) }),
        }
        line.clear();
    }
    Ok(Reading { head, flaw: None })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    const SAMPLE: &[u8] = include_bytes!("../../../tests/samples/events.jsonl");

    /// Asserts that `damaged` fails at the line that holds the sample's byte `place`.
    fn assert_caught(damaged: &[u8], place: usize) {
        let lines_before = SAMPLE[..place].iter().filter(|&&byte| byte == b'\n').count();
        let reading = scan(damaged, |_, _| {}).unwrap();
        assert!(reading.flaw.is_some());
        assert_eq!(reading.head.seq, lines_before as u64);
    }

    #[test]
    fn an_endless_line_is_not_read_to_its_end() {
        assert_eq!(scan(io::repeat(b'x'), |_, _| {}).unwrap().flaw, Some(LineDamage::TooLong));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_changed_byte_is_caught(place: Index, flipped in 1..=u8::MAX) {
            let (place, mut damaged) = (place.index(SAMPLE.len()), SAMPLE.to_vec());
            damaged[place] ^= flipped;
            assert_caught(&damaged, place);
        }

        #[test]
        fn any_cut_inside_a_line_is_caught(place: Index) {
            let place = place.index(SAMPLE.len() - 1) + 1;
            prop_assume!(SAMPLE[place - 1] != b'\n');
            assert_caught(&SAMPLE[..place], place);
        }
    }
}
