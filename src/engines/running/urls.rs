//! The one URL resolver. Tailscale's answers hold sign-in links and people's names, so only host
//! names and addresses are taken from them.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::model::bytes::decode;
use crate::syntax::json;
use crate::system::config::is_plain_name;
use crate::system::context::Context;
use crate::system::parallel;
use crate::system::process::Program;

const ANSWER_WITHIN: Duration = Duration::from_secs(1);
/// On macOS the app puts nothing on `PATH`, but its own program answers as the command does.
const PROGRAMS: [&str; 2] = ["tailscale", "/Applications/Tailscale.app/Contents/MacOS/Tailscale"];
const LOOPBACK_HOSTS: [&str; 4] = ["", "127.0.0.1", "localhost", "[::1]"];

/// Every way to one page, best first.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Urls {
    serve: Option<String>,
    magicdns: Option<String>,
    tailnet_ip: Option<String>,
    localhost: String,
}

impl Urls {
    pub fn best(&self) -> &str {
        [&self.serve, &self.magicdns, &self.tailnet_ip]
            .into_iter()
            .flatten()
            .next()
            .unwrap_or(&self.localhost)
    }
}

/// This machine on its tailnet; empty where there is none.
#[derive(Debug, Default)]
pub struct Tailnet {
    status: Value,
    serve: Value,
}

impl Tailnet {
    pub fn ask(context: &Context) -> Self {
        let installed = PROGRAMS.iter().find_map(|name| context.find_program(Path::new(name)));
        let ask = |args: [&str; 3]| {
            let answer = Program::new(context, installed.as_ref()?)
                .args(args)
                // Otherwise the app may open its window.
                .env(&[("TAILSCALE_BE_CLI", "1")])
                .within(ANSWER_WITHIN)
                .output()
                .ok()?;
            json::value_in(Path::new("tailscale"), &decode(&answer)).ok()
        };
        let (serve, status) = parallel::both(
            || ask(["serve", "status", "--json"]),
            || ask(["status", "--json", "--peers=false"]),
        );
        // A stopped client still reports its old names and routes.
        match status.filter(|status| status["BackendState"] == "Running") {
            Some(status) => Self { status, serve: serve.unwrap_or_default() },
            None => Self::default(),
        }
    }

    pub fn urls(&self, port: u16, page: &str) -> Urls {
        let direct = |host: &str| format!("http://{host}:{port}{page}");
        let sessions = [&self.serve].into_iter().chain(values(&self.serve["Foreground"]));
        let mut tables =
            sessions.flat_map(|routes| [routes].into_iter().chain(values(&routes["Services"])));
        Urls {
            serve: tables.find_map(|routes| route_to(routes, port, page)),
            magicdns: self.dns_name().map(direct),
            tailnet_ip: self.address().as_deref().map(direct),
            localhost: direct("localhost"),
        }
    }

    fn dns_name(&self) -> Option<&str> {
        let name = self.status["Self"]["DNSName"].as_str()?.trim_end_matches('.');
        (self.status["CurrentTailnet"]["MagicDNSEnabled"] == true && is_plain_name(name))
            .then_some(name)
    }

    fn address(&self) -> Option<String> {
        let lists = [&self.status["TailscaleIPs"], &self.status["Self"]["TailscaleIPs"]];
        let addresses = lists
            .into_iter()
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(|ip| ip.as_str()?.parse().ok());
        Some(match addresses.min_by_key(IpAddr::is_ipv6)? {
            IpAddr::V4(ip) => ip.to_string(),
            IpAddr::V6(ip) => format!("[{ip}]"),
        })
    }
}

fn values(object: &Value) -> impl Iterator<Item = &Value> {
    object.as_object().into_iter().flat_map(|object| object.values())
}

/// The public URL that `routes` forwards to `page` on the local `port`.
fn route_to(routes: &Value, port: u16, page: &str) -> Option<String> {
    routes["Web"].as_object()?.iter().find_map(|(address, machine)| {
        let path = machine["Handlers"].as_object()?.iter().find_map(|(mount, handler)| {
            let rest = below_target(handler["Proxy"].as_str()?, port, page)?;
            Some(format!("{}{rest}", mount.trim_end_matches('/')))
        })?;
        let (host, public_port) = address.rsplit_once(':')?;
        let (scheme, usual_port) = if routes["TCP"][public_port]["HTTP"] == true {
            ("http", "80")
        } else {
            ("https", "443")
        };
        let authority = if public_port == usual_port { host } else { address };
        Some(format!("{scheme}://{authority}{path}"))
    })
}

/// What is left of `page` after a proxy target's own path; `None` if the target leads elsewhere.
/// A target is a URL, `host:port`, or only a port.
fn below_target<'a>(target: &str, port: u16, page: &'a str) -> Option<&'a str> {
    let target = target.split_once("://").map_or(target, |(_, rest)| rest);
    let (address, path) = target.split_at(target.find('/').unwrap_or(target.len()));
    let (host, target_port) = address.rsplit_once(':').unwrap_or(("", address));
    let rest = page.strip_prefix(path.trim_end_matches('/'))?;
    let is_here = LOOPBACK_HOSTS.contains(&host) && target_port.parse() == Ok(port);
    (is_here && (rest.is_empty() || rest.starts_with('/'))).then_some(rest)
}
