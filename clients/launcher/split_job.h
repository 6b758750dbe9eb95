// Divides a job of `clang -cc1` between clang, which optimizes, and the daemon, which emits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clients/launcher/plan.h"
#include "proto/dagd.pb.h"

namespace dagd {

struct SplitJob {
  Arguments front_end;  // Writes IR, once "-o PATH" is added.
  v1::Options options;
  std::string source;
  std::string output;
  std::string stack_usage_file;
  std::vector<std::string> refused;        // The flags that neither side would honour.
  std::vector<std::string> warning_flags;  // In order.
};

// Nothing for a job that generates no machine code.
std::optional<SplitJob> Split(const Arguments& job);

enum class Severity : uint8_t { kIgnored, kWarning, kError };

// What the job's flags make of a v1::Warning of this kind.
Severity SeverityOf(const SplitJob& job, const std::string& kind);

}  // namespace dagd
