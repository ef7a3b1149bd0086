"""The TUI and the web server never end by themselves, so they are driven from here."""

import fcntl
import http.client
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import fixtures
from groups import Bench, typical_machine
from measure import KIB_PER_MIB, Probe
from world import World, require

PATIENCE_SECONDS = 60
# Long enough to take in one timed check.
IDLE_SECONDS = 35
STARTS = 51
FRAME_END = b"\x1b[?25l"
ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]| ")


@dataclass
class Terminal:
    keyboard: int
    pid: int

    def wait_for(self, text: str) -> None:
        """Spaces do not count, since a TUI may move the cursor over them."""
        wanted, seen = text.replace(" ", "").encode(), b""
        while wanted not in ESCAPES.sub(b"", seen):
            seen += self.read(text)

    def read(self, what: str) -> bytes:
        ready, _, _ = select.select([self.keyboard], [], [], PATIENCE_SECONDS)
        require(ready, f"the terminal shows {what}")
        return os.read(self.keyboard, 1 << 16)

    def milliseconds_to_answer(self, key: bytes) -> float:
        # What is left of an earlier frame would pass for the answer.
        while select.select([self.keyboard], [], [], 0.02)[0]:
            self.read("an earlier frame")
        start = time.perf_counter()
        os.write(self.keyboard, key)
        while not self.read("a frame").endswith(FRAME_END):
            pass
        return (time.perf_counter() - start) * 1000

    def cpu_seconds(self) -> float:
        """Its own, and that of the programs it has run."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def in_terminal(world: World, folder: Path, command: str) -> Iterator[Terminal]:
    keyboard, tty = pty.openpty()
    fcntl.ioctl(tty, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    with subprocess.Popen(
        [world.bob, command],
        cwd=folder,
        env=world.env,
        stdin=tty,
        stdout=tty,
        start_new_session=True,
    ) as child:
        try:
            yield Terminal(keyboard, child.pid)
        finally:
            child.kill()
            os.close(keyboard)
            os.close(tty)


def tui(bench: Bench) -> dict[str, Probe]:
    world = bench.world("tui")
    project = typical_machine(world, projects=1, machines=3)
    (world.home / ".claude/skills/gone").symlink_to("/gone")

    def start(command: str) -> float:
        began = time.perf_counter()
        with in_terminal(world, project, command) as terminal:
            terminal.wait_for("is a dead link")
            return (time.perf_counter() - began) * 1000

    @cache
    def starts() -> list[float]:
        """In turn, so that both meet the same noise."""
        pairs = [(start("tui"), start("status")) for _ in range(STARTS)]
        return [statistics.median(times) for times in zip(*pairs, strict=True)]

    def idle() -> float:
        with in_terminal(world, project, "tui") as terminal:
            terminal.wait_for("next:")
            before = terminal.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            return (terminal.cpu_seconds() - before) / IDLE_SECONDS * 100

    def slowest_key() -> float:
        crowded = bench.world("tui-findings")
        fixtures.missing_hooks(crowded, 5_000)
        with in_terminal(crowded, crowded.home, "tui") as terminal:
            terminal.wait_for("5000 problems")
            return max(
                statistics.median(
                    terminal.milliseconds_to_answer(key) for key in keys * 10
                )
                for keys in ([b"j"], [b"G", b"g"], [b"2", b"1"], [b"\x1b[6~"])
            )

    return {
        "first frame": Probe(lambda: starts()[0]),
        "front door": Probe(lambda: starts()[1]),
        "idle": Probe(idle),
        "key": Probe(slowest_key),
    }


@dataclass
class Server:
    port: int
    query: str
    pid: int

    def connect(self) -> closing[http.client.HTTPConnection]:
        address = ("127.0.0.1", self.port)
        return closing(http.client.HTTPConnection(*address, timeout=PATIENCE_SECONDS))

    def get(
        self, connection: http.client.HTTPConnection, path: str
    ) -> http.client.HTTPResponse:
        connection.request("GET", f"{path}?{self.query}")
        response = connection.getresponse()
        require(response.status == 200, f"{path} answers 200, not {response.status}")
        return response

    def read(self, path: str) -> bytes:
        with self.connect() as connection:
            return self.get(connection, path).read()

    def mebibytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / KIB_PER_MIB


@contextmanager
def serving(world: World, folder: Path) -> Iterator[Server]:
    argv = [str(world.bob), "serve", "--port", "0"]
    with subprocess.Popen(
        argv, cwd=folder, env=world.env, stdout=subprocess.PIPE, encoding="utf-8"
    ) as child:
        try:
            url = urlsplit(next(iter(child.stdout or ()), "").strip())
            require(url.port, "bob serve prints its address")
            yield Server(url.port or 0, url.query, child.pid)
        finally:
            child.terminate()


def serve(bench: Bench) -> dict[str, Probe]:
    @cache
    def under_load() -> dict[int, float]:
        world = bench.world("serve")
        project = typical_machine(world, projects=1, machines=3)
        peaks = {}
        with serving(world, project) as server, ExitStack() as held:
            for _ in range(100):
                stream = server.get(held.enter_context(server.connect()), "/changes")
                require(stream.readline().startswith(b"data: "), "a stream starts")
            for number in range(1, 10_001):
                answer = server.read("/" if number % 2 else "/status.json")
                require(b"healthy" in answer, "each answer is healthy")
                if number in (2_000, 10_000):
                    peaks[number] = server.mebibytes()
        return peaks

    @cache
    def first_page(machines: int) -> tuple[float, float]:
        """Its median time, and its size."""
        world = bench.world(f"serve-{machines}")
        project = typical_machine(world, projects=20, machines=machines)
        times = []
        for _ in range(5):
            with serving(world, project) as server:
                began = time.perf_counter()
                page = server.read("/")
                times.append((time.perf_counter() - began) * 1000)
        require(f"and {machines} more".encode() in page, "the page counts each machine")
        return statistics.median(times), len(page) / 1000

    return {
        "2,000 requests": Probe(lambda: under_load()[2_000]),
        "10,000 requests": Probe(lambda: under_load()[10_000]),
        "100 machines": Probe(lambda: first_page(100)[0]),
        "1,000 machines": Probe(lambda: first_page(1_000)[0]),
        "page size": Probe(lambda: first_page(1_000)[1]),
    }
