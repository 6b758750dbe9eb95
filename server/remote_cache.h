// Cache entries that replicas share, in Redis or Valkey.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/redis.h"
#include "server/stored_entry.h"

namespace dagd {

namespace v1 {
class Stats;
}  // namespace v1

// Any fault is a miss or a lost entry. After a broken connection or a few timeouts in a row, every
// look-up misses at once until a thread of the cache's own has connected again, so that no request
// waits for a name server or a handshake. Thread-safe.
class RemoteCache {
 public:
  // Waits a moment for the first connection, so that a new replica's first requests can hit.
  RemoteCache(RedisEndpoint endpoint, absl::Duration timeout);

  // Writes what is still waiting.
  ~RemoteCache();

  // One round trip. Null for each miss.
  std::vector<Blob> FindAll(std::span<const Digest> keys);

  // Returns at once.
  void Insert(const Digest& key, Blob value);

  // Changes after each outage: whatever was inserted before may be gone.
  uint32_t epoch() const { return epoch_; }

  void FillStats(v1::Stats& stats) const;

 private:
  enum class State : uint8_t { kStarting, kUp, kDown };

  // Empty after a fault.
  std::vector<RedisReply> Run(std::span<const RedisConnection::Command> commands);
  void Fail(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool AddConnectionIfDue();
  bool IsUp() const;
  void Write(std::span<const WriteQueue::Write> writes);
  void WorkUntilClosed();

  const RedisEndpoint endpoint_;
  const absl::Duration timeout_;
  WriteQueue writes_;
  std::atomic<uint32_t> epoch_ = 0;
  std::atomic<uint64_t> hits_ = 0;
  std::atomic<uint64_t> misses_ = 0;
  std::atomic<uint64_t> errors_ = 0;

  mutable absl::Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_) = State::kStarting;
  absl::Time next_attempt_ ABSL_GUARDED_BY(mutex_);
  // Used in turn, so that none stays idle for long enough to be closed.
  std::deque<std::unique_ptr<RedisConnection>> idle_ ABSL_GUARDED_BY(mutex_);
  size_t connections_ ABSL_GUARDED_BY(mutex_) = 0;  // Idle or in use.
  int timeouts_in_a_row_ ABSL_GUARDED_BY(mutex_) = 0;
  std::string last_refusal_ ABSL_GUARDED_BY(mutex_);

  std::jthread thread_;
};

}  // namespace dagd
