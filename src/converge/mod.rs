//! The commands that mend. Apart from the monitor, nothing else in the program writes.

pub mod deploy;
pub mod publish;
pub mod ready;
pub mod ritual;
