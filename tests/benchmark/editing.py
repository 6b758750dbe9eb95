"""How long an editor waits, after a one-line edit, for the function's new machine code."""

import contextlib
import itertools
import re
import statistics
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from tests.benchmark.corpus import PROGRAMS, Module, Variant
from tests.benchmark.measures import Bench, Wrong, fastest
from tests.benchmark.table import Row, Table
from tests.harness.lsp import Editor, text_of

EDITS_PER_REPEAT = 200
PAUSE_SECONDS = 0.02  # Between keystrokes.
DEFINITION = re.compile(r"^define .*?@([\w.]+)\(.*?^}\n", re.MULTILINE | re.DOTALL)
OFFSET = re.compile(r"= getelementptr [a-z ]*i8, ptr %\w+, i64 (\d+)$", re.MULTILINE)

# Each edit brings an offset that the daemon has never seen, so that no cache can answer.
_offsets = itertools.count(100_000, 8)


@dataclass(frozen=True)
class Spot:
    """A field's offset in the function of median length, or the next longer one that has any."""

    function: str
    line: int
    column: int


def _find_spot(text: str) -> Spot:
    functions = sorted(DEFINITION.finditer(text), key=lambda match: match[0].count("\n"))
    for function in functions[len(functions) // 2:]:
        if offset := OFFSET.search(text, *function.span()):
            before = text[:offset.start(1)]
            return Spot(function[1], before.count("\n"), len(before.rpartition("\n")[2]))
    raise ValueError("no function has a field to edit")


def _ten_times(text: str) -> str:
    """Adds nine renamed copies of each function."""
    return text + "".join(
        function[0].replace(f"@{function[1]}(", f"@{function[1]}.copy{copy}(", 1)
        for copy in range(9)
        for function in DEFINITION.finditer(text)
    )


def _cpu_milliseconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6


def _time_edits(bench: Bench, text: str, spot: Spot) -> Row:
    path = bench.scratch / "edited.ll"
    times = []
    with Editor(bench.daemon.command("lsp")) as editor:
        start = time.perf_counter()
        editor.open(path, text)
        editor.move(path, (spot.line, spot.column))
        editor.preview()
        opening = 1000 * (time.perf_counter() - start)
        if problems := editor.diagnostics():
            raise Wrong(problems[0]["message"])
        cpu_before = _cpu_milliseconds(editor.process.pid)
        for offset in itertools.islice(_offsets, EDITS_PER_REPEAT * bench.repeats):
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            editor.edit(path, (spot.line, spot.column), (spot.line, 1000), str(offset))
            preview = editor.preview()
            times.append(1000 * (time.perf_counter() - start))
            if str(offset) not in text_of(preview):
                raise Wrong(f"the preview lacks the offset {offset}")
        cpu = _cpu_milliseconds(editor.process.pid) - cpu_before
    return {
        "first preview": opening,
        "median": statistics.median(times),
        "99th percentile": statistics.quantiles(times, n=100, method="inclusive")[-1],
        "dagc's CPU µs": 1000 * cpu / len(times),
    }


@contextlib.contextmanager
def _batch_build(bench: Bench, module: Module) -> Iterator[None]:
    """Keeps every worker busy, and more requests waiting."""
    finished = threading.Event()
    command = bench.daemon.command("emit", *module.flags, "--no-cache", module.path, "-o", "-")

    def build() -> None:
        while not finished.is_set():
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    builders = [threading.Thread(target=build) for _ in range(bench.daemon.json("stats")["jobs"])]
    for builder in builders:
        builder.start()
    try:
        yield
    finally:
        finished.set()
        for builder in builders:
            builder.join()


def measure(bench: Bench) -> Table:
    bitcode = bench.store.module(PROGRAMS[0], Variant())
    assert bitcode
    path = bench.store.as_text(bitcode).path
    text = path.read_text()
    spot = _find_spot(text)

    pipeline = 'llvm-extract-22 --func="$1" "$0" -o - | llc-22 -O2 -o -'
    rivals = fastest(
        {
            "llc -O2": ["llc-22", "-O2", path, "-o", "-"],
            "extract and llc": ["bash", "-o", "pipefail", "-c", pipeline, path, spot.function],
        },
        bench.repeats,
    )
    title = f"A one-line edit of Duktape's {spot.function} to its preview through LSP, ms"
    try:
        runs = {"idle": _time_edits(bench, text, spot)}
        with _batch_build(bench, bitcode):
            runs["under a batch build"] = _time_edits(bench, text, spot)
        for run in runs.values():
            run |= rivals | {f"{name} / median": ms / run["median"] for name, ms in rivals.items()}
        runs["at 10x the size"] = _time_edits(bench, _ten_times(text), spot)
    except Wrong as reason:
        return Table(title, failures={bitcode.name: f"WRONG: {reason}"})
    rows = {
        figure: {name: run[figure] for name, run in runs.items() if figure in run}
        for figure in runs["idle"]
    }
    return Table(title, rows)
