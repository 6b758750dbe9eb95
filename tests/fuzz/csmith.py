"""Compiles random C programs with dagc and with llc, and compares what they print."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.fuzz import campaign
from tests.fuzz.campaign import Failed, Skipped
from tests.harness.product import Daemon, first_line, link

PIC = "-relocation-model=pic"

# A program that llc's build runs in its time limit is wrong if dagc's needs so many times that.
PATIENCE = 20


def _output(object_file: Path, seconds: float) -> tuple[int, bytes] | None:
    """The exit status and output of the linked program; None if it does not finish."""
    executable = object_file.with_suffix("")
    link(object_file, executable)
    try:
        result = subprocess.run([executable], capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return None
    return result.returncode, result.stdout


def _case(arguments: argparse.Namespace, daemon: Daemon, seed: int, folder: Path) -> None:
    turn, level = divmod(seed, len(arguments.levels))
    cpu = arguments.march[turn % len(arguments.march)]
    flags = [f"-O{arguments.levels[level]}", f"-march={cpu}"]
    to_bitcode = ["-w", "-I/usr/include/csmith", "-c", "-emit-llvm", "case.c"]
    size = ["--max-funcs", str(arguments.functions)]
    campaign.run_tool("csmith", "--seed", str(seed), *size, "-o", "case.c", folder=folder)
    campaign.run_tool("clang-22", *flags, *to_bitcode, folder=folder)
    campaign.run_tool("llc-22", PIC, "-filetype=obj", "case.bc", "-o", "llc.o", folder=folder)
    expected = _output(folder / "llc.o", arguments.timeout)
    # clang takes an endless loop to be unreachable, and then no checksum is printed.
    if expected is None or expected[0] != 0 or not expected[1]:
        raise Skipped
    built = f"clang {' '.join(flags)}"
    try:
        object_file = campaign.emit_object(daemon, folder / "case.bc", PIC)
        actual = _output(object_file, PATIENCE * arguments.timeout)
    except subprocess.CalledProcessError as error:
        raise Failed(f"{built}: it does not link: {first_line(error.stderr)}") from error
    if actual != expected:
        raise Failed(f"{built}: {actual or 'it does not finish'}, but llc's build gives {expected}")


def main() -> int:
    parser = campaign.parser("csmith", __doc__, count=200)
    add = parser.add_argument
    add("-O", dest="levels", type=campaign.comma_list, default=["2"], help="clang's, taken in turn")
    add("--functions", type=int, default=10, help="the most in a program")
    add("--timeout", type=float, default=1, help="skip a program that runs for more seconds")
    arguments = parser.parse_args()
    return campaign.run(arguments, lambda *case: _case(arguments, *case))


if __name__ == "__main__":
    sys.exit(main())
