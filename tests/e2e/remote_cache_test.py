"""Replicas that share a Redis, which may be slow, dead or wrong."""

import re
import signal

from tests.e2e.case import many_functions
from tests.e2e.farm_case import FarmCase
from tests.harness.farm import Authority, Redis, dagc
from tests.harness.product import DAGD, wait_until

COUNT = 100
SOURCE = many_functions(COUNT)
ENTRIES = COUNT + 1  # And the whole answer.


class RemoteCacheTest(FarmCase):
    def redis(self, *options, tls=True):
        return self.enterContext(Redis(self.authority, *options, tls=tls))

    def sharing(self, redis, *flags):
        return self.replica(*redis.daemon_flags, "--remote-cache-timeout=1m", *flags)

    def fill(self, redis):
        replica = self.sharing(redis)
        self.assert_compiles(replica, SOURCE)
        self.wait_until_full(redis)
        return replica

    def wait_until_full(self, redis):
        wait_until(lambda: redis.run("DBSIZE") == str(ENTRIES), "Redis has the entries")

    def test_another_replica_compiles_only_what_changed(self):
        for tls in [True, False]:
            redis = self.redis(tls=tls)
            self.fill(redis)
            redis.run("CONFIG", "RESETSTAT")
            other = self.sharing(redis)
            self.assert_compiles(other, many_functions(COUNT, edited=7))
            self.assertEqual(other.metrics()["functions_compiled_total"], 1)
            look_ups = re.search(r"cmdstat_mget:calls=(\d+)", redis.run("INFO", "commandstats"))[1]
            self.assertEqual(look_ups, "3")  # The answer, and two batches of functions.
            self.assert_compiles(other, SOURCE)
            self.assertEqual(other.metrics()["module_cache_hits_total"], 1)

    def test_a_user_with_only_the_documented_commands_and_a_database_of_its_own(self):
        redis = self.redis()
        rights = ["on", f">{redis.password}", "~dagd:*", "+mget", "+set", "+ping", "+select"]
        self.assertEqual(redis.run("ACL", "SETUSER", "farm", *rights), "OK")
        url = f"--remote-cache=rediss://farm@{redis.port.address}/3"
        self.assert_compiles(first := self.sharing(redis, url), SOURCE)
        first.stop()
        self.assertIn(f"db3:keys={ENTRIES},", redis.run("INFO", "keyspace"))
        self.assert_compiles(second := self.sharing(redis, url), SOURCE)
        self.assertEqual(second.metrics()["module_cache_hits_total"], 1)

    def test_no_cache_leaves_it_alone(self):
        redis = self.redis()
        replica = self.sharing(redis)
        self.succeeds(dagc(replica.environment, "emit", "--no-cache", stdin=SOURCE))
        replica.stop()
        self.assertNotRegex(redis.run("INFO", "commandstats"), "mget|_set")

    def test_a_damaged_or_misplaced_entry_is_a_miss_and_is_mended(self):
        redis = self.redis()
        self.fill(redis)
        for damage in [
            "redis.call('setrange', k, 9, 'damage')",
            "redis.call('set', k, i == 1 and 'x' or redis.call('get', all[i - 1]))",
        ]:
            script = "local all = redis.call('keys', '*') for i = #all, 1, -1 do local k = all[i]"
            self.assertEqual(redis.run("EVAL", f"{script} {damage} end", "0"), "")
            other = self.sharing(redis)
            self.assert_compiles(other, SOURCE)
            self.assertEqual(other.metrics()["remote_cache_errors_total"], ENTRIES)
            other.stop()
        self.assert_compiles(last := self.sharing(redis), SOURCE)
        self.assertEqual(last.metrics()["module_cache_hits_total"], 1)

    def test_a_frozen_cache_is_left_alone_and_gets_the_writes_later(self):
        redis = self.redis()
        replica = self.sharing(redis, "--remote-cache-timeout=300ms")
        redis.process.send_signal(signal.SIGSTOP)
        self.assert_compiles(replica, SOURCE)
        wait_until(lambda: not replica.metrics()["remote_cache_connected"], "the replica gives up")
        self.assertIn("in time", replica.events("remote_cache_down")[0]["message"])
        redis.process.send_signal(signal.SIGCONT)
        self.wait_until_full(redis)

    def test_a_warm_replica_refills_a_cache_that_came_back_empty(self):
        redis = self.redis()
        replica = self.fill(redis)
        redis.kill()
        redis.start()
        wait_until(lambda: len(replica.events("remote_cache_up")) == 2, "the replica reconnects")
        self.assert_compiles(replica, SOURCE)
        wait_until(lambda: redis.run("DBSIZE") == "1", "Redis has the answer again")

    def test_a_full_cache_still_gives_hits(self):
        redis = self.redis()
        self.fill(redis)
        redis.run("CONFIG", "SET", "maxmemory", "1")
        other = self.sharing(redis)
        self.assert_compiles(other, many_functions(COUNT, edited=1))
        wait_until(lambda: other.events("remote_cache_refused"), "a write is refused")
        self.assert_compiles(other, SOURCE)
        self.assertEqual(other.metrics()["module_cache_hits_total"], 1)

    def test_a_cache_that_cannot_be_used_is_logged(self):
        redis = self.redis()
        wrong = self.folder / "wrong"
        wrong.write_text("not the password")
        for flag, message in [
            (f"--remote-cache-password-file={wrong}", "WRONGPASS"),
            (f"--remote-cache-ca={Authority(self.folder).certificate}", "verify failed"),
            (f"--remote-cache=rediss://localhost:{redis.port.number}", "verify failed"),
        ]:
            with self.subTest(flag):
                replica = self.sharing(redis, flag)
                self.assert_compiles(replica)
                self.assertIn(message, replica.events("remote_cache_down")[0]["message"])
        self.assertEqual(redis.run("DBSIZE"), "0")

    def test_no_password_on_the_command_line(self):
        result = self.run_program(DAGD, "--remote-cache=redis://:secret@cache.invalid", "--help")
        self.fails(result, 2, "without the password")
        self.assertNotIn(b"secret", result.stderr)
