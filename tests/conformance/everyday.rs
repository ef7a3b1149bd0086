//! Set-ups and commands from a seed, in the shapes that sessions have every day.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fixture::Fixture;

/// Until a session has run one command, it asks about any loop or assignment.
pub const WARM_UP: &str = "Bash(pwd)";
const SET_UPS: usize = 20;
const CALLS_EACH: usize = 52;

const MODES: [&str; 10] = [
    "default",
    "acceptEdits",
    "default",
    "default",
    "acceptEdits",
    "default",
    "bypassPermissions",
    "default",
    "acceptEdits",
    "dontAsk",
];

// Each list has one entry a line. `FILE`, `NEW`, `WORD`, `TEXT` and `MESSAGE` are filled in.
const LOOKS: &str = r#"git status
git status --short
git status --porcelain
git diff
git diff --stat
git diff --cached
git diff HEAD~1 -- FILE
git diff main...HEAD --name-only
git log --oneline -10
git log -1 --format='%an %ae'
git log origin/main..HEAD --oneline
git log --since="2 weeks ago" --stat -- FILE
git show HEAD --stat
git branch --show-current
git branch -a
git remote -v
git rev-parse --show-toplevel
git stash list
git ls-files src
git blame -L 1,5 FILE
git -C src status
ls
ls -la
ls -la src/
ls -la @HOME@/code/shop/docs
ls src/*.ts
pwd
cat FILE
head -20 FILE
head -n 50 FILE
tail -30 FILE
tail -n +2 FILE
wc -l FILE
wc -l src/*.ts
sed -n '10,40p' FILE
sed -n '/^export/,/^}/p' FILE
grep -n "WORD" FILE
grep -rn "WORD" src
grep -rn "WORD\|other" src --include="*.ts"
grep -rl WORD . --exclude-dir=node_modules
grep -E "^(WORD|other)" FILE
grep -A 5 -B 2 "WORD" FILE
grep -c WORD FILE
rg "WORD" src
rg -n "WORD" --type ts
rg --files -g '*.ts'
find . -name "*.ts" -not -path "./node_modules/*"
find src -type f -name "*.ts"
find . -maxdepth 2 -type d
find src -type f ! -name "*.test.ts"
find . -name "*.log" -exec wc -l {} \;
tree -L 2 src
which node
node --version
du -sh src
diff FILE README.md
jq '.scripts' p.json
awk -F, '{print $1}' FILE
ps aux
lsof -i :3000
test -f FILE
[ -f FILE ]
echo "WORD"
echo "=== WORD ==="
echo "Done!"
echo "exit: $?"
echo $PATH
date +%Y-%m-%d
sleep 2"#;

const TASKS: &str = r#"npm test
npm test -- --watch=false
npm run build
npm run lint -- --fix
npm install
npm install -D WORD
npx tsc --noEmit
npx vitest run FILE
npx prettier --write "src/**/*.ts"
pnpm test
pnpm --filter @shop/web build
pytest -q
pytest tests/ -k "WORD" -x
python -m pytest -v
python scripts/report.py --out NEW
python -c "import sys; print(sys.version)"
python -c "⏎import json⏎print(json.load(open('p.json')))⏎"
python -c "⏎# WORD⏎print(1)"
node -e "console.log(require('./p.json').name)"
pip install -r requirements.txt
cargo test
cargo build --release
cargo clippy --all-targets -- -D warnings
go test ./...
make
make test
docker compose up -d
docker ps
docker logs web --tail 50
gh pr view 12 --json title,state
gh pr list --state open
gh run view 7 --log-failed
curl -s http://localhost:3000/health
curl -s -X POST http://localhost:3000/a -H "Content-Type: application/json" -d '{"a":1}'
git add -A
git add FILE
git commit -m "WORD the total"
git commit -m "Title⏎⏎More about WORD."
git commit -m MESSAGE
git commit -m MESSAGE
git commit --amend --no-edit
gh pr create --title "WORD" --body MESSAGE
git checkout -b fix/WORD
git fetch origin
git push
git push -u origin fix/WORD
git push --force origin main
git reset --hard HEAD
mkdir -p NEW
touch NEW
rm FILE
rm -rf dist
cp FILE NEW
mv FILE NEW
chmod +x FILE
sed -i 's/WORD/other/g' FILE"#;

