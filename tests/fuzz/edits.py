"""Edits an open document at random, and compares all that comes back with cold compiles."""

import argparse
import base64
import collections
import json
import random
import re
import subprocess
import sys
from pathlib import Path
from typing import Callable

from tests.harness.documents import Message, Session, change, grpcurl
from tests.harness.product import Daemon, build_product, first_line

DEFAULT_INPUT = Path(__file__).with_suffix(".c")
MEBIBYTE = 1 << 20

Rewrite = Callable[[re.Match[str], random.Random], str]


def _toggle(word: str) -> Rewrite:
    """Keeps the first group, and puts `word` after it unless the second group has matched."""
    return lambda match, _: match[1] + ("" if match[2] else word)


def _one_of(*words: str) -> Rewrite:
    return lambda match, generator: match[1] + generator.choice(words)


def _number(match: re.Match[str], generator: random.Random) -> str:
    return match[1] + str(generator.randrange(1, 100))


def _new_line(match: re.Match[str], generator: random.Random) -> str:
    name = f"new{generator.getrandbits(40)}"
    function = f"define i8 @{name}() {{\n  ret i8 {generator.randrange(100)}\n}}"
    return f"\n{generator.choice(['; note', f'@{name} = global i8 1', function])}{match[0]}"


# Each kind of edit has patterns, and what becomes of a match.
EDITS: dict[str, list[tuple[str, Rewrite]]] = {
    "body": [
        (r"(= (?:add|mul|and|or|xor|icmp) [^,\n<]*i(?:32|64) %[\w.]+, )-?\d+\b", _number),
        (r"(= )(?:add|sub|mul|xor|and|or)(?: nuw| nsw| disjoint)*(?= i)", _one_of("add", "xor")),
        (r"(= icmp )(?:eq|ne|[su][lg][te])", _one_of("eq", "ne", "slt", "ugt")),
        (r"(= load )(volatile )?(?!atomic)", _toggle("volatile ")),
    ],
    "signature": [
        (r"(\ndeclare (?:\w+ )*i(?:8|16|32) @\w+\(i(?:8|16|32) noundef)( inreg)?",
         _toggle(" inreg")),
        (r"(\n(?:declare|define) )(dso_local )?(?=(?:i\d+|void|ptr) @\w+\()",
         _toggle("dso_local ")),
        (r"(\ndeclare [^\n]* @\w+\(i8 noundef )(?:sign|zero)ext", _one_of("signext", "zeroext")),
        (r"(\ndeclare (?:dso_local )?void @\w+\()(i64, )?(?=ptr)", _toggle("i64, ")),
    ],
    "attribute": [
        (r"(\nattributes #\d+ = \{ )(cold )?", _toggle("cold ")),
        (r"(\nattributes #\d+ = \{ (?:cold )?)(optsize )?", _toggle("optsize ")),
        (r'("target-cpu"=)"[^"]*"', _one_of('"x86-64"', '"x86-64-v2"', '"x86-64-v3"')),
        (r'(\nattributes [^\n]*?)( "frame-pointer"="all")?(?= \})',
         _toggle(' "frame-pointer"="all"')),
    ],
    "global": [
        (r'(\n@[^\n]* c")[a-z]', _one_of(*"abcdefgh")),
        (r"(\n@[^\n]*(?:global|constant) [^\n]*?i(?:16|32) )\d+", _number),
        (r"(\n@[^\n]* )(?:global|constant)(?= )", _one_of("global", "constant")),
        (r"(\n@[\w.]+ = (?:external )?)(dso_local )?(?=local_|thread_|global)",
         _toggle("dso_local ")),
    ],
    "type": [
        (r"(\n%[\w.]+ = type \{ [^\n]*?)(, i64)?(?= \})", _toggle(", i64")),
        (r"(\n%[\w.]+ = type \{ )i\d+", _one_of("i8", "i32", "i64")),
    ],
    "line": [
        (r"\n(?=define )", _new_line),
        (r"(\n)(?:; note|@new.*|define i8 @new.*\n.*\n\})\n", _one_of("")),
    ],
    "fault": [
        (r"(\n  %[\w.]+ = )\w+", _one_of("frob", '"', "{", "")),
        (r"(\n  br label )%[\w.]+", _one_of("%nowhere")),
        (r"(\n)\}", _one_of("")),
    ],
}

# Each as dagc's flag and as fields of Options.
OPTIONS: list[list[tuple[str, Message]]] = [
    [(f"-O{level}", {"opt_level": level}) for level in (2, 0)],
    [("-filetype=obj", {"file_type": "OBJECT"}), ("-filetype=asm", {})],
    [("-relocation-model=pic", {"relocation_model": "PIC"}), ("-relocation-model=static", {})],
    [("-x86-asm-syntax=att", {}), ("-x86-asm-syntax=intel", {"asm_syntax": "INTEL"})],
    [("-mcpu=x86-64", {"cpu": "x86-64"}), ("-function-sections", {"function_sections": True})],
]


class Mismatch(Exception):
    """The document has given something else than a cold compile."""


def _expect(holds: bool, what: str) -> None:
    if not holds:
        raise Mismatch(what)


def _position(text: str, offset: int) -> tuple[int, int]:
    line_start = text.rfind("\n", 0, offset) + 1
    return text.count("\n", 0, offset), len(text[line_start:offset].encode())


def _comparable(preview: Message) -> Message:
    """Without what depends on earlier previews: the hit and the names of labels."""
    numbers: dict[str, int] = {}

    def rename(label: re.Match[str]) -> str:
        return f".L{numbers.setdefault(label[0], len(numbers))}"

    code: Message = json.loads(re.sub(r"\.L\d\w*", rename, json.dumps(preview)))
    return code | {"cacheHit": False}


