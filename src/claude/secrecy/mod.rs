//! What of Claude Code's files may be shown.

mod command;
mod credentials;
mod redactors;
mod values;

pub use self::command::{ScriptFinder, shown_launch};
pub use self::credentials::{credentials_in, is_credential_file};
pub use self::redactors::{Format, quotable, source_file};
pub use self::values::{Disclosure, hides_all_below, is_a_name, shown_value};
