//! Each rule's examples do what they say: the first raises it, and the second does not. They run on
//! files in memory.

mod git;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Fixture, Reporter, Rule};
use crate::engines::host::{self, HostRequest};
use crate::engines::{lint, ready};
use crate::model::change::FileState;
use crate::project::{Invocation, Machine};
use crate::system::context::{Context, Variables};
use crate::system::files::Files;
use crate::{diagnose, rules};

const HOME: &str = "/home/example";
const PROJECT: &str = "/home/example/shop";
const NOW: &str = "2027-01-01T12:00:00Z";
const PROGRAMS: [&str; 6] = ["python3", "jq", "sh", "git", "gh", "claude"];

type States = BTreeMap<PathBuf, FileState>;

#[derive(Default)]
struct Example {
    states: States,
    repositories: HashMap<PathBuf, git::Repository>,
    variables: HashMap<&'static str, String>,
    folder: PathBuf,
    reporter: Option<Reporter>,
}

fn place(path: &str) -> PathBuf {
    path.strip_prefix("~/")
        .map_or_else(|| Path::new(PROJECT).join(path), |rest| Path::new(HOME).join(rest))
}

fn in_the_project_now() -> String {
    format!(r#""cwd": "{PROJECT}", "timestamp": "{NOW}""#)
}

/// Answers one request on a port that is free, and returns that port.
fn serve(status: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        write!(stream, "HTTP/1.0 {status} \r\n\r\n")?;
        std::io::copy(&mut stream, &mut std::io::sink())
    });
    port
}

impl Example {
    fn of(fixtures: &[&[Fixture]]) -> Self {
        let mut example = Self { folder: PROJECT.into(), ..Self::default() };
        example.variables = [("HOME", HOME.to_owned()), ("PATH", format!("{HOME}/bin"))].into();
        example.variables.insert("BOB_NOW", NOW.to_owned());
        example.variables.insert("BOB_MANAGED_DIR", "/etc/claude-code".to_owned());
        example
            .states
            .extend([PROJECT, ".claude", "~/.claude"].map(|it| (place(it), FileState::FOLDER)));
        example.put("/bin/sh", "", 0o755);
        PROGRAMS.iter().for_each(|name| example.put(&format!("~/bin/{name}"), "", 0o755));
        let all: Vec<_> = fixtures.concat();
        let server = all.iter().rev().find_map(|fixture| match fixture {
            Fixture::Server(port, status) => Some((port.to_string(), serve(*status).to_string())),
            _ => None,
        });
        let (port, free_port) = server.unwrap_or_default();
        for fixture in all {
            match fixture {
                Fixture::File(path, text) => {
                    example.put(path, &text.replace(&port, &free_port), 0o644)
                }
                other => example.apply(other),
            }
        }
        example
    }

    fn put(&mut self, path: &str, text: &str, mode: u32) {
        self.states.insert(place(path), FileState::File { bytes: text.into(), mode });
    }

    fn apply(&mut self, fixture: Fixture) {
        match fixture {
            Fixture::File(..) | Fixture::Server(..) => {}
            Fixture::Executable(path, text) => self.put(path, text, 0o755),
            Fixture::Long(path, text, length) => {
                self.put(path, &text.replace('…', &"a".repeat(length)), 0o644)
            }
            Fixture::Symlink(path, target) => {
                let target = if target.starts_with("~/") { place(target) } else { target.into() };
                self.states.insert(place(path), FileState::Link(target));
            }
            Fixture::Removed(path) => {
                self.states.retain(|other, _| !other.starts_with(place(path)))
            }
            Fixture::Commit(folder) => {
                self.repositories
                    .entry(place(folder))
                    .or_default()
                    .commit(&place(folder), &self.states);
                self.put(&format!("{folder}/.git/HEAD"), "", 0o644);
            }
            Fixture::Remote(folder, upstream) => {
                self.repositories.entry(place(folder)).or_default().upstream = Some(upstream)
            }
            Fixture::Variable(name, value) => drop(self.variables.insert(name, value.to_owned())),
            Fixture::Recorded(attachment) => {
                for session in [1, 2] {
                    let row = |run| {
                        format!(
                            r#"{{"type": "attachment", "uuid": "{session}{run}", "attachment": {attachment}, {}}}"#,
                            in_the_project_now()
                        )
                    };
                    let path = format!("~/.claude/projects/-home-example-shop/{session}.jsonl");
                    self.put(&path, &[1, 2, 3].map(row).join("\n"), 0o600);
                }
            }
            Fixture::Connected(server, text) => {
                self.apply(Fixture::Recorded("null"));
                let cache = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
                for session in [1, 2] {
                    let path = format!(
                        "~/{cache}/claude-cli-nodejs/-home-example-shop/mcp-logs-{server}/{session}.jsonl"
                    );
                    self.put(
                        &path,
                        &format!(r#"{{"debug": "{text}", {}}}"#, in_the_project_now()),
                        0o644,
                    );
                }
            }
            Fixture::WorkingFolder(folder) => self.folder = place(folder),
            Fixture::ReportedBy(reporter) => self.reporter = Some(reporter),
        }
    }

    /// The ids that it raises.
    fn raised(self) -> HashSet<&'static str> {
        let Self { states, repositories, variables, folder, reporter } = self;
        let variables = Variables(
            variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        );
        let files = Files::in_memory(states.clone());
        let mut context =
            Context::new(files, variables, folder.clone(), HOME.as_ref(), &[]).unwrap();
        context.stand_in = Some(Arc::new(move |command, input| {
            git::answer(&repositories, &states, command, input)
        }));
        if reporter == Some(Reporter::Lint) {
            return lint::lint(&context, None)
                .unwrap()
                .findings
                .iter()
                .map(|it| it.id.id)
                .collect();
        }
        let machine = Machine::new(&context);
        let in_flight_base = reporter.map(|_| "HEAD".to_owned());
        let request = HostRequest { in_flight_base, ..HostRequest::whole(Invocation::Interactive) };
        let of_host =
            host::probe(&machine, &request).unwrap().findings.into_iter().map(|it| it.id.id);
        let project = machine.project(machine.root_here().unwrap_or(&folder));
        let of_project = diagnose::project(&machine, &project, &folder, Invocation::Interactive);
        let ready = ready::grade(&machine, &project, Invocation::Interactive);
        let of_project = of_project.diagnostics.iter().map(|it| it.rule.id);
        of_host.chain(of_project).chain(ready.unreadable().map(|it| it.id.id)).collect()
    }
}

#[test]
fn each_example_raises_its_rule_and_its_sound_twin_does_not() {
    let fault = |rule: &Rule| {
        let raised =
            [&[rule.fires][..], &[rule.fires, rule.sound]].map(|it| Example::of(it).raised());
        let is_right = raised[0].contains(rule.id) && !raised[1].contains(rule.id);
        (!is_right).then(|| format!("{rule}: {raised:?}"))
    };
    let wrong: Vec<_> = rules::all().filter_map(fault).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_two_rules_share_an_id() {
    assert_eq!(rules::ids().into_iter().collect::<HashSet<_>>().len(), rules::all().count());
}
