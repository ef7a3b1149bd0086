"""Seeded set-ups: homes and their sources, projects, other machines, a ledger."""

import hashlib
import json
import random
import re
import shutil
import time
from pathlib import Path

from world import DAY, HOUR, Commit, World, require

SEED = 1
SOURCE = "dotfiles"
DEPLOYED_TREE = f"{SOURCE}/claude"
HOOK_EVENTS = ("PreToolUse", "PostToolUse", "SessionStart", "Stop")
SENTENCES = (
    "Read the failing test before you change the code that it covers.",
    "List each public function that the change adds or removes.",
    "Run the formatter, then the linter, then the unit tests.",
    "Quote the line that shows the fault, with its file name.",
    "Keep one topic in a commit, and give the reason in its body.",
    "Compare the result with the schema and report each difference.",
)


def prose(dice: random.Random, least: int, most: int) -> str:
    """Lines of text, between `least` and `most` bytes in all."""
    size = dice.randint(least, most)
    lines = dice.choices(SENTENCES, k=size // min(map(len, SENTENCES)) + 1)
    return "\n".join(lines)[: size - 1] + "\n"


def deploy_by_copy(world: World, commits: list[Commit]) -> None:
    world.repository(SOURCE, commits)
    shutil.copytree(
        world.home / DEPLOYED_TREE,
        world.home / ".claude",
        copy_function=shutil.copy,
        dirs_exist_ok=True,
    )
    world.env["BOB_SOURCE"] = str(world.home / SOURCE)


def _one_commit(files: dict[str, str]) -> list[Commit]:
    return [Commit(int(time.time()) - DAY, files)]


def deploy_files(world: World, files: dict[str, str]) -> None:
    in_source = {f"claude/{path}": text for path, text in files.items()}
    deploy_by_copy(world, _one_commit(in_source))


# Fifteen lines in the style of a guard.
GUARD_PART = r"""check_N() {
  local command="$1" pattern='(^|[;&|] *)rm +-[a-z]*r'
  if [[ "$command" =~ $pattern ]] && [ -z "${ALLOW_N:-}" ]; then
    printf 'refused: %s\n' "${command:0:80}" >&2
    return 2
  fi
  case "${command%% *}" in
    git | gh) branch=$(git rev-parse --abbrev-ref HEAD 2>/dev/null || echo none) ;;
    *) branch="" ;;
  esac
  for name in main master "release-$((N + 1))"; do
    [ "$branch" != "$name" ] || echo "on $name" >>"${TMPDIR:-/tmp}/guard.log"
  done
}
check_N "$input" || exit 2
"""


def _guard(lines: int) -> str:
    parts = (re.sub(r"(?<![A-Z])N\b", str(n), GUARD_PART) for n in range(lines // 15))
    return "#!/usr/bin/env bash\nset -euo pipefail\ninput=$(cat)\n" + "".join(parts)


def _typical_files(script_lines: int = 0) -> dict[str, str]:
    dice = random.Random(SEED)

    def page(name: str) -> str:
        head = f"name: {name}\ndescription: Use when the user asks for {name}"
        return f"---\n{head}\n---\n# {name}\n\n{prose(dice, 1000, 4000)}"

    files = {f"skills/skill-{n}/SKILL.md": page(f"skill-{n}") for n in range(40)}
    files |= {f"agents/agent-{n}.md": page(f"agent-{n}") for n in range(20)}
    files |= {f"commands/command-{n}.md": page(f"command-{n}") for n in range(20)}
    hooks: dict[str, list[object]] = {event: [] for event in HOOK_EVENTS}
    for n in range(12):
        script = f"hooks/hook-{n}.sh"
        short = f"#!/bin/sh\necho 'hook {n}' >&2\n"
        files[script] = _guard(script_lines) if script_lines else short
        handler = {"type": "command", "command": f"~/.claude/{script}", "timeout": 10}
        hooks[HOOK_EVENTS[n % len(HOOK_EVENTS)]].append({"hooks": [handler]})
    files["settings.json"] = json.dumps({"hooks": hooks}, indent=2) + "\n"
    return {f"claude/{path}": text for path, text in files.items()}


def typical_home(world: World, script_lines: int = 0) -> None:
    """40 skills, 20 agents, 20 commands and 12 hooks."""
    deploy_by_copy(world, _one_commit(_typical_files(script_lines)))


def team_repository(world: World) -> Path:
    """The typical home's files, as a project's `.claude/`."""
    anchor = r"\"$CLAUDE_PROJECT_DIR\"/"
    typical = _typical_files().items()
    files = {f".{path}": text.replace("~/", anchor) for path, text in typical}
    return world.repository("code/team", _one_commit(files))


def large_home(world: World, files: int) -> None:
    """Files of 2 to 8 KB, twenty to a folder."""
    dice = random.Random(SEED)
    paths = (f"claude/rules/topic-{n // 20}/rule-{n}.md" for n in range(files))
    deploy_by_copy(world, _one_commit({p: prose(dice, 2000, 8000) for p in paths}))


def home_with_one_file_behind(world: World, commits: int) -> None:
    """The home has the very first version of a file, so all history is read."""
    dice = random.Random(SEED)
    files = _typical_files()
    pages = [path for path in files if path.endswith(".md")]
    start = int(time.time()) - commits * HOUR
    history = [Commit(start, files)]
    for n in range(1, commits):
        page = pages[0] if n == 1 else dice.choice(pages)
        history.append(Commit(start + n * HOUR, {page: f"{files[page]}Edit {n}.\n"}))
    deploy_by_copy(world, history)
    world.write(f".{pages[0]}", files[pages[0]])


def projects(world: World, count: int) -> Path:
    """Ready projects, each with settings, a skill and a hook. Returns the first."""
    world.configure('project_roots = ["~/code"]')
    handler = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/.claude/check.sh'}
    settings = {"hooks": {"Stop": [{"hooks": [handler]}]}}
    files = {
        "README.md": "# Project\n",
        ".claude/settings.json": json.dumps(settings),
        ".claude/check.sh": "#!/bin/sh\nexit 0\n",
        ".claude/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships\n---\nGo.\n",
    }
    first = world.repository("code/project-0", _one_commit(files))
    for n in range(1, count):
        shutil.copytree(first, first.with_name(f"project-{n}"))
    world.run(world.bob, "ready", folder=first)
    return first


def permission_rules(count: int) -> dict[str, list[str]]:
    """Rules of the usual forms. Two in three allow."""
    forms = (
        ("allow", "Bash(tool{} run *)"),
        ("allow", "Bash(npm run task{}:*)"),
        ("allow", "Edit(src/module{}/**)"),
        ("allow", "WebFetch(domain:docs{}.example.com)"),
        ("ask", "Bash(git push remote{} *)"),
        ("deny", "Read(**/secret{}/**)"),
    )
    rules: dict[str, list[str]] = {"allow": [], "ask": [], "deny": []}
    for n in range(count):
        behavior, form = forms[n % len(forms)]
        rules[behavior].append(form.format(n))
    return rules


def heavy_session(world: World, project: Path, rules: int) -> None:
    """Adds rules, 8 servers, 10 plugins and a state file of 1 MB to a typical home."""
    dice = random.Random(SEED)
    settings = json.loads((world.home / ".claude/settings.json").read_text())
    settings["permissions"] = permission_rules(rules)
    settings["enabledPlugins"] = {f"kit{n}@team": True for n in range(10)}
    # Keys that the source never had belong to this machine, and are no drift.
    world.write_json(".claude/settings.json", settings)

    plugins = world.home / ".claude/plugins"
    market = world.write(plugins / "marketplaces/team/README.md", "").parent
    known = {"team": {"source": {"source": "git"}, "installLocation": str(market)}}
    world.write_json(plugins / "known_marketplaces.json", known)
    records = {}
    handler = {"type": "command", "command": '"${CLAUDE_PLUGIN_ROOT}/hooks/run.sh"'}
    for n in range(10):
        root = plugins / f"cache/team/kit{n}/1.0.0"
        records[f"kit{n}@team"] = [{"scope": "user", "installPath": str(root)}]
        world.write_json(root / ".claude-plugin/plugin.json", {"name": f"kit{n}"})
        hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}
        world.write_json(root / "hooks/hooks.json", {"hooks": hooks})
        world.write(root / "hooks/run.sh", "#!/bin/sh\nexit 0\n")
        for skill in range(5):
            text = f"---\ndescription: Skill {skill}\n---\n{prose(dice, 1000, 4000)}"
            world.write(root / f"skills/skill-{skill}/SKILL.md", text)
    installed = {"version": 2, "plugins": records}
    world.write_json(plugins / "installed_plugins.json", installed)

    # Folders that have been deleted since stay in this file too.
    folders = [project, *(project.with_name(f"old-{n}") for n in range(199))]
    history = [{"display": prose(dice, 150, 250), "pasted": {}} for _ in range(20)]
    remembered = {"hasTrustDialogAccepted": True, "history": history}
    server = str(world.write("servers/run.sh", "#!/bin/sh\nexit 0\n"))
    state = {
        "mcpServers": {f"server{n}": {"command": server} for n in range(8)},
        "projects": {str(folder): remembered for folder in folders},
    }
    size = world.write_json(".claude.json", state).stat().st_size
    require(size >= 1_000_000, f"the state file has 1 MB, not {size} bytes")


def missing_hooks(world: World, count: int) -> None:
    """One finding for each."""
    hooks = [{"type": "command", "command": f"~/hook-{n}.sh"} for n in range(count)]
    world.write_json(".claude/settings.json", {"hooks": {"Stop": [{"hooks": hooks}]}})


def stored_machines(world: World, count: int, projects_each: int) -> None:
    """Copies of this machine's own snapshot, under other names, in a share."""
    snapshot = world.json(world.bob, "fleet", "snapshot", "--json")
    held = len(snapshot["projects"])
    require(
        held == projects_each, f"a snapshot has {projects_each} projects, not {held}"
    )
    world.configure('[fleet]\nshare = "~/share"')
    for n in range(count):
        name = f"machine-{n}"
        text = json.dumps(snapshot | {"machine": name}, separators=(",", ":"))
        world.write(f"share/{name}.json", text + "\n")


def replace_inventories(world: World, inventory: object) -> None:
    for file in (world.home / "share").iterdir():
        snapshot = json.loads(file.read_text()) | {"inventory": inventory}
        world.write(file, json.dumps(snapshot, separators=(",", ":")) + "\n")


def ledger(world: World, events: int) -> None:
    """Findings raised and cleared in turn, chained as docs/monitor.md describes."""
    lines = []
    digest = "0" * 64
    for n in range(events):
        event = {
            "v": 1,
            "seq": n + 1,
            "at": "2026-01-01T00:00:00.000Z",
            "type": "finding-cleared" if n % 2 else "finding-raised",
            "section": "host",
            "id": "hook-missing",
            "path": f"{world.home}/.claude/hooks/hook-{n // 2}.sh",
            "message": "the script does not exist, so this guard is off",
            "blocking": False,
            "count": 1,
        }
        content = json.dumps(event, separators=(",", ":")).removesuffix("}")
        digest = hashlib.sha256((digest + content).encode()).hexdigest()
        lines.append(f'{content},"hash":"{digest}"}}\n')
    world.write(world.state / "events.jsonl", "".join(lines))
