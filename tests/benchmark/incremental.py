"""What caches save: the whole object again, after one function has changed or nothing has."""

import collections
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmark.corpus import Module
from tests.benchmark.measures import PAUSE_SECONDS, Bench, Command, Refused, Wrong
from tests.benchmark.table import Row
from tests.harness.product import Daemon

# Long enough for the daemon to have written to its disk cache.
SETTLE_SECONDS = 0.3
CONSTANT = re.compile(r"(= add [a-z ]*i(?:32|64) %[\w.]+, )-?\d+\b")


def _milliseconds(command: Command, pause: float = PAUSE_SECONDS) -> float:
    time.sleep(pause)
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - start)


def _versions(bench: Bench, module: Module, numbers: range, adds_global: bool) -> list[Path]:
    """Bitcode files that differ in one constant of a function of about median size."""
    text = bench.store.as_text(module).path.read_text()
    bodies = re.findall(r"^define .*?^\}", text, re.DOTALL | re.MULTILINE)
    larger_half = sorted(bodies, key=len)[len(bodies) // 2:]
    body = next(filter(CONSTANT.search, larger_half), None)
    if body is None:
        raise Refused("there is no constant to change")
    source = bench.scratch / "version.ll"
    versions = []
    for number in numbers:
        edited = CONSTANT.sub(rf"\g<1>{7001 + number}", body, 1)
        added = f"@added.{number} = global i8 1\n" if adds_global else ""
        source.write_text(text.replace(body, added + edited))
        versions.append(bench.store.run(f"{module.name}-edited.bc", "llvm-as-22", source))
    return versions


def recompile_time(bench: Bench, module: Module) -> Row:
    first, checked, *timed = _versions(bench, module, range(bench.repeats + 2), False)
    with_global = _versions(bench, module, range(100, 100 + bench.repeats), True)

    def emit(daemon: Daemon, path: Path, *flags: str) -> Command:
        return daemon.command("emit", *module.flags, "--jobs=1", *flags, "-o", bench.output, path)

    llc: Command = ["llc-22", "-O2", *module.flags, first, "-o", bench.scratch / "llc.out"]
    bench.emit(Module(module.name, timed[-1], flags=module.flags))
    cold = bench.output.read_bytes()
    runs: dict[str, list[float]] = collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as cache:
        with Daemon(f"--cache-dir={cache}") as daemon:
            _milliseconds(emit(daemon, first))
            response = subprocess.check_output(emit(daemon, checked, "--json"))
            summary = json.loads(response)["summary"]
            if summary["functions_compiled"] != 1:
                raise Wrong(f"{summary['functions_compiled']} functions were compiled, not one")
            for path, other in zip(timed, with_global):
                runs["llc -O2"].append(_milliseconds(llc, SETTLE_SECONDS))
                runs["one changed"].append(_milliseconds(emit(daemon, path)))
                runs["and a global"].append(_milliseconds(emit(daemon, other), SETTLE_SECONDS))
                runs["same"].append(_milliseconds(emit(daemon, path), SETTLE_SECONDS))
        for _ in timed:
            with Daemon(f"--cache-dir={cache}") as daemon:
                runs["restarted"].append(_milliseconds(emit(daemon, timed[-1])))
    if bench.output.read_bytes() != cold:
        raise Wrong("the object is not what a cold compile gives")
    row = {name: min(times) for name, times in runs.items()}
    return row | {f"llc -O2 / {name}": row["llc -O2"] / row[name] for name in list(row)[1:]}
