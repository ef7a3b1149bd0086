"""Finds bob and the other programs, and installs those that are missing."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from world import BenchError, World

REPOSITORY = Path(__file__).resolve().parents[2]
INSTALLED = REPOSITORY / "target/bench"


class Registry(Enum):
    CONDA_FORGE = auto()
    PYPI = auto()


@dataclass(frozen=True)
class Package:
    registry: Registry
    requirement: str


PACKAGES = {
    "hyperfine": Package(Registry.CONDA_FORGE, "hyperfine"),
    "strace": Package(Registry.CONDA_FORGE, "strace"),
    "time": Package(Registry.CONDA_FORGE, "time"),
    "rg": Package(Registry.CONDA_FORGE, "ripgrep"),
    "chezmoi": Package(Registry.CONDA_FORGE, "chezmoi"),
    "python3.13": Package(Registry.CONDA_FORGE, "python=3.13"),
    "gz": Package(Registry.PYPI, "py-gzkit==0.34.9"),
    "the-loop": Package(Registry.PYPI, "the-loopy-one==20.10.2"),
    "agnix": Package(Registry.PYPI, "agnix"),
}


def build_bob() -> Path:
    target = REPOSITORY / "target"
    _call("cargo", "build", "--release", "--locked", "--target-dir", target)
    return target / "release/bob"


class Peers:
    """A program on `PATH` is used as it is. Any other gets a folder of its own."""

    def __init__(self) -> None:
        self._found: dict[str, Path] = {}

    def __getitem__(self, program: str) -> Path:
        if program not in self._found:
            on_path = shutil.which(program)
            found = Path(on_path).absolute() if on_path else self._installed(program)
            self._found[program] = found
        return self._found[program]

    def _installed(self, program: str) -> Path:
        prefix = INSTALLED / program
        path = prefix / "bin" / program
        if path.exists():
            return path
        package = PACKAGES[program]
        match package.registry:
            case Registry.CONDA_FORGE:
                create = ("create", "-q", "-y", "--root-prefix", INSTALLED / "mamba")
                channel = ("--override-channels", "-c", "conda-forge")
                _call(
                    "micromamba", *create, *channel, "-p", prefix, package.requirement
                )
            case Registry.PYPI:
                # Not the one on PATH, which may be a version manager's dead shim.
                _call(self._installed("python3.13"), "-m", "venv", prefix)
                _call(prefix / "bin/pip", "install", "-q", package.requirement)
        return path

    def versions(self, world: World) -> dict[str, str]:
        """Of bob, and of each program that was used."""
        programs: dict[str, str | Path] = {"bob": world.bob, "git": "git"}
        programs |= {"diff": "diff", **self._found}
        versions = {}
        for name, program in programs.items():
            number = re.search(r"\d+(\.\d+)+", world.run(program, "--version"))
            if number:
                versions[name] = number.group()
        return versions


def _call(*argv: str | Path) -> None:
    """Runs an installer or a build. Standard output is kept for the report."""
    try:
        subprocess.run(argv, cwd=REPOSITORY, stdout=sys.stderr, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"{argv[0]} failed: {error}") from error
