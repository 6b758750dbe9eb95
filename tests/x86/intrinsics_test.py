#!/usr/bin/env python3
"""Runs every row of the table of intrinsics on random data, compiled by dagd and by llc.

Usage: intrinsics_test.py COMPILER TABLE... [--seed=N]

Each intrinsic is compiled with only the features that its row names, and with AVX-512 as well. One
that this CPU lacks, or that works on the system's state, is only assembled.
"""

import argparse
import dataclasses
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HEADERS = "/usr/include/llvm-22"
ROW = re.compile(r'^\{"(.*?)", "(.*?)", (\w+), "(.*?)"', re.MULTILINE)
AVX512 = ["avx512f", "avx512vl", "avx512bw", "avx512dq"]
SYSTEM = re.compile(
    r"^(rd|wr|x|fx|cl|u|wb|int|inc|tpause|serialize|movdir|direct)|mxcsr|sse3\.m|vzero"
)
ROUNDS = re.compile(r"add|sub|mul|div|sqrt|scalef|itofp|cvt(?!t|ps2pd|ss2sd|ph2ps)")
PACKED = re.compile(r"\*|gather|scatter|128$|pd2ps$")
SCALARS = {"f32": "float", "f64": "double", "ptr": "ptr"}


@dataclasses.dataclass
class Intrinsic:
    name: str
    features: list[str]
    letters: str
    results: list[str]
    operands: list[str]


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} exits with {result.returncode}\n{result.stderr[-3000:]}")
    return result.stdout


def signatures() -> dict[str, tuple[list[str], list[str]]]:
    """The types of each llvm.x86 intrinsic's results and operands."""
    source = f"{HEADERS}/llvm/IR/Intrinsics.td"
    records = json.loads(run("llvm-tblgen-22", f"-I{HEADERS}", "--dump-json", source))

    def types(entries: list[dict[str, str]]) -> list[str]:
        names = [entry["def"].removeprefix("llvm_").removesuffix("_ty") for entry in entries]
        return [name.replace("float", "f32").replace("double", "f64") for name in names]

    return {
        key.removeprefix("int_x86_").replace("_", "."): (
            types(record["RetTypes"]),
            types(record["ParamTypes"]),
        )
        for key, record in records.items()
        if key.startswith("int_x86_")
    }


def overloads(pattern: str) -> Iterator[tuple[str, list[str], list[str]]]:
    elements = re.findall(r"v\*(\w+)", pattern)
    widest = max(int(element[1:]) for element in elements)
    # Conversions only round by an operand at 512 bits.
    for bits in [512] if len(elements) == 2 else [128, 256, 512]:
        lanes = bits // widest
        result, operand = f"v{lanes}{elements[0]}", f"v{lanes}{elements[-1]}"
        rest = ["i32"] if len(elements) == 2 else [operand, f"v{lanes}i1"]
        yield pattern.replace("*", str(lanes)), [result], [operand, *rest]


def read_table(paths: list[Path]) -> Iterator[Intrinsic]:
    known = signatures()
    for pattern, needed, opcode, letters in ROW.findall("".join(p.read_text() for p in paths)):
        if "v*" in pattern:
            forms = list(overloads(pattern))
        else:
            names = dict.fromkeys(pattern.replace("*", bits) for bits in ["128", "256", "512"])
            forms = [(name, *known[name]) for name in names if name in known]
        assert forms, f"LLVM has no {pattern}"
        for name, results, operands in forms:
            features = needed.split()
            bits = max(map(size_of, results + operands), default=0)
            if "Z" in opcode and "avx512" in needed and bits < 512 and PACKED.search(pattern):
                features.append("avx512vl")
            if "gfni" in features and bits > 128:
                features.append("avx" if bits == 256 else "avx512bw")
            yield Intrinsic(name, features, letters, results, operands)


def split(kind: str) -> tuple[int, str]:
    """The lanes, or 0 for a scalar, and the element."""
    vector = re.fullmatch(r"v(\d+)(\w+)", kind)
    return (int(vector[1]), vector[2]) if vector else (0, kind)


def size_of(kind: str) -> int:
    lanes, element = split(kind)
    return lanes * int(element[1:]) if lanes else 0


def ir(kind: str) -> str:
    lanes, element = split(kind)
    text = SCALARS.get(element, element)
    return f"<{lanes} x {text}>" if lanes else text


def immediate(rng: random.Random, intrinsic: Intrinsic, letter: str) -> int:
    name = intrinsic.name
    if letter == "R":
        return rng.choice([4, 8, 9, 10, 11] if ROUNDS.search(name) else [4, 8])
    if letter == "s":
        return rng.choice([1, 2, 4, 8])
    if re.search(r"\.cmp\.|vcomi", name):
        return rng.randrange(8 if name.startswith("sse") else 32)
    return rng.randrange(16 if re.search("round|getmant|range", name) else 128)


