"""Replicas of dagd, Redis and HAProxy, all with TLS, on free loopback ports."""

import contextlib
import http.client
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tests.harness.product import DAGC, ROOT, Argument, Daemon, wait_until

HOST = "127.0.0.1"


class Port(contextlib.ExitStack):
    """A free port. It stays bound, so that nothing else gets it while its server restarts."""

    def __init__(self) -> None:
        super().__init__()
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        self.number: int = holder.getsockname()[1]
        self.address = f"{HOST}:{self.number}"

    def is_open(self) -> bool:
        with socket.socket() as client:
            return client.connect_ex((HOST, self.number)) == 0

    def get(self, path: str) -> tuple[int, str]:
        client = http.client.HTTPConnection(HOST, self.number, timeout=60)
        with contextlib.closing(client):
            client.request("GET", path)
            response = client.getresponse()
            return response.status, response.read().decode()


class Authority:
    """A certificate authority, with a server's certificate and tokens for two clients."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.certificate, self._key = self._new_certificate("ca")
        self.server = self.sign("server", f"subjectAltName=IP:{HOST}")
        self.tokens = {name: secrets.token_hex(16) for name in ["ada", "bob"]}
        self.token_file = self.folder / "tokens"
        self.token_file.write_text("".join(f"{n} {token}\n" for n, token in self.tokens.items()))

    def _new_certificate(self, name: str, *options: Argument) -> tuple[Path, Path]:
        certificate, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        command = "openssl req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256".split()
        files: list[Argument] = ["-out", certificate, "-keyout", key]
        subprocess.run(
            [*command, "-subj", f"/CN={name}", *files, *options], check=True, capture_output=True
        )
        return certificate, key

    def sign(self, name: str, extension: str = "extendedKeyUsage=clientAuth") -> tuple[Path, Path]:
        """Returns a certificate and its key."""
        extensions = ["-addext", "basicConstraints=CA:FALSE", "-addext", extension]
        signer: list[Argument] = ["-CA", self.certificate, "-CAkey", self._key]
        return self._new_certificate(name, *signer, *extensions)

    def daemon_flags(self) -> list[str]:
        return [
            f"--tls-cert={self.server[0]}",
            f"--tls-key={self.server[1]}",
            f"--client-ca={self.certificate}",
            f"--token-file={self.token_file}",
        ]

    def environment(self, address: str, **variables: str) -> dict[str, str]:
        """For a dagc that calls `address` as ada, unless `variables` say otherwise."""
        kept = {k: v for k, v in os.environ.items() if not re.match("(?i)dagd_|.*_proxy", k)}
        ours = {"DAGD_SERVER": address, "DAGD_TLS_CA": str(self.certificate)}
        return kept | ours | {"DAGD_TOKEN": self.tokens["ada"]} | variables


class Redis(contextlib.ExitStack):
    """With a password, and TLS unless `tls` is false."""

    def __init__(self, authority: Authority, *options: str, tls: bool = True) -> None:
        super().__init__()
        self.port = self.enter_context(Port())
        self.password = secrets.token_hex(16)
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        self._socket = folder / "redis.sock"
        (folder / "password").write_text(self.password + "\n")
        self.daemon_flags = [
            f"--remote-cache={'rediss' if tls else 'redis'}://{self.port.address}",
            f"--remote-cache-password-file={folder / 'password'}",
        ]
        settings = [f"bind {HOST}", f"port {0 if tls else self.port.number}", 'save ""', *options]
        settings += [f"dir {folder}", f"unixsocket {self._socket}", f"requirepass {self.password}"]
        if tls:
            self.daemon_flags.append(f"--remote-cache-ca={authority.certificate}")
            settings += [f"tls-port {self.port.number}", "tls-auth-clients no"]
            settings += [f"tls-cert-file {authority.server[0]}"]
            settings += [f"tls-key-file {authority.server[1]}"]
        self._configuration = folder / "redis.conf"
        self._configuration.write_text("\n".join(settings))
        self.start()
        self.callback(self.kill)

    def start(self) -> None:
        command: list[Argument] = ["redis-server", self._configuration]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: self.run("PING") == "PONG", "Redis answers")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def run(self, *command: str) -> str:
        result = subprocess.run(
            ["redis-cli", "-s", self._socket, *command],
            env=os.environ | {"REDISCLI_AUTH": self.password},
            capture_output=True,
            text=True,
        )
        return result.stdout.strip()


class Replica(contextlib.ExitStack):
    """A daemon on TCP, which keeps its ports when it restarts."""

    def __init__(self, authority: Authority, *flags: str) -> None:
        super().__init__()
        self.port, self.monitor = self.enter_context(Port()), self.enter_context(Port())
        self._flags = [f"--listen={self.port.address}", f"--metrics={self.monitor.address}"]
        self._flags += [*authority.daemon_flags(), "--drain-notice=0", *flags]
        self.environment = authority.environment(self.port.address)
        self.start()
        self.callback(self.stop)

    def start(self) -> None:
        self.daemon = Daemon(*self._flags)
        wait_until(lambda: self.events("listening"), "the replica listens")

    def stop(self) -> None:
        self.daemon.__exit__()

    def events(self, name: str) -> list[dict[str, Any]]:
        lines = self.daemon.socket.with_name("log").read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if entry["event"] == name]

    def metrics(self) -> dict[str, float]:
        """By name and labels, less the prefix dagd_."""
        samples = re.findall(r"(?m)^dagd_(.*) (\S+)$", self.monitor.get("/metrics")[1])
        return {name: float(value) for name, value in samples}


class Farm(contextlib.ExitStack):
    """Three replicas that share a Redis, behind the HAProxy configuration in deploy/."""

    def __init__(self, *flags: str) -> None:
        super().__init__()
        with contextlib.ExitStack() as parts:
            folder = Path(parts.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
            self.authority = Authority(folder)
            self.redis = parts.enter_context(Redis(self.authority, "appendonly yes"))
            self._flags = [*self.redis.daemon_flags, "--drain-notice=2s", *flags]
            self.replicas = [parts.enter_context(self.new_replica()) for _ in range(3)]
            port = parts.enter_context(Port())
            (folder / "haproxy.cfg").write_text(self._configuration(port))
            program = shutil.which("haproxy") or "/usr/sbin/haproxy"
            balancer = subprocess.Popen([program, "-q", "-db", "-f", folder / "haproxy.cfg"])
            parts.callback(balancer.wait)
            parts.callback(balancer.kill)
            wait_until(port.is_open, "HAProxy listens")
            self.environment = self.authority.environment(port.address)
            self.push(parts.pop_all())

    def new_replica(self, *flags: str) -> Replica:
        return Replica(self.authority, *self._flags, *flags)

    def _configuration(self, port: Port) -> str:
        shipped = (ROOT / "deploy/haproxy.cfg").read_text()
        lines = [re.sub(r"(?m)^ *(bind|server) .*\n", "", shipped), f"bind {port.address}"]
        for i, replica in enumerate(self.replicas):
            lines.append(f"server dagd{i} {replica.port.address} port {replica.monitor.number}")
        return "\n".join([*lines, ""])


def dagc(
    environment: dict[str, str], *arguments: Argument, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [DAGC, *arguments], env=environment, input=stdin, capture_output=True, timeout=600
    )
