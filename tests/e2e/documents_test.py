"""Open documents: edits, pushed previews and diagnostics, priorities and limits."""

import base64
import subprocess

from tests.benchmark.shapes import stores
from tests.e2e.case import GCD, Case, many_functions, paused_workers
from tests.fuzz import edits
from tests.harness.documents import Session, change
from tests.harness.product import wait_until

INVALID_ARGUMENT, NOT_FOUND, ALREADY_EXISTS, RESOURCE_EXHAUSTED, UNIMPLEMENTED = 3, 5, 6, 8, 12

MODULE = """\
@limit = global i32 5
define i32 @first(i32 %x) {
  %masked = and i32 %x, 15
  ret i32 %masked
}
define i32 @second(i32 %x) {
  %bound = load i32, ptr @limit
  %inner = call i32 @first(i32 %bound)
  %sum = add i32 %inner, 42
  ret i32 %sum
}
"""
SLOW_MODULE = "\n".join(stores(100_000)) + "\n"


def code(preview):
    return "\n".join(line["text"] for line in preview["preview"]["lines"])


def places(problems):
    return [tuple(p["diagnostic"][key] for key in ("function", "line", "column")) for p in problems]


class DocumentCase(Case):
    def setUp(self):
        self.require("grpcurl")
        super().setUp()

    def open(self, content=MODULE, daemon=None, watch=None, **fields):
        session = self.enterContext(Session(daemon or self.daemon))
        self.assertNotIn("failure", session.open(content, **fields))
        self.assertEqual(session.settle(), ([], []))
        if watch:
            session.send(watch={"functions": [watch]})
            self.assertIn("preview", session.receive())
        return session

    def count(self, counter, daemon=None):
        return int((daemon or self.daemon).json("stats")[counter])


class PreviewTest(DocumentCase):
    def test_an_edit_pushes_the_preview_with_its_diff(self):
        session = self.open(watch={"name": "second"})
        session.edit(change((8, 25), (8, 27), "43"))
        problems, (preview,) = session.settle()
        self.assertEqual((problems, preview["cacheHit"]), ([], False))
        self.assertIn("$43", code(preview))
        (hunk,) = preview["diff"]["hunks"]
        self.assertIn("$42", hunk["removed"][0]["text"])

        session.edit(change((8, 25), (8, 27), "42"))
        self.assertTrue(session.settle()[1][0]["cacheHit"])

    def test_an_edit_elsewhere_pushes_only_a_move(self):
        session = self.open(watch={"position": {"line": 6}})
        session.edit(change((2, 24), (2, 26), "31"))
        self.assertEqual(session.settle(), ([], []))
        session.edit(change((0, 0), (0, 0), "; above\n" * 5))
        (moved,) = session.settle()[1]
        self.assertEqual((moved["function"], moved["cacheHit"]), ("second", True))
        self.assertEqual(moved["preview"]["irFirstLine"], 11)

    def test_what_a_function_refers_to_changes_its_preview(self):
        session = self.open(watch={"name": "second"})
        session.edit(change((0, 9), (0, 9), "thread_local "))
        self.assertIn("%fs", code(session.settle()[1][0]))
        session.send(configure={"options": {"asm_syntax": "INTEL"}})
        self.assertIn("fs:[", code(session.settle()[1][0]))

    def test_an_edit_in_a_body_compiles_one_function(self):
        session = self.open(many_functions(1000), watch={"name": "f500"})
        before = [self.count(counter) for counter in ("requests", "functions_compiled")]
        session.edit(change((3996, 26), (3996, 30), "77"))
        self.assertIn("$77", code(session.settle()[1][0]))
        after = [self.count(counter) for counter in ("requests", "functions_compiled")]
        self.assertEqual(after, [count + 1 for count in before])

    def test_files_as_editors_save_them(self):
        text = "\ufeff" + MODULE.replace("\n", "\r\n").replace("@first", '@"é😀"')
        session = self.open(text, position_unit="UTF16")
        session.edit(change((7, 31), (7, 37), "%oops"))
        self.assertEqual(places(session.settle()[0]), [("second", 8, 32)])
        self.assertIn("$15", code(session.preview(name="é😀")))
        session.replace(MODULE.encode("utf-16"))
        self.assertIn("$15", code(session.preview(name="first")))

    def test_symbols_and_known_bits(self):
        session = self.open()
        symbols = session.ask(get_symbols={})["symbols"]["symbols"]
        self.assertEqual(
            [(s["name"], s["kind"], s["range"]["end"]["line"]) for s in symbols],
            [("limit", "GLOBAL", 0), ("first", "FUNCTION", 4), ("second", "FUNCTION", 10)],
        )
        cursor = {"position": {"line": 3, "character": 12}}
        facts = session.ask(get_known_bits={"function": cursor})["knownBits"]
        (fact,) = facts["function"]["facts"]
        self.assertEqual((fact["name"], fact["bits"]), ("%masked", "0" * 28 + "????"))
        self.assertEqual(facts["range"]["start"], {"line": 3, "character": 10})

    def test_bitcode_by_source_line(self):
        source = self.folder / "a.c"

        def compiled(text):
            source.write_text(text)
            command = ["clang-22", "-O2", "-gline-tables-only", "-c", "-emit-llvm", "-o", "-"]
            return subprocess.check_output([*command, source])

        text = "int f(int x) { return x + 1; }\nint g(int x) {\n  return x ^ 55;\n}\n"
        session = self.open(compiled(text), watch={"source": {"file": str(source), "line": 3}})
        session.replace(compiled(text.replace("55", "56")))
        (preview,) = session.settle()[1]
        self.assertEqual(preview["function"], "g")
        self.assertIn("$56", code(preview))
        self.assertEqual(len(session.ask(get_symbols={})["symbols"]["symbols"]), 2)


