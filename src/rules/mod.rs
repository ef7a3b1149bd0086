//! Every rule, as a function of a loaded `Setup`. None reads a file, starts a program or masks a secret.

/// Declares a family's rules, and lists them in `RULES`.
macro_rules! rules {
    ($family:ident; $($name:ident = $id:literal {
        summary: $summary:literal,
        explanation: $explanation:literal,
        fix: $fix:literal,
        fires: $fires:expr,
        sound: $sound:expr,
    })+) => {
        $(pub static $name: $crate::diagnostic::Rule = $crate::diagnostic::Rule {
            id: $id,
            family: $crate::diagnostic::Family::$family,
            summary: $summary,
            explanation: $explanation,
            fix: $fix,
            fires: { #[allow(unused_imports)] use $crate::diagnostic::Fixture::*; &$fires },
            sound: { #[allow(unused_imports)] use $crate::diagnostic::Fixture::*; &$sound },
        };)+
        pub(in crate::rules) static RULES: &[&$crate::diagnostic::Rule] = &[$(&$name),+];
    };
}

mod absent;
mod agents;
mod check;
mod checkout;
mod client;
mod connections;
mod credentials;
mod flaws;

pub mod expectations;
pub mod extensions;
pub mod hooks;

mod layers;
pub mod links;
pub mod machine;
pub mod marketplace;
pub mod mcp;
mod memory;

pub mod permissions;
mod plugins;
pub mod portable;
pub mod projects;
mod protections;
pub mod settings;
pub mod signature;
pub mod team;

use self::check::Check;
pub use self::check::{check, check_folder, check_hooks, fold_shared_causes};
use crate::diagnostic::{Fixture, Rule};

/// For the examples of rules that need dotfiles.
const NAMED_SOURCE: Fixture =
    Fixture::File("~/.config/bob/config.toml", r#"source = "~/dotfiles""#);

/// In the order of the manual.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    let families = [
        layers::RULES,
        checkout::RULES,
        credentials::RULES,
        settings::RULES,
        protections::RULES,
        client::RULES,
        team::RULES,
        permissions::RULES,
        expectations::RULES,
        hooks::start::RULES,
        hooks::RULES,
        hooks::contract::RULES,
        hooks::recorded::RULES,
        links::RULES,
        mcp::RULES,
        connections::RULES,
        plugins::RULES,
        marketplace::RULES,
        extensions::RULES,
        agents::RULES,
        memory::RULES,
        machine::source::RULES,
        machine::deploy::RULES,
        machine::tools::RULES,
        machine::monitor::RULES,
        machine::processes::RULES,
        projects::RULES,
    ];
    families.into_iter().flatten().copied()
}

pub fn ids() -> Vec<&'static str> {
    all().map(|rule| rule.id).collect()
}
