"""Reads a program's --help, the one description of its commands and options."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Entry:
    """A command, option, variable or exit status: "--jobs=N", and what it means."""

    term: str
    text: str

    @property
    def name(self) -> str:
        return re.split("[ =]", self.term)[0]

    @property
    def value(self) -> str:
        return self.term[len(self.name):][1:]

    @property
    def spelling(self) -> str:
        """What comes before the value."""
        return self.name + "=" if self.term.startswith(self.name + "=") else self.name

    @property
    def choices(self) -> list[str]:
        return self.value.split("|") if re.fullmatch(r"[\w-]+(\|[\w-]+)+", self.value) else []


@dataclass
class Section:
    """What stands between blank lines."""

    heading: str = ""
    prose: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    def applies_to(self, command: str) -> bool:
        users = self.heading.partition("Options for ")[2]
        return not command or command in users.split(", ")


@dataclass
class Usage:
    name: str
    version: str
    synopsis: str
    sections: list[Section]

    @property
    def commands(self) -> list[Entry]:
        return [e for s in self.sections if s.heading == "Commands" for e in s.entries]

    def options(self, command: str = "") -> list[Entry]:
        """Those of one command, or all."""
        entries = [e for s in self.sections if s.applies_to(command) for e in s.entries]
        return list({e.name: e for e in entries if e.term.startswith("-")}.values())


def read_section(block: str) -> Section:
    section = Section()
    for line in block.splitlines():
        if line.startswith("    "):
            section.entries[-1].text = f"{section.entries[-1].text} {line.strip()}".strip()
        elif line.startswith("  "):
            term, _, text = line.strip().partition("  ")
            section.entries.append(Entry(term, text.strip()))
        elif line.endswith(":"):
            section.heading = line[:-1]
        else:
            section.prose.append(line)
    return section


def read_usage(program: Path) -> Usage:
    version = subprocess.check_output([program, "--version"], text=True).split()[1]
    first_line, _, rest = subprocess.check_output([program, "--help"], text=True).partition("\n")
    synopsis = first_line.removeprefix(f"Usage: {program.name} ")
    return Usage(program.name, version, synopsis, [read_section(b) for b in rest.split("\n\n")])
