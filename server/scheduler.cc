#include "server/scheduler.h"

#include <utility>

namespace dagd {
namespace {

constexpr absl::Duration kInterruptionPeriod = absl::Milliseconds(100);

}  // namespace

absl::StatusOr<Scheduler::Lease> Scheduler::Acquire(const Interruption& interruption) {
  const absl::MutexLock lock(&mutex_);
  const uint64_t ticket = next_ticket_++;
  waiting_tickets_.insert(ticket);
  const auto is_our_turn = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return *waiting_tickets_.begin() == ticket && busy_.size() < max_workers_;
  };
  absl::Status status;
  while (status.ok() &&
         !mutex_.AwaitWithTimeout(absl::Condition(&is_our_turn), kInterruptionPeriod)) {
    mutex_.Unlock();
    status = interruption();
    mutex_.Lock();
  }
  waiting_tickets_.erase(ticket);
  if (!status.ok()) return status;
  return TakeWorker();
}

Scheduler::Lease Scheduler::Borrow() {
  const absl::MutexLock lock(&mutex_);
  if (!waiting_tickets_.empty() || busy_.size() >= max_workers_) return nullptr;
  return TakeWorker().value_or(nullptr);
}

bool Scheduler::HasWaiters() const {
  const absl::MutexLock lock(&mutex_);
  return !waiting_tickets_.empty();
}

void Scheduler::FillStats(v1::Stats& stats) const {
  const absl::MutexLock lock(&mutex_);
  for (const pid_t pid : busy_) stats.add_worker_pids(pid);
  for (const auto& worker : idle_) stats.add_worker_pids(worker->pid());
  stats.set_workers_busy(stats.workers_busy() + busy_.size());
  stats.set_workers_lost(stats.workers_lost() + workers_lost_);
}

absl::StatusOr<Scheduler::Lease> Scheduler::TakeWorker() {
  for (auto& worker : std::exchange(idle_, {})) KeepIfAlive(std::move(worker));
  if (idle_.empty()) {
    auto started = WorkerProcess::Start(worker_memory_);
    if (!started.ok()) return started.status();
    idle_.push_back(*std::move(started));
  }
  Lease lease(idle_.back().release(), GiveBack{this});
  idle_.pop_back();
  busy_.insert(lease->pid());
  return lease;
}

void Scheduler::KeepIfAlive(std::unique_ptr<WorkerProcess> worker) {
  if (worker->IsAlive()) {
    idle_.push_back(std::move(worker));
  } else {
    ++workers_lost_;
  }
}

void Scheduler::GiveBack::operator()(WorkerProcess* worker) const {
  worker->CloseModule();
  const absl::MutexLock lock(&scheduler->mutex_);
  scheduler->busy_.erase(worker->pid());
  scheduler->KeepIfAlive(std::unique_ptr<WorkerProcess>(worker));
}

}  // namespace dagd
