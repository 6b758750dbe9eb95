"""Code generation by the project's own programs."""

def generate(name, tool, out, srcs = [], args = [], **kwargs):
    """Runs `tool ARGS... SRCS...` and keeps its standard output as `out`.

    The tool is built in the target configuration, so the libraries that it shares with the
    product are compiled only once.
    """
    words = ["$(execpath %s)" % tool] + args + ["$(execpaths %s)" % src for src in srcs]
    native.genrule(
        name = name,
        srcs = [tool] + srcs,
        outs = [out],
        cmd = " ".join(words) + " > $@",
        **kwargs
    )
