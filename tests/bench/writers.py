"""`keep`, `deploy`, `diff` and `sync`: what the proof costs, and how merging grows."""

import json
import time

import fixtures
from groups import NOTHING, Bench, Jobs
from growth import SIZES
from world import HOUR, Commit


def proof(bench: Bench) -> Jobs:
    """A new hook among twelve, against a new page where there is no hook to prove."""
    jobs = {}
    for command, side in (
        ("deploy", fixtures.DEPLOYED_TREE),
        ("keep --all", ".claude"),
    ):
        for kind in ("page", "hook"):
            name = f"{command.split()[0]}, {kind}"
            world = bench.world(name.replace(", ", "-"))
            fixtures.typical_home(world)
            if kind == "page":
                for folder in (fixtures.DEPLOYED_TREE, ".claude"):
                    world.write_json(f"{folder}/settings.json", {})
                world.run("git", "commit", "-qam", "No hooks", folder=fixtures.SOURCE)
            world.run(bench.bob, "deploy")
            settings = json.loads((world.home / side / "settings.json").read_text())
            if kind == "hook":
                handler = {"type": "command", "command": "~/.claude/hooks/new.sh"}
                settings["hooks"]["PreToolUse"].append({"hooks": [handler]})
                world.write(f"{side}/hooks/new.sh", "#!/bin/sh\nexit 0\n")
            else:
                settings = {"permissions": {"deny": ["Read(.env)"]}}
                world.write(f"{side}/commands/new.md", "Go.\n")
            world.write_json(f"{side}/settings.json", settings)
            jobs[name] = world.job(
                bench.bob, *command.split(), "--dry-run", says="Would make 2 changes"
            )
    return jobs


def _settings(numbers: range) -> str:
    rules = [f"Bash(tool{n} run *)" for n in numbers]
    return json.dumps({"permissions": {"allow": rules}}, indent=2) + "\n"


def merging(bench: Bench) -> Jobs:
    jobs = {}
    for count in SIZES:
        world = bench.world(f"replaced-{count}")
        fixtures.deploy_files(world, {"settings.json": _settings(range(count))})
        world.run(bench.bob, "deploy")
        half = count // 2
        world.write(".claude/settings.json", _settings(range(half, half + count)))
        jobs[f"{count:,} rules"] = world.job(
            bench.bob, "diff", code=1, says="next: bob keep --all"
        )

        world = bench.world(f"renamed-{count}")
        pages = {f"commands/old-{n}.md": f"Do thing {n}.\n" for n in range(count)}
        fixtures.deploy_files(world, pages)
        world.run(bench.bob, "deploy")
        for path in pages:
            old = world.home / ".claude" / path
            old.rename(old.with_name(old.name.replace("old", "new")))
        jobs[f"{count:,} renames"] = world.job(
            bench.bob, "keep", "--all", "--dry-run", says=f"make {2 * count} changes"
        )
    for count in (100, 1_000):
        world = bench.world(f"versions-{count}")
        start = int(time.time()) - count * HOUR
        versions = (_settings(range(n, n + 100)) for n in range(count))
        history = [
            Commit(start + n * HOUR, {"claude/settings.json": text})
            for n, text in enumerate(versions)
        ]
        fixtures.deploy_by_copy(world, history)
        world.write(".claude/settings.json", _settings(range(count, count + 101)))
        jobs[f"{count:,} versions"] = world.job(
            bench.bob, "status", "--format=line", says="host"
        )
    return jobs


def sync(bench: Bench) -> Jobs:
    """The remote is a folder, so that no network hides bob's own time."""
    world = bench.world("sync")
    fixtures.typical_home(world)
    remote = world.home / "remote.git"
    world.run("git", "init", "-q", "--bare", "-b", "main", remote)
    world.run("git", "remote", "add", "origin", remote, folder=fixtures.SOURCE)
    world.run("git", "push", "-qu", "origin", "main", folder=fixtures.SOURCE)
    world.run(bench.bob, "sync", "--yes")
    return {
        "sync": world.job(bench.bob, "sync", "--yes", says="Nothing to do"),
        "git fetch": world.job("git", "fetch", folder=fixtures.SOURCE, says=NOTHING),
    }
