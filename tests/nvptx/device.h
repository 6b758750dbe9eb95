// Something that runs PTX: the interpreter or a GPU. Failures throw std::runtime_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dagd::ptx {

struct Extent {
  uint32_t x = 1;
  uint32_t y = 1;
};

struct LaunchShape {
  Extent grid;
  Extent block;
  uint32_t dynamic_shared_bytes = 0;
};

// A vector is copied to device memory and back, and passed by address. Others go by value.
struct Argument {
  template <typename T>
  Argument(std::vector<T>& elements)  // NOLINT(google-explicit-constructor)
      : buffer(std::as_writable_bytes(std::span(elements))) {}

  template <typename T>
  Argument(const T& object)  // NOLINT(google-explicit-constructor)
      : value(reinterpret_cast<const char*>(&object), sizeof object) {}

  std::span<std::byte> buffer;
  std::string value;
};

class Device {
 public:
  virtual ~Device() = default;

  // Replaces the current module.
  virtual void Load(const std::string& ptx) = 0;

  virtual void Launch(const std::string& kernel, const LaunchShape& shape,
                      const std::vector<Argument>& arguments) = 0;
};

}  // namespace dagd::ptx
