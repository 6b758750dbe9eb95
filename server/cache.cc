#include "server/cache.h"

namespace dagd {
namespace {

uint64_t CostOf(const Blob& value) {
  constexpr uint64_t kBookkeepingBytes = 200;  // List node, table slot and the blob's header.
  return value->capacity() + kBookkeepingBytes;
}

}  // namespace

Blob Cache::Find(const Digest& key) {
  Blob value = FindInMemory(key);
  if (value != nullptr || disk_ == nullptr) return value;
  value = disk_->Find(key);
  if (value != nullptr) InsertInMemory(key, value);
  return value;
}

Blob Cache::FindInMemory(const Digest& key) {
  const absl::MutexLock lock(&mutex_);
  return Touch(key);
}

void Cache::Insert(const Digest& key, Blob value) {
  if (disk_ != nullptr) disk_->Insert(key, value);
  InsertInMemory(key, std::move(value));
}

void Cache::InsertInMemory(const Digest& key, Blob value) {
  const absl::MutexLock lock(&mutex_);
  if (CostOf(value) > limit_bytes_ || Touch(key) != nullptr) return;
  bytes_ += CostOf(value);
  entries_[key] = oldest_first_.insert(oldest_first_.end(), {key, std::move(value)});
  while (bytes_ > limit_bytes_) {
    bytes_ -= CostOf(oldest_first_.front().value);
    entries_.erase(oldest_first_.front().key);
    oldest_first_.pop_front();
    ++evictions_;
  }
}

void Cache::FillStats(v1::Stats& stats) const {
  const absl::MutexLock lock(&mutex_);
  stats.set_cache_entries(entries_.size());
  stats.set_cache_bytes(bytes_);
  stats.set_cache_limit_bytes(limit_bytes_);
  stats.set_cache_evictions(evictions_);
}

Blob Cache::Touch(const Digest& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  oldest_first_.splice(oldest_first_.end(), oldest_first_, found->second);
  return found->second->value;
}

}  // namespace dagd
