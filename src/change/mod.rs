//! The commands that write. `fix`, `keep`, `deploy`, `sync`, `ready` and `undo` each make a plan, which
//! `apply` carries out and `journal` records. Apart from the monitor, nothing else in the program writes.

pub mod accept;
mod apply;
pub mod deploy;
pub mod fix;
pub mod foresee;
pub mod ignore;
mod journal;
pub mod keep;
mod lagging;
pub mod publish;
pub mod ready;
pub mod record;
pub mod report;
pub mod ritual;
pub mod sync;
pub mod undo;

use crate::dotfiles::base::journal_folder;
use crate::system::context::Context;
use crate::system::write;

/// Whether a command that writes would have to wait for another.
pub fn is_busy(context: &Context) -> bool {
    write::is_locked(&journal_folder(context))
}
