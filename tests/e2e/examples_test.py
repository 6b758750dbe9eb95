"""The example clients, and dagc emit --watch."""

import os
import subprocess

from tests.e2e.case import BITS, GCD, OBJECT, Case
from tests.harness.product import ROOT, wait_until

EXAMPLES = ROOT / "clients/examples"


class ExamplesTest(Case):
    def test_python(self):
        generate = """protoc --python_out="$0" --grpc_out="$0" \
            --plugin=protoc-gen-grpc="$(command -v grpc_python_plugin)" proto/*.proto"""
        self.succeeds(self.run_program("sh", "-c", generate, self.folder, cwd=ROOT))
        environment = os.environ | {"PYTHONPATH": str(self.folder)}
        output = self.folder / "gcd.o"

        def emit(source):
            command = [EXAMPLES / "emit.py", self.daemon.address, source, output]
            return self.run_program(*command, env=environment)

        self.succeeds(emit(GCD))
        self.assertEqual(output.read_bytes(), self.output("emit", GCD, *OBJECT, "-o", "-"))
        self.fails(emit(EXAMPLES / "emit.py"), 1, "INVALID_ARGUMENT")

    def test_grpcurl(self):
        self.require("grpcurl")
        script = [EXAMPLES / "assembly.sh", self.daemon.address, GCD]
        expected = self.output("emit", GCD, "--function=gcd", "-o", "-")
        self.assertEqual(self.succeeds(self.run_program(*script, "gcd")), expected)
        self.assertIn(b"NotFound", self.run_program(*script, 'no "such"').stderr)


class WatchTest(Case):
    def test_each_way_to_save(self):
        (self.folder / "real").mkdir()
        source, link = self.folder / "real/a.ll", self.folder / "a.ll"
        output, log = self.folder / "a.s", self.folder / "log"
        source.write_text(BITS.read_text())
        link.symlink_to(source)
        with log.open("w") as stderr:
            watcher = subprocess.Popen(self.daemon.command("emit", "--watch", link), stderr=stderr)
        self.addCleanup(watcher.wait)
        self.addCleanup(watcher.kill)

        def expect(file, text):
            wait_until(lambda: file.exists() and text in file.read_text(), f"{file} has {text}")

        expect(log, "compiled in")
        source.write_text(BITS.read_text().replace("15", "62"))
        expect(output, "$62")
        source.write_text("define oops")
        expect(log, "a.ll:1:8: error")
        self.assertIn("$62", output.read_text())

        self.daemon.kill()
        self.daemon.start()
        for saved, mask in [(source, "46"), (link, "54")]:
            (self.folder / "new").write_text(BITS.read_text().replace("15", mask))
            (self.folder / "new").rename(saved)
            expect(output, f"${mask}")

    def test_it_needs_a_file(self):
        self.fails(self.daemon.dagc("emit", "--watch"), 2, "standard input")
        self.fails(self.daemon.dagc("emit", "--watch", "/no/such/a.ll"), 1, "cannot watch")
        self.fails(self.daemon.dagc("emit", "--watch", BITS, "-o", BITS), 2, "its own output")
