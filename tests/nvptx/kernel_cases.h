// The kernels of kernels/, each with its inputs and the results that the host expects.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/nvptx/device.h"

namespace dagd::ptx {

struct KernelCase {
  std::string module;  // A file in kernels/, without its extension.
  std::string kernel;
  std::function<void(Device&)> check;  // Throws std::runtime_error on a wrong result.
};

// `kernel_directory` holds what the build makes of kernels/.
std::vector<KernelCase> KernelCases(const std::string& kernel_directory);

}  // namespace dagd::ptx
