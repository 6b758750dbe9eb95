"""dagd's code generator is its own, and dagc holds no compiler."""

import subprocess
import unittest
from pathlib import Path

from tests.harness.product import DAGC, DAGD

FORBIDDEN = """Analysis AsmPrinter CodeGen GlobalISel InstCombine NVPTXCodeGen Passes ScalarOpts
SelectionDAG Target TransformUtils Vectorize X86CodeGen ipo""".split()


def output(*command):
    return subprocess.check_output(command, text=True)


def functions(path):
    """Those that the file itself defines; inline functions are weak and belong to no library."""
    symbols = output("llvm-nm-22", "--defined-only", "--quiet", "--portability", path)
    return {line.split()[0] for line in symbols.splitlines() if " T " in line}


def llvm_functions(library):
    return functions(Path(output("llvm-config-22", "--libdir").strip()) / f"libLLVM{library}.a")


class LinkageTest(unittest.TestCase):
    def test_dagd_links_none_of_llvms_code_generator(self):
        linked = functions(DAGD)
        self.assertTrue(linked & llvm_functions("Core"), "dagd's symbols cannot be seen")
        for library in FORBIDDEN:
            with self.subTest(library):
                self.assertEqual(linked & llvm_functions(library), set())
        self.assertNotIn("LLVM", output("llvm-readelf-22", "--needed-libs", DAGD))

    def test_dagc_links_no_compiler(self):
        linked = functions(DAGC)
        self.assertIn("main", linked)
        self.assertFalse([name for name in linked if "ModuleCompiler" in name])
        for library in ["Core", "AsmParser", "BitReader", "MC"]:
            with self.subTest(library):
                self.assertEqual(linked & llvm_functions(library), set())
