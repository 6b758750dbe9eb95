"""Runs inside gdb: prints the variables of each frame, the first times that each function starts.

Builds of one module make the same calls in the same order, so their lines can be compared."""

import json
import os
from pathlib import Path
from typing import Any, Iterator

import gdb  # type: ignore

STOPS_FOR_EACH_FUNCTION = 2
MAX_FRAMES = 8
MAX_MEMBERS = 8
NUMBERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM)
SCRATCH_REGISTERS = ["rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"]
# Addresses differ between builds, also those that are kept as numbers.
ADDRESSES = range(1 << 40, 1 << 47)


def _numbers(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, str]]:
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_STRUCT and depth < 2:
        for field in kind.fields()[:MAX_MEMBERS]:
            if field.name and hasattr(field, "bitpos"):
                yield from _numbers(f"{name}.{field.name}", value[field], depth + 1)
    elif kind.code == gdb.TYPE_CODE_FLT and not value.is_optimized_out:
        yield name, str(value)
    elif kind.code in NUMBERS and not value.is_optimized_out and int(value) not in ADDRESSES:
        yield name, str(int(value))


def _variables(frame: Any) -> Iterator[tuple[str, str]]:
    block = frame.block()
    while block is not None:
        for symbol in block:
            if not symbol.needs_frame:
                continue
            try:
                value = symbol.value(frame)
                # Much of a struct in memory may not have been given a value yet.
                if value.address is None or value.type.strip_typedefs().code in NUMBERS:
                    yield from _numbers(f"{symbol.name}:{symbol.line}", value)
            except (gdb.error, ValueError):
                continue
        block = None if block.function else block.superblock


def _callers_values(stop: str) -> dict[str, str]:
    found = {}
    frame = gdb.newest_frame()
    while frame.type() == gdb.INLINE_FRAME:
        frame = frame.older()
    callers: list[str] = []
    while len(callers) < MAX_FRAMES and (frame := frame.older()) and frame.function():
        # A build may have made a tail call where the other has not; then the keys differ.
        callers.append(f"{frame.name()}:{frame.find_sal().line}")
        for name, text in _variables(frame):
            found[f"{stop} < {' < '.join(callers)}: {name}"] = text
    return found


def _record(stop: str) -> dict[str, str]:
    """A value that is read from a register which the call may overwrite cannot be trusted."""
    found = _callers_values(stop)
    saved = {name: int(gdb.parse_and_eval(f"(long)${name}")) for name in SCRATCH_REGISTERS}
    for flipped in (0x55, 0):
        for name, number in saved.items():
            gdb.execute(f"set ${name} = {number ^ flipped}")
        if flipped:
            changed = _callers_values(stop)
    return {key: text if changed.get(key) == text else "stale" for key, text in found.items()}


def main() -> None:
    # It has each function's offset, and gets the values.
    exchange = Path(os.environ["EXCHANGE"])
    functions = json.loads(exchange.read_text())
    gdb.execute("starti >/dev/null", to_string=True)
    base = int(gdb.parse_and_eval("(long)&_start")) - functions["_start"]
    names = {base + offset: name for name, offset in functions.items()}
    points = {address: gdb.Breakpoint(f"*{address}", internal=True) for address in names}
    found: dict[str, str] = {}
    while gdb.execute("continue", to_string=True) is not None and gdb.selected_inferior().pid:
        address = gdb.newest_frame().pc()
        found |= _record(f"{names[address]}#{points[address].hit_count}")
        if points[address].hit_count == STOPS_FOR_EACH_FUNCTION:
            points[address].delete()
    exchange.write_text(json.dumps(found))


main()
