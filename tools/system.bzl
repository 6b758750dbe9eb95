"""Debian's libraries as the repository @system.

Their headers are the toolchain's system headers, so a target here is only its link flags.
"""

_LLVM_COMPONENTS = {
    "llvm_analysis": ["analysis", "irreader", "bitwriter"],  # Only for tests, as an oracle.
    "llvm_ir": ["irreader", "core", "bitreader"],
    "llvm_lsp": ["supportlsp"],
    "llvm_mc": ["mc", "mcparser", "x86desc", "x86info", "x86asmparser", "targetparser"],
    "llvm_support": ["support", "targetparser", "binaryformat"],
}

_ABSL_PACKAGES = [
    "absl_cleanup",
    "absl_flat_hash_map",
    "absl_statusor",
    "absl_str_format",
    "absl_strings",
    "absl_synchronization",
]

_LIBRARY = """
cc_library(
    name = "{name}",
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _words(ctx, command):
    result = ctx.execute(command)
    if result.return_code != 0:
        fail("`%s` failed; run tools/setup.\n%s" % (" ".join(command), result.stderr))
    return [word for word in result.stdout.replace("\n", " ").split(" ") if word]

def _archives(ctx, packages):
    """The packages' libraries as archives: a program that loads fewer libraries starts sooner."""
    flags = _words(ctx, ["pkg-config", "--static", "--libs-only-l"] + packages)
    of_libc = ["-ldl", "-lm", "-lpthread", "-lrt"]
    return {"-l:lib%s.a" % flag[2:]: None for flag in flags if flag not in of_libc}.keys()

def _system_libraries_impl(ctx):
    libraries = {
        "absl": _archives(ctx, _ABSL_PACKAGES),
        "grpc": _archives(ctx, ["grpc++", "protobuf"]),
        "grpc_reflection": ["-Wl,--whole-archive,-l:libgrpc++_reflection.a,--no-whole-archive"],
        "gtest": ["-lgmock", "-lgtest"],
        "gtest_main": ["-lgmock_main", "-lgmock", "-lgtest"],
        "mimalloc": ["-Wl,--push-state,--no-as-needed,-lmimalloc,--pop-state"],
        "prometheus": ["-lprometheus-cpp-core", "-lcivetweb"],  # Debian has no archives of these.
        "protobuf": _archives(ctx, ["protobuf"]),
        "redis": _archives(ctx, ["hiredis", "libssl"]),
        "seccomp": _archives(ctx, ["libseccomp"]),
        "sqlite": _archives(ctx, ["sqlite3"]),
        "z3": ["-lz3"],
    }
    search_path = _words(ctx, ["llvm-config-22", "--ldflags"])
    compression = _archives(ctx, ["zlib", "libzstd"])
    for name, components in _LLVM_COMPONENTS.items():
        flags = _words(ctx, ["llvm-config-22", "--link-static", "--libs"] + components)
        libraries[name] = search_path + flags + compression
    ctx.file("BUILD.bazel", "".join([
        _LIBRARY.format(name = name, linkopts = repr(linkopts))
        for name, linkopts in libraries.items()
    ]))

system_libraries = repository_rule(_system_libraries_impl, configure = True)
