#!/usr/bin/env python3
"""Unpacks each package into an empty folder, and uses it from there."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).absolute().parent
HELLO = '#include <stdio.h>\nint main(void) { printf("hello %d\\n", 6 * 7); }\n'


class ReleaseTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")))
        self.environment = {"PATH": os.defpath, "XDG_RUNTIME_DIR": str(self.root), "LANG": "C"}

    def output(self, *command):
        result = subprocess.run(
            command, cwd=self.root, env=self.environment, capture_output=True, text=True
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def unpack_deb(self):
        self.output("dpkg-deb", "--extract", HERE / "dagd.deb", self.root)
        return self.root / "usr"

    def check_main_job(self, prefix):
        self.environment["PATH"] = f"{prefix}/bin:{prefix}/lib/dagd:{os.defpath}"
        self.addCleanup(self.output, "dagc", "stop")
        (self.root / "hello.c").write_text(HELLO)
        self.output("dagc", "cc", "clang-22", "-O2", "hello.c", "-o", "hello")
        self.assertEqual(self.output("./hello"), "hello 42\n")
        self.output("clang-22", "-c", "-emit-llvm", "hello.c")
        self.assertIn("main:", self.output("llc", "hello.bc", "-o", "-"))
        self.assertRegex(self.output("dagc", "stats"), r"\nrequests +2\n")

    def test_deb(self):
        self.check_main_job(self.unpack_deb())
        version = self.output("dpkg-deb", "--field", HERE / "dagd.deb", "Version")
        self.assertEqual(self.output("dagd", "--version"), f"dagd {version}")
        self.assertIn("libc6", self.output("dpkg-deb", "--field", HERE / "dagd.deb", "Depends"))

    def test_tarball(self):
        self.output("tar", "-xf", HERE / "dagd.tar.gz")
        self.check_main_job(next(self.root.glob("dagd-*")))

    def test_manual_pages_have_every_option(self):
        prefix = self.unpack_deb()
        self.environment["MANWIDTH"] = "200"
        for program in ["dagc", "dagd"]:
            page = self.output("man", "--warnings", "-M", prefix / "share/man", program)
            usage = self.output(prefix / "bin" / program, "--help")
            options = [line.split()[0] for line in usage.splitlines() if line.startswith("  -")]
            self.assertGreater(len(options), 5)
            for option in options:
                self.assertIn(option, page)

    def test_bash_completion(self):
        scripts = self.unpack_deb() / "share/bash-completion/completions"
        for line, expected in [
            ("dagc kn", "known-bits"),
            ("dagc emit --filet", "--filetype="),
            ("dagc emit x.ll --filetype=", "asm obj"),
            ("dagc --json legalize --stage=c", "combine combine-legal clean-up"),
            ("dagc cc --fallback=c", "clang"),
            ("dagc stop --filet", ""),
            ("dagc emit ", ""),
            ("dagd --cache-d", "--cache-dir="),
        ]:
            program = line.split()[0]
            self.environment.update(COMP_LINE=line, COMP_POINT=str(len(line)))
            script = f'. "{scripts / program}"; _{program}; echo "${{COMPREPLY[@]}}"'
            self.assertEqual(self.output("bash", "-c", script).strip(), expected, line)


if __name__ == "__main__":
    unittest.main()
