#include "server/worker_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/diagnostic.h"
#include "server/transient.h"

namespace dagd {
namespace {

constexpr timeval kSocketTimeout{.tv_usec = 50'000};
constexpr int kSocketBufferBytes = 4 << 20;  // The kernel lowers it to net.core.wmem_max.

// A sanitizer maps terabytes, which no memory limit would allow.
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
constexpr bool kHasShadowMemory = true;
#else
constexpr bool kHasShadowMemory = false;
#endif

absl::Status CannotStart(int error) {
  return Transient(
      absl::InternalError(absl::StrCat("cannot start a worker: ", std::strerror(error))));
}

// Only what the loader, the allocator and the sanitizers read: the rest may hold secrets.
std::vector<char*> WorkerEnvironment() {
  std::vector<char*> kept;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name(*variable, std::strcspn(*variable, "="));
    if (name == "LD_LIBRARY_PATH" || name.starts_with("MIMALLOC_") ||
        name.ends_with("SAN_OPTIONS")) {
      kept.push_back(*variable);
    }
  }
  kept.push_back(nullptr);
  return kept;
}

// Returns an errno value.
int Spawn(int socket, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  // What LLVM prints quotes the input, and must not pass for lines of the daemon's log.
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  if (!kHasShadowMemory) posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  // In a group of its own, a worker does not get the Ctrl-C that makes the daemon drain.
  sigset_t no_signals;
  sigemptyset(&no_signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &no_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  std::string name = "dagd";
  std::string flag(kWorkerFlag);
  const std::array<char*, 3> arguments = {name.data(), flag.data(), nullptr};
  // This path stays the daemon's own build, even after the file has been replaced.
  const int error = posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, arguments.data(),
                                WorkerEnvironment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Start(uint64_t memory_limit) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return CannotStart(errno);
  }
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  for (const int end : ends) {
    setsockopt(end, SOL_SOCKET, SO_SNDBUF, &kSocketBufferBytes, sizeof kSocketBufferBytes);
  }
  for (const int timeout : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(ours.get(), SOL_SOCKET, timeout, &kSocketTimeout, sizeof kSocketTimeout);
  }
  pid_t pid = 0;
  if (const int error = Spawn(theirs.get(), pid); error != 0) return CannotStart(error);
  if (memory_limit != 0 && !kHasShadowMemory) {
    // This fails only where a lower limit is in force already.
    const rlimit limit{.rlim_cur = memory_limit, .rlim_max = memory_limit};
    prlimit(pid, RLIMIT_DATA, &limit, nullptr);
  }
  return std::make_unique<WorkerProcess>(pid, std::move(ours));
}

absl::StatusOr<worker::Reply> WorkerProcess::Call(const worker::Request& request,
                                                  const Interruption& interruption,
                                                  std::string_view input, std::string* output) {
  absl::Status interrupted;
  const Channel::KeepWaiting keep_waiting = [&] {
    interrupted = interruption();
    return interrupted.ok();
  };
  worker::Reply reply;
  std::string no_output;
  // A worker that runs out of memory says so without reading the rest of the request.
  const bool sent = channel_.Send(request, input, keep_waiting) || errno == EPIPE;
  if (!sent || !channel_.Receive(reply, output != nullptr ? *output : no_output, keep_waiting)) {
    const absl::Status death = ExplainDeath();
    return interrupted.ok() ? death : interrupted;
  }
  if (reply.exiting()) Kill();
  if (reply.code() != 0) {
    return StatusOf(static_cast<absl::StatusCode>(reply.code()), reply.diagnostic());
  }
  return reply;
}

void WorkerProcess::CloseModule() {
  worker::Request request;
  request.set_step(worker::Request::CLOSE);
  if (!channel_.Send(request, "")) Kill();
}

bool WorkerProcess::IsAlive() {
  int status = 0;
  if (!wait_status_ && waitpid(pid_, &status, WNOHANG) == pid_) wait_status_ = status;
  return !wait_status_;
}

int WorkerProcess::Kill() {
  if (wait_status_) return *wait_status_;
  kill(pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  wait_status_ = status;
  return status;
}

absl::Status WorkerProcess::ExplainDeath() {
  const int status = Kill();
  const std::optional<CrashNote> note = crash();
  if (note && note->out_of_stack) {
    return absl::ResourceExhaustedError("the input nests too deeply for LLVM's reader");
  }
  if (note && note->in_reader) {
    return absl::InvalidArgumentError("the input is damaged: LLVM's reader crashed on it");
  }
  if (note) return absl::InternalError("the worker crashed");
  return Transient(absl::InternalError(
      WIFSIGNALED(status) ? absl::StrCat("the worker was killed by signal ", WTERMSIG(status))
                          : absl::StrCat("the worker exited with status ", WEXITSTATUS(status))));
}

}  // namespace dagd
