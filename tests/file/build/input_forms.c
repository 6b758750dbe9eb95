// However a module is saved, and whichever of its bodies are read, each function has one key.
// RUN: clang -O2 -S -emit-llvm %s -o %t/clean.ll
// RUN: dagd-local %t/clean.ll --keys --verify | tee %t/keys | FileCheck %s
// RUN: llvm-as %t/clean.ll -o %t/clean.bc
// RUN: dagd-local %t/clean.bc --keys --verify | diff - %t/keys
// RUN: for name in $(cut -d ' ' -f 2 %t/keys); do
// RUN:   dagd-local %t/clean.bc --keys --verify --function=$name
// RUN: done | diff - %t/keys
// RUN: (printf '\xef\xbb\xbf'; sed 's/$/\r/' %t/clean.ll) >%t/windows.ll
// RUN: dagd-local %t/windows.ll --keys --verify | diff - %t/keys
// RUN: iconv -f UTF-8 -t UTF-16 %t/clean.ll | dagd-local --keys --verify | diff - %t/keys
// RUN: clang -O2 -g -c -emit-llvm %s -o %t/debug.bc
// RUN: dagd-local %t/debug.bc --keys --verify --strip-debug | diff - %t/keys

// CHECK-DAG: {{ größe$}}
// CHECK-DAG: {{ interpret$}}
// CHECK-DAG: {{ hidden$}}

__attribute__((noinline)) static int hidden(const int* p) { return p[0] * p[1]; }

int größe(const int* p) { return hidden(p) + p[2]; }

int interpret(const int* code) {
  static void* const labels[] = {&&add, &&stop};
  int sum = 0;
add:
  sum += hidden(code);
  goto* labels[*code++];
stop:
  return sum;
}
