// dagd's command line.
#pragma once

#include <cstdint>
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
  std::string cache_folder;  // Empty: cache in memory only.
  uint64_t disk_cache_bytes = uint64_t{4} << 30;
  EngineConfig engine;
};

extern const std::string_view kDaemonUsage;

absl::StatusOr<DaemonFlags> ParseDaemonFlags(int argc, char** argv);

}  // namespace dagd
