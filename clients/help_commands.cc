// dagc help and version. The manual page and shell completion are made from this text.
#include "absl/strings/str_cat.h"
#include "clients/commands.h"
#include "clients/options.h"
#include "clients/run.h"
#include "proto/version.h"

namespace dagd {
namespace {

constexpr char kIntroduction[] = R"(Usage: dagc COMMAND [OPTION]... [FILE]...
Compiles LLVM IR, as text or bitcode, through the dagd daemon. FILE - or none is standard input.
Options have llc's meanings and defaults, and take one dash or two. Called through a link named
llc, dagc is dagc emit.
)";

constexpr char kClosing[] = R"(
Environment:
  DAGD_TLS_CA               the CA of the server's certificate (default: the system's)
  DAGD_TLS_NAME             the name in that certificate (default: the address's)
  DAGD_TLS_CERT             this client's certificate
  DAGD_TLS_KEY              its private key
  DAGD_TOKEN                this client's token
  DAGD_TOKEN_FILE           a file that holds it
  DAGD_INSECURE             1 for TCP without TLS
  DAGD_RETRY                0 to make each call only once

Exit status:
  0  done
  1  the input is invalid, unsupported or over a limit
  2  wrong usage
  3  the server is unreachable or has an internal fault
)";

// In the order of Operands.
constexpr std::array kOperandForms = {"", " [FILE]", " [FILE]...", " COMPILER [ARGUMENT]..."};

void AppendEntry(std::string& text, const std::string& term, absl::string_view help) {
  constexpr size_t kTermWidth = 24;
  const std::string gap = term.size() <= kTermWidth ? std::string(kTermWidth - term.size(), ' ')
                                                    : "\n  " + std::string(kTermWidth, ' ');
  absl::StrAppend(&text, "  ", term, gap, "  ", help, "\n");
}

void AppendGroup(std::string& text, const OptionGroup* group) {
  std::vector<absl::string_view> users;
  for (const Command* command : kCommands) {
    if (std::ranges::contains(command->options, group)) users.push_back(command->name);
  }
  absl::StrAppend(&text, "\nOptions for ", absl::StrJoin(users, ", "), ":\n");
  for (const Option& option : *group) {
    const char* joiner = option.name[1] == '\0' ? " " : "=";
    std::string help(option.help);
    if (option.variable != nullptr) absl::StrAppend(&help, "; also $", option.variable);
    AppendEntry(
        text,
        absl::StrCat(SpellingOf(option.name), option.value.empty() ? "" : joiner, option.value),
        help);
  }
}

int PrintHelp(Client& /*client*/, const CommandLine& line) {
  std::string text = absl::StrCat(kIntroduction, "\nCommands:\n");
  for (const Command* command : kCommands) {
    const char* operands = kOperandForms[static_cast<size_t>(command->operands)];
    AppendEntry(text, absl::StrCat(command->name, operands), command->help);
  }
  for (const OptionGroup* group : AllOptionGroups()) AppendGroup(text, group);
  return Report(line, WriteOutput("-", text + kClosing));
}

int PrintVersion(Client& /*client*/, const CommandLine& line) {
  return Report(line, WriteOutput("-", absl::StrCat("dagc ", kVersion, "\n")));
}

}  // namespace

constexpr Command kHelpCommand = {
    "help", Operands::kNone, "print the commands and options; also --help", {}, PrintHelp};

constexpr Command kVersionCommand = {
    "version", Operands::kNone, "print the version; also --version", {}, PrintVersion};

}  // namespace dagd
