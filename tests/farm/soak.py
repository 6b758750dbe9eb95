"""Many clients compile through a farm while its replicas, its workers and its Redis are killed."""

import contextlib
import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Callable

from tests.farm import inputs
from tests.harness.farm import Farm, dagc
from tests.harness.product import Daemon, first_line, wait_until

EMIT = ["emit", "-filetype=obj", "-relocation-model=pic"]
MIN_HIT_RATE = 0.95


def variant(base: bytes, number: int) -> bytes:
    """The module with some functions that no other variant has."""
    return base + b"".join(
        b"\ndefine i64 @variant%d(i64 %%x) { %%y = urem i64 %%x, %d  ret i64 %%y }" % (i, divisor)
        for i, divisor in enumerate(range(8 * number + 3, 8 * number + 11))
    )


class Faults:
    """Each returns once what it killed is back."""

    def __init__(self, farm: Farm, outage: float) -> None:
        self._farm = farm
        self._outage = outage
        self._random = random.Random(1)
        self.counts: Counter[str] = Counter()
        self.kinds: list[Callable[[], None]] = [
            self.kill_workers,
            self.kill_redis,
            self.kill_replica,
            self.freeze_redis,
            self.drain_replica,
        ]

    def kill_workers(self) -> None:
        for replica in self._farm.replicas:
            for pid in replica.daemon.json("stats")["worker_pids"]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                    self.counts["workers killed"] += 1

    def kill_redis(self) -> None:
        self._farm.redis.kill()
        time.sleep(self._outage)
        self._farm.redis.start()
        self.counts["Redis killed"] += 1

    def freeze_redis(self) -> None:
        self._farm.redis.process.send_signal(signal.SIGSTOP)
        time.sleep(self._outage)
        self._farm.redis.process.send_signal(signal.SIGCONT)
        self.counts["Redis frozen"] += 1

    def _restart_replica(self, how: signal.Signals, status: int) -> None:
        replica = self._random.choice(self._farm.replicas)
        replica.daemon.process.send_signal(how)
        assert replica.daemon.process.wait() == status, "a replica had died by itself"
        replica.stop()
        time.sleep(self._outage)
        replica.start()

    def kill_replica(self) -> None:
        self._restart_replica(signal.SIGKILL, -signal.SIGKILL)
        self.counts["replicas killed"] += 1

    def drain_replica(self) -> None:
        self._restart_replica(signal.SIGTERM, 0)
        self.counts["replicas drained"] += 1


def run(short: bool) -> None:
    clients, requests, rounds = (8, 250, 1) if short else (64, 10_000, 8)
    bases = inputs.texts(short)
    modules = [variant(bases[i % len(bases)], i) for i in range(requests // 10)]
    modules[: len(bases)] = map(inputs.bitcode, modules[: len(bases)])
    with Daemon() as local:
        results = [local.dagc(*EMIT, "--no-cache", stdin=module) for module in modules]
    assert all(result.returncode == 0 for result in results), "a module does not compile"

    def check(environment: dict[str, str], number: int) -> str:
        result = dagc(environment, *EMIT, stdin=modules[number])
        if result.returncode != 0:
            return f"failed: {first_line(result.stderr)}"
        return "right" if result.stdout == results[number].stdout else "wrong bytes"

    # New modules keep coming throughout, as in a build that goes on; the rest are repeats.
    choose = random.Random(2).randrange
    numbers = [i // 10 if i % 10 == 0 else choose(i // 10 + 1) for i in range(requests)]
    with Farm("--jobs=2") as farm, ThreadPoolExecutor(clients) as pool:
        faults = Faults(farm, outage=0.1 if short else 1)
        schedule = faults.kinds * rounds
        calls: list[Future[str]] = []
        # Each fault strikes in a share of the requests, however fast the machine is.
        for share, fault in enumerate(schedule):
            start, end = (requests * i // len(schedule) for i in [share, share + 1])
            calls += [pool.submit(check, farm.environment, n) for n in numbers[start:end]]
            calls[start].result()
            fault()
        outcomes = Counter(call.result() for call in calls)
        print(f"soak: {clients} clients, {dict(outcomes)}, {dict(faults.counts)}")
        assert outcomes == {"right": requests}
        assert all(replica.daemon.process.poll() is None for replica in farm.replicas)

        for replica in farm.replicas:
            wait_until(lambda: replica.metrics()["remote_cache_connected"], "Redis is back")
        # Redis shares this machine's processors with all the clients, so it may answer late.
        with farm.new_replica("--remote-cache-timeout=10s") as new:
            outcomes = Counter(pool.map(lambda n: check(new.environment, n), range(len(modules))))
            hits = new.metrics()["module_cache_hits_total"]
        print(f"soak: a new replica, {dict(outcomes)}, {hits / len(modules):.1%} whole from Redis")
        assert outcomes == {"right": len(modules)}
        assert hits >= MIN_HIT_RATE * len(modules)
