// dagc's command line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/dagd.pb.h"

namespace dagd {

enum class Command : uint8_t { kEmit, kBuild, kLegalize, kKnownBits, kStats, kStop, kHelp };

struct CommandLine {
  Command command = Command::kHelp;
  std::string server;  // Empty: this user's own daemon.
  bool json = false;

  std::string input = "-";
  std::string output;  // "-" for standard output.
  std::string function;
  v1::Options options;
  v1::Execution execution;
  bool time_stages = false;

  std::string stage;
  std::vector<std::string> values;
  std::vector<uint32_t> nodes;
  bool explain = false;
};

extern const std::string_view kClientUsage;

absl::StatusOr<CommandLine> ParseCommandLine(int argc, char** argv);

}  // namespace dagd
