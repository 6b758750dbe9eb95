#!/usr/bin/env python3
"""Requires that GNU as, told a CPU level, accepts all that dagd writes for that level."""

import argparse
import random
import subprocess
import sys
import tempfile

from tests.fuzz.operation_cases import random_case

V2 = "generic64+sse4.2+popcnt+cx16"
V3 = f"{V2}+avx2+bmi+bmi2+f16c+fma+lzcnt+movbe"
# From the lowest up: dagd's options, and the assembler's.
LEVELS = [
    ("-mcpu=x86-64", "generic64"),
    ("-mcpu=core2", "generic64+ssse3+cx16"),
    ("-mcpu=penryn", "generic64+sse4.1+cx16"),
    ("-mcpu=x86-64-v2", V2),
    ("-mcpu=sandybridge", f"{V2}+avx"),
    ("-mcpu=x86-64-v3", V3),
    ("-mcpu=x86-64-v3 -mattr=+avx512f", f"{V3}+avx512f"),
    ("-mcpu=x86-64-v3 -mattr=+avx512vl", f"{V3}+avx512f+avx512vl"),
    ("-mcpu=x86-64-v4", f"{V3}+avx512f+avx512vl+avx512bw+avx512dq+avx512cd"),
]


def complaints(assembly: str, level: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["as", f"-march={level}", "-o", f"{folder}/code.o"]
        result = subprocess.run(command, input=assembly, capture_output=True, text=True)
    assert (result.returncode == 0) == (result.stderr == ""), result.stderr
    return sorted({line.split(": ", 1)[-1] for line in result.stderr.splitlines()})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler")
    parser.add_argument("--count", type=int, default=1500, help="random operations to compile")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    module = "".join(random_case(rng).define(f"case{i}") for i in range(arguments.count))
    faults = []
    below = None
    for options, level in LEVELS:
        command = [arguments.compiler, "-", *options.split(), "-o", "-"]
        assembly = subprocess.check_output(command, input=module, text=True)
        faults += [f"{options}: {line}" for line in complaints(assembly, level)]
        if below is not None and not complaints(assembly, below):
            faults.append(f"{options}: nothing needs more than the level below")
        below = level
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
