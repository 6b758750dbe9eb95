"""Stand-ins for the repositories that Bazel would download although dagd does not use them."""

def _forwarding(rules):
    return "".join(["def %s(**kwargs):\n    native.%s(**kwargs)\n" % (r, r) for r in rules])

def _empty_targets(names):
    template = 'filegroup(name = "%s", visibility = ["//visibility:public"])\n'
    return "".join([template % name for name in names])

def _files_impl(ctx):
    for path, content in ctx.attr.files.items():
        ctx.file(path, content, executable = False)

_files = repository_rule(_files_impl, attrs = {"files": attr.string_dict()})

# buildifier: disable=unnamed-macro
def offline_repositories():
    """Declares the repositories that Bazel's built-in workspace refers to."""
    native.local_repository(name = "rules_java", path = "/usr/share/bazel/rules/java")
    native.local_repository(name = "bazel_skylib", path = "/usr/share/bazel/tools/skylib")
    _files(name = "rules_cc", files = {
        "cc/BUILD": "",
        "cc/defs.bzl": _forwarding([
            "cc_binary",
            "cc_import",
            "cc_library",
            "cc_proto_library",
            "cc_test",
            "cc_toolchain",
            "cc_toolchain_suite",
        ]),
    })
    _files(name = "rules_python", files = {
        "python/BUILD": "",
        "python/defs.bzl": _forwarding(["py_binary", "py_library", "py_runtime", "py_test"]),
    })
    _files(name = "remote_coverage_tools", files = {
        "BUILD": _empty_targets(["coverage_report_generator", "lcov_merger"]),
    })
