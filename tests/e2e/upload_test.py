"""How large modules travel: by digest first, and compressed."""

import base64
import json
import struct

from tests.e2e.case import OBJECT, many_functions
from tests.e2e.farm_case import FarmCase
from tests.harness.farm import Redis, Replica, dagc

LARGE = many_functions(500)
DIGEST_BYTES = 66


def received(daemon):
    return int(daemon.json("stats")["module_bytes_received"])


def zstd_frame(content, stated_size):
    """One raw block."""
    block_header = struct.pack("<I", len(content) << 3 | 1)[:3]
    return b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", stated_size) + block_header + content


class UploadTest(FarmCase):
    def test_a_module_is_sent_once(self):
        self.output("emit", stdin=LARGE)
        first = received(self.daemon)
        self.assertGreater(first, len(LARGE))
        self.output("emit", *OBJECT, stdin=LARGE)
        self.assertEqual(received(self.daemon) - first, DIGEST_BYTES)
        stats = self.daemon.json("stats")
        self.assertEqual((int(stats["requests"]), int(stats["requests_failed"])), (2, 0))
        self.fails(self.daemon.dagc("emit", "--function=absent", stdin=LARGE), 1, "absent")

    def test_tcp_is_compressed_and_another_replica_needs_only_the_digest(self):
        self.require("redis-server")
        redis = self.enterContext(Redis(self.authority))
        expected = self.output("emit", *OBJECT, stdin=LARGE)
        sizes = []
        for _ in range(2):
            # Leaving the block waits for its writes to Redis.
            with Replica(self.authority, *redis.daemon_flags) as replica:
                result = dagc(replica.environment, "emit", *OBJECT, stdin=LARGE)
                self.assertEqual(self.succeeds(result), expected)
                sizes.append(received(replica.daemon))
        self.assertLess(sizes[0], len(LARGE) / 4)
        self.assertEqual(sizes[1], DIGEST_BYTES)

    def test_frames_that_lie_or_are_too_large(self):
        self.require("grpcurl")
        text = b"define void @f() { ret void }"
        for frame, answer in [
            (zstd_frame(text, len(text)), '"summary"'),
            (zstd_frame(text, (1 << 30) + 1), "ResourceExhausted.*over the limit of 1024 MiB"),
            (zstd_frame(text, 1 << 26), "InvalidArgument.*damaged"),
            (zstd_frame(text, 3), "InvalidArgument.*damaged"),
            (zstd_frame(text, len(text))[:-1], "InvalidArgument.*damaged"),
            (zstd_frame(text, len(text)) + b"more", "InvalidArgument.*damaged"),
            (text, "InvalidArgument.*damaged"),
        ]:
            request = json.dumps({"module": {"zstd_data": base64.b64encode(frame).decode()}})
            command = ["grpcurl", "-plaintext", "-d", request, self.daemon.address]
            result = self.run_program(*command, "dagd.v1.Compiler/Emit")
            self.assertRegex((result.stdout + result.stderr).decode(), "(?s)" + answer)
