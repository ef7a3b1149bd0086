"""A throwaway machine with its own home and environment, and the jobs run on it."""

import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HOUR = 3600
DAY = 24 * HOUR
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

# Each is replaced by a stand-in, so that no run reaches a network.
OUTSIDE_PROGRAMS = ("gh", "ssh", "wrangler", "rclone", "tailscale", "notify-send")

QUIET_ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "GIT_CONFIG_NOSYSTEM": "1",
    "DO_NOT_TRACK": "1",
    "AGNIX_TELEMETRY": "0",
    # Without it, the-loop starts a daemon.
    "THE_LOOP_SERVICE_LOCAL": "1",
}

GIT_CONFIG = """\
[user]
name = Dev
email = dev@example.invalid
[gc]
auto = 0
[maintenance]
auto = false
"""


class BenchError(Exception):
    """The benchmark cannot go on: a tool is missing, or an answer is wrong."""


def require(holds: object, what: str) -> None:
    if not holds:
        raise BenchError(f"expected that {what}")


@dataclass(frozen=True)
class Job:
    """A command to measure, with the answer that it must give."""

    world: "World"
    folder: Path
    argv: tuple[str, ...]
    says: str
    """A pattern that its standard output must hold."""
    code: int = 0
    lines: int | None = None
    """For a command that never ends: its pipe is closed after this many lines."""

    def check(self, code: int, output: str, errors: str) -> None:
        if code != self.code or not re.search(self.says, output, re.DOTALL):
            raise BenchError(
                f"expected exit {self.code} and /{self.says}/ from\n  {self}\n"
                f"but got exit {code}:\n{output[:2000]}{errors[:2000]}"
            )

    def standalone(self) -> list[str]:
        """The same command, carrying its own folder and environment."""
        variables = [f"{name}={value}" for name, value in self.world.env.items()]
        return ["env", "-i", "-C", str(self.folder), *variables, *self.argv]

    def __str__(self) -> str:
        return shlex.join(self.standalone())


@dataclass(frozen=True)
class Commit:
    at: int
    files: Mapping[str, str]


class World:
    """Relative paths given to its methods start at `home`, the user's folder."""

    def __init__(self, root: Path, bob: Path) -> None:
        self.bob = bob
        self.home = root / "user"
        self.programs = root / "bin"
        self.state = self.home / ".local/state/bob"
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.programs}:{SYSTEM_PATH}",
            "BOB_MACHINE": "bench",
            "BOB_MANAGED_DIR": str(root / "managed"),
            **QUIET_ENVIRONMENT,
        }
        (self.home / ".claude").mkdir(parents=True)
        self.write(".gitconfig", GIT_CONFIG)
        self.stand_in("claude", "echo '2.1.358 (Claude Code)'")
        for program in OUTSIDE_PROGRAMS:
            self.stand_in(program, "exit 1")

    def write(self, path: str | Path, text: str) -> Path:
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        if text.startswith("#!"):
            file.chmod(0o755)
        return file

    def write_json(self, path: str | Path, value: object) -> Path:
        return self.write(path, json.dumps(value, indent=2) + "\n")

    def stand_in(self, program: str, script: str) -> None:
        self.write(self.programs / program, f"#!/bin/sh\n{script}\n")

    def configure(self, toml: str) -> None:
        """Adds to bob's config, so top-level keys must come before any table."""
        file = self.home / ".config/bob/config.toml"
        self.write(file, (file.read_text() if file.exists() else "") + toml + "\n")

    def run(
        self,
        *argv: str | Path,
        folder: str | Path = ".",
        code: int = 0,
        stdin: str = "",
    ) -> str:
        job = self.job(*argv, folder=folder, code=code, says="")
        done = subprocess.run(
            job.argv,
            cwd=job.folder,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        job.check(done.returncode, done.stdout, done.stderr)
        return done.stdout

    def json(self, *argv: str | Path, folder: str | Path = ".", code: int = 0) -> Any:
        return json.loads(self.run(*argv, folder=folder, code=code))

    def job(
        self,
        *argv: str | Path,
        says: str,
        folder: str | Path = ".",
        code: int = 0,
        lines: int | None = None,
    ) -> Job:
        return Job(self, self.home / folder, tuple(map(str, argv)), says, code, lines)

    def repository(self, path: str, commits: Iterable[Commit]) -> Path:
        """Makes a clean checkout with this history."""
        root = self.home / path
        self.run("git", "init", "-q", "--template=", "-b", "main", root)
        stream = "".join(map(_importable, commits))
        self.run("git", "fast-import", "--quiet", folder=root, stdin=stream)
        self.run("git", "reset", "-q", "--hard", folder=root)
        # Git reads a file again on every status while it is as new as the index.
        an_hour_ago = time.time() - HOUR
        for file in self.run("git", "ls-files", folder=root).splitlines():
            os.utime(root / file, (an_hour_ago, an_hour_ago))
        self.run("git", "update-index", "--refresh", folder=root)
        return root


def _importable(commit: Commit) -> str:
    """One commit, as `git fast-import` reads it."""
    parts = [
        "commit refs/heads/main\n",
        f"committer Dev <dev@example.invalid> {commit.at} +0000\ndata 4\nWork\n",
    ]
    for path, text in commit.files.items():
        mode = 755 if text.startswith("#!") else 644
        parts.append(f"M {mode} inline {path}\ndata {len(text.encode())}\n{text}\n")
    return "".join(parts)
