"""Real programs as IR."""

import subprocess

from tests.harness.product import ROOT

PROGRAMS = ROOT / "tests/execution/programs"
SOURCES = ["inline_asm.c", "initializers.c", "sections.c", "control_flow.c", "exceptions.cpp"]


def compiled(source: str, *flags: str) -> bytes:
    if source.endswith(".cpp"):
        flags += ("-std=c++14",)
    command = ["clang-22", "-O1", "-fPIC", "-w", "-S", "-emit-llvm", "-o", "-", *flags, source]
    return subprocess.check_output(command, cwd=PROGRAMS)


def texts(short: bool) -> list[bytes]:
    """Valid modules for x86-64."""
    modules = [(ROOT / "examples" / name).read_bytes() for name in ["gcd.ll", "bits.ll"]]
    return modules + [compiled(source) for source in SOURCES[: 2 if short else None]]


def bitcode(text: bytes) -> bytes:
    return subprocess.check_output(["llvm-as-22", "-o", "-"], input=text)
