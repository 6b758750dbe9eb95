"""Files as users have them: from older compilers, from other editors, and with odd names."""

import re

from tests.e2e.case import GCD, OBJECT, Case
from tests.harness.product import ROOT, link

NAMES = ['a "quoted" name', "two words", "line\n.byte 7\n", "tab\tand\rreturn", "größe", "a\\n"]


def spelled(name):
    return '@"' + "".join(f"\\{byte:02X}" for byte in name.encode()) + '"'


def module_with_names():
    lines = []
    for number, name in enumerate(NAMES):
        lines += [
            f"{spelled(name + ' data')} = dso_local global i32 {number}",
            f"define dso_local i32 {spelled(name)}(i32 %x) noinline {{",
            f"  %own = load i32, ptr {spelled(name + ' data')}",
            "  %sum = add i32 %x, %own",
            "  ret i32 %sum",
            "}",
        ]
    lines += ["define i32 @main() {", "  %v0 = add i32 0, 0"]
    lines += [f"  %v{i + 1} = call i32 {spelled(name)}(i32 %v{i})" for i, name in enumerate(NAMES)]
    return "\n".join([*lines, f"  ret i32 %v{len(NAMES)}", "}"]).encode()


class InputsTest(Case):
    def exit_status(self, object_file):
        link(object_file, self.folder / "program")
        return self.run_program(self.folder / "program").returncode

    def test_ir_of_older_clangs_runs(self):
        files = sorted((ROOT / "tests/e2e/older").glob("clang-*"))
        self.assertEqual(len(files), 6)
        for file in files:
            with self.subTest(file.name):
                self.output("emit", file, *OBJECT, "--verify", "-o", self.folder / "old.o")
                self.assertEqual(self.exit_status(self.folder / "old.o"), 0)

    def test_a_fault_in_older_text_keeps_its_line(self):
        text = (ROOT / "tests/e2e/older/clang-14.ll").read_bytes()
        before, _, after = text.rpartition(b"  ret i32 ")
        result = self.daemon.dagc("emit", stdin=before + b"  rot i32 " + after)
        self.fails(result, 1, rf"^<stdin>:{len(before.splitlines()) + 1}:3: error")

    def test_line_ends_marks_and_file_names_change_nothing(self):
        text = GCD.read_text()
        clean = self.output("emit", GCD, *OBJECT, "-o", "-")
        windows = text.replace("\n", "\r\n")
        for data in [windows.encode(), windows.encode("utf-8-sig"), windows.encode("utf-16")]:
            path = self.folder / "größter Teiler 最大.ll"
            path.write_bytes(data)
            self.output("emit", path, *OBJECT)
            self.assertEqual(path.with_suffix(".o").read_bytes(), clean)

    def test_odd_symbol_names_stay_names(self):
        out = self.folder / "names.o"
        builds = [(OBJECT, None)]
        for syntax in ["att", "intel"]:
            flags = ["-relocation-model=pic", f"-x86-asm-syntax={syntax}", "-function-sections"]
            builds += [(flags, ["as"]), (flags, ["llvm-mc-22", "-filetype=obj"])]
        for flags, assembler in builds:
            with self.subTest(flags=flags, assembler=assembler):
                out.write_bytes(self.output("emit", *flags, stdin=module_with_names()))
                if assembler:
                    self.succeeds(self.run_program(*assembler, "-o", out, input=out.read_bytes()))
                for name in NAMES:
                    self.assertRegex(out.read_bytes(), re.escape(name.encode()) + b"\0")
                self.assertEqual(self.exit_status(out), sum(range(len(NAMES))))

    def test_a_newline_that_gnu_as_might_cut_at_is_refused(self):
        filler = b'\n@filler = global [40000 x i8] c"' + b"x" * 40000 + b'"\n'
        result = self.daemon.dagc("emit", stdin=filler + module_with_names())
        self.fails(result, 1, r'name "line\\0A.*an object file can hold it')
