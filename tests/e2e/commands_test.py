"""dagc's commands and options, on good input."""

import os
import shutil
import stat

from tests.e2e.case import BITS, GCD, OBJECT, Case, many_functions
from tests.harness.product import DAGC, ROOT, link


class EmitTest(Case):
    def assert_prints_gcd(self, path):
        link(path, self.folder / "gcd")
        self.assertEqual(self.succeeds(self.run_program(self.folder / "gcd")), b"gcd = 21\n")

    def test_object_runs_at_each_level(self):
        for level in ["-O0", "-O1", "-O=2", "-O3"]:
            with self.subTest(level):
                self.output("emit", GCD, level, *OBJECT, "--verify", "-o", self.folder / "gcd.o")
                self.assert_prints_gcd(self.folder / "gcd.o")

    def test_assembly_runs_in_both_syntaxes(self):
        for syntax, register in [("att", "%edi"), ("intel", ", edi")]:
            with self.subTest(syntax):
                path = self.folder / "gcd.s"
                flags = ["-relocation-model", "pic", f"--x86-asm-syntax={syntax}"]
                self.output("emit", GCD, *flags, "-o", path)
                self.assertIn(register, path.read_text())
                self.assert_prints_gcd(path)

    def test_ptx(self):
        ptx = self.output("emit", ROOT / "examples/saxpy.ll", "-mcpu=sm_90", "-o", "-")
        self.assertIn(b".entry saxpy", ptx)
        self.assertIn(b".target sm_90", ptx)

    def test_text_and_bitcode_give_the_same_file(self):
        text = b'source_filename = "gcd"\n' + GCD.read_bytes()
        expected = self.output("emit", "-", *OBJECT, stdin=text)
        for variant in [self.bitcode(text), b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")]:
            self.assertEqual(self.output("emit", *OBJECT, stdin=variant), expected)

    def test_output_is_named_after_the_input(self):
        source = shutil.copy(GCD, self.folder / "é g.ll")
        self.output("emit", source)
        self.output("emit", source, *OBJECT)
        self.assertIn("gcd:", (self.folder / "é g.s").read_text())
        self.assert_prints_gcd(self.folder / "é g.o")

    def test_output_keeps_its_link_and_mode(self):
        target, symlink = self.folder / "target.s", self.folder / "link.s"
        target.touch(mode=0o600)
        symlink.symlink_to("target.s")
        self.output("emit", GCD, "-o", symlink)
        self.assertTrue(symlink.is_symlink())
        self.assertIn("gcd:", target.read_text())
        self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o600)

    def test_output_to_a_pipe(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.output("emit", GCD, "-o", pipe)
            self.assertIn(b"gcd:", reader.read())

    def test_one_function(self):
        assembly = self.output("emit", GCD, "--function=main", "-o", "-")
        self.assertIn(b"main:", assembly)
        self.assertNotIn(b"gcd:", assembly)

    def test_sections(self):
        source = many_functions(1)
        self.assertNotIn(b".text.f1", self.output("emit", "-function-sections=0", stdin=source))
        self.assertIn(b".text.f1", self.output("emit", "-function-sections", stdin=source))
        self.assertIn(b".bss.counter", self.output("emit", "-data-sections", stdin=source))

    def test_jobs_and_cache_do_not_change_the_bytes(self):
        text = many_functions(1500)
        for source in [text, self.bitcode(text)]:
            alone = self.daemon.json("emit", *OBJECT, "--no-cache", "--jobs=1", stdin=source)
            shared = self.daemon.json("emit", *OBJECT, "--no-cache", stdin=source)
            self.assertEqual([alone["summary"]["workers"], shared["summary"]["workers"]], [1, 2])
            self.assertEqual(shared["data"], alone["data"])
            for _ in range(2):
                cached = self.daemon.json("emit", *OBJECT, stdin=source)
                self.assertEqual(cached["data"], alone["data"])

    def test_time_by_stage(self):
        result = self.daemon.dagc("emit", GCD, "-o", "-", "--time-stages")
        self.assertIn(b"gcd:", self.succeeds(result))
        self.assertRegex(result.stderr.decode(), r"(?s)^read +[\d.]+ ms\n.*\nselect .*2 compiled")

    def test_server_from_the_environment(self):
        environment = os.environ | {"DAGD_SERVER": self.daemon.address}
        stats = self.succeeds(self.run_program(DAGC, "stats", env=environment))
        self.assertRegex(stats.decode(), rf"\npid +{self.daemon.process.pid}\n")


class ViewTest(Case):
    WIDE = b"define i128 @f(i128 %a, i128 %b) { %c = xor i128 %a, %b  ret i128 %c }"

    def nodes(self, *arguments, stdin=b""):
        (function,) = self.daemon.json(*arguments, stdin=stdin)["functions"]
        return [node for block in function["blocks"] for node in block["nodes"]]

    def test_build_gives_text_and_nodes(self):
        self.assertIn(b"urem", self.output("build", GCD))
        self.assertNotIn(b"urem", self.output("build", GCD, "--function=main"))
        nodes = self.nodes("build", GCD, "--function=gcd")
        (remainder,) = [node for node in nodes if node["op"] == "urem"]
        operands = [node["op"] for node in nodes if node["id"] in remainder["operands"]]
        self.assertEqual((remainder["type"], operands), ("i32", ["phi", "phi"]))

    def test_legalize_picks_the_stage(self):
        def xor_types(*flags):
            nodes = self.nodes("legalize", *flags, stdin=self.WIDE)
            return [node["type"] for node in nodes if node["op"] == "xor"]

        self.assertEqual(xor_types("--stage=combine"), ["i128"])
        self.assertEqual(xor_types(), ["i64", "i64"])
        self.assertIn(b"XOR64", self.output("legalize", "--stage=select", stdin=self.WIDE).upper())

    def test_known_bits(self):
        lines = self.output("known-bits", BITS, "--function=odd_nibble").decode().splitlines()
        starts = [" ".join(line.split()[:3]) for line in lines]
        self.assertEqual(starts, ["%x i8 ????????", "%low i8 0000????", "%odd i8 0000???1"])

    def test_known_bits_of_one_value_with_reasons(self):
        (function,) = self.daemon.json("known-bits", BITS, "--value=%odd", "--explain")["functions"]
        (fact,) = function["facts"]
        self.assertEqual((fact["bits"], fact["never_zero"]), ("0000???1", True))
        self.assertIn("and", " ".join(fact["reasons"]))

    def test_a_name_that_is_not_utf8(self):
        source = rb'define void @"caf\E9"() { ret void }'
        (function,) = self.daemon.json("build", r"--function=caf\E9", stdin=source)["functions"]
        self.assertEqual(function["name"], r"caf\E9")
        self.assertIn(b"caf\xe9\0", self.output("emit", *OBJECT, stdin=source))
