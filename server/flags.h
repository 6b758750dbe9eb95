// dagd's command line.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/engine.h"

namespace dagd {

struct DaemonFlags {
  bool help = false;
  std::string socket_path;  // Empty: where dagc looks by default.
  absl::Duration idle_timeout = absl::InfiniteDuration();
  EngineConfig engine;
};

extern const std::string_view kDaemonUsage;

absl::StatusOr<DaemonFlags> ParseDaemonFlags(int argc, char** argv);

}  // namespace dagd
