#!/bin/bash
# Compares dagd's known bits with LLVM's, then runs each program with its claims checked, and once
# more with false claims, which must be caught.
#   bazel run //tests/dag:check_known_bits -- PROGRAM.bc|PROGRAM.ll|PROGRAM.c ...
set -euo pipefail

tool=$PWD/tests/dag/known_bits_tool
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
clang-22 -O2 -c tests/dag/known_bits_check.c -o "$scratch/check.o"
cd "${BUILD_WORKING_DIRECTORY:-.}"

# instrument MODULE [--lie]
instrument() {
  "$tool" "$1" "$scratch/checked.bc" "${@:2}"
  clang++-22 -O0 -w -fuse-ld=lld "$scratch/checked.bc" "$scratch/check.o" -pthread -latomic \
    -o "$scratch/checked"
}

for module in "$@"; do
  echo "$module"
  if [[ $module == *.c ]]; then
    clang-22 -O2 -c -emit-llvm "$module" -o "$scratch/source.bc"
    module=$scratch/source.bc
  fi
  instrument "$module"
  "$scratch/checked" >/dev/null
  instrument "$module" --lie >/dev/null
  if "$scratch/checked" >/dev/null 2>"$scratch/errors" || ! grep -q "false claim" "$scratch/errors"; then
    echo "a false claim went unnoticed"
    exit 1
  fi
done
