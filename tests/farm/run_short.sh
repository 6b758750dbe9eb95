#!/bin/sh
# Runs the short form of the trial $1 on the dagd and dagc among Bazel's runfiles.
DAGD_BINARIES=. exec python3 -B -m tests.farm --short "$1"
