//! What Claude Code knows about shell commands. Lists of names are separated by spaces.

/// Programs that only read, with any flags and with patterns such as `*.txt`.
pub const READ_ONLY: &str = "ls cat head tail wc stat du df diff cmp cut tr nl tac echo basename \
    dirname realpath readlink seq true false sleep which type id uname test cd od hexdump strings \
    free nproc groups locale cal column paste rev comm fold expand fmt expr numfmt tsort pr";

/// Lines that only read. With other arguments their programs ask.
#[rustfmt::skip]
pub const READ_ONLY_LINES: [&str; 10] = [
    "node --version", "node -v", "python --version", "python3 --version", "claude --help", "pwd",
    "whoami", "arch", "ip addr", "ifconfig",
];

/// Commands that only read as long as each flag is a known one. A flag in no list is unmeasured.
pub struct Flagged {
    /// Separated by commas.
    pub commands: &'static str,
    /// Letters, which may be joined as in `-rn`.
    pub switches: &'static str,
    /// Letters that take the next word as their value.
    pub valued: &'static str,
    pub long: &'static str,
    /// Flags that make it ask.
    pub asking: &'static str,
    /// A number may be joined to its letter, as in `-A3`.
    pub joins_counts: bool,
}

const fn flagged(commands: &'static str, switches: &'static str, valued: &'static str) -> Flagged {
    Flagged { commands, switches, valued, long: "", asking: "", joins_counts: false }
}

#[rustfmt::skip]
pub static FLAGGED: [Flagged; 31] = [
    Flagged {
        long: "--include --exclude --exclude-dir --color --count --line-number --recursive --ignore-case \
            --only-matching --invert-match --files-with-matches --line-buffered",
        joins_counts: true,
..flagged("grep,egrep,fgrep", "abcEFGhHiIlLnoPqrRsTUvwxzZ", "ABCem")
    },
    Flagged {
        long: "--hidden --glob --type --count --no-heading --json --no-ignore --line-number --ignore-case \
            --fixed-strings --files-with-matches --max-count --color --max-depth --context --smart-case \
            --stats --type-list",
        asking: "-I -N -P -s -U -x -z --files --multiline --sort --replace",
        joins_counts: true,
..flagged("rg", "acFHhilLnoqSuvw", "ABCegmtT")
    },
    Flagged {
        long: "-name -iname -type -maxdepth -mindepth -path -ipath -regex -not -o -or -a -and -size -mtime \
            -mmin -newer -print -print0 -printf -ls -empty -prune -perm -user -executable",
        asking: "-delete -exec -execdir -ok -okdir -fprint -fprintf -fls -files0-from",
        ..flagged("find", "", "")
    },
    Flagged { long: "--reverse --unique", asking: "-o", ..flagged("sort", "bcdfghMnrRsuVz", "kt") },
    Flagged { long: "--count", ..flagged("uniq", "cdiu", "") },
    Flagged { long: "--mime-type", ..flagged("file", "biL", "") },
    Flagged { long: "--dirsfirst --gitignore", asking: "-o", ..flagged("tree", "adfh", "IL") },
    Flagged { long: "--arg --raw-output", asking: "-f", ..flagged("jq", "cenrsS", "") },
    Flagged { asking: "-x", ..flagged("fd", "gHiI", "det") },
    Flagged { asking: "-s --iso-8601", ..flagged("date", "IRu", "dr") },
    Flagged { long: "--sort", asking: "-o", ..flagged("ps", "Aef", "pu") },
    Flagged { asking: "-v", ..flagged("printf", "", "") },
    flagged("md5sum,sha1sum,sha256sum", "bc", ""),
    flagged("base64", "d", "w"),
    flagged("hostname", "fiIs", ""),
    flagged("pgrep", "aflx", ""),
    flagged("lsof", "inPt", ""),
    flagged("netstat,ss", "alnpt", ""),
    flagged("uptime", "p", ""),
    flagged("man,tput,history,docker images,docker inspect", "", ""),
    Flagged { long: "--format --tail", ..flagged("docker ps,docker logs", "afq", "") },
    Flagged {
        long: "--short --branch --porcelain --long --verbose --ignored --untracked-files=no",
        asking: "-u -uno -z --porcelain=v1 --porcelain=v2 --show-stash --quiet --force",
        ..flagged("git status", "bsv", "")
    },
    Flagged {
        long: "--oneline --stat --numstat --shortstat --name-only --name-status --graph --all --decorate \
            --no-decorate --author --since --until --after --before --grep --format --pretty --date \
            --no-merges --merges --first-parent --reverse --follow --max-count --skip --patch --no-patch \
            --color --no-color --abbrev-commit --diff-filter --branches --tags",
        asking: "-b -i -w -L -M --cached --staged --quiet --check --word-diff --unified --exit-code \
            --summary --ignore-all-space --raw --force --color=never",
        ..flagged("git log", "ps", "nGS")
    },
    Flagged {
        long: "--stat --numstat --shortstat --name-only --name-status --color --no-color --cached --staged \
            --quiet --check --word-diff --diff-filter --exit-code --summary --ignore-all-space",
        asking: "-b -i -w -U --oneline --graph --all --patch --no-patch --unified --raw --force --color=never",
        ..flagged("git diff", "psM", "")
    },
    Flagged {
        long: "--oneline --stat --numstat --shortstat --name-only --name-status --graph --decorate \
            --no-decorate --format --pretty --date --first-parent --patch --no-patch --color --no-color \
            --abbrev-commit --quiet --word-diff --diff-filter --raw",
        asking: "-b -i -w -M --all --cached --staged --check --unified --summary --force --color=never",
        ..flagged("git show", "ps", "")
    },
    Flagged {
        long: "--all --remotes --verbose --list --show-current --merged --no-merged --contains --points-at \
            --sort --no-color",
        asking: "-d -D -m -n --force --quiet --format",
        ..flagged("git branch,git tag", "alrv", "")
    },
    Flagged {
        long: "--show-toplevel --abbrev-ref --verify --git-dir --git-common-dir --is-inside-work-tree \
            --show-prefix --symbolic-full-name",
        asking: "-q",
        ..flagged("git rev-parse", "", "")
    },
    Flagged {
        long: "--others --exclude-standard --modified --cached --deleted --error-unmatch",
        ..flagged("git ls-files", "cdmosz", "")
    },
    Flagged { long: "--porcelain", ..flagged("git blame", "esw", "L") },
    flagged("git grep", "cEFilnw", ""),
    Flagged {
        long: "--tags --always --abbrev --dirty --long --count",
        ..flagged(
            "git describe,git shortlog,git rev-list,git cat-file,git merge-base,git for-each-ref,git remote,\
            git reflog,git stash list,git stash show,git worktree list,git config --get",
            "npsv", "",
        )
    },
];

