"""Talks to `dagc lsp` as an editor does."""

import json
import subprocess
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Callable, Sequence

from tests.harness.product import Argument

TIMEOUT_SECONDS = 60
LANGUAGES = {".ll": "llvm", ".c": "c", ".h": "c", ".cc": "cpp", ".cu": "cuda-cpp"}

Place = tuple[int, int]  # A line and a UTF-16 column, from 0.


def position(place: Place) -> dict[str, int]:
    return {"line": place[0], "character": place[1]}


def text_of(preview: Any) -> str:
    return "\n".join(text for _, text, _ in preview["rows"])


class Editor:
    def __init__(self, command: Sequence[Argument], **options: Any) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )
        self.version = 0
        self._last_id = 0
        self._incoming: SimpleQueue[Any] = SimpleQueue()
        self._unread: list[Any] = []
        self._reader = threading.Thread(target=self._read)
        self._reader.start()
        self.capabilities = self.call("initialize", capabilities={})["result"]["capabilities"]
        self.notify("initialized")

    def __enter__(self) -> "Editor":
        return self

    def __exit__(self, *_: object) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        self._reader.join()
        self.process.__exit__(None, None, None)

    def _read(self) -> None:
        stream = self.process.stdout
        assert stream
        while header := stream.readline():
            stream.readline()
            self._incoming.put(json.loads(stream.read(int(header.split()[1]))))

    def write(self, body: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method: str, **params: Any) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode())

    def call(self, method: str, **params: Any) -> Any:
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.write(json.dumps(request).encode())
        return self._take(lambda message: message.get("id") == self._last_id)

    def _take(self, wanted: Callable[[Any], object]) -> Any:
        for index, message in enumerate(self._unread):
            if wanted(message):
                return self._unread.pop(index)
        while not wanted(message := self._incoming.get(timeout=TIMEOUT_SECONDS)):
            self._unread.append(message)
        return message

    def receive(self, method: str, wanted: Callable[[Any], object] = bool) -> Any:
        """The next such notification that is `wanted`. Those before it are dropped."""
        while not wanted(params := self._take(lambda m: m.get("method") == method)["params"]):
            pass
        return params

    def open(self, path: Path, text: str) -> None:
        self.version += 1
        document = {"uri": path.as_uri(), "languageId": LANGUAGES[path.suffix], "text": text}
        self.notify("textDocument/didOpen", textDocument=document | {"version": self.version})

    def edit(self, path: Path, start: Place, end: Place, text: str) -> None:
        self.version += 1
        self.notify(
            "textDocument/didChange",
            textDocument={"uri": path.as_uri(), "version": self.version},
            contentChanges=[
                {"range": {"start": position(start), "end": position(end)}, "text": text}
            ],
        )

    def close(self, path: Path) -> None:
        self.notify("textDocument/didClose", textDocument={"uri": path.as_uri()})

    def move(self, path: Path, place: Place) -> None:
        self.notify("dagd/cursor", textDocument={"uri": path.as_uri()}, position=position(place))

    def preview(self, holding: str = "") -> Any:
        return self.receive("dagd/preview", lambda preview: holding in text_of(preview))

    def diagnostics(self) -> Any:
        """Those of the last version."""
        method = "textDocument/publishDiagnostics"
        return self.receive(method, lambda it: it["version"] == self.version)["diagnostics"]
