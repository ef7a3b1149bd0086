"""Times jobs with hyperfine, and takes their peak memory with GNU time."""

import json
import shlex
import statistics
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from peers import Peers
from world import Job, require

KIB_PER_MIB = 1024


@dataclass(frozen=True)
class Effort:
    hyperfine_options: tuple[str, ...]
    memory_runs: int


# hyperfine fills three seconds with as many runs as fit between these bounds.
FULL = Effort(("--warmup=2", "--min-runs=5", "--max-runs=500"), memory_runs=3)
QUICK = Effort(("--runs=2",), memory_runs=1)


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
        """The median wall time of each job, from one run of hyperfine."""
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
            *self.effort.hyperfine_options,
            *map(shlex.join, commands),
            folder=first.folder,
        )
        results = json.loads(export.read_text())["results"]
        for job, result in zip(jobs, results, strict=True):
            codes = set(result["exit_codes"])
            require(codes == {job.code}, f"each timed run exits {job.code}: {job}")
        return [result["median"] * 1000 for result in results]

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
