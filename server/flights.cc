#include "server/flights.h"

#include <optional>

#include "absl/synchronization/notification.h"

namespace dagd {

struct Flights::Flight {
  absl::Notification landed;
  std::optional<absl::StatusOr<Blob>> result;  // None if it was interrupted.
};

absl::StatusOr<Blob> Flights::Share(const Digest& key, const Interruption& interruption,
                                    const Work& work) {
  constexpr absl::Duration kInterruptionPeriod = absl::Milliseconds(50);
  const auto ours = std::make_shared<Flight>();
  while (true) {
    mutex_.Lock();
    const std::shared_ptr<Flight> flight = flights_.try_emplace(key, ours).first->second;
    mutex_.Unlock();
    if (flight == ours) break;
    while (!flight->landed.WaitForNotificationWithTimeout(kInterruptionPeriod)) {
      if (absl::Status status = interruption(); !status.ok()) return status;
    }
    if (flight->result) return *flight->result;
  }
  absl::StatusOr<Blob> result = work();
  if (result.ok() || interruption().ok()) ours->result = result;
  const absl::MutexLock lock(&mutex_);
  flights_.erase(key);
  ours->landed.Notify();
  return result;
}

}  // namespace dagd
