"""Measures bob against its peers and against itself at ten times the size.

Prints a Markdown table. Times are medians of wall time; memory is the peak resident
size of the largest process. Exits 1 if a claim fails, and 2 if one could not be
measured. Needs Linux, git, and micromamba to install a missing peer.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

# Set before the imports below, which would leave a __pycache__ in the checkout.
sys.dont_write_bytecode = True

import report
from claims import GROUPS, Group, Metric
from groups import Bench
from measure import FULL, QUICK, Meter, Probe
from peers import Peers, build_bob
from world import BenchError, Job


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bob", type=Path, metavar="PATH", help="use this binary, and build none")
    add("--quick", action="store_true", help="few runs: only to see that it works")
    add("--keep", action="store_true", help="keep the fixtures; print each command")
    add("groups", nargs="*", metavar="GROUP", help=f"any of: {', '.join(GROUPS)}")
    arguments = parser.parse_args()
    for name in arguments.groups:
        if name not in GROUPS:
            parser.error(f"no group {name}; there are: {', '.join(GROUPS)}")
    if arguments.bob and not arguments.bob.is_file():
        parser.error(f"{arguments.bob} is not a file")
    return arguments


def measure(
    group: Group, bench: Bench, meter: Meter, *, show_commands: bool
) -> Iterator[report.Result]:
    jobs = group.build(bench)
    # Otherwise the new fixtures are written to disk in the middle of a timing.
    os.sync()
    for name, job in jobs.items():
        if show_commands and isinstance(job, Job):
            print(f"  # {name}\n  {job}", file=sys.stderr)
    for claim in group.claims:
        named = [jobs[name] for name in (claim.job, claim.against) if name]
        sides = [side for side in named if isinstance(side, Job)]
        probes = [side for side in named if isinstance(side, Probe)]
        match claim.metric:
            case _ if probes:
                yield report.Result(claim, *(probe.take() for probe in probes))
            case Metric.TIME:
                for job in sides:
                    meter.run_once(job)
                yield report.Result(claim, *meter.milliseconds(sides))
            case Metric.MEMORY:
                yield report.Result(claim, *meter.mebibytes(sides))
            case Metric.OUTPUT:
                yield report.Result(claim, *meter.kilobytes(sides))


def run(arguments: argparse.Namespace, folder: Path) -> int:
    bob = arguments.bob.absolute() if arguments.bob else build_bob()
    bench = Bench(folder, bob, Peers())
    meter = Meter(bench.peers, QUICK if arguments.quick else FULL, folder)
    results: list[report.Result] = []
    all_measured = True
    for name in dict.fromkeys(arguments.groups or GROUPS):
        print(f"{name}...", file=sys.stderr)
        try:
            results += measure(GROUPS[name], bench, meter, show_commands=arguments.keep)
        except BenchError as error:
            print(f"{name} was not measured: {error}", file=sys.stderr)
            all_measured = False
    versions = bench.peers.versions(bench.world("versions"))
    print(report.table(results), report.setting(versions), sep="\n\n")
    if not all_measured:
        return 2
    return 0 if all(result.holds for result in results) else 1


def main() -> int:
    arguments = parse_arguments()
    # chezmoi compares modes, so they must not depend on who runs this.
    os.umask(0o022)
    folder = Path(tempfile.mkdtemp(prefix="bob-bench-")).resolve()
    try:
        return run(arguments, folder)
    except BenchError as error:
        print(error, file=sys.stderr)
        return 2
    finally:
        if arguments.keep:
            print(f"The fixtures are in {folder}", file=sys.stderr)
        else:
            shutil.rmtree(folder)


if __name__ == "__main__":
    sys.exit(main())
