// dagd's command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/engine.h"
#include "server/gate.h"
#include "server/listener.h"
#include "server/redis.h"

namespace dagd {

struct DaemonFlags {
  bool help = false;
  bool version = false;
  std::string reproduce;  // A reproducer's folder.

  ListenerConfig listener;  // With no address: where dagc looks by default.
  std::string token_file;
  std::string monitor_address;
  absl::Duration idle_timeout = absl::InfiniteDuration();
  std::optional<absl::Duration> drain_notice;
  GateConfig gate;
  EngineConfig engine;

  std::string cache_folder;  // Empty: no disk cache.
  uint64_t disk_cache_bytes = uint64_t{4} << 30;
  std::optional<RedisEndpoint> remote_cache;
  std::string remote_cache_ca_file;
  std::string remote_cache_password_file;
  absl::Duration remote_cache_timeout = absl::Milliseconds(500);
};

std::string DaemonUsage();

absl::StatusOr<DaemonFlags> ParseDaemonFlags(int argc, char** argv);

}  // namespace dagd
