workspace(name = "dagd")

load("//tools:offline.bzl", "offline_repositories")
load("//tools:system.bzl", "system_libraries")

offline_repositories()

system_libraries(name = "system")

register_toolchains("//tools/toolchain")
