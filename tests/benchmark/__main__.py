"""Measures dagc beside llc-22, and prints Markdown tables. See docs/benchmark.md."""

import argparse
import dataclasses
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Sequence

from tests.benchmark import debug_info, editing, incremental, offload, plot, previews
from tests.benchmark.corpus import PROGRAMS, Module, Store, Variant
from tests.benchmark.measures import Bench, Refused, Wrong
from tests.benchmark.shapes import SHAPES
from tests.benchmark.table import Row, Table
from tests.harness.product import ROOT, Daemon, build_product

WRONG = "WRONG"
SMALL_FILE = ROOT / "examples/gcd.ll"
SMALL_FILE_REPEATS = 10
CPUS = ["x86-64", "x86-64-v3"]


@dataclasses.dataclass(frozen=True)
class Measure:
    title: str
    row: Callable[[Bench, Module], Row]
    runs_program: bool = False


def _compile_text(bench: Bench, module: Module) -> Row:
    return bench.compile_time(bench.store.as_text(module))


OF_PROGRAMS = {
    "check": Measure("Output beside that of llc's build", Bench.check, runs_program=True),
    "compile": Measure("Compile time from bitcode, ms", Bench.compile_time),
    "text": Measure("Compile time from text, ms", _compile_text),
    "stages": Measure("Time by stage, ms", Bench.stages),
    "memory": Measure("Peak memory, MiB", Bench.memory),
    "run": Measure("Run time, ms", Bench.run_time, runs_program=True),
    "size": Measure("Code size, bytes", Bench.code_size),
    "recompile": Measure("Compile time with caches, ms", incremental.recompile_time),
    "farm": Measure("Compile time through HAProxy and TLS, ms", offload.through_farm),
    "previews": Measure("Previews", previews.measure),
    "coverage": Measure("Variable coverage, percent of bytes in scope", debug_info.coverage),
    "values": Measure("Values that gdb prints", debug_info.values, runs_program=True),
}
NEED_DEBUG_INFO = {"coverage", "values"}


def _tabulate(title: str, modules: Sequence[Module], row: Callable[[Module], Row]) -> Table:
    table = Table(title, held_out=[module.name for module in modules if module.held_out])
    for module in modules:
        try:
            table.rows[module.name] = row(module)
        except Refused as reason:
            table.failures[module.name] = f"refused: {reason}"
        except Wrong as reason:
            table.failures[module.name] = f"{WRONG}: {reason}"
        except subprocess.CalledProcessError as error:
            table.failures[module.name] = f"{error.cmd[0]} exited with status {error.returncode}"
    return table


def _small_file(bench: Bench) -> Table:
    return _tabulate(
        "Compile time of a 20-line file, ms",
        [Module(SMALL_FILE.name, SMALL_FILE)],
        lambda module: bench.compile_time(module, SMALL_FILE_REPEATS),
    )


def _libdevice(bench: Bench) -> Table:
    title = "Compile time for NVPTX, ms"
    ptxas = shutil.which("ptxas") or "/usr/local/cuda/bin/ptxas"
    path = Path(ptxas).resolve().parents[1] / "nvvm/libdevice/libdevice.10.bc"
    if not path.exists():
        return Table(title, failures={"libdevice": f"skipped: there is no {path}"})
    flags = ("-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_80")
    return _tabulate(title, [Module("libdevice", path, flags=flags)], bench.compile_time)


