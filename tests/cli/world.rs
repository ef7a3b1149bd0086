//! A throwaway machine: its own home, clock, `PATH` and outside programs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use chrono::{DateTime, SecondsFormat, TimeDelta};
use serde_json::{Value, json};

pub const BOB: &str = env!("CARGO_BIN_EXE_bob");
pub const NOW: &str = "2026-06-30T12:00:00Z";
pub const SCRIPT: &str = "#!/bin/sh\nexit 0\n";
pub const SKILL: &str = "---\nname: pdf\ndescription: Reads PDFs\n---\nRead.\n";
pub const AGENT: &str = "---\nname: reviewer\ndescription: Reviews code\n---\nReview.\n";
pub const GUARD: &str = "~/.claude/hooks/guard.sh";

/// Programs that reach a network or a desktop. Each starts as a stand-in that logs its call and fails.
pub const OUTSIDE_PROGRAMS: [&str; 7] =
    ["gh", "ssh", "wrangler", "rclone", "tailscale", "notify-send", "osascript"];

/// The instant that lies `span` (such as `6h`) before `NOW`; after it, for `-6h`.
pub fn ago(span: &str) -> String {
    let length =
        TimeDelta::from_std(humantime::parse_duration(span.trim_start_matches('-')).unwrap())
            .unwrap();
    let now = DateTime::parse_from_rfc3339(NOW).unwrap();
    let instant = if span.starts_with('-') { now + length } else { now - length };
    instant.to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// Settings that register `commands` as `PreToolUse` hooks.
pub fn hooks(commands: &[&str]) -> Value {
    let handlers: Vec<_> =
        commands.iter().map(|command| json!({"type": "command", "command": command})).collect();
    json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": handlers}]}})
}

/// The envelope's section called `name`.
pub fn section<'a>(envelope: &'a Value, name: &str) -> &'a Value {
    let sections = envelope["sections"].as_array().unwrap();
    sections
        .iter()
        .find(|section| section["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {envelope}"))
}

/// The string `field` of each object in `list`.
pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

/// The ids of a document's findings that have this `severity`, in order.
pub fn ids<'a>(document: &'a Value, severity: &str) -> Vec<&'a str> {
    let findings = document["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["severity"] == severity)
        .map(|finding| finding["id"].as_str().unwrap())
        .collect()
}

/// Where the real `program` is installed on the machine that runs the tests.
pub fn installed(program: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut folders = std::env::split_paths(&path).chain([PathBuf::from("/usr/sbin")]);
    folders
        .find_map(|folder| Some(folder.join(program)).filter(|path| path.is_file()))
        .unwrap_or_else(|| panic!("this test needs {program} on PATH"))
}

/// What a finished program left.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
    root: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.out, self.err);
        self
    }

    /// Asserts that one of the streams has `text`, wherever its lines were broken.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let unwrapped =
            format!("{} {}", self.out, self.err).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(unwrapped.contains(text), "{text:?} is not in:\n{}{}", self.out, self.err);
        self
    }

    pub fn last_line(&self) -> &str {
        self.out.lines().last().unwrap_or_default()
    }

    /// Both streams and the exit code, for a snapshot.
    pub fn screen(&self) -> String {
        let err =
            if self.err.is_empty() { String::new() } else { format!("[stderr]\n{}", self.err) };
        format!("{}{err}[exit {}]", self.out, self.code).replace(&self.root, "")
    }
}

/// Relative paths given to its methods start at the user's home folder.
pub struct World {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    /// `$HOME`.
    pub user: PathBuf,
    /// The working directory of the next command.
    pub cwd: PathBuf,
    env: BTreeMap<String, OsString>,
    bob: PathBuf,
    uid: Option<u32>,
}

impl World {
    /// A machine called `farm-01` with an empty `~/.claude`.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("bob-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let user = root.join("user");
        fs::create_dir_all(user.join(".claude")).unwrap();
        let mut world = Self {
            _folder: folder,
            cwd: user.clone(),
            user,
            root,
            env: BTreeMap::new(),
            bob: BOB.into(),
            uid: None,
        };
        world.link(world.root.join("bin/bob"), BOB);
        world.install("git");
        for program in OUTSIDE_PROGRAMS {
            world.program(program, "echo 'not reachable' >&2; exit 1");
        }
        world.program("claude", "echo '2.1.358 (Claude Code)'");
        world.program("vi", "exit 1");
        world.set("BOB_MANAGED_DIR", world.root.join("managed"));
        world.set("HOME", world.user.clone());
        world.set("PATH", format!("{}/bin:/usr/bin:/bin", world.root.display()));
        for (name, value) in [
            ("BOB_NOW", NOW),
            ("BOB_MACHINE", "farm-01"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_NAME", "Dev"),
            ("GIT_AUTHOR_EMAIL", "dev@example.invalid"),
            ("GIT_AUTHOR_DATE", NOW),
            ("GIT_COMMITTER_NAME", "Dev"),
            ("GIT_COMMITTER_EMAIL", "dev@example.invalid"),
            ("GIT_COMMITTER_DATE", NOW),
        ] {
            world.set(name, value);
        }
        world
    }

