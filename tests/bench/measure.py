"""Times jobs with hyperfine, and takes their peak memory with GNU time."""

import json
import shlex
import statistics
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from peers import Peers
from world import Job, require

KIB_PER_MIB = 1024


@dataclass(frozen=True)
class Effort:
    # A machine's speed drifts, so the two sides of a row take turns.
    turns: int
    # How long the slower side runs, in all its turns together.
    seconds: float
    memory_runs: int


FULL = Effort(turns=10, seconds=3, memory_runs=3)
QUICK = Effort(turns=1, seconds=0, memory_runs=1)


@dataclass(frozen=True)
class Probe:
    """Takes a figure by itself, where there is no command that ends."""

    take: Callable[[], float]


@dataclass(frozen=True)
class Meter:
    peers: Peers
    effort: Effort
    scratch: Path

    def milliseconds(self, jobs: Sequence[Job]) -> list[float]:
        """The median wall time of each job."""
        turns, sides = self.effort.turns, len(jobs)
        slowest = max(times[0] for times in self._seconds(jobs, runs=1))
        runs = max(1, round(self.effort.seconds / turns / slowest))
        taken = self._seconds(list(jobs) * turns, runs)
        return [
            statistics.median(chain(*taken[side::sides])) * 1000
            for side in range(sides)
        ]

    def _seconds(self, jobs: Sequence[Job], runs: int) -> list[list[float]]:
        """The time of each run of each job, from hyperfine."""
        first = jobs[0]
        # Starting through `env` costs time, so it is done only where jobs need it.
        together = all(
            job.world is first.world and job.folder == first.folder for job in jobs
        )
        commands = [job.argv if together else job.standalone() for job in jobs]
        export = self.scratch / "hyperfine.json"
        first.world.run(
            self.peers["hyperfine"],
            *("-N", "--ignore-failure", "--output=pipe", "--export-json", export),
            f"--runs={runs}",
            *map(shlex.join, commands),
            folder=first.folder,
        )
        results = json.loads(export.read_text())["results"]
        for job, result in zip(jobs, results, strict=True):
            codes = set(result["exit_codes"])
            require(codes == {job.code}, f"each timed run exits {job.code}: {job}")
        return [result["times"] for result in results]

    def mebibytes(self, jobs: Sequence[Job]) -> list[float]:
        """The median peak resident size of each job's largest process."""
        runs = range(self.effort.memory_runs)
        return [statistics.median(self.run_once(job) for _ in runs) for job in jobs]

    def kilobytes(self, jobs: Sequence[Job]) -> list[float]:
        """The size of what each job prints."""
        printed = [job.world.run(*job.argv, folder=job.folder) for job in jobs]
        for job, text in zip(jobs, printed, strict=True):
            job.check(0, text, "")
        return [len(text.encode()) / 1000 for text in printed]

    def run_once(self, job: Job) -> float:
        """Checks the job's answer, and returns its peak in MiB.

        A child of Python would start out with Python's own peak, hence GNU time.
        """
        peak, errors = self.scratch / "peak", self.scratch / "errors"
        with (
            errors.open("w") as stderr,
            subprocess.Popen(
                [self.peers["time"], "--quiet", "-f", "%M", "-o", peak, *job.argv],
                cwd=job.folder,
                env=job.world.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                encoding="utf-8",
            ) as child,
        ):
            lines = list(islice(child.stdout or (), job.lines))
        job.check(child.returncode, "".join(lines), errors.read_text())
        require(job.lines in (None, len(lines)), f"{job.lines} lines come from {job}")
        return int(peak.read_text()) / KIB_PER_MIB
