"""C++ from .proto files, by Debian's protoc."""

def _protoc(name, src, imports, suffix, flags):
    outs = [src.replace(".proto", suffix + extension) for extension in [".h", ".cc"]]
    native.genrule(
        name = name + "_sources",
        srcs = [src] + imports,
        outs = outs,
        cmd = "protoc -I. %s $(execpath %s)" % (flags, src),
    )
    return outs

def proto_messages(name, src, imports = [], deps = [], **kwargs):
    """A library of the messages in `src`, which may import the files `imports`."""
    header, source = _protoc(name, src, imports, ".pb", "--cpp_out=$(GENDIR)")
    native.cc_library(
        name = name,
        srcs = [source],
        hdrs = [header],
        deps = deps + ["@system//:protobuf"],
        **kwargs
    )

def grpc_service(name, src, messages, imports = [], **kwargs):
    """A library of the stubs and service classes in `src`."""
    flags = "--grpc_out=$(GENDIR) --plugin=protoc-gen-grpc=$$(command -v grpc_cpp_plugin)"
    header, source = _protoc(name, src, imports, ".grpc.pb", flags)
    native.cc_library(
        name = name,
        srcs = [source],
        hdrs = [header],
        deps = [messages, "@system//:grpc"],
        **kwargs
    )
