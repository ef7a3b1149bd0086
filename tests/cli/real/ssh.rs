//! Pulling snapshots through the real OpenSSH client, from a real `sshd` with `bob` behind it.
//!
//! OpenSSH finds `~` in the password file, not in `$HOME`. So both ends are told where each of
//! their files is, and the account's own home is never used.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::browser::Browser;
use super::{ClosedPort, IMPATIENT, PATIENT, Running};
use crate::screens::server::Server;
use crate::sync::{Layout, Pair, denied, deny};
use crate::world::SKILL;
use crate::world::{BOB, GUARD, World, hooks, installed, wait_until};

const LAPTOP: &str = "[[fleet.machines]]\nname = \"laptop\"\nssh = \"laptop\"\n";
const CACHED: &str = ".local/state/bob/fleet/laptop.json";

/// Starts `sshd -i` for each connection, as inetd would, so that the port is never in doubt.
struct Sshd {
    port: u16,
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Sshd {
    fn start(far: &World) -> Self {
        write_server_files(far);
        let mut sshd = far.command(installed("sshd"));
        sshd.args(["-f", &far.abs("sshd/config")]);
        // Run by root, this fails until /run/sshd exists.
        far.run(far.command(sshd.get_program()).args(sshd.get_args()).arg("-t")).exits(0);
        sshd.args(["-i", "-E", &far.abs("sshd/log")]);

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let stopping = Arc::new(AtomicBool::new(false));
        let stop = Arc::clone(&stopping);
        let thread = thread::spawn(move || {
            let mut sessions = Vec::new();
            for connection in listener.incoming().take_while(|_| !stop.load(Ordering::SeqCst)) {
                let socket = OwnedFd::from(connection.unwrap());
                sshd.stdin(socket.try_clone().unwrap()).stdout(socket);
                sessions.push(Running(sshd.spawn().unwrap()));
                // Lets go of the socket, so that it closes when the session ends.
                sshd.stdin(Stdio::null()).stdout(Stdio::null());
            }
        });
        Self { port, stopping, thread: Some(thread) }
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// A session gets `far`'s environment and nothing else, and reads its `.shrc` first.
fn write_server_files(far: &World) {
    let variables: Vec<_> = far
        .command("sh")
        .get_envs()
        .map(|(name, value)| format!("'{}={}'", name.display(), value.unwrap().display()))
        .collect();
    let variables = variables.join(" ");
    let session = format!(
        "#!/bin/sh\ncd '{}' && exec /usr/bin/env -i {variables} \
         /bin/sh -c \". ./.shrc; $SSH_ORIGINAL_COMMAND\"\n",
        far.user.display()
    );
    far.script("sshd/session", &session);
    far.write(".shrc", "");
    let home = far.user.display();
    let config = format!(
        "HostKey {home}/sshd/key
         AuthorizedKeysFile {home}/sshd/authorized_keys
         AuthenticationMethods publickey
         StrictModes no
         UsePAM no
         PermitUserRC no
         AllowTcpForwarding local
         PermitOpen 127.0.0.1:*
         SetEnv HOME={home}
         ForceCommand {home}/sshd/session\n"
    );
    far.write("sshd/config", config);
}

/// Makes `<folder>/key`, and returns its public half.
fn new_key(world: &World, folder: &str) -> String {
    fs::create_dir_all(world.path(folder)).unwrap();
    let mut keygen = world.command(installed("ssh-keygen"));
    keygen.args(["-q", "-t", "ed25519", "-N", "", "-C", "test", "-f"]);
    world.run(keygen.arg(world.path(folder).join("key"))).exits(0);
    world.read(format!("{folder}/key.pub"))
}

/// This machine, and a machine called `laptop` that it can reach.
struct Fleet {
    _sshd: Sshd,
    near: World,
    far: World,
}

impl Fleet {
    fn new() -> Self {
        let (mut near, mut far) = (World::new(), World::new());
        far.set("BOB_MACHINE", "laptop");
        far.write("sshd/authorized_keys", new_key(&near, "ssh"));
        near.write("ssh/known_hosts", format!("laptop {}", new_key(&far, "sshd")));
        let sshd = Sshd::start(&far);
        let ssh = installed("ssh");
        near.program(
            "ssh",
            &format!("exec '{}' -F '{}' \"$@\"", ssh.display(), near.abs("ssh/config")),
        );
        // There is no terminal here, so a question would go to this program.
        near.program("askpass", "echo no");
        near.set("SSH_ASKPASS", near.root.join("bin/askpass"));
        near.set("SSH_ASKPASS_REQUIRE", "force");
        near.config(&format!("{PATIENT}{LAPTOP}"));
        let port = sshd.port;
        let fleet = Self { _sshd: sshd, near, far };
        fleet.dial(port);
        fleet
    }

    fn dial(&self, port: u16) {
        let home = self.near.user.display();
        let config = format!(
            "HostName 127.0.0.1
             Port {port}
             HostKeyAlias laptop
             IdentityFile {home}/ssh/key
             IdentitiesOnly yes
             IdentityAgent none
             UserKnownHostsFile {home}/ssh/known_hosts
             GlobalKnownHostsFile /dev/null\n"
        );
        self.near.write("ssh/config", config);
    }

    fn take_bob_off_the_far_path(&self) {
        self.far.remove(self.far.root.join("bin/bob"));
    }

    /// The laptop's row in a live view, which must have asked the user nothing.
    #[track_caller]
    fn row(&self) -> Value {
        let rows = self.near.bob("fleet view --json").json();
        assert_eq!(self.near.calls("askpass"), [""; 0]);
        rows.as_array().unwrap().iter().find(|row| row["machine"] == "laptop").unwrap().clone()
    }

    #[track_caller]
    fn answers(&self) {
        let row = self.row();
        assert_eq!(row["error"], Value::Null, "{}", self.far.read("sshd/log"));
        assert_eq!([&row["state"], &row["source"]], ["fresh", "ssh"]);
        // Over SSH, programs are looked for in more folders.
        let mut at_its_desk = self.far.bob("fleet snapshot --json").json();
        at_its_desk["search_path"] = row["snapshot"]["search_path"].clone();
        assert_eq!(row["snapshot"], at_its_desk);
    }

    #[track_caller]
    fn fails_with(&self, reason: &str) {
        let row = self.row();
        assert!(row["error"].as_str().is_some_and(|error| error.contains(reason)), "{row}");
        self.near.bob("fleet pull").exits(1).says(reason);
    }
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_pull_caches_the_far_machines_snapshot() {
    let fleet = Fleet::new();
    fleet.far.write_json(".claude/settings.json", &hooks(&[GUARD]));
    fleet.answers();
    assert!(!fleet.near.path(CACHED).exists());
    fleet.near.bob("fleet pull").exits(0);
    let cached: Value = serde_json::from_str(&fleet.near.read(CACHED)).unwrap();
    assert_eq!(cached["host"]["findings"][0], "hook-missing");
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_diff_names_a_hook_that_cannot_start_at_the_far_end() {
    let fleet = Fleet::new();
    for world in [&fleet.near, &fleet.far] {
        world.write_json(".claude/settings.json", &hooks(&[GUARD]));
        world.script(".claude/hooks/guard.sh", "#!/usr/bin/env -S guard-runner run\n");
        world.program("guard-runner", "");
    }
    fleet.near.bob("fleet diff laptop").exits(0).says("laptop was asked just now");
    fleet.far.remove(fleet.far.root.join("bin/guard-runner"));
    let row = "guard.sh (PreToolUse Bash) can start cannot start: guard-runner is not on PATH";
    fleet.near.bob("fleet diff laptop").exits(1).says(row);
}

#[test]
#[ignore = "needs ssh and sshd"]
fn another_program_called_bob_is_named_and_passed_over() {
    let fleet = Fleet::new();
    fleet.far.program("bob", "echo 'usage: bob use VERSION' >&2; exit 1");
    fleet.fails_with("another program of that name");
    for place in [".local/bin/bob-status", ".cargo/bin/bob"] {
        fleet.far.link(place, BOB);
        fleet.answers();
        fleet.far.remove(place);
    }
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_noisy_shell_start_up_is_passed_over() {
    let fleet = Fleet::new();
    let noise = r#"echo 'Welcome {back}'; echo '{"tip": 1}'; echo 'no tty' >&2; printf '\033]0;title\007\377'"#;
    fleet.far.write(".shrc", noise);
    fleet.answers();
}

#[test]
#[ignore = "needs ssh and sshd"]
fn bob_is_found_in_its_usual_places_off_the_path() {
    let fleet = Fleet::new();
    fleet.take_bob_off_the_far_path();
    for place in [".cargo/bin/bob", ".local/bin/bob"] {
        fleet.far.link(place, BOB);
        fleet.answers();
        fleet.far.remove(place);
    }
}

#[test]
#[ignore = "needs ssh and sshd"]
fn bob_anywhere_else_needs_a_command() {
    let fleet = Fleet::new();
    fleet.take_bob_off_the_far_path();
    fleet.far.link("tools/bob", BOB);
    fleet.fails_with("bob was not found there");
    fleet.near.config(&format!("{PATIENT}{LAPTOP}command = \"~/tools/bob\"\n"));
    fleet.answers();
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_refused_connection_leaves_the_cached_snapshot() {
    let fleet = Fleet::new();
    fleet.near.bob("fleet pull").exits(0);
    let cached = fleet.near.read(CACHED);
    let port = ClosedPort::new();
    fleet.dial(port.number());
    fleet.fails_with("Connection refused");
    assert_eq!(fleet.row()["source"], "cache");
    assert_eq!(fleet.near.read(CACHED), cached);
}

#[test]
#[ignore = "needs ssh and sshd"]
fn an_unknown_host_key_is_neither_asked_about_nor_accepted() {
    let fleet = Fleet::new();
    fleet.near.write("ssh/known_hosts", "");
    fleet.fails_with("Host key verification failed");
    assert_eq!(fleet.near.read("ssh/known_hosts"), "");
    // The same connection does ask when `bob` is not the one to make it.
    fleet.near.sh("ssh laptop true").exits(255);
    assert_eq!(fleet.near.calls("askpass").len(), 1);
    let config = fleet.near.read("ssh/config");
    fleet.near.write("ssh/config", config + "StrictHostKeyChecking accept-new\n");
    fleet.near.bob("fleet pull").exits(1).says("connect once with ssh laptop");
    assert_eq!(fleet.near.read("ssh/known_hosts"), "");
}

#[test]
#[ignore = "needs ssh and sshd"]
fn a_remote_that_never_answers_meets_the_deadline() {
    let fleet = Fleet::new();
    // The loop ends once the connection is gone, since its next write fails.
    fleet.far.write(".shrc", "for _ in $(seq 600); do echo || exit; sleep 0.1; done");
    fleet.near.config(&format!("{IMPATIENT}{LAPTOP}"));
    fleet.fails_with("1s");
    assert_eq!(fleet.row()["state"], "never-published");
}

#[test]
#[ignore = "needs sshd"]
fn a_machine_that_is_asked_tells_the_masked_text_of_its_own_rules() {
    let fleet = Fleet::new();
    let rules = json!({"deny": ["Bash(shred *)"], "allow": ["Bash(mysql -pTulip4711xyz *)"]});
    fleet.far.write_json(".claude/settings.json", &json!({"permissions": rules}));
    let diff =
        fleet.near.bob("fleet diff laptop").exits(1).says("Bash(shred *) no such rule denied");
    assert!(!diff.says("Bash(mysql -p***").out.contains("Tulip"));
}

#[test]
#[ignore = "needs sshd and chromium"]
fn the_page_notices_a_tunnel_that_stalls() {
    let fleet = Fleet::new();
    let server = Server::start(&fleet.far);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let forward = format!("127.0.0.1:{port}:127.0.0.1:{}", server.port);
    let mut ssh = fleet.near.command("ssh");
    let tunnel = Running(ssh.args(["-N", "-L", &forward, "laptop"]).spawn().unwrap());
    wait_until("the tunnel is open", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    let mut browser = Browser::start();
    browser.open(&format!("http://127.0.0.1:{port}/?token={}", server.token));
    browser.shows("Live");
    kill_process(Pid::from_child(&tunnel.0), Signal::STOP).unwrap();
    browser.turns_stale();
    kill_process(Pid::from_child(&tunnel.0), Signal::CONT).unwrap();
    browser.shows("Live");
}

#[test]
#[ignore = "needs ssh, sshd, stow and chezmoi"]
fn sync_goes_through_ssh_and_leaves_stow_and_chezmoi_in_agreement() {
    for (layout, tool, check) in [
        (Layout::Copies, "git", "bob diff"),
        (
            Layout::Links,
            "stow",
            "stow -d dotfiles -R claude && stow -d dotfiles -D claude && test -z \"$(find .claude ! -type d)\"",
        ),
        (Layout::Chezmoi, "chezmoi", "chezmoi verify ~/.claude/settings.json ~/.claude/skills"),
    ] {
        let (pair, fleet) = (Pair::new(layout), Fleet::new());
        let Pair { desk, laptop, checkout, remote } = &pair;
        for (world, rule) in [(desk, "Bash(shred *)"), (laptop, "Bash(dd *)")] {
            world.install(tool);
            world.program(
                "ssh",
                &format!("exec '{}' \"$@\"", fleet.near.root.join("bin/ssh").display()),
            );
            world.git(checkout, &format!("remote set-url origin laptop:{}", remote.display()));
            deny(world, rule);
        }
        desk.write(".claude/skills/csv/SKILL.md", SKILL.replace("pdf", "csv"));
        pair.sync_all();
        for world in [desk, laptop] {
            assert_eq!(denied(world), ["Bash(dd *)", "Bash(shred *)", "Read(.env)"], "{layout:?}");
            assert!(world.calls("ssh").iter().any(|call| call.contains("git-receive-pack")));
            world.sh(check).exits(0);
        }
    }
}