/// Programs that have read-only forms which were not measured.
pub const UNMEASURED: &str = "info help fdfind unexpand pyright";

/// A plain `xargs` keeps these read-only.
pub const READ_ONLY_BEHIND_XARGS: &str = "echo grep head tail wc";

/// `acceptEdits` allows these, and simple substitutions by `sed`. It does not allow `mv`.
pub const EDITS_FILES: &str = "mkdir touch rm rmdir cp";

/// Programs whose operands are checked as reads, and as writes.
pub const READS_OPERANDS: &str = "ls cat head tail wc grep egrep fgrep rg find cd diff cmp stat file \
    sort cut nl tac jq md5sum sha1sum sha256sum sed uniq awk strings base64 rev comm paste od fold \
    column hexdump expand fmt pr tsort";
pub const WRITES_OPERANDS: &str = "mkdir touch rm rmdir cp mv tee";

/// Variables that an allow rule looks past.
pub const HARMLESS_VARIABLES: &str = "NODE_ENV CI TZ RUST_LOG RUST_BACKTRACE NO_COLOR FORCE_COLOR \
    GOOS GOARCH GO111MODULE GOEXPERIMENT CGO_ENABLED PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE \
    PYTEST_DEBUG PYTEST_DISABLE_PLUGIN_AUTOLOAD TERM COLORTERM LANGUAGE LC_TIME CHARSET LS_COLORS \
    GREP_COLORS GCC_COLORS TIME_STYLE BLOCK_SIZE COLUMNS LINES CLICOLOR CLICOLOR_FORCE \
    DEBIAN_FRONTEND GIT_TERMINAL_PROMPT";

/// It looks past these too, where their value is a locale.
pub const LOCALE_VARIABLES: &str = "LANG LC_ALL LC_CTYPE";

