#!/bin/sh
# Runs the unittest module $1 on the dagd and dagc among Bazel's runfiles.
DAGD_BINARIES=. exec python3 -B -m unittest "$1"
