//! One line of the ledger: how it is sealed, and how it is checked.

use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::model::bytes::hex;
use crate::model::text::shortened;
use crate::model::time::Stamp;
use crate::monitor::event::{Entry, PlacedEvent};

const VERSION: u32 = 1;

/// The kernel can end a write between two pages, when the process is killed or the disk fills. No
/// line crosses a multiple of this, so whatever such a write leaves is whole lines.
const PAGE: u64 = 4096;
/// The most that this version writes in a line, before padding.
const LONGEST_WRITTEN: u64 = 1024;
/// The most that any version may put in a line.
pub const LONGEST_READ: u64 = 64 * 1024;

const BEFORE_HASH: &str = ",\"hash\":\"";
const HASH_DIGITS: usize = 64;
const AFTER_HASH: &str = "\"}\n";
const SEAL_BYTES: usize = BEFORE_HASH.len() + HASH_DIGITS + AFTER_HASH.len();

/// What is wrong with a line.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LineDamage {
    #[error("it is cut short")]
    CutShort,
    #[error("it is longer than the limit of 64 KiB")]
    TooLong,
    #[error("it does not end in a hash")]
    Unsealed,
    #[error("its format, version {0}, is not one that this bob reads; upgrade bob")]
    Version(u32),
    #[error("it has sequence {found} where {expected} belongs")]
    OutOfSequence { expected: u64, found: u64 },
    #[error("its hash does not match its content and the hash before it")]
    Altered,
    #[error("it is not an event: {0}")]
    Payload(String),
}

/// The end of a sound chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChainHead {
    pub seq: u64,
    pub hash: String,
    /// The bytes up to here.
    pub length: u64,
}

impl Default for ChainHead {
    fn default() -> Self {
        Self { seq: 0, hash: "0".repeat(HASH_DIGITS), length: 0 }
    }
}

impl ChainHead {
    /// The chain as `line` claims it to be, for a reader that starts in the middle.
    pub fn after(line: &[u8]) -> Option<Self> {
        let hash = String::from_utf8(unseal(line)?.1.to_vec()).ok()?;
        Some(Self { seq: parse(line).ok()?.seq, hash, length: 0 })
    }

    /// Adds `change` to the chain, and its line to `lines`.
    pub fn seal(
        &mut self,
        at: Stamp,
        change: PlacedEvent,
        lines: &mut Vec<u8>,
    ) -> serde_json::Result<Entry> {
        let entry = Entry { v: VERSION, seq: self.seq + 1, at, change };
        let mut content = serde_json::to_vec(&entry)?;
        // The closing brace comes after the hash.
        content.pop();
        let end = self.length + (content.len() + SEAL_BYTES) as u64;
        // Where the next line might not fit in this page, this one fills it.
        let room = end.next_multiple_of(PAGE) - end;
        if room < LONGEST_WRITTEN {
            content.extend((0..room).map(|_| b' '));
        }
        self.advance(self.hash_with(&content), &content);
        lines.extend(content);
        lines.extend([BEFORE_HASH, &self.hash, AFTER_HASH].concat().bytes());
        Ok(entry)
    }

    /// Adds `line`, with its newline, to the chain if it belongs there.
    pub fn follow(&mut self, line: &[u8]) -> Result<Entry, LineDamage> {
        if !line.ends_with(b"\n") {
            let is_cut_short = (line.len() as u64) < LONGEST_READ;
            return Err(if is_cut_short { LineDamage::CutShort } else { LineDamage::TooLong });
        }
        let entry = parse(line)?;
        let expected = self.seq + 1;
        if entry.seq != expected {
            return Err(LineDamage::OutOfSequence { expected, found: entry.seq });
        }
        let (content, claimed) = unseal(line).ok_or(LineDamage::Unsealed)?;
        let hash = self.hash_with(content);
        if hash.as_bytes() != claimed {
            return Err(LineDamage::Altered);
        }
        self.advance(hash, content);
        Ok(entry)
    }

