#include "server/remote_cache.h"

#include <utility>

#include "absl/time/clock.h"
#include "proto/dagd.pb.h"
#include "server/log.h"

namespace dagd {
namespace {

constexpr size_t kConnections = 8;
constexpr size_t kMaxEntryBytes = size_t{128} << 20;
constexpr absl::Duration kConnectTimeout = absl::Seconds(2);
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
  mutex_.AwaitWithTimeout(absl::Condition(&has_tried), kConnectTimeout);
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
  const absl::MutexLock lock(&mutex_);
  stats.set_remote_cache_connected(state_ == State::kUp);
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
    if (is_current) Fail(replies.status());
    return {};
  }
  if (is_current) idle_.push_back(std::move(connection));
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
  next_attempt_ = absl::Now() + kCheckPeriod;
  if (std::exchange(state_, State::kDown) != State::kDown) {
    Log(LogLevel::kWarning, "remote_cache_down", {{"message", std::string(status.message())}});
  }
}

bool RemoteCache::ConnectIfDue() {
  if (const absl::MutexLock lock(&mutex_); state_ == State::kUp || absl::Now() < next_attempt_) {
    return state_ == State::kUp;
  }
  std::deque<std::unique_ptr<RedisConnection>> connections;
  while (connections.size() < kConnections) {
    auto connection = RedisConnection::Open(endpoint_, kConnectTimeout);
    if (!connection.ok()) {
      const absl::MutexLock lock(&mutex_);
      Fail(connection.status());
      return false;
    }
    connections.push_back(*std::move(connection));
  }
  Log(LogLevel::kInfo, "remote_cache_up");
  const absl::MutexLock lock(&mutex_);
  idle_ = std::move(connections);
  state_ = State::kUp;
  ++epoch_;
  return true;
}

void RemoteCache::Write(std::span<const WriteQueue::Write> writes) {
  // Small pipelines leave the server time for look-ups.
  constexpr size_t kMaxPipeline = 256;
  while (!writes.empty() && ConnectIfDue()) {
    std::deque<std::string> words;
    std::vector<RedisConnection::Command> commands;
    for (; !writes.empty() && commands.size() < kMaxPipeline; writes = writes.subspan(1)) {
      const auto& [key, value] = writes.front();
      commands.push_back({"SET", words.emplace_back(RedisKey(key)),
                          words.emplace_back(Seal(key, *value)), "EX", kSecondsToLive});
    }
    if (Run(commands).empty()) break;  // These are dropped, in case they are the cause.
  }
  for (const WriteQueue::Write& write : writes) writes_.Add(write);
}

void RemoteCache::WorkUntilClosed() {
  const RedisConnection::Command ping = {"PING"};
  ConnectIfDue();
  while (const auto writes = writes_.Take(kCheckPeriod)) {
    if (writes->empty()) Run({&ping, 1});
    ConnectIfDue();
    Write(*writes);
  }
}

}  // namespace dagd
