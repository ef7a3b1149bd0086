//! Dashboards that are up on this machine. Only loopback addresses are tried, and no name is looked up.

use std::collections::HashSet;
use std::io::{Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Machine, dev};
use crate::system::{git, parallel};

const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
const CONNECT_WITHIN: Duration = Duration::from_millis(200);
const ANSWER_WITHIN: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Dashboard {
    pub project: String,
    pub root: PathBuf,
    pub port: u16,
    /// It gave an HTTP answer other than a server error, in time.
    pub responsive: bool,
}

pub fn find(machine: &Machine<'_>) -> Vec<Dashboard> {
    let mut ports = HashSet::new();
    let mut listening = Vec::new();
    for root in candidates(machine) {
        let Some(port) =
            dev::dashboard_port(&machine.context.files, &root).filter(|port| !ports.contains(port))
        else {
            continue;
        };
        let project = machine.project(&root);
        if let Some(stream) =
            matches!(project.manifest, Ok(Some(_))).then(|| connect(port)).flatten()
        {
            ports.insert(port);
            listening.push((project.name, root, port, stream));
        }
    }
    parallel::map_waiting(&listening, |(project, root, port, stream)| Dashboard {
        project: project.clone(),
        root: root.clone(),
        port: *port,
        responsive: status_line(stream)
            .is_some_and(|line| line.starts_with(b"HTTP/") && line[9] != b'5'),
    })
}

/// Where a managed project may be. All projects are searched for only when some manifest manages a
/// whole folder of them, since the front door pays for this on every prompt.
fn candidates(machine: &Machine<'_>) -> Vec<PathBuf> {
    let mut roots: Vec<_> =
        machine.manifests().found.iter().map(|manifest| manifest.path.clone()).collect();
    roots.extend(
        roots
            .iter()
            .flat_map(|root| git::worktrees_of(&machine.context.files, root))
            .collect::<Vec<_>>(),
    );
    if roots.iter().any(|root| {
        machine.context.files.presence(root).is_surely_a_folder()
            && !git::is_root(&machine.context.files, root)
    }) {
        roots.extend(machine.project_roots().found);
    }
    let here = machine
        .root_here()
        .filter(|here| !roots.is_empty() && roots.iter().all(|root| root != here));
    roots.extend(here.map(Path::to_owned));
    roots
}

pub fn is_listening(port: u16) -> bool {
    connect(port).is_some()
}

fn connect(port: u16) -> Option<TcpStream> {
    LOOPBACK
        .into_iter()
        .find_map(|ip| TcpStream::connect_timeout(&SocketAddr::new(ip, port), CONNECT_WITHIN).ok())
}

/// The start of the answer, as in `HTTP/1.1 200`. One deadline covers a server that trickles it.
fn status_line(mut stream: &TcpStream) -> Option<[u8; 12]> {
    let deadline = Instant::now() + ANSWER_WITHIN;
    stream.write_all(b"GET /warp HTTP/1.0\r\nHost: localhost\r\n\r\n").ok()?;
    let mut line = [0; 12];
    let mut filled = 0;
    while filled < line.len() {
        stream.set_read_timeout(Some(deadline.checked_duration_since(Instant::now())?)).ok()?;
        filled += stream.read(&mut line[filled..]).ok().filter(|&read| read > 0)?;
    }
    Some(line)
}
