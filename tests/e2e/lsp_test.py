"""dagc lsp on LLVM IR."""

import os
import random
import re

from tests.e2e.case import Case
from tests.harness.lsp import Editor, position, text_of
from tests.harness.product import DAGC

MODULE = """\
%pair = type { i32, i32 }
@limit = global i32 7
declare void @log(i32)

define i32 @mask(i32 %x) {
  %low = and i32 %x, 15
  %odd = or i32 %low, 1
  ret i32 %odd
}

define i64 @count(i64 %x) "target-cpu"="x86-64" "target-features"="+sse2,-popcnt" {
  %bits = call i64 @llvm.ctpop.i64(i64 %x)
  ret i64 %bits
}
"""
FIFTEEN = (5, 21), (5, 23)
GPU = "nvptx64-nvidia-cuda"


def span(line, start, end):
    return {"start": position((line, start)), "end": position((line, end))}


def rows(preview, *kinds):
    return [row for row in preview["rows"] if row[0] in kinds]


def instruction(row):
    return re.sub(r"^[-+ ] +[0-9a-f]+  | *# .*", "", row[1]).split()


class LspTest(Case):
    def setUp(self):
        super().setUp()
        self.editor = self.enterContext(Editor(self.daemon.command("lsp")))
        self.path = self.folder / "größe #1.ll"
        self.document = {"uri": self.path.as_uri()}

    def show(self, text=MODULE, line=5):
        self.editor.open(self.path, text)
        self.editor.move(self.path, (line, 0))
        return self.editor.preview()

    def symbols(self):
        return self.editor.call("textDocument/documentSymbol", textDocument=self.document)["result"]

    def hover(self, *place):
        answer = self.editor.call(
            "textDocument/hover", textDocument=self.document, position=position(place)
        )
        return answer["result"]

    def test_the_preview_is_what_emit_gives(self):
        preview = self.show()
        self.assertEqual(preview["uri"], self.path.as_uri())
        self.assertEqual(preview["rows"][0][:2], ["title", "# mask"])
        emitted = self.output("emit", "--function=mask", stdin=MODULE.encode()).decode()
        expected = [line.split() for line in re.findall(r"^\t[a-z].*", emitted, re.MULTILINE)]
        self.assertEqual([instruction(row) for row in rows(preview, "code")], expected)
        self.assertEqual([row[2] for row in preview["rows"] if "orl" in row[1]], [[6]])

    def test_an_edit_shows_as_a_diff(self):
        self.show()
        self.editor.edit(self.path, *FIFTEEN, "62")
        preview = self.editor.preview()
        self.assertEqual(preview["version"], self.editor.version)
        (removed,), (added,) = rows(preview, "removed"), rows(preview, "added")
        self.assertRegex(removed[1], r"^- .*andl +\$1[45],")
        self.assertRegex(added[1], r"^\+ .*andl +\$62,")

    def test_it_follows_the_cursor_and_lines_that_move(self):
        self.show()
        self.editor.edit(self.path, (0, 0), (0, 0), "\n" * 6)
        self.assertEqual([r[2] for r in self.editor.preview()["rows"] if "orl" in r[1]], [[12]])
        self.editor.move(self.path, (5, 0))
        self.editor.preview("No code at the cursor")
        self.editor.move(self.path, (17, 4))
        self.editor.preview("# count")

    def test_a_broken_function_keeps_its_last_code_and_others_still_preview(self):
        self.show()
        self.editor.edit(self.path, *FIFTEEN, "%nothing")
        (diagnostic,) = self.editor.diagnostics()
        self.assertIn("%nothing", diagnostic["message"])
        self.assertEqual(diagnostic["range"], span(5, 21, 29))
        preview = self.editor.preview("line 6: ")
        self.assertIn("andl", "".join(row[1] for row in rows(preview, "stale")))
        self.editor.move(self.path, (11, 0))
        self.assertEqual(rows(self.editor.preview("# count"), "error"), [])
        self.editor.edit(self.path, (5, 21), (5, 29), "3")
        self.assertEqual(self.editor.diagnostics(), [])

    def test_symbols(self):
        self.editor.open(self.path, MODULE)
        found = self.symbols()
        self.assertEqual([s["name"] for s in found], ["%pair", "@limit", "@log", "@mask", "@count"])
        self.assertEqual(found[3]["selectionRange"], span(4, 11, 16))
        self.assertEqual(found[3]["range"]["end"], position((8, 1)))

    def test_hover_gives_known_bits_and_why(self):
        self.editor.open(self.path, MODULE)
        hover = self.hover(7, 12)
        self.assertEqual(hover["range"], span(7, 10, 14))
        self.assertRegex(hover["contents"]["value"], r"(?s)%odd i32 0{28}\?\?\?1 .*from .* = and ")
        self.assertIsNone(self.hover(7, 3))
        self.assertIsNone(self.hover(3, 0))

    def test_line_ends_a_byte_order_mark_and_wide_characters(self):
        plain = text_of(self.show())
        for end in ["\r\n", "\r"]:
            self.assertEqual(text_of(self.show("\ufeff" + MODULE.replace("\n", end))), plain)
        self.show('\ufeffdefine i8 @"😀é"(i8 %x) { %y = and i8 %x, 15 ret i8 %y }', 0)
        self.editor.edit(self.path, (0, 43), (0, 45), "%z")
        self.assertEqual([it["range"] for it in self.editor.diagnostics()], [span(0, 43, 45)])
        self.editor.edit(self.path, (0, 43), (0, 45), "3")
        self.assertEqual(self.hover(0, 28)["range"], span(0, 27, 29))
        self.assertIn("000000??", self.hover(0, 28)["contents"]["value"])

    def test_target_cpu_and_syntax(self):
        self.assertNotIn("popcnt", text_of(self.show(line=11)))
        for offer in self.editor.capabilities["experimental"]["dagdTargets"]:
            for cpu in offer["cpus"]:
                self.editor.notify("dagd/target", triple=offer["triple"], cpu=cpu)
                wanted = "popc.b64" if offer["triple"] == GPU else "retq"
                self.editor.receive(
                    "dagd/preview",
                    lambda it: it["rows"][0][1].endswith(cpu)
                    and any(wanted in row[1] for row in rows(it, "code", "added")),
                )
        self.editor.notify("dagd/target", cpu="x86-64-v2", intelSyntax=True)
        self.editor.preview("popcnt  rax, rdi")
        self.editor.notify("dagd/target", cpu="z80")
        self.editor.preview("unknown x86-64 CPU 'z80'")

    def test_random_edits_survive_a_restart_of_the_daemon(self):
        """Both the daemon's copy and the server's own must end up as the editor's text."""
        chance = random.Random(1)
        text = MODULE
        self.show()

        def place(offset):
            before = text[:offset].split("\n")
            return len(before) - 1, len(before[-1].encode("utf-16-le")) // 2

        def replace(start, end, new):
            nonlocal text
            self.editor.edit(self.path, place(start), place(end), new.replace("\n", "\r\n"))
            text = text[:start] + new + text[end:]

        for number in range(60):
            start = chance.randrange(len(text))
            end = min(start + chance.randrange(60), len(text))
            old, noise = text[start:end], "".join(chance.choices("é😀\nx", k=chance.randrange(9)))
            replace(start, end, noise)
            replace(start, start + len(noise), old)
            replace(0, 0, f'@"😀{number}" = global i8 0' + chance.choice([" ", "\n"]))

        before = self.symbols()
        self.assertEqual(len(before), 65)
        self.editor.move(self.path, place(text.index("%low")))
        self.editor.preview("# mask")
        self.daemon.kill()
        self.editor.receive("window/showMessage")
        start = text.index("%x, 15") + 4
        replace(start, start + 2, "62")
        self.daemon.start()
        self.editor.preview("$62")
        self.assertEqual(self.symbols(), before)

    def test_it_starts_the_users_own_daemon_again(self):
        environment = os.environ | {"XDG_RUNTIME_DIR": str(self.folder), "DAGD_SERVER": ""}
        environment["XDG_CACHE_HOME"] = str(self.folder)
        self.addCleanup(self.run_program, DAGC, "stop", env=environment)
        self.editor = self.enterContext(Editor([DAGC, "lsp"], env=environment))
        self.show()
        self.succeeds(self.run_program(DAGC, "stop", env=environment))
        self.editor.edit(self.path, *FIFTEEN, "62")
        self.editor.preview("$62")

    def test_odd_messages_do_no_harm(self):
        self.show()
        self.editor.write(b"{]")
        self.editor.notify("textDocument/didChange", textDocument=7)
        self.editor.edit(self.folder / "never opened.ll", (0, 0), (0, 0), "x")
        self.assertEqual(self.editor.call("textDocument/hover")["error"]["code"], -32602)
        self.assertEqual(self.editor.call("textDocument/rename")["error"]["code"], -32601)
        self.editor.edit(self.path, (99, 99), (999, 0), "define void @last() { ret void }")
        self.editor.move(self.path, (14, 20))
        self.editor.preview("# last")

    def test_closing_clears_diagnostics_and_exit_follows_shutdown(self):
        self.editor.open(self.path, "define")
        self.assertEqual(len(self.editor.diagnostics()), 1)
        self.editor.close(self.path)
        self.assertEqual(self.editor.diagnostics(), [])
        self.assertIsNone(self.editor.call("shutdown")["result"])
        self.editor.notify("exit")
        self.assertEqual(self.editor.process.wait(), 0)
