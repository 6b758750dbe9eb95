#!/usr/bin/env python3
"""Compiles each program in programs/ with dagd, links it, and runs it. README.md has the rules."""

import argparse
import concurrent.futures
import dataclasses
import difflib
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

PROGRAMS = Path(__file__).parent.absolute() / "programs"
SUFFIXES = {".ll", ".c", ".cpp", ".rs"}
LIBRARIES = ["-lm", "-latomic", "-lstdc++", "-lpthread", "-ldl"]
TIMEOUT_SECONDS = 120

OUTPUTS = {
    "object": ["-filetype=obj"],
    "att": ["-filetype=asm"],
    "intel": ["-filetype=asm", "-x86-asm-syntax=intel"],
}
ASSEMBLERS = {"as": ["as", "--fatal-warnings"], "llvm-mc": ["llvm-mc-22", "-filetype=obj"]}
CLANG_MODELS = {"static": "-fno-pic", "pic": "-fPIC", "pie": "-fPIE"}


@dataclasses.dataclass(frozen=True)
class Build:
    """One way from source to executable."""

    level: str
    model: str
    linker: str
    output: str = "object"
    assembler: str = ""
    split_sections: bool = False

    def __str__(self) -> str:
        split = "sections" if self.split_sections else ""
        words = [self.level, self.model, self.output, self.assembler, self.linker, split]
        return "-".join(word for word in words if word)


# By default a program is built in one way from each list, which its name picks.
OBJECT_BUILDS = [
    Build("O2", "pie", "lld"),
    Build("O2", "static", "bfd"),
    Build("O2", "pic", "lld", split_sections=True),
    Build("O3", "pie", "bfd", split_sections=True),
]
ASSEMBLY_BUILDS = [
    Build("O0", "pie", "lld", "att", "as"),
    Build("O0", "static", "lld", "intel", "as", split_sections=True),
    Build("O1", "pic", "bfd", "intel", "as"),
    Build("O0", "pic", "lld", "att", "llvm-mc", split_sections=True),
    Build("O2", "static", "lld", "intel", "llvm-mc"),
]


class StepError(Exception):
    """A step of a build failed, or the program did."""


