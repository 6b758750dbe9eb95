#include "clients/launcher/plan.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "clients/files.h"
#include "clients/process.h"

namespace dagd {
namespace {

using Text = absl::string_view;

bool IsOneOf(Text text, std::initializer_list<Text> choices) {
  return std::ranges::contains(choices, text);
}

// clang, clang++-22 or x86_64-linux-gnu-clang, but not clang-tidy.
bool IsNamedClang(Text program) {
  program = program.substr(0, program.find_last_not_of("0123456789.-+") + 1);
  return absl::EndsWith(program, "clang");
}

bool IsNamedCc(const std::string& program) {
  return IsOneOf(std::filesystem::path(program).filename().native(), {"cc", "c++"});
}

// A job is a line of ` "word"`s, with a backslash before each of "\$ in a word.
Arguments ConsumeJob(Text& text) {
  Arguments job;
  while (absl::ConsumePrefix(&text, " \"")) {
    std::string& word = job.emplace_back();
    while (!text.empty() && !absl::ConsumePrefix(&text, "\"")) {
      if (text.size() > 1) absl::ConsumePrefix(&text, "\\");
      word += text.front();
      text.remove_prefix(1);
    }
  }
  return job;
}

}  // namespace

bool IsSourceFile(const std::string& argument) {
  return IsOneOf(std::filesystem::path(argument).extension().native(),
                 {".c", ".i", ".cc", ".cpp", ".cxx", ".c++", ".C", ".ii", ".m", ".mm", ".cu"});
}

bool IsNamedCompiler(const std::string& program) {
  return IsNamedClang(program) || IsNamedCc(program);
}

bool MayBeCompiler(const Arguments& command) {
  if (IsNamedClang(command[0])) return true;
  const bool compiles = IsNamedCc(command[0]) || std::ranges::any_of(command, [](Text argument) {
                          return IsOneOf(argument, {"-c", "-S"});
                        });
  return compiles && std::ranges::any_of(command, IsSourceFile);
}

Arguments WithColors(Arguments command) {
  if (StderrIsTerminal() && absl::NullSafeStringView(std::getenv("NO_COLOR")).empty()) {
    command.insert(command.begin() + 1, "-fcolor-diagnostics");
  }
  return command;
}

Plan ReadPlan(std::string transcript) {
  Plan plan{.transcript = std::move(transcript)};
  for (Text text = plan.transcript; !text.empty();) {
    if (Arguments job = ConsumeJob(text); !job.empty()) plan.jobs.push_back(std::move(job));
    const Text line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const auto says = [&](Text severity) { return absl::StrContains(line, severity); };
    plan.failed |= says("error: ");  // Before clang 17, -### always exits with 0.
    if (says("error: ") || says("warning: ") || says("note: ") || says("remark: ")) {
      absl::StrAppend(&plan.diagnostics, line, "\n");
    }
  }
  return plan;
}

absl::StatusOr<Plan> AskForPlan(const Arguments& command, const std::string& temporary_folder) {
  const MemoryFile nothing;
  const MemoryFile transcript;
  Process driver{.arguments = WithColors(command),
                 .streams = {nothing.fd(), nothing.fd(), transcript.fd()}};
  driver.arguments.insert(driver.arguments.begin() + 1, "-###");
  if (!temporary_folder.empty()) driver.variables = {"TMPDIR=" + temporary_folder};
  const auto status = RunProcess(driver);
  if (!status.ok()) return status.status();
  auto text = transcript.Read();
  if (!text.ok()) return text.status();

  Plan plan = ReadPlan(*std::move(text));
  plan.failed |= *status != 0;
  const bool has_banner = absl::StrContains(plan.transcript, "clang version");
  if (!has_banner && !IsNamedClang(command[0])) {
    return absl::UnimplementedError(absl::StrCat(command[0], " is not clang, so it gives no IR"));
  }
  if (plan.failed && plan.diagnostics.empty()) plan.diagnostics = plan.transcript;
  // The real command will then fail too, before any job, and in its own words.
  if (*status != 0 && has_banner) return Plan();
  return plan;
}

}  // namespace dagd
