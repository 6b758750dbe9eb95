// Modules, whole answers, DAGs and artifacts, under one memory budget.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "proto/dagd.pb.h"
#include "server/digest.h"

namespace dagd {

using Blob = std::shared_ptr<const std::string>;

inline Blob MakeBlob(std::string bytes) { return std::make_shared<std::string>(std::move(bytes)); }

// Drops the least recently used entries to stay within its limit. Thread-safe.
class Cache {
 public:
  explicit Cache(uint64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // Null on a miss.
  Blob Find(const Digest& key);

  // A key determines its value, so an entry that is there already stays.
  void Insert(const Digest& key, Blob value);

  void FillStats(v1::Stats& stats) const;

 private:
  struct Entry {
    Digest key;
    Blob value;
  };

  Blob Touch(const Digest& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const uint64_t limit_bytes_;

  mutable absl::Mutex mutex_;
  std::list<Entry> oldest_first_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<Digest, std::list<Entry>::iterator> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t evictions_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dagd
