// One request's work, and how workers do it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/cache.h"
#include "server/digest.h"
#include "server/scheduler.h"
#include "server/worker.pb.h"

namespace dagd {

struct Job {
  std::string_view ir;
  worker::Task task;
  std::string function;  // Empty: all of them.
  // If set, only the functions at these positions in the module, in ascending order.
  std::optional<std::vector<uint32_t>> indices;
  bool wants_output = true;  // Else the file is assembled only to find faults.
  uint32_t max_workers = 1;
  Cache* cache = nullptr;    // Null: read and write none.
  bool checks_hits = false;  // Compiles them again, and fails unless the result is the same.
  Digest task_key{};         // Of the build and the task; part of each cache key.
  absl::Duration time_limit = absl::InfiniteDuration();  // From when the first worker is free.
  Interruption interruption;                             // Called from several threads.
};

struct Outcome {
  worker::Answer answer;
  v1::Summary summary;
};

bool IsBitcode(std::string_view ir);

// The error for a hit that a check has found wrong. `function` is empty for a whole answer.
absl::Status WrongHit(std::string function);

// Shares the job's functions out between workers, less those that the cache holds. The answer
// does not depend on how they were shared out.
absl::StatusOr<Outcome> RunJob(const Job& job, Scheduler& scheduler);

}  // namespace dagd
