//! The ledger's one writer. It holds the system's lock on the file, which dies with the process.

use std::fs::{File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use signal_hook::consts::SIGXFSZ;

use super::line::ChainHead;
use super::reader::scan;
use crate::model::file_error::{AtPath, FileError};
use crate::monitor::event::{Entry, PlacedEvent};
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::files::Metadata;
use crate::system::ledger_file::{self, setting_aside};
use crate::system::write;

/// A child that a killed monitor was just starting holds the lock for a moment longer.
const LOCK_GRACE: Duration = Duration::from_millis(100);

pub struct Writer {
    file: File,
    head: ChainHead,
    /// The file as this writer last left it.
    left: Metadata,
}

impl Writer {
    /// Locks the ledger, creating it if need be, and verifies it. `replay` gets every entry.
    pub fn open(context: &Context, replay: impl FnMut(Entry)) -> Result<Self> {
        let path = &ledger_file::path(context);
        // With a handler, a write past `ulimit -f` fails instead of ending the process.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let file = write::open_log(&context.files, path)?;
        lock(&file, path)?;
        let left = file.metadata().at(path)?.into();
        let head = verified(context, &file, replay)?;
        Ok(Self { file, head, left })
    }

    /// The sequence of the last event.
    pub fn seq(&self) -> u64 {
        self.head.seq
    }

    /// Records `changes` durably, or on an error none of them.
    pub fn append(&mut self, context: &Context, changes: Vec<PlacedEvent>) -> Result<Vec<Entry>> {
        let path = &ledger_file::path(context);
        self.ensure_undisturbed(context)?;
        let (mut head, mut lines) = (self.head.clone(), Vec::new());
        let sealed = changes.into_iter().map(|change| head.seal(context.now, change, &mut lines));
        let entries = sealed.collect::<Result<Vec<_>, _>>()?;
        if !entries.is_empty() {
            self.write(&lines).at(path).context("cannot record")?;
            self.head = head;
            self.left = self.file.metadata().at(path)?.into();
        }
        Ok(entries)
    }

    /// One write and no second try, which would only leave part of a line in the file for longer.
    fn write(&mut self, lines: &[u8]) -> io::Result<()> {
        let outcome = match self.file.write(lines) {
            Ok(written) if written == lines.len() => self.file.sync_data(),
            Ok(_) => Err(io::Error::other("the disk is full, or the file is at its size limit")),
            Err(error) => Err(error),
        };
        if outcome.is_err() {
            self.file.set_len(self.head.length)?;
            self.file.sync_data()?;
        }
        outcome
    }

    /// Reads the ledger again only when something else has touched it.
    fn ensure_undisturbed(&mut self, context: &Context) -> Result<()> {
        let path = &ledger_file::path(context);
        let disturbed = |how: &str| {
            format!(
                "{} was {how} while the monitor was running\nCheck it with bob ledger verify, then start the monitor again.",
                path.display()
            )
        };
        let found = Files::live().metadata(path)?.filter(|found| found.is_same_inode(&self.left));
        let found = found.with_context(|| disturbed("removed or replaced"))?;

        if found.len != self.head.length || found.changed != self.left.changed {
            let head = verified(context, &self.file, drop)?;
            ensure!(head == self.head, disturbed("truncated or rewritten"));
            self.left = found;
        }
        Ok(())
    }
}

fn lock(file: &File, path: &Path) -> Result<()> {
    let once_more = |_| {
        std::thread::sleep(LOCK_GRACE);
        file.try_lock()
    };
    match file.try_lock().or_else(once_more) {
        Ok(()) => Ok(()),
        Err(TryLockError::WouldBlock) => bail!(
            "another monitor is already running: it holds the lock on {}\nStop that one first, or read what it records with bob events.",
            path.display()
        ),
        Err(TryLockError::Error(error)) => Err(FileError::io(path, &error))
            .context("cannot lock the ledger; set BOB_STATE_DIR to a folder on a local disk"),
    }
}

fn verified(
    context: &Context,
    mut file: &File,
    mut replay: impl FnMut(Entry),
) -> Result<ChainHead> {
    let path = &ledger_file::path(context);
    file.rewind().at(path)?;
    let reading = scan(file, |entry, _| replay(entry)).at(path)?;
    if let Some(complaint) = reading.complaint(path) {
        bail!(
            "{complaint}\nNothing is added to a ledger that fails. To set it aside and start a new one:\n{}",
            setting_aside(path).to_shell_string(Some(&context.user_home))
        );
    }
    Ok(reading.head)
}
