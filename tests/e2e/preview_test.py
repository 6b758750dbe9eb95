"""dagc preview: structured previews and their diffs."""

import json
import re

from tests.benchmark import previews
from tests.benchmark.shapes import stores
from tests.e2e.case import GCD, Case
from tests.harness.product import ROOT

SAXPY = ROOT / "examples/saxpy.ll"

PROGRAM = r"""
int puts(const char*);
long sink(long);
static const short primes[300] = {2, 3, 5, 7, 11, 13, [299] = 1};
static inline int twice(int x) { return x * 7777; }
static inline int outer(int x) { return twice(x) ^ 5; }
int inlines(int x) {
  return outer(x);
}
double scale(double x) { return x * 2.5; }
int prime(int i) { puts("say \"hi\"\n"); return primes[i]; }
long choose(long x) {
  switch (x) {
    case 0: return sink(11) + 1;
    case 1: return sink(x) * 3;
    case 2: return puts("two");
    case 3: return sink(sink(4)) - 9;
    case 4: return 77;
    case 5: return sink(6) ^ 5;
  }
  return 0;
}
long pressure(long* p) {
  long a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7];
  for (int i = 0; i < 99 && sink(i); ++i) a *= b, b ^= c, c += d, d -= e, e *= f, f ^= g, g += h;
  return a + b + c + d + e + f + g + h;
}
int leaf(int i) { volatile int slots[8] = {0}; return slots[i]; }
int jumps(int i) {
  static void* places[] = {&&one, &&two};
  goto *places[i];
one: return 3 * sink(1);
two: return 5 + sink(2);
}
"""

WITH_ASM = r"""
__asm__(".macro bump reg\n addl $1000, \\reg\n.endm");
int counter;
int mixed(int x, int n) {
  for (int i = 0; i < n; ++i) {
    __asm__ volatile("1: bump %0\n .rept 40\n lock; incl %1\n .endr\n jo 1b\n .byte 0x90, 0x90\n"
                     ".pushsection .text.other\n ud2\n .popsection" : "+r"(x), "+m"(counter));
  }
  __asm__ goto("testl %0, %0; jz %l1" : : "r"(x) : : zero);
  return x * 1.5;
zero:
  return -1;
}
"""

EDITED = r"""
int puts(const char*);
void work(int);
void other(void) { %s }
void edited(int n, int k) {
  %s
  for (int i = 0; i < n; ++i) { puts("loop"); work(%d); }
  if (k) puts("%s");
  work(0);
}
"""


def without_local_names(text):
    return re.sub(r"(\.L|%L)[\w.$]+", "L", " ".join(text.split()))


def instructions_in(assembly):
    lines = [without_local_names(line) for line in assembly.decode().splitlines()]
    return [line for line in lines if line and line[0] not in ".#" and not line.endswith(":")]


def instructions_of(*functions):
    lines = [line for function in functions for line in function["lines"]]
    return [without_local_names(line["text"]) for line in lines if line["kind"] == "INSTRUCTION"]


