"""GCC, with Debian's lld. It builds no shared libraries, so each file is compiled once."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load(
    "@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl",
    "feature",
    "flag_group",
    "flag_set",
    "tool_path",
    "with_feature_set",
)
load("@gcc//:found.bzl", "GCC", "INCLUDE_FOLDERS")

_TOOLS = {
    "ar": "/usr/bin/llvm-ar-22",
    "cpp": GCC,
    "gcc": GCC,
    "gcov": "/usr/bin/llvm-cov-22",
    "ld": "/usr/bin/ld.lld-22",
    "nm": "/usr/bin/llvm-nm-22",
    "objcopy": "/usr/bin/llvm-objcopy-22",
    "objdump": "/usr/bin/llvm-objdump-22",
    "strip": "/usr/bin/llvm-strip-22",
}

_COMPILE_FLAGS = [
    "-std=c++23",
    "-Wall",
    "-Wextra",
    "-Wno-cpp",  # Debian's Abseil includes <ciso646>.
    "-Wno-missing-field-initializers",
    "-fno-pie",
    "-ffunction-sections",
    "-fdata-sections",
    "-isystem/usr/include/llvm-22",
    "-isystem/usr/include/llvm-c-22",
]

_LINK_FLAGS = [
    "-B/usr/lib/llvm-22/bin",
    "-fuse-ld=lld",
    "-no-pie",
    "-pthread",
    "-Wl,--as-needed,--gc-sections,--build-id=sha1,-z,relro,-z,now",
]

def _flags(action, flags, mode = None):
    return flag_set(
        actions = [action],
        flag_groups = [flag_group(flags = flags)],
        with_features = [with_feature_set([mode])] if mode else [],
    )

def _gcc_config_impl(ctx):
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "gcc",
        host_system_name = "local",
        target_system_name = "local",
        target_cpu = "k8",
        target_libc = "glibc",
        compiler = "gcc",
        abi_version = "local",
        abi_libc_version = "local",
        cxx_builtin_include_directories = INCLUDE_FOLDERS + ["/usr/lib"],
        tool_paths = [tool_path(name = name, path = path) for name, path in _TOOLS.items()],
        features = [
            feature(name = "opt"),
            feature(name = "dbg"),
            feature(name = "supports_start_end_lib", enabled = True),
            feature(name = "default_compile_flags", enabled = True, flag_sets = [
                _flags(ACTION_NAMES.cpp_compile, _COMPILE_FLAGS),
                _flags(ACTION_NAMES.cpp_compile, ["-O2", "-DNDEBUG"], "opt"),
                # The assertions in Debian's Abseil lack that header.
                _flags(ACTION_NAMES.cpp_compile, ["-g", "-includecstdint"], "dbg"),
            ]),
            feature(name = "default_link_flags", enabled = True, flag_sets = [
                _flags(ACTION_NAMES.cpp_link_executable, _LINK_FLAGS),
            ]),
        ],
    )

gcc_config = rule(_gcc_config_impl, provides = [CcToolchainConfigInfo])
