"""One test for a folder of files with RUN and CHECK lines."""

def file_test(name, size = "small"):
    """Runs the package's .ll, .c and .cc files, but not those under inputs/, through run.sh."""
    files = native.glob(["**/*.ll", "**/*.c", "**/*.cc"], exclude = ["inputs/**"])
    tool = "//tests/tools:dagd-local"
    native.sh_test(
        name = name,
        size = size,
        srcs = ["//tests/file:run.sh"],
        args = ["$(location %s)" % file for file in [tool] + files],
        data = [tool] + files + native.glob(["inputs/**"]),
    )
