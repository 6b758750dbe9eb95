"""The lives of daemons and workers."""

import json
import os
import shutil
import signal
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from tests.e2e.case import GCD, Case, is_running, many_functions
from tests.harness.product import DAGC, DAGD, is_listening, wait_until


class AutoStartTest(Case):
    def setUp(self):
        super().setUp()
        self.environment = os.environ | {"XDG_RUNTIME_DIR": str(self.folder), "DAGD_SERVER": ""}
        self.addCleanup(self.stop_all)

    def stop_all(self):
        for socket in self.folder.glob("dagd/*.sock"):
            self.run_program(DAGC, "stop", f"--server=unix:{socket}")

    def dagc(self, *arguments, program=DAGC):
        return self.run_program(program, *arguments, env=self.environment)

    def daemon_pid(self, program=DAGC):
        return json.loads(self.succeeds(self.dagc("stats", "--json", program=program)))["pid"]

    def test_clients_that_start_at_once_get_one_daemon(self):
        with ThreadPoolExecutor(12) as pool:
            pids = set(pool.map(lambda _: self.daemon_pid(), range(12)))
        self.assertEqual(len(pids), 1)
        self.assertIn(b"gcd:", self.succeeds(self.dagc("emit", GCD, "-o", "-")))
        (socket,) = self.folder.glob("dagd/*.sock")
        self.assertEqual([path.stat().st_mode & 0o077 for path in (socket, socket.parent)], [0, 0])

    def test_another_build_gets_another_daemon(self):
        (self.folder / "bin").mkdir()
        program = shutil.copy(DAGC, self.folder / "bin")
        self.fails(self.dagc("stats", program=program), 3, "there is no dagd")
        installed = self.folder / "bin/dagd"
        shutil.copy(DAGD, installed)
        before = self.daemon_pid(program)
        self.assertEqual(self.daemon_pid(program), before)
        installed.unlink()
        installed.write_bytes(DAGD.read_bytes() + b"rebuilt")
        installed.chmod(0o755)
        self.assertNotEqual(self.daemon_pid(program), before)

    def test_a_killed_daemon_is_replaced(self):
        before = self.daemon_pid()
        os.kill(before, signal.SIGKILL)
        self.assertNotEqual(self.daemon_pid(), before)

    def test_stop(self):
        pid = self.daemon_pid()
        self.assertEqual(json.loads(self.succeeds(self.dagc("stop", "--json"))), {"stopped": True})
        self.assertEqual(json.loads(self.succeeds(self.dagc("stop", "--json"))), {"stopped": False})
        wait_until(lambda: not is_running(pid), "the daemon exits")

    def test_a_folder_that_others_can_open_is_refused(self):
        (self.folder / "dagd").mkdir()
        (self.folder / "dagd").chmod(0o755)
        self.fails(self.dagc("stats"), 3, "only you can open")


class ListenTest(Case):
    def test_only_the_owner_can_open_the_socket(self):
        self.assertEqual(self.daemon.socket.stat().st_mode & 0o777, 0o600)

    def test_a_second_daemon_leaves_the_first_its_socket(self):
        self.fails(self.run_program(DAGD, f"--listen={self.daemon.address}"), 1, "already")
        self.assertEqual(self.daemon.json("stats")["pid"], self.daemon.process.pid)

    def test_a_file_in_the_way_is_kept(self):
        path = self.folder / "notes"
        path.write_text("precious")
        self.fails(self.run_program(DAGD, f"--listen=unix:{path}"), 1, "cannot listen")
        self.assertEqual(path.read_text(), "precious")

    def test_idle_timeout(self):
        socket = self.folder / "idle.sock"
        self.succeeds(self.run_program(DAGD, f"--listen=unix:{socket}", "--idle-timeout=50ms"))
        self.assertFalse(socket.exists())


