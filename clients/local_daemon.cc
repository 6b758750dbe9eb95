#include "clients/local_daemon.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "proto/address.h"

namespace dagd {
namespace {

constexpr absl::Duration kStartTimeout = absl::Seconds(30);
constexpr absl::Duration kStartPollPeriod = absl::Milliseconds(1);

UniqueFd OpenPrivateFile(const std::string& path, int flags) {
  return UniqueFd(open(path.c_str(), flags | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

// In the forked child. The daemon keeps none of the client's terminal, folder or pipes: a build
// tool that waits for the end of dagc's output would otherwise wait for the daemon.
[[noreturn]] void BecomeDaemon(int executable, int log) {
  const std::array<const char*, 3> arguments = {"dagd", "--idle-timeout=30m", nullptr};
  const int null = open("/dev/null", O_RDWR);
  if (setsid() >= 0 && chdir("/") == 0 && dup2(null, STDIN_FILENO) >= 0 &&
      dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0) {
    for (int fd = STDERR_FILENO + 1; fd <= executable; ++fd) fcntl(fd, F_SETFD, FD_CLOEXEC);
    closefrom(executable + 1);
    fexecve(executable, const_cast<char* const*>(arguments.data()), environ);
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

absl::StatusOr<LocalDaemon> LocalDaemon::Locate() {
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  if (error) return absl::UnavailableError("cannot find dagc's own folder: " + error.message());
  for (const char* relative : {"dagd", "../server/dagd"}) {
    UniqueFd executable(open((folder / relative).c_str(), O_PATH | O_CLOEXEC));
    if (!executable.valid()) continue;
    auto socket_path = DefaultSocketPath(executable.get());
    if (!socket_path.ok()) return absl::UnavailableError(socket_path.status().message());
    return LocalDaemon(std::move(executable), *std::move(socket_path));
  }
  return absl::UnavailableError(absl::StrCat("there is no dagd in ", folder.string(),
                                             " or its ../server; build it, or pass --server"));
}

absl::StatusOr<UniqueFd> LocalDaemon::ConnectOrStart() const {
  auto socket = ConnectToSocket(socket_path_);
  if (socket.ok() || absl::IsInvalidArgument(socket.status())) return socket;
  const auto folder = std::filesystem::path(socket_path_).parent_path();
  const UniqueFd lock = OpenPrivateFile(folder / "start.lock", O_RDWR);
  if (!lock.valid() || flock(lock.get(), LOCK_EX) != 0) {
    return absl::ErrnoToStatus(errno, "cannot take the lock for starting dagd");
  }
  socket = ConnectToSocket(socket_path_);
  return socket.ok() ? std::move(socket) : Start(folder / "dagd.log");
}

absl::StatusOr<UniqueFd> LocalDaemon::Start(const std::string& log_path) const {
  const UniqueFd log = OpenPrivateFile(log_path, O_WRONLY | O_APPEND | O_TRUNC);
  const pid_t pid = log.valid() ? fork() : -1;
  if (pid < 0) return absl::ErrnoToStatus(errno, "cannot start dagd");
  if (pid == 0) BecomeDaemon(executable_.get(), log.get());
  const absl::Time deadline = absl::Now() + kStartTimeout;
  while (true) {
    // A daemon that exits may have lost the socket to one that was started by hand.
    const bool gave_up = waitpid(pid, nullptr, WNOHANG) != 0 || absl::Now() > deadline;
    if (auto socket = ConnectToSocket(socket_path_); socket.ok()) return socket;
    if (gave_up) return absl::UnavailableError("dagd did not start; see " + log_path);
    absl::SleepFor(kStartPollPeriod);
  }
}

}  // namespace dagd
