"""dagc cc, beside clang alone."""

import json
import os
import re
import shutil

from tests.e2e.case import GCD, Case
from tests.harness.product import DAGC

CLANG = "clang-22"
MAIN = """
#include "part.h"
int zero, one = 1;
int main(void) { return part() + zero + one; }
"""
PART = "int part(void) { return 41; }\n"
FORBIDDEN = """
__attribute__((%s("not here"))) void shunned(void);
void user(void) { shunned(); }
"""


def text_or_magic(path):
    contents = path.read_bytes()
    return contents[:4] if b"\0" in contents else contents


class LauncherTest(Case):
    def setUp(self):
        super().setUp()
        self.write("main.c", MAIN)
        self.write("part.c", PART)
        self.write("part.h", "int part(void);\n")
        self.environment = {
            **os.environ,
            "DAGD_SERVER": self.daemon.address,
            "DAGD_FALLBACK_LOG": str(self.folder / "state/fallbacks"),
        }

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def here(self, *command, **options):
        return self.run_program(*command, cwd=self.folder, env=self.environment, **options)

    def cc(self, *arguments, **options):
        return self.here(DAGC, "cc", CLANG, *arguments, **options)

    def requests(self):
        return int(self.daemon.json("stats")["requests"])

    def fallbacks(self):
        return json.loads(self.succeeds(self.here(DAGC, "fallbacks", "--json")))["fallbacks"]

    def sections(self, name):
        listing = self.succeeds(self.here("llvm-readelf-22", "-SW", name)).decode()
        return sorted(re.findall(r"^ *\[ *[1-9]\d*\] (\S+)", listing, re.MULTILINE))

    def test_compiles_in_the_daemon_and_passes_the_link_through(self):
        self.succeeds(self.cc("-O2", "-c", "main.c", "part.c"))
        self.succeeds(self.cc("main.o", "part.o", "-o", "program"))
        self.assertEqual(self.here("./program").returncode, 42)
        self.assertEqual(self.requests(), 2)

    def test_every_way_to_an_executable_uses_the_daemon(self):
        for count, flags in enumerate([[], ["-save-temps"], ["-fno-integrated-as"]], 1):
            with self.subTest(flags):
                self.succeeds(self.cc(*flags, "main.c", "part.c", "-o", f"program{count}"))
                self.assertEqual(self.here(f"./program{count}").returncode, 42)
                self.assertEqual(self.requests(), 2 * count)

    def test_other_commands_pass_through(self):
        self.write("empty.s", "nop\n")
        for flags in ["--version", "-E main.c", "-M main.c", "-c empty.s", "-flto -c main.c -o -"]:
            with self.subTest(flags):
                ours, theirs = self.cc(*flags.split()), self.here(CLANG, *flags.split())
                self.assertEqual(self.succeeds(ours), self.succeeds(theirs))
        self.assertEqual(self.here(DAGC, "cc", "sh", "-c", "exit 7").returncode, 7)
        self.fails(self.here(DAGC, "cc", "no-such-clang", "-c", "main.c"), 127, "cannot run")
        self.assertEqual(self.requests(), 0)

    def test_dependency_and_response_files(self):
        self.write("say.c", "const char text[] = TEXT;\n#include \"part.h\"\n")
        self.write("flags", """'-DTEXT="a $b \\\\\\\\ c"' -MMD -MP @more\r\n""")
        self.write("more", '-c say.c -o "an object.o"')
        self.succeeds(self.here(CLANG, "@flags"))
        expected = self.read("an object.d")
        (self.folder / "an object.d").unlink()
        self.succeeds(self.cc("@flags"))
        self.assertEqual(self.read("an object.d"), expected)
        self.assertIn(b"a $b \\ c\0", self.read("an object.o"))
        self.assertEqual(self.requests(), 1)

    def test_a_plain_compile_starts_clang_once_and_leaves_clangs_files(self):
        self.write("clang", f'#!/bin/sh\necho "$1" >> starts; exec {CLANG} "$@"\n')
        (self.folder / "clang").chmod(0o755)
        out = self.folder / "out"
        for flags, asks_for_plan in [
            ("-o out/a.o", False),
            ("-MMD -MP -o out/a$#.o", False),
            ("-MD -MT target -MF out/rules -g -o out/a.o", False),
            ("-MD -MFout/rules -o out/no_extension", False),
            ("-Dpart=) -o out/a.o", False),
            ("--coverage -MD -o out/a.o", True),
            ("-oout/a.o -MD", True),
        ]:
            with self.subTest(flags):
                results = []
                for launcher in [[], [DAGC, "cc"]]:
                    shutil.rmtree(out, ignore_errors=True)
                    out.mkdir()
                    self.write("starts", "")
                    result = self.here(*launcher, "./clang", "-c", "main.c", *flags.split())
                    files = {path.name: text_or_magic(path) for path in out.iterdir()}
                    results.append((result.returncode, result.stderr, files))
                self.assertEqual(*results)
                self.assertEqual(b"-###" in self.read("starts"), asks_for_plan)
        self.assertEqual(self.requests(), 6)

    def test_precompiled_header_and_standard_streams(self):
        self.succeeds(self.cc("-x", "c-header", "part.h", "-o", "part.pch"))
        flags = ["-include-pch", "part.pch", "-masm=intel", "-S", "-x", "c", "-", "-o", "-"]
        source = b'asm("mov eax, 1"); int twice(void) { return 2 * part(); }'
        self.assertRegex(self.succeeds(self.cc(*flags, input=source)), rb"\.intel_syntax(?s:.*)eax")
        self.assertEqual(self.requests(), 1)

    def test_diagnostics_and_exit_codes_are_clangs(self):
        self.write("warned.c", "int f(void) { int unused; return 0; }\n")
        self.write("broken.c", "int f(void) { return nothing; }\n")
        for flags in [
            "-Wall -c warned.c -lunused",
            "-Wall -Werror -c warned.c",
            "-c broken.c part.c",
            "-c missing.c",
            "-c part.c -fno-such-flag",
        ]:
            with self.subTest(flags):
                results = []
                for launcher in [[], [DAGC, "cc"]]:
                    (self.folder / "part.o").unlink(missing_ok=True)
                    self.write("broken.o", "stale")
                    result = self.here(*launcher, CLANG, *flags.split())
                    left = [(self.folder / name).exists() for name in ["part.o", "broken.o"]]
                    results.append((result.returncode, result.stderr, left))
                self.assertEqual(*results)

    def test_back_end_diagnostics(self):
        self.write("error.c", FORBIDDEN % "error")
        self.write("warning.c", FORBIDDEN % "warning")
        self.write("asm.c", r'void f(void) { asm(".warning \"careful\""); }')
        self.write("wrong.c", 'void f(void) { asm("frobnicate"); }')
        for flags, status, pattern in [
            ("error.c", 1, "error.c: error: in function 'user': call to 'shunned'.*not here"),
            ("warning.c", 0, r"warning: in function 'user'.*not here \[-Wattribute-warning\]"),
            ("warning.c -Werror", 1, "error: .*not here"),
            ("warning.c -Werror -Wno-error=attribute-warning", 0, "warning: .*not here"),
            ("warning.c -Werror -Wno-attribute-warning", 0, "^$"),
            ("asm.c", 0, "warning: in function 'f': inline asm: careful"),
            ("asm.c -Wa,--fatal-warnings", 1, "error: .*careful"),
            ("wrong.c", 1, "error: in function 'f': inline asm: .*frobnicate"),
        ]:
            with self.subTest(flags):
                self.fails(self.cc("-c", *flags.split(), "-o", "out.o"), status, pattern)
                self.assertEqual((self.folder / "out.o").exists(), status == 0)

    def test_flags_give_clangs_sections(self):
        for flags in [
            "-O2",
            "-Og",
            "-ffunction-sections -fdata-sections -fno-addrsig",
            "-ffunction-sections -fdata-sections -fno-unique-section-names",
            "-fno-zero-initialized-in-bss",
        ]:
            with self.subTest(flags):
                self.succeeds(self.cc("-c", "main.c", *flags.split(), "-o", "ours.o"))
                self.succeeds(self.here(CLANG, "-c", "main.c", *flags.split(), "-o", "theirs.o"))
                self.assertEqual(self.sections("ours.o"), self.sections("theirs.o"))

    def test_debug_sections_are_compressed(self):
        self.write("many.c", "".join(f"int a_long_name_{i};" for i in range(50)))
        for kind in ["zlib", "zstd"]:
            self.succeeds(self.cc("-g", f"-gz={kind}", "-c", "many.c"))
            details = self.succeeds(self.here("readelf", "-tW", "many.o"))
            self.assertIn(kind.upper().encode(), details)
            entries = self.succeeds(self.here("llvm-dwarfdump-22", "many.o"))
            self.assertIn(b"a_long_name_49", entries)

    def test_only_functions_whose_addresses_do_not_matter_are_folded(self):
        self.write("fold.c", """
            int a(int x) { return x * 7; } int b(int x) { return x * 7; }
            int c(int x) { return x * 9; } int d(int x) { return x * 9; }
            int (*volatile taken[])(int) = {a, b};
            int main(void) { return taken[0] == taken[1]; }""")
        flags = "-O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=safe,--print-icf-sections fold.c"
        self.assertRegex(self.succeeds(self.cc(*flags.split())), rb"identical.*\.text\.d")
        self.succeeds(self.here("./a.out"))

    def test_flags_shape_the_code(self):
        self.write("code.c", """
            extern int x; int *address(void) { return &x; }
            double fused(double a, double b, double c) { double p = a * b; return p + c; }""")
        for flags, pattern, is_there in [
            ("-fPIC", b"x@GOTPCREL", True),
            ("-fno-pic", b"x@GOTPCREL", False),
            ("-mfma -ffp-contract=fast", b"vfmadd", True),
            ("-mfma", b"vfmadd", False),
        ]:
            assembly = self.succeeds(self.cc("-O2", "-S", "code.c", "-o", "-", *flags.split()))
            self.assertEqual(pattern in assembly, is_there, flags)

    def test_constructors_in_the_older_sections_keep_their_order(self):
        self.write("order.c", """
            int puts(const char *);
            #define AT(when, name) __attribute__((when)) void name(void) { puts(#name); }
            AT(constructor, c) AT(constructor, d) AT(constructor(300), b) AT(constructor(200), a)
            AT(destructor(200), g) AT(destructor, f) AT(destructor, e)
            int main(void) { return 0; }""")
        self.succeeds(self.cc("-c", "-fno-use-init-array", "order.c"))
        self.assertLessEqual({".ctors", ".ctors.65335", ".dtors"}, set(self.sections("order.o")))
        self.succeeds(self.cc("order.o"))
        self.assertEqual(self.succeeds(self.here("./a.out")).split(), b"a b c d e f g".split())

    def test_loop_alignment_and_relocations(self):
        self.write("loop.c", "extern volatile int x; void f(int n) { while (n--) x; }")
        compile_with = ["-O1", "-fPIC", "-c", "loop.c"]
        self.succeeds(self.cc(*compile_with))
        self.assertIn(b"GOTPCRELX", self.succeeds(self.here("readelf", "-rW", "loop.o")))
        self.succeeds(self.cc(*compile_with, "-falign-loops=64", "-Wa,-mrelax-relocations=no"))
        listing = self.succeeds(self.here("llvm-objdump-22", "-dr", "loop.o"))
        self.assertRegex(listing, rb"R_X86_64_GOTPCREL\s(?s:.*)jne\s+0x40 ")
        self.assertRegex(self.succeeds(self.here("readelf", "-SW", "loop.o")), rb" \.text .* 64\n")

    def test_stack_usage_and_large_frames(self):
        self.write("stack.c", """void use(char *);
            void none(void) {}
            void fixed(void) { char a[1000]; use(a); }
            void varies(int n) { char a[n]; use(a); }""")
        for flags, place in [([], "stack.c"), (["-g"], r"stack.c:\d")]:
            self.succeeds(self.cc("-O2", "-c", "-fstack-usage", "stack.c", *flags))
            lines = ["none\t0\tstatic", "fixed\t10[01]\\d\tstatic", "varies\t\\d+\tdynamic"]
            pattern = "".join(f"{place}:{line}\n" for line in lines)
            self.assertRegex(self.read("stack.su").decode(), f"^{pattern}$")
        message = r"in function 'fixed': stack frame size \(10..\) exceeds limit \(500\)"
        for flags, status, pattern in [
            ("", 0, rf"^stack.c: warning: {message} \[-Wframe-larger-than\]\n$"),
            ("-Werror", 1, f"error: {message}"),
            ("-Werror -Wno-error=frame-larger-than=", 0, f"warning: {message}"),
            ("-Wframe-larger-than=2000", 0, "^$"),
        ]:
            result = self.cc("-O2", "-c", "stack.c", "-Wframe-larger-than=500", *flags.split())
            self.fails(result, status, pattern)

    def test_optimizer_options_reach_clang(self):
        self.write("calls.c", "int f(int x) { return x / 7; } int g(int x) { return f(x) + 1; }")
        flags = ["-O2", "-S", "calls.c", "-o", "-"]
        self.assertNotIn(b"callq", self.succeeds(self.cc(*flags)))
        self.assertIn(b"callq", self.succeeds(self.cc(*flags, "-mllvm", "-inline-threshold=-99")))

    def test_gprof_counts_calls(self):
        self.succeeds(self.cc("-pg", "main.c", "part.c"))
        self.assertEqual(self.here("./a.out").returncode, 42)
        self.assertRegex(self.succeeds(self.here("gprof", "-b")), rb"1/1 +main")

    def test_undefined_behaviour_sanitizer_checks_function_types(self):
        self.write("call.c", """
            int part(void);
            int main(int n, char **v) {
              void *volatile f = part;
              return n == 1 ? ((int (*)(void))f)() : ((int (*)(int))f)(n);
            }""")
        for flags in [["-O2"], ["-fno-integrated-as", "-ffunction-sections"]]:
            self.succeeds(self.cc("-fsanitize=undefined", *flags, "call.c", "part.c"))
            self.fails(self.here("./a.out"), 41, "^$")
            self.fails(self.here("./a.out", "wrongly"), 41, "incorrect function type")

    def test_sanitizer_and_coverage(self):
        self.write("overflow.c", "int main(int n, char **v) { char a[4] = {0}; return a[n + 3]; }")
        self.succeeds(self.cc("-fsanitize=address", "overflow.c", "-o", "checked"))
        self.environment["ASAN_OPTIONS"] = "symbolize=0"
        self.fails(self.here("./checked"), 1, "stack-buffer-overflow")
        self.succeeds(self.cc("--coverage", "-c", "main.c", "part.c"))
        self.succeeds(self.cc("--coverage", "main.o", "part.o"))
        self.assertEqual(self.here("./a.out").returncode, 42)
        report = self.succeeds(self.here("llvm-cov-22", "gcov", "part.gcda"))
        self.assertIn(b"Lines executed:100.00% of 1", report)

    def test_what_would_be_dropped_is_refused_by_name(self):
        for flags, name in [
            ("-g -gsplit-dwarf", "-gsplit-dwarf"),
            ("-femulated-tls", "-femulated-tls"),
            ("-mllvm -enable-misched=false", "-mllvm -enable-misched=false"),
            ("-mcmodel=large", "-mcmodel=large"),
            ("-flto -ffat-lto-objects", "-ffat-lto-objects"),
            ("-Xclang -fstack-size-section", "-fstack-size-section"),
            ("-MJ entry.json", "-MJ"),
        ]:
            with self.subTest(flags):
                self.fails(self.cc("-c", "part.c", *flags.split()), 1, f"not support .*{name}")
                self.assertFalse((self.folder / "part.o").exists())
        self.fails(self.here(DAGC, "cc", "gcc", "-c", "part.c"), 1, "gcc is not clang")
        self.assertEqual((self.requests(), self.fallbacks()), (0, 0))

    def test_falls_back_only_when_asked_and_counts(self):
        absent = f"--server=unix:{self.folder}/absent.sock"
        self.fails(self.here(DAGC, "cc", absent, CLANG, "-c", "part.c"), 3, "cannot connect")
        self.fails(self.cc("-mretpoline", "-c", "part.c"), 1, "in function 'part'")
        self.assertFalse((self.folder / "part.o").exists())
        self.assertEqual(self.fallbacks(), 0)

        self.environment["DAGD_FALLBACK"] = "clang"
        source = b"#warning once\n" + PART.encode()
        cases = [([absent], []), ([], ["-mretpoline"]), ([], ["-femulated-tls"])]
        for count, (options, flags) in enumerate(cases, 1):
            command = [CLANG, *flags, "-c", "-x", "c", "-", "-o", "part.o"]
            result = self.here(DAGC, "cc", *options, *command, input=source)
            self.fails(result, 0, "^dagc: fallback to clang: -: ")
            self.assertEqual(result.stderr.count(b"warning: once"), 1)
            fallen_back = self.read("part.o")
            self.succeeds(self.here(*command, input=source))
            self.assertEqual(fallen_back, self.read("part.o"))
            self.assertEqual(self.fallbacks(), count)

        result = self.cc("-c", "-x", "c", "-", "-o", "part.o", input=source)
        self.fails(result, 0, "^<stdin>:1:2: warning: once")
        self.assertIn(b"fallbacks: 3", self.succeeds(self.here(DAGC, "fallbacks", "--clear")))
        self.assertEqual(self.fallbacks(), 0)

    def test_a_link_named_llc_emits(self):
        for name in ["llc", "llc-22"]:
            (self.folder / name).symlink_to(DAGC)
            result = self.here(f"./{name}", "-O2", "-filetype=obj", GCD, "-o", "-")
            expected = self.output("emit", "-filetype=obj", GCD, "-o", "-")
            self.assertEqual(self.succeeds(result), expected)
