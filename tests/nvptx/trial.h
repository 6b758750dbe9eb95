// One run of a kernel: seeded inputs, the launch and the comparison.
#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "tests/nvptx/device.h"

namespace dagd::ptx {

class Trial {
 public:
  Trial(Device& device, std::string kernel)
      : device_(device), kernel_(std::move(kernel)), random_(kernel_.size()) {}

  // Whole numbers, so that most floating-point results are exact however they are rounded.
  template <typename T>
  std::vector<T> Random(size_t count, int64_t low = -20, int64_t high = 20) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(low + Between(high - low));
    return values;
  }

  template <typename T>
  std::vector<T> RandomBits(size_t count) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(random_());
    return values;
  }

  void Launch(const LaunchShape& shape, const std::vector<Argument>& arguments) {
    device_.Launch(kernel_, shape, arguments);
  }

  // `expected` maps an index to its value.
  template <typename T, typename Function>
  void Expect(const std::vector<T>& results, Function expected, double tolerance = 0) const {
    for (int i = 0; i < static_cast<int>(results.size()); ++i) {
      const auto want = static_cast<T>(expected(i));
      if (results[i] == want) continue;
      if constexpr (std::is_floating_point_v<T>) {
        if (std::abs(results[i] - want) <= tolerance * (1 + std::abs(want))) continue;
      }
      throw std::runtime_error("element " + std::to_string(i) + " is " +
                               std::to_string(results[i]) + ", not " + std::to_string(want));
    }
  }

  template <typename T>
  void ExpectEqual(const std::vector<T>& results, const std::vector<T>& expected) const {
    Expect(results, [&](int i) { return expected.at(i); });
  }

 private:
  int64_t Between(int64_t largest) { return static_cast<int64_t>(random_() % (largest + 1)); }

  Device& device_;
  std::string kernel_;
  std::mt19937_64 random_;
};

}  // namespace dagd::ptx