/// Commands that run whatever follows them, separated by commas. Auto mode drops a rule that
/// allows all of one.
pub const RUNS_ANY_CODE: &str = "python,pypy,node,nodejs,deno run,deno,bun x,bun,ruby,perl,php,lua,npx,bunx,\
    pnpx,tsx,bash,sh,zsh,fish,dash,ksh,pwsh,powershell,osascript,eval,exec,env,xargs,sudo,doas,su,ssh,\
    nohup,time,timeout,nice,watch,command,tmux,npm exec,pnpm exec,pnpm dlx,yarn dlx";

/// It drops those for these too, which run a project's own scripts.
pub const RUNS_ANY_SCRIPT: &str = "npm run,pnpm run,yarn run,bun run";

/// It keeps those for these, although they run any code as well.
pub const ALSO_RUNS_ANY_CODE: &str = "uv run,uvx,uv tool run,poetry run,pipx run,pipenv run,pdm run,hatch run,conda run,\
    mise exec,mise x,direnv exec,bundle exec,deno eval,ts-node,luajit,awk,parallel,caffeinate,xvfb-run,busybox,gdb,valgrind,hyperfine";

/// What follows these is a command for another user, machine or container, so no wildcard is suggested.
pub const RUNS_ELSEWHERE: &str = "sudo,doas,su,ssh,chroot,docker run,docker exec,docker compose run,docker compose exec,\
    podman run,podman exec,kubectl exec,kubectl run,nix run,nix shell,nix develop";

/// Only a rule without a wildcard allows these.
pub const NEEDS_EXACT_RULE: &str =
    "watch setsid flock ionice strace ltrace chrt taskset script unshare nsenter";

/// Builtins that no wildcard allows.
pub const EVALUATES: &str = "source . eval exec trap";

/// Programs whose subcommands have subcommands.
pub const HAS_GROUPS: &str =
    "gh,aws,az,gcloud,docker compose,git stash,git worktree,git remote,go mod,uv tool";

/// A here-document is a plain word after these.
pub const MESSAGE_FLAGS: &str = "-m -am --message --body --title";

/// Variables that may stand in quoted text.
pub const KNOWN_VARIABLES: &str = "HOME PATH PWD USER SHELL RANDOM ? $";

/// Keywords that can only start a piece of a compound command.
pub const KEYWORDS: &str = "do done then else elif fi esac for while until if EOF";

/// A write to one of these, or below it, asks whatever the allow rules say.
pub const PROTECTED: &str = ".git .claude .vscode .idea .husky .cargo .devcontainer .yarn .mvn \
    .config/git .devcontainer.json .gitconfig .gitmodules .bashrc .bash_profile .bash_login \
    .bash_aliases .bash_logout .zshrc .zprofile .zshenv .zlogin .profile .mcp.json .claude.json \
    .ripgreprc .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .pnp.cjs bunfig.toml .bazelrc .bazelversion \
    .envrc .pre-commit-config.yaml lefthook.yml .lefthook.yml lefthook.yaml \
    gradle-wrapper.properties maven-wrapper.properties pyrightconfig.json";

pub fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

/// Programs that people write rules about, beside those above.
const COMMON: &str = "git gh npm pnpm yarn pip uv cargo go make docker kubectl curl wget scp rsync \
    dd ln chmod chown kill pkill dash ps";

pub fn is_program(name: &str) -> bool {
    let all = [READ_ONLY, READS_OPERANDS, WRITES_OPERANDS, COMMON];
    all.iter().any(|names| lists(names, name))
        || RUNS_ANY_CODE.split(',').any(|it| it == name.trim_end_matches('3'))
        || flags_of(&[name]).is_some()
}

/// The entry for the command that `words` start with, and how many of them name it.
pub fn flags_of(words: &[&str]) -> Option<(&'static Flagged, usize)> {
    FLAGGED.iter().find_map(|entry| {
        let mut names = entry.commands.split(',').map(|name| name.split(' ').collect::<Vec<_>>());
        names.find(|name| words.starts_with(name)).map(|name| (entry, name.len()))
    })
}

/// What deny and ask rules and a hook's `if` look past, beside wrappers and assignments.
pub const RUNNERS: &str = "env xargs sudo exec watch";
