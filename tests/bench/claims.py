"""What must hold. A claim names jobs of its group, as `groups` builds them."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum

import groups
import growth
import permissions
import records
import screens
import writers
from measure import Probe
from world import Job


class Metric(Enum):
    TIME = "ms"
    MEMORY = "MiB"
    LOAD = "%"
    OUTPUT = "KB"
    CALLS = "calls"
    CHILDREN = "started"


@dataclass(frozen=True)
class Bound:
    """A limit on bob's figure: divided by the other job's, where there is one."""

    text: str
    compare: Callable[[float, float], bool]
    limit: float


def at_most(times: float) -> Bound:
    return Bound(f"at most {times:g}x", operator.le, times)


def faster(times: int) -> Bound:
    return Bound(f"at most 1/{times}", operator.le, 1 / times)


def under(limit: int, metric: Metric = Metric.MEMORY) -> Bound:
    return Bound(f"under {limit} {metric.value}", operator.lt, limit)


LINEAR = at_most(12)
GROWTH = at_most(13)
# No more, but for the noise between two runs of one command.
SAME = at_most(1.1)
# Two deadlines in a row would come to 2.
ONE_DEADLINE = at_most(1.25)


@dataclass(frozen=True)
class Claim:
    work: str
    metric: Metric
    job: str
    against: str | None
    bound: Bound


@dataclass(frozen=True)
class Group:
    build: Callable[[groups.Bench], Mapping[str, Job | Probe]]
    claims: tuple[Claim, ...]


def time(work: str, job: str, against: str, bound: Bound) -> Claim:
    return Claim(work, Metric.TIME, job, against, bound)


def memory(work: str, job: str, against: str | None, bound: Bound) -> Claim:
    return Claim(f"{work}: memory", Metric.MEMORY, job, against, bound)


def output(work: str, job: str, kilobytes: int) -> Claim:
    bound = under(kilobytes, Metric.OUTPUT)
    return Claim(f"{work}: size", Metric.OUTPUT, job, None, bound)


def below(work: str, job: str, limit: int, metric: Metric) -> Claim:
    return Claim(work, metric, job, None, under(limit, metric))


def tenfold(work: str, larger: str, smaller: str) -> tuple[Claim, Claim]:
    work = f"{work}, {larger}"
    return time(work, larger, smaller, LINEAR), memory(work, larger, smaller, LINEAR)


def front_door(work: str) -> tuple[Claim, ...]:
    return (
        time(work, "front door", "git status", at_most(2)),
        time(work, "front door", "agnix", faster(5)),
        memory(work, "front door", None, under(15)),
        below(f"{work}: system calls", "calls", 1500, Metric.CALLS),
        below(f"{work}: other programs", "children", 1, Metric.CHILDREN),
    )


GROUPS = {
    "front-door": Group(
        groups.front_door,
        (
            *front_door("Front door"),
            time("`--format line`", "line", "front door", SAME),
        ),
    ),
    "scripts": Group(
        groups.scripts,
        (
            time("Hooks of 300 lines", "300 lines", "30 lines", LINEAR),
            below("Hooks of 300 lines: other programs", "children", 1, Metric.CHILDREN),
        ),
    ),
    "lint": Group(groups.lint, (time("`bob lint`", "bob lint", "agnix", faster(5)),)),
    "heavy": Group(
        groups.heavy,
        (
            time("Heavy front door", "300 rules", "git status", at_most(3.5)),
            memory("Heavy front door", "300 rules", None, under(25)),
            time("Heavy, 3,000 rules", "3,000 rules", "300 rules", at_most(13)),
            time("`bob why`, heavy", "why", "git status", at_most(2.5)),
            output("Heavy snapshot", "snapshot", 200),
        ),
    ),
    "expectations": Group(
        permissions.expectations, front_door("300 rules, 50 expectations")
    ),
    "redundant": Group(
        permissions.redundant,
        (
            time("Redundant among 3,000 rules", "3,000 rules", "300 rules", GROWTH),
            time(
                "Redundant among 3,000 rules for git",
                "3,000 alike",
                "300 alike",
                GROWTH,
            ),
        ),
    ),
    "records": Group(
        records.records,
        (
            # The aim is 2.5.
            time("Front door, 40 sessions", "40 sessions", "git status", at_most(3.5)),
            time(
                "Front door, 5,000 sessions",
                "5,000 sessions",
                "40 sessions",
                at_most(2),
            ),
            # The aim for both times is 1.5.
            time("`bob show usage`, 500 MB", "usage", "rg -c", at_most(3)),
            memory("`bob show usage`, 500 MB", "usage", None, under(100)),
            time("Bare `bob why`, 500 MB", "why", "rg -c", at_most(3)),
            memory("Bare `bob why`, 500 MB", "why", None, under(100)),
        ),
    ),
    "drift": Group(
        groups.drift,
        (
            time("Drift, 2,000 files", "2,000 files", "diff -rq", at_most(1)),
            time("Drift, 2,000 files", "2,000 files", "chezmoi status", faster(5)),
            *tenfold("Drift", "20,000 files", "2,000 files"),
        ),
    ),
    "fixes": Group(
        growth.fixes,
        (time("Fix and undo, 1,000 faults", "1,000 faults", "100 faults", GROWTH),),
    ),
    "proof": Group(
        writers.proof,
        (
            time("Deploy of a hook", "deploy, hook", "deploy, page", at_most(2)),
            time("Keep of a hook", "keep, hook", "keep, page", at_most(2)),
        ),
    ),
    "merging": Group(
        writers.merging,
        (
            time("Diff, 3,000 rules", "3,000 rules", "300 rules", GROWTH),
            time("Keep, 3,000 renames", "3,000 renames", "300 renames", GROWTH),
            time("No base, 1,000 versions", "1,000 versions", "100 versions", GROWTH),
        ),
    ),
    "sync": Group(
        writers.sync,
        (time("Sync with nothing to do", "sync", "git fetch", at_most(2)),),
    ),
    "broken-agents": Group(
        growth.broken_agents,
        (time("3,000 broken, edited agents", "3,000 agents", "300 agents", GROWTH),),
    ),
    "links": Group(
        growth.links,
        (time("3,000 commands to link", "3,000 commands", "300 commands", GROWTH),),
    ),
    "manifests": Group(
        growth.manifests,
        (time("1,000 managed projects", "1,000 projects", "100 projects", GROWTH),),
    ),
    "history": Group(
        groups.history, tenfold("One file behind", "10,000 commits", "1,000 commits")
    ),
    "fleet": Group(
        groups.fleet,
        (
            *tenfold("Stored fleet", "1,000 machines", "100 machines"),
            memory("Stored fleet, 1,000 machines", "1,000 machines", None, under(200)),
            time(
                "Front door, 1,000 machines",
                "front door, 1,000 machines",
                "front door, 100 machines",
                LINEAR,
            ),
        ),
    ),
    "large-snapshots": Group(
        groups.large_snapshots,
        (time("Front door, 1,000 heavy machines", "heavy", "typical", at_most(1.25)),),
    ),
    "long-ledger": Group(
        groups.long_ledger,
        (
            time("Front door, 100,000 events", "front door", "git status", at_most(2)),
            memory("Front door, 100,000 events", "front door", None, under(15)),
            time("Brief, 100,000 events", "brief", "git status", at_most(2)),
            memory("Brief, 100,000 events", "brief", None, under(15)),
        ),
    ),
    "deadlines": Group(
        groups.deadlines,
        (
            time("32 hung machines", "hung machines", "one deadline", ONE_DEADLINE),
            time("Hung gh and wrangler", "hung project", "one deadline", ONE_DEADLINE),
        ),
    ),
    "chores": Group(
        groups.chores,
        (
            time("30 chores, 1,000 commits", "1,000 commits", "gz", faster(10)),
            *tenfold("30 chores", "10,000 commits", "1,000 commits"),
        ),
    ),
    "work-items": Group(
        groups.work_items, (time("100 work items", "bob", "the-loop", faster(40)),)
    ),
    "workspace": Group(
        groups.workspace, tenfold("Workspace", "200 projects", "20 projects")
    ),
    "outside": Group(
        groups.outside,
        (time("Outside a project", "200 projects", "git status", at_most(6)),),
    ),
    "watch": Group(
        groups.watch,
        (memory("`--watch`, 1,000 rounds", "1,000 rounds", "100 rounds", SAME),),
    ),
    "tui": Group(
        screens.tui,
        (
            time("TUI, first frame", "first frame", "front door", at_most(2)),
            below("TUI, a key among 5,000 findings", "key", 16, Metric.TIME),
            below("TUI, idle: share of a core", "idle", 1, Metric.LOAD),
        ),
    ),
    "serve": Group(
        screens.serve,
        (
            memory(
                "Server, 100 streams and 10,000 requests",
                "10,000 requests",
                "2,000 requests",
                SAME,
            ),
            time("Page, 1,000 machines", "1,000 machines", "100 machines", LINEAR),
            output("Page, 1,000 machines", "page size", 100),
        ),
    ),
    "ledger": Group(
        groups.ledger,
        (
            time("Ledger, 100,000 events", "100,000 events", "10,000 events", LINEAR),
            memory("Ledger, 100,000 events", "100,000 events", "10,000 events", SAME),
        ),
    ),
}
