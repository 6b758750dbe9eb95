"""Measures of debug info, beside llc's. They need programs that were built with -g."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.benchmark.corpus import Module
from tests.benchmark.measures import RUN_TIMEOUT_SECONDS, Bench, Wrong
from tests.benchmark.table import Row
from tests.harness.product import first_line, link

GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set auto-load off"]
STALE = "stale"  # As gdb_values.py has it.


def _code(object_file: Path) -> list[bytes]:
    """Each code section's name and bytes."""
    listing = subprocess.check_output(["llvm-readelf-22", "-SW", object_file], text=True)
    sections = re.findall(r"\] (\S+) +PROGBITS +\w+ (\w+) (\w+) \w+ +AX", listing)
    view = memoryview(object_file.read_bytes())
    return [name.encode() + view[int(at, 16):][:int(size, 16)] for name, at, size in sections]


def _verify(path: Path) -> None:
    result = subprocess.run(["llvm-dwarfdump-22", "--verify", path], capture_output=True)
    complaints = re.findall(rb"^(?:error|warning):.*", result.stdout + result.stderr, re.MULTILINE)
    if result.returncode != 0 or complaints:
        raise Wrong(f"llvm-dwarfdump --verify says: {first_line(b''.join(complaints[:1]))}")


def _coverage(object_file: Path) -> tuple[float, float, int]:
    """Percent of the bytes in variables' scopes that have a location, also without entry values;
    and how many variables have any."""
    counts = json.loads(subprocess.check_output(["llvm-dwarfdump-22", "--statistics", object_file]))
    in_scope = counts["sum_all_variables(#bytes in parent scope)"]
    covered = counts["sum_all_variables(#bytes in parent scope covered by DW_AT_location)"]
    on_entry = counts["sum_all_variables(#bytes in parent scope covered by DW_OP_entry_value)"]
    located = counts["#source variables with location"]
    return 100 * covered / in_scope, 100 * (covered - on_entry) / in_scope, located


def coverage(bench: Bench, module: Module) -> Row:
    bench.emit(module, "--strip-debug")
    plain = _code(bench.output)
    bench.emit(module)
    if not plain or _code(bench.output) != plain:
        raise Wrong("debug info changes the code")
    _verify(bench.output)
    ours, theirs = _coverage(bench.output), _coverage(bench.store.llc_object(module, 2))
    return {
        "llc -O2": theirs[0],
        "dagc": ours[0],
        "dagc / llc -O2": ours[0] / theirs[0],
        "without entry values: dagc / llc": ours[1] / theirs[1],
        "located variables: dagc / llc": ours[2] / theirs[2],
    }


def read_values(executable: Path, report: Path) -> dict[str, str]:
    symbols = subprocess.check_output(["llvm-nm-22", "--defined-only", executable], text=True)
    lines = [line.split(maxsplit=2) for line in symbols.splitlines()]
    functions = {name: int(address, 16) for address, kind, name in lines if kind in "tTW"}
    report.write_text(json.dumps(functions))
    subprocess.run(
        [*GDB, "-x", Path(__file__).with_name("gdb_values.py"), executable],
        env=os.environ | {"EXCHANGE": str(report)},
        capture_output=True,
        check=True,
        timeout=RUN_TIMEOUT_SECONDS,
    )
    values: dict[str, str] = json.loads(report.read_text())
    return values


def values(bench: Bench, module: Module) -> Row:
    bench.emit(module)
    executable = bench.scratch / module.name
    link(bench.output, executable)
    report = bench.scratch / "values.json"
    ours = read_values(executable, report)
    theirs = read_values(bench.store.llc_executable(module, 2), report)
    if STALE in ours.values():
        raise Wrong("a caller's variable is read from a register that the call may overwrite")
    shared = ours.keys() & {key for key, text in theirs.items() if text != STALE}
    same = sum(ours[key] == theirs[key] for key in shared)
    return {
        "llc -O2": len(theirs),
        "of those stale": list(theirs.values()).count(STALE),
        "dagc": len(ours),
        "in both": len(shared),
        "differ": len(shared) - same,
    }
