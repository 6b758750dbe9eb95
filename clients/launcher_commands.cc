// dagc cc and fallbacks
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "clients/commands.h"
#include "clients/launcher/fallback_log.h"
#include "clients/launcher/plan.h"
#include "clients/launcher/shortcut.h"
#include "clients/launcher/split_job.h"
#include "clients/options.h"
#include "clients/process.h"
#include "clients/run.h"

namespace dagd {
namespace {

using Value = absl::string_view;

// As a shell has them.
constexpr int kCannotRun = 126;
constexpr int kNoSuchProgram = 127;

int PassThrough(Arguments command) {
  std::vector<char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
  execvp(argv[0], argv.data());
  const int error = errno;
  PrintToStderr(absl::StrCat("dagc: error: cannot run ", Printable(command[0]), ": ",
                             std::strerror(error), "\n"));
  return error == ENOENT ? kNoSuchProgram : kCannotRun;
}

int RunOrReport(const Process& process) {
  const auto status = RunProcess(process);
  if (!status.ok()) PrintToStderr(FormatFailure("dagc", status.status()));
  return status.value_or(kBadInput);
}

std::string OutputOf(const Arguments& job) {
  const auto flag = std::ranges::find(job, "-o");
  return job.end() - flag >= 2 ? flag[1] : "";
}

// As clang does, so that no later step takes a stale file for this one's.
void RemoveOutput(const std::string& path) {
  std::error_code nothing_there;
  if (path != "-" && std::filesystem::is_regular_file(path, nothing_there)) unlink(path.c_str());
}

absl::Status RefusalOf(const std::vector<std::string>& flags) {
  if (flags.empty()) return absl::OkStatus();
  return absl::UnimplementedError("dagc cc does not support " + absl::StrJoin(flags, ", "));
}

// The driver does the work of these itself, and not when it is only asked for its plan.
std::vector<std::string> FlagsForTheDriver(const Arguments& arguments) {
  std::vector<std::string> flags;
  for (const std::string& argument : arguments) {
    for (const char* flag : {"-MJ", "-gen-cdb-fragment-path", "-fproc-stat-report", "-time"}) {
      if (argument.starts_with(flag)) flags.emplace_back(flag);
    }
  }
  return flags;
}

// In the format of gcc's -fstack-usage.
std::string FormatStackUsage(const std::string& source, const v1::EmitResponse& response) {
  std::string text;
  for (const v1::EmittedFunction& function : response.functions()) {
    const v1::StackUse& stack = function.stack();
    const std::string place =
        stack.line() == 0 ? source : absl::StrCat(stack.file(), ":", stack.line());
    absl::StrAppend(&text, Printable(place), ":", Printable(function.name()), "\t", stack.bytes(),
                    stack.is_dynamic() ? "\tdynamic\n" : "\tstatic\n");
  }
  return text;
}

class Launcher {
 public:
  Launcher(Client& client, const CommandLine& line)
      : client_(client), line_(line), command_(line.operands) {}

  int Run() {
    // The compiler reports a response file that cannot be read.
    const Arguments arguments = ExpandResponseFiles(command_).value_or(command_);
    const auto has = [&](Value flag) { return std::ranges::contains(arguments, flag); };
    if (!MayBeCompiler(arguments) || has("-###")) return PassThrough(command_);
    is_verbose_ = has("-v") || has("--verbose");
    const absl::Status refusal = RefusalOf(FlagsForTheDriver(arguments));
    if (const auto run = refusal.ok() ? TryShortcut(arguments) : std::nullopt) return Finish(*run);

    const auto plan = AskForPlan(command_, "");
    if (absl::IsUnimplemented(plan.status())) return RefuseCommand(plan.status());
    if (!plan.ok()) return PassThrough(command_);  // Fails too, with a shell's exit status.
    const auto emits = [](const Arguments& job) { return Split(job).has_value(); };
    if (!plan->failed && std::ranges::none_of(plan->jobs, emits)) return PassThrough(command_);
    if (!refusal.ok() && !plan->failed) return RefuseCommand(refusal);
    return plan->jobs.size() > 1 ? RunInPrivateFolder() : RunPlan(*plan);
  }

