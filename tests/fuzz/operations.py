"""Runs single operations at odd, wide and vector types, compiled by dagc and by llc.

Both are called from a driver that llc compiles, so this also checks how values are passed.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path

from tests.fuzz import campaign
from tests.fuzz.campaign import Failed, Skipped
from tests.fuzz.operation_cases import Case, Type, random_case, random_lane
from tests.harness.product import Daemon

RUNS = 24
DRIVER_START = r"""
@format = constant [8 x i8] c"%d %lx\0A\00"
declare i32 @printf(ptr, ...)
define i64 @hash(i64 %seed, ptr %bytes, i64 %size) {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %before = phi i64 [ %seed, %start ], [ %after, %loop ]
  %address = getelementptr i8, ptr %bytes, i64 %i
  %byte = load i8, ptr %address
  %word = zext i8 %byte to i64
  %mixed = xor i64 %before, %word
  %after = mul i64 %mixed, 1099511628211
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %size
  br i1 %more, label %loop, label %end
end:
  ret i64 %after
}
"""


def _inputs(rng: random.Random, kind: Type) -> str:
    """A value for each run, packed."""
    lanes = [random_lane(rng, kind) for _ in range(RUNS * kind.count)]
    data = b"".join(lane.to_bytes(kind.bits // 8, "little") for lane in lanes)
    return f'[{len(data)} x i8] c"' + "".join(f"\\{byte:02x}" for byte in data) + '"'


def _caller(rng: random.Random, index: int, case: Case) -> str:
    """A function that prints a hash of the case's results."""
    lines = []
    arguments = []
    body = ""
    for i, kind in enumerate(case.inputs):
        lines.append(f"@in{index}.{i} = constant {_inputs(rng, kind)}")
        body += f"  %p{i} = getelementptr [{kind.bytes} x i8], ptr @in{index}.{i}, i64 %run\n"
        body += f"  %v{i} = load {kind}, ptr %p{i}, align 1\n"
        arguments.append(f"{kind} %v{i}" if case.by_value else f"ptr %p{i}")
    if case.by_value:
        body += f"  %r = call {case.output} @case{index}({', '.join(arguments)})\n"
        body += f"  store {case.output} %r, ptr %out, align 1\n"
    else:
        body += f"  call void @case{index}({', '.join([*arguments, 'ptr %out'])})\n"
    # The hash covers a few bytes too many, which no store may touch.
    size = case.output.bytes + 4
    return "\n".join(lines) + f"""
declare {case.signature(f"case{index}")}
define void @run{index}() {{
start:
  %out = alloca [{size} x i8]
  store [{size} x i8] zeroinitializer, ptr %out
  br label %loop
loop:
  %run = phi i64 [ 0, %start ], [ %next, %loop ]
  %before = phi i64 [ 1, %start ], [ %after, %loop ]
{body}  %after = call i64 @hash(i64 %before, ptr %out, i64 {size})
  %next = add i64 %run, 1
  %more = icmp ult i64 %next, {RUNS}
  br i1 %more, label %loop, label %end
end:
  call i32 (ptr, ...) @printf(ptr @format, i32 {index}, i64 %after)
  ret void
}}
"""


def _write_modules(seed: int, count: int, folder: Path) -> list[Case]:
    rng = random.Random(seed)
    cases = [random_case(rng) for _ in range(count)]
    (folder / "case.ll").write_text("".join(c.define(f"case{i}") for i, c in enumerate(cases)))
    calls = "".join(f"  call void @run{i}()\n" for i in range(count))
    callers = "".join(_caller(rng, i, case) for i, case in enumerate(cases))
    main = f"define i32 @main() {{\n{calls}  ret i32 0\n}}\n"
    (folder / "driver.ll").write_text(DRIVER_START + callers + main)
    return cases


def _hashes(name: str, folder: Path) -> list[bytes]:
    """The lines printed; too few if the program dies."""
    link = ["clang-22", "-fuse-ld=lld", "driver.o", f"{name}.o", "bfloat.o", "-lm", "-o", name]
    subprocess.run(link, cwd=folder, check=True, capture_output=True)
    command = ["stdbuf", "-oL", f"./{name}"]
    return subprocess.run(command, cwd=folder, capture_output=True, timeout=60).stdout.splitlines()


def _llc(folder: Path, source: str | Path, name: str, *flags: str) -> None:
    command = ["llc-22", "-filetype=obj", *flags, source, "-o", f"{name}.o"]
    if subprocess.run(command, cwd=folder, capture_output=True).returncode != 0:
        raise Skipped


def _second_opinion(folder: Path, *flags: str) -> list[bytes]:
    """llc has faults of its own, most of which go away lane by lane and without fast paths."""
    subprocess.run(["opt-22", "-passes=scalarizer", "case.ll", "-o", "lanes.bc"], cwd=folder)
    _llc(folder, "lanes.bc", "lanes", *flags, "-O0", "-mattr=-avx512bf16")
    return _hashes("lanes", folder)


def _case(arguments: argparse.Namespace, daemon: Daemon, seed: int, folder: Path) -> None:
    cases = _write_modules(seed, arguments.size, folder)
    flags = ["-relocation-model=pic", f"-mcpu={arguments.march[seed % len(arguments.march)]}"]
    _llc(folder, Path(__file__).with_name("bfloat.ll"), "bfloat", *flags)
    _llc(folder, "driver.ll", "driver", *flags)
    _llc(folder, "case.ll", "llc", *flags)
    expected = _hashes("llc", folder)
    if len(expected) != len(cases):
        raise Skipped
    campaign.emit_object(daemon, folder / "case.ll", *flags)
    try:
        actual = _hashes("case", folder)
    except subprocess.SubprocessError as error:
        raise Failed(f"{flags[1]}: it does not link or finish") from error
    disputed = [i for i, line in enumerate(actual) if line != expected[i]]
    second = _second_opinion(folder, *flags) if disputed else []
    faults = [f"case{i} ({cases[i].name})" for i in disputed if actual[i] not in second]
    if len(actual) < len(cases):
        faults.append(f"case{len(actual)} ({cases[len(actual)].name}), which dies")
    if faults:
        raise Failed(f"{flags[1]}: llc's build disagrees with {', '.join(faults)}")


def main() -> int:
    parser = campaign.parser("operations", __doc__, count=200)
    parser.add_argument("--size", type=int, default=40, help="operations in each module")
    arguments = parser.parse_args()
    return campaign.run(arguments, lambda *case: _case(arguments, *case))


if __name__ == "__main__":
    sys.exit(main())
