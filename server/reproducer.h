// Jobs that met an internal fault, saved so that they can be run again.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "server/job.h"

namespace dagd {

// Writes a folder in `parent` that only this user can read, unless there are too many. Thread-safe.
void SaveReproducer(const std::string& parent, const Job& job, const absl::Status& fault);

// Runs the job in such a folder, without caches, and returns how it ended.
absl::Status Reproduce(const std::string& folder, Scheduler& scheduler);

}  // namespace dagd