class PreviewTest(Case):
    def compile(self, source, *flags, name="a.c"):
        (self.folder / name).write_text(source)
        command = ["clang-22", "-O2", "-fno-unroll-loops", "-c", "-emit-llvm", "-o", "-", *flags]
        return self.succeeds(self.run_program(*command, name, cwd=self.folder))

    def preview(self, ir, *flags):
        functions = self.daemon.json("preview", *flags, stdin=ir)["functions"]
        return {function["name"]: function for function in functions}

    def line(self, function, pattern):
        (line,) = [line for line in function["lines"] if re.search(pattern, line["text"])]
        return line

    def assert_bytes_are_emitted(self, ir, *flags):
        path = self.folder / "a.o"
        self.output("emit", "-filetype=obj", "-o", path, *flags, stdin=ir)
        code = previews.code_in_object(path)
        shown = self.preview(ir, *flags)
        self.assertEqual(shown.keys(), code.keys())
        for name, function in shown.items():
            self.assertEqual(previews.wrong_lines(function, code[name]), [], name)
            self.assertEqual(function["statistics"]["code_bytes"], len(code[name]))
        return shown

    def test_bytes_and_text_are_what_emit_writes(self):
        for clang_flags, flags in [
            (["-g"], ["-relocation-model=pic"]),
            (["-fno-pic", "-mavx2"], ["-x86-asm-syntax=intel"]),
            (["-O0", "-S"], ["-O0", "-relocation-model=pic"]),
        ]:
            with self.subTest(flags=flags):
                ir = self.compile(PROGRAM, *clang_flags)
                shown = self.assert_bytes_are_emitted(ir, *flags)
                assembly = self.output("emit", "--strip-debug", *flags, stdin=ir)
                self.assertEqual(
                    instructions_of(*shown.values()), instructions_in(assembly)
                )

    def test_inline_asm_is_shown_as_it_is_assembled(self):
        mixed = self.assert_bytes_are_emitted(self.compile(WITH_ASM, "-fno-pic"))["mixed"]
        from_asm = [line["text"] for line in mixed["lines"] if line["role"] == "INLINE_ASM"]
        self.assertRegex(from_asm[0], r"addl \$1000, %e")
        self.assertEqual(sum("incl counter" in text for text in from_asm), 40)
        self.assertIn(".byte 0x90, 0x90", from_asm)
        self.assertNotIn("ud2", from_asm)
        labels = [line["text"] for line in mixed["lines"] if line["kind"] == "LABEL"]
        self.assertIn(self.line(mixed, "^jo ")["text"].split()[1], labels)

    def test_ptx_is_what_emit_writes(self):
        from_c = self.compile(PROGRAM.split("int jumps")[0], "--target=nvptx64")
        for ir in SAXPY.read_bytes(), from_c:
            emitted = without_local_names(self.output("emit", stdin=ir).decode())
            for function in self.preview(ir).values():
                lines = [x["text"] + ":" * (x["kind"] == "LABEL") for x in function["lines"]]
                self.assertIn(without_local_names(" ".join(lines)), emitted)
        (saxpy,) = self.preview(SAXPY.read_bytes()).values()
        self.assertIn("store float", saxpy["ir"][self.line(saxpy, r"^st\.")["ir"]]["text"])

    def test_ir_lines(self):
        text = GCD.read_bytes()
        lines = text.decode().splitlines()
        for ir in text, b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"), self.bitcode(text):
            gcd = self.preview(ir)["gcd"]
            index = self.line(gcd, "^div")["ir"]
            self.assertIn(" = urem ", gcd["ir"][index]["text"])
            if ir.startswith(b"BC"):
                self.assertEqual(gcd["ir_first_line"], 0)
            else:
                self.assertEqual(lines[gcd["ir_first_line"] + index - 1], gcd["ir"][index]["text"])

    def test_unnamed_globals_in_bitcode(self):
        ir = b"@0 = global i8 0\ndefine ptr @1() {\nret ptr @2\n}\ndefine ptr @2() {\nret ptr @0\n}"
        texts = [[x["text"] for x in f["ir"][:2]] for f in self.preview(self.bitcode(ir)).values()]
        self.assertEqual(
            texts, [["define ptr @1() {", "  ret ptr @2"], ["define ptr @2() {", "  ret ptr @0"]]
        )

    def test_bitcode_is_printed_without_the_modules_numbers(self):
        ir = b"""
            define void @f(ptr %p) nounwind !x !0 {
              call void @llvm.experimental.noalias.scope.decl(metadata !1)
              call void @"g, !a #1"(ptr %p) cold, !x !0
              ret void
            }
            declare void @"g, !a #1"(ptr)
            !0 = distinct !{!0}
            !1 = !{!2}
            !2 = distinct !{!2, !0}"""
        self.assertEqual(
            [line["text"].strip() for line in self.preview(self.bitcode(ir))["f"]["ir"]],
            [
                "define void @f(ptr %p) {",
                "call void @llvm.experimental.noalias.scope.decl(metadata !{...})",
                'call void @"g, !a #1"(ptr %p)',
                "ret void",
                "}",
            ],
        )

    def test_origins_of_what_selection_folds_or_the_parser_replaces(self):
        ir = b"""
            define i32 @f(i32 %x, <4 x i32> %v, ptr %p) {
              call void @g(i32 1)
              ; An outdated intrinsic.
              %max = call <4 x i32> @llvm.x86.sse41.pmaxsd(<4 x i32> %v, <4 x i32> zeroinitializer)
              store <4 x i32> %max, ptr %p
              %small = icmp ult i32 %x, 77
              br i1 %small, label %again, label %done
            again:
              %result = tail call i32 @h(i32 55)
              ret i32 %result
            done:
              ret i32 0
            }
            declare void @g(i32)
            declare i32 @h(i32)
            declare <4 x i32> @llvm.x86.sse41.pmaxsd(<4 x i32>, <4 x i32>)"""
        function = self.preview(ir)["f"]
        for code, origin in {
            "^pcmpgtd": "%max =",
            "^cmpl": "%small =",
            "^j[^m]": "br i1",
            r"\$55": "%result =",
            "^jmp h": "%result =",
        }.items():
            self.assertIn(origin, function["ir"][self.line(function, code)["ir"]]["text"])
        self.assertNotIn("ir", self.line(function, "^movl %edi, "))

    def test_labels_are_named_after_blocks(self):
        ir = b"""
            define i32 @f(i32 %x) {
              %zero = icmp eq i32 %x, 0
              br i1 %zero, label %the.end, label %loop
            loop:
              %more = call i1 @g()
              br i1 %more, label %loop, label %the.end
            the.end:
              %result = phi i32 [ 5, %0 ], [ 7, %loop ]
              call i1 @g()
              ret i32 %result
            }
            declare i1 @g()"""
        labels = self.labels(self.preview(ir)["f"])
        self.assertLessEqual({".Lloop", ".Lthe_end"}, labels)
        self.assertLessEqual(labels, {".Lloop", ".Lloop_in", ".Lthe_end", ".Lthe_end_in"})

    def test_source_positions_have_their_inlining_chain(self):
        for flags in ["-g"], ["-gline-tables-only", "-S"]:
            function = self.preview(self.compile(PROGRAM, *flags))["inlines"]
            chain, index = [], self.line(function, r"\$7777")["position"]
            while index is not None:
                place = function["positions"][index]
                chain.append((place["file"], place["line"], place["function"]))
                index = place.get("inlined_at")
            file = str(self.folder / "a.c")
            self.assertEqual(chain, [(file, 5, "twice"), (file, 6, "outer"), (file, 8, "inlines")])

    def test_constants_spills_and_frames(self):
        shown = self.preview(self.compile(PROGRAM), "-relocation-model=pic")
        self.assertEqual([x["text"] for x in shown["scale"]["constants"]], ["2.5"])
        string, table = sorted(shown["prime"]["constants"], key=lambda x: x["name"])
        self.assertEqual((string["kind"], string["text"]), ("STRING", r'"say \"hi\"\n"'))
        self.assertEqual((table["name"], table["size"]), ("primes", "600"))
        self.assertTrue(table["truncated"])
        self.assertRegex(table["text"], r"^\[2, 3, 5, 7, 11, 13, 0, .{,200}$")

        (jumps,) = [x for x in shown["choose"]["constants"] if x["kind"] == "JUMP_TABLE"]
        labels = {x["text"] for x in shown["choose"]["lines"] if x["kind"] == "LABEL"}
        self.assertEqual(len(labels & set(jumps["text"].split(", "))), 6)

        lines, figures = shown["pressure"]["lines"], shown["pressure"]["statistics"]
        on_stack = [x["role"] for x in lines if "(%rsp)" in x["text"]]
        self.assertEqual(set(on_stack), {"SPILL", "RELOAD"})
        self.assertEqual(figures["spills"] + figures["reloads"], len(on_stack))
        below = int(self.line(shown["pressure"], r"^subq \$\d+, %rsp")["text"][6:].split(",")[0])
        self.assertEqual((figures["registers"], int(figures["frame_bytes"])), (6, 48 + below))
        self.assertGreaterEqual(int(shown["leaf"]["statistics"]["frame_bytes"]), 32)
        self.assertEqual(shown["leaf"]["statistics"]["spills"], 0)

    def test_demangled_names(self):
        names = {
            "_ZN2ns3addIiEET_S1_": "int ns::add<int>(int)",
            "_RNvCs1234_5crate4main": "crate::main",
            "_ZN26_$LT$T$u20$as$u20$a..B$GT$3run17h0123456789abcdefE": "<T as a::B>::run",
            "plain": "",
        }
        ir = "".join(f'define void @"{x}"() {{\ncall void @"{x}"()\nret void\n}}\n' for x in names)
        for name, function in self.preview(ir.encode()).items():
            self.assertEqual(function["demangled"], names[name])
            (callee,) = self.line(function, "^call")["references"]
            self.assertEqual(callee["demangled"], names[name])

    def diff(self, before, after, *flags):
        old = self.folder / "old.bc"
        old.write_bytes(self.compile(EDITED % before, *flags))
        new = self.compile(EDITED % after, *flags)
        function = self.preview(new, f"--diff={old}")["edited"]
        hunks = function["diff"]["hunks"]
        removed = [line["text"] for hunk in hunks for line in hunk["removed"]]
        new_lines = [hunk["new_begin"] + i for hunk in hunks for i in range(hunk["added"])]
        added = [function["lines"][index]["text"] for index in new_lines]
        return removed, added, function

    def labels(self, function):
        return {line["text"] for line in function["lines"] if line["kind"] == "LABEL"}

    def test_diffs_show_only_what_changed(self):
        first = ("", "", 41, "end")
        removed, added, original = self.diff(first, ('puts("new");', "", 41, "end"))
        self.assertEqual((removed, added), ([], []))
        removed, added, function = self.diff(first, ("", "", 42, "end"))
        self.assertEqual((removed, added), (["movl $41, %edi"], ["movl $42, %edi"]))
        self.assertEqual(self.labels(function), self.labels(original))
        removed, added, _ = self.diff(first, ("", "", 41, "changed"))
        self.assertRegex("|".join(removed + added), r"^[^|]*\.L\.str[^|]*\|[^|]*\.L\.str[^|]*$")

        inserted = ("", "if (n == 999) work(7);", 41, "end")
        alone = self.preview(self.compile(EDITED % inserted))["edited"]
        self.assertLessEqual(self.labels(original), self.labels(alone))
        removed, added, _ = self.diff(first, ("", "work(n * 99);", 41, "end"), "--target=nvptx64")
        self.assertTrue(all(text.startswith(".reg") for text in removed), removed)
        self.assertTrue(any("99" in text for text in added), added)

    def test_a_diff_as_text(self):
        old = self.folder / "old.ll"
        same = "define i32 @same(i32 %x) {\nret i32 %x\n}\n"
        edited = "define i32 @f(i32 %x) {\n%y = xor i32 %x, 5\nret i32 %y\n}\n"
        old.write_text(same + edited + same.replace("same", "gone"))
        new = same + edited.replace("5", "6")
        text = self.output("preview", f"--diff={old}", stdin=new.encode()).decode()
        self.assertRegex(text, r"(?m)^- .* xorl \$5, %e..\n\+ .* xorl \$6, %e.. +; 5: %y = xor ")
        self.assertIn("gone: removed", text)
        self.assertNotIn("same", text)

    def test_an_edit_to_a_constant_is_no_cache_hit(self):
        ir = '@s = constant [2 x i8] c"%s\\00"\ndefine ptr @f() {\nret ptr @s\n}\n'
        for letter, is_hit in ("a", False), ("b", False), ("a", True):
            function = self.preview((ir % letter).encode())["f"]
            self.assertEqual(function["constants"][0]["text"], f'"{letter}"')
            self.assertEqual(function["cache_hit"], is_hit)

    def test_a_large_function_streams_in_small_messages(self):
        self.require("grpcurl")
        ir = "\n".join(stores(20000))
        (function,) = self.preview(ir.encode()).values()
        self.assertEqual(len(function["lines"]), function["statistics"]["instructions"])
        previous = {"name": function["name"], "lines": [{"text": "x" * 100}] * 50000}
        request = json.dumps({"module": {"text": ir}, "previous": [previous]}).encode()
        command = ["grpcurl", "-plaintext", "-d", "@", self.daemon.address]
        result = self.run_program(*command, "dagd.v1.Compiler/Preview", input=request)
        output = self.succeeds(result)
        self.assertEqual(output.count(b"x" * 100), 50000)
        self.assertIn(b'"continued": true', output)
