"""Each group builds its fixtures, and names the jobs that the claims compare."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import fixtures
import process_fixtures
from measure import Probe
from peers import Peers
from world import Job, World, require

DEADLINE_SECONDS = 1
HANG = "exec sleep 60"
NOTHING = r"\A\Z"

Jobs = Mapping[str, Job | Probe]


@dataclass(frozen=True)
class Bench:
    folder: Path
    bob: Path
    peers: Peers

    def world(self, name: str) -> World:
        return World(self.folder / name, self.bob)


def front_door_job(world: World, project: Path, machines: int) -> Job:
    green = rf"host +OK.*project-0 READY — graded.*fleet +OK \({machines}\)"
    return world.job(world.bob, folder=project, says=green)


def typical_machine(world: World, projects: int, machines: int) -> Path:
    fixtures.typical_home(world)
    project = fixtures.projects(world, projects)
    fixtures.stored_machines(world, machines, projects)
    return project


def _system_calls(bench: Bench, job: Job) -> list[str]:
    """The name of each, in the job and in all that it starts."""
    trace = job.world.home.parent / "trace"
    strace = (bench.peers["strace"], "-f", "-o", trace)
    job.world.run(*strace, *job.argv, folder=job.folder)
    return re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.MULTILINE)


def _children(bench: Bench, job: Job) -> Probe:
    return Probe(lambda: _system_calls(bench, job).count("execve") - 1)


def front_door(bench: Bench) -> Jobs:
    world = bench.world("front-door")
    project = typical_machine(world, projects=1, machines=3)
    return front_door_and_peers(bench, world, project)


def front_door_and_peers(bench: Bench, world: World, project: Path) -> Jobs:
    git = ("git", "-C", world.home / fixtures.SOURCE, "status", "--porcelain")
    agnix = (bench.peers["agnix"], "--target", "claude-code", world.home / ".claude")
    checked = world.json(*agnix, "--format", "json", folder=project)["files_checked"]
    require(checked >= 80, f"agnix checks the whole home, not {checked} files")
    job = front_door_job(world, project, machines=3)
    return {
        "front door": job,
        "calls": Probe(lambda: len(_system_calls(bench, job))),
        "children": _children(bench, job),
        "line": world.job(
            bench.bob, "status", "--format=line", folder=project, says="bob: OK"
        ),
        "git status": world.job(*git, folder=project, says=NOTHING),
        "agnix": world.job(*agnix, folder=project, says="No issues found|0 errors"),
    }


def scripts(bench: Bench) -> Jobs:
    def front_door_with(lines: int) -> Job:
        world = bench.world(f"scripts-{lines}")
        fixtures.typical_home(world, script_lines=lines)
        project = fixtures.projects(world, 1)
        fixtures.stored_machines(world, 3, 1)
        return front_door_job(world, project, machines=3)

    long = front_door_with(300)
    return {
        "300 lines": long,
        "30 lines": front_door_with(30),
        "children": _children(bench, long),
    }


def lint(bench: Bench) -> Jobs:
    world = bench.world("lint")
    project = fixtures.team_repository(world)
    agnix = (bench.peers["agnix"], "--target", "claude-code", ".")
    checked = world.json(*agnix, "--format", "json", folder=project)["files_checked"]
    require(checked >= 80, f"agnix checks the whole repository, not {checked} files")
    return {
        "bob lint": world.job(bench.bob, "lint", folder=project, says="No problems"),
        "agnix": world.job(*agnix, folder=project, says="No issues found|0 errors"),
    }


def heavy(bench: Bench) -> Jobs:
    jobs = {}
    for rules in (3_000, 300):
        world = bench.world(f"heavy-{rules}")
        project = typical_machine(world, projects=1, machines=3)
        fixtures.heavy_session(world, project, rules)
        jobs[f"{rules:,} rules"] = front_door_job(world, project, machines=3)
    git = ("git", "-C", world.home / fixtures.SOURCE, "status", "--porcelain")
    why = (bench.bob, "why", "Bash(tool0 run x && cat src/main.rs)")
    return jobs | {
        "git status": world.job(*git, folder=project, says=NOTHING),
        "snapshot": world.job(
            bench.bob, "fleet", "snapshot", "--json", says='("kind":"rule".*?){300}'
        ),
        "why": world.job(*why, folder=project, says="^allow: an allow rule"),
    }


def _deploy_job(world: World, says: str = "deploy +ok", code: int = 0) -> Job:
    return world.job(world.bob, "doctor", "--section", "deploy", says=says, code=code)


def drift(bench: Bench) -> Jobs:
    world, larger = bench.world("files-2000"), bench.world("files-20000")
    fixtures.large_home(world, 2_000)
    fixtures.large_home(larger, 20_000)
    chezmoi_source = world.home / ".local/share/chezmoi/dot_claude"
    shutil.copytree(world.home / fixtures.DEPLOYED_TREE, chezmoi_source)
    chezmoi = bench.peers["chezmoi"]
    world.run(chezmoi, "apply")
    bob = _deploy_job(world)
    diff = world.job("diff", "-rq", fixtures.DEPLOYED_TREE, ".claude", says=NOTHING)
    status = world.job(chezmoi, "status", says=NOTHING)

    # Silence proves little, so each must first see an edit that keeps the size.
    edited = world.home / ".claude/rules/topic-0/rule-0.md"
    original = edited.read_text()
    world.write(edited, original.swapcase())
    for job, code in ((bob, 1), (diff, 1), (status, 0)):
        require(edited.name in world.run(*job.argv, code=code), f"{job} sees an edit")
    world.write(edited, original)

    return {
        "2,000 files": bob,
        "20,000 files": _deploy_job(larger),
        "diff -rq": diff,
        "chezmoi status": status,
    }


def history(bench: Bench) -> Jobs:
    jobs = {}
    for commits in (1_000, 10_000):
        world = bench.world(f"history-{commits}")
        fixtures.home_with_one_file_behind(world, commits)
        job = _deploy_job(world, says="Fix: bob deploy", code=1)
        findings = world.json(*job.argv, "--json", code=1)["findings"]
        found = [finding["id"] for finding in findings]
        require(found == ["deploy-behind"], f"one file is behind, not {found}")
        jobs[f"{commits:,} commits"] = job
    return jobs


def fleet(bench: Bench) -> Jobs:
    jobs = {}
    for machines in (100, 1_000):
        world = bench.world(f"fleet-{machines}")
        project = typical_machine(world, projects=20, machines=machines)
        stored = (bench.bob, "status", "--scope", "fleet", "--no-live")
        jobs[f"{machines:,} machines"] = world.job(
            *stored, says=f"machine-{machines - 1} "
        )
        jobs[f"front door, {machines:,} machines"] = front_door_job(
            world, project, machines
        )
    return jobs


def large_snapshots(bench: Bench) -> Jobs:
    """The same front door, beside snapshots of two sizes."""
    typical, heavy_one = (
        bench.world("typical-snapshots"),
        bench.world("heavy-snapshots"),
    )
    jobs = {}
    for name, world in (("typical", typical), ("heavy", heavy_one)):
        project = typical_machine(world, projects=1, machines=1_000)
        jobs[name] = front_door_job(world, project, machines=1_000)
    model = bench.world("heavy-model")
    fixtures.heavy_session(model, typical_machine(model, 1, machines=0), rules=300)
    inventory = model.json(bench.bob, "fleet", "snapshot", "--json")["inventory"]
    fixtures.replace_inventories(heavy_one, inventory)
    return jobs


def long_ledger(bench: Bench) -> Jobs:
    world = bench.world("long-ledger")
    project = typical_machine(world, projects=1, machines=3)
    fixtures.ledger(world, 100_000)
    git = ("git", "-C", world.home / fixtures.SOURCE, "status", "--porcelain")
    brief = (bench.bob, "status", "--format=brief")
    return {
        "front door": front_door_job(world, project, machines=3),
        "brief": world.job(*brief, folder=project, says=NOTHING),
        "git status": world.job(*git, folder=project, says=NOTHING),
    }


def deadlines(bench: Bench) -> Jobs:
    world = bench.world("deadlines")
    world.configure(f'timeout = "{DEADLINE_SECONDS}s"')
    project = fixtures.projects(world, 1)
    for n in range(32):
        world.configure(f'[[fleet.machines]]\nname = "m{n}"\nssh = "m{n}.invalid"')
    origin = "https://github.com/acme/shop.git"
    world.run("git", "remote", "add", "origin", origin, folder=project)
    backup = {"backup": {"schedule": "@daily", "bucket": "backups"}}
    environments = {"production": backup, "staging": backup}
    world.write_json(project / "dev.json", {"environments": environments})
    for program in ("ssh", "gh", "wrangler"):
        world.stand_in(program, HANG)

    scope = (bench.bob, "status", "--json", "--scope")
    return {
        "hung machines": world.job(
            *scope, "fleet", folder=project, code=1, says="(ssh timed out.*?){32}"
        ),
        "hung project": world.job(
            *scope,
            "project",
            folder=project,
            code=2,
            says=r"\A(?=.*wrangler timed out)(?=.*gh timed out)",
        ),
        "one deadline": world.job(
            "sleep", str(DEADLINE_SECONDS), folder=project, says=NOTHING
        ),
    }


def chores(bench: Bench) -> Jobs:
    jobs = {}
    status = ("chores", "status")
    for commits in (1_000, 10_000):
        world = bench.world(f"chores-{commits}")
        project = process_fixtures.chores(world, commits)
        ours, theirs = (
            {
                chore["slug"]: (chore["band"], chore["due_since"])
                for chore in world.json(tool, *status, "--json", folder=project)[
                    "chores"
                ]
            }
            for tool in (bench.bob, bench.peers["gz"])
        )
        require(len(ours) == process_fixtures.CHORES, "each chore is on the board")
        require(ours == theirs, f"bob and gz agree:\n{ours}\n{theirs}")
        jobs[f"{commits:,} commits"] = world.job(
            bench.bob, *status, folder=project, says=" 0 unmeasured"
        )
    smaller = jobs["1,000 commits"]
    jobs["gz"] = smaller.world.job(
        bench.peers["gz"], *status, folder=smaller.folder, says="chore-29"
    )
    return jobs


def work_items(bench: Bench) -> Jobs:
    world = bench.world("work-items")
    project = process_fixtures.work_items(world, 100)
    tools = {"bob": bench.bob, "the-loop": bench.peers["the-loop"]}
    jobs = {
        name: world.job(tool, "check", "--all", folder=project, code=1, says="80/100")
        for name, tool in tools.items()
    }
    ours, theirs = (
        {
            item["workItem"]: [node["status"] for node in item["nodes"]]
            for item in world.json(*job.argv, "--format=json", folder=project, code=1)
        }
        for job in jobs.values()
    )
    require(ours == theirs, "bob and the-loop agree on every node")
    return jobs


def workspace(bench: Bench) -> Jobs:
    jobs = {}
    for projects in (20, 200):
        world = bench.world(f"workspace-{projects}")
        fixtures.typical_home(world)
        fixtures.projects(world, projects)
        jobs[f"{projects} projects"] = world.job(
            bench.bob, "status", "--workspace", says=f" {projects} projects READY"
        )
    return jobs


def outside(bench: Bench) -> Jobs:
    world = bench.world("outside")
    typical_machine(world, projects=200, machines=3)
    git = ("git", "-C", world.home / fixtures.SOURCE, "status", "--porcelain")
    world.write("code/project-7/.claude/settings.local.json", "{,}")
    return {
        "200 projects": world.job(bench.bob, says="1 project NOT READY: project-7"),
        "git status": world.job(*git, says=NOTHING),
    }


def watch(bench: Bench) -> Jobs:
    world = bench.world("watch")
    project = typical_machine(world, projects=1, machines=3)
    # A line is printed only on a change. This engine makes one in every round.
    world.stand_in("changing", "echo $$")
    world.configure(
        '[[engines]]\nname = "tick"\nscope = "host"\ncommand = ["changing"]'
    )
    argv = (bench.bob, "status", "--watch", "--json", "--interval", "1ms")
    return {
        f"{rounds:,} rounds": world.job(
            *argv, folder=project, lines=rounds, says='"level":"healthy"'
        )
        for rounds in (100, 1_000)
    }


def ledger(bench: Bench) -> Jobs:
    jobs = {}
    for events in (10_000, 100_000):
        world = bench.world(f"ledger-{events}")
        fixtures.ledger(world, events)
        sound = f'"ok":true,"last_good_seq":{events},'
        jobs[f"{events:,} events"] = world.job(
            bench.bob, "ledger", "verify", "--json", says=sound
        )
    return jobs
