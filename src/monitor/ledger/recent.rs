//! Reads only the end of the ledger, so that the work does not grow with its age.

use std::os::unix::fs::FileExt;
use std::path::Path;

use memchr::memmem;

use super::line::{ChainHead, parse};
use crate::model::time::Stamp;
use crate::monitor::event::Entry;
use crate::system::files::Files;

/// Each is tried until one reaches back far enough. The last holds some ten thousand events.
const WINDOWS: [u64; 3] = [16 * 1024, 256 * 1024, 4 * 1024 * 1024];

/// Oldest first. Each line is checked against the one before it, not the whole chain; a ledger that
/// cannot be read has none, and is for `bob ledger verify` to report.
pub fn recent_inventory_events(files: &Files, path: &Path, since: Stamp) -> Vec<Entry> {
    let tail = tail(files, path, since).unwrap_or_default();
    let entry_at = |found: usize| {
        let start = line_start(&tail, found);
        let end = found + memchr::memchr(b'\n', &tail[found..])?;
        let mut head = match start.checked_sub(1) {
            Some(newline) => ChainHead::after(&tail[line_start(&tail, newline)..start])?,
            None => ChainHead::default(),
        };
        head.follow(&tail[start..=end]).ok().filter(|entry| entry.at >= since)
    };
    memmem::find_iter(&tail, br#","type":"item-"#).filter_map(entry_at).collect()
}

fn line_start(text: &[u8], within: usize) -> usize {
    memchr::memrchr(b'\n', &text[..within]).map_or(0, |newline| newline + 1)
}

fn tail(files: &Files, path: &Path, since: Stamp) -> Option<Vec<u8>> {
    let found = files.metadata(path).ok()??;
    let file = files.open(path).ok()?;
    let mut bytes = Vec::new();
    for window in WINDOWS {
        let start = found.len.saturating_sub(window);
        bytes.resize(usize::try_from(found.len - start).ok()?, 0);
        file.read_exact_at(&mut bytes, start).ok()?;
        let first_whole = bytes.split_inclusive(|&byte| byte == b'\n').nth(1);
        if start == 0 || first_whole.is_some_and(|line| parse(line).is_ok_and(|it| it.at < since)) {
            break;
        }
    }
    Some(bytes)
}
