"""Bad input and wrong usage: the message, the exit status and what is left behind."""

import json
import random

from tests.e2e.case import GCD, OBJECT, Case, many_functions
from tests.harness.product import DAGC, DAGD

BROKEN = b"define i32 @f() {\n  ret i32 %nowhere\n}\n"


def unsupported(name):
    return f"define ghccc void @{name}(i64 %x) {{ ret void }}\n".encode()


class BadInputTest(Case):
    def test_syntax_error_has_line_and_column(self):
        path = self.folder / "broken.ll"
        path.write_bytes(BROKEN)
        for command in ["emit", "build", "legalize", "known-bits"]:
            self.fails(self.daemon.dagc(command, path), 1, r"broken\.ll:2:11: error: .*%nowhere")

    def test_error_as_json(self):
        report = json.loads(self.daemon.dagc("emit", "--json", stdin=BROKEN).stdout)
        place = (report["error"]["line"], report["error"]["column"])
        self.assertEqual((report["code"], place), ("INVALID_ARGUMENT", (2, 11)))

    def test_invalid_function_is_named(self):
        source = b"define i32 @loop() { %a = add i32 %b, 1  %b = add i32 %a, 1  ret i32 %b }"
        self.fails(self.daemon.dagc("emit", stdin=source), 1, "in function 'loop'.*dominate")

    def test_unsupported_construct_is_named(self):
        result = self.daemon.dagc("emit", "--json", stdin=unsupported("odd"))
        self.fails(result, 1, "in function 'odd': unsupported: .*calling convention")
        self.assertEqual(json.loads(result.stdout)["code"], "UNIMPLEMENTED")

    def test_the_first_error_wins_whichever_worker_finds_it(self):
        source = unsupported("first") + many_functions(1500) + unsupported("last")
        self.fails(self.daemon.dagc("emit", stdin=source), 1, "in function 'first'")

    def test_a_very_long_name_still_gets_its_error(self):
        source = unsupported('"' + "é" * 50_000 + '"')
        self.fails(self.daemon.dagc("emit", stdin=source), 1, r"é\.\.\.': unsupported")

    def test_what_is_not_there(self):
        self.fails(self.daemon.dagc("build", GCD, "--function=printf"), 1, "no function 'printf'")
        self.fails(self.daemon.dagc("known-bits", GCD, "--value=absent"), 1, "absent")
        self.fails(self.daemon.dagc("emit", self.folder / "absent.ll"), 1, "cannot read .*absent")
        self.fails(self.daemon.dagc("emit", GCD, "-o", self.folder / "a/b"), 1, "cannot write")

    def test_unknown_target(self):
        for flag in ["-mtriple=riscv64-linux-gnu", "-march=riscv64", "-mcpu=riscv64"]:
            with self.subTest(flag):
                self.fails(self.daemon.dagc("emit", GCD, flag, "-o", "-"), 1, "riscv64")

    def test_input_over_the_limit(self):
        path = self.folder / "huge.bc"
        with path.open("wb") as sparse:
            sparse.truncate((1 << 30) + 1)
        self.fails(self.daemon.dagc("emit", path), 1, "over the limit of 1024 MiB")

    def test_failure_leaves_the_output_as_it_was(self):
        output = self.folder / "out.o"
        output.write_text("precious")
        self.fails(self.daemon.dagc("emit", "-o", output, stdin=BROKEN), 1, "error")
        self.fails(self.daemon.dagc("emit", "-o", output, stdin=unsupported("f")), 1, "error")
        self.assertEqual(output.read_text(), "precious")
        self.assertEqual(list(self.folder.iterdir()), [output])

    def test_damaged_bitcode_gets_an_answer(self):
        daemon = self.start("--time-limit=10s")
        good = self.bitcode(GCD.read_bytes())
        self.fails(daemon.dagc("emit", stdin=good[: len(good) // 2]), 1, "error")
        generator = random.Random(1)
        for _ in range(200):
            damaged = bytearray(good)
            damaged[generator.randrange(4, len(good))] ^= 1 << generator.randrange(8)
            result = daemon.dagc("emit", *OBJECT, stdin=bytes(damaged))
            self.assertIn(result.returncode, [0, 1], result.stderr)
        self.assertIn(b"gcd:", self.succeeds(daemon.dagc("emit", stdin=good)))

    def test_assembly_cannot_read_the_servers_files(self):
        private = self.folder / "private.s"
        private.write_text('.ascii "not for clients"\n')
        for directive in [".incbin", ".include", ".INCBIN"]:
            text = rf"{directive} \22{private}\22"
            in_function = f'define void @f() {{ call void asm sideeffect "{text}", ""() ret void }}'
            in_macro = rf'module asm ".macro m\0A{text}\0A.endm\0Am"'
            for source in [f'module asm "{text}"', in_function, in_macro]:
                for filetype in ["-filetype=obj", "-filetype=asm"]:
                    with self.subTest(source=source, filetype=filetype):
                        result = self.daemon.dagc("emit", filetype, stdin=source.encode())
                        self.assertNotIn(b"not for clients", result.stdout + result.stderr)
                        self.fails(result, 1, "(?i)" + directive)


class UsageTest(Case):
    def test_wrong_usage_of_dagc(self):
        for arguments, message in [
            ([], "the command must be one of emit"),
            (["compile"], "the command must be one of emit"),
            (["build", "a.ll", "b.ll"], "unexpected argument b.ll"),
            (["emit", "-fast"], "unknown option -fast"),
            (["emit", "-O4"], "-O takes one of 0, 1, 2, 3"),
            (["emit", "-o"], "-o needs a value"),
            (["emit", "-filetype=exe"], "takes one of asm, obj"),
            (["emit", "--jobs=0"], "above 0"),
            (["emit", "--function="], "takes a name"),
            (["emit", "--stage=ops"], "emit does not take --stage"),
            (["legalize", "--stage=encode"], "takes one of build, combine"),
            (["known-bits", "--stage=select"], "takes one of build, combine"),
        ]:
            with self.subTest(arguments):
                self.fails(self.daemon.dagc(*arguments), 2, message)

    def test_wrong_usage_of_dagd(self):
        for flag, message in [
            ("--listen=127.0.0.1:0", "TCP needs --tls-cert"),
            ("--jobs=0", "above 0"),
            ("--max-memory=lots", "takes a size"),
            ("--time-limit=5", "takes a time"),
            ("--fast", "unknown"),
        ]:
            with self.subTest(flag):
                self.fails(self.run_program(DAGD, flag), 2, message)

    def test_help(self):
        for program in [DAGC, DAGD]:
            usage = self.succeeds(self.run_program(program, "--help"))
            self.assertIn(f"Usage: {program.name}", usage.decode())

    def test_unreachable_server(self):
        server = f"--server=unix:{self.folder}/absent.sock"
        for command in ["emit", "stats", "stop"]:
            self.fails(self.run_program(DAGC, command, server), 3, "cannot connect to .*absent")
