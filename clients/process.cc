#include "clients/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "clients/files.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace dagd {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentWith(const std::vector<std::string>& variables) {
  std::vector<std::string> environment = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto replaces = [&](const std::string& variable) { return variable.starts_with(name); };
    if (std::ranges::none_of(variables, replaces)) environment.emplace_back(*entry);
  }
  return environment;
}

}  // namespace

MemoryFile::MemoryFile() : fd_(memfd_create("dagc", MFD_CLOEXEC)) {}

std::string MemoryFile::path() const { return absl::StrCat("/proc/", getpid(), "/fd/", fd()); }

absl::StatusOr<std::string> MemoryFile::Read() const { return ReadInput(path()); }

absl::StatusOr<pid_t> StartProcess(const Process& process) {
  const std::vector<char*> argv = Pointers(process.arguments);
  const std::vector<std::string> environment =
      process.inherits_variables ? EnvironmentWith(process.variables) : process.variables;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = 0;
  for (int target = 0; const int fd : process.streams) {
    if (fd != target && error == 0) error = posix_spawn_file_actions_adddup2(&actions, fd, target);
    ++target;
  }
  if (!process.folder.empty() && error == 0) {
    error = posix_spawn_file_actions_addchdir_np(&actions, process.folder.c_str());
  }
  std::signal(SIGCHLD, SIG_DFL);  // Inherited as ignored, it would discard the exit status.
  pid_t pid = 0;
  if (error == 0) {
    error =
        posix_spawnp(&pid, argv[0], &actions, nullptr, argv.data(), Pointers(environment).data());
  }
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot run ", argv[0], ": ", std::strerror(error)));
}

int WaitForProcess(pid_t pid) {
  constexpr int kSignalBase = 128;
  int status = 0;
  while (waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) return EXIT_FAILURE;
  }
  return WIFSIGNALED(status) ? kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
}

absl::StatusOr<int> RunProcess(const Process& process) {
  const auto pid = StartProcess(process);
  if (!pid.ok()) return pid.status();
  return WaitForProcess(*pid);
}

absl::StatusOr<std::vector<std::string>> ExpandResponseFiles(
    const std::vector<std::string>& arguments, const std::string& folder) {
  llvm::SmallVector<const char*> argv;
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  llvm::BumpPtrAllocator allocator;
  llvm::cl::ExpansionContext context(allocator, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = context.setCurrentDir(folder).expandResponseFiles(argv)) {
    return absl::FailedPreconditionError(llvm::toString(std::move(error)));
  }
  return std::vector<std::string>(argv.begin(), argv.end());
}

}  // namespace dagd