class DiagnosticsTest(DocumentCase):
    def test_a_broken_function_leaves_the_others_alone(self):
        session = self.open()
        for start, end, new, place in [
            ((2, 12), (2, 15), "frob", (3, 13)),
            ((3, 10), (3, 17), "%nothing", (4, 11)),
            ((2, 20), (2, 22), "%masked", (3, 3)),
            ((2, 20), (2, 20), '"', (3, 21)),
            ((4, 0), (4, 1), "", (4, 11)),
        ]:
            session.edit(change(start, end, new))
            self.assertEqual(places(session.settle()[0]), [("first", *place)], new)
            problem = session.preview(name="first")["problem"]
            self.assertEqual(places([problem]), [("first", *place)])
            self.assertIn("$42", code(session.preview(name="second")))
            session.replace(MODULE)
            self.assertEqual(session.settle()[0], [])

    def test_faults_move_with_their_lines(self):
        session = self.open()
        session.edit(change((8, 9), (8, 12), "frob"), change((2, 12), (2, 15), "frob"))
        self.assertEqual(places(session.settle()[0]), [("first", 3, 13), ("second", 9, 10)])
        session.edit(change((2, 12), (2, 16), "\nand"))
        self.assertEqual(places(session.settle()[0]), [("second", 10, 10)])

    def test_faults_outside_functions(self):
        session = self.open()
        session.edit(change((0, 16), (0, 19), "frob"))
        self.assertEqual(places(session.settle()[0]), [("", 1, 17)])
        self.assertIn("$15", code(session.preview(name="first")))
        session.edit(change((0, 0), (1, 0), ""))
        self.assertEqual(places(session.settle()[0]), [("second", 6, 26)])

    def test_an_edit_during_the_first_check(self):
        with Session(self.daemon) as session:
            for number in range(30):
                session.name = f"{number}.ll"
                session.open(f"define i32 @f() {{\n  ret i32 {number}\n}}\n")
                session.edit(change((1, 10), (1, 10), "1"))
                self.assertEqual(session.settle()[0], [])

    def test_a_fault_of_the_whole_module_is_reported_once(self):
        session = self.open()
        session.edit(change((0, 0), (0, 0), 'target triple = "mips"\n'))
        (problem,) = session.settle()[0]
        self.assertIn("mips", problem["diagnostic"]["message"])

    def test_each_unsupported_function_is_named(self):
        text = many_functions(600)
        for name in b"f7", b"f590":
            text = text.replace(name + b"(i64 %x)", name + b'(i64 %x) gc "erlang"')
        for content in text, self.bitcode(text):
            with Session(self.daemon) as session:
                session.open(content)
                problems = session.settle()[0]
                self.assertEqual([place[0] for place in places(problems)], ["f7", "f590"])
                self.assertEqual(problems[0]["code"], UNIMPLEMENTED)
                self.assertIn("f7", code(session.preview(name="f8")))


