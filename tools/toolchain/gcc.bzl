"""Finds GCC, which is $CXX or else the g++ in PATH, and describes it in @gcc//:found.bzl."""

_LEAST_VERSION = 16

def _gcc_impl(ctx):
    name = ctx.os.environ.get("CXX", "g++")
    program = ctx.path(name) if name.startswith("/") else ctx.which(name)
    version = ctx.execute([program, "-dumpversion"]).stdout.strip() if program else ""
    if not version or int(version.split(".")[0]) < _LEAST_VERSION:
        fail("dagd needs GCC %d or newer as g++ or $CXX, but %s is %s." %
             (_LEAST_VERSION, name, version or "missing"))

    log = ctx.execute([program, "-E", "-v", "-xc++", "/dev/null"], environment = {"LC_ALL": "C"})
    listed = log.stderr.split("<...> search starts here:")[1].split("End of search list.")[0]
    folders = [str(ctx.path(line.strip()).realpath) for line in listed.strip().splitlines()]
    ctx.file("BUILD.bazel")
    ctx.file("found.bzl", "GCC = %r\nINCLUDE_FOLDERS = %r\n" % (str(program), folders))

gcc = repository_rule(_gcc_impl, configure = True, environ = ["CXX"])
