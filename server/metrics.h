// The daemon's counters, for Prometheus.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace dagd {

namespace v1 {
class Stats;
}  // namespace v1

// Thread-safe. No label holds anything that a client chose.
class Metrics {
 public:
  // Unless `enabled`, nothing is counted.
  explicit Metrics(bool enabled);
  ~Metrics();

  void CountCall(std::string_view method, absl::StatusCode code, absl::Duration time);
  void CountUnauthenticated();
  void SetLoad(uint32_t calls, uint64_t request_bytes);

  // All of that and the engine's counters, in Prometheus's text format.
  std::string Render(const v1::Stats& stats) const;

 private:
  struct Families;
  const std::unique_ptr<Families> families_;
};

}  // namespace dagd
