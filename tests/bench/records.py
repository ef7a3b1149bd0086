"""Claude Code's transcripts: the front door reads a few ends, two questions read all."""

from pathlib import Path

import fixtures
from groups import NOTHING, Bench, Jobs, front_door_job, typical_machine
from record_fixtures import MB, Transcripts
from world import HOUR, World

MINUTE = 60


def _heavy_machine(bench: Bench, name: str) -> tuple[World, Path, Transcripts]:
    world = bench.world(name)
    project = typical_machine(world, projects=1, machines=3)
    fixtures.heavy_session(world, project, rules=300)
    return world, project, Transcripts(world, project)


def _forty_sessions(transcripts: Transcripts) -> None:
    for n in range(1, 41):
        transcripts.session(age=n * HOUR, size=MB)


def _few(bench: Bench) -> Jobs:
    world, project, transcripts = _heavy_machine(bench, "records-40")
    _forty_sessions(transcripts)
    git = ("git", "-C", world.home / fixtures.SOURCE, "status", "--porcelain")
    return {
        "40 sessions": front_door_job(world, project, machines=3),
        "git status": world.job(*git, folder=project, says=NOTHING),
    }


def _many(bench: Bench) -> Jobs:
    """The newest has 2 GB. It and the oldest are sparse in the middle."""
    world, project, transcripts = _heavy_machine(bench, "records-5000")
    transcripts.session(age=0, size=16 * MB, hole=2_000 * MB)
    _forty_sessions(transcripts)
    for n in range(5_000 - 41):
        transcripts.session(age=41 * HOUR + n * 5 * MINUTE, size=8_000, hole=MB)
    return {"5,000 sessions": front_door_job(world, project, machines=3)}


def _month(bench: Bench) -> Jobs:
    """500 MB from 25 days: 10 sessions of 10 MB, 350 of 1 MB, and their subagents."""
    world, project, transcripts = _heavy_machine(bench, "records-month")
    for n in range(360):
        age = n * 100 * MINUTE
        session = transcripts.session(age, size=MB if n % 36 else 10 * MB)
        if n < 100:
            transcripts.subagent(session, age, size=MB // 2)
    asked = f"{transcripts.prompts:,}".replace(",", ",?")
    search = (bench.peers["rg"], "-c", "-g", "*.jsonl", "permissionDecision")
    return {
        "usage": world.job(
            bench.bob, "show", "usage", folder=project, says=r"skill-0 [^\n]*used \d"
        ),
        "why": world.job(
            bench.bob,
            "why",
            folder=project,
            says=rf"asked {asked} times.*Bash\(cargo test \*\)",
        ),
        "rg -c": world.job(
            *search, transcripts.folder, folder=project, says=r"\A([^\n]+:\d+\n){460}\Z"
        ),
    }


def records(bench: Bench) -> Jobs:
    return {**_few(bench), **_many(bench), **_month(bench)}
