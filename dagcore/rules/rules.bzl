"""Compiles .rules files to C++."""

load("//tools:generate.bzl", "generate")

def compile_rules(name):
    """Makes NAME.rules.inc from NAME.rules."""
    generate(
        name = name + "_rules",
        tool = "//dagcore/rules:rulec",
        srcs = [name + ".rules"],
        out = name + ".rules.inc",
    )
