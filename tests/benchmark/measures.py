"""What the benchmark measures. Each measure turns a module into a row of a table."""

import itertools
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from tests.benchmark.corpus import Module, Store
from tests.benchmark.table import Row
from tests.harness.product import EXIT_REFUSED, Argument, Daemon, first_line, link

MEBIBYTE = 1 << 20
RUN_TIMEOUT_SECONDS = 300

# A worker frees its module after it has replied. That must not count towards the next run.
PAUSE_SECONDS = 0.03

Command = Sequence[Argument]


class Refused(Exception):
    """dagc says that it cannot compile the module."""


class Wrong(Exception):
    """dagd has a fault, or its code does not do what llc's does."""


def fastest(commands: dict[str, Command], repeats: int) -> Row:
    """Each command's least wall-clock milliseconds. They take turns, to share any noise."""
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(repeats):
        for name, command in commands.items():
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            best[name] = min(best[name], 1000 * (time.perf_counter() - start))
    return best


def _peak_memory(command: Command) -> int:
    """Through GNU time, since a child of this process would start with its peak."""
    report = subprocess.run(["time", "-f%M", *command], check=True, stderr=subprocess.PIPE)
    return int(report.stderr.split()[-1]) * 1024


def _code_bytes(object_file: Path) -> int:
    listing = subprocess.check_output(["llvm-size-22", "-A", object_file], text=True)
    lines = [line.split() for line in listing.splitlines() if line.startswith((".text", ".ltext"))]
    return sum(int(words[-2]) for words in lines)


def _beside_llc(row: Row) -> Row:
    return row | {f"{name} / llc -O2": row[name] / row["llc -O2"] for name in ("llc -O0", "dagc")}


@dataclass
class Bench:
    store: Store
    daemon: Daemon
    scratch: Path
    repeats: int
    reuse_llc: bool = False
    verify: bool = False

    @property
    def output(self) -> Path:
        return self.scratch / "dagc.out"

    def _emit_arguments(self, module: Module, *flags: str) -> list[Argument]:
        return ["emit", *module.flags, "--no-cache", *flags, "-o", self.output, "--", module.path]

    def _dagc(self, module: Module, *flags: str) -> Command:
        return self.daemon.command(*self._emit_arguments(module, *flags))

    def llc(self, module: Module, level: int) -> Command:
        return ["llc-22", f"-O{level}", *module.flags, module.path, "-o", self.scratch / "llc.out"]

    def emit(self, module: Module, *flags: str, daemon: Daemon | None = None) -> bytes:
        """Compiles to `output`, which also warms the workers, and returns what dagc printed."""
        result = (daemon or self.daemon).dagc(*self._emit_arguments(module, *flags))
        reason = first_line(result.stderr).removeprefix(f"{module.path}: ")
        if result.returncode == EXIT_REFUSED:
            raise Refused(reason)
        if result.returncode != 0:
            raise Wrong(reason)
        return result.stdout

    def _checked_executable(self, module: Module) -> Path:
        expected = self.store.expected_output(module)
        self.emit(module, *["--verify"] * self.verify)
        executable = self.scratch / module.name
        try:
            link(self.output, executable)
            run = subprocess.run([executable], capture_output=True, timeout=RUN_TIMEOUT_SECONDS)
        except subprocess.CalledProcessError as error:
            raise Wrong(f"it does not link: {first_line(error.stderr)}") from error
        except subprocess.TimeoutExpired as error:
            raise Wrong("it does not finish") from error
        if run.returncode != 0 or run.stdout != expected:
            pairs = zip(run.stdout.splitlines(), expected.splitlines())
            right = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
            raise Wrong(f"exit status {run.returncode}; only the first {right} lines are right")
        return executable

    def _time_beside_llc(self, module: Module, commands: dict[str, Command], repeats: int) -> Row:
        llc = {f"llc -O{level}": self.llc(module, level) for level in (2, 0)}
        if not self.reuse_llc:
            return fastest(llc | commands, repeats)
        kept = self.store.get(
            f"{module.name}.json",
            [module.path, module.flags],
            lambda out: out.write_text(json.dumps(fastest(llc, repeats))),
        )
        row: Row = json.loads(kept.read_text())
        return row | fastest(commands, repeats)

    def check(self, module: Module) -> Row:
        self._checked_executable(module)
        return {"lines the same": self.store.expected_output(module).count(b"\n")}

    def compile_time(self, module: Module, more_repeats: int = 1) -> Row:
        self.emit(module)
        commands = {"dagc": self._dagc(module, "--jobs=1"), "all jobs": self._dagc(module)}
        row = self._time_beside_llc(module, commands, self.repeats * more_repeats)
        return row | {
            "llc -O2 / llc -O0": row["llc -O2"] / row["llc -O0"],
            "llc -O2 / dagc": row["llc -O2"] / row["dagc"],
            "dagc / all jobs": row["dagc"] / row["all jobs"],
        }

    def stages(self, module: Module) -> Row:
        runs = []
        for _ in range(self.repeats + 1):
            time.sleep(PAUSE_SECONDS)
            laps = json.loads(self.emit(module, "--jobs=1", "--json"))["summary"]["stage_times"]
            runs.append({lap["stage"]: float(lap["milliseconds"]) for lap in laps})
        best = min(runs, key=lambda row: sum(row.values()))
        return best | {"total": sum(best.values())}

    def _dagd_memory(self, module: Module, *flags: str) -> float:
        with Daemon(*flags) as fresh:
            self.emit(module, daemon=fresh)
            return fresh.peak_memory() / MEBIBYTE

    def memory(self, module: Module) -> Row:
        ours = {
            "dagc": self._dagd_memory(module, "--jobs=1"),
            "all jobs": self._dagd_memory(module),
        }
        llc = {f"llc -O{n}": _peak_memory(self.llc(module, n)) / MEBIBYTE for n in (2, 0)}
        return _beside_llc(llc | ours)

    def run_time(self, module: Module) -> Row:
        ours: dict[str, Command] = {"dagc": [self._checked_executable(module)]}
        llc: dict[str, Command] = {
            f"llc -O{level}": [self.store.llc_executable(module, level)] for level in (2, 0)
        }
        return _beside_llc(fastest(llc | ours, self.repeats))

    def code_size(self, module: Module) -> Row:
        self.emit(module)
        llc: Row = {f"llc -O{n}": _code_bytes(self.store.llc_object(module, n)) for n in (2, 0)}
        return _beside_llc(llc | {"dagc": _code_bytes(self.output)})

    def growth(self, small: Module, large: Module) -> Row:
        self.emit(small)
        memory = [self._dagd_memory(module, "--jobs=1") for module in (small, large)]
        commands = {"ms": self._dagc(small, "--jobs=1"), "ms at 10x": self._dagc(large, "--jobs=1")}
        row = fastest(commands, self.repeats)
        return row | {
            "MiB": memory[0],
            "MiB at 10x": memory[1],
            "time 10x / 1x": row["ms at 10x"] / row["ms"],
            "memory 10x / 1x": memory[1] / memory[0],
        }
