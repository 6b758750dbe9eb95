"""Short runs of the benchmark and the fuzzers."""

import json
import sys
from xml.etree import ElementTree

from tests.e2e.case import GCD, Case


class ScriptsTest(Case):
    def script(self, name, *arguments):
        result = self.run_program(sys.executable, "-B", "-m", name, *arguments)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout.decode()

    def benchmark(self, *arguments):
        results = self.folder / "results.json"
        common = [f"--store={self.folder}/store", f"--json={results}", "--repeats=1"]
        self.script("tests.benchmark", *common, *arguments)
        return json.loads(results.read_text())

    def test_benchmark_of_a_program(self):
        picture = self.folder / "plot.svg"
        flags = ["--programs=sprintf", "--cpus=x86-64", "--measures=compile,run"]
        tables = self.benchmark(*flags, f"--plot={picture}")
        self.assertGreater(tables["run"][0]["rows"]["sprintf"]["dagc / llc -O2"], 0)
        self.assertEqual(len(ElementTree.parse(picture).findall("{*}circle")), 3)

    def test_benchmark_of_a_folder(self):
        (self.folder / "gcd.bc").write_bytes(self.bitcode(GCD.read_bytes()))
        (self.folder / "odd.bc").write_bytes(self.bitcode(b"define ghccc void @f() { ret void }"))
        tables = self.benchmark(f"--folder={self.folder}")
        measures = "compile text stages memory size recompile farm previews".split()
        self.assertEqual(list(tables), measures)
        self.assertIn("no constant to change", tables.pop("recompile")[0]["failures"]["gcd"])
        for (table,) in tables.values():
            self.assertEqual(list(table["rows"]), ["gcd"])
            self.assertRegex(table["failures"]["odd"], "^refused: .*calling convention")

    def test_csmith(self):
        report = self.script("tests.fuzz.csmith", "--count=8", "-O0,2", f"--keep={self.folder}")
        self.assertRegex(report, r"^[1-8] passed, 0 failed")

    def test_control_flow(self):
        report = self.script("tests.fuzz.flow", "--count=4", f"--keep={self.folder}")
        self.assertRegex(report, r"^[1-4] passed, 0 failed")

    def test_llvm_stress(self):
        report = self.script("tests.fuzz.stress", "--count=8", f"--keep={self.folder}")
        self.assertEqual(report, "8 passed, 0 failed, 0 skipped\n")
