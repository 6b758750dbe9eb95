// Shares the worker processes between jobs.
//
// Threading: each call has a gRPC thread, which waits here for one worker, in order of arrival, and
// then drives it. A large job also borrows workers that nobody is waiting for, drives each from a
// thread of its own, and gives them back as soon as somebody is. Only the holder of a lease touches
// its worker. The compiler runs only in workers, each of which has a single thread.
//
// The engine has a scheduler for each Urgency, so an editor's job never waits for a batch job, nor
// for a worker that is still freeing a batch job's module.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "proto/dagd.pb.h"
#include "server/worker_process.h"

namespace dagd {

class Scheduler {
  struct GiveBack {
    void operator()(WorkerProcess* worker) const;
    Scheduler* scheduler;
  };

 public:
  using Lease = std::unique_ptr<WorkerProcess, GiveBack>;

  // Workers start when they are first needed, and stay.
  Scheduler(uint32_t max_workers, uint64_t worker_memory)
      : max_workers_(max_workers), worker_memory_(worker_memory) {}

  absl::StatusOr<Lease> Acquire(const Interruption& interruption);

  // A worker that no other job wants, or null.
  Lease Borrow();

  bool HasWaiters() const;
  // Adds to what other schedulers have filled in.
  void FillStats(v1::Stats& stats) const;

 private:
  absl::StatusOr<Lease> TakeWorker() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void KeepIfAlive(std::unique_ptr<WorkerProcess> worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const uint32_t max_workers_;
  const uint64_t worker_memory_;

  mutable absl::Mutex mutex_;
  // The last one has the warmest memory.
  std::vector<std::unique_ptr<WorkerProcess>> idle_ ABSL_GUARDED_BY(mutex_);
  std::set<pid_t> busy_ ABSL_GUARDED_BY(mutex_);
  std::set<uint64_t> waiting_tickets_ ABSL_GUARDED_BY(mutex_);
  uint64_t next_ticket_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t workers_lost_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dagd
