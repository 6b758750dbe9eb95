#!/usr/bin/env python3
"""What running a program cannot show: sections, symbols and notes, and what is refused.

Each module goes to an object directly and through both assemblers, and all must agree.
"""

import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMPILER: list[str] = []
ROUTES: list[tuple[list[str], list[str]]] = [
    ([], ["-filetype=obj"]),
    (["as", "--fatal-warnings"], ["-filetype=asm", "-x86-asm-syntax=intel"]),
    (["llvm-mc-22", "-filetype=obj"], ["-filetype=asm"]),
]


class ElfTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compile(self, ir: str, *options: str) -> subprocess.CompletedProcess[str]:
        source = self.folder / "module.ll"
        source.write_text(ir)
        command = [*COMPILER, str(source), "-o", str(self.folder / "out"), *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def expect(self, ir: str, patterns: list[str], *options: str) -> None:
        """Each pattern matches in readelf's report, where `section NAME ...` lines sum it up."""
        for assembler, route in ROUTES:
            with self.subTest(route=assembler):
                result = self.compile(ir, *route, *options)
                self.assertEqual(result.returncode, 0, result.stderr)
                path = self.folder / "out"
                if assembler:
                    subprocess.run([*assembler, path, "-o", self.folder / "out.o"], check=True)
                    path = self.folder / "out.o"
                report = subprocess.check_output(["readelf", "-WSsgnr", path], text=True)
                report = re.sub(r" +", " ", report)
                report = re.sub(r"\[ ?\d+\] (\S+ \S+) \w{16} \w+ ", r"section \1 ", report)
                for pattern in patterns:
                    self.assertRegex(report, pattern)

    def expect_refused(self, ir: str, message: str, *options: str) -> None:
        result = self.compile(ir, *options)
        self.assertEqual(result.returncode, 1)
        self.assertIn(message, result.stderr)

    def test_symbols(self) -> None:
        ir = """
            @weak = linkonce_odr hidden global i32 1
            @common = common global i64 0, align 32
            @local = internal thread_local global i16 2
            @uses = protected global [3 x ptr] [ptr @maybe, ptr @elsewhere, ptr @hidden]
            @maybe = extern_weak global i8
            @elsewhere = available_externally global i8 1
            @hidden = external hidden global i8
            @alias = weak alias ptr, getelementptr (i8, ptr @uses, i64 8)
        """
        symbols = [
            r"4 OBJECT WEAK HIDDEN \d+ weak",
            r"0020 8 OBJECT GLOBAL DEFAULT COM common",
            r"2 TLS LOCAL DEFAULT \d+ local",
            r"24 OBJECT GLOBAL PROTECTED \d+ uses",
            r"WEAK DEFAULT UND maybe",
            r"GLOBAL DEFAULT UND elsewhere",
            r"GLOBAL HIDDEN UND hidden",
            r"8 OBJECT WEAK DEFAULT \d+ alias",
        ]
        self.expect(ir, symbols)

    def test_sections(self) -> None:
        ir = r"""
            $group = comdat any
            @text = private unnamed_addr constant [3 x i8] c"ab\00"
            @number = private unnamed_addr constant double 1.0
            @pointers = constant [2 x ptr] [ptr @text, ptr @number]
            @zeros = global [5000000000 x i8] zeroinitializer
            @group = linkonce_odr global i32 1, comdat
            @kept = internal global i32 1
            @tied = global i32 1, section "meta", !associated !0
            @fixed = constant i8 1, section "mixed"
            @changing = global i16 1, section "mixed"
            @llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
            !0 = !{ptr @kept}
        """
        sections = [
            r"section .rodata.str1.1 PROGBITS 000003 01 AMS",
            r"section .rodata.cst8 PROGBITS 000008 08 AM",
            r"section .data.rel.ro.pointers PROGBITS 000010 00 WA ",
            r"section .bss.zeros NOBITS 12a05f200 00 WA ",
            r"section .data.group PROGBITS 000004 00 WAG",
            r"COMDAT group section .* \[group\]",
            r"section .data.kept PROGBITS 000004 00 WAR",
            r"section meta PROGBITS 000004 00 WAL",
            r"section mixed PROGBITS 000001 00 A ",
            r"section mixed PROGBITS 000002 00 WA ",
            r"section .note.GNU-stack PROGBITS 000000 00 0",
        ]
        self.expect(ir, sections, "-relocation-model=pic", "-data-sections")

    def test_notes(self) -> None:
        ir = """
            source_filename = "folder/a \\22name.c"
            !llvm.module.flags = !{!0, !1}
            !llvm.ident = !{!2}
            !llvm.commandline = !{!2}
            !llvm.dependent-libraries = !{!2}
            !llvm.linker.options = !{!3}
            !0 = !{i32 8, !"cf-protection-branch", i32 1}
            !1 = !{i32 8, !"cf-protection-return", i32 1}
            !2 = !{!"m"}
            !3 = !{!"key", !"value"}
        """
        notes = [
            r"x86 feature: IBT, SHSTK",
            r'FILE LOCAL DEFAULT ABS a "name.c',
            r"section .comment PROGBITS 000003",
            r"section .GCC.command.line PROGBITS 000002",
            r"section .deplibs LOOS\+0xfff4c04 000002 01 MS",
            r"section .linker-options LOOS\+0xfff4c01 00000a 00 E",
        ]
        self.expect(ir, notes)

    def test_code(self) -> None:
        ir = """
            @far = external global i32
            declare void @outside()
            define i32 @rare() cold {
              call void @outside()
              %x = load i32, ptr @far
              ret i32 %x
            }
            define double @a(double %x) {
              %y = fmul double %x, 2.5
              ret double %y
            }
            define double @b(double %x) {
              %y = fadd double %x, 2.5
              ret double %y
            }
        """
        code = [
            r"section .text.unlikely. PROGBITS",
            r"R_X86_64_PLT32 \w+ outside - 4",
            r"R_X86_64_REX_GOTPCRELX \w+ far - 4",
            r"section .rodata.cst8 PROGBITS 000008",
            r"section .eh_frame",
        ]
        self.expect(ir, code, "-relocation-model=pic")

    def test_refusals(self) -> None:
        flag = '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"Code Model", i32 4}'
        self.expect_refused(flag, "code model")
        self.expect_refused("define void @f() prefix i32 1 { ret void }", "prefix data")
        self.expect_refused("$g = comdat largest\n@g = global i8 0, comdat", "comdat")
        self.expect_refused('@g = global i8 1, section ".bss"', "'g' is not all zeros")
        self.expect_refused("@g = global i64 xor (i64 ptrtoint (ptr @g to i64), i64 1)", "@g: ")
        self.expect_refused('module asm "g:"\n@g = global i8 0', "'g' is defined twice")
        self.expect_refused('module asm ".include \\22x\\22"', "module asm: the directive .include")
        huge = "@g = global { i8, [2000000000 x i8] } { i8 1, [2000000000 x i8] zeroinitializer }"
        self.expect_refused(huge, "1 GiB", "-filetype=obj")


if __name__ == "__main__":
    COMPILER += shlex.split(sys.argv.pop(1))
    unittest.main()
