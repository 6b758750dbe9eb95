"""Runs dagd and dagc as users do, for the tests, the benchmark and the fuzzers."""

import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

# Not resolved: under Bazel, this is the test's folder of links.
ROOT = Path(__file__).absolute().parents[2]
BINARIES = Path(os.environ.get("DAGD_BINARIES", ROOT / "bazel-bin")).absolute()
DAGD = BINARIES / "server/dagd"
DAGC = BINARIES / "clients/dagc"

EXIT_REFUSED = 1

Argument = str | Path


def build_product() -> None:
    """Builds dagd and dagc, unless DAGD_BINARIES names a folder that holds them."""
    if "DAGD_BINARIES" not in os.environ:
        subprocess.run(["bazel", "build", "//server:dagd", "//clients:dagc"], cwd=ROOT, check=True)


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.005)


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


def first_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().partition("\n")[0]


def link(object_file: Path, executable: Path) -> None:
    command: list[Argument] = ["clang++-22", "-fuse-ld=lld", object_file, "-o", executable]
    subprocess.run([*command, "-pthread", "-latomic"], check=True, capture_output=True)


class Daemon:
    """A dagd of its own, on a socket in a temporary folder."""

    def __init__(self, *flags: str) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="dagd-", dir="/tmp")  # A short path.
        self.socket = Path(self._folder.name) / "dagd.sock"
        self.address = f"unix:{self.socket}"
        self._command: list[Argument] = [DAGD, f"--listen={self.address}", *flags]
        self.start()

    def start(self) -> None:
        """Also after `kill`, on the same socket."""
        log = self.socket.with_name("log")
        with log.open("wb") as stderr:
            self.process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stderr=stderr)
        wait_until(
            lambda: is_listening(self.socket) or self.process.poll() is not None, "dagd listens"
        )
        if self.process.poll() is not None:
            raise RuntimeError(f"dagd did not start: {log.read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        self._folder.cleanup()

    def command(self, *arguments: Argument) -> list[Argument]:
        return [DAGC, f"--server={self.address}", *arguments]

    def dagc(self, *arguments: Argument, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(self.command(*arguments), input=stdin, capture_output=True)

    def json(self, *arguments: Argument, stdin: bytes = b"") -> Any:
        """What a command that must succeed prints with --json."""
        result = self.dagc(*arguments, "--json", stdin=stdin)
        if result.returncode != 0:
            raise RuntimeError(first_line(result.stderr))
        return json.loads(result.stdout)

    def peak_memory(self) -> int:
        """The peak resident bytes of the daemon and each of its workers, added up."""
        total = 0
        for pid in [self.process.pid, *self.json("stats")["worker_pids"]]:
            status = Path(f"/proc/{pid}/status").read_text()
            total += int(status.partition("VmHWM:")[2].split()[0]) * 1024
        return total
