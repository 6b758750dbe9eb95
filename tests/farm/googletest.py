"""Builds googletest with its own CMake files through `dagc cc`, and runs what that gives."""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.harness.product import Argument, Daemon, build_product

SOURCES = Path("/usr/src/googletest")
SCOPES = {
    "one-sample": ["-DBUILD_GMOCK=OFF", "-Dgtest_build_samples=ON"],
    "samples": ["-Dgtest_build_samples=ON"],
    "tests": ["-Dgtest_build_samples=ON", "-Dgtest_build_tests=ON", "-Dgmock_build_tests=ON"],
}
ROUNDS = ["cold", "warm", "clang"]


def check(*command: Argument, folder: Path) -> str:
    result = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed in {folder}:\n{result.stdout[-20000:]}")
    return result.stdout


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def daemon_cpu_seconds(daemon: Daemon) -> float:
    ticks = 0
    for pid in [daemon.process.pid, *daemon.json("stats")["worker_pids"]]:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
        ticks += sum(map(int, fields[11:15]))  # With those of children that have exited.
    return ticks / os.sysconf("SC_CLK_TCK")


@dataclass
class Build:
    folder: Path
    scope: str
    build_type: str
    daemon: Daemon

    def configure(self, launcher: list[Argument]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        options = [f"-DCMAKE_BUILD_TYPE={self.build_type}", *SCOPES[self.scope]]
        for language, compiler in [("C", "clang-22"), ("CXX", "clang++-22")]:
            options += [
                f"-DCMAKE_{language}_COMPILER={compiler}",
                f"-DCMAKE_{language}_COMPILER_LAUNCHER={';'.join(map(str, launcher))}",
            ]
        options += [f"-DCMAKE_{kind}_LINKER_FLAGS=-fuse-ld=lld" for kind in ["EXE", "SHARED"]]
        check("cmake", "-GNinja", *options, SOURCES, folder=self.folder)

    def measure(self, name: str) -> None:
        """Builds from nothing but what the daemon has cached."""
        is_offloaded = name != "clang"
        launcher = self.daemon.command("cc", "--fallback=none")
        self.configure(launcher if is_offloaded else [])
        check("ninja", "clean", folder=self.folder)
        targets = ["sample1_unittest"] if self.scope == "one-sample" else []
        before = self.daemon.json("stats")
        client, server = children_cpu_seconds(), daemon_cpu_seconds(self.daemon)
        start = time.monotonic()
        check("ninja", "-k0", f"-j{len(os.sched_getaffinity(0))}", *targets, folder=self.folder)
        wall = time.monotonic() - start
        client, server = children_cpu_seconds() - client, daemon_cpu_seconds(self.daemon) - server
        after = self.daemon.json("stats")

        def gained(counter: str) -> int:
            return int(after[counter]) - int(before[counter])

        objects = len(list(self.folder.rglob("*.cc.o")))
        served = gained("requests") - gained("requests_failed")
        if served != (objects if is_offloaded else 0):
            raise RuntimeError(f"the daemon wrote {served} of {objects} objects")
        print(
            f"{name:5}  {objects} objects  wall {wall:.1f} s  CPU {client:.1f} s"
            f" + {server:.1f} s in the daemon  {gained('module_cache_hits')} whole-file hits",
            flush=True,
        )

    def run_programs(self) -> None:
        samples = sorted(self.folder.glob("googletest/sample*_unittest"))
        if len(samples) != (1 if self.scope == "one-sample" else 10):
            raise RuntimeError(f"{len(samples)} samples were built")
        for sample in samples:
            check(sample, folder=self.folder)
        if "debug_info" not in check("llvm-readelf-22", "-S", samples[0], folder=self.folder):
            raise RuntimeError(f"{samples[0]} has no debug info")
        print(f"{len(samples)} samples pass", flush=True)
        if self.scope == "tests":
            report = check("ctest", "--output-on-failure", "--no-tests=error", folder=self.folder)
            print(next(line for line in report.splitlines() if "tests passed" in line), flush=True)


def run_rounds(folder: Path, scope: str, build_type: str, rounds: list[str]) -> None:
    print(f"googletest, {build_type}, with its {scope}", flush=True)
    with Daemon("--max-memory=4G") as daemon:
        for name in rounds:
            # The debug info names the folder, so the warm build has to be where the cold one was.
            place = folder / ("clang" if name == "clang" else "dagc")
            build = Build(place, scope, build_type, daemon)
            build.measure(name)
            if name == "cold":
                build.run_programs()


def run(short: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if short:
            run_rounds(Path(folder), "one-sample", "Debug", ["cold"])
        else:
            run_rounds(Path(folder), "tests", "Debug", ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to build; it is kept")
    parser.add_argument("--scope", choices=SCOPES, default="tests")
    parser.add_argument("--build-type", choices=["Debug", "RelWithDebInfo"], default="Debug")
    parser.add_argument("--rounds", nargs="+", choices=ROUNDS, default=ROUNDS)
    arguments = parser.parse_args()
    build_product()
    run_rounds(arguments.folder.absolute(), arguments.scope, arguments.build_type, arguments.rounds)


if __name__ == "__main__":
    main()
