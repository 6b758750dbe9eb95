#!/bin/bash
# Usage: session.sh SOURCE SCRATCH obj|asm CLANG-FLAG...
# Builds SOURCE as SCRATCH/program, checks its DWARF and that its code is the same without, and
# prints what gdb says to the source's "GDB:" lines. "@name" stands for the line that ends "// @name".
set -euo pipefail
source=$1 scratch=$2 form=$3
shift 3
clang "$@" -w -c -emit-llvm "$source" -o "$scratch/program.bc"
emit() { dagd-local "$scratch/program.bc" --verify --relocation-model=pic "$@"; }
code() { llvm-objdump -d "$1" | tail -n +3; }

emit --filetype=obj -o "$scratch/program.o"
emit --filetype=obj --strip-debug -o "$scratch/plain.o"
diff <(code "$scratch/program.o") <(code "$scratch/plain.o") >&2
if [[ $form == asm ]]; then
  emit -o "$scratch/program.s"
  as --fatal-warnings "$scratch/program.s" -o "$scratch/program.o"
fi
clang++ -fuse-ld=lld "$scratch/program.o" -o "$scratch/program"
llvm-dwarfdump --verify --quiet "$scratch/program"

marks=$(awk '/\/\/ @[a-z_]+$/ { print "s/" $NF "$/" NR "/" }' "$source")
sed -n 's|^// GDB: ||p' "$source" | sed "$marks" >"$scratch/commands"
gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load off' \
  -x "$scratch/commands" "$scratch/program" 2>&1