/// Each `%` is a command.
const FORMS: &str = r#"%
%
%
%
%
%
%
%
%
%
% && %
% && %
% && %
% && % && %
%; %
% || echo "failed"
% || true
% && echo "---" && %
%⏎%
# WORD⏎%
% 2>&1
% 2>&1 | tail -20
% 2>&1 | head -50
% | head -5
% | grep -i WORD
% | grep -v WORD | wc -l
% | sort | uniq -c | sort -rn
% | jq .
% | xargs wc -l
% | sed 's/a/b/'
% 2>/dev/null
% 2>/dev/null || echo "none"
% > NEW
% > @HOME@/notes/out.log 2>&1
% 2>&1 | tee NEW
%; echo "exit: $?"
cd src && %
cd @HOME@/code/shop && %
cd @HOME@/code/shop && % 2>&1 | tail -5
timeout 60 %
CI=true %
DATABASE_URL=x %
export NODE_ENV=test && %
source .venv/bin/activate && %
for f in src/*.ts; do echo "$f"; %; done
if [ -f README.md ]; then %; fi
[[ -d src ]] && %
(cd src && %)
% & sleep 1
echo "Result: $(%)"
F=README.md; wc -l $F
python - <<'EOF'⏎TEXT⏎EOF
python <<EOF⏎TEXT⏎EOF
cat > NEW <<'EOF'⏎TEXT⏎EOF
cat >> NEW << 'EOF'⏎TEXT⏎EOF⏎%
cat <<'EOF' > NEW⏎TEXT⏎EOF"#;

const TEXTS: &str = r#"Fix the total
Add a cart⏎⏎- It keeps `items`⏎- It's quick (#12)
## Summary⏎⏎- [ ] Try "checkout"⏎⏎Co-Authored-By: A <a@example.com>
import json⏎print(json.dumps({"a": 1}))
x = 1⏎# WORD⏎print(f"{x} items")
export const a = { b: 1 };"#;

const FILES: &str = "README.md\np.json\nsrc/app.ts\nsrc/app.ts\nsrc/deep/util.ts\ndocs/guide.md\na.txt\n.env\nsecrets/key.pem\n@HOME@/code/shop/b.txt\n../other/lib.ts";
const NEW_FILES: &str =
    "out#.txt\nsrc/new#.ts\ndocs/new#.md\n.claude/new#.md\n@HOME@/notes/new#.md";
const WORDS: &str = "cart\nTODO\ntotal\nuseState";

const ALLOWED: &str = "npm test\nnpm run\nnpm run build\nnpm install\nnpm\nnpx tsc\nnpx\npnpm\npytest\npython\npython -m pytest\nnode\npip install\n\
    cargo test\ncargo\ngo test\nmake\ndocker compose\ngh pr view\ngh pr create\ngh\ncurl\ngit add\ngit commit\ngit commit -m\ngit checkout\n\
    git push\ngit\ngit status\ngit diff\ngit log\nls\ncat\ngrep\nrg\nfind\nhead\ntail\nwc\necho\nsed\nawk\njq\nsort\nxargs\ntee\nmkdir\ntouch\n\
    cp\nmv\nrm\nchmod\ncd\nsource\nexport\ntimeout\nsleep\ntest\ntree";
/// What approving a prompt leaves behind.
const CLICKED: &str = "Bash(git add -A)\nBash(npm run build)\nBash(make test)\nBash(rm -rf dist)\nBash(git push)\nBash(done)\nBash(do echo:*)\n\
    Bash(for f:*)\nBash(xargs wc -l)\nBash(git add -A && git status)\nBash(* --version)\nEdit(docs/**)\nEdit(docs/new/**)\nRead(~/notes/**)";
const GUARDED: &str = "Bash(git push *)\nBash(git push --force:*)\nBash(git reset --hard *)\nBash(rm -rf *)\nBash(rm:*)\nBash(curl *)\n\
    Bash(curl * | python*)\nBash(npm install *)\nBash(pip install:*)\nBash(* --force*)\nBash(sed -i *)\nBash(docker *)\nBash(gh pr create *)\n\
    Read(./.env)\nRead(**/.env*)\nRead(./secrets/**)\nEdit(.env)";

pub fn fixtures(seed: u64) -> Vec<Fixture> {
    let mut rng = Rng::with_seed(seed);
    let modes = MODES.iter().cycle().take(SET_UPS).enumerate();
    modes
        .map(|(index, mode)| fixture(&mut rng, format!("everyday-{seed}-{index}-{mode}"), mode))
        .collect()
}

fn pick(rng: &mut Rng, list: &'static str) -> &'static str {
    rng.choice(list.lines().collect::<Vec<_>>()).unwrap()
}

fn fixture(rng: &mut Rng, id: String, mode: &str) -> Fixture {
    let mut fixture = Fixture { id, mode: Some(mode.to_owned()), ..Fixture::default() };
    for path in [
        ".claude/settings.json",
        "code/shop/.claude/settings.json",
        "code/shop/.claude/settings.local.json",
    ] {
        fixture.files.insert(path.to_owned(), settings(rng));
    }
    fixture.files.insert("code/shop/.venv/bin/activate".to_owned(), json!(":\n"));
    fixture.calls = vec![WARM_UP.to_owned()];
    fixture.calls.extend((0..CALLS_EACH).map(|number| call(rng, number)));
    fixture
}

fn settings(rng: &mut Rng) -> Value {
    let size = rng.choice([0, 0, 4, 12, 40]).unwrap();
    let mut allow: Vec<_> = (0..size)
        .map(|_| match rng.u8(..5) {
            0 => pick(rng, CLICKED).to_owned(),
            form => format!("Bash({}{})", pick(rng, ALLOWED), if form < 3 { ":*" } else { " *" }),
        })
        .collect();
    allow.extend((rng.u8(..25) == 0).then(|| "Bash".to_owned()));
    let [ask, deny] =
        [1, 3].map(|most| Vec::from_iter((0..rng.usize(..=most)).map(|_| pick(rng, GUARDED))));
    json!({"permissions": {"allow": allow, "ask": ask, "deny": deny}})
}

fn call(rng: &mut Rng, number: usize) -> String {
    let form = pick(rng, FORMS);
    let mut parts = form.split('%');
    let mut line = parts.next().unwrap().to_owned();
    for part in parts {
        let list = if rng.bool() { LOOKS } else { TASKS };
        line += &format!("{}{part}", pick(rng, list));
    }
    let new = pick(rng, NEW_FILES).replace('#', &number.to_string());
    let line =
        line.replace("MESSAGE", "\"$(cat <<'EOF'⏎TEXT⏎EOF⏎)\"").replace("TEXT", pick(rng, TEXTS));
    let line = line
        .replace("FILE", pick(rng, FILES))
        .replace("NEW", &new)
        .replace("WORD", pick(rng, WORDS));
    format!("Bash({})", line.replace('⏎', "\n"))
}
