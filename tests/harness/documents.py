"""A client of the Documents service. grpcurl carries its messages, as JSON."""

import base64
import json
import subprocess
from typing import Any

from tests.harness.product import ROOT, Daemon

Message = dict[str, Any]

MAX_MESSAGE_BYTES = 1 << 30


def encode(content: bytes | str) -> str:
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def change(start: tuple[int, int], end: tuple[int, int], content: str) -> Message:
    """Replaces a range, whose ends are each a line and a character, from 0."""
    positions = [{"line": line, "character": character} for line, character in (start, end)]
    return {"range": {"start": positions[0], "end": positions[1]}, "content": encode(content)}


def grpcurl(daemon: Daemon, method: str) -> list[str]:
    """The command for one call. With reflection, grpcurl would keep a second one open."""
    command = ["grpcurl", "-plaintext", "-emit-defaults", f"-max-msg-sz={MAX_MESSAGE_BYTES}"]
    command += [f"-import-path={ROOT}", "-proto=proto/documents.proto"]
    return [*command, "-d", "@", daemon.address, f"dagd.v1.{method}"]


class Session:
    """One call. Its methods act on the document `name`."""

    def __init__(self, daemon: Daemon, name: str = "a.ll") -> None:
        command = grpcurl(daemon, "Documents/Session")
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert self.process.stdin is not None and self.process.stdout is not None
        self._requests, self._events = self.process.stdin, self.process.stdout
        self.name = name
        self.version = 0
        self.pushed: list[Message] = []
        self._last_id = 0

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def send(self, **request: object) -> None:
        print(json.dumps({"document": self.name} | request), file=self._requests, flush=True)

    def receive(self) -> Message:
        lines = []
        for line in self._events:
            lines.append(line)
            if line == "}\n":
                event: Message = json.loads("".join(lines))
                return event
        raise EOFError("the call has ended")

    def ask(self, **request: object) -> Message:
        """The answer. Whatever is pushed before it goes to `pushed`."""
        self._last_id += 1
        self.send(id=self._last_id, **request)
        while int((event := self.receive())["id"]) != self._last_id:
            self.pushed.append(event)
        return event

    def open(self, content: bytes | str, **fields: object) -> Message:
        return self.ask(open={"content": encode(content), "version": self.version} | fields)

    def edit(self, *changes: Message) -> None:
        self.version += 1
        self.send(edit={"version": self.version, "changes": changes})

    def replace(self, content: bytes | str) -> None:
        self.edit({"content": encode(content)})

    def settle(self) -> tuple[list[Message], list[Message]]:
        """Waits for the latest version's diagnostics. Returns them and the previews until then."""
        previews = []
        while True:
            event = self.pushed.pop(0) if self.pushed else self.receive()
            if "failure" in event:
                raise RuntimeError(event["failure"])
            if "preview" in event:
                previews.append(event["preview"])
            if "diagnostics" in event and int(event["version"]) == self.version:
                return event["diagnostics"]["problems"], previews

    def preview(self, **selector: object) -> Message:
        preview: Message = self.ask(get_preview={"function": selector})["preview"]
        return preview
