"""What is compiled again after an edit, and what becomes of hits that cannot be trusted."""

import contextlib
import sqlite3
import struct
import subprocess
import time

from tests.e2e.cache_case import CacheCase, misses
from tests.e2e.case import GCD, OBJECT, many_functions, paused_workers
from tests.fuzz.edits import DEFAULT_INPUT
from tests.harness.product import wait_until

SEAL_BYTES = 32

JUMPS = b"""
define ptr @address() {
  ret ptr blockaddress(@jump, %one)
}
define i32 @jump(ptr %to) {
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}
"""


class EditTest(CacheCase):
    def compiled(self, source, *flags):
        command = ["clang-22", "-O2", *flags, "-xc", "-", "-c", "-emit-llvm", "-o", "-"]
        return self.succeeds(self.run_program(*command, input=source.encode()))

    def test_a_new_string_and_a_line_above_all(self):
        source = DEFAULT_INPUT.read_text()
        edited = "\n" + source.replace(
            "{ return memcmp", '{ puts("a new literal"); return memcmp'
        )
        for flags in [], ["-g"]:
            self.emit(self.compiled(source, *flags))
            self.assertEqual(misses(self.emit(self.compiled(edited, *flags))), ["is_keyword"])

    def test_unchanged_bodies_of_bitcode_are_not_built(self):
        def building(edited):
            response = self.emit(self.bitcode(many_functions(3000, edited)))
            times = {t["stage"]: t["milliseconds"] for t in response["summary"]["stage_times"]}
            return misses(response), times["build"]

        _, cold = building(None)
        self.assertEqual(building(7)[0], ["f7"])
        self.assertLess(min(building(edited)[1] for edited in (8, 9, 10)), cold / 20)

    def test_equal_bodies_mean_something_else_in_another_module(self):
        text = many_functions(5)
        self.emit(self.bitcode(text))
        for old, new in (b"= global", b"= thread_local global"), (b"declare", b"declare dso_local"):
            self.assertIn("f1", misses(self.emit(self.bitcode(text.replace(old, new)))))

    def test_a_body_that_another_points_into(self):
        daemon = self.start("--check-cache")
        for text in JUMPS, JUMPS.replace(b"@jump, %one", b"@jump, %two"):
            self.emit(self.bitcode(text))
            self.emit(self.bitcode(text), daemon=daemon)


class InFlightTest(CacheCase):
    def start_builds(self, daemon, count):
        builds = []
        for number in range(count):
            command = daemon.command("emit", GCD, "-o", self.folder / f"{number}.s")
            builds.append(subprocess.Popen(command))
            self.addCleanup(builds[-1].wait)
            wait_until(lambda: daemon.json("stats")["requests"] == str(len(builds)), "it arrives")
            wait_until(lambda: daemon.json("stats")["workers_busy"] == 1, "one has the worker")
        return builds

    def test_equal_requests_are_compiled_once(self):
        daemon = self.start("--jobs=3", "--max-memory=1")  # No cache can hold anything.
        with paused_workers(daemon):
            builds = self.start_builds(daemon, 3)
        self.assertEqual([build.wait() for build in builds], [0, 0, 0])
        self.assertEqual(daemon.json("stats")["functions_compiled"], "2")
        self.assertEqual(len({path.read_bytes() for path in self.folder.glob("*.s")}), 1)

    def test_another_takes_over_from_one_that_is_cancelled(self):
        with paused_workers(self.daemon):
            first, second = self.start_builds(self.daemon, 2)
            first.kill()
            self.assertEqual(second.wait(), 0)


class StoreTest(CacheCase):
    def start_on_disk(self, *flags):
        return self.start(f"--cache-dir={self.folder}", *flags)

    def fill(self, source, *flags):
        """Compiles in a new daemon, and waits until that has written everything."""
        daemon = self.start_on_disk(*flags)
        response = self.emit(source, daemon=daemon)
        daemon.process.terminate()
        daemon.process.wait()
        return response

    def query(self, sql, *parameters):
        with contextlib.closing(sqlite3.connect(self.folder / "cache.sqlite")) as store, store:
            return store.execute(sql, parameters).fetchall()

    def test_an_entry_under_another_key_is_a_miss(self):
        self.fill(GCD.read_bytes())
        entries = self.query("SELECT key, sealed FROM entries")
        for (key, _), (_, foreign) in zip(entries, entries[1:] + entries[:1]):
            self.query("UPDATE entries SET sealed = ? WHERE key = ?", foreign, key)
        self.assertEqual(misses(self.fill(GCD.read_bytes())), ["gcd", "main"])

    def test_a_kill_in_mid_write_loses_nothing_older(self):
        self.fill(GCD.read_bytes())
        log = self.folder / "cache.sqlite-wal"
        for number in range(2):
            source = many_functions(3000).replace(b"%old, ", b"%%old, %d" % (number + 1))
            daemon = self.start_on_disk()
            written = log.stat().st_mtime_ns
            build = subprocess.Popen(
                daemon.command("emit", *OBJECT, "-o", self.folder / "killed.o"),
                stdin=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            build.stdin.write(source)
            build.stdin.close()
            deadline = time.monotonic() + 60
            while log.stat().st_mtime_ns == written and time.monotonic() < deadline:
                pass  # Any sleep would miss the moment.
            daemon.process.kill()
            build.kill()
            build.wait()

            self.assertEqual(misses(self.fill(GCD.read_bytes())), [])
            self.fill(source)
            self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])

    def test_check_mode_finds_a_wrong_entry(self):
        self.require("b3sum")
        source = b"define i32 @f() {\n  ret i32 305419896\n}\n"
        self.fill(source)
        self.assertEqual(misses(self.fill(source, "--check-cache")), [])

        for key, sealed in self.query("SELECT key, sealed FROM entries"):
            value = sealed[:-SEAL_BYTES].replace(b"\x78\x56\x34\x12", b"\x79\x56\x34\x12")
            parts = b"".join(struct.pack("<Q", len(part)) + part for part in (key, value))
            seal = self.succeeds(self.run_program("b3sum", "--raw", input=parts))
            self.query("UPDATE entries SET sealed = ? WHERE key = ?", value + seal, key)
        trusted = self.succeeds(self.start_on_disk().dagc("emit", *OBJECT, stdin=source))
        self.assertIn(b"\x79\x56\x34\x12", trusted)
        for text in source, source + b"; Another module.\n":
            result = self.start_on_disk("--check-cache").dagc("emit", *OBJECT, stdin=text)
            self.fails(result, 3, "'f': the cache holds something else")
