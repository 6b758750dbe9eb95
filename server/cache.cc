#include "server/cache.h"

namespace dagd {
namespace {

uint64_t CostOf(const Blob& value) {
  constexpr uint64_t kBookkeepingBytes = 200;  // List node, table slot and the blob's header.
  return value->capacity() + kBookkeepingBytes;
}

}  // namespace

Blob Cache::FindInMemory(const Digest& key) {
  const absl::MutexLock lock(&mutex_);
  const Entry* entry = Touch(key);
  return entry != nullptr ? entry->value : nullptr;
}

std::vector<Blob> Cache::FindAll(std::span<const Digest> keys) {
  const auto& [disk, remote] = stores_;
  const uint32_t epoch = remote != nullptr ? remote->epoch() : 0;
  std::vector<Blob> values(keys.size());
  std::vector<Digest> missing;
  for (size_t i = 0; i < keys.size(); ++i) {
    bool remote_may_lack_it = true;
    if (const absl::MutexLock lock(&mutex_); Entry* entry = Touch(keys[i])) {
      values[i] = entry->value;
      remote_may_lack_it = std::exchange(entry->remote_epoch, epoch) != epoch;
    }
    if (values[i] == nullptr && disk != nullptr) {
      values[i] = disk->Find(keys[i]);
      if (values[i] != nullptr) Remember({keys[i], values[i], epoch});
    }
    if (remote == nullptr) continue;
    if (values[i] == nullptr) {
      missing.push_back(keys[i]);
    } else if (remote_may_lack_it) {
      remote->Insert(keys[i], values[i]);  // So warm replicas refill a Redis that came back empty.
    }
  }
  if (missing.empty()) return values;
  std::vector<Blob> found = remote->FindAll(missing);
  for (size_t i = 0, next = 0; i < keys.size(); ++i) {
    if (values[i] != nullptr) continue;
    values[i] = std::move(found[next++]);
    if (values[i] == nullptr) continue;
    if (disk != nullptr) disk->Insert(keys[i], values[i]);
    Remember({keys[i], values[i], epoch});
  }
  return values;
}

void Cache::Insert(const Digest& key, Blob value) {
  const auto& [disk, remote] = stores_;
  const uint32_t epoch = remote != nullptr ? remote->epoch() : 0;
  if (disk != nullptr) disk->Insert(key, value);
  if (remote != nullptr) remote->Insert(key, value);
  Remember({key, std::move(value), epoch});
}

void Cache::InsertInMemory(const Digest& key, Blob value) { Remember({key, std::move(value)}); }

void Cache::Remember(Entry entry) {
  const absl::MutexLock lock(&mutex_);
  if (reserved_bytes_ + CostOf(entry.value) > limit_bytes_ || Touch(entry.key) != nullptr) return;
  bytes_ += CostOf(entry.value);
  const auto position = oldest_first_.insert(oldest_first_.end(), std::move(entry));
  entries_[position->key] = position;
  Evict();
}

void Cache::Reserve(uint64_t bytes) {
  const absl::MutexLock lock(&mutex_);
  reserved_bytes_ = bytes;
  Evict();
}

void Cache::Evict() {
  while (!oldest_first_.empty() && reserved_bytes_ + bytes_ > limit_bytes_) {
    bytes_ -= CostOf(oldest_first_.front().value);
    entries_.erase(oldest_first_.front().key);
    oldest_first_.pop_front();
    ++evictions_;
  }
}

void Cache::FillStats(v1::Stats& stats) const {
  if (stores_.remote != nullptr) stores_.remote->FillStats(stats);
  const absl::MutexLock lock(&mutex_);
  stats.set_cache_entries(entries_.size());
  stats.set_cache_bytes(reserved_bytes_ + bytes_);
  stats.set_cache_limit_bytes(limit_bytes_);
  stats.set_cache_evictions(evictions_);
}

Cache::Entry* Cache::Touch(const Digest& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  oldest_first_.splice(oldest_first_.end(), oldest_first_, found->second);
  return &*found->second;
}

}  // namespace dagd
