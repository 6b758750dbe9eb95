"""Debug info through the daemon: across workers, from the cache, and for Rust."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.benchmark.debug_info import GDB
from tests.harness.product import Daemon

OBJECT = ["-filetype=obj", "-relocation-model=pic"]

# Each function has a type of its own, which bitcode keeps with its body.
FUNCTION = """
int f{0}(int n) {{
  struct Local{0} {{ int a; struct Shared* shared; }} local = {{n + {0}, 0}};
  for (int i = 0; i < n; ++i) use(&local, twice(i));
  return local.a;
}}"""
PRELUDE = """struct Shared { long x; };
void use(void*, int);
static int twice(int x) { return 2 * x; }
"""

RUST = """use std::hint::black_box;
#[allow(dead_code)]
enum Shape { Dot, Circle { radius: u16 }, Line(i8, i64) }
#[inline(never)]
fn show(shape: &Shape, maybe: &Option<u8>, text: &str, wide: i128) {
    black_box((shape, maybe, text, wide));
}
fn main() {
    let show = black_box(show as fn(&Shape, &Option<u8>, &str, i128));
    show(&Shape::Line(-3, 9), &Some(8), "one", -1 << 70);
    show(&Shape::Circle { radius: 5 }, &None, "two", 7);
}
"""


def bitcode(source):
    command = ["clang-22", "-O2", "-g", "-c", "-emit-llvm", "-x", "c", "-", "-o", "-"]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout


class DebugInfoTest(unittest.TestCase):
    def setUp(self):
        self.daemon = self.enterContext(Daemon("--jobs=2"))
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.output = self.folder / "out.o"

    def emit(self, module, *flags):
        return self.daemon.json("emit", "-", *OBJECT, "-o", self.output, *flags, stdin=module)

    def test_moved_functions_are_hits_and_any_worker_gives_the_same_bytes(self):
        functions = "".join(FUNCTION.format(number) for number in range(200))
        self.emit(bitcode(PRELUDE + functions))
        before = self.output.read_bytes()
        moved = bitcode(PRELUDE + "\n\n" + functions)
        reply = self.emit(moved)
        self.assertEqual(reply["summary"]["workers"], 2)
        self.assertEqual([each.get("cache_hit") for each in reply["functions"]], [True] * 200)
        cached = self.output.read_bytes()
        self.assertNotEqual(cached, before)
        self.emit(moved, "--no-cache", "--jobs=1")
        self.assertEqual(self.output.read_bytes(), cached)

    def test_gdb_prints_rust_enums(self):
        if not shutil.which("rustc") or subprocess.run(["rustc", "--version"]).returncode != 0:
            self.skipTest("there is no rustc")
        source, program = self.folder / "shapes.rs", self.folder / "shapes"
        source.write_text(RUST)
        libraries = subprocess.check_output(["rustc", "--print=target-libdir"], text=True).strip()
        for level in "02":
            flags = ["-g", f"-Copt-level={level}", "-Ccodegen-units=1", "-Cprefer-dynamic"]
            subprocess.run(["rustc", *flags, "--emit=llvm-bc", source], cwd=self.folder, check=True)
            self.emit(source.with_suffix(".bc").read_bytes())
            link = ["clang-22", self.output, *Path(libraries).glob("libstd-*.so"), "-o", program]
            subprocess.run([*link, f"-Wl,-rpath,{libraries}"], check=True)
            subprocess.run(["llvm-dwarfdump-22", "--verify", "--quiet", program], check=True)
            look = ["print *shape", "print *maybe", "info args"]
            commands = ["break shapes::show", "run", *look, "continue", *look]
            printed = subprocess.run(
                [*GDB, *(f"-ex={command}" for command in commands), program],
                capture_output=True,
                text=True,
            ).stdout
            for expected in (
                "Shape::Line(-3, 9)",
                "::Some(8)",
                'text = "one"',
                "Shape::Circle{radius: 5}",
                "::None",
            ):
                self.assertIn(expected, printed, f"at level {level}")


if __name__ == "__main__":
    unittest.main()
