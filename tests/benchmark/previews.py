"""Times previews, and checks them against the object that `dagc emit` writes."""

import base64
import json
import subprocess
from pathlib import Path
from typing import Any

from tests.benchmark.corpus import Module
from tests.benchmark.measures import Bench, Wrong
from tests.benchmark.table import Row


def code_in_object(path: Path) -> dict[str, bytes]:
    """Each function's bytes, by name."""
    command = ["llvm-readobj-22", "--elf-output-style=JSON", "--sections", "--symbols", str(path)]
    (report,) = json.loads(subprocess.check_output(command))
    starts = [entry["Section"]["Offset"] for entry in report["Sections"]]
    data = path.read_bytes()
    code = {}
    for entry in report["Symbols"]:
        symbol = entry["Symbol"]
        if symbol["Type"]["Name"] == "Function" and symbol["Section"]["Value"] != 0:
            start = starts[symbol["Section"]["Value"]] + symbol["Value"]
            end = start + symbol["Size"]
            code[symbol["Name"]["Name"]] = data[start:end]
    return code


def wrong_lines(preview: Any, code: bytes) -> list[str]:
    """The lines whose offset or bytes are not those of `code`."""
    wrong, start = [], 0
    for line in preview["lines"]:
        shown = base64.b64decode(line["encoding"])
        end = start + len(shown)
        actual = code[start:end]
        # The assembler fills in the distance to a symbol of the same section.
        names_symbol = any(name["kind"] == "SYMBOL" for name in line["references"])
        if names_symbol and shown.endswith(bytes(4)):
            actual = actual[:-4] + bytes(4)
        if line["offset"] != start or shown != actual:
            wrong.append(line["text"])
        start = end
    return wrong if start == len(code) else [*wrong, f"{start} bytes, not {len(code)}"]


def measure(bench: Bench, module: Module) -> Row:
    def preview(*flags: str) -> Any:
        return bench.daemon.json("preview", *module.flags, "--no-cache", *flags, module.path)

    def microseconds(answer: Any) -> float:
        times = answer["summary"]["stage_times"]
        return 1000 * float(sum(time["milliseconds"] for time in times if time["stage"] != "read"))

    bench.emit(module)
    code = code_in_object(bench.output)
    whole = preview("--jobs=1")
    functions = whole["functions"]
    # A private function has no symbol to find its code by.
    for function in (function for function in functions if function["name"] in code):
        if wrong := wrong_lines(function, code[function["name"]]):
            raise Wrong(f"the preview of {function['name']} differs at '{wrong[0]}'")

    lines = [line for function in functions for line in function["lines"]]
    plain = [line for line in lines if line["kind"] == "INSTRUCTION" and line["role"] != "FRAME"]
    median = sorted(functions, key=lambda function: len(function["lines"]))[len(functions) // 2]
    alone = [microseconds(preview(f"--function={median['name']}")) for _ in range(bench.repeats)]
    return {
        "functions": len(functions),
        "median lines": len(median["lines"]),
        "median function, µs": min(alone),
        "µs a line": microseconds(whole) / len(lines),
        "% with an IR line": 100 * sum("ir" in line for line in plain) / len(plain),
    }
