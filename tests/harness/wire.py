"""gRPC calls from raw bytes, for requests that no gRPC library would send."""

import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tests.harness.product import ROOT, Argument

OK = 0
RESOURCE_EXHAUSTED = 8


@dataclass
class Answer:
    status: int | None  # None: gRPC cut the stream off, with a status that curl does not show.
    message: str
    headers: str


def encode(message_type: str, text: str) -> bytes:
    """A message of the package dagd.v1, from protobuf's text format."""
    command = ["protoc", f"--encode=dagd.v1.{message_type}", "proto/documents.proto"]
    return subprocess.check_output(command, input=text.encode(), cwd=ROOT)


def quoted(data: bytes) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def frame(message: bytes, compressed: bool = False) -> bytes:
    return struct.pack(">?I", compressed, len(message)) + message


def call(socket: Path, method: str, body: bytes, *headers: str, seconds: float = 240) -> Answer:
    command: list[Argument] = ["curl", "-q", "--silent", "--noproxy", "*", "--unix-socket", socket]
    command += ["--http2-prior-knowledge", "--data-binary", "@-", "-D", "-", "-o", "/dev/null"]
    for header in ["content-type: application/grpc", "te: trailers", *headers]:
        command += ["-H", header]
    command.append(f"http://localhost/dagd.v1.{method}")
    result = subprocess.run(command, input=body, capture_output=True, timeout=seconds)
    received = result.stdout.decode(errors="replace")
    fields = dict(re.findall(r"(?m)^(grpc-[a-z]+): (.*?)\r?$", received))
    status = int(fields["grpc-status"]) if "grpc-status" in fields else None
    return Answer(status, unquote(fields.get("grpc-message", "")), received)
