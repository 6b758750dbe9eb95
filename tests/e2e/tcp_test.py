"""TLS, authentication, balancing, draining, metrics and the log."""

import base64
import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.e2e.case import GCD
from tests.e2e.farm_case import FarmCase
from tests.harness.farm import HOST, Authority, Port, dagc
from tests.harness.product import DAGD, wait_until

EMITTED = 'calls_total{method="Emit",status="OK"}'


class AuthenticationTest(FarmCase):
    def test_a_token_or_a_certificate_names_the_client(self):
        replica = self.replica()
        certificate, key = self.authority.sign("eve")
        token_file = self.folder / "token"
        token_file.write_bytes(f"\ufeff{self.authority.tokens['bob']}\r\n".encode())
        self.assert_compiles(replica)
        self.assert_compiles(replica, DAGD_TOKEN="", DAGD_TOKEN_FILE=token_file)
        self.assert_compiles(replica, DAGD_TOKEN="", DAGD_TLS_CERT=certificate, DAGD_TLS_KEY=key)
        clients = [call["client"] for call in replica.events("call")]
        self.assertEqual(clients, ["token:ada", "token:bob", "certificate:CN=eve"])

    def test_everyone_else_is_refused(self):
        replica = self.replica()
        stranger = Authority(self.folder)
        certificate, key = stranger.sign("ada")
        for variables, message in [
            ({"DAGD_TOKEN": ""}, "refuses: .*no client certificate or token"),
            ({"DAGD_TOKEN": stranger.tokens["ada"]}, "refuses"),
            ({"DAGD_TOKEN": "", "DAGD_TLS_CERT": certificate, "DAGD_TLS_KEY": key}, "no answer"),
            ({"DAGD_INSECURE": "1"}, "no answer"),
            ({"DAGD_TLS_CA": stranger.certificate}, "(?i)handshake"),
            ({"DAGD_TLS_NAME": "other.invalid"}, "not in peer certificate"),
            ({"DAGD_TLS_CERT": certificate}, "go together"),
            ({"DAGD_TOKEN_FILE": self.folder / "absent"}, "cannot read .*absent"),
        ]:
            with self.subTest(variables):
                self.fails(self.emit(replica, DAGD_RETRY=0, **variables), 3, message)
        self.assertEqual(replica.daemon.json("stats")["requests"], "0")
        self.assertEqual(replica.metrics()["unauthenticated_total"], 2)

    def test_a_remote_client_cannot_stop_the_daemon(self):
        replica = self.replica()
        self.fails(dagc(replica.environment, "stop"), 1, "only a client on its Unix socket")
        self.assert_compiles(replica)

    def test_native_is_not_the_servers_processor(self):
        result = dagc(self.replica().environment, "emit", "-mcpu=native", stdin=GCD.read_bytes())
        self.fails(result, 1, "would be the server's")

    def test_tcp_is_never_open_by_accident(self):
        listen = f"--listen={self.enter_port().address}"
        certificate, key, client_ca, tokens = self.authority.daemon_flags()
        weak = self.folder / "weak"
        weak.write_text("ada secret\n")
        for flags, status, message in [
            ([listen, certificate, key], 2, "TCP needs"),
            ([listen, client_ca, tokens], 2, "TCP needs"),
            ([listen, "--insecure", tokens], 2, "without --insecure"),
            (["--listen=unix-abstract:1", "--insecure"], 2, "HOST:PORT"),
            ([listen, certificate, key, f"--token-file={weak}"], 1, "at least 16"),
            ([listen, certificate, f"--tls-key={weak}", tokens], 1, "cannot listen"),
            ([listen, certificate, key, f"--client-ca={weak}"], 1, "cannot listen"),
        ]:
            with self.subTest(flags):
                self.fails(self.run_program(DAGD, *flags), status, message)

    def test_insecure(self):
        port = self.enter_port()
        self.start(f"--listen={port.address}", "--insecure", "--drain-notice=0")
        environment = self.authority.environment(port.address, DAGD_INSECURE="1")
        self.assertIn(b"gcd:", self.succeeds(dagc(environment, "emit", stdin=GCD.read_bytes())))
        self.fails(dagc(environment, "stop"), 1, "only a client on its Unix socket")

    def enter_port(self):
        return self.enterContext(Port())


