#include "server/stored_entry.h"

#include <utility>

namespace dagd {
namespace {

constexpr uint64_t kMaxWaitingBytes = uint64_t{64} << 20;

// Writing waits this long, to gather a job's entries and to stay out of the way of its reply.
constexpr absl::Duration kWriteDelay = absl::Milliseconds(100);

Digest SealOf(const Digest& key, std::string_view value) { return DigestOf({BytesOf(key), value}); }

}  // namespace

std::string Seal(const Digest& key, std::string_view value) {
  return std::string(value).append(BytesOf(SealOf(key, value)));
}

Blob Unseal(const Digest& key, std::string sealed) {
  if (sealed.size() < sizeof(Digest)) return nullptr;
  const size_t size = sealed.size() - sizeof(Digest);
  if (!sealed.ends_with(BytesOf(SealOf(key, {sealed.data(), size})))) return nullptr;
  sealed.resize(size);
  return MakeBlob(std::move(sealed));
}

void WriteQueue::Add(Write write) {
  const absl::MutexLock lock(&mutex_);
  if (closed_ || waiting_bytes_ > kMaxWaitingBytes) return;
  waiting_bytes_ += sizeof write + (write.value != nullptr ? write.value->size() : 0);
  waiting_.push_back(std::move(write));
}

void WriteQueue::Close() {
  const absl::MutexLock lock(&mutex_);
  closed_ = true;
}

std::optional<std::vector<WriteQueue::Write>> WriteQueue::Take(absl::Duration timeout) {
  const auto has_news = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return closed_ || !waiting_.empty();
  };
  const absl::MutexLock lock(&mutex_);
  if (mutex_.AwaitWithTimeout(absl::Condition(&has_news), timeout)) {
    mutex_.AwaitWithTimeout(absl::Condition(&closed_), kWriteDelay);
  }
  if (closed_ && waiting_.empty()) return std::nullopt;
  waiting_bytes_ = 0;
  return std::exchange(waiting_, {});
}

}  // namespace dagd