    pub fn set(&mut self, variable: &str, value: impl Into<OsString>) {
        self.env.insert(variable.to_owned(), value.into());
    }

    pub fn unset(&mut self, variable: &str) {
        self.env.remove(variable);
    }

    pub fn cd(&mut self, folder: impl AsRef<Path>) {
        self.cwd = self.path(folder);
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.user.join(path)
    }

    /// The absolute path, as text for an argument or a comparison.
    pub fn abs(&self, path: impl AsRef<Path>) -> String {
        self.path(path).to_str().unwrap().to_owned()
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Writes a file with mode 644, making its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        self.chmod(path, 0o644);
    }

    pub fn write_json(&self, path: impl AsRef<Path>, value: &Value) {
        self.write(path, format!("{value:#}\n"));
    }

    /// Writes a file with mode 755.
    pub fn script(&self, path: impl AsRef<Path>, content: &str) {
        self.write(&path, content);
        self.chmod(path, 0o755);
    }

    pub fn chmod(&self, path: impl AsRef<Path>, mode: u32) {
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Makes a link. `target` is written as it is given.
    pub fn link(&self, path: impl AsRef<Path>, target: impl AsRef<Path>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        symlink(target, path).unwrap();
    }

    /// Removes a file, a link or a whole folder.
    pub fn remove(&self, path: impl AsRef<Path>) {
        let path = self.path(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    pub fn config(&self, toml: &str) {
        self.write(".config/bob/config.toml", toml);
    }

    /// Puts a shell script on `PATH`. Its calls are logged.
    pub fn program(&self, name: &str, body: &str) {
        let path = self.root.join("bin").join(name);
        let _ = fs::remove_file(&path);
        self.script(
            path,
            &format!("#!/bin/sh\necho \"{name} $*\" >> '{}/calls'\n{body}\n", self.root.display()),
        );
    }

    /// Puts the real `program` on `PATH`, in place of any stand-in.
    pub fn install(&self, program: &str) {
        let path = self.root.join("bin").join(program);
        let _ = fs::remove_file(&path);
        self.link(path, installed(program));
    }

    /// Leaves on `PATH` only what the test has put there, whatever the real machine has installed.
    pub fn without_system_programs(&mut self) {
        self.set("PATH", self.root.join("bin"));
    }

    /// The logged calls of `program`, each as one line.
    pub fn calls(&self, program: &str) -> Vec<String> {
        let log = fs::read_to_string(self.root.join("calls")).unwrap_or_default();
        log.lines()
            .filter(|line| line.split(' ').next() == Some(program))
            .map(String::from)
            .collect()
    }

    /// `program`, about to run in this world and with nothing of the real environment.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.cwd).stdin(Stdio::null());
        if let Some(uid) = self.uid {
            command.uid(uid).gid(uid);
        }
        command
    }

    pub fn run(&self, command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let code = output.status.code().unwrap_or(-1);
        Run {
            code,
            out: text(output.stdout),
            err: text(output.stderr),
            root: self.root.display().to_string(),
        }
    }

    /// Runs `bob` with `args`, split as a shell would split them.
    #[track_caller]
    pub fn bob(&self, args: &str) -> Run {
        let run = self.run(self.command(&self.bob).args(shlex::split(args).unwrap()));
        assert!((0..=2).contains(&run.code), "{run:#?}");
        run
    }

    /// The id of all that `bob doctor --project` finds here, but for what it only could not check.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let report = self.bob("doctor --project --json").json();
        let all = each(&report["findings"], "id").into_iter();
        all.filter(|id| *id != "hook-unchecked").map(String::from).collect()
    }

    /// Pastes `line` into a shell.
    pub fn sh(&self, line: &str) -> Run {
        self.run(self.command("/bin/sh").args(["-c", line]))
    }

    /// Runs git in `repo`, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, repo: impl AsRef<Path>, args: &str) -> String {
        let mut git = self.command("git");
        self.run(git.current_dir(self.path(repo)).args(shlex::split(args).unwrap()))
            .exits(0)
            .out
            .trim()
            .to_owned()
    }

    /// Makes an empty repository, with any `flags` for `git init`.
    pub fn init(&self, repo: impl AsRef<Path>, flags: &str) {
        fs::create_dir_all(self.path(&repo)).unwrap();
        self.git(repo, &format!("init -q -b main {flags}"));
    }

