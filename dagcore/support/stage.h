// The pipeline's steps, as requests and timings name them.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace dagd {

enum class Stage : uint8_t {
  kRead,
  kBuild,
  kCombine,
  kLegalizeTypes,
  kLegalizeVectorOps,
  kLegalizeOps,
  kCombineLegal,
  kSelect,
  kCleanUp,  // Register allocation, or a virtual-register target's copy removal.
  kEncode,
  kAssemble,
};

inline constexpr std::array<std::string_view, 11> kStageNames = {
    "read",          "build",  "combine",  "types",  "vector-ops", "ops",
    "combine-legal", "select", "clean-up", "encode", "assemble"};

using StageTimes = std::array<std::chrono::nanoseconds, kStageNames.size()>;

// Charges the time since the last lap to a stage.
class StageClock {
 public:
  void Start() { last_ = std::chrono::steady_clock::now(); }

  void Lap(Stage stage) {
    const auto now = std::chrono::steady_clock::now();
    times_[static_cast<size_t>(stage)] += now - last_;
    last_ = now;
  }

  const StageTimes& times() const { return times_; }

 private:
  std::chrono::steady_clock::time_point last_;
  StageTimes times_{};
};

}  // namespace dagd
