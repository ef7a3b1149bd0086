//! The sessions that run now. A killed one leaves its file behind, so each process is checked.

use std::io;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::bytes::decode;
use crate::model::path::DocPath;
use crate::model::time::Stamp;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::process::Program;

/// Far more than the file of a session takes.
const LONGEST_FILE: usize = 16 * 1024;

/// A Claude Code session that is running.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LiveSession {
    pub pid: i32,
    pub cwd: DocPath,
    pub status: SessionStatus,
    /// When it took that status.
    pub since: Option<Stamp>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SessionStatus {
    Busy,
    Idle,
    /// It stands at a question to you.
    Waiting,
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionFile {
    pid: i32,
    proc_start: Option<String>,
    pid_domain: Option<String>,
    cwd: String,
    #[serde(default)]
    status: SessionStatus,
    waiting_for: Option<String>,
    status_updated_at: Option<i64>,
}

pub fn sessions(context: &Context) -> Vec<LiveSession> {
    if !context.config.records.read {
        return Vec::new();
    }
    let paths = context.files.paths_in(&context.home.join("sessions")).unwrap_or_default();
    // The file beside each holds a key.
    let own = paths.iter().filter(|path| path.extension().is_some_and(|it| it == "json"));
    own.filter_map(|path| session(context, path)).collect()
}

fn session(context: &Context, path: &Path) -> Option<LiveSession> {
    let file: SessionFile =
        serde_json::from_slice(&context.files.head(path, LONGEST_FILE).ok()??).ok()?;
    let pid = Pid::from_raw(file.pid.max(0))?;
    if test_kill_process(pid) == Err(Errno::SRCH) {
        return None;
    }
    let is_live = match (&file.pid_domain, &file.proc_start) {
        (Some(domain), Some(start)) if domain.starts_with("linux:") => {
            has_started_at(file.pid, domain, start)
        }
        _ => has_started_before(context, file.pid, context.files.metadata(path).ok()??.modified),
    };
    // The user is looking at a dialog that they opened.
    let is_in_dialog = file.waiting_for.as_deref() == Some("dialog open");
    is_live?.then(|| LiveSession {
        pid: file.pid,
        cwd: Path::new(&file.cwd).into(),
        status: if is_in_dialog { SessionStatus::Idle } else { file.status },
        since: file.status_updated_at.and_then(chrono::DateTime::from_timestamp_millis).map(Stamp),
    })
}

/// The `domain` tells a process of this system from one in a container, or on a machine that shares the home.
fn has_started_at(pid: i32, domain: &str, ticks: &str) -> Option<bool> {
    /// Among the fields after the program's name.
    const START_TIME: usize = 19;
    let files = Files::live();
    let namespace = files.link_target("/proc/self/ns/pid".as_ref())?;
    let machine = files.text("/etc/machine-id".as_ref()).ok().flatten().unwrap_or_default();
    let is_here = domain.ends_with(namespace.to_str()?) && domain.contains(machine.trim());
    // Its size is given as 0.
    let stat = io::read_to_string(files.open(format!("/proc/{pid}/stat").as_ref()).ok()?).ok()?;
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    Some(is_here && fields.first() != Some(&"Z") && fields.get(START_TIME) == Some(&ticks))
}

/// A process that took over the number started after the session last wrote its file.
fn has_started_before(context: &Context, pid: i32, written: (i64, i64)) -> Option<bool> {
    /// `ps` counts whole seconds.
    const SLACK_SECONDS: i64 = 2;
    let elapsed =
        Program::new(context, "ps").args(["-o", "etime=", "-p", &pid.to_string()]).output().ok()?;
    // As in `2-03:04:05`.
    let mut parts = decode(&elapsed)
        .trim()
        .rsplit([':', '-'])
        .map(|part| part.parse().ok())
        .collect::<Option<Vec<u32>>>()?
        .into_iter();
    let seconds: i64 =
        [1, 60, 3600, 86_400].map(|unit| unit * i64::from(parts.next().unwrap_or(0))).iter().sum();
    Some(context.now.seconds_since(Stamp::from_unix(written)?) <= seconds + SLACK_SECONDS)
}
