// Cache entries that outlive the daemon, in an SQLite database.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/blob.h"
#include "server/digest.h"

namespace dagd {

// Drops the least recently used entries to stay within its limit. Once it is open, any fault is a
// miss or a lost entry. Thread-safe, and several daemons may share a folder.
class DiskCache {
 public:
  static absl::StatusOr<std::unique_ptr<DiskCache>> Open(const std::string& folder,
                                                         uint64_t limit_bytes);

  // Writes what is still waiting.
  ~DiskCache();

  // Null on a miss.
  Blob Find(const Digest& key);

  // Returns at once; a thread of the cache's own does the writing.
  void Insert(const Digest& key, Blob value);

 private:
  class Database;

  struct Write {
    Digest key;
    Blob value;  // Null: only mark the entry as used.
  };

  DiskCache(std::unique_ptr<Database> reader, std::unique_ptr<Database> writer,
            uint64_t limit_bytes);

  void Enqueue(Write write);
  void WriteUntilClosed();

  const uint64_t limit_bytes_;

  absl::Mutex reader_mutex_;
  const std::unique_ptr<Database> reader_ ABSL_PT_GUARDED_BY(reader_mutex_);
  const std::unique_ptr<Database> writer_;  // Only `thread_` uses it.

  absl::Mutex mutex_;
  std::vector<Write> waiting_ ABSL_GUARDED_BY(mutex_);
  uint64_t waiting_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;

  std::jthread thread_;
};

}  // namespace dagd
