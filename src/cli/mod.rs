//! The command line: clap definitions, and one file for each command.

mod actions;
mod after_edit;
mod backup;
mod check;
mod chores;
mod dash;
mod deploy;
mod diff;
mod doctor;
mod events;
mod explain;
mod fix;
mod fleet;
mod generate;
mod harness;
mod help;
mod keep;
mod ledger;
mod lint;
mod monitor;
mod output;
mod ready;
mod reconcile;
mod ritual;
mod serve;
mod show;
mod since;
mod status;
mod sync;
mod tui;
mod undo;
mod warp;
mod why;

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::Path;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};

use self::output::Output;
use crate::model::shell;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use crate::rules;
use crate::system::context::Context;

/// Started through a link with one of these names, the program is `bob status`.
const STATUS_NAMES: [&str; 2] = ["status", "bob-status"];

const AFTER_HELP: &str = "\
Examples:
  bob                        Is everything OK, and if not, what do I run?
  bob doctor --project       Every problem here, each with its fix
  bob why 'Bash(git push)'   Would Claude Code ask first?

Config (optional): ~/.config/bob-status/config.toml, or what BOB_CONFIG names
Exit codes: 0 ok, 1 broken or not synced, 2 error or usage error";

#[derive(Debug, Parser)]
#[command(
    about = "Is my Claude Code set-up healthy, and if not, what do I run?\nA bare `bob` is `bob status`. Only the commands that say so write anything."
)]
#[command(name = "bob", bin_name = "bob", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value_t,
        help_heading = "Global options"
    )]
    color: clap::ColorChoice,
    /// Show minor notes too
    #[arg(short, long, global = true, help_heading = "Global options")]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

// Deferred, since building every command's flags would slow each run. A doc comment on a flattened
// struct of flags would replace the description given here.
#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Show whether all is well, and what to run next
    ///
    /// It never writes. Without --scope or --live it makes no network call.
    Status(status::Args),
    /// List every distinct fix, not only the first
    Actions(actions::Args),
    /// Check settings, permissions, hooks, servers, skills and dotfiles
    Doctor(doctor::Args),
    /// Apply every fix that has a single right answer (writes)
    Fix(fix::Args),
    /// Take back the last fix, sync, keep, deploy or ready (writes)
    Undo(undo::Args),
    /// Show what Claude Code loads here, and from which file
    Show(show::Args),
    /// Say whether a tool call is allowed, and by which rule
    Why(why::Args),
    /// Explain a finding or a word, or list all findings
    Explain(explain::Args),
    /// Check a repository's own files, as a gate for CI
    ///
    /// It reads only what git tracks or would add, and reports only what is wrong on any machine.
    Lint(lint::Args),
    /// Tell Claude what its edit broke (a PostToolUse hook)
    ///
    /// It reads the hook's JSON on standard input, and prints nothing when all is well.
    AfterEdit,
    /// Show how ~/.claude differs from your dotfiles
    Diff(diff::Args),
    /// Exchange changes to ~/.claude with your other machines (writes)
    Sync(sync::Args),
    /// Bring edits in ~/.claude into your dotfiles (writes)
    Keep(keep::Args),
    /// Update ~/.claude from your dotfiles, keeping edits (writes)
    Deploy(deploy::Args),
    /// Check a project, fix what is safe, record the verdict (writes)
    Ready(ready::Args),
    /// Show how a project's links differ from its manifest
    Reconcile(reconcile::Args),
    /// Show or record a project's recurring jobs
    Ritual(ritual::Args),
    /// Check a project's backups against their schedules
    Backup(backup::Args),
    /// Report on a project's gzkit chores
    Chores(chores::Args),
    /// Check a the-loop work item against its gates
    ///
    /// It uses no network, starts no program and writes nothing.
    Check(check::Args),
    /// See your other machines, over SSH or through a shared folder
    Fleet(fleet::Args),
    /// Show this machine's projects, items and ports
    Dash(dash::Args),
    /// Show warp-drive runs, or hand over to BoB to start one
    Warp(warp::Args),
    /// Browse, fix and undo in a full-screen view (writes when you confirm)
    Tui(tui::Args),
    /// Serve a live, read-only web page on 127.0.0.1
    Serve(serve::Args),
    /// Record what changes, notify, and publish a snapshot (writes)
    Monitor(monitor::Args),
    /// Show what the monitor has recorded, newest first
    Events(events::Args),
    /// Check the monitor's ledger
    Ledger(ledger::Args),
    /// Hand over to BoB's agent harness
    Plan(harness::Args),
    #[command(flatten)]
    Generate(generate::Command),
}

