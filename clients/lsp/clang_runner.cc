#include "clients/lsp/clang_runner.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "clients/lsp/clang_flags.h"
#include "clients/process.h"

namespace dagd::lsp {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

constexpr rlim_t kTimeLimitSeconds = 120;
constexpr rlim_t kMemoryLimitBytes = rlim_t{8} << 30;

void Append(Arguments& arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

// Unsaved text is handed over in memory, and never reaches a disk.
class Texts {
 public:
  // Returns the path by which clang reads it.
  std::string Add(std::string_view text) {
    const MemoryFile& file = files_.emplace_back();
    if (pwrite(file.fd(), text.data(), text.size(), 0) != std::ssize(text)) {
      status_.Update(absl::ErrnoToStatus(errno, "cannot hand the open files to clang"));
    }
    return file.path();
  }

  const absl::Status& status() const { return status_; }

 private:
  std::vector<MemoryFile> files_;
  absl::Status status_;
};

std::string SystemClang() {
  for (const char* path :
       {"/usr/bin/clang-22", "/usr/local/bin/clang-22", "/usr/bin/clang", "/usr/local/bin/clang"}) {
    if (access(path, X_OK) == 0) return path;
  }
  return "/usr/bin/clang-22";
}

// Such variables as CCC_OVERRIDE_OPTIONS would add flags.
Arguments Environment() {
  Arguments variables = {"PATH=/usr/bin:/bin"};
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    if (const char* value = std::getenv(name)) variables.push_back(absl::StrCat(name, "=", value));
  }
  return variables;
}

Language LanguageOf(const ClangJob& job, const CompileCommand& command, const ClangFlags& flags) {
  const auto own = LanguageOfSource(job.file);
  const auto commands = LanguageOfSource(command.file);
  if (own == Language::kCuda || job.file.extension() == ".cuh") return Language::kCuda;
  if (own && own != commands) return *own;
  if (flags.language) return *flags.language;
  if (!own && job.file.extension() != ".h") return job.language;
  if (commands == Language::kC && flags.is_cxx_driver) return Language::kCxx;
  return commands.value_or(job.language);
}

// Those that the listing's title shows.
Arguments TargetFlags(const Target& target, Language language, const ClangFlags& flags) {
  const bool is_cuda = language == Language::kCuda;
  if (target.is_gpu() || (is_cuda && target.triple.empty())) {
    std::string gpu = target.cpu.starts_with("sm_") ? target.cpu : flags.gpu;
    if (gpu.empty()) gpu = "sm_75";
    if (is_cuda) return {"--cuda-device-only", "--cuda-gpu-arch=" + gpu};
    return {"--target=nvptx64-nvidia-cuda", "-march=" + gpu};
  }
  Arguments chosen = flags.x86_only;
  if (!target.cpu.empty()) {
    std::erase_if(chosen, [](const std::string& flag) {
      return flag.starts_with("-march=") || flag.starts_with("-mtune=");
    });
    chosen.push_back("-march=" + target.cpu);
  }
  if (is_cuda) chosen.emplace_back("--cuda-host-only");
  return chosen;
}

Arguments LanguageFlags(Language language, const ClangFlags& flags) {
  Arguments chosen = {"-x", language == Language::kC ? "c" : "c++"};
  if (language == Language::kCuda) {
    // nvcc searches that folder by itself.
    chosen = {"-x", "cuda", "-idirafter", "/usr/local/cuda/include/cccl"};
  }
  const bool is_cxx_standard = flags.standard.contains("++");
  if (!flags.standard.empty() && is_cxx_standard == (language != Language::kC)) {
    chosen.push_back("-std=" + flags.standard);
  }
  return chosen;
}

Arguments InputFlags(const ClangJob& job, Texts& texts, std::vector<std::string>& left_out) {
  Arguments chosen;
  for (const auto& [path, text] : job.open_files) {
    if (!path.string().contains(';')) {
      Append(chosen, {"-Xclang", "-remap-file", "-Xclang", path.string() + ";" + texts.Add(*text)});
    } else if (path != job.file) {
      left_out.push_back("unsaved edits to " + path.string() + ", whose path has a ';'");
    }
  }
  // The driver wants a file on disk, and passes its name on as an argument of its own.
  const std::string path = job.file;
  if (access(path.c_str(), R_OK) == 0 && !job.file.filename().string().starts_with('@') &&
      !path.contains(';')) {
    chosen.push_back(path);
    return chosen;
  }
  const std::string text = absl::StrCat(
      "#line 1 \"", absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"\n", absl::StripPrefix(*job.open_files.at(job.file), "\xEF\xBB\xBF"));
  Append(chosen, {"-iquote", job.file.parent_path(), texts.Add(text)});
  return chosen;
}

absl::Status Verdict(int exit_status, const MemoryFile& errors) {
  if (exit_status == 0) return absl::OkStatus();
  std::string message = errors.Read().value_or("");
  if (exit_status != 1 || message.empty()) {
    absl::StrAppend(&message, "clang ended with status ", exit_status, "; its limits are ",
                    kTimeLimitSeconds, " s and ", kMemoryLimitBytes >> 30, " GiB");
  }
  return absl::InvalidArgumentError(message);
}

}  // namespace

