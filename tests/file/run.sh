#!/bin/bash
# Usage: run.sh DAGD-LOCAL FILE...
# Runs each file's "RUN:" lines as one shell script. %s is the file and %t a scratch folder;
# dagd-local and LLVM's tools (FileCheck, not, split-file, llvm-as) are on the path.
set -u
PATH="$(dirname "$(realpath "$1")"):$(llvm-config-22 --bindir):$PATH"
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

failures=0
for file in "$@"; do
  folder=$(mktemp -d -p "$scratch")
  # shellcheck disable=SC2016 # The inner shell expands these.
  script=$(sed -nE '/^(;|\/\/) RUN: /{s///; s/%s/"$1"/g; s/%t/"$2"/g; p}' "$file")
  if [[ -z $script ]]; then
    echo "FAIL $file: no RUN line"
  elif output=$(bash -exo pipefail -c "$script" run "$file" "$folder" 2>&1); then
    continue
  else
    printf 'FAIL %s\n%s\n' "$file" "$output"
  fi
  failures=$((failures + 1))
done
echo "$failures of $# files failed"
((failures == 0 && $# > 0))
