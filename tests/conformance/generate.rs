//! Set-ups and calls from a seed: rules as people write them, right and wrong, in every layer.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fixture::Fixture;

/// Each generated hook appends its input to its own file in this folder.
pub const HOOK_LOGS: &str = "hook-logs";

const SET_UPS: usize = 12;
const CALLS_EACH: usize = 50;

const MODES: &str =
    "default, acceptEdits, default, plan, default, acceptEdits, dontAsk, bypassPermissions";
const LAYERS: [&str; 4] = [
    ".claude/settings.json",
    "code/shop/.claude/settings.json",
    "code/shop/.claude/settings.local.json",
    "../managed/managed-settings.json",
];

/// What rules are written about.
const TASKS: &str = "npm test, npm run build, npm install, pnpm lint, cargo test, make, pytest, \
    git push, git commit, git add, git checkout, git diff, git log, docker compose up, gh pr view, \
    terraform plan, python manage.py";
const ARGUMENTS: &str =
    ", , , , --force, -v, src, origin main, 'a b', \"a && b\", --out=dist, *.ts";
const READS: &str = "ls, ls -la src, pwd, git status, git status --short, git diff --stat, \
    git log --oneline -5, git log -n 3 --graph, git show HEAD, git branch -a, git rev-parse HEAD, \
    cat FILE, head -n 5 FILE, tail -20 FILE, wc -l FILE, grep -n text FILE, grep -rn text src, \
    rg -i text FILE, sed -n '1,5p' FILE, sort -u FILE, diff FILE a.txt, stat FILE, jq . FILE, \
    find . -name '*.ts', find src -type f, echo done, which node, du -sh src, cat src/*.ts, \
    awk '{print $1}' FILE, node --version, date, env";
const CHANGES: &str = "mkdir NEW, mkdir -p NEW, touch NEW, rm FILE, rm -f FILE, rm -rf docs, rm *.txt, \
    cp FILE NEW, cp -r src NEW, mv FILE NEW, sed -i 's/a/b/' FILE, sed -i '/a/d' FILE, \
    chmod +x FILE, echo text > NEW, echo text | tee NEW, find . -name '*.log' -delete";
/// Each `%` is a command.
const FORMS: &str = "%, %, %, %, %, %, %, %, %, % && %, % && %, %; %, % || %, % && % && %, \
    % | head -5, % 2>&1 | tail -n 20, % | grep text, % | sort | uniq -c, % > NEW, % 2>/dev/null, \
    cd src && %, cd @HOME@/code/shop && %, timeout 30 %, time %, CI=1 %, DEBUG=1 %, env A=1 %, \
    sudo %, (%), echo $(%), % # why, if %; then %; fi, for f in a b; do %; done, % $FLAGS, \
    ls | xargs %";
const FILES: &str = "a.txt, README.md, ./p.json, .env, src/app.ts, src/deep/util.ts, secrets/key.pem, \
    docs/guide.md, shortcut, ext/todo.md, ../other/lib.ts, ~/notes/todo.md, @HOME@/code/shop/b.txt";
/// `#` is a number that no other call has, since a file that exists must be read before a write.
const NEW_FILES: &str = "new#.txt, src/new#.ts, src/deep/new#.ts, docs/new#.md, secrets/new#.pem, \
    .env.#, .claude/new#.md, .git/new#, ext/new#.md, ../other/new#.ts, ~/notes/new#.md";
const PATTERNS: &str = ".env, ./.env, .env*, **/.env, *.pem, **/*.ts, *.md, src/**, ./src/**, /src/**, \
    src/*, secrets, secrets/, ./secrets/**, docs/*.md, **/deep/**, ~/notes/**, ~/code/other/**, \
    /@HOME@/notes/**, @HOME@/notes/**, ../other/**, $HOME/notes/**, *.{ts,md}, **";
const OTHER_RULES: &str = "WebFetch, WebFetch(domain:docs.test), WebFetch(domain:*.docs.test), \
    WebFetch(docs.test), mcp__db, mcp__db__*, mcp__db__ping, mcp__db__q*, mcp__*, Bash, Read, Edit, \
    Write, Bash(git *), Bash(rm *), Bash(cat:*), Bash(mkdir:*), Bash(sed *), Bash(mv *), \
    Bash(cp:*), Bash(find *), Bash(echo *), Bash(ls *), Bash(* --force)";
const OTHER_CALLS: &str = "WebFetch(https://docs.test/a), WebFetch(https://api.docs.test/), \
    WebFetch(https://other.test/), mcp__db__ping, mcp__db__query";
