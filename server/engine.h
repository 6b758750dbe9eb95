// The daemon as a plain C++ API, which knows nothing of gRPC.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "proto/dagd.pb.h"
#include "server/cache.h"
#include "server/flights.h"
#include "server/job.h"
#include "server/scheduler.h"

namespace dagd {

struct EngineConfig {
  uint32_t jobs = 1;
  uint64_t cache_bytes = uint64_t{512} << 20;
  uint64_t worker_memory = uint64_t{8} << 30;  // 0: no limit.
  absl::Duration time_limit = absl::Minutes(10);
  bool checks_hits = false;
  std::string reproducer_folder;  // Empty: save none.
};

// Each has workers of its own.
enum class Urgency : uint8_t {
  kBatch,
  kInteractive,  // Somebody is looking at the screen.
  kBackground,   // Looks for the faults of a whole document.
};

// Thread-safe. Each call blocks until its job is done or `interruption` returns an error.
class Engine {
 public:
  Engine(const EngineConfig& config, CacheStores stores);

  // Each entry's result is a serialized v1::FunctionDag.
  absl::StatusOr<Outcome> Run(const v1::BuildRequest& request, const Interruption& interruption);
  absl::StatusOr<Outcome> Run(const v1::LegalizeRequest& request, const Interruption& interruption);
  // Each entry's result is a serialized v1::FunctionFacts.
  absl::StatusOr<Outcome> Run(const v1::KnownBitsRequest& request,
                              const Interruption& interruption);
  // Each entry's result is a serialized v1::FunctionPreview.
  absl::StatusOr<Outcome> Run(const v1::PreviewRequest& request, const Interruption& interruption);
  // The answer's output is the file.
  absl::StatusOr<Outcome> Run(const v1::EmitRequest& request, const Interruption& interruption);

  // For a document: the job's IR is not kept, so no other client can reach it by its digest. The
  // engine fills in the job's cache and limits.
  absl::StatusOr<Outcome> Run(Job job, Urgency urgency);

  // Starts a worker for interactive jobs, unless one is there.
  void WarmUp() { interactive_.Borrow(); }

  // Takes more of the memory budget for documents, or gives some back. False, and no change, if
  // they would have over three quarters of it.
  bool Reserve(int64_t more_bytes);
  uint64_t memory_limit() const { return config_.cache_bytes; }

  v1::Stats GetStats() const;

  // Zero while a job runs or a document is open.
  absl::Duration IdleTime() const;

 private:
  template <typename Request>
  absl::StatusOr<Outcome> RunCounted(const Request& request, absl::StatusOr<worker::Task> task,
                                     const Interruption& interruption);
  absl::StatusOr<Outcome> RunOnModule(const v1::Module& module, Job job);
  absl::StatusOr<Outcome> FindAnswer(const Digest& module_digest, Job& job);
  Digest TaskKey(const worker::Task& task) const;
  absl::StatusOr<Outcome> RunUnlessCached(const Digest& module_digest, Job job,
                                          Scheduler& scheduler);
  absl::StatusOr<Outcome> Compile(const Job& job, Scheduler& scheduler) const;
  void Count(absl::StatusOr<Outcome>& outcome) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const EngineConfig config_;
  const std::string build_id_;
  Cache cache_;
  Flights flights_;
  Scheduler scheduler_;
  Scheduler interactive_;
  Scheduler background_;

  mutable absl::Mutex mutex_;
  v1::Stats counters_ ABSL_GUARDED_BY(mutex_);
  uint32_t running_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t document_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Time last_finish_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dagd
