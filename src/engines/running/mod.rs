//! What is running here: sessions, warp-drive runs, `bob serve`, and dashboards with the URLs that reach them.

pub mod servers;
mod urls;

use schemars::JsonSchema;
use serde::Serialize;

use self::urls::{Tailnet, Urls};
use crate::claude::records::live::{self, LiveSession};
use crate::project::Machine;
use crate::project::warp::WarpRun;

/// What runs on this machine now. It never moves a verdict.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Running {
    /// The Claude Code sessions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<LiveSession>,
    pub warp: Vec<WarpRun>,
    pub dashboards: Vec<DashboardLink>,
    /// The first dashboard's fleet page.
    pub fleet_url: Option<String>,
    /// The address of each `bob serve`, without its token.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub served: Vec<String>,
    /// Warp-drive state files that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DashboardLink {
    pub project: String,
    pub port: u16,
    /// The best of `urls`.
    pub url: String,
    pub urls: Urls,
}

pub fn here(machine: &Machine<'_>) -> Running {
    let up = machine.dashboards();
    let tailnet = if up.is_empty() { Tailnet::default() } else { Tailnet::ask(machine.context) };
    let dashboards = up.iter().map(|dashboard| {
        let urls = tailnet.urls(dashboard.port, "/warp");
        DashboardLink {
            project: dashboard.project.clone(),
            port: dashboard.port,
            url: urls.best().to_owned(),
            urls,
        }
    });
    let runs = machine.warp_runs_here();
    Running {
        sessions: live::sessions(machine.context),
        warp: runs.going,
        errors: runs.errors.iter().map(ToString::to_string).collect(),
        served: servers::ports(machine.context).into_iter().map(servers::url).collect(),
        dashboards: dashboards.collect(),
        fleet_url: up.first().map(|first| tailnet.urls(first.port, "/bob").best().to_owned()),
    }
}
