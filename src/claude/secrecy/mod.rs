//! What of Claude Code's files may be shown.

mod command;
mod credentials;
mod json;
mod redactors;
mod rules;
mod settings;
#[cfg(test)]
mod tests;
mod values;

pub use self::command::{ScriptFinder, shown_launch};
pub use self::credentials::{is_by_product, is_credential_file, new_credential, writing_of};
pub use self::redactors::{Format, quotable, source_file};
pub use self::rules::{program_of_rule, writing_in};
pub use self::settings::{certainty_in, is_switch_or_number, sure_secrets};
pub use self::values::{Disclosure, hides_all_below, is_a_name, shown_value};
