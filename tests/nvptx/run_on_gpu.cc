// Compiles the test kernels with dagd and runs them on a real GPU, of sm_80 or newer.
#include <cstdio>
#include <stdexcept>

#include "tests/nvptx/cuda_device.h"
#include "tests/nvptx/kernel_cases.h"
#include "tests/nvptx/tools.h"

int main() {
  using namespace dagd::ptx;  // NOLINT(google-build-using-namespace)
  std::unique_ptr<Device> gpu;
  try {
    gpu = OpenCudaDevice();
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "No GPU, so nothing was run: %s\n", error.what());
    return 2;
  }
  dagd::Options options = GpuOptions("sm_80");
  options.features = "+ptx80";  // Older drivers take it too.
  const std::vector<KernelCase> cases = KernelCases(kKernelDirectory);
  std::string loaded;
  size_t failures = 0;
  for (const KernelCase& each : cases) {
    try {
      if (loaded != each.module) gpu->Load(CompileWithDagd(KernelIr(each.module), options));
      loaded = each.module;
      each.check(*gpu);
    } catch (const std::runtime_error& error) {
      std::printf("%s: %s\n", each.kernel.c_str(), error.what());
      ++failures;
    }
  }
  std::printf("%zu of %zu kernels are right on the GPU.\n", cases.size() - failures, cases.size());
  return failures == 0 ? 0 : 1;
}
