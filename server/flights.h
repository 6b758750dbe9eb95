// Lets equal requests that run at the same time share one compilation.
#pragma once

#include <functional>
#include <memory>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/blob.h"
#include "server/digest.h"
#include "server/worker_process.h"

namespace dagd {

// Thread-safe.
class Flights {
 public:
  using Work = std::function<absl::StatusOr<Blob>()>;

  // Calls `work`, unless another thread is at work on `key`: then returns what that one gets. If
  // that one is interrupted, a waiting thread takes over.
  absl::StatusOr<Blob> Share(const Digest& key, const Interruption& interruption, const Work& work);

 private:
  struct Flight;

  absl::Mutex mutex_;
  absl::flat_hash_map<Digest, std::shared_ptr<Flight>> flights_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dagd
