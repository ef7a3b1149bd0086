//! Resolves the flags of `bob status` before any work starts, so that each misuse is refused in one place.

use anyhow::{Result, bail};

use super::Args;
use crate::scopes::dash::Choice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ScopeName {
    Host,
    Project,
    Fleet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// For a terminal
    Table,
    /// The bob-status/1 document
    Json,
    /// One short line, for a prompt or a status line
    Line,
    /// Only what needs attention, for a SessionStart hook
    Brief,
    /// Gauges for node_exporter's textfile collector
    Prometheus,
    /// A menu of the whole machine, for SwiftBar, xbar or Argos
    Xbar,
    /// The same for a custom module of Waybar
    Waybar,
}

impl Format {
    /// Claude Code reads a hook's exit code 2 as "deny", and blanks a status line on any failure.
    /// A menu bar hides the item.
    pub fn always_succeeds(self) -> bool {
        matches!(self, Self::Line | Self::Brief | Self::Xbar | Self::Waybar)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ReportOf {
    FrontDoor { live: bool },
    Workspace,
    Host,
    Project,
    Fleet { live: bool },
}

impl ReportOf {
    pub fn uses_network(self) -> bool {
        matches!(self, Self::FrontDoor { live: true } | Self::Project | Self::Fleet { live: true })
    }
}

pub enum Request {
    Report {
        subject: ReportOf,
        format: Format,
    },
    /// The front door and the workspace together.
    MenuBar(Format),
    /// One of the views of `bob dash status`.
    View(Choice),
}

impl Request {
    pub fn resolve(args: &Args) -> Result<Self> {
        let view = args.view.chosen();
        check_scopes(args, view.as_ref().map(|(flag, _)| *flag))?;
        let format = match (args.json.json, args.format) {
            (true, Some(other)) if other != Format::Json => {
                bail!("--json and --format {other} ask for different output\nGive one of them.")
            }
            (true, _) => Format::Json,
            (false, format) => format.unwrap_or(Format::Table),
        };
        if args.watch && !matches!(format, Format::Table | Format::Json | Format::Line) {
            bail!("--watch cannot print --format {format}\nUse table, json or line.");
        }
        let is_menu_bar = matches!(format, Format::Xbar | Format::Waybar);
        let subject = match (view, args.scope) {
            (Some((flag, _)), _) if format != Format::Table || args.watch => {
                bail!(
                    "{flag} is a view for people, and takes no --json, --format or --watch\nbob fleet snapshot --json has the same facts."
                )
            }
            (Some((_, choice)), _) => return Ok(Self::View(choice)),
            (None, Some(scope)) if is_menu_bar => {
                bail!("--format {format} shows the whole machine\nLeave out --scope {scope}.")
            }
            (None, None) if is_menu_bar => return Ok(Self::MenuBar(format)),
            (None, None) if args.workspace => ReportOf::Workspace,
            (None, None) => ReportOf::FrontDoor { live: args.live },
            (None, Some(ScopeName::Host)) => ReportOf::Host,
            (None, Some(ScopeName::Project)) => ReportOf::Project,
            (None, Some(ScopeName::Fleet)) => ReportOf::Fleet { live: !args.no_live },
        };
        Ok(Self::Report { subject, format })
    }
}

fn check_scopes(args: &Args, view_flag: Option<&'static str>) -> Result<()> {
    // Each flag, whether it was given, and its scope; `None` is the front door.
    let flags = [
        ("--live", args.live, None),
        ("--project", args.host.project.is_some(), Some(ScopeName::Host)),
        ("--section", !args.host.section.is_empty(), Some(ScopeName::Host)),
        ("--in-flight-base", args.host.in_flight_base.is_some(), Some(ScopeName::Host)),
        ("a project's folder", args.project.dir.is_some(), Some(ScopeName::Project)),
        ("--dry-run", args.dry_run, Some(ScopeName::Project)),
        ("--name", args.name.is_some(), Some(ScopeName::Project)),
        ("--reconcile-preview", args.reconcile_preview, Some(ScopeName::Project)),
        ("--no-live", args.no_live, Some(ScopeName::Fleet)),
        (view_flag.unwrap_or_default(), view_flag.is_some(), Some(ScopeName::Fleet)),
    ];
    match flags.into_iter().find(|&(_, given, scope)| given && scope != args.scope) {
        None => Ok(()),
        Some((flag, _, Some(scope))) => {
            bail!("{flag} belongs to the {scope} scope\nUse it with --scope {scope}.")
        }
        Some((flag, _, None)) => {
            bail!("{flag} belongs to the front door\nLeave it out: a scope is always graded now.")
        }
    }
}
