"""Work that must grow no faster than its input."""

import json
from pathlib import Path

import fixtures
from groups import Bench, Jobs
from world import World

SIZES = (300, 3_000)


def _broken_agents(count: int, text: str) -> dict[str, str]:
    page = "\n---\nname: agent-{0}\ndescription: Helps\n---\n{1}\n"
    return {f"agents/agent-{n}.md": page.format(n, text) for n in range(count)}


def _manage(world: World, project: Path) -> None:
    manifest = {"_meta": {"project": project.name, "path": str(project)}}
    world.write_json(f".config/bob/provisions/{project.name}.json", manifest)


def fixes(bench: Bench) -> Jobs:
    """Half of the faults are rules in one file, and half are a file each."""
    jobs = {}
    for faults in (100, 1_000):
        world = bench.world(f"fixes-{faults}")
        rules = [f"bash(tool{n} *)" for n in range(faults // 2)]
        files = _broken_agents(faults // 2, "Help.")
        files["settings.json"] = json.dumps({"permissions": {"deny": rules}}, indent=2)
        for path, text in files.items():
            world.write(f".claude/{path}", text)
        jobs[f"{faults:,} faults"] = world.job(
            "sh", "-c", '"$0" fix && "$0" undo', bench.bob, says="Fixed .*bob undo"
        )
    return jobs


def broken_agents(bench: Bench) -> Jobs:
    jobs = {}
    for count in SIZES:
        world = bench.world(f"agents-{count}")
        files = _broken_agents(count, "Help.")
        fixtures.deploy_files(world, files)
        for path, text in _broken_agents(count, "Mine.").items():
            world.write(f".claude/{path}", text)
        jobs[f"{count:,} agents"] = world.job(
            bench.bob, code=1, says=rf"host DRIFT \({count + 1}\)"
        )
    return jobs


def links(bench: Bench) -> Jobs:
    jobs = {}
    for count in SIZES:
        world = bench.world(f"links-{count}")
        project = fixtures.projects(world, 1)
        _manage(world, project)
        for n in range(count):
            world.write(f".claude/commands/command-{n}.md", "Go.\n")
        jobs[f"{count:,} commands"] = world.job(
            bench.bob,
            "ready",
            "--dry-run",
            folder=project,
            code=1,
            says=f"{count} items",
        )
    return jobs


def manifests(bench: Bench) -> Jobs:
    jobs = {}
    for count in (100, 1_000):
        world = bench.world(f"manifests-{count}")
        first = fixtures.projects(world, count)
        for n in range(count):
            _manage(world, first.with_name(f"project-{n}"))
        jobs[f"{count:,} projects"] = world.job(
            bench.bob, "status", "--workspace", says=f" {count} projects READY"
        )
    return jobs