/// Runs the command on the command line, and returns its exit code.
pub fn run() -> u8 {
    let args = with_default_command(std::env::args_os().collect());
    // Where another program is called `bob`, pasting that name would start the wrong one.
    let started_as = args.first().and_then(|program| Path::new(program).file_name());
    started_as.into_iter().filter(|name| *name != "status").for_each(shell::rename_program);
    // Laying out the help takes time, so only a line that ends in help or an error is read again.
    let matches = (Cli::command().try_get_matches_from(&args))
        .or_else(|_| help::grouped(Cli::command()).try_get_matches_from(&args));
    let parsed = matches.and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = match parsed {
        Ok(cli) => cli,
        Err(help_or_misuse) => {
            let format = status::must_succeed(&args).filter(|_| help_or_misuse.use_stderr());
            let Some(format) = format else { help_or_misuse.exit() };
            let output = Output::new(clap::ColorChoice::Auto, false);
            let cause = help_or_misuse.to_string();
            return status::say_failure(&output, cause.trim_start_matches("error: "), format)
                .exit_code();
        }
    };
    let output = Output::new(cli.color, cli.verbose);
    let verdict = dispatch(cli.command, &output).unwrap_or_else(|error| {
        output.error(format_args!("{error:#}"));
        Verdict::Error
    });
    verdict.exit_code()
}

fn dispatch(command: Command, output: &Output) -> Result<Verdict> {
    match command {
        Command::Status(args) => status::run(output, &args),
        Command::Actions(args) => on_machine(|machine| actions::run(machine, output, &args)),
        Command::Doctor(args) => on_machine(|machine| doctor::run(machine, output, &args)),
        Command::Show(args) => on_machine(|machine| show::run(machine, output, &args)),
        Command::Why(args) => on_machine(|machine| why::run(machine, output, &args)),
        Command::Explain(args) => explain::run(output, &args),
        Command::Lint(args) => lint::run(output, &args),
        Command::AfterEdit => after_edit::run(output),
        Command::Fix(args) => on_machine(|machine| fix::run(machine, output, &args)),
        Command::Undo(args) => on_machine(|machine| undo::run(machine, output, &args)),
        Command::Diff(args) => on_machine(|machine| diff::run(machine, output, &args)),
        Command::Sync(args) => on_machine(|machine| sync::run(machine, output, &args)),
        Command::Keep(args) => on_machine(|machine| keep::run(machine, output, &args)),
        Command::Deploy(args) => on_machine(|machine| deploy::run(machine, output, &args)),
        Command::Ready(args) => on_machine(|machine| ready::run(machine, output, &args)),
        Command::Reconcile(args) => on_machine(|machine| reconcile::run(machine, output, &args)),
        Command::Ritual(args) => on_machine(|machine| ritual::run(machine, output, &args)),
        Command::Backup(args) => on_machine(|machine| backup::run(machine, output, &args)),
        Command::Chores(args) => chores::run(&Context::capture(&rules::ids())?, output, args),
        Command::Check(args) => check::run(&Context::capture(&rules::ids())?, output, args),
        Command::Fleet(args) => on_machine(|machine| fleet::run(machine, output, &args)),
        Command::Dash(args) => on_machine(|machine| dash::run(machine, output, &args)),
        Command::Warp(args) => on_machine(|machine| warp::run(machine, output, &args)),
        Command::Tui(_) => tui::run(&Context::capture(&rules::ids())?, output),
        Command::Serve(args) => serve::run(&Context::capture(&rules::ids())?, output, &args),
        Command::Monitor(args) => monitor::run(Context::capture(&rules::ids())?, output, &args),
        Command::Events(args) => on_machine(|machine| events::run(machine, output, &args)),
        Command::Ledger(args) => ledger::run(&Context::capture(&rules::ids())?, output, &args),
        Command::Plan(args) => on_machine(|machine| harness::run(machine, &["plan"], &args)),
        Command::Generate(command) => generate::run(output, &command),
    }
}

fn on_machine(command: impl FnOnce(&Machine<'_>) -> Result<Verdict>) -> Result<Verdict> {
    // The process ends next, which frees all that was read much sooner than dropping it would.
    let context = ManuallyDrop::new(Context::capture(&rules::ids())?);
    command(&ManuallyDrop::new(Machine::new(&context)))
}

/// Makes `bob`, `bob --json` and a link named `status` all mean `bob status`.
fn with_default_command(mut args: Vec<OsString>) -> Vec<OsString> {
    let started_as = args.first().and_then(|program| Path::new(program).file_name()?.to_str());
    let mut rest = args.iter().skip(1).map(|arg| arg.to_string_lossy());
    let is_status = loop {
        match rest.next().as_deref() {
            Some("--color") => drop(rest.next()),
            Some("-v" | "--verbose") => {}
            Some(color) if color.starts_with("--color=") => {}
            Some("-V" | "--version") => break false,
            // Where another program is called `bob`, this name has to reach every command.
            Some(word) if started_as == Some("bob-status") && !word.starts_with('-') => {
                break false;
            }
            _ if started_as.is_some_and(|name| STATUS_NAMES.contains(&name)) => break true,
            Some("-h" | "--help") => break false,
            first => break first.is_none_or(|first| first.starts_with('-')),
        }
    };
    if is_status && !args.is_empty() {
        args.insert(1, "status".into());
    }
    args
}