class WorkerTest(Case):
    def stall_a_request(self, daemon):
        """Returns a client whose worker makes no progress, and that worker's process id."""
        (worker,) = daemon.json("stats")["worker_pids"]
        os.kill(worker, signal.SIGSTOP)
        client = subprocess.Popen(
            daemon.command("emit", GCD, "-o", "-"), stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        self.addCleanup(client.communicate)
        self.addCleanup(client.kill)
        wait_until(lambda: daemon.json("stats")["requests"] == "1", "the request arrives")
        return client, worker

    def finish(self, client):
        stdout, stderr = client.communicate(timeout=60)
        return subprocess.CompletedProcess(client.args, client.returncode, stdout, stderr)

    def assert_compiles(self, daemon):
        self.assertIn(b"f3:", self.succeeds(daemon.dagc("emit", stdin=many_functions(3))))

    def wait_until_busy(self, daemon):
        wait_until(lambda: daemon.json("stats")["workers_busy"] == 1, "the worker is busy")

    def test_a_dying_worker_fails_only_its_own_request(self):
        client, worker = self.stall_a_request(self.daemon)
        self.wait_until_busy(self.daemon)
        self.assert_compiles(self.daemon)
        os.kill(worker, signal.SIGKILL)
        self.fails(self.finish(client), 3, "internal error: the worker was killed by signal 9")
        self.assert_compiles(self.daemon)
        stats = self.daemon.json("stats")
        self.assertEqual((stats["workers_lost"], stats["requests_failed"]), ("1", "1"))

    def test_only_an_error_that_leaks_costs_a_worker(self):
        self.daemon = daemon = self.start("--jobs=1")
        for command in ["emit", "preview"]:
            for text, is_replaced in [("bogus", False), (".fill 1 << 40, 8, 1", True)]:
                with self.subTest(command=command, text=text):
                    before = daemon.json("stats")["worker_pids"]
                    source = f'define void @f() {{ call void asm "{text}", ""() ret void }}'
                    self.fails(daemon.dagc(command, "-", stdin=source.encode()), 1, "function 'f'")
                    self.output("emit", "--no-cache", GCD, "-o", "-")
                    self.assertEqual(daemon.json("stats")["worker_pids"] != before, is_replaced)

    def test_a_worker_that_died_idle_fails_nothing(self):
        (worker,) = self.daemon.json("stats")["worker_pids"]
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not is_running(worker), "the worker is dead")
        self.assert_compiles(self.daemon)

    def test_a_client_that_leaves_frees_its_worker(self):
        daemon = self.start("--jobs=1")
        client, worker = self.stall_a_request(daemon)
        self.wait_until_busy(daemon)
        client.kill()
        self.assert_compiles(daemon)
        self.assertFalse(is_running(worker))

    def test_time_limit(self):
        client, worker = self.stall_a_request(self.start("--time-limit=200ms"))
        self.fails(self.finish(client), 1, "longer than dagd's --time-limit of 200ms")
        self.assertFalse(is_running(worker))

    @unittest.skipIf(os.environ.get("SANITIZER"), "a sanitizer's workers have no memory limit")
    def test_memory_limit(self):
        daemon = self.start("--worker-memory=128M")
        source = b";" * (200 << 20)
        self.fails(daemon.dagc("emit", "--no-cache", "--jobs=1", stdin=source), 1, "worker-memory")
        self.assert_compiles(daemon)

    def test_stopping_lets_running_requests_finish(self):
        client, worker = self.stall_a_request(self.daemon)
        self.daemon.process.terminate()
        wait_until(lambda: not is_listening(self.daemon.socket), "the daemon stops listening")
        os.kill(worker, signal.SIGCONT)
        self.assertIn(b"gcd:", self.succeeds(self.finish(client)))
        self.assertEqual(self.daemon.process.wait(), 0)

    def test_workers_do_not_outlive_a_killed_daemon(self):
        (worker,) = self.daemon.json("stats")["worker_pids"]
        self.assertTrue(is_running(worker))
        self.daemon.process.kill()
        wait_until(lambda: not is_running(worker), "the worker exits")

    def test_more_clients_than_workers(self):
        sources = [many_functions(1500 if i % 4 == 0 else 20, edited=i) for i in range(16)]
        expected = [self.output("emit", "--no-cache", stdin=source) for source in sources]
        with ThreadPoolExecutor(len(sources)) as pool:
            outputs = list(pool.map(lambda source: self.output("emit", stdin=source), sources))
        self.assertTrue(outputs == expected)
        self.assertEqual(len(self.daemon.json("stats")["worker_pids"]), 2)
