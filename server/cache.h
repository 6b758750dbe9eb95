// Modules, whole answers, DAGs and artifacts, under one memory budget.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "proto/dagd.pb.h"
#include "server/blob.h"
#include "server/digest.h"
#include "server/disk_cache.h"
#include "server/remote_cache.h"

namespace dagd {

// Where entries are looked for after the memory, in this order. Either may be null.
struct CacheStores {
  std::unique_ptr<DiskCache> disk;
  std::unique_ptr<RemoteCache> remote;
};

// Drops the least recently used entries to stay within its limit. Thread-safe.
class Cache {
 public:
  Cache(uint64_t limit_bytes, CacheStores stores)
      : limit_bytes_(limit_bytes), stores_(std::move(stores)) {}

  // Null on a miss.
  Blob Find(const Digest& key) { return FindAll({&key, 1}).front(); }
  Blob FindInMemory(const Digest& key);

  // The same for each key, with at most one round trip to the remote cache.
  std::vector<Blob> FindAll(std::span<const Digest> keys);

  // A key determines its value, so an entry that is there already stays.
  void Insert(const Digest& key, Blob value);
  void InsertInMemory(const Digest& key, Blob value);

  // Sets so much of the limit aside for something else.
  void Reserve(uint64_t bytes);

  void FillStats(v1::Stats& stats) const;

 private:
  struct Entry {
    Digest key;
    Blob value;
    uint32_t remote_epoch = 0;  // When the remote cache was last given it, or had it.
  };

  void Remember(Entry entry);
  void Evict() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entry* Touch(const Digest& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const uint64_t limit_bytes_;
  const CacheStores stores_;

  mutable absl::Mutex mutex_;
  std::list<Entry> oldest_first_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<Digest, std::list<Entry>::iterator> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t reserved_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t evictions_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dagd
