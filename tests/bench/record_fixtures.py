"""Seeded transcripts, in the shapes that Claude Code 2.1.358 writes."""

import json
import os
import random
import re
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from fixtures import SEED, prose
from world import DAY, HOUR, World

MB = 1_000_000
CALLS_IN_A_TURN = 8
SKILLS = [f"skill-{n}" for n in range(40)]
# The hooks of `fixtures.typical_home` that run on these events.
HOOKS = {
    "PreToolUse": "~/.claude/hooks/hook-0.sh",
    "PostToolUse": "~/.claude/hooks/hook-1.sh",
    "SessionStart": "~/.claude/hooks/hook-2.sh",
    "Stop": "~/.claude/hooks/hook-3.sh",
}
# No rule of `fixtures.permission_rules` allows these.
APPROVED_COMMANDS = ("cargo test --lib", "cargo test parser", "just lint --all")
# Text that needs escapes, is not ASCII, and quotes what a reader searches for.
CODE = '\tif row["type"] == "tool_use":  # größer → "permissionDecision"\n'

Row = dict[str, object]


class Transcripts:
    """Writes the sessions of one project. No two rows have the same `uuid`."""

    def __init__(self, world: World, project: Path) -> None:
        name = re.sub(r"[^A-Za-z0-9]", "-", str(project))
        self.folder = world.home / ".claude/projects" / name
        self.folder.mkdir(parents=True)
        self.prompts = 0
        """How often a person approved a call."""
        self._project = project
        self._dice = dice = random.Random(SEED)
        self._short = [prose(dice, 100, 1_500) for _ in range(50)]
        self._long = [prose(dice, 1_000, 16_000) + CODE * (n % 9) for n in range(200)]
        self._clock = 0.0
        self._common: Row = {}
        self._parent: str | None = None
        # A record says nothing about a script that has changed since.
        before_all = time.time() - 60 * DAY
        for script in (world.home / ".claude").rglob("*.sh"):
            os.utime(script, (before_all, before_all))

    def session(self, age: float, size: int, hole: int = 0) -> Path:
        """`size` bytes of rows from `age` seconds ago, around `hole` unwritten ones."""
        name = self._id()
        self._common = {"sessionId": name, "isSidechain": False}
        return self._file(self.folder / f"{name}.jsonl", age, size, hole)

    def subagent(self, session: Path, age: float, size: int) -> None:
        agent = self._id()[:8]
        self._common = {
            "sessionId": session.stem,
            "isSidechain": True,
            "agentId": agent,
        }
        path = session.with_suffix("") / f"subagents/agent-{agent}.jsonl"
        path.parent.mkdir(parents=True)
        self._file(path, age, size, hole=0)
        meta = {"agentType": "agent-0", "toolUseId": f"toolu_{agent}"}
        path.with_suffix(".meta.json").write_text(json.dumps(meta))

    def _file(self, path: Path, age: float, size: int, hole: int) -> Path:
        self._clock, self._parent = time.time() - HOUR - age, None
        rows = self._conversation()
        with path.open("wb") as file:
            _fill(file, rows, size // 2)
            if hole:
                file.seek(hole, os.SEEK_CUR)
                file.write(b"\n")
            _fill(file, rows, size + hole)
        os.utime(path, (self._clock, self._clock))
        return path

    def _id(self) -> str:
        return str(uuid.UUID(int=self._dice.getrandbits(128), version=4))

    def _row(self, kind: str, **fields: object) -> Row:
        self._clock += 0.2
        at = datetime.fromtimestamp(self._clock, UTC).isoformat(timespec="milliseconds")
        parent, self._parent = self._parent, self._id()
        return {
            "parentUuid": parent,
            **self._common,
            "type": kind,
            **fields,
            "uuid": self._parent,
            "timestamp": at.replace("+00:00", "Z"),
            "entrypoint": "cli",
            "cwd": str(self._project),
            "version": "2.1.358",
            "gitBranch": "main",
        }

    def _said(self, role: str, content: object, **fields: object) -> Row:
        return self._row(role, message={"role": role, "content": content}, **fields)

    def _attached(self, kind: str, **fields: object) -> Row:
        return self._row("attachment", attachment={"type": kind, **fields})

    def _hook_ran(self, event: str, subject: str, call: str) -> Row:
        return self._attached(
            "hook_success",
            hookEvent=event,
            hookName=f"{event}:{subject}",
            toolUseID=call,
            command=HOOKS[event],
            durationMs=self._dice.randint(5, 80),
            exitCode=0,
            stdout="",
            stderr="checked\n",
            content="",
        )

    def _conversation(self) -> Iterator[Row]:
        """It has no end."""
        dice = self._dice
        yield self._hook_ran("SessionStart", "startup", self._id())
        listing = "".join(f"- {name}: Use when asked for {name}\n" for name in SKILLS)
        yield self._attached(
            "skill_listing", names=SKILLS, skillCount=len(SKILLS), content=listing
        )
        while True:
            prompt = dice.choice(dice.choice((self._short, self._long)))
            yield self._said("user", prompt, permissionMode="default")
            for _ in range(CALLS_IN_A_TURN):
                yield from self._call()
            answer = {"type": "text", "text": dice.choice(self._short)}
            yield self._said("assistant", [answer])
            ran = [{"command": HOOKS["Stop"], "durationMs": dice.randint(5, 80)}]
            yield self._row(
                "system", subtype="stop_hook_summary", hookInfos=ran, hookErrors=[]
            )

    def _call(self) -> Iterator[Row]:
        dice, call = self._dice, f"toolu_{self._id()}"
        decision = {"source": "config", "reasonType": "mode"}
        lot = dice.randrange(20)
        if lot == 0:
            tool, given = "Bash", {"command": dice.choice(APPROVED_COMMANDS)}
            decision = {
                "source": "user_temporary",
                "reasonCode": "bashMiss:no-rule-match",
                "grantScope": "once",
            }
        elif lot == 1:
            tool, given = "Skill", {"skill": dice.choice(SKILLS[:10])}
        elif lot < 10:
            tool, given = "Bash", {"command": f"grep -rn name{dice.randrange(999)} src"}
            decision["reasonType"] = "subcommandResults"
        else:
            path = self._project / f"src/file{dice.randrange(999)}.rs"
            tool, given = "Read", {"file_path": str(path)}

        use = {"type": "tool_use", "id": call, "name": tool, "input": given}
        yield self._said("assistant", [use])
        yield {"type": "call-started", "input": given}
        if dice.randrange(4) == 0:
            yield self._hook_ran("PreToolUse", tool, call)
        text = dice.choice(dice.choice((self._short, self._long)))
        # Counted only now, since a file may end between a call and its result.
        self.prompts += lot == 0
        yield self._said(
            "user",
            [{"type": "tool_result", "tool_use_id": call, "content": text}],
            toolUseResult={"stdout": text, "stderr": ""},
            permissionDecision={"decision": "accept", **decision},
        )
        if dice.randrange(8) == 0:
            yield self._hook_ran("PostToolUse", tool, call)


def _fill(file: BinaryIO, rows: Iterator[Row], size: int) -> None:
    while file.tell() < size:
        line = json.dumps(next(rows), separators=(",", ":"), ensure_ascii=False)
        file.write(line.encode() + b"\n")
