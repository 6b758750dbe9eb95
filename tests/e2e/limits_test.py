"""Each stated limit gets a clear status, and the daemon goes on."""

import gzip
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from tests.e2e.case import GCD, Case, is_running
from tests.harness import wire
from tests.harness.product import DAGD, wait_until


def emit_request(source):
    return wire.encode("EmitRequest", f"module {{ data: {wire.quoted(source)} }}")


def chain(first, link, length):
    return "\n".join([first, *(link.format(i + 1, i) for i in range(length))])


class InputLimitTest(Case):
    def assert_refused(self, source, message):
        result = self.daemon.dagc("emit", "--json", stdin=source.encode())
        self.fails(result, 1, message)
        self.assertIn(b"RESOURCE_EXHAUSTED", result.stdout)
        self.assertIn(b"gcd:", self.output("emit", GCD, "-o", "-"))

    def test_brackets(self):
        depth = 100_000
        self.assert_refused(f"@g = external global {'[1 x ' * depth}i8{']' * depth}", "nesting")
        sums = f"{'add (i64 ' * depth}ptrtoint (ptr @g to i64){', i64 1)' * depth}"
        self.assert_refused(f"@g = global i64 {sums}", "nesting")

    def test_nesting_without_brackets(self):
        types = chain("%t0 = type { i8 }", "%t{} = type {{ %t{} }}", 300)
        self.assert_refused(types + "\ndefine void @f(%t300 %x) { ret void }", "nesting is over")
        types = chain("%t0 = type { i8 }", "%t{} = type {{ %t{} }}", 100_000)
        self.assert_refused(types, "nesting of named types is over the limit of 512")
        self.assert_refused(f"@g = global ptr {'no_cfi ' * 200_000} @g", "nests too deeply")

    def test_a_long_chain_of_pointers_is_no_nesting(self):
        types = chain('%"t 0" = type { i8 }', '%"t {}" = type {{ %"t {}"* }}', 1000)
        self.output("emit", stdin=types.encode())

    def test_widths(self):
        for type_name, message in [
            ("i131073", "integer type's width is over the limit of 131072"),
            ("<131072 x i8>", "number of lanes is over the limit"),
            ("[65537 x i8]", "number of members is over the limit of 65536"),
        ]:
            with self.subTest(type_name):
                source = f"define {type_name} @f({type_name} %x) {{ ret {type_name} %x }}"
                self.assert_refused(source, f"in function 'f': .*{message}")

    def test_function_size(self):
        array = "[65536 x i8]"
        cases = " ".join(f"i32 {i}, label %b{i}" for i in range(1, 300))
        blocks = "".join(f"b{i}: br label %end\n" for i in range(300))
        inputs = ", ".join(f"[ %v, %b{i} ]" for i in range(300))
        source = f"""define {array} @f({array} %v, i32 %i) {{
            switch i32 %i, label %b0 [ {cases} ]
            {blocks} end: %r = phi {array} {inputs}
            ret {array} %r }}"""
        self.assert_refused(source, "a function's number of .* is over the limit of 16777216")


