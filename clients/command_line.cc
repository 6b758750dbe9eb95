#include "clients/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/commands.h"
#include "clients/options.h"

namespace dagd {
namespace {

using Value = absl::string_view;

const Command* FindCommand(Value name) {
  const auto* found = std::ranges::find(kCommands, name, &Command::name);
  return found == kCommands.end() ? nullptr : *found;
}

std::vector<const Option*> OptionsOf(const Command& command) {
  std::vector<const Option*> options;
  for (const OptionGroup* group : command.options) {
    if (group == nullptr) break;
    for (const Option& option : *group) options.push_back(&option);
  }
  return options;
}

constexpr int kLongOption = 256;

// The options of all commands, since they may come before the command's name.
std::vector<option> GetoptTable() {
  std::vector<option> table = {{"help", no_argument, nullptr, 'h'},
                               {"version", no_argument, nullptr, 'V'}};
  for (const OptionGroup* group : AllOptionGroups()) {
    for (const Option& entry : *group) {
      table.push_back({entry.name, entry.value.empty() ? optional_argument : required_argument,
                       nullptr, kLongOption + static_cast<int>(table.size())});
    }
  }
  table.push_back({});
  return table;
}

struct SplitLine {
  const Command* instead = nullptr;  // What --help or --version asks for.
  std::vector<std::pair<Value, Value>> options;
  std::vector<std::string> words;
};

bool EndsWithProgram(const std::vector<std::string>& words) {
  const Command* command = words.size() == 2 ? FindCommand(words[0]) : nullptr;
  return command != nullptr && command->operands == Operands::kProgramAndArguments;
}

bool IsCalledLlc(Value program) {
  program.remove_prefix(program.rfind('/') + 1);
  return program == "llc" || absl::StartsWith(program, "llc-");
}

// Like llc, takes long options after one dash or two.
absl::StatusOr<SplitLine> SplitArguments(int argc, char** argv) {
  constexpr int kWord = 1;
  const std::vector<option> table = GetoptTable();
  SplitLine arguments;
  if (argc > 0 && IsCalledLlc(argv[0])) arguments.words.emplace_back(kEmitCommand.name);
  opterr = 0;
  while (!EndsWithProgram(arguments.words)) {
    const int at = optind;
    const int code = getopt_long_only(argc, argv, "-:O:", table.data(), nullptr);
    if (code == -1) break;
    const Value value = absl::NullSafeStringView(optarg);
    if (code == kWord) {
      arguments.words.emplace_back(value);
    } else if (code == 'h' || code == 'V') {
      arguments.instead = code == 'h' ? &kHelpCommand : &kVersionCommand;
    } else if (code == 'O') {
      arguments.options.emplace_back("O", value);
    } else if (code >= kLongOption) {
      arguments.options.emplace_back(table[code - kLongOption].name, value);
    } else {
      return absl::InvalidArgumentError(code == ':' ? absl::StrCat(argv[at], " needs a value")
                                                    : absl::StrCat("unknown option ", argv[at]));
    }
  }
  arguments.words.insert(arguments.words.end(), argv + std::min(optind, argc), argv + argc);
  return arguments;
}

absl::Status CheckOperands(const CommandLine& line) {
  const Operands form = line.command->operands;
  const size_t most = form == Operands::kFile ? 1 : 0;
  if (form == Operands::kProgramAndArguments && line.operands.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(line.command->name, " needs a compiler"));
  }
  if ((form == Operands::kNone || form == Operands::kFile) && line.operands.size() > most) {
    return absl::InvalidArgumentError("unexpected argument " + line.operands[most]);
  }
  return absl::OkStatus();
}

absl::Status Apply(const Option& option, Value spelling, Value value, CommandLine& line) {
  absl::Status status = option.parse(value, line);
  if (status.ok()) return status;
  return absl::InvalidArgumentError(absl::StrCat(spelling, " takes ", status.message()));
}

absl::Status ApplyOptions(const SplitLine& arguments, CommandLine& line) {
  const std::vector<const Option*> options = OptionsOf(*line.command);
  for (const Option* option : options) {
    const char* value = option->variable != nullptr ? std::getenv(option->variable) : nullptr;
    if (value == nullptr || value[0] == '\0') continue;
    if (auto status = Apply(*option, option->variable, value, line); !status.ok()) return status;
  }
  for (const auto& [name, value] : arguments.options) {
    const std::string spelling = SpellingOf(name);
    const auto found = std::ranges::find(options, name, &Option::name);
    if (found == options.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat(line.command->name, " does not take ", spelling));
    }
    if (auto status = Apply(**found, spelling, value, line); !status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(int argc, char** argv) {
  const auto arguments = SplitArguments(argc, argv);
  if (!arguments.ok()) return arguments.status();
  CommandLine line;
  line.command = arguments->instead;
  if (line.command != nullptr) return line;

  const std::vector<std::string>& words = arguments->words;
  line.command = words.empty() ? nullptr : FindCommand(words[0]);
  if (line.command == nullptr) {
    const auto name = [](std::string* text, const Command* command) {
      absl::StrAppend(text, command->name);
    };
    return absl::InvalidArgumentError("the command must be one of " +
                                      absl::StrJoin(kCommands, ", ", name));
  }
  line.operands.assign(words.begin() + 1, words.end());
  if (absl::Status status = CheckOperands(line); !status.ok()) return status;
  if (!line.operands.empty()) line.input = line.operands[0];
  if (absl::Status status = ApplyOptions(*arguments, line); !status.ok()) return status;
  return line;
}

}  // namespace dagd
