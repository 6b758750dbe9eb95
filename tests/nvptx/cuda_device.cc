#include "tests/nvptx/cuda_device.h"

#include <dlfcn.h>

#include <stdexcept>

namespace dagd::ptx {
namespace {

// The driver is loaded at run time, so that this builds without the CUDA toolkit.
class CudaDevice : public Device {
 public:
  CudaDevice() : driver_(dlopen("libcuda.so.1", RTLD_NOW)) {
    if (driver_ == nullptr) throw std::runtime_error("the CUDA driver (libcuda.so.1) is missing");
    int device = 0;
    void* context = nullptr;
    Call("cuInit", 0U);
    Call("cuDeviceGet", &device, 0);
    Call("cuDevicePrimaryCtxRetain", &context, device);
    Call("cuCtxSetCurrent", context);
  }

  void Load(const std::string& ptx) override {
    if (module_ != nullptr) Call("cuModuleUnload", module_);
    module_ = nullptr;
    Call("cuModuleLoadData", &module_, ptx.c_str());
  }

  void Launch(const std::string& kernel, const LaunchShape& shape,
              const std::vector<Argument>& arguments) override {
    void* function = nullptr;
    Call("cuModuleGetFunction", &function, module_, kernel.c_str());
    std::vector<uint64_t> addresses(arguments.size());
    std::vector<const void*> parameters;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::span<std::byte> buffer = arguments[i].buffer;
      if (buffer.empty()) {
        parameters.push_back(arguments[i].value.data());
        continue;
      }
      Call("cuMemAlloc_v2", &addresses[i], buffer.size());
      Call("cuMemcpyHtoD_v2", addresses[i], buffer.data(), buffer.size());
      parameters.push_back(&addresses[i]);
    }
    void* const none = nullptr;
    Call("cuLaunchKernel", function, shape.grid.x, shape.grid.y, 1U, shape.block.x, shape.block.y,
         1U, shape.dynamic_shared_bytes, none, parameters.data(), none);
    Call("cuCtxSynchronize");
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::span<std::byte> buffer = arguments[i].buffer;
      if (buffer.empty()) continue;
      Call("cuMemcpyDtoH_v2", buffer.data(), addresses[i], buffer.size());
      Call("cuMemFree_v2", addresses[i]);
    }
  }

 private:
  template <typename... Arguments>
  int TryCall(const char* name, Arguments... arguments) {
    auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver_, name));
    if (function == nullptr) throw std::runtime_error(std::string("the driver lacks ") + name);
    return function(arguments...);
  }

  template <typename... Arguments>
  void Call(const char* name, Arguments... arguments) {
    const int status = TryCall(name, arguments...);
    if (status == 0) return;
    const char* description = nullptr;
    TryCall("cuGetErrorString", status, &description);
    throw std::runtime_error(std::string(name) + ": " +
                             (description != nullptr ? description : std::to_string(status)));
  }

  void* driver_;
  void* module_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> OpenCudaDevice() { return std::make_unique<CudaDevice>(); }

}  // namespace dagd::ptx
