"""What the fuzzers share: seeds, parallel cases, kept failures and the closing count."""

import argparse
import collections
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

from tests.harness.product import ROOT, Argument, Daemon, build_product, first_line

DAEMON_FLAGS = ["--time-limit=60s"]


class Skipped(Exception):
    """The case says nothing about dagd."""


class Failed(Exception):
    """The case shows a fault in dagd."""


def parser(name: str, description: str | None, count: int) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(prog=f"python3 -m tests.fuzz.{name}", description=description)
    add = result.add_argument
    add("--count", type=int, default=count, help="how many seeds to try")
    add("--seed", type=int, default=1, help="the first seed")
    add("--march", type=comma_list, default=["x86-64"], help="CPUs, taken in turn")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="cases at once")
    add("--keep", type=Path, default=ROOT / ".cache" / name, help="where failing cases go")
    return result


def comma_list(text: str) -> list[str]:
    return text.split(",")


def emit_object(daemon: Daemon, module: Path, *flags: str) -> Path:
    object_file = module.with_suffix(".o")
    arguments: list[Argument] = ["-filetype=obj", "--verify", "--no-cache", "--jobs=1", *flags]
    result = daemon.dagc("emit", module, "-o", object_file, *arguments)
    if result.returncode != 0:
        reason = first_line(result.stderr).removeprefix(f"{module}: ")
        raise Failed(f"dagc {' '.join(flags)}: {reason}")
    return object_file


def run_tool(*command: Argument, folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True)


def run(arguments: argparse.Namespace, case: Callable[[Daemon, int, Path], None]) -> int:
    """Calls `case` with each seed and an empty folder, and returns the exit status."""

    def try_seed(seed: int) -> str:
        with tempfile.TemporaryDirectory() as folder:
            try:
                case(daemon, seed, Path(folder))
            except Skipped:
                return "skipped"
            except Failed as reason:
                kept = shutil.copytree(folder, arguments.keep / str(seed), dirs_exist_ok=True)
                print(f"seed {seed}: {reason} (kept in {kept})", flush=True)
                return "failed"
        return "passed"

    build_product()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    with Daemon(*DAEMON_FLAGS) as daemon, ThreadPoolExecutor(arguments.jobs) as pool:
        counts = collections.Counter(pool.map(try_seed, seeds))
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return int(counts["failed"] != 0 or counts["passed"] == 0)