def _shapes(bench: Bench) -> Table:
    def assemble(name: str, lines: Iterator[str]) -> Module:
        source = bench.scratch / "shape.ll"
        source.write_text("\n".join(lines) + "\n")
        return Module(name, bench.store.run("shape.bc", "llvm-as-22", source))

    small, large = [], {}
    for shape, size in SHAPES:
        name = f"{shape.__name__.replace('_', ' ')}, {size // 10}"
        small.append(assemble(name, shape(size // 10)))
        large[name] = assemble(name, shape(size))
    title = "One huge function, and the same at 10x the size"
    return _tabulate(title, small, lambda module: bench.growth(module, large[module.name]))


OF_OWN_INPUT = {
    "small": _small_file,
    "launcher": offload.through_launcher,
    "nvptx": _libdevice,
    "shapes": _shapes,
    "edit": editing.measure,
}


def _names(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {', '.join(choices)}")
        return text.split(",")

    return parse


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.benchmark", description=__doc__)
    add = parser.add_argument
    measures = [*OF_PROGRAMS, *OF_OWN_INPUT]
    programs = [*(program.name for program in PROGRAMS), "tuned", "held-out"]
    add("--measures", type=_names(measures), help=f"of {', '.join(measures)}")
    add("--programs", type=_names(programs), help=f"of {', '.join(programs)}")
    add("--folder", type=Path, help="measure this folder's .bc files instead of the programs")
    add("--cpus", type=lambda text: text.split(","), default=CPUS, help="clang's -march values")
    add("-O", dest="level", type=int, choices=range(4), default=2, help="clang's level")
    add("-g", dest="debug_info", action="store_true", help="build the programs with debug info")
    add("--repeats", type=int, default=3, help="take the fastest of so many runs")
    add("--reuse-llc", action="store_true", help="take llc's compile times from an earlier run")
    add("--verify", action="store_true", help="pass --verify where the output is checked")
    add("--store", type=Path, default=ROOT / ".cache/benchmark", help="where built files are kept")
    add("--json", type=Path, help="also write the tables to this file")
    add("--plot", type=Path, help="draw compile time against run time in this SVG file")
    arguments = parser.parse_args()
    if arguments.measures is None:
        picked = arguments.programs or arguments.folder
        left_out = {"check", *(() if arguments.debug_info else NEED_DEBUG_INFO)}
        arguments.measures = [m for m in (OF_PROGRAMS if picked else measures) if m not in left_out]
    if NEED_DEBUG_INFO & set(arguments.measures) and not (arguments.debug_info or arguments.folder):
        parser.error("the measures coverage and values need -g")
    if arguments.repeats < 1:
        parser.error("--repeats must be above 0")
    if arguments.folder and not any(arguments.folder.glob("*.bc")):
        parser.error(f"there are no .bc files in {arguments.folder}")
    if arguments.plot and (arguments.folder or not {"compile", "run"} <= set(arguments.measures)):
        parser.error("--plot needs the measures compile and run, of the programs")
    return arguments


def _corpora(arguments: argparse.Namespace, store: Store) -> Iterator[tuple[str, list[Module]]]:
    if arguments.folder:
        paths = sorted(arguments.folder.absolute().glob("*.bc"))
        yield str(arguments.folder), [Module(path.stem, path) for path in paths]
        return
    wanted = set(arguments.programs or ["tuned", "held-out"])
    programs = [p for p in PROGRAMS if wanted & {p.name, "held-out" if p.held_out else "tuned"}]
    for cpu in arguments.cpus:
        variant = Variant(arguments.level, cpu, arguments.debug_info)
        modules = []
        for program in programs:
            if module := store.module(program, variant):
                modules.append(module)
            else:
                print(f"Skipped {program.name}: there is no rustc.\n")
        yield str(variant), modules


def _tables(arguments: argparse.Namespace, bench: Bench) -> Iterator[tuple[str, Table]]:
    measures = {name: OF_PROGRAMS[name] for name in arguments.measures if name in OF_PROGRAMS}
    for label, corpus in _corpora(arguments, bench.store) if measures else []:
        for name, measure in measures.items():
            if modules := [module for module in corpus if module.runs or not measure.runs_program]:
                title = f"{measure.title} ({label})"
                yield name, _tabulate(title, modules, lambda module: measure.row(bench, module))
    for name in arguments.measures:
        if name in OF_OWN_INPUT:
            yield name, OF_OWN_INPUT[name](bench)


def main() -> int:
    arguments = _parse_arguments()
    build_product()
    store = Store(arguments.store.absolute())
    tables: dict[str, list[Table]] = {}
    with Daemon("--time-limit=2m") as daemon, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            store, daemon, Path(scratch), arguments.repeats, arguments.reuse_llc, arguments.verify
        )
        for name, table in _tables(arguments, bench):
            print(table, flush=True)
            tables.setdefault(name, []).append(table)
    if arguments.json:
        arguments.json.write_text(json.dumps(tables, default=dataclasses.asdict, indent=1) + "\n")
    if arguments.plot:
        arguments.plot.write_text(plot.draw(tables["compile"][0], tables["run"][0]))
    reasons = [r for group in tables.values() for table in group for r in table.failures.values()]
    return int(any(reason.startswith(WRONG) for reason in reasons))


if __name__ == "__main__":
    sys.exit(main())