def operand(rng: random.Random, intrinsic: Intrinsic, index: int, lines: list[str]) -> str:
    """Makes an operand: a constant, or a load that may or may not be folded."""
    kind, letter = intrinsic.operands[index], intrinsic.letters[index]
    lanes, element = split(kind)
    if letter in "iRs":
        return str(immediate(rng, intrinsic, letter))
    if kind == "ptr":
        return "%memory"
    if letter in "kKZonC" and rng.random() < 0.3:
        constants = {"o": "zeroinitializer", "C": "0", "n": str(rng.choice([0, 1, 7, 33, 300]))}
        return constants.get(letter, "splat (i1 true)" if lanes else "-1")
    is_count = letter in "nvad" or (re.search(r"\.ps[lr][la]", intrinsic.name) and index == 1)
    area = "%small" if is_count else {"f32": "%floats", "f64": "%doubles"}.get(element, "%bytes")
    name = f"%x{index}"
    lines.append(f"{name}.at = getelementptr i8, ptr {area}, i64 {64 * index}")
    load = rng.choice(["load", "load", "load volatile"])
    if element == "i1":
        lines.append(f"{name}.bits = load i{max(lanes, 8)}, ptr {name}.at")
        lines.append(f"{name}.all = bitcast i{max(lanes, 8)} {name}.bits to <{max(lanes, 8)} x i1>")
        first = ", ".join(f"i32 {lane}" for lane in range(lanes))
        whole = f"<{max(lanes, 8)} x i1>"
        mask = f"<{lanes} x i32> <{first}>"
        lines.append(f"{name} = shufflevector {whole} {name}.all, {whole} poison, {mask}")
    else:
        lines.append(f"{name} = {load} {ir(kind)}, ptr {name}.at, align {rng.choice([1, 64])}")
    if letter == "v":
        lines.append(f"{name}.low = and {ir(kind)} {name}, splat ({element} 15)")
        lines.append(f"{name}.near = sub {ir(kind)} {name}.low, splat ({element} 8)")
        return f"{name}.near"
    return name


def define(rng: random.Random, intrinsic: Intrinsic, name: str, features: list[str]) -> str:
    lines: list[str] = []
    operands = ", ".join(
        f"{ir(kind)} {operand(rng, intrinsic, index, lines)}"
        for index, kind in enumerate(intrinsic.operands)
    )
    types = [ir(kind) for kind in intrinsic.results]
    result = "{" + ", ".join(types) + "}" if len(types) > 1 else "".join(types)
    call = f"call {result or 'void'} @llvm.x86.{intrinsic.name}({operands})"
    lines.append(f"%result = {call}" if result else call)
    if result.endswith("x i1>"):
        wide = result.replace("i1>", "i8>")
        lines += [f"%wide = zext {result} %result to {wide}", f"store {wide} %wide, ptr %memory"]
    elif result:
        lines.append(f"store {result} %result, ptr %memory")
    body = "".join(f"  {line}\n" for line in lines)
    enabled = ",".join(f"+{feature}" for feature in features)
    return (
        f"define void @{name}(ptr %memory, ptr %bytes, ptr %small, ptr %floats, ptr %doubles) "
        f'"target-features"="{enabled}" {{\n{body}  ret void\n}}\n'
    )


def host_features() -> set[str]:
    report = subprocess.run(
        ["clang-22", "-march=native", "-###", "-xc", "-c", "/dev/null"],
        capture_output=True,
        text=True,
        check=True,
    )
    return set(re.findall(r'"\+([\w.-]+)"', report.stderr))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler")
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the files")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    host = host_features()
    functions: list[str] = []
    cases = []
    for intrinsic in read_table(arguments.tables):
        for features in [intrinsic.features, intrinsic.features + AVX512]:
            name = f"case{len(functions)}"
            functions.append(define(rng, intrinsic, f"SIDE_{name}", features))
            if host.issuperset(features) and not SYSTEM.search(intrinsic.name):
                cases.append(f'CASE({name}, "{intrinsic.name}")\n')

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        (folder / "cases.inc").write_text("".join(cases))
        for side, compiler in [("ours", [arguments.compiler, "--verify"]), ("theirs", ["llc-22"])]:
            source = folder / f"{side}.ll"
            source.write_text("".join(functions).replace("SIDE", side))
            options = ["-filetype=obj", "-relocation-model=pic"]
            run(*compiler, source, *options, "-o", source.with_suffix(".o"))
        run(arguments.compiler, folder / "ours.ll", "-o", folder / "ours.s")
        run("llvm-mc-22", "-filetype=obj", folder / "ours.s", "-o", folder / "assembled.o")
        driver = Path(__file__).resolve().with_name("intrinsics_driver.c")
        objects = [folder / "ours.o", folder / "theirs.o"]
        run("clang-22", f"-I{folder}", driver, *objects, "-o", folder / "driver")
        run(folder / "driver")
    print(f"{len(functions)} functions compile, and the {len(cases)} that can run agree with llc's")
    return 0


if __name__ == "__main__":
    sys.exit(main())
