// The programs that make and judge PTX. Failures throw.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "dagcore/support/options.h"

namespace dagd::ptx {

// Relative to the directory that Bazel runs tests and commands in.
inline const std::string kKernelDirectory = "tests/nvptx/ir";

std::string ReadFile(const std::string& path);

// The IR of a module in kernels/.
std::string KernelIr(const std::string& module);

// The same program with 32-bit shared and constant pointers, and accesses that name their space.
std::string WithShortPointers(const std::string& ir);

// An empty `cpu` leaves the choice to the functions' attributes.
Options GpuOptions(const std::string& cpu);
std::string CompileWithDagd(const std::string& ir, const Options& options);
std::string CompileWithLlc(const std::string& ir, const Options& options);

// The CUDA toolkit is looked for in $CUDA_PATH, or else /usr/local/cuda.
bool HasPtxas();
bool HasToolkitHeaders();
std::string LibdevicePath();  // Empty if it is not there.

// What clang makes of a file in toolkit/, for sm_80.
std::string ToolkitIr(const std::string& module);

struct Resources {
  uint32_t registers = 0;
  uint64_t code_bytes = 0;
};

// Runs ptxas, and says what each kernel takes. With `relocatable`, device functions that no kernel
// calls are compiled too.
std::map<std::string, Resources> Assemble(const std::string& ptx, const std::string& cpu,
                                          bool relocatable = false);

}  // namespace dagd::ptx