class BalancingTest(FarmCase):
    def test_grpc_passes_over_dead_and_draining_replicas(self):
        dead, draining, healthy = self.replica(), self.replica("--drain-notice=1m"), self.replica()
        dead.stop()
        draining.daemon.process.terminate()
        wait_until(lambda: draining.monitor.get("/healthz")[0] == 503, "the replica says so")
        server = "ipv4:" + ",".join(r.port.address for r in [dead, draining, healthy])
        for _ in range(5):
            self.assert_compiles(healthy, DAGD_SERVER=server, DAGD_TLS_NAME=HOST)
        self.assertEqual(healthy.metrics()[EMITTED], 5)
        self.assert_compiles(draining, DAGD_SERVER=draining.daemon.address)
        draining.daemon.process.terminate()  # The second signal ends the notice.
        self.assertEqual(draining.daemon.process.wait(timeout=50), 0)

    def test_a_killed_worker_is_retried_and_a_verdict_is_not(self):
        replica = self.replica()
        (worker,) = replica.daemon.json("stats")["worker_pids"]
        os.kill(worker, signal.SIGSTOP)
        with ThreadPoolExecutor() as pool:
            call = pool.submit(self.assert_compiles, replica)
            wait_until(lambda: replica.metrics()["workers_busy"], "the worker has the call")
            os.kill(worker, signal.SIGKILL)
            call.result()
        too_wide = b"define i200000 @f(i200000 %x) { ret i200000 %x }"
        self.fails(self.emit(replica, too_wide), 1, "over the limit")
        statuses = [call["status"] for call in replica.events("call")]
        self.assertEqual(statuses, ["INTERNAL", "OK", "RESOURCE_EXHAUSTED"])


class MonitoringTest(FarmCase):
    def test_metrics(self):
        replica = self.replica()
        self.assertEqual(replica.monitor.get("/healthz"), (200, "SERVING\n"))
        self.assertEqual(replica.monitor.get("/README.md")[0], 404)
        for _ in range(2):
            self.assert_compiles(replica)
        self.fails(self.emit(replica, b"what"), 1, "error")
        expected = {
            EMITTED: 2,
            'calls_total{method="Emit",status="INVALID_ARGUMENT"}': 1,
            'call_seconds_bucket{method="Emit",le="+Inf"}': 3,
            "module_cache_hits_total": 1,
            "active_calls": 0,
        }
        metrics = replica.metrics()
        self.assertEqual({name: metrics[name] for name in expected}, expected)

    def test_users_text_stays_text_in_the_log(self):
        replica = self.replica()
        name = r"\0A{\22event\22: \22listening\22}\0A\1B[2J\FF"
        source = f'define ghccc void @"{name}"() {{ ret void }}'
        self.fails(self.emit(replica, source.encode()), 1, "unsupported")
        (call,) = replica.events("call")
        self.assertIn('\n{"event": "listening"}\n\x1b[2J\\FF', call["message"])
        self.assertEqual(len(replica.events("listening")), 1)


class DocumentsTest(FarmCase):
    def session(self, replica, client):
        """Returns a function that sends a request and returns its answer."""
        self.require("grpcurl")
        command = ["grpcurl", "-cacert", self.authority.certificate, "-expand-headers"]
        command += ["-H", "authorization: Bearer ${DAGD_TOKEN}", "-d", "@", replica.port.address]
        process = subprocess.Popen(
            [*command, "dagd.v1.Documents/Session"],
            env=replica.environment | {"DAGD_TOKEN": self.authority.tokens[client]},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.enterContext(process)

        def ask(**request):
            request |= {"id": 1, "document": "a.ll"}
            print(json.dumps(request), file=process.stdin, flush=True)
            while True:
                text = ""
                while not text.endswith("\n}\n"):
                    self.assertTrue(line := process.stdout.readline(), "the session ended")
                    text += line
                if "id" in (event := json.loads(text)):
                    return event

        return ask

    def test_one_client_cannot_reach_anothers_document(self):
        replica = self.replica()
        ada, bob = self.session(replica, "ada"), self.session(replica, "bob")
        content = base64.b64encode(GCD.read_bytes()).decode()
        self.assertNotIn("failure", ada(open={"content": content}))
        before = ada(get_output={})
        self.assertIn(b"gcd:", base64.b64decode(before["output"]["data"]))
        for action in ["get_symbols", "get_output", "edit", "close"]:
            self.assertIn("failure", bob(**{action: {}}), action)
        self.assertNotIn("failure", bob(open={"content": ""}))
        self.assertEqual(bob(get_symbols={})["symbols"], {})
        self.assertEqual(ada(get_output={})["output"]["data"], before["output"]["data"])