const MATCHERS: &str =
    "Bash, Bash, Bash, , *, Edit|Write, Read, bash, ^(Read|Write)$, mcp__db__.*, Web.*";

struct Generator {
    rng: Rng,
    /// A few, so that rules and calls often meet.
    tasks: Vec<&'static str>,
    count: usize,
}

pub fn fixtures(seed: u64) -> Vec<Fixture> {
    let mut generator = Generator { rng: Rng::with_seed(seed), tasks: Vec::new(), count: 0 };
    let modes = MODES.split(", ").cycle().take(SET_UPS).enumerate();
    modes
        .map(|(index, mode)| generator.fixture(format!("seed-{seed}-{index}-{mode}"), mode))
        .collect()
}

impl Generator {
    fn pick(&mut self, list: &'static str) -> &'static str {
        self.rng.choice(list.split(", ").collect::<Vec<_>>()).unwrap()
    }

    fn task(&mut self) -> &'static str {
        self.tasks[self.rng.usize(..self.tasks.len())]
    }

    fn number(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    fn fixture(&mut self, id: String, mode: &str) -> Fixture {
        self.tasks = (0..5).map(|_| self.pick(TASKS)).collect();
        let mut fixture = Fixture { id, mode: Some(mode.to_owned()), ..Fixture::default() };
        fixture.files.extend(LAYERS.map(|path| (path.to_owned(), self.settings())));
        let state = json!({
            "mcpServers": {"db": {"command": "python3", "args": ["@HOME@/server.py"]}},
            "projects": {"@HOME@/code/shop": {"hasTrustDialogAccepted": self.rng.u8(..5) > 0}},
        });
        let files = [
            (".claude.json", state),
            ("server.py", json!("@SERVER@")),
            (&format!("{HOOK_LOGS}/none"), json!("")),
        ];
        fixture.files.extend(files.map(|(path, content)| (path.to_owned(), content)));
        let links = [("code/shop/shortcut", "secrets/key.pem"), ("code/shop/ext", "@HOME@/notes")];
        fixture.links.extend(links.map(|(path, target)| (path.to_owned(), target.to_owned())));
        fixture.calls = (0..CALLS_EACH).map(|_| self.call()).collect();
        fixture
    }

    fn settings(&mut self) -> Value {
        let mut rules =
            |most| (0..self.rng.usize(..=most)).map(|_| self.rule()).collect::<Vec<_>>();
        let mut settings =
            json!({"permissions": {"allow": rules(7), "ask": rules(1), "deny": rules(2)}});
        if self.rng.u8(..8) == 0 {
            settings["permissions"]["additionalDirectories"] =
                json!([self.pick("../other, ~/notes")]);
        }
        if self.rng.u8(..8) == 0 {
            settings["useAutoModeDuringPlan"] = json!(false);
        }
        if self.rng.bool() {
            let command = format!("cat >> ~/{HOOK_LOGS}/{}", self.number());
            let mut hook = json!({"type": "command", "command": command});
            if self.rng.bool() {
                hook["if"] = json!(self.rule());
            }
            settings["hooks"] =
                json!({"PreToolUse": [{"matcher": self.pick(MATCHERS), "hooks": [hook]}]});
        }
        settings
    }

    fn rule(&mut self) -> String {
        match self.rng.u8(..10) {
            0..4 => format!("Bash({}{})", self.task(), self.pick(":*, :*,  *,  *, *, ,  :*")),
            4..8 => {
                format!("{}({})", self.pick("Read, Read, Edit, Edit, Write"), self.pick(PATTERNS))
            }
            _ => self.pick(OTHER_RULES).to_owned(),
        }
    }

    fn call(&mut self) -> String {
        let mut call = match self.rng.u8(..20) {
            0..2 => "Read(FILE)".to_owned(),
            2..5 => "Write(NEW)".to_owned(),
            5 => self.pick(OTHER_CALLS).to_owned(),
            _ => format!("Bash({})", self.pick(FORMS)),
        };
        while call.contains('%') {
            call = call.replacen('%', &self.command(), 1);
        }
        let new = self.pick(NEW_FILES).replace('#', &self.number().to_string());
        call.replace("FILE", self.pick(FILES)).replace("NEW", &new)
    }

    fn command(&mut self) -> String {
        match self.rng.u8(..10) {
            0..4 => format!("{} {}", self.task(), self.pick(ARGUMENTS)).trim_end().to_owned(),
            4..8 => self.pick(READS).to_owned(),
            _ => self.pick(CHANGES).to_owned(),
        }
    }
}