 private:
  // The driver has given up the names of its intermediate files, so another user could take them.
  int RunInPrivateFolder() {
    std::error_code error;
    std::string folder = std::filesystem::temp_directory_path(error) / "dagc-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) {
      return Report(line_, absl::FailedPreconditionError(
                               absl::StrCat("cannot create ", folder, ": ", std::strerror(errno))));
    }
    const absl::Cleanup remove = [&] { std::filesystem::remove_all(folder, error); };
    const auto plan = AskForPlan(command_, folder);
    return plan.ok() ? RunPlan(*plan) : Report(line_, plan.status());
  }

  // Like the driver, goes on after a failure with the jobs that do not need what failed.
  int RunPlan(const Plan& plan) {
    PrintToStderr(is_verbose_ ? plan.transcript : plan.diagnostics);
    if (plan.failed) return kBadInput;
    int first_failure = kDone;
    std::vector<std::string> missing;
    for (const Arguments& job : plan.jobs) {
      const bool lacks_input = std::ranges::find_first_of(job, missing) != job.end();
      const int status = lacks_input ? first_failure : RunJob(job);
      if (status == kDone) continue;
      if (first_failure == kDone) first_failure = status;
      missing.push_back(OutputOf(job));
      if (!lacks_input) RemoveOutput(missing.back());
    }
    return first_failure;
  }

  int RunJob(const Arguments& job) {
    if (const auto split = Split(job)) return Offload(job, *split);
    const int status = RunOrReport({.arguments = job});
    if (status != kDone && !(job.size() > 1 && job[1].starts_with("-cc1"))) {
      PrintToStderr(absl::StrCat("dagc: error: ", job[0], " failed with exit code ", status, "\n"));
    }
    return status;
  }

  int Finish(const FrontEndRun& run) {
    int status = kBadInput;
    if (run.failed) {
      PrintToStderr(run.diagnostics);
    } else {
      status = RunBackEnd(run.split, run.bitcode->path(), run.diagnostics,
                          [&] { return RunOrReport({.arguments = command_}); });
    }
    if (status != kDone) RemoveOutput(run.split.output);
    return status;
  }

  int Offload(const Arguments& job, const SplitJob& split) {
    Process whole_job{.arguments = job};
    if (!split.refused.empty()) {
      return GiveUp(split.source, RefusalOf(split.refused), [&] { return RunOrReport(whole_job); });
    }

    // A fallback compiles again, so it needs the same input and prints the same warnings.
    const MemoryFile input;
    const MemoryFile diagnostics;
    const MemoryFile bitcode;
    Process front_end{.arguments = split.front_end};
    front_end.arguments.insert(front_end.arguments.end(), {"-o", bitcode.path()});
    if (line_.fall_back) front_end.streams[STDERR_FILENO] = diagnostics.fd();
    if (line_.fall_back && split.source == "-") {
      const auto text = ReadInput("-");
      if (!text.ok()) return Report(line_, text.status());
      if (!WriteAll(input.fd(), *text) || lseek(input.fd(), 0, SEEK_SET) != 0) {
        return Report(line_, absl::ErrnoToStatus(errno, "cannot keep the input"));
      }
      front_end.streams[STDIN_FILENO] = whole_job.streams[STDIN_FILENO] = input.fd();
    }
    const int status = RunOrReport(front_end);
    const std::string held_back = diagnostics.Read().value_or("");
    if (status != kDone) {
      PrintToStderr(held_back);
      return status;
    }
    return RunBackEnd(split, bitcode.path(), held_back, [&] {
      lseek(input.fd(), 0, SEEK_SET);
      return RunOrReport(whole_job);
    });
  }

  // `diagnostics` are the front end's, which `fall_back` would print again.
  int RunBackEnd(const SplitJob& split, const std::string& bitcode, const std::string& diagnostics,
                 absl::FunctionRef<int()> fall_back) {
    CommandLine emit = line_;
    emit.input = bitcode;
    emit.options = split.options;
    v1::EmitRequest request;
    request.set_list_functions(!split.stack_usage_file.empty());
    const auto response =
        split.refused.empty() ? Compile(client_, emit, request) : RefusalOf(split.refused);
    if (response.ok() || !line_.fall_back) PrintToStderr(diagnostics);
    return response.ok() ? Deliver(split, *response)
                         : GiveUp(split.source, response.status(), fall_back);
  }

