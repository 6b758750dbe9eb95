"""Damaged inputs and malformed requests, against a daemon with little memory and time."""

import contextlib
import random
import re
import shutil
import socket
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.farm import inputs
from tests.harness import wire
from tests.harness.product import ROOT, Daemon, first_line

CAPS = ["--jobs=2", "--worker-memory=512M", "--time-limit=5s", "--max-memory=32M"]
REPRODUCERS = ROOT / ".cache/damage"
PATIENCE_SECONDS = 120
MAX_DAEMON_BYTES = 400 << 20

COMMANDS = [
    *[["emit", "-filetype=obj", "-relocation-model=pic"]] * 3,
    ["emit", "-O0"],
    ["emit", "--no-cache", "-mcpu=x86-64-v4"],
    ["legalize"],
    ["known-bits"],
]
NUMBERS = [0, 1, 3, 65, 127, 4096, 1 << 16, 1 << 23, 1 << 31, 1 << 32, 1 << 63, 1 << 64]
HEADERS = ["grpc-encoding: gzip", "grpc-timeout: 1n", "grpc-timeout: never", "x: " + "y" * 20_000]
HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


def damage_bytes(data: bytes, rng: random.Random) -> bytes:
    at, size = rng.randrange(len(data)), rng.choice([1, 4, 16])
    flipped = bytes([data[at] ^ 1 << rng.randrange(8)])
    return rng.choice(
        [
            *[data[:at] + flipped + data[at + 1:]] * 4,
            data[: at & ~3],
            data[:at] + rng.randbytes(size) + data[at + size:],
            data[:at] + b"\xff" * size + data[at + size:],
            data[:at] + data[at + size:],
        ]
    )


def damage_text(text: bytes, rng: random.Random) -> bytes:
    """Often still valid, so that the damage reaches the stages after the parser."""
    pattern = rng.choice([rb"\b\d+\b", rb"\b[a-z_]+\b", rb"\bi\d+\b", rb"[%@!]\w+", rb".*\n", None])
    matches = list(re.finditer(pattern, text)) if pattern else []
    if not matches:
        return damage_bytes(text, rng)
    old, new = rng.choice(matches), rng.choice(matches)[0]
    if new[:1].isdigit():
        new = b"%d" % (rng.choice(NUMBERS) - rng.randrange(2))
    elif re.fullmatch(rb"i\d+", new):
        return re.sub(rb"\b%s\b" % old[0], b"i%d" % rng.choice(NUMBERS), text)
    return text[: old.start()] + new + text[old.end():]


def valid_requests() -> list[tuple[str, list[bytes]]]:
    """Each method's messages."""
    text = wire.quoted((ROOT / "examples/bits.ll").read_bytes())
    common = f'module {{ text: {text} }} options {{ opt_level: 1 cpu: "haswell" features: "+fma" }}'
    calls = {
        "Emit": ("EmitRequest", 'function: "odd_nibble" execution { jobs: 2 }'),
        "Legalize": ("LegalizeRequest", 'stage: "select" format: NODES'),
        "QueryKnownBits": ("KnownBitsRequest", 'values: "odd" nodes: [1, 2] explain: true'),
    }
    session = [
        f"open {{ content: {text} version: 1 }}",
        "edit { version: 2 changes { range { start { line: 3 } end { line: 3 character: 1 } } } }",
        "id: 1 get_preview { function { position { line: 4 } } }",
    ]
    in_session = [wire.encode("DocumentRequest", f'document: "a" {rest}') for rest in session]
    return [("Documents/Session", in_session)] + [
        (f"Compiler/{method}", [wire.encode(message_type, f"{common} {rest}")])
        for method, (message_type, rest) in calls.items()
    ]