std::optional<fs::path> ClangResult::FindHeader(const fs::path& file) const {
  if (headers.contains(file)) return file;
  for (const fs::path& header : headers) {
    std::error_code ignored;
    if (header.filename() == file.filename() && fs::equivalent(header, file, ignored))
      return header;
  }
  return std::nullopt;
}

ClangRunner::ClangRunner(std::string clang)
    : clang_(clang.empty() ? SystemClang() : std::move(clang)), thread_([this] { Serve(); }) {}

ClangRunner::~ClangRunner() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    if (child_ != 0) kill(child_, SIGKILL);
  }
  wake_.notify_one();
  thread_.join();
}

void ClangRunner::Start(ClangJob job) {
  const std::lock_guard lock(mutex_);
  next_ = std::move(job);
  if (child_ != 0) kill(child_, SIGKILL);
  wake_.notify_one();
}

void ClangRunner::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return next_ || stopping_; });
    if (stopping_) return;
    const ClangJob job = *std::exchange(next_, std::nullopt);
    lock.unlock();
    if (ClangResult result = Compile(job); !absl::IsCancelled(result.status)) {
      job.done(std::move(result));
    }
    lock.lock();
  }
}

ClangResult ClangRunner::Compile(const ClangJob& job) {
  const auto command = commands_.Find(job.file);
  if (!command.ok()) return {.status = command.status()};
  ClangFlags flags = FilterFlags(command->arguments);
  const Language language = LanguageOf(job, *command, flags);
  Arguments shown = TargetFlags(job.target, language, flags);
  if (command->arguments.empty()) flags.optimization = "-O2";
  // nvcc's -O is for the host; it always optimizes kernels.
  if (flags.is_nvcc && std::ranges::contains(shown, "--cuda-device-only"))
    flags.optimization = "-O3";
  shown.insert(shown.begin(), flags.optimization);

  ClangResult result = {.left_out = flags.left_out,
                        .opt_level = flags.opt_level(),
                        .position_independent = flags.position_independent,
                        .description = absl::StrJoin(shown, " ")};
  const MemoryFile no_input, bitcode, errors, headers;
  Texts texts;
  Arguments arguments = {clang_, "--no-default-config",
                         "-working-directory=" + command->directory.string()};
  Append(arguments, flags.kept);
  Append(arguments, shown);
  Append(arguments, {"-c", "-emit-llvm", "-gline-tables-only", "-o", "-", "-fintegrated-cc1"});
  Append(arguments, {"-fno-crash-diagnostics", "-fno-caret-diagnostics", "-ferror-limit=5",
                     "-Wno-everything"});
  Append(arguments, {"-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang",
                     headers.path()});
  // Nothing in a header alone calls its inline functions. In C++ the word has other uses too.
  if (!LanguageOfSource(job.file) && language == Language::kC) {
    arguments.emplace_back("-Dinline=inline __attribute__((used))");
  }
  Append(arguments, LanguageFlags(language, flags));
  Append(arguments, InputFlags(job, texts, result.left_out));

  // From "/", so that no relative path leads the dynamic loader into the project.
  const Process clang = {.arguments = arguments,
                         .folder = "/",
                         .streams = {no_input.fd(), bitcode.fd(), errors.fd()},
                         .variables = Environment(),
                         .inherits_variables = false};
  const auto ended = texts.status().ok() ? Execute(clang) : texts.status();
  result.status = ended.ok() ? Verdict(*ended, errors) : ended.status();
  if (!ended.ok()) return result;
  for (const absl::string_view header :
       absl::StrSplit(headers.Read().value_or(""), '\n', absl::SkipEmpty())) {
    result.headers.insert((command->directory / std::string(header)).lexically_normal());
  }
  auto bytes = bitcode.Read();
  result.status.Update(bytes.status());
  if (result.status.ok()) result.bitcode = *std::move(bytes);
  return result;
}

absl::StatusOr<int> ClangRunner::Execute(const Process& clang) {
  std::unique_lock lock(mutex_);
  if (next_ || stopping_) return absl::CancelledError();
  const auto pid = StartProcess(clang);
  if (!pid.ok()) return pid.status();
  child_ = *pid;
  lock.unlock();

  const rlimit seconds = {kTimeLimitSeconds, kTimeLimitSeconds};
  const rlimit bytes = {kMemoryLimitBytes, kMemoryLimitBytes};
  prlimit(*pid, RLIMIT_CPU, &seconds, nullptr);
  prlimit(*pid, RLIMIT_AS, &bytes, nullptr);
  // Left unreaped, it keeps its id for as long as Start may signal it.
  siginfo_t info;
  TEMP_FAILURE_RETRY(waitid(P_PID, *pid, &info, WEXITED | WNOWAIT));

  lock.lock();
  child_ = 0;
  const int exit_status = WaitForProcess(*pid);
  if (next_ || stopping_) return absl::CancelledError();
  return exit_status;
}

}  // namespace dagd::lsp