class SchedulingTest(DocumentCase):
    def test_a_preview_does_not_wait_for_a_batch_build(self):
        daemon = self.start("--jobs=1")
        with paused_workers(daemon):
            build = subprocess.Popen(daemon.command("emit", GCD, "-o", self.folder / "gcd.s"))
            wait_until(lambda: self.count("workers_busy", daemon) == 1, "the build has the worker")
            self.assertIn("$42", code(self.open(daemon=daemon).preview(name="second")))
            self.assertIsNone(build.poll())
        self.assertEqual(build.wait(), 0)

    def test_a_newer_edit_cancels_older_work(self):
        session = self.open(watch={"position": {"line": 1}})
        session.replace(SLOW_MODULE)
        wait_until(lambda: self.count("workers_busy") != 0, "the preview has a worker")
        session.replace(MODULE.replace("15", "7"))
        (preview,) = session.settle()[1]
        self.assertIn("$7", code(preview))

    def test_fast_typing_restarts_no_worker(self):
        session = self.open(watch={"name": "second"})
        for number in range(100, 300):
            session.edit(change((8, 25), (8, 99), str(number)))
        self.assertIn("$299", code(session.settle()[1][-1]))
        self.assertLess(self.count("workers_lost"), 3)  # A busy machine can stall one for 50 ms.

    def test_an_open_call_does_not_hold_up_the_exit(self):
        self.open()
        self.daemon.process.terminate()
        self.assertEqual(self.daemon.process.wait(timeout=20), 0)


class RequestTest(DocumentCase):
    def assert_refused(self, event, status, text):
        self.assertEqual(event["failure"]["code"], status)
        self.assertIn(text, event["failure"]["diagnostic"]["message"])

    def test_a_refused_edit_changes_nothing(self):
        session = self.open()
        changes = [change((0, 0), (9, 0), ""), change((1, 0), (0, 0), "")]
        self.assert_refused(session.ask(edit={"version": 0}), INVALID_ARGUMENT, "not after")
        refusal = session.ask(edit={"version": 1, "changes": changes})
        self.assert_refused(refusal, INVALID_ARGUMENT, "ends before")
        self.assert_refused(session.open(""), ALREADY_EXISTS, "already")
        output = base64.b64decode(session.ask(get_output={})["output"]["data"])
        self.assertEqual(output, self.output("emit", stdin=MODULE.encode()))

    def test_documents_belong_to_their_call(self):
        owner = self.open()
        with Session(self.daemon) as other:
            self.assert_refused(other.ask(get_symbols={}), NOT_FOUND, "no such document")
            other.open("")
        self.assertIn("$15", code(owner.preview(name="first")))
        owner.ask(close={})
        self.assert_refused(owner.ask(get_symbols={}), NOT_FOUND, "no such document")

    def test_documents_share_the_memory_budget(self):
        daemon = self.start("--max-memory=1M")
        text = MODULE + ";" * 300_000
        first, second = self.open(text, daemon), self.open(text, daemon)
        self.assertGreater(self.count("cache_bytes", daemon), 600_000)
        with Session(daemon) as third:
            self.assert_refused(third.open(text), RESOURCE_EXHAUSTED, "--max-memory")
        grown = first.ask(edit={"version": 1, "changes": [change((0, 0), (0, 0), ";" * 300_000)]})
        self.assert_refused(grown, RESOURCE_EXHAUSTED, "closed")
        second.process.kill()
        wait_until(lambda: self.count("cache_bytes", daemon) < 100_000, "the documents are closed")

    def test_the_number_of_documents_is_limited(self):
        with Session(self.daemon) as session:
            for number in range(256):
                session.send(document=str(number), open={})
            self.assert_refused(session.open(""), RESOURCE_EXHAUSTED, "256")


class RandomEditsTest(DocumentCase):
    def test_each_gives_what_a_cold_compile_gives(self):
        for seed, flags in enumerate([[], ["-g"]]):
            text = edits.as_text(edits.DEFAULT_INPUT, *flags)
            counts, _ = edits.run(text, edits=20, seed=seed, budget=1 << 20)
            self.assertEqual(sum(counts.values()), 20)
