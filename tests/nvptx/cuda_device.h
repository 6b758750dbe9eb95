#pragma once

#include <memory>

#include "tests/nvptx/device.h"

namespace dagd::ptx {

// The first GPU, through the CUDA driver. Throws, saying why, if there is none.
std::unique_ptr<Device> OpenCudaDevice();

}  // namespace dagd::ptx
