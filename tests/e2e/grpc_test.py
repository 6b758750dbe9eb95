"""The service as other gRPC clients see it, with their default limit on message size."""

import base64
import json
import re

from tests.benchmark.shapes import stores
from tests.e2e.case import BITS, Case
from tests.harness.product import ROOT

DEFAULT_LIMIT = 4 << 20
SMALL = {"text": BITS.read_text()}


def messages(output):
    return json.loads("[" + output.decode().replace("\n}\n{", "\n},\n{") + "]")


class GrpcTest(Case):
    def setUp(self):
        self.require("grpcurl")
        super().setUp()

    def call(self, method, **request):
        service = "" if "/" in method else "dagd.v1.Compiler/"
        command = ["grpcurl", "-plaintext", "-d", "@", self.daemon.address, service + method]
        return self.run_program(*command, input=json.dumps(request).encode())

    def stream(self, method, **request):
        return messages(self.succeeds(self.call(method, **request)))

    def assert_status(self, result, code, text):
        self.assertRegex(result.stderr.decode(), rf"(?s)Code: {code}\n.*{text}")

    def test_the_readmes_commands(self):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
        (script,) = [block for block in blocks if "grpcurl" in block]
        start, calls = script.split("\n", 1)
        self.assertIn(f"--listen=unix:{self.daemon.socket.name}", start)
        result = self.run_program("bash", "-ec", calls, cwd=self.daemon.socket.parent)
        built, legal, known, emitted = messages(self.succeeds(result))
        for dag in built, legal:
            self.assertIn("and", dag["functions"][0]["text"])
            self.assertIn("and", [node["op"] for node in dag["functions"][0]["blocks"][0]["nodes"]])
        self.assertEqual(known["functions"][0]["facts"][-1]["bits"], "0000????")
        self.assertIn("$15", emitted["text"])

    def test_health(self):
        for service in ["", "dagd.v1.Compiler"]:
            answer = self.stream("grpc.health.v1.Health/Check", service=service)
            self.assertEqual(answer, [{"status": "SERVING"}])

    def test_a_module_that_the_server_holds(self):
        digest = self.stream("Build", module=SMALL)[-1]["summary"]["module_digest"]
        self.assertIn("odd_nibble:", self.stream("Emit", module={"digest": digest})[0]["text"])
        self.assert_status(self.call("Emit", module={"digest": "0" * 64}), "NotFound", "again")
        self.assert_status(self.call("Emit", module={"digest": "xyz"}), "InvalidArgument", "64")

    def test_statuses(self):
        for method, request, code, text in [
            ("Emit", {}, "InvalidArgument", "needs a module"),
            ("Emit", {"module": {"text": "\n  what"}}, "InvalidArgument", '"line": 2'),
            ("Emit", {"module": SMALL, "options": {"opt_level": 4}}, "InvalidArgument", "0 to 3"),
            ("Emit", {"module": SMALL, "options": {"file_type": 9}}, "InvalidArgument", "not know"),
            ("Legalize", {"module": SMALL, "stage": "last"}, "InvalidArgument", "one of build"),
            ("Build", {"module": SMALL, "function": "absent"}, "NotFound", "absent"),
        ]:
            with self.subTest(request):
                self.assert_status(self.call(method, **request), code, text)

    def test_a_large_file_in_both_directions(self):
        payload = "".join(f"{i:08d}" for i in range(DEFAULT_LIMIT // 6))
        source = f'@blob = constant [{len(payload)} x i8] c"{payload}"'
        parts = self.stream("Emit", module={"text": source}, options={"file_type": "OBJECT"})
        file = b"".join(base64.b64decode(part.get("data", "")) for part in parts)
        self.assertTrue(payload.encode() in file)
        self.assertTrue(file == self.output("emit", "-filetype=obj", stdin=source.encode()))

    def test_one_large_function(self):
        source = "\n".join(stores(60_000))
        parts = [m["functions"][0] for m in self.stream("Build", module={"text": source})]
        self.assertEqual([p.get("continued", False) for p in parts[:2]], [False, True])
        (whole,) = self.daemon.json("build", stdin=source.encode())["functions"]
        self.assertGreater(len(whole["text"]), DEFAULT_LIMIT)
        self.assertTrue("".join(part.get("text", "") for part in parts) == whole["text"])
        blocks = [block for part in parts for block in part.get("blocks", [])]
        streamed = [node["op"] for block in blocks for node in block["nodes"]]
        self.assertEqual(streamed.count("store"), 60_000)
        self.assertTrue(streamed == [node["op"] for node in whole["blocks"][0]["nodes"]])

    def test_many_facts(self):
        adds = "".join(f"%v{i + 1} = add i128 %v{i}, %v0\n" for i in range(40_000))
        source = f"define i128 @f(i128 %v0) {{\n{adds} ret i128 %v40000 }}"
        stream = self.stream("QueryKnownBits", module={"text": source})
        self.assertEqual(sum(len(m["functions"][0]["facts"]) for m in stream), 40_001)
        (whole,) = self.daemon.json("known-bits", stdin=source.encode())["functions"]
        self.assertEqual(len(whole["facts"]), 40_001)