  int Deliver(const SplitJob& split, const v1::EmitResponse& response) const {
    bool failed = false;
    for (const v1::Warning& warning : response.summary().warnings()) {
      const Severity severity = SeverityOf(split, warning.kind());
      if (severity == Severity::kIgnored) continue;
      failed |= severity == Severity::kError;
      PrintToStderr(FormatWarning(split.source, warning, severity == Severity::kError));
    }
    if (failed) return kBadInput;
    absl::Status status;
    if (!split.stack_usage_file.empty()) {
      status = WriteOutput(split.stack_usage_file, FormatStackUsage(split.source, response));
    }
    return Report(line_, status.ok() ? WriteOutput(split.output, FileOf(response)) : status);
  }

  int RefuseCommand(const absl::Status& reason) const {
    return GiveUp(command_[0], reason, [&] { return PassThrough(command_); });
  }

  // Reports `reason`, as an error or as the cause of a fallback.
  int GiveUp(const std::string& source, const absl::Status& reason,
             absl::FunctionRef<int()> fall_back) const {
    if (!line_.fall_back) {
      PrintToStderr(FormatFailure(source, reason));
      return ExitStatusOf(reason);
    }
    const std::string entry = Printable(absl::StrCat(source, ": ", reason.message()));
    std::string report = absl::StrCat("dagc: fallback to clang: ", entry, "\n");
    if (const absl::Status status = FallbackLog(line_.fallback_log).Add(entry); !status.ok()) {
      absl::StrAppend(&report, "dagc: the fallback is not counted: ", status.message(), "\n");
    }
    PrintToStderr(report);
    return fall_back();
  }

  Client& client_;
  const CommandLine& line_;
  const Arguments& command_;
  bool is_verbose_ = false;
};

int Launch(Client& client, const CommandLine& line) { return Launcher(client, line).Run(); }

int PrintFallbacks(Client& /*client*/, const CommandLine& line) {
  const FallbackLog log(line.fallback_log);
  const auto entries = log.Read();
  if (!entries.ok()) return Report(line, entries.status());
  std::string text;
  for (const std::string& entry : *entries) absl::StrAppend(&text, entry, "\n");
  absl::StrAppend(&text, "fallbacks: ", entries->size(), "\n");
  if (line.json) text = absl::StrCat("{\"fallbacks\": ", entries->size(), "}\n");
  absl::Status status = WriteOutput("-", text);
  if (status.ok() && line.clear) status = log.Clear();
  return Report(line, status);
}

constexpr Option kLaunch[] = {
    {"fallback", "none|clang", "who compiles what the daemon cannot (default: none)",
     [](Value value, CommandLine& line) {
       return Choose(value, std::array<Value, 2>{"none", "clang"},
                     [&](int position) { line.fall_back = position != 0; });
     },
     "DAGD_FALLBACK"},
};

constexpr Option kLog[] = {
    {"fallback-log", "FILE", "where fallbacks are counted (default: ~/.local/state/dagd/fallbacks)",
     [](Value value, CommandLine& line) {
       line.fallback_log = std::string(value);
       return Expect(!value.empty(), "a file name");
     },
     "DAGD_FALLBACK_LOG"},
};

constexpr Option kFallbacks[] = {
    {"clear", "", "then start counting anew", SetSwitch<&CommandLine::clear>}};

constexpr OptionGroup kLaunchOptions = kLaunch;
constexpr OptionGroup kLogOptions = kLog;
constexpr OptionGroup kFallbacksOptions = kFallbacks;

}  // namespace

constexpr Command kCcCommand = {
    "cc",
    Operands::kProgramAndArguments,
    "run clang, with the daemon as its back end; dagc's options come first",
    {&kServerOptions, &kRequestOptions, &kLaunchOptions, &kLogOptions},
    Launch};

constexpr Command kFallbacksCommand = {"fallbacks",
                                       Operands::kNone,
                                       "list and count the files that cc left to clang",
                                       {&kJsonOptions, &kLogOptions, &kFallbacksOptions},
                                       PrintFallbacks};

}  // namespace dagd