    fn hash_with(&self, content: &[u8]) -> String {
        hex(&Sha256::new().chain_update(&self.hash).chain_update(content).finalize())
    }

    fn advance(&mut self, hash: String, content: &[u8]) {
        let length = self.length + (content.len() + SEAL_BYTES) as u64;
        *self = Self { seq: self.seq + 1, hash, length };
    }
}

pub fn parse(line: &[u8]) -> Result<Entry, LineDamage> {
    #[derive(Deserialize)]
    struct Versioned {
        v: u32,
    }
    match serde_json::from_slice::<Entry>(line) {
        Ok(entry) if entry.v != VERSION => Err(LineDamage::Version(entry.v)),
        Ok(entry) if entry.change.is_well_placed() => Ok(entry),
        Ok(_) => Err(LineDamage::Payload("`project` does not suit its type".to_owned())),
        Err(error) => Err(match serde_json::from_slice(line) {
            Ok(Versioned { v }) if v != VERSION => LineDamage::Version(v),
            _ => {
                let error = error.to_string();
                LineDamage::Payload(shortened(
                    error.split(" at line ").next().unwrap_or_default(),
                    120,
                ))
            }
        }),
    }
}

/// The hashed part of a line, and its hash.
fn unseal(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, hash) =
        line.strip_suffix(AFTER_HASH.as_bytes())?.split_last_chunk::<HASH_DIGITS>()?;
    Some((rest.strip_suffix(BEFORE_HASH.as_bytes())?, hash))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::monitor::clipped::{Clipped, Identifier, Message, Name};
    use crate::monitor::event::{Event, Gate, ItemState, ObservedFault, Occasion};

    /// The types with the most text, with `text` in every field.
    fn wordy(text: &str) -> Vec<PlacedEvent> {
        let (word, name, message) = (Identifier::new(text), Name::new(text), Message::new(text));
        let verdict = crate::model::verdict::Verdict::Error;
        let item = ItemState {
            kind: word.clone(),
            name: name.clone(),
            text: Some(name.clone()),
            digest: word.clone(),
            active: false,
            protects: false,
            plugin: Some(Clipped::new(text)),
            hook: None,
        };
        let changed = Event::ItemChanged {
            item,
            was: Some(word.clone()),
            was_active: false,
            protected: false,
        };
        [
            Event::Graded { section: name.clone(), verdict, error: Some(message.clone()) },
            Event::Notified(Occasion::Gate(Gate { work_item: name.clone(), gate: name.clone() })),
            Event::FindingCleared(ObservedFault {
                section: word.clone(),
                id: word,
                path: Some(name.clone()),
                message,
                blocking: false,
                count: usize::MAX,
            }),
        ]
        .map(|event| PlacedEvent { event, project: Some(name.clone()) })
        .into_iter()
        .chain([PlacedEvent { event: changed, project: None }])
        .collect()
    }

    fn at() -> Stamp {
        Stamp::parse("2026-06-30").unwrap()
    }

    #[test]
    fn the_longest_event_fits_the_room_that_is_left_for_it() {
        for change in wordy(&"x".repeat(5000)) {
            let mut line = Vec::new();
            ChainHead { seq: u64::MAX - 1, ..ChainHead::default() }
                .seal(at(), change, &mut line)
                .unwrap();
            assert!(line.len() as u64 <= LONGEST_WRITTEN, "{}", line.len());
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_page_ends_with_a_whole_line(sizes in prop::collection::vec(0..300_usize, 1..8)) {
            let (mut written, mut lines) = (ChainHead::default(), Vec::new());
            for change in sizes.into_iter().flat_map(|size| wordy(&"x".repeat(size))) {
                written.seal(at(), change, &mut lines).unwrap();
            }
            prop_assert!(lines.chunks(PAGE as usize).all(|page| page.ends_with(b"\n")));
            let mut read = ChainHead::default();
            for line in lines.split_inclusive(|&byte| byte == b'\n') {
                read.follow(line).unwrap();
            }
            prop_assert_eq!(read, written);
        }
    }
}
