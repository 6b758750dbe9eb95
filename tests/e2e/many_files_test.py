"""dagc emit with several files, and how large modules travel."""

import json
import os
import pty
import subprocess

from tests.e2e.case import OBJECT, Case, many_functions


class ManyFilesTest(Case):
    def setUp(self):
        super().setUp()
        self.inputs = [self.folder / f"file {number}.ll" for number in range(1, 6)]
        for count, path in enumerate(self.inputs, 1):
            path.write_bytes(many_functions(count))

    def test_each_output_is_that_of_its_file_alone(self):
        listing = self.folder / "list"
        listing.write_text("\n".join(f'"{path}"' for path in self.inputs[1:]))
        out = self.folder / "out"
        files = [self.inputs[0], f"@{listing}"]
        self.fails(self.daemon.dagc("emit", *OBJECT, *files, f"--output-dir={out}"), 0, "^$")
        for path in self.inputs:
            alone = self.output("emit", *OBJECT, path, "-o", "-")
            self.assertEqual((out / f"{path.stem}.o").read_bytes(), alone)

    def test_a_bad_file_fails_the_call_and_spares_the_others(self):
        self.inputs[1].write_text("nonsense")
        result = self.daemon.dagc("emit", "--json", *self.inputs)
        self.fails(result, 1, r"^\S+file 2.ll:1:1: error: [^\n]*\n$")
        self.assertEqual(len(list(self.folder.glob("*.s"))), 4)
        files = json.loads(result.stdout)["files"]
        self.assertEqual([len(file.get("functions", [])) for file in files], [1, 0, 3, 4, 5])
        self.assertEqual(files[1]["code"], "INVALID_ARGUMENT")

    def test_no_output_overwrites_another(self):
        twin = self.inputs[0].with_suffix(".bc")
        self.fails(self.daemon.dagc("emit", *self.inputs, twin), 2, "would both be written")
        self.fails(self.daemon.dagc("emit", *self.inputs, "-o", twin), 2, "-o takes one input")
        self.assertEqual(list(self.folder.glob("*.s")), [])

    def test_a_terminal_gets_a_progress_bar(self):
        screen, terminal = pty.openpty()
        command = self.daemon.command("emit", *self.inputs)
        subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
        os.close(terminal)
        shown = b""
        while not shown.endswith(b"]\r\x1b[K") or b"5/5" not in shown:
            shown += os.read(screen, 4096)
        os.close(screen)
        self.assertRegex(shown, rb"^0/5 files \[ +\].*2/5 files \[#+ +\].*5/5 files \[#+\]")