    pub fn commit(&self, repo: impl AsRef<Path>) {
        self.git(&repo, "add -A");
        self.git(repo, "commit -q --allow-empty -m change");
    }

    /// Makes a healthy project at `code/<name>`, and changes to it.
    pub fn project(&mut self, name: &str) {
        let project = format!("code/{name}");
        self.init(&project, "");
        self.write(format!("{project}/.claude/settings.json"), "{}\n");
        self.commit(&project);
        self.cd(project);
    }

    /// Gives `code/<name>` a manifest with these further `fields`, beside the config file.
    pub fn manage(&self, name: &str, mut fields: Value) {
        fields["_meta"] = json!({"project": name, "path": format!("~/code/{name}")});
        self.write_json(format!(".config/bob/provisions/{name}.json"), &fields);
    }

    /// Makes a source at `setup`, with any `flags` for `git init`, and deploys it by copy.
    pub fn source(&mut self, flags: &str) {
        self.init("setup", flags);
        for base in ["setup", ".claude"] {
            self.write_json(format!("{base}/settings.json"), &hooks(&[GUARD]));
            self.script(format!("{base}/hooks/guard.sh"), SCRIPT);
            self.write(format!("{base}/skills/pdf/SKILL.md"), SKILL);
        }
        self.commit("setup");
        self.set("BOB_SOURCE", self.path("setup"));
    }

    /// What changes when anything under the user's folder is written.
    pub fn fingerprint(&self) -> BTreeMap<PathBuf, (u64, u32, i64, i64)> {
        let print = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
            let entry = entry.unwrap();
            let found = entry.path().symlink_metadata().unwrap();
            (entry.into_path(), (found.ino(), found.mode(), found.mtime(), found.mtime_nsec()))
        };
        walkdir::WalkDir::new(&self.user).into_iter().map(print).collect()
    }

    /// Every file and symlink under `folder`, with its bytes or target and its mode.
    pub fn contents(&self, folder: impl AsRef<Path>) -> BTreeMap<PathBuf, (String, u32)> {
        let entries = walkdir::WalkDir::new(self.path(folder)).into_iter();
        let entries = entries.filter_entry(|entry| entry.file_name() != ".git").flatten();
        let content = |entry: walkdir::DirEntry| {
            let target =
                entry.path().read_link().map(|target| target.into_os_string().into_encoded_bytes());
            let bytes = target.or_else(|_| fs::read(entry.path())).ok()?;
            let mode = entry.path().symlink_metadata().ok()?.mode();
            Some((entry.into_path(), (bytes.escape_ascii().to_string(), mode)))
        };
        entries.filter_map(content).collect()
    }

    pub fn read_json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Root reads and writes anything, so from here on everything runs as another user.
    pub fn as_ordinary_user(&mut self) {
        const NOBODY: u32 = 65534;
        if !rustix::process::geteuid().is_root() {
            return;
        }
        // The build folder may be closed to that user.
        self.bob = self.root.join("bin/bob");
        fs::remove_file(&self.bob).unwrap();
        self.run(self.command("cp").arg(BOB).arg(&self.bob)).exits(0);
        for entry in walkdir::WalkDir::new(&self.root) {
            std::os::unix::fs::lchown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        self.uid = Some(NOBODY);
    }

    /// Pastes `next:` until it stops changing, and returns the step that it ends at.
    #[track_caller]
    pub fn follow_next(&self) -> Value {
        let mut pasted = Vec::new();
        for _ in 0..16 {
            let next = self.bob("status --json").json()["next"].take();
            match next["command"].as_str() {
                Some(command) if pasted.last() != Some(&next) => drop(self.sh(command)),
                _ => return next,
            }
            pasted.push(next);
        }
        panic!("next: never settled: {pasted:#?}");
    }

    /// Asserts that pasting `next:` again and again ends at all green.
    #[track_caller]
    pub fn converges(&self) {
        let end = self.follow_next();
        assert_eq!(end["finding"], "all-green", "{end}");
    }
}

/// Waits for something that another process does. The bound only keeps a failure from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if has_happened() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("gave up waiting until {what}");
}

/// The commands that the top of `bob --help` names.
pub fn commands(help: &str) -> Vec<&str> {
    let section = |title| {
        help.lines()
            .skip_while(move |line| !line.starts_with(title))
            .skip(1)
            .take_while(|line| !line.is_empty())
    };
    let described = section("Commands:").filter_map(|line| line.split_whitespace().next());
    described
        .chain(section("More commands").flat_map(|line| line[22..].split_whitespace()))
        .collect()
}
