"""What is compiled again and what is not."""

import os

from tests.e2e.cache_case import CacheCase, misses
from tests.e2e.case import GCD, many_functions

COUNT = 200


class MemoryCacheTest(CacheCase):
    def test_the_same_module_needs_no_worker(self):
        self.assertEqual(misses(self.emit(GCD.read_bytes())), ["gcd", "main"])
        again = self.emit(GCD.read_bytes())
        self.assertEqual(misses(again), [])
        self.assertTrue(again["summary"]["module_cache_hit"])
        self.assertEqual(again["summary"]["workers"], 0)
        self.assertEqual(self.daemon.json("stats")["module_cache_hits"], "1")

    def test_only_the_edited_function_is_compiled(self):
        self.emit(many_functions(1500))
        self.assertEqual(misses(self.emit(many_functions(1500, edited=700))), ["f700"])

    def test_new_names_and_lines_are_hits(self):
        self.emit(many_functions(COUNT))
        renamed = b"@first = global i8 1\n" + many_functions(COUNT).replace(b"counter", b"total")
        self.assertEqual(misses(self.emit(renamed)), [])

    def test_other_options_are_misses(self):
        self.emit(GCD.read_bytes())
        for flag in ["-relocation-model=static", "-mcpu=x86-64-v3", "--verify"]:
            self.assertEqual(misses(self.emit(GCD.read_bytes(), flag)), ["gcd", "main"], flag)

    def test_dags_are_cached_with_their_names(self):
        self.daemon.json("legalize", stdin=many_functions(COUNT))
        edited = self.daemon.json("legalize", stdin=many_functions(COUNT, edited=7))
        self.assertEqual(misses(edited), ["f7"])
        renamed = self.output("legalize", stdin=many_functions(COUNT).replace(b"counter", b"total"))
        self.assertIn(b"total", renamed)
        self.assertNotIn(b"counter", renamed)

    def test_no_cache_reads_and_writes_nothing(self):
        self.output("emit", GCD, "-o", "-", "--no-cache")
        self.assertEqual(self.daemon.json("stats")["cache_entries"], "0")
        self.output("emit", GCD, "-o", "-")
        uncached = self.daemon.json("emit", GCD, "-o", "-", "--no-cache")
        self.assertEqual(misses(uncached), ["gcd", "main"])

    def test_size_is_bounded(self):
        small = self.start("--max-memory=16K")
        for edited in range(3):
            self.emit(many_functions(COUNT, edited), daemon=small)
        stats = small.json("stats")
        self.assertTrue(0 < int(stats["cache_bytes"]) <= 16 << 10, stats)
        self.assertGreater(int(stats["cache_evictions"]), 0)


class DiskCacheTest(CacheCase):
    def emit_in_new_daemon(self, source, *flags):
        daemon = self.start(f"--cache-dir={self.folder}/cache", *flags)
        response = self.emit(source, daemon=daemon)
        self.succeeds(daemon.dagc("stop"))
        self.assertEqual(daemon.process.wait(), 0)
        return response

    def test_entries_survive_a_restart(self):
        self.assertEqual(len(misses(self.emit_in_new_daemon(many_functions(COUNT)))), COUNT)
        again = self.emit_in_new_daemon(many_functions(COUNT))
        self.assertTrue(again["summary"]["module_cache_hit"])
        self.assertEqual(misses(self.emit_in_new_daemon(many_functions(COUNT, edited=9))), ["f9"])
        self.assertEqual((self.folder / "cache/cache.sqlite").stat().st_mode & 0o077, 0)

    def test_a_damaged_entry_is_a_miss(self):
        self.emit_in_new_daemon(GCD.read_bytes())
        database = self.folder / "cache/cache.sqlite"
        self.assertIn(b"gcd = %u", database.read_bytes())
        database.write_bytes(database.read_bytes().replace(b"gcd = %u", b"lcm = %u"))
        self.assertFalse(self.emit_in_new_daemon(GCD.read_bytes())["summary"]["module_cache_hit"])

    def test_a_ruined_file_is_replaced(self):
        (self.folder / "cache").mkdir()
        (self.folder / "cache/cache.sqlite").write_bytes(os.urandom(20_000))
        self.assertEqual(misses(self.emit_in_new_daemon(GCD.read_bytes())), ["gcd", "main"])
        self.assertEqual(misses(self.emit_in_new_daemon(GCD.read_bytes())), [])

    def test_size_is_bounded(self):
        for source in [many_functions(1500), GCD.read_bytes()]:
            self.emit_in_new_daemon(source, "--max-disk=100K")
        self.assertLessEqual((self.folder / "cache/cache.sqlite").stat().st_size, 110 << 10)
        self.assertEqual(misses(self.emit_in_new_daemon(GCD.read_bytes())), [])
