"""The benchmark's programs, and the files that are built from them and kept between runs."""

import functools
import hashlib
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from tests.harness.product import Argument, link

SOURCES = Path(__file__).parent / "programs"
GOOGLETEST = "/usr/src/googletest"
OBJECT_FLAGS = ["-filetype=obj", "-relocation-model=pic"]


@dataclass(frozen=True)
class Program:
    source: str
    flags: tuple[str, ...] = ()
    held_out: bool = False  # Not for profiling or tuning, and reported apart.

    @property
    def name(self) -> str:
        return Path(self.source).stem


PROGRAMS = [
    Program("duktape.c", ("-idirafter/usr/share",)),
    Program("stb_image.c"),
    Program("deflate.c"),
    Program("sprintf.c"),
    Program("lexer.c"),
    Program("json.cc"),
    Program("eigen.cc", ("-isystem/usr/include/eigen3", "-DNDEBUG")),
    Program("rust.rs"),
    Program("truetype.c", held_out=True),
    Program("texture.c", held_out=True),
    Program("regex.cc", held_out=True),
    Program(
        "googletest.cc",
        (f"-isystem{GOOGLETEST}/googletest", f"-isystem{GOOGLETEST}/googlemock"),
        held_out=True,
    ),
]


@dataclass(frozen=True)
class Variant:
    """How the front end compiles a program."""

    level: int = 2
    cpu: str = "x86-64"
    debug_info: bool = False

    def __str__(self) -> str:
        return f"-O{self.level} -march={self.cpu}" + (" -g" if self.debug_info else "")


@dataclass(frozen=True)
class Module:
    name: str
    path: Path
    held_out: bool = False
    runs: bool = False
    flags: tuple[str, ...] = tuple(OBJECT_FLAGS)


@functools.cache
def _version(tool: str) -> bytes:
    return subprocess.run([tool, "--version"], capture_output=True, check=True).stdout


class Store:
    """A folder of built files, each named after everything that went into it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    def get(self, name: str, inputs: Sequence[object], build: Callable[[Path], object]) -> Path:
        """The file that `build` writes. Paths among the inputs stand for their content."""
        digest = hashlib.sha256()
        for item in inputs:
            digest.update(item.read_bytes() if isinstance(item, Path) else repr(item).encode())
        path = self._folder / f"{digest.hexdigest()[:12]}-{name}"
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                build(Path(scratch) / name)
                (Path(scratch) / name).rename(path)
        return path

    def run(self, name: str, tool: str, *arguments: Argument, also: Sequence[Path] = ()) -> Path:
        """The output of `tool ARGUMENTS -o FILE`, which `also` reads the given files."""
        return self.get(
            name,
            [_version(tool), *arguments, *also],
            lambda out: subprocess.run([tool, *arguments, "-o", out], check=True),
        )

    def module(self, program: Program, variant: Variant) -> Module | None:
        """None for Rust where there is no rustc."""
        source = SOURCES / program.source
        name = f"{program.name}.bc"
        if source.suffix != ".rs":
            compiler = "clang-22" if source.suffix == ".c" else "clang++-22"
            flags = [*str(variant).split(), *program.flags, "-w", "-c", "-emit-llvm"]
            path = self.run(name, compiler, *flags, source, also=[SOURCES / "driver.h"])
        elif shutil.which("rustc"):
            path = self._rust_bitcode(name, source, variant)
        else:
            return None
        return Module(program.name, path, program.held_out, runs=True)

    def _rust_bitcode(self, name: str, source: Path, variant: Variant) -> Path:
        flags = ["--edition=2021", f"-Copt-level={variant.level}", f"-Ctarget-cpu={variant.cpu}"]
        flags += ["-Clto=fat", "-Ccodegen-units=1", f"-Cdebuginfo={2 * variant.debug_info}"]

        def build(out: Path) -> None:
            emit = f"--emit=llvm-bc={out},link={out}.exe"  # LTO happens only when linking.
            subprocess.run(["rustc", *flags, emit, source], cwd=out.parent, check=True)

        path = self.get(name, [_version("rustc"), flags, source], build)
        # The standard library always brings debug info.
        return path if variant.debug_info else self.run(name, "opt-22", "-strip-debug", path)

    def as_text(self, module: Module) -> Module:
        path = self.run(f"{module.name}.ll", "llvm-dis-22", module.path)
        return Module(module.name, path, module.held_out, flags=module.flags)

    def llc_object(self, module: Module, level: int) -> Path:
        return self.run(f"{module.name}.o", "llc-22", f"-O{level}", *module.flags, module.path)

    def llc_executable(self, module: Module, level: int) -> Path:
        object_file = self.llc_object(module, level)
        return self.get(module.name, ["link", object_file], lambda out: link(object_file, out))

    def expected_output(self, module: Module) -> bytes:
        """What llc's build of the program prints."""
        executable = self.llc_executable(module, 2)
        return self.get(
            f"{module.name}.out",
            [executable],
            lambda out: out.write_bytes(subprocess.check_output([executable])),
        ).read_bytes()
