//! How stale each of a project's gzkit chores is. No chore is run.

mod board;
mod changes;
mod grade;
mod moment;
mod registry;
mod run_log;
mod spelling;
mod staleness;

use std::path::{Path, PathBuf};

pub use self::board::{Band, Board, ChoreRow};
use self::changes::ChangeDates;
pub use self::moment::Moment;
pub use self::registry::root_above;
use crate::model::file_error::FileError;
use crate::model::text::count;
use crate::system::context::Context;
use crate::system::parallel;

/// Why there is no board.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ChoresError {
    #[error("there is no chore registry at {}", .0.display())]
    NoRegistry(PathBuf),
    #[error("{} has {}\n{}", path.display(), count(faults.len(), "fault"), faults.join("\n"))]
    Invalid { path: PathBuf, faults: Vec<String> },
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot date the chores: {0}")]
    Git(String),
    #[error("{0}: its period or grace ends after the year 9999")]
    Endless(String),
}

/// Grades every chore that the project at `root` registers.
pub fn board(context: &Context, root: &Path) -> Result<Board, ChoresError> {
    let root = context.files.real_path(root);
    let chores = registry::load(&context.files, &root)?;
    let with_run = |chore| Ok((chore, registry::Chore::last_pass(chore, &context.files)?));
    let runs = chores.iter().map(with_run).collect::<Result<Vec<_>, FileError>>()?;
    let changes = ChangeDates::new(context, &root, &runs);
    let rows = parallel::map_waiting(&runs, |&(chore, last_pass)| {
        grade::row(chore, last_pass, &changes, context.now.0)
    });
    Ok(Board::of(rows.into_iter().collect::<Result<_, _>>()?))
}
