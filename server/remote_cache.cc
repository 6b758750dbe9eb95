#include "server/remote_cache.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "proto/dagd.pb.h"
#include "server/log.h"

namespace dagd {
namespace {

constexpr size_t kConnections = 8;
constexpr size_t kMaxEntryBytes = size_t{128} << 20;
constexpr int kMaxTimeoutsInARow = 3;
constexpr absl::Duration kStartTimeout = absl::Seconds(2);
constexpr absl::Duration kConnectTimeout = absl::Seconds(5);
constexpr absl::Duration kCheckPeriod = absl::Seconds(1);
constexpr char kSecondsToLive[] = "1209600";  // Two weeks, so that older builds' entries go.

std::string RedisKey(const Digest& key) { return "dagd:" + ToHex(key); }

}  // namespace

RemoteCache::RemoteCache(RedisEndpoint endpoint, absl::Duration timeout)
    : endpoint_(std::move(endpoint)), timeout_(timeout), thread_([this] { WorkUntilClosed(); }) {
  const auto has_tried = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return state_ != State::kStarting;
  };
  const absl::MutexLock lock(&mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&has_tried), kStartTimeout);
}

RemoteCache::~RemoteCache() { writes_.Close(); }

std::vector<Blob> RemoteCache::FindAll(std::span<const Digest> keys) {
  std::vector<std::string> words = {"MGET"};
  for (const Digest& key : keys) words.push_back(RedisKey(key));
  const RedisConnection::Command command(words.begin(), words.end());
  std::vector<RedisReply> replies = Run({&command, 1});
  std::vector<Blob> values(keys.size());
  if (replies.empty() || replies.front().items.size() != keys.size()) return values;
  for (size_t i = 0; std::string& sealed : replies.front().items) {
    const bool is_absent = sealed.empty();
    values[i] = Unseal(keys[i], std::move(sealed));
    ++(values[i++] != nullptr ? hits_ : is_absent ? misses_ : errors_);
  }
  return values;
}

void RemoteCache::Insert(const Digest& key, Blob value) {
  if (value->size() <= kMaxEntryBytes) writes_.Add({key, std::move(value)});
}

void RemoteCache::FillStats(v1::Stats& stats) const {
  stats.set_remote_cache_hits(hits_);
  stats.set_remote_cache_misses(misses_);
  stats.set_remote_cache_errors(errors_);
  stats.set_remote_cache_connected(IsUp());
}

bool RemoteCache::IsUp() const {
  const absl::MutexLock lock(&mutex_);
  return state_ == State::kUp;
}

std::vector<RedisReply> RemoteCache::Run(std::span<const RedisConnection::Command> commands) {
  const auto need_not_wait = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return state_ != State::kUp || !idle_.empty();
  };
  std::unique_ptr<RedisConnection> connection;
  uint32_t epoch = 0;
  {
    const absl::MutexLock lock(&mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(&need_not_wait), timeout_);
    if (idle_.empty()) return {};
    connection = std::move(idle_.front());
    idle_.pop_front();
    epoch = epoch_;
  }
  auto replies = connection->Run(commands, timeout_);
  const absl::MutexLock lock(&mutex_);
  const bool is_current = state_ == State::kUp && epoch == epoch_;
  if (!replies.ok()) {
    if (!is_current) return {};
    // One late answer may come from a busy machine, where reconnecting all would make it busier.
    if (absl::IsDeadlineExceeded(replies.status()) && ++timeouts_in_a_row_ < kMaxTimeoutsInARow &&
        --connections_ != 0) {
      ++errors_;
    } else {
      Fail(replies.status());
    }
    return {};
  }
  if (is_current) {
    idle_.push_back(std::move(connection));
    timeouts_in_a_row_ = 0;
  }
  // A server that is full or read-only refuses writes, but still has hits to give.
  for (const RedisReply& reply : *replies) {
    if (reply.error.empty()) continue;
    ++errors_;
    if (std::exchange(last_refusal_, reply.error) != reply.error) {
      Log(LogLevel::kWarning, "remote_cache_refused", {{"message", reply.error}});
    }
  }
  return *std::move(replies);
}

void RemoteCache::Fail(const absl::Status& status) {
  ++errors_;
  idle_.clear();
  connections_ = 0;
  timeouts_in_a_row_ = 0;
  next_attempt_ = absl::Now() + kCheckPeriod;
  if (std::exchange(state_, State::kDown) != State::kDown) {
    Log(LogLevel::kWarning, "remote_cache_down", {{"message", std::string(status.message())}});
  }
}

bool RemoteCache::AddConnectionIfDue() {
  if (const absl::MutexLock lock(&mutex_);
      connections_ == kConnections || absl::Now() < next_attempt_) {
    return false;
  }
  auto connection = RedisConnection::Open(endpoint_, kConnectTimeout);
  const absl::MutexLock lock(&mutex_);
  if (!connection.ok()) {
    next_attempt_ = absl::Now() + kCheckPeriod;
    if (state_ != State::kUp) Fail(connection.status());
    return false;
  }
  idle_.push_back(*std::move(connection));
  ++connections_;
  if (std::exchange(state_, State::kUp) != State::kUp) {
    ++epoch_;
    Log(LogLevel::kInfo, "remote_cache_up");
  }
  return true;
}

void RemoteCache::Write(std::span<const WriteQueue::Write> writes) {
  constexpr size_t kMaxPipeline = 256;                 // It leaves the server time for look-ups.
  constexpr size_t kMaxResentBytes = size_t{1} << 20;  // A larger entry may be the fault's cause.
  while (!writes.empty() && IsUp()) {
    const auto pipeline = writes.first(std::min(writes.size(), kMaxPipeline));
    writes = writes.subspan(pipeline.size());
    std::deque<std::string> words;
    std::vector<RedisConnection::Command> commands;
    for (const auto& [key, value] : pipeline) {
      commands.push_back({"SET", words.emplace_back(RedisKey(key)),
                          words.emplace_back(Seal(key, *value)), "EX", kSecondsToLive});
    }
    if (!Run(commands).empty()) continue;
    for (const WriteQueue::Write& write : pipeline) {
      if (write.value->size() <= kMaxResentBytes) writes_.Add(write);
    }
  }
  for (const WriteQueue::Write& write : writes) writes_.Add(write);
}

void RemoteCache::WorkUntilClosed() {
  const RedisConnection::Command ping = {"PING"};
  while (true) {
    while (AddConnectionIfDue()) {
    }
    const auto writes = writes_.Take(kCheckPeriod);
    if (!writes) return;
    if (writes->empty()) Run({&ping, 1});
    Write(*writes);
  }
}

}  // namespace dagd