def run(*command: str | Path) -> str:
    words = [str(word) for word in command]
    try:
        result = subprocess.run(
            words, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise StepError(f"{shlex.join(words)}\ntimed out") from error
    if result.returncode != 0:
        output = (result.stdout + result.stderr)[-2000:]
        raise StepError(f"{shlex.join(words)}\nexit status {result.returncode}\n{output}")
    return result.stdout


def setting(source: Path, key: str) -> list[str]:
    """The words after `KEY:` in the file's comments."""
    lines = re.findall(rf"^(?://|;) {key}: (.*)$", source.read_text(errors="replace"), re.MULTILINE)
    return [word for line in lines for word in shlex.split(line)]


def instructions(path: Path) -> list[str]:
    """An object's code, less what an assembler may choose for itself.

    That is padding, and so distances; the short form of a shift by one; and the order of a VEX
    instruction's operands, where swapping them saves a byte.
    """
    text = run("objdump", "--disassemble", "--no-show-raw-insn", "--no-addresses", path)
    text = re.sub(r" *[#<].*|-?0x[0-9a-f]+(?=\(%rip)", "", text)
    text = re.sub(r"(\t(?:s[ah]|r[oc])[lr]\w? +)\$0x1,", r"\1", text)
    return [
        " ".join(sorted(re.split("[ ,]", line))) if line.startswith("v") else line
        for line in re.findall(r"\t(.*)", text)
        if not re.search(r"nop|%ax,%ax", line)
    ]


def require_same_code(first: Path, second: Path) -> None:
    lines = difflib.unified_diff(instructions(first), instructions(second), lineterm="", n=1)
    if difference := "\n".join(itertools.islice(lines, 2, 20)):
        raise StepError(f"{first} and {second} hold different code\n{difference}")


def missing_requirement(program: Path) -> str | None:
    if program.suffix == ".rs" and not shutil.which("rustc"):
        return "rustc"
    host = Path("/proc/cpuinfo").read_text().split()
    return next((feature for feature in setting(program, "CPU") if feature not in host), None)


@dataclasses.dataclass
class Job:
    """One program, built in one way in a folder of its own."""

    program: Path
    build: Build
    compiler: list[str]
    folder: Path

    def to_ir(self, source: Path, model: str) -> Path:
        if source.suffix == ".ll":
            return source
        ir = self.folder / f"{source.name}.bc"
        flags = setting(source, "FRONT END")
        if source.suffix == ".rs":
            # With fat LTO the bitcode holds the standard library too.
            ir = self.folder / f"{source.stem}.bc"
            rust_flags = ["-O", "-Clto=fat", "-Ccodegen-units=1", "--emit=llvm-bc,link"]
            run("rustc", *rust_flags, *flags, "--out-dir", self.folder, source)
        else:
            options = [f"-{self.build.level}", CLANG_MODELS[model], "-emit-llvm", "-c", *flags]
            run("clang-22", *options, source, "-o", ir)
        return ir

    def compile(self, source: Path, model: str) -> Path:
        build = self.build
        options = setting(source, "BACK END")
        options.append("-relocation-model=" + ("static" if model == "static" else "pic"))
        if build.split_sections:
            options += ["-function-sections", "-data-sections"]
        command: list[str | Path] = [*self.compiler, self.to_ir(source, model), "-o"]
        direct = self.folder / f"{source.name}.o"
        run(*command, direct, *OUTPUTS["object"], *options)
        if not build.assembler:
            return direct
        assembly, assembled = direct.with_suffix(".s"), direct.with_suffix(".s.o")
        run(*command, assembly, *OUTPUTS[build.output], *options)
        run(*ASSEMBLERS[build.assembler], assembly, "-o", assembled)
        require_same_code(direct, assembled)
        return assembled

    def link(self, output: Path, *inputs: str | Path) -> Path:
        flags = [f"-fuse-ld={self.build.linker}", "-Wl,--fatal-warnings"]
        if self.build.split_sections:
            flags.append("-Wl,--gc-sections")
        run("gcc", *flags, *inputs, *LIBRARIES, "-o", output)
        return output

    def companion(self, source: Path) -> Path:
        role = source.name.split(".")[1]
        if role == "part":
            return self.compile(source, self.build.model)
        if role == "library":
            library = self.folder / f"lib{self.program.stem}.so"
            return self.link(library, "-shared", "-Wl,-z,text", self.compile(source, "pic"))
        peer = self.folder / f"{source.name}.o"
        run("gcc", "-O1", "-fPIC", "-c", *setting(source, "FRONT END"), source, "-o", peer)
        return peer

    def check(self) -> str | None:
        """Returns what went wrong, if anything."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            inputs = [self.compile(self.program, self.build.model)]
            companions = sorted(self.program.parent.glob(f"{self.program.stem}.*.*"))
            inputs += [self.companion(source) for source in companions]
            kind = "-no-pie" if self.build.model == "static" else "-pie"
            run(self.link(self.folder / "program", kind, *inputs, *setting(self.program, "LINK")))
        except StepError as error:
            return str(error)
        return None


def builds_for(program: Path, every: bool) -> list[Build]:
    # Rust's programs bring the standard library, and take seconds each.
    lists = [OBJECT_BUILDS] if program.suffix == ".rs" else [OBJECT_BUILDS, ASSEMBLY_BUILDS]
    if every:
        return list(itertools.chain(*lists))
    pick = zlib.crc32(program.name.encode())
    return [builds[pick % len(builds)] for builds in lists]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the programs whose names start so")
    parser.add_argument("--compiler", required=True, help="a command that takes llc's options")
    parser.add_argument("--every-build", action="store_true", help="build each in all ways")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the files")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    programs = [
        path
        for path in sorted(PROGRAMS.iterdir())
        if len(path.suffixes) == 1
        and path.suffix in SUFFIXES
        and path.name.startswith(tuple(arguments.names) or "")
    ]
    with tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR")) as scratch:
        root = (arguments.keep or Path(scratch)).absolute()
        compiler = shlex.split(arguments.compiler)
        jobs = []
        for program in programs:
            if missing := missing_requirement(program):
                print(f"SKIPPED {program.name}: this machine has no {missing}")
                continue
            for build in builds_for(program, arguments.every_build):
                jobs.append(Job(program, build, compiler, root / f"{program.stem}-{build}"))
        failures = 0
        with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
            for job, problem in zip(jobs, pool.map(Job.check, jobs), strict=True):
                if problem:
                    failures += 1
                    print(f"FAILED {job.program.name} as {job.build}: {problem}", flush=True)
    print(f"{len(jobs) - failures} of {len(jobs)} builds ran right")
    return 0 if jobs and failures == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
