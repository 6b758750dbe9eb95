// What the caches outside the process share: a checksum, and writing in the background.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/blob.h"
#include "server/digest.h"

namespace dagd {

// The value, followed by a digest of it and its key.
std::string Seal(const Digest& key, std::string_view value);

// Null if the bytes are damaged or belong to another key.
Blob Unseal(const Digest& key, std::string sealed);

// Thread-safe. It drops writes rather than let a slow store fill the memory.
class WriteQueue {
 public:
  struct Write {
    Digest key;
    Blob value;  // May be null.
  };

  void Add(Write write);
  void Close();

  // Everything that is waiting, or that arrives within `timeout`. Nothing once closed and empty.
  std::optional<std::vector<Write>> Take(absl::Duration timeout);

 private:
  absl::Mutex mutex_;
  std::vector<Write> waiting_ ABSL_GUARDED_BY(mutex_);
  uint64_t waiting_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace dagd
