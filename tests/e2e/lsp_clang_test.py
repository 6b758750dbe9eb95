"""dagc lsp on C, C++ and CUDA."""

import json
import os
import shlex

from tests.e2e.case import Case, is_running
from tests.harness.lsp import Editor, text_of
from tests.harness.product import wait_until

SOURCE = """\
#include "scale.h"

int apply(int x) {
  return scale(x) ^ KEY;
}

int bits(unsigned long x) { return __builtin_popcountl(x); }
"""
HEADER = "static inline int scale(int x) {\n  return x * 1001;\n}\n"
FACTOR = (1, 13), (1, 17)


def sources(preview, word):
    return [lines for kind, text, lines in preview["rows"] if word in text and kind != "removed"]


class LspClangTest(Case):
    def setUp(self):
        super().setUp()
        self.project = self.folder / "my prøject"
        self.source = self.write("src/main.c", SOURCE)
        self.header = self.write("include/scale.h", HEADER)
        self.database("cc -O2 -I../include -DKEY=77 -Wall -MD -MF m.d -o m.o -c ../src/main.c")
        self.editor = self.start_editor()

    def start_editor(self, *flags, **options):
        return self.enterContext(Editor(self.daemon.command("lsp", *flags), **options))

    def write(self, name, text):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def program(self, name, script):
        self.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
        return self.project / name

    def database(self, command, file="../src/main.c"):
        entry = {"directory": str(self.project / "build"), "file": file}
        entry["command" if isinstance(command, str) else "arguments"] = command
        self.write("build/compile_commands.json", json.dumps([entry]))

    def show(self, path, text, line, holding=""):
        self.editor.open(path, text)
        self.editor.move(path, (line, 0))
        return self.editor.preview(holding)

    def files(self):
        return sorted(self.project.rglob("*"))

    def test_flags_inlining_and_unsaved_edits(self):
        before = self.files()
        preview = self.show(self.source, SOURCE, 3)
        self.assertEqual(preview["rows"][0][1], "# apply   -O2")
        self.assertNotIn("Left out", text_of(preview))
        self.assertEqual(sources(preview, "$77") + sources(preview, "$1001"), [[3], [3]])

        self.editor.edit(self.source, (3, 20), (3, 23), "\n88")
        self.assertEqual(sources(self.editor.preview("$88"), "$88"), [[3]])
        self.editor.open(self.header, HEADER)
        self.editor.edit(self.header, *FACTOR, "2002")
        self.editor.preview("$2002")
        self.editor.move(self.header, (1, 0))
        preview = self.editor.receive("dagd/preview", lambda it: it["uri"] == self.header.as_uri())
        self.assertIn("# apply", text_of(preview))
        self.assertEqual(sources(preview, "$2002"), [[1]])

        self.editor.move(self.source, (3, 0))
        self.editor.close(self.header)
        self.editor.receive("dagd/preview", lambda it: sources(it, "$1001"))
        self.assertEqual(self.files(), before)

    def test_forms_of_flags(self):
        self.write("build/first.h", "#define FIRST 1")
        self.write("build/second.h", "#define SECOND 2")
        forced = "-include first.h -Xclang -include -Xclang second.h"
        macros = "-Wp,-DTHIRD=4 -D 'KEY=(FIRST + SECOND + THIRD + __STDC_VERSION__)'"
        flags = f"-O2 -std=c99 --sysroot / -isystem ../include -mpopcnt -fno-pic {forced} {macros}"
        self.database(f"ccache gcc {flags}")
        self.assertIn("$199908", text_of(self.show(self.source, SOURCE, 3)))
        self.editor.move(self.source, (6, 0))
        self.assertNotIn("Left out", text_of(self.editor.preview("popcntq")))

    def test_a_project_opened_through_a_link(self):
        self.database("cc -O2 -isystem ../include -DKEY=77")
        link = self.folder / "link"
        link.symlink_to(self.project)
        self.assertEqual(sources(self.show(link / "src/main.c", SOURCE, 3), "$77"), [[3]])
        self.editor.open(link / "include/scale.h", HEADER.replace("1001", "2002"))
        self.editor.move(link / "include/scale.h", (1, 0))
        preview = self.editor.receive("dagd/preview", lambda it: it["uri"].endswith(".h"))
        self.assertIn("# apply", text_of(preview))
        self.assertEqual(sources(preview, "$2002"), [[1]])

    def test_the_closing_brace_belongs_to_the_function(self):
        self.assertIn("# apply", text_of(self.show(self.source, SOURCE, 4)))
        self.editor.move(self.source, (0, 0))
        self.editor.preview("No code at the cursor")

    def test_a_header_alone(self):
        self.assertIn("$1001", text_of(self.show(self.header, HEADER, 1, "# scale")))

    def test_clangs_errors_stand_above_the_last_code(self):
        self.show(self.source, SOURCE, 3)
        self.editor.edit(self.source, (3, 20), (3, 23), "oops")
        preview = self.editor.preview("main.c:4:21: error: use of undeclared identifier 'oops'")
        self.assertEqual({kind for kind, text, _ in preview["rows"] if "$77" in text}, {"stale"})

    def test_cpu_and_gpu(self):
        self.assertNotIn("popcnt", text_of(self.show(self.source, SOURCE, 6)))
        self.editor.notify("dagd/target", triple="x86_64-unknown-linux-gnu", cpu="x86-64-v3")
        self.assertIn("-march=x86-64-v3", text_of(self.editor.preview("popcnt")))
        self.editor.notify("dagd/target", triple="nvptx64-nvidia-cuda", cpu="sm_80")
        self.editor.preview("popc.b64")

    def test_cxx_without_a_database_or_a_file_on_disk(self):
        text = "\ufeffnamespace a { int g(long); }\r\nint f(char c) {\r\n  return a::g(c);\r\n}\r\n"
        preview = self.show(self.folder / 'new "ü";.cc', text, 2, "# f(char)")
        self.assertEqual(sources(preview, "a::g(long)"), [[2]])

    def test_cuda_with_nvccs_flags(self):
        text = "__attribute__((global)) void fill(int* p) {\n  *p = VALUE + __CUDA_ARCH__;\n}\n"
        self.write("build/flags.rsp", "-DVALUE=5 -nocudainc -nocudalib")
        gpu = "--generate-code=arch=compute_86,code=[compute_86,sm_86]"
        self.database(f"nvcc --options-file flags.rsp {gpu} -x cu -c ../k.cu", "../k.cu")
        preview = self.show(self.write("k.cu", text), text, 1, "# fill(int*)")
        self.assertIn("sm_86", preview["rows"][0][1])
        self.assertRegex(text_of(preview), r"(?s)865.*ret;")
        self.assertEqual(sources(preview, "st.global"), [[1]])

    def test_a_newer_edit_ends_the_older_run(self):
        pid = self.folder / "pid"
        first_hangs = f"[ -e {pid} ] || {{ echo $$ >{pid}; exec sleep 600; }}"
        clang = self.program("clang", f'{first_hangs}\nexec clang-22 "$@"')
        self.editor = self.start_editor(f"--clang={clang}")
        self.editor.open(self.source, SOURCE)
        self.editor.move(self.source, (3, 0))
        wait_until(lambda: pid.exists() and pid.read_text(), "clang runs")
        self.editor.edit(self.source, (3, 20), (3, 23), "88")
        self.assertIn("$88", text_of(self.editor.preview()))
        self.assertFalse(is_running(int(pid.read_text())))

    def test_nothing_that_the_folder_names_is_run_loaded_or_written(self):
        mark = shlex.quote(str(self.project / "ran"))
        for name in ["cc", "clang", "clang-22", "as", "ld", "ptxas", "offload-arch"]:
            self.program(f"build/{name}", f"touch {mark}")
        plugin = str(self.project / "build/plugin.so")  # Not there, so loading it is an error.
        self.write("build/x.cfg", f"-fplugin={plugin}")
        self.write("build/inner", f"x -load {shlex.quote(plugin)}")
        nested = "@inner -D @inner -include @inner"
        self.write("build/outer", f"-DKEY=77 -fpass-plugin={shlex.quote(plugin)} {nested}")
        unsafe = [
            f"-fplugin={plugin}", "-Xclang -load", "-Xclang plugin.so", "-mllvm -load=plugin.so",
            "-B .", "-B.", "--config=./x.cfg", "--config x.cfg", "--config-user-dir=.",
            "-wrapper ./cc", "--ld-path=./ld", "--ptxas-path=./ptxas", "-ccc-install-dir",
            "--offload-arch=native", "-fno-integrated-as", "-fno-integrated-cc1", "-specs=x.cfg",
            "-I@inner", "-mtune=@inner", "-std=@inner",
            "-Wp,-load,plugin.so", "-Xpreprocessor -load", "-Xarch_host -fplugin=plugin.so",
            "-save-temps", "-ftime-trace=t.json", "-fmodules", "-module-dependency-dir",
            "-fsave-optimization-record", "--serialize-diagnostics", "--coverage",
            "-fproc-stat-report=s", "-ivfsoverlay x.cfg", "--target=amdgcn-amd-amdhsa",
            "-D --driver-mode=cl",
        ]  # fmt: skip
        words = [word for flag in unsafe for word in flag.split(" ", int("=/" not in flag))]
        self.database(["./cc", "-O1", "-I../include", "@outer", "-MJ", "out.json", *words])
        before = self.files()
        environment = os.environ | {"PATH": f".::{self.project}/build:{os.environ['PATH']}"}
        environment["CCC_OVERRIDE_OPTIONS"] = "+-fplugin=plugin.so"
        self.editor = self.start_editor(cwd=self.project / "build", env=environment)

        preview = self.show(self.source, SOURCE, 3)
        self.assertEqual(sources(preview, "$77"), [[3]], text_of(preview))
        (warning,) = [text for kind, text, _ in preview["rows"] if kind == "warning"]
        reported = [f"-fpass-plugin={plugin}", "@inner", "-D @inner", "-include @inner", *unsafe]
        self.assertEqual(warning, "# Left out: " + ", ".join(reported))
        self.assertEqual(self.files(), before)

        # clang would take this file's name for that of a response file.
        self.write("build/odd.c", f"x -load {shlex.quote(plugin)}")
        self.assertIn("$77", text_of(self.show(self.write("src/@odd.c", SOURCE), SOURCE, 3)))

    def test_a_bad_database_or_clang_is_named(self):
        for text, reason in [("[{", "Expected"), ("[" * 99999, "nested over"), ("[{}]", "file")]:
            self.write("build/compile_commands.json", text)
            preview = self.show(self.source, SOURCE, 3)
            self.assertRegex(text_of(preview), f"compile_commands.json: .*{reason}")
        self.database("cc")
        self.editor = self.start_editor(f"--clang={self.folder}/none")
        self.assertRegex(text_of(self.show(self.source, SOURCE, 3)), "cannot run .*/none")
        self.fails(self.daemon.dagc("lsp", "--clang=./cc"), 2, "an absolute path")
