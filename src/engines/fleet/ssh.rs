//! Asks other machines for their snapshots, through the user's own OpenSSH client.

use std::path::Path;

use serde_json::value::RawValue;

use super::received::{Answers, Detail, Received, SCHEMA_FAMILY, SnapshotError};
use super::rule_texts::{self, RuleTexts};
use crate::model::bytes::decode;
use crate::syntax::json;
use crate::system::config::{DeclaredMachine, SshTarget};
use crate::system::context::Context;
use crate::system::parallel;
use crate::system::process::Program;

/// Nothing may prompt, write to `known_hosts`, forward, or outlive the call.
const OPTIONS: [&str; 12] = [
    "BatchMode=yes",
    "ConnectTimeout=5",
    "ConnectionAttempts=1",
    "LogLevel=ERROR",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ControlMaster=no",
    "UpdateHostKeys=no",
    "StrictHostKeyChecking=yes",
];

/// A jump host does not inherit batch mode, and would otherwise ask on the terminal.
const NO_QUESTIONS: [(&str, &str); 2] =
    [("SSH_ASKPASS_REQUIRE", "force"), ("SSH_ASKPASS", "false")];

/// A command over SSH reads no profile, so the usual places of `bob` are off its `PATH`. Going
/// through `sh` makes this mean the same in every login shell. Other programs are called `bob` too,
/// so each is first asked something that only this one answers.
const DEFAULT_COMMAND: &str = concat!(
    r#"sh -c 'PATH="$PATH:$HOME/.cargo/bin:$HOME/.local/bin"; "#,
    "for bob in bob-status bob ~/.cargo/bin/bob ~/.local/bin/bob; do ",
    r#""$bob" schema 2>/dev/null | grep -qx snapshot && exec "$bob" fleet QUESTION --json; "#,
    "done; command -v bob && exit 86; exit 127'",
);

const EXIT_OTHER_PROGRAM: i32 = 86;
const EXIT_NO_SUCH_COMMAND: i32 = 127;

const OTHER_PROGRAM: &str = "the bob there is another program of that name; install this one \
    there as bob-status, or set this machine's `command`";

/// The declared machines that can be asked.
pub fn reachable(context: &Context) -> impl Iterator<Item = (&DeclaredMachine, &SshTarget)> {
    let others = context.config.fleet.machines().filter(|machine| machine.name != context.machine);
    others.filter_map(|machine| Some((machine, machine.ssh.as_ref()?)))
}

/// Asks them all at once, each under the deadline.
pub fn ask_all(context: &Context) -> Answers {
    let machines: Vec<_> = reachable(context).collect();
    parallel::map_waiting(&machines, |(machine, target)| {
        (machine.name.clone(), ask(context, machine, target))
    })
    .into_iter()
    .collect()
}

/// What that machine's shell is asked to run.
pub fn remote_command(machine: &DeclaredMachine) -> String {
    command_for(machine, "snapshot")
}

fn command_for(machine: &DeclaredMachine, question: &str) -> String {
    match &machine.command {
        Some(bob) => format!("{bob} fleet {question} --json"),
        None => DEFAULT_COMMAND.replace("QUESTION", question),
    }
}

fn ssh<'a>(context: &'a Context, target: &SshTarget, command: &str) -> Program<'a> {
    let ssh = Program::new(context, "ssh").env(&NO_QUESTIONS).args(["-n", "-T"]);
    ssh.args(OPTIONS.into_iter().flat_map(|option| ["-o", option])).args(["--", &target.0, command])
}

/// `None` where it does not tell, as an older `bob` cannot.
pub fn ask_for_rules<'a>(
    context: &Context,
    machine: &DeclaredMachine,
    target: &SshTarget,
    digests: impl Iterator<Item = &'a str>,
) -> Option<RuleTexts> {
    const MOST_ASKED: usize = 200;
    // They came from that machine, and go to its shell.
    let is_digest =
        |it: &&str| (1..=64).contains(&it.len()) && it.bytes().all(|byte| byte.is_ascii_hexdigit());
    let digests: Vec<_> = digests.filter(is_digest).take(MOST_ASKED).collect();
    if digests.is_empty() {
        return None;
    }
    let command = command_for(machine, &format!("rules {}", digests.join(" ")));
    let text = decode(&ssh(context, target, &command).output().ok()?);
    let mut lines = text.lines().filter(|line| line.contains(rule_texts::SCHEMA));
    lines.find_map(|line| json::parse(Path::new("its answer"), &line[line.find('{')?..]).ok())
}

pub fn ask(
    context: &Context,
    machine: &DeclaredMachine,
    target: &SshTarget,
) -> Result<Received, SnapshotError> {
    let mut answer = ssh(context, target, &remote_command(machine)).run().map_err(silence)?;
    let text = decode(&std::mem::take(&mut answer.stdout));
    let complains = |words| String::from_utf8_lossy(&answer.stderr).contains(words);
    match (snapshot_within(&text), answer.code) {
        (Some(snapshot), _) => {
            Received::parse(Path::new("its answer"), snapshot, &machine.name, Detail::Whole)
        }
        (None, Some(0)) => Err(silence("its answer holds no whole snapshot")),
        (None, Some(EXIT_NO_SUCH_COMMAND)) => {
            Err(silence("bob was not found there; install it, or set this machine's `command`"))
        }
        (None, Some(EXIT_OTHER_PROGRAM)) => Err(silence(OTHER_PROGRAM)),
        (None, _) if complains("unrecognized subcommand") => Err(silence(OTHER_PROGRAM)),
        (None, _) if complains("host key is known") => Err(silence(format!(
            "Host key verification failed; connect once with ssh {} to accept its key",
            target.0
        ))),
        (None, _) => Err(silence(answer.failure())),
    }
}

fn silence(cause: impl ToString) -> SnapshotError {
    SnapshotError::Silence(cause.to_string())
}

/// A shell's start-up files can print anything before and after the document, which `bob` itself
/// keeps to one line.
fn snapshot_within(text: &str) -> Option<&str> {
    text.lines().filter(|line| line.contains(SCHEMA_FAMILY)).chain([text]).find_map(first_snapshot)
}

fn first_snapshot(text: &str) -> Option<&str> {
    /// Bounds the work on an answer that is all brackets.
    const MOST_TRIES: usize = 256;
    let mut rest = text;
    for _ in 0..MOST_TRIES {
        rest = &rest[rest.find('{')?..];
        match serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next()? {
            Ok(value) if value.get().contains(SCHEMA_FAMILY) => return Some(value.get()),
            Ok(other) => rest = &rest[other.get().len()..],
            Err(error) if error.is_eof() => break,
            Err(_) => rest = &rest[1..],
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_document_is_found_in_noise() {
        for document in [
            r#"{"schema":"bob-fleet-snapshot/1","host":{}}"#,
            r#"{"host":{"a":{}},"schema":"bob-fleet-snapshot/1"}"#,
            "{\n  \"host\": {},\n  \"schema\": \"bob-fleet-snapshot/1\"\n}",
        ] {
            for noise in [
                "",
                "Welcome {back}\n{\"tip\": 1}\n",
                "no newline {x} ",
                "f() { x; }\n",
                "about bob-fleet-snapshot/1\r\n",
            ] {
                assert_eq!(
                    super::snapshot_within(&format!("{noise}{document}\nBye {{\n")),
                    Some(document),
                    "{noise}"
                );
            }
        }
    }
}
