#include "clients/launcher/shortcut.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "clients/process.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

namespace dagd {
namespace {

using Path = std::filesystem::path;

constexpr char kWriteIr[] = "-emit-llvm-bc";

// With these the attempt would be wasted: they ask for other jobs, or name files after the output.
constexpr auto kFlagsThatNeedAPlan = std::to_array<std::string_view>(
    {"-E", "-S", "-M", "-MM", "-v", "--", "--verbose", "--analyze", "--precompile", "--coverage",
     "-coverage", "-fsyntax-only", "-ftest-coverage", "-fprofile-arcs", "-fstack-usage"});
constexpr auto kPrefixesThatNeedAPlan = std::to_array<std::string_view>(
    {"-emit-", "-flto", "-save-", "--save-", "--output", "-masm=", "-Wp,-M", "-fno-integrated-",
     "-no-integrated-", "-gsplit-dwarf", "-grecord-", "-frecord-", "-ftime-trace",
     "-fmodule-output", "-fsave-optimization-record", "-foptimization-record-"});

bool HasPrefix(const Arguments& command, std::string_view prefix) {
  return std::ranges::any_of(command, [&](auto& word) { return word.starts_with(prefix); });
}

bool NeedsPlan(const std::string& word) {
  const auto starts = [&](std::string_view prefix) { return word.starts_with(prefix); };
  return std::ranges::contains(kFlagsThatNeedAPlan, word) ||
         std::ranges::any_of(kPrefixesThatNeedAPlan, starts) || (starts("-o") && word != "-o");
}

// The place of the output's name, after adding the default one. 0 if this is no plain compile.
size_t FindOutput(Arguments& command) {
  const auto count = [&](std::string_view flag) { return std::ranges::count(command, flag); };
  if (count("-c") == 0 || count("-o") > 1 || std::ranges::any_of(command, NeedsPlan) ||
      std::ranges::count_if(command, IsSourceFile) != 1) {
    return 0;
  }
  const Path source = *std::ranges::find_if(command, IsSourceFile);
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(source, unreadable)) return 0;  // It may be read twice.
  if (count("-o") == 0) {
    command.insert(command.begin() + 1, {"-o", source.filename().replace_extension("o")});
  }
  const size_t place = std::ranges::find(command, "-o") - command.begin() + 1;
  return place < command.size() && command[place] != "-" ? place : 0;
}

// The driver would name these after the temporary file.
void NameDependencyFile(const std::string& output, Arguments& command) {
  if (!std::ranges::contains(command, "-MD") && !std::ranges::contains(command, "-MMD")) return;
  if (!HasPrefix(command, "-MF")) {
    command.insert(command.begin() + 1, {"-MF", Path(output).replace_extension("d")});
  }
  if (!HasPrefix(command, "-MT") && !HasPrefix(command, "-MQ")) {
    command.insert(command.begin() + 1, {"-MQ", output});
  }
}

// Beside the output, where clang has its own.
std::unique_ptr<TemporaryFile> MakeFileBeside(const std::string& output) {
  const std::string model = Path(output).replace_filename("dagc-%%%%%%%%%%%%");
  llvm::SmallString<128> path;
  if (llvm::sys::fs::createUniqueFile(model, path)) return nullptr;
  return std::make_unique<TemporaryFile>(path.str().str());
}

// Undoes the changes to the logged job. False if they went further than they were meant to.
bool Restore(Arguments& job, const std::string& bitcode, const std::string& output) {
  const auto action = std::ranges::find(job, kWriteIr);
  if (action == job.end()) return false;
  job.erase(action);
  const auto written = std::ranges::find(job, bitcode);
  if (written == job.begin() || written == job.end() || written[-1] != "-o") return false;
  *written = output;
  const std::string name = Path(bitcode).filename();
  return std::ranges::none_of(job, [&](auto& word) { return absl::StrContains(word, name); });
}

}  // namespace

TemporaryFile::TemporaryFile(std::string path) : path_(std::move(path)) {
  llvm::sys::RemoveFileOnSignal(path_);
}

TemporaryFile::~TemporaryFile() {
  unlink(path_.c_str());
  llvm::sys::DontRemoveFileOnSignal(path_);
}

std::optional<FrontEndRun> TryShortcut(Arguments command) {
  const size_t place = IsNamedCompiler(command[0]) ? FindOutput(command) : 0;
  if (place == 0) return std::nullopt;
  const std::string output = command[place];
  FrontEndRun run{.bitcode = MakeFileBeside(output)};
  if (run.bitcode == nullptr) return std::nullopt;
  command[place] = run.bitcode->path();
  NameDependencyFile(output, command);
  command.insert(command.end(), {"-Xclang", kWriteIr});

  const MemoryFile log;
  const MemoryFile diagnostics;
  const auto status =
      RunProcess({.arguments = WithColors(std::move(command)),
                  .streams = {STDIN_FILENO, STDOUT_FILENO, diagnostics.fd()},
                  .variables = {"CC_PRINT_OPTIONS=1", "CC_PRINT_OPTIONS_FILE=" + log.path()}});
  std::vector<Arguments> jobs = ReadPlan(log.Read().value_or("")).jobs;
  auto printed = diagnostics.Read();
  // A crash should be reported for the command that the user gave.
  if (!status.ok() || *status > 1 || !printed.ok() || jobs.size() != 1 ||
      !Restore(jobs[0], run.bitcode->path(), output)) {
    return std::nullopt;
  }
  auto split = Split(jobs[0]);
  if (!split) return std::nullopt;
  run.split = *std::move(split);
  run.failed = *status != 0;
  run.diagnostics = *std::move(printed);
  return run;
}

}  // namespace dagd
