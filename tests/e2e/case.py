"""What the end-to-end tests share."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.harness.product import ROOT, Daemon

GCD = ROOT / "examples/gcd.ll"
BITS = ROOT / "examples/bits.ll"
OBJECT = ["-filetype=obj", "-relocation-model=pic"]


def many_functions(count, edited=None):
    """Distinct functions that call one another. The one numbered `edited` gets another constant."""
    lines = ["@counter = global i64 0", "declare i64 @f0(i64)"]
    for i in range(1, count + 1):
        lines += [
            f"define i64 @f{i}(i64 %x) {{",
            "  %old = load i64, ptr @counter",
            f"  %scaled = mul i64 %old, {1000 + i + (count if i == edited else 0)}",
            f"  %inner = call i64 @f{i - 1}(i64 %scaled)",
            "  %sum = add i64 %inner, %x",
            "  store i64 %sum, ptr @counter",
            "  ret i64 %sum",
            "}",
        ]
    return "\n".join(lines).encode()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextlib.contextmanager
def paused_workers(daemon):
    """Holds up whatever call gets one of the workers that are there now."""
    pids = daemon.json("stats")["worker_pids"]
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in filter(is_running, pids):
            os.kill(pid, signal.SIGCONT)


class Case(unittest.TestCase):
    """Gives each test a folder and a daemon."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")))
        self.daemon = self.start("--jobs=2")

    def start(self, *flags):
        return self.enterContext(Daemon(*flags))

    def require(self, program):
        if not shutil.which(program) and not os.environ.get("CI"):
            self.skipTest(f"{program} is not installed")

    def succeeds(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def fails(self, result, status, pattern):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertRegex(result.stderr.decode(), pattern)

    def output(self, *arguments, stdin=b""):
        return self.succeeds(self.daemon.dagc(*arguments, stdin=stdin))

    def run_program(self, *command, **options):
        options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
        return subprocess.run(command, capture_output=True, timeout=240, **options)

    def bitcode(self, text):
        return self.succeeds(self.run_program("llvm-as-22", "-o", "-", input=text))