class Trial:
    """Each case returns how the daemon answered. One that starts with "FAULT" fails the trial."""

    def __init__(self, daemon: Daemon, short: bool) -> None:
        self._daemon = daemon
        self._texts = inputs.texts(short) + [inputs.compiled("sections.c", "-g")]
        self._texts.append((ROOT / "examples/saxpy.ll").read_bytes())
        self._bitcodes = [inputs.bitcode(text) for text in self._texts]
        self._requests = valid_requests()

    def run_case(self, seed: int) -> str:
        rng = random.Random(seed)
        cases = [self.text] * 8 + [self.bitcode] * 8 + [self.request] * 3 + [self.connection]
        case = cases[seed % len(cases)]
        try:
            answer = case(rng)
        except (subprocess.TimeoutExpired, TimeoutError):
            answer = "FAULT: no answer"
        if answer.startswith("FAULT"):
            print(f"damage: case {seed}, {case.__name__}: {answer}", flush=True)
        return f"{case.__name__}: {answer.partition(':')[0]}"

    def text(self, rng: random.Random) -> str:
        return self._compile(damage_text(rng.choice(self._texts), rng), rng)

    def bitcode(self, rng: random.Random) -> str:
        return self._compile(damage_bytes(rng.choice(self._bitcodes), rng), rng)

    def _compile(self, module: bytes, rng: random.Random) -> str:
        command = self._daemon.command(*rng.choice(COMMANDS))
        run = subprocess.run(command, input=module, capture_output=True, timeout=PATIENCE_SECONDS)
        if run.returncode == 1 and b"error: " in run.stderr:
            return "stopped by a cap" if b" dagd's --" in run.stderr else "refused"
        return "compiled" if run.returncode == 0 else f"FAULT: {first_line(run.stderr)}"

    def request(self, rng: random.Random) -> str:
        method, messages = rng.choice(self._requests)
        victim = rng.randrange(len(messages))

        # The module is in the middle, and the other cases damage enough of those.
        message, edge = messages[victim], rng.choice([8, 40])
        damaged = rng.choice(
            [
                *[wire.frame(message[:-edge] + damage_bytes(message[-edge:], rng))] * 4,
                wire.frame(damage_bytes(message[:edge], rng) + message[edge:]),
                wire.frame(rng.randbytes(edge)),
                damage_bytes(wire.frame(message)[:5], rng) + message,
                wire.frame(message, compressed=True),
            ]
        )
        headers = [rng.choice(HEADERS)] if rng.random() < 0.15 else []
        body = b"".join(damaged if i == victim else wire.frame(m) for i, m in enumerate(messages))
        answer = wire.call(self._daemon.socket, method, body, *headers, seconds=PATIENCE_SECONDS)
        return "stream reset" if answer.status is None else f"status {answer.status}"

    def connection(self, rng: random.Random) -> str:
        """HTTP/2 frames of any type, with any flags and contents."""
        data = HTTP2_PREFACE
        for _ in range(rng.randrange(1, 5)):
            size = rng.choice([0, 4, 5, 8, 60])
            data += bytes([0, 0, size, rng.randrange(11), rng.randrange(64), 0, 0, 0])
            data += bytes([rng.randrange(3)]) + rng.randbytes(size)
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(PATIENCE_SECONDS)
            client.connect(str(self._daemon.socket))
            with contextlib.suppress(ConnectionResetError, BrokenPipeError):
                client.sendall(rng.choice([data, damage_bytes(data, rng)]))
                client.shutdown(socket.SHUT_WR)
                while client.recv(1 << 16):
                    pass
        return "closed"


def run(short: bool) -> None:
    count = 400 if short else 20_000
    flags = []
    if not short:
        shutil.rmtree(REPRODUCERS, ignore_errors=True)
        flags.append(f"--reproducer-dir={REPRODUCERS}")
    with Daemon(*CAPS, *flags) as daemon, ThreadPoolExecutor(3) as pool:
        good = ["emit", "--no-cache", "-o", "-", str(ROOT / "examples/gcd.ll")]
        before = daemon.dagc(*good).stdout
        answers = Counter(pool.map(Trial(daemon, short).run_case, range(count)))
        for answer, times in sorted(answers.items()):
            print(f"damage: {times:6} {answer}")
        assert daemon.process.poll() is None, "the daemon died"
        stats = daemon.json("stats")
        with open(f"/proc/{daemon.process.pid}/status") as status:
            peak = int(status.read().partition("VmHWM:")[2].split()[0]) << 10
        print(f"damage: {stats['workers_lost']} workers replaced; the daemon took {peak >> 20} MiB")
        assert short or peak < MAX_DAEMON_BYTES  # A sanitizer runs the short form, in more.
        assert b"gcd:" in before and daemon.dagc(*good).stdout == before
        assert not any("FAULT" in answer for answer in answers), f"see {REPRODUCERS}"
