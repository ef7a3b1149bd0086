"""The Markdown table of results, and what they were measured on."""

import os
import platform
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from claims import Claim, Metric

COLUMNS = ("Work", "bob", "Compared with", "Ratio", "Must hold", "Holds?")


@dataclass(frozen=True)
class Result:
    claim: Claim
    ours: float
    theirs: float | None = None

    @property
    def holds(self) -> bool:
        figure = self.ours if self.theirs is None else self.ours / self.theirs
        return self.claim.bound.compare(figure, self.claim.bound.limit)


def table(results: Iterable[Result]) -> str:
    rows = [COLUMNS, ("---",) * len(COLUMNS), *map(_cells, results)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cells(result: Result) -> tuple[str, ...]:
    claim, unit = result.claim, result.claim.metric.value
    other = ratio = "-"
    if result.theirs is not None:
        other = f"{claim.against}: {result.theirs:,.1f} {unit}"
        times = result.ours / result.theirs
        ratio = f"{times:.2f}x" if times >= 0.5 else f"1/{1 / times:.1f}"
    verdict = "yes" if result.holds else "**no**"
    digits = 0 if claim.metric in (Metric.CALLS, Metric.CHILDREN) else 1
    ours = f"{result.ours:,.{digits}f} {unit}"
    return claim.work, ours, other, ratio, claim.bound.text, verdict


def setting(versions: Mapping[str, str]) -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    processor = model.group(1) if model else platform.machine()
    cores = len(os.sched_getaffinity(0))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    system = f"{platform.system()} {platform.release()}"
    programs = ", ".join(f"{name} {number}" for name, number in versions.items())
    return (
        f"Hardware: {processor}, {cores} cores, {memory:.0f} GiB, {system}.\n\n"
        f"Versions: {programs}."
    )
