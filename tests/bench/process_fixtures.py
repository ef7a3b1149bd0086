"""Seeded projects that use gzkit's chores and the-loop's work items."""

import json
import random
import time
from datetime import UTC, datetime
from pathlib import Path

from fixtures import SEED, prose
from world import DAY, Commit, World

CHORES = 30
CONTENT_DELTA_CHORES = 20
HISTORY_DAYS = 300

# gzkit wants these of every chore; bob does not read them.
GZKIT_FIELDS = {
    "title": "A chore",
    "lane": "lite",
    "timeoutSeconds": 60,
    "class": "currency",
    "rung": "observe",
    "idempotent": True,
    "remediation": {"category": "workaround", "details": "Run it again."},
    "nonAuthority": "It decides nothing.",
    "governingRule": "none",
}

# The default graph's first agent nodes, with the file and sections that each needs.
PHASES = {
    "requirements-definition": (
        "requirements.md",
        ("Requirements", "Security considerations"),
    ),
    "design": ("design.md", ("Architecture", "Security design", "Testing strategy")),
    "test-planning": (
        "testing-plan.md",
        (
            "Test matrix",
            "Verification environment",
            "Evidence plan",
            "Verification results",
        ),
    ),
    "tasks-breakdown": ("tasks.md", ("Task list",)),
}
SKIPPED_NODES = (
    "requirements-approval",
    "design-approval",
    "spec-explainer",
    "spec-quiz",
)
BLOCKED_EVERY = 5


def chores(world: World, commits: int) -> Path:
    """Last runs are spread over a history that spans the same days at any size."""
    dice = random.Random(SEED)
    # gzkit's clock cannot be pinned, so dates count back from now.
    now = int(time.time())
    files = {}
    entries = []
    for n in range(CHORES):
        staleness: dict[str, object] = {"signal": "elapsed-time", "periodDays": 30}
        if n < CONTENT_DELTA_CHORES:
            surfaces = [f"src/module-{n}", f"src/module-{n + 20}/file-1.py"]
            staleness = {"signal": "content-delta", "surfaces": surfaces}
        path = f".gzkit/chores/chore-{n}"
        entry = {"slug": f"chore-{n}", "path": path, **GZKIT_FIELDS}
        entries.append(entry | {"staleness": staleness | {"graceDays": 7}})
        # Half a day keeps each run clear of the edge of a band.
        ran = now - dice.randrange(HISTORY_DAYS) * DAY - DAY // 2
        stamp = datetime.fromtimestamp(ran, UTC).isoformat()
        files[f"{path}/proofs/CHORE-LOG.md"] = f"## {stamp}\n- Status: PASS\n"
        criteria = [{"type": "fileExists", "path": "src"}]
        files[f"{path}/acceptance.json"] = json.dumps({"criteria": criteria})
    registry = {"specVersion": "2.0", "chores": entries}
    files[".gzkit/chores/registry.json"] = json.dumps(registry, indent=2)

    start, step = now - HISTORY_DAYS * DAY, HISTORY_DAYS * DAY // commits
    history = [Commit(start, files)]
    for n in range(1, commits):
        path = f"src/module-{dice.randrange(40)}/file-{dice.randrange(10)}.py"
        history.append(Commit(start + n * step, {path: f"VERSION = {n}\n"}))
    return world.repository("code/chores", history)


def work_items(world: World, count: int) -> Path:
    """Items at different phases. Every fifth lacks a section, and so is blocked."""
    dice = random.Random(SEED)
    files = {}
    for n in range(count):
        folder = f"docs/specs/issue-{n + 1}"
        reached = list(PHASES)[: dice.randint(1, len(PHASES))]
        for node in reached:
            name, sections = PHASES[node]
            if n % BLOCKED_EVERY == 0 and node == reached[-1]:
                sections = sections[1:]
            parts = (f"## {title}\n\n{prose(dice, 500, 2000)}\n" for title in sections)
            files[f"{folder}/{name}"] = f"# Issue {n + 1}\n\n{''.join(parts)}"
        state = {
            "loop": "pdlc-work-item-loop",
            "currentNode": reached[-1],
            "decisions": {"phase-selection": {"at": "2026-01-01T00:00:00Z"}},
            "skips": {node: {"via": "phase-selection"} for node in SKIPPED_NODES},
        }
        files[f"{folder}/work-item-state.json"] = json.dumps(state, indent=2)
    return world.repository("code/items", [Commit(int(time.time()) - DAY, files)])
