//! Runs the real Claude Code, and only in a network namespace that has nothing but loopback.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};

use crate::api::{Api, PROMPT};
use crate::terminal::Terminal;
use crate::transcript::Transcript;
use crate::world::{Run, World, installed};

const PROGRAM_VARIABLE: &str = "BOB_TEST_CLAUDE";
const OLDER_PROGRAM_VARIABLE: &str = "BOB_TEST_OLDER_CLAUDE";
/// Set in a test's second process, to the network namespace of its first.
const OUTER_NAMESPACE: &str = "BOB_TEST_OUTER_NAMESPACE";

/// Shows the world's managed settings as `/etc/claude-code`, and hides the machine's. The client
/// then runs as an ordinary user, since it refuses `bypassPermissions` to root.
const LAUNCH: &str = r#"set -eu
etc=$(mktemp -d) real=$(mktemp -d)
mount --rbind /etc "$real"
for entry in "$real"/*; do /bin/ln -s "$entry" "$etc"; done
/bin/ln -sfn "$BOB_MANAGED_DIR" "$etc/claude-code"
mount --bind "$etc" /etc
exec unshare --map-user=1000 --map-group=1000 timeout --foreground -k 2 240 "$@""#;

/// With these an ask arrives as a request, where plain `-p` would turn it into a denial.
const FLAGS: &str = "-p --verbose --input-format stream-json --output-format stream-json \
    --permission-prompt-tool stdio --include-hook-events";

const KEY: &str = "dummy-not-a-key";

/// There is none outside `with_client`.
pub struct Client {
    program: PathBuf,
}

/// One session: a prompt, and the calls that the model answers it with.
pub struct Conversation {
    /// Each is a tool and its input.
    pub calls: Vec<(String, Value)>,
    /// The calls of one turn may run at the same time, and many to a turn are much quicker.
    pub per_turn: usize,
    pub prompt: String,
    /// Further prompts, each sent when the one before is answered.
    pub later: Vec<String>,
    pub args: Vec<String>,
    /// It leaves a transcript in the home.
    pub is_recorded: bool,
}

impl Conversation {
    /// `calls` are written as for `bob why`.
    pub fn of(world: &World, calls: &[impl AsRef<str>]) -> Self {
        let with_input = |call: &str| {
            let (tool, rest) = call.split_once('(').unwrap_or((call, ")"));
            let text = rest.strip_suffix(')').unwrap();
            let path =
                text.strip_prefix("~/").map_or(world.cwd.join(text), |below| world.path(below));
            let input = match tool {
                "Bash" => json!({"command": text}),
                "Read" => json!({"file_path": path}),
                "Write" => json!({"file_path": path, "content": "text\n"}),
                "WebFetch" => json!({"url": text, "prompt": "Read it."}),
                "Agent" => {
                    json!({"subagent_type": text, "description": "Look", "prompt": "Look.", "run_in_background": false})
                }
                "Skill" => json!({"skill": text}),
                _ => json!({}),
            };
            (tool.to_owned(), input)
        };
        let calls = calls.iter().map(|call| with_input(call.as_ref())).collect();
        Self {
            calls,
            per_turn: 50,
            prompt: PROMPT.to_owned(),
            later: Vec::new(),
            args: Vec::new(),
            is_recorded: false,
        }
    }
}

/// Starts the calling test again in a new namespace, where `test` runs. Tests take turns.
pub fn with_client(test: impl FnOnce(&Client)) {
    static TURN: Mutex<()> = Mutex::new(());
    let program = program_in(PROGRAM_VARIABLE);
    let namespace = fs::read_link("/proc/self/ns/net").expect("network namespaces need Linux");
    let ip = |args: &str| Command::new(installed("ip")).args(args.split(' ')).output().unwrap();
    if let Some(outer) = env::var_os(OUTER_NAMESPACE) {
        assert_ne!(namespace, outer, "this is not a new network namespace");
        let links = || String::from_utf8(ip("-oneline link show up").stdout).unwrap();
        assert_eq!(links(), "", "this network namespace has a way out");
        assert!(ip("link set lo up").status.success(), "loopback cannot be brought up");
        return test(&Client { program });
    }
    let unshare = || {
        let mut command = Command::new(installed("unshare"));
        command.args(["--map-root-user", "--net"]);
        command
    };
    let trial = unshare().arg("true").output().unwrap();
    let reason = String::from_utf8_lossy(&trial.stderr);
    assert!(trial.status.success(), "no network namespace can be made here: {reason}");

    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let name = std::thread::current().name().unwrap().to_owned();
    let mut again = unshare();
    again.arg(env::current_exe().unwrap()).args([&name, "--exact", "--ignored", "--nocapture"]);
    let inner = again.env(OUTER_NAMESPACE, namespace).output().unwrap();
    eprint!("{}", String::from_utf8_lossy(&inner.stderr));
    assert!(String::from_utf8_lossy(&inner.stdout).contains("ok. 1 passed"), "see above");
}

fn program_in(variable: &str) -> PathBuf {
    let program = env::var_os(variable).and_then(|path| fs::canonicalize(path).ok());
    program.unwrap_or_else(|| panic!("set {variable} to the path of a Claude Code"))
}

impl Client {
    /// An earlier version, which runs in the same namespace.
    pub fn older(&self) -> Self {
        Self { program: program_in(OLDER_PROGRAM_VARIABLE) }
    }

    /// Makes it the world's `claude`, from which `bob` learns the version.
    pub fn put_on_path(&self, world: &World) {
        world.remove("../bin/claude");
        world.link("../bin/claude", &self.program);
    }

    fn command(&self, world: &World, api: &Api) -> Command {
        let scratch = world.root.join("tmp");
        fs::create_dir_all(&scratch).unwrap();
        let mut command = world.command(installed("unshare"));
        command.args(["--mount", "/bin/sh", "-c", LAUNCH, "sh"]).arg(&self.program);
        command.envs([("TMPDIR", &scratch), ("CLAUDE_CODE_TMPDIR", &scratch)]);
        command.envs(
            ["ANTHROPIC_BASE_URL", "HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, api.url())),
        );
        let usual = [
            ("NO_PROXY", "127.0.0.1"),
            ("ANTHROPIC_API_KEY", KEY),
            ("SHELL", "/bin/bash"),
            ("LANG", "C.UTF-8"),
            ("CLAUDE_CODE_MAX_RETRIES", "0"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            // An allowed `tail -f` really runs, and must be ended and not left in the background.
            ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
            ("BASH_DEFAULT_TIMEOUT_MS", "3000"),
            // So that one call's `cd` does not move the next.
            ("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR", "1"),
        ];
        for (name, value) in usual {
            if command.get_envs().all(|(of_world, _)| of_world != name) {
                command.env(name, value);
            }
        }
        command
    }

    /// Runs `claude` with `args`, such as `auth status --json`.
    pub fn run(&self, world: &World, args: &str) -> Run {
        let api = Api::start(&[], 1);
        let run = world.run(self.command(world, &api).args(shlex::split(args).unwrap()));
        api.stop();
        run
    }

    /// A session in the world's working folder that makes `calls`, written as for `bob why`.
    pub fn session(&self, world: &World, calls: &[&str]) -> Transcript {
        self.converse(world, &Conversation::of(world, calls))
    }

    /// The same session in a terminal, where `person` answers it.
    pub fn in_terminal(
        &self,
        world: &World,
        conversation: &Conversation,
        person: impl FnOnce(&mut Terminal),
    ) {
        let api = Api::start(&conversation.calls, conversation.per_turn);
        let state = json!({
            "hasCompletedOnboarding": true,
            "hasSeenAutoDefaultNudge": true,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {world.abs(&world.cwd): {"hasTrustDialogAccepted": true}},
        });
        world.write_json(".claude.json", &state);
        let mut command = self.command(world, &api);
        command
            .env("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1")
            .arg(&conversation.prompt);
        person(&mut Terminal::running(world, &command, 120, 100));
        api.stop();
    }

    pub fn converse(&self, world: &World, conversation: &Conversation) -> Transcript {
        let api = Api::start(&conversation.calls, conversation.per_turn);
        let errors = world.root.join("client-errors");
        let mut command = self.command(world, &api);
        command.args(FLAGS.split(' ')).args(&conversation.args);
        command.args((!conversation.is_recorded).then_some("--no-session-persistence"));
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(&errors).unwrap());
        let mut child = command.spawn().unwrap();
        let events = talk(&mut child, conversation);
        let (status, errors) = (child.wait().unwrap(), fs::read_to_string(errors).unwrap());
        assert!(matches!(status.code(), Some(0 | 1)), "the client ended with {status}: {errors}");
        Transcript { events, requests: api.stop(), errors }
    }
}

/// Asks for the settings, waits for the MCP servers, sends the prompts, and refuses every ask.
fn talk(child: &mut Child, conversation: &Conversation) -> Vec<Value> {
    let mut prompts = ([&conversation.prompt].into_iter().chain(&conversation.later))
        .map(|prompt| json!({"type": "user", "message": {"role": "user", "content": prompt}}));
    let control = |subtype: &str| json!({"type": "control_request", "request_id": subtype, "request": {"subtype": subtype}});
    let mut input = child.stdin.take();
    let mut send = |message: Option<Value>| match (message, &mut input) {
        // A client that refuses to start has closed its end.
        (Some(message), Some(input)) => drop(writeln!(input, "{message}")),
        _ => input = None,
    };
    send(Some(control("initialize")));
    let mut events = Vec::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        let Ok(event) = serde_json::from_str::<Value>(&line.unwrap()) else { continue };
        let answered = event["response"]["request_id"].as_str();
        match (event["type"].as_str().unwrap_or_default(), answered) {
            (_, Some("initialize")) => send(Some(control("get_settings"))),
            (_, Some("get_settings")) => send(Some(control("mcp_status"))),
            (_, Some("mcp_status")) if event.to_string().contains(r#""pending""#) => {
                std::thread::sleep(Duration::from_millis(100));
                send(Some(control("mcp_status")));
            }
            (_, Some("mcp_status")) | ("result", _) => send(prompts.next()),
            ("control_request", _) => {
                let refusal = json!({"subtype": "success", "request_id": event["request_id"],
                    "response": {"behavior": "deny", "message": "Refused."}});
                send(Some(json!({"type": "control_response", "response": refusal})));
            }
            _ => {}
        }
        events.push(event);
    }
    events
}
