// Cache entries that outlive the daemon, in an SQLite database.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/stored_entry.h"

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

  DiskCache(std::unique_ptr<Database> reader, std::unique_ptr<Database> writer,
            uint64_t limit_bytes);

  void WriteUntilClosed();

  const uint64_t limit_bytes_;

  absl::Mutex reader_mutex_;
  const std::unique_ptr<Database> reader_ ABSL_PT_GUARDED_BY(reader_mutex_);
  const std::unique_ptr<Database> writer_;  // Only `thread_` uses it.

  WriteQueue writes_;  // One without a value only marks its entry as used.
  std::jthread thread_;
};

}  // namespace dagd
