// Modules, whole answers, DAGs and artifacts, under one memory budget.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "proto/dagd.pb.h"
#include "server/blob.h"
#include "server/digest.h"
#include "server/disk_cache.h"

namespace dagd {

// Drops the least recently used entries to stay within its limit. Thread-safe.
class Cache {
 public:
  // `disk` may be null.
  Cache(uint64_t limit_bytes, std::unique_ptr<DiskCache> disk)
      : limit_bytes_(limit_bytes), disk_(std::move(disk)) {}

  // Null on a miss.
  Blob Find(const Digest& key);
  Blob FindInMemory(const Digest& key);

  // A key determines its value, so an entry that is there already stays.
  void Insert(const Digest& key, Blob value);
  void InsertInMemory(const Digest& key, Blob value);

  void FillStats(v1::Stats& stats) const;

 private:
  struct Entry {
    Digest key;
    Blob value;
  };

  Blob Touch(const Digest& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const uint64_t limit_bytes_;
  const std::unique_ptr<DiskCache> disk_;

  mutable absl::Mutex mutex_;
  std::list<Entry> oldest_first_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<Digest, std::list<Entry>::iterator> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t evictions_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dagd
