//! What is generated from the code: completions, the man page and JSON Schemas.

use anyhow::Result;
use clap::CommandFactory;
use clap::builder::{PossibleValue, PossibleValuesParser};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use super::actions::Actions;
use super::events::Events;
use super::ledger::{self, Verification};
use super::output::Output;
use super::warp::WarpStatus;
use super::{Cli, status};
use crate::adapters::composed::{self, Snapshot, Workspace};
use crate::adapters::{chores, work_items};
use crate::change::sync;
use crate::change::{deploy, fix, keep, publish, undo};
use crate::engines::fleet::roll_up::RollUp;
use crate::engines::{
    backups, diff, fleet, host, lint, readiness, ready, reconcile, rituals, show, why,
};
use crate::envelope::{self, Envelope};
use crate::model::verdict::Verdict;
use crate::syntax::json;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  bob completions bash > ~/.local/share/bash-completion/completions/bob"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  bob man > ~/.local/share/man/man1/bob.1")]
    Man,
    /// Print a document's JSON Schema, or list the names
    #[command(after_help = "Examples:\n  bob schema status\n  bob schema bob-host-drift/1")]
    Schema {
        #[arg(value_parser = schema_names())]
        name: Option<String>,
    },
}

/// A document's short name, its versioned name where it has one, and its schema.
type Documented = (&'static str, Option<&'static str>, fn() -> Schema);

const SCHEMAS: &[Documented] = &[
    ("status", Some(envelope::SCHEMA), of::<Envelope>),
    ("actions", None, of::<Actions>),
    ("doctor", Some(host::SCHEMA), of::<host::HostReport>),
    ("show", Some(show::SCHEMA), of::<show::Overview>),
    ("why", Some(why::SCHEMA), of::<why::Why>),
    ("prompts", Some(why::prompts::SCHEMA), of::<why::prompts::Prompts>),
    ("lint", Some(lint::SCHEMA), of::<lint::LintReport>),
    ("fix", Some(fix::SCHEMA), of::<fix::FixReport>),
    ("undo", Some(undo::SCHEMA), of::<undo::Undoing>),
    ("undo-list", Some(undo::LIST_SCHEMA), of::<undo::UndoList>),
    ("diff", Some(diff::SCHEMA), of::<diff::DiffReport>),
    ("keep", Some(keep::SCHEMA), of::<keep::Keeping>),
    ("deploy", Some(deploy::SCHEMA), of::<deploy::Deployment>),
    ("sync", Some(sync::SCHEMA), of::<sync::SyncReport>),
    ("ready", Some(ready::SCHEMA), of::<ready::ReadyReport>),
    ("readiness", None, of::<readiness::Readiness>),
    ("reconcile", None, of::<reconcile::Reconciliation>),
    ("rituals", Some(rituals::SCHEMA), of::<rituals::RitualsDue>),
    ("ritual-run", None, of::<rituals::Run>),
    ("backups", None, of::<Option<backups::Backups>>),
    ("chores", None, of::<chores::Board>),
    ("check", None, of::<work_items::Report>),
    ("check-all", None, of::<Vec<work_items::Report>>),
    ("workspace", Some(composed::WORKSPACE_SCHEMA), of::<Workspace>),
    ("snapshot", Some(fleet::SCHEMA), of::<Snapshot>),
    ("fleet", None, of::<Vec<fleet::Row>>),
    ("fleet-diff", Some(fleet::diff::SCHEMA), of::<fleet::diff::FleetDiff>),
    ("fleet-rules", Some(fleet::rule_texts::SCHEMA), of::<fleet::rule_texts::RuleTexts>),
    ("fleet-rituals", None, of::<RollUp>),
    ("publish", Some(publish::SCHEMA), of::<publish::Publication>),
    ("warp", None, of::<WarpStatus>),
    ("events", None, of::<Events>),
    ("ledger", Some(ledger::SCHEMA), of::<Verification>),
];

fn of<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

fn schema_names() -> PossibleValuesParser {
    let value = |&(name, versioned, _): &Documented| {
        PossibleValue::new(name)
            .aliases(versioned.into_iter().flat_map(|full| [full, full.trim_end_matches("/1")]))
    };
    PossibleValuesParser::new(SCHEMAS.iter().map(value))
}

pub fn run(output: &Output, command: &Command) -> Result<Verdict> {
    let mut text = Vec::new();
    match command {
        Command::Completions { shell } => {
            // Bare `bob` is `bob status`, so it completes the same flags.
            let mut command = <status::Args as clap::Args>::augment_args(Cli::command());
            clap_complete::generate(*shell, &mut command, "bob", &mut text)
        }
        Command::Man => man_page(&mut text)?,
        Command::Schema { name: None } => {
            SCHEMAS.iter().for_each(|(name, ..)| text.extend(format!("{name}\n").bytes()))
        }
        Command::Schema { name: Some(wanted) } => {
            let is_wanted = |(name, versioned, _): &&Documented| {
                name == wanted || versioned.is_some_and(|full| full.starts_with(wanted.as_str()))
            };
            if let Some((.., schema)) = SCHEMAS.iter().find(is_wanted) {
                text.extend((json::indented(&serde_json::to_string(&schema())?) + "\n").bytes());
            }
        }
    }
    output.text(&String::from_utf8(text)?)?;
    Ok(Verdict::Ok)
}

/// One page holds every command, since `bob man` can print only one.
fn man_page(text: &mut Vec<u8>) -> Result<()> {
    // Not global here, so that `--color` is described once.
    let mut root = Cli::command()
        .disable_help_subcommand(true)
        .mut_arg("color", |color| color.global(false))
        .mut_arg("verbose", |verbose| verbose.global(false));
    root.build();
    let page = clap_mangen::Man::new(root.clone());
    page.render_title(text)?;
    page.render_name_section(text)?;
    text.extend(man_body(&root)?.bytes());
    root.get_subcommands().try_for_each(|command| man_section(command, text))
}

fn man_section(command: &clap::Command, text: &mut Vec<u8>) -> Result<()> {
    let title = command.get_bin_name().unwrap_or(command.get_name()).to_uppercase();
    text.extend(format!(".SH \"{title}\"\n{}", man_body(command)?.replace(".SH ", ".SS ")).bytes());
    command.get_subcommands().try_for_each(|command| man_section(command, text))
}

fn man_body(command: &clap::Command) -> Result<String> {
    let page = clap_mangen::Man::new(command.clone());
    let mut body = Vec::new();
    page.render_synopsis_section(&mut body)?;
    page.render_description_section(&mut body)?;
    page.render_options_section(&mut body)?;
    // Examples keep their lines.
    let examples = command
        .get_after_help()
        .map(|examples| format!(".PP\n.nf\n{}\n.fi\n", examples.to_string().replace('-', r"\-")));
    Ok(String::from_utf8(body)? + &examples.unwrap_or_default())
}
