//! How stale each of a project's gzkit chores is. No chore is run.

mod board;
mod changes;
mod grade;
mod moment;
mod registry;
mod run_log;
mod staleness;

use std::path::Path;

pub use self::board::{Band, Board, Row};
use self::changes::Changes;
pub use self::moment::Moment;
pub use self::registry::root_above;
use crate::model::text::count;
use crate::system::context::Context;
use crate::system::parallel;
use crate::system::read::{self, FileError};

/// Why there is no board.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no chore registry at {}", .0.display())]
    NoRegistry(std::path::PathBuf),
    #[error("{} has {}\n{}", path.display(), count(faults.len(), "fault"), faults.join("\n"))]
    Invalid { path: std::path::PathBuf, faults: Vec<String> },
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot date the chores: {0}")]
    Git(String),
    #[error("{0}: its period or grace ends after the year 9999")]
    Endless(String),
}

/// Grades every chore that the project at `root` registers.
pub fn board(context: &Context, root: &Path) -> Result<Board, Error> {
    let root = read::physical(root);
    let chores = registry::load(&root)?;
    let changes = Changes::new(context, &root, &chores);
    let rows = parallel::map_waiting(&chores, |chore| grade::row(chore, &changes, context.now.0));
    Ok(Board::of(rows.into_iter().collect::<Result<_, _>>()?))
}
