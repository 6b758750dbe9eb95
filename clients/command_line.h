// dagc's command line. Each command and its options are one table, from which come the parser,
// --help and, through that, the manual page and shell completion.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "proto/dagd.pb.h"

namespace dagd {

class Client;
struct Command;

struct CommandLine {
  const Command* command = nullptr;
  std::vector<std::string> operands;
  std::string server;  // Empty: this user's own daemon.
  bool json = false;

  std::string input = "-";  // The first operand.
  std::string output;       // "-" for standard output; empty if it was not given.
  std::string output_folder;
  uint32_t parallel = 0;  // 0: the default.
  std::string function;
  v1::Options options;
  v1::Execution execution;
  bool time_stages = false;

  std::string stage;
  std::string format;
  std::string diff;
  std::vector<std::string> values;
  std::vector<uint32_t> nodes;
  bool explain = false;

  bool fall_back = false;
  std::string fallback_log;
  bool clear = false;
  bool watch = false;
  std::string clang;
};

struct Option {
  const char* name;
  absl::string_view value;  // Its form in --help, as "FILE" or "asm|obj"; empty for a switch.
  absl::string_view help;
  // An error's message says what the option takes.
  absl::Status (*parse)(absl::string_view value, CommandLine& line);
  const char* variable = nullptr;  // The environment variable that gives the default.
};

using OptionGroup = std::span<const Option>;

enum class Operands : uint8_t { kNone, kFile, kFiles, kProgramAndArguments };

struct Command {
  absl::string_view name;
  Operands operands;
  absl::string_view help;
  std::array<const OptionGroup*, 8> options;            // Those that it takes; the rest are null.
  int (*run)(Client& client, const CommandLine& line);  // Returns the exit status.
};

absl::StatusOr<CommandLine> ParseCommandLine(int argc, char** argv);

}  // namespace dagd
