// Prints what ptxas makes of dagd's PTX and of llc -O2's: registers and bytes of machine code for
// each kernel of the tests, or of the IR files named by absolute path.
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "tests/nvptx/tools.h"

namespace dagd::ptx {
namespace {

constexpr char kCpu[] = "sm_80";

void Compare(const std::vector<std::string>& paths) {
  if (!HasPtxas()) throw std::runtime_error("ptxas is not installed");
  std::vector<std::string> modules;
  for (const std::string& path : paths) modules.push_back(ReadFile(path));
  if (paths.empty()) {
    modules = {KernelIr("numeric"), KernelIr("cooperative"), KernelIr("integer")};
    if (HasToolkitHeaders()) modules.insert(modules.end(), {ToolkitIr("cub"), ToolkitIr("tensor")});
  }
  std::printf("%-32s %17s %17s\n%-32s %8s %8s %8s %8s\n", "", "registers", "code bytes", "kernel",
              "dagd", "llc", "dagd", "llc");
  double register_logs = 0;
  double code_logs = 0;
  int count = 0;
  for (const std::string& ir : modules) {
    const auto ours = Assemble(CompileWithDagd(ir, GpuOptions(kCpu)), kCpu);
    for (const auto& [name, llc] : Assemble(CompileWithLlc(ir, GpuOptions(kCpu)), kCpu)) {
      if (llc.registers == 0) continue;  // A device function.
      const Resources& dagd = ours.at(name);
      std::printf("%-32.32s %8u %8u %8lu %8lu\n", name.c_str(), dagd.registers, llc.registers,
                  dagd.code_bytes, llc.code_bytes);
      register_logs += std::log(static_cast<double>(dagd.registers) / llc.registers);
      code_logs +=
          std::log(static_cast<double>(dagd.code_bytes) / static_cast<double>(llc.code_bytes));
      ++count;
    }
  }
  std::printf("dagd / llc over %d kernels for %s, geometric mean: registers %.3f, code %.3f\n",
              count, kCpu, std::exp(register_logs / count), std::exp(code_logs / count));
}

}  // namespace
}  // namespace dagd::ptx

int main(int argc, char** argv) try {
  dagd::ptx::Compare({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