def resident_bytes(daemon: Daemon) -> int:
    pids = [daemon.process.pid, *daemon.json("stats")["worker_pids"]]
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in pids]
    return sum(int(status.partition("RssAnon:")[2].split()[0]) * 1024 for status in statuses)


class Editor:
    def __init__(self, daemon: Daemon, session: Session, text: str, seed: int) -> None:
        self.daemon, self.session, self.text = daemon, session, text
        self.generator = random.Random(seed)
        self.options = [choices[0] for choices in OPTIONS]
        self.counts: collections.Counter[str] = collections.Counter()
        session.open(text, options=self._fields())
        _expect(self._compare(0), "the input is valid")

    def edit(self) -> None:
        kind = self.generator.choice([*EDITS, "body", "option"])
        if kind == "option":
            index = self.generator.randrange(len(OPTIONS))
            self.options[index] = self.generator.choice(OPTIONS[index])
            self.session.send(configure={"options": self._fields()})
            _expect(self._compare(0), "the options are valid")
        else:
            pattern, rewrite = self.generator.choice(EDITS[kind])
            matches = list(re.finditer(pattern, self.text))
            match = self.generator.choice(matches) if matches else None
            if match is None or (new := rewrite(match, self.generator)) == match[0]:
                return self.edit()
            self._replace(match.start(), match[0], new)
            if not self._compare(match.end()):
                self._replace(match.start(), new, match[0])
                _expect(self._compare(match.end()), "undoing a fault mends the document")
                kind = "fault"
        self.counts[kind] += 1

    def _fields(self) -> Message:
        return {name: value for _, fields in self.options for name, value in fields.items()}

    def _replace(self, start: int, old: str, new: str) -> None:
        ends = [_position(self.text, offset) for offset in (start, start + len(old))]
        self.text = self.text[:start] + new + self.text[start + len(old):]
        self.session.edit(change(ends[0], ends[1], new))

    def _compare(self, offset: int) -> bool:
        """Returns whether the document is valid."""
        problems, _ = self.session.settle()
        flags = [flag for flag, _ in self.options]
        cold = self.daemon.dagc("emit", "--no-cache", *flags, stdin=self.text.encode())
        _expect(bool(problems) == (cold.returncode != 0), f"{problems}, {first_line(cold.stderr)}")
        if problems:
            return False
        output = self.session.ask(get_output={})["output"]["data"]
        _expect(base64.b64decode(output) == cold.stdout, "the output")

        functions = list(re.finditer(r"\ndefine (?!available_)[^@]*@([\w.$]+)\(", self.text))
        edited = [match for match in functions if match.start() < offset][-1:]
        chosen = [*edited, self.generator.choice(functions)]
        for name in dict.fromkeys(match[1] for match in chosen):
            preview = self.session.preview(name=name)["preview"]
            _expect(_comparable(preview) == _comparable(self._cold_preview(name)), f"@{name}")
        return True

    def _cold_preview(self, name: str) -> Message:
        request = {"module": {"text": self.text}, "function": name, "options": self._fields()}
        output = subprocess.check_output(
            grpcurl(self.daemon, "Compiler/Preview"),
            input=json.dumps(request | {"execution": {"no_cache": True}}).encode(),
        )
        preview: Message = json.JSONDecoder().raw_decode(output.decode())[0]["functions"][0]
        return preview


def as_text(source: Path, *flags: str) -> str:
    if source.suffix == ".ll":
        return source.read_text()
    command = ["clang-22", "-O2", *flags, "-S", "-emit-llvm", "-o", "-", str(source)]
    return subprocess.check_output(command, text=True)


def run(text: str, edits: int, seed: int, budget: int) -> tuple[dict[str, int], list[int]]:
    """Returns the edits by kind, and the resident bytes after each fifth of them."""
    memory = []
    with Daemon("--jobs=2", f"--max-memory={budget}") as daemon, Session(daemon) as session:
        editor = Editor(daemon, session, text, seed)
        for number in range(1, edits + 1):
            try:
                editor.edit()
            except Mismatch as mismatch:
                raise Mismatch(f"seed {seed}, edit {number}: {mismatch}") from mismatch
            if number % max(edits // 5, 1) == 0:
                _expect(int(daemon.json("stats")["cache_bytes"]) <= budget, "the memory budget")
                memory.append(resident_bytes(daemon))
    return dict(editor.counts), memory


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz.edits", description=__doc__)
    add = parser.add_argument
    add("input", type=Path, nargs="?", default=DEFAULT_INPUT, help="a .ll, C or C++ file")
    add("--edits", type=int, default=1000, help="how many")
    add("--seed", type=int, default=1)
    add("--max-memory", type=int, default=2, help="the daemon's budget, in MiB")
    add("-g", dest="debug_info", action="store_true", help="compile the source with debug info")
    arguments = parser.parse_args()
    build_product()
    text = as_text(arguments.input, *["-g"] * arguments.debug_info)
    counts, memory = run(text, arguments.edits, arguments.seed, arguments.max_memory * MEBIBYTE)
    print(f"All {arguments.edits} edits gave what a cold compile gives: {counts}")
    print("Resident MiB after each fifth:", *(f"{size / MEBIBYTE:.1f}" for size in memory))
    return int(memory[-1] > 1.1 * memory[len(memory) // 2])


if __name__ == "__main__":
    sys.exit(main())
