//! `bob status`: the front door, one scope, or the workspace.

mod request;
mod screen;
mod timeless;
mod watch;

use std::ffi::OsString;
use std::mem::ManuallyDrop;

use anyhow::Result;
use clap::ValueEnum;

use self::request::{Format, ReportOf, Request, ScopeName};
use super::dash::{self, ViewFlags};
use super::doctor::HostFlags;
use super::output::{JsonFlag, Output};
use super::ready::{Folder, project_name};
use crate::envelope::{Envelope, Scope};
use crate::model::verdict::Verdict;
use crate::project::{Invocation, Machine};
use crate::render::menu_bar::{Dialect, Menu};
use crate::render::page::Page;
use crate::rules;
use crate::scopes::front_door::Options;
use crate::scopes::standing::WholeMachine;
use crate::system::config::Interval;
use crate::system::context::{Context, Variables};
use crate::{render, scopes};

const EXAMPLES: &str = "\
Examples:
  bob status                             The front door: offline and quick
  bob status --live                      Grade the project and ask the fleet now
  bob status --scope host --json         A gate for CI
  bob status --scope project --dry-run   This project in full, before bob ready
  bob status --format line               One line for a prompt or a status line

Exit codes: 0 ok, 1 drift, 2 error or usage error; line, brief, xbar and waybar always exit 0";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Report on one scope in full
    #[arg(long)]
    scope: Option<ScopeName>,
    /// Grade the project now, and ask the other machines
    #[arg(long)]
    live: bool,
    /// Grade all of this machine's projects
    #[arg(long, conflicts_with_all = ["scope", "live"])]
    workspace: bool,
    /// How to print the result [default: table]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    json: JsonFlag,
    /// Keep grading; with --json, print a line whenever something changes
    #[arg(long)]
    watch: bool,
    /// The pause between rounds of --watch
    #[arg(long, value_name = "SPAN", default_value = "2s", requires = "watch")]
    interval: Interval,

    #[command(flatten, next_help_heading = "With --scope host")]
    host: HostFlags,

    #[command(flatten, next_help_heading = "With --scope project")]
    project: Folder,
    /// Accepted to match bob ready; the scope is always a dry run
    #[arg(long)]
    dry_run: bool,
    /// The project's name
    #[arg(long, value_parser = project_name)]
    name: Option<String>,
    /// Add how the project's links differ from its manifest
    #[arg(long)]
    reconcile_preview: bool,

    #[command(flatten, next_help_heading = "With --scope fleet")]
    view: ViewFlags,
    /// Ask no machine, and read only stored snapshots
    #[arg(long)]
    no_live: bool,
}

pub fn run(output: &Output, args: &Args) -> Result<Verdict> {
    match (report(output, args), args.format.filter(|format| format.always_succeeds())) {
        (result, None) => result,
        (Ok(_), Some(_)) => Ok(Verdict::Ok),
        (Err(error), Some(format)) => Ok(say_failure(output, &format!("{error:#}"), format)),
    }
}

/// The format that a command line which does not parse asks for, if that one always exits 0.
pub fn must_succeed(args: &[OsString]) -> Option<Format> {
    let words: Vec<_> =
        args.iter().filter_map(|arg| arg.to_str()).flat_map(|arg| arg.splitn(2, '=')).collect();
    let named = words.windows(2).filter(|pair| pair[0] == "--format");
    let mut formats = named.filter_map(|pair| Format::from_str(pair[1], false).ok());
    formats.find(|format| format.always_succeeds() && words.contains(&"status"))
}

/// Reports a failure in the text of such a format.
pub fn say_failure(output: &Output, cause: &str, format: Format) -> Verdict {
    let _ = match format {
        Format::Xbar | Format::Waybar => {
            print_menu(output, &Menu::of_failure(&output.page(), cause), format)
        }
        Format::Brief => output.draw(|page| render::prompt::failure(page, cause, 1000)),
        _ => output.draw(|page| render::prompt::failure(page, cause, 64)),
    };
    Verdict::Ok
}

fn print_menu(output: &Output, menu: &Menu, format: Format) -> Result<()> {
    if format == Format::Waybar {
        return output.text(&menu.waybar());
    }
    let variables = Variables::capture();
    let dialect = Dialect::detect(|name| variables.get(name).is_some());
    output.text(&menu.xbar(dialect, std::env::current_exe().ok().as_deref()))
}

fn report(output: &Output, args: &Args) -> Result<Verdict> {
    let request = Request::resolve(args)?;
    let context = Context::capture(&rules::ids())?;
    let (subject, format) = match request {
        Request::Report { subject, format } => (subject, format),
        Request::MenuBar(format) => {
            // A bar's PATH is not the one that Claude Code will have.
            let options = Options {
                live: args.live,
                other_projects: true,
                is_shown_elsewhere: true,
                invocation: Invocation::Unattended,
                ..Options::default()
            };
            let standing = WholeMachine::grade(&Machine::new(&context), options);
            print_menu(output, &Menu::of(&output.page(), &standing), format)?;
            return Ok(Verdict::Ok);
        }
        Request::View(choice) => return dash::show(&Machine::new(&context), output, &choice),
    };
    if args.watch {
        return watch::watch(context, output, args.interval.0, format, |context| {
            grade(&Machine::new(context), args, subject, format)
        });
    }
    // The process is about to end, which frees it sooner.
    let machine = ManuallyDrop::new(Machine::new(&context));
    let work = || grade(&machine, args, subject, format);
    let envelope = if subject.uses_network() && matches!(format, Format::Table | Format::Json) {
        output.waiting("grading", work)
    } else {
        work()
    }?;
    match format {
        Format::Json => output.json(&envelope),
        Format::Prometheus => output.text(&render::prometheus::metrics(&envelope)),
        _ => output.draw(|page| draw(page, &envelope, format)),
    }?;
    Ok(envelope.verdict)
}

fn grade(
    machine: &Machine<'_>,
    args: &Args,
    subject: ReportOf,
    format: Format,
) -> Result<Envelope> {
    Ok(match subject {
        ReportOf::FrontDoor { live } => {
            let options = Options {
                live,
                snapshots: format == Format::Json,
                ungraded: !matches!(format, Format::Line | Format::Brief),
                reminders: format == Format::Brief,
                ..Options::default()
            };
            let mut envelope = scopes::front_door::grade(machine, options);
            if format == Format::Brief {
                envelope.lost_protections = crate::monitor::lost_protections(machine);
            }
            envelope
        }
        ReportOf::Workspace => scopes::workspace::grade(machine, Invocation::Interactive),
        ReportOf::Host => scopes::host::grade(machine, &args.host.request(machine)?),
        ReportOf::Project => scopes::project::grade(
            machine,
            &args.project.project(machine, args.name.as_deref())?,
            args.reconcile_preview,
        ),
        ReportOf::Fleet { live } => scopes::fleet::grade(machine, live),
    })
}

/// The formats that are for people.
fn draw(page: &mut Page, envelope: &Envelope, format: Format) {
    match (format, envelope.scope) {
        (Format::Line, _) => render::prompt::line(page, envelope),
        (Format::Brief, _) => render::prompt::brief(page, envelope),
        (_, Scope::All) => render::front_door::screen(page, envelope),
        _ => render::scoped::scope(page, envelope),
    }
}
