workspace(name = "dagd")

load("//tools:offline.bzl", "offline_repositories")
load("//tools:system.bzl", "system_libraries")
load("//tools/toolchain:gcc.bzl", "gcc")

offline_repositories()

system_libraries(name = "system")

gcc(name = "gcc")

register_toolchains("//tools/toolchain")