class LoadLimitTest(Case):
    def setUp(self):
        super().setUp()
        self.request = wire.frame(emit_request(GCD.read_bytes()))

    def emit(self, daemon, body=None, *headers):
        return wire.call(daemon.socket, "Compiler/Emit", body or self.request, *headers)

    def stall(self, daemon):
        (worker,) = daemon.json("stats")["worker_pids"]
        os.kill(worker, signal.SIGSTOP)
        return worker

    def test_message_size(self):
        daemon = self.start("--max-request=64K")
        self.fails(daemon.dagc("emit", stdin=b";" * (65 << 10)), 1, "larger than max")
        self.assertEqual(self.emit(daemon).status, wire.OK)

    def test_grpcs_own_compression_is_off(self):
        body = wire.frame(gzip.compress(self.request[5:]), compressed=True)
        self.assertNotEqual(self.emit(self.daemon, body, "grpc-encoding: gzip").status, wire.OK)
        self.assertIn("'gzip' is disabled", self.daemon.socket.with_name("log").read_text())

    def test_overload(self):
        room = 2 * len(self.request)
        for flag in ["--max-calls=2", f"--max-call-memory={room}"]:
            with self.subTest(flag), ThreadPoolExecutor(2) as pool:
                daemon = self.start("--jobs=1", flag)
                worker = self.stall(daemon)
                admitted = [pool.submit(self.emit, daemon) for _ in range(2)]
                wait_until(lambda: daemon.json("stats")["requests"] == "2", "both calls are in")
                refused = self.emit(daemon)
                os.kill(worker, signal.SIGCONT)
                self.assertEqual(refused.status, wire.RESOURCE_EXHAUSTED)
                self.assertIn(flag.partition("=")[0], refused.message)
                self.assertNotIn("grpc-retry-pushback-ms", refused.headers)
                self.assertEqual([call.result().status for call in admitted], [wire.OK] * 2)
                self.assertEqual(self.emit(daemon).status, wire.OK)

    def test_a_compressed_module_counts_at_its_full_size(self):
        daemon = self.start("--max-call-memory=1M")
        worker = self.stall(daemon)
        states_2_mib = b"\x28\xb5\x2f\xfd\xa0" + (2 << 20).to_bytes(4, "little")
        request = wire.encode("EmitRequest", f"module {{ zstd_data: {wire.quoted(states_2_mib)} }}")
        with ThreadPoolExecutor() as pool:
            pool.submit(self.emit, daemon)
            wait_until(lambda: daemon.json("stats")["workers_busy"], "a call is in")
            refused = self.emit(daemon, wire.frame(request))
            os.kill(worker, signal.SIGCONT)
        self.assertIn("--max-call-memory", refused.message)

    def test_a_deadline_stops_the_work(self):
        worker = self.stall(self.daemon)
        self.assertNotEqual(self.emit(self.daemon, None, "grpc-timeout: 1S").status, wire.OK)
        wait_until(lambda: not is_running(worker), "the worker is killed")
        self.assertEqual(self.emit(self.daemon).status, wire.OK)


class ContainmentTest(Case):
    def test_a_worker_inherits_nothing(self):
        with mock.patch.dict(os.environ, DAGD_REMOTE_CACHE_PASSWORD="secret"):
            daemon = self.start(f"--cache-dir={self.folder}")
        self.succeeds(daemon.dagc("emit", GCD, "-o", "-"))
        (worker,) = daemon.json("stats")["worker_pids"]
        process = Path(f"/proc/{worker}")
        self.assertRegex((process / "status").read_text(), r"NoNewPrivs:\s1\nSeccomp:\s2")
        self.assertNotIn(b"secret", (process / "environ").read_bytes())
        descriptors = {fd.name: os.readlink(fd) for fd in (process / "fd").iterdir()}
        self.assertEqual(sorted(descriptors), ["0", "1", "2", "3"])
        self.assertEqual((descriptors["1"], descriptors["3"]), ("/dev/null", f"{process}/statm"))

    def test_an_internal_fault_is_saved_and_can_be_run_again(self):
        saved = self.folder / "faults"
        daemon = self.start(f"--reproducer-dir={saved}")
        self.fails(daemon.dagc("emit", stdin=b"not IR"), 1, "error")
        (worker,) = daemon.json("stats")["worker_pids"]
        os.kill(worker, signal.SIGSTOP)
        command = daemon.command("emit", GCD, "-o", "-", "-mcpu=haswell")
        with subprocess.Popen(command, stderr=subprocess.PIPE) as client:
            wait_until(lambda: daemon.json("stats")["workers_busy"], "the worker has the call")
            os.kill(worker, signal.SIGKILL)
            self.assertIn(b"internal error", client.stderr.read())
        (folder,) = saved.iterdir()
        self.assertEqual(folder.stat().st_mode & 0o077, 0)
        self.assertEqual((folder / "input").read_bytes(), GCD.read_bytes())
        self.assertIn("signal 9", (folder / "fault").read_text())
        self.succeeds(self.run_program(DAGD, f"--reproduce={folder}"))
        task = folder / "task.txtpb"
        task.write_text(task.read_text().replace("haswell", "abacus"))
        self.fails(self.run_program(DAGD, f"--reproduce={folder}"), 1, "abacus")
