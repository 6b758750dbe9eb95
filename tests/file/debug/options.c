// What is refused, the lesser kinds of debug info, and what stays outside the cache key.
// RUN: build() { clang -O2 -c -emit-llvm "$@" -o - ; }
// RUN: for option in -gdwarf-3 -gdwarf64 -gsplit-dwarf -fdebug-macro -gembed-source -ggnu-pubnames; do
// RUN:   build -g $option %s | not dagd-local 2>&1 | grep -e "($option)"
// RUN: done
// RUN: build -g -gcodeview -target x86_64-windows-msvc -S %s | sed '/^target/d' \
// RUN:   | not dagd-local 2>&1 | grep -e '(-gcodeview)'

// RUN: build -gline-tables-only %s | dagd-local --filetype=obj -o %t/lines.o
// RUN: llvm-dwarfdump --verify --quiet %t/lines.o
// RUN: llvm-dwarfdump --debug-info --debug-line %t/lines.o \
// RUN:   | FileCheck %s --check-prefix=LINES --implicit-check-not=DW_TAG_formal_parameter
// LINES: DW_TAG_inlined_subroutine
// LINES-NEXT: DW_AT_abstract_origin {{.*}}"twice"
// LINES: prologue_end

// RUN: build -g %s | dagd-local --function=first --filetype=obj -o %t/one.o
// RUN: llvm-dwarfdump --verify --quiet %t/one.o
// RUN: llvm-dwarfdump %t/one.o | FileCheck %s --check-prefix=ONE --implicit-check-not=second
// ONE: DW_AT_name ("first")

// RUN: (printf 'struct Added { int x; } added;\n\n\n'; sed 's/^  /      /; s/result/renamed/' %s) >%t/moved.c
// RUN: diff <(build -g %s | dagd-local --keys) <(build -g %t/moved.c | dagd-local --keys)
// RUN: diff <(build -g %s | dagd-local) <(build -g -S %s | dagd-local)

// RUN: cp %s %t/'a "größe".c'
// RUN: build -g %t/a*.c | dagd-local | as -o %t/named.o
// RUN: llvm-symbolizer --obj=%t/named.o 0 | grep 'a "größe".c:'

// RUN: build -gline-tables-only -target nvptx64-nvidia-cuda %s | dagd-local \
// RUN:   | FileCheck %s --check-prefix=PTX

int shared;

// PTX: .loc 1 [[@LINE+2]]
// PTX-NEXT: {{shl|mul|add}}
static int twice(int x) { return x * 2; }

int first(int x) {
  const int result = twice(x);
  // PTX: .loc 1 [[@LINE+2]] 10
  // PTX: st.global
  shared = result;
  return result;
}

int second(int x) { return x + shared; }
// PTX: .file 1 "{{.*}}options.c"
