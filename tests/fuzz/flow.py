"""Runs functions with tangled control flow and many live values, compiled by dagc and by llc.

It aims at selection, register allocation, frames and unwind information.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fuzz import campaign
from tests.fuzz.campaign import Failed, Skipped
from tests.fuzz.flow_functions import random_module
from tests.harness.product import Argument, Daemon, first_line


def _run(folder: Path, name: str, driver: Path, pic: bool) -> subprocess.CompletedProcess[bytes]:
    link: list[Argument] = ["clang++-22", "-fuse-ld=lld", "-pie" if pic else "-no-pie", driver]
    subprocess.run([*link, f"{name}.o", "-o", name], cwd=folder, check=True, capture_output=True)
    command = [f"./{name}"] if name == "llc" else [f"./{name}", "step"]
    return subprocess.run(command, cwd=folder, capture_output=True, timeout=60)


def _case(
    options: argparse.Namespace, driver: Path, daemon: Daemon, seed: int, folder: Path
) -> None:
    (folder / "variables.ll").write_text(random_module(seed, options.size))
    to_ssa = ["-passes=mem2reg", "-S", "variables.ll", "-o=case.ll"]
    campaign.run_tool("opt-22", *to_ssa, folder=folder)
    turn, cpu = divmod(seed, len(options.march))
    pic = turn % 2 == 0
    flags = [f"-mcpu={options.march[cpu]}", f"-relocation-model={'pic' if pic else 'static'}"]
    llc = ["llc-22", "-O0", "-filetype=obj", *flags, "case.ll", "-o=llc.o"]
    if subprocess.run(llc, cwd=folder, capture_output=True).returncode != 0:
        raise Skipped
    expected = _run(folder, "llc", driver, pic)
    if expected.returncode != 0:
        raise Skipped
    campaign.emit_object(daemon, folder / "case.ll", *flags)
    try:
        actual = _run(folder, "case", driver, pic)
    except subprocess.SubprocessError as error:
        raise Failed(f"{' '.join(flags)}: it does not link or finish") from error
    pairs = list(zip(expected.stdout.splitlines(), actual.stdout.splitlines()))
    faults = [f"case{i}" for i, (want, got) in enumerate(pairs) if want != got]
    if actual.returncode != 0:
        faults.append(f"case{len(pairs)}, which dies: {first_line(actual.stderr) or 'a signal'}")
    if faults:
        raise Failed(f"{' '.join(flags)}: llc's build disagrees with {', '.join(faults)}")


def main() -> int:
    parser = campaign.parser("flow", __doc__, count=200)
    parser.add_argument("--size", type=int, default=40, help="functions in each module")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        driver = Path(folder) / "driver.o"
        source = Path(__file__).with_name("flow_driver.cc")
        flags = ["-std=c++23", "-O1", "-c"]
        campaign.run_tool("clang++-22", *flags, source, "-o", driver, folder=Path(folder))
        return campaign.run(options, lambda *case: _case(options, driver, *case))


if __name__ == "__main__":
    sys.exit(main())
