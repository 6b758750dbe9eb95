// dagd: the daemon, or one of its workers.
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "proto/address.h"
#include "server/engine.h"
#include "server/flags.h"
#include "server/service.h"
#include "server/worker_main.h"

namespace dagd {
namespace {

constexpr int kUsageError = 2;

// Call it before any thread starts, so that all of them inherit the mask.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  return signals;
}

void WaitUntilStoppedOrIdle(const sigset_t& signals, const Engine& engine, absl::Duration timeout) {
  for (absl::Duration left = timeout; left > absl::ZeroDuration();
       left = timeout - engine.IdleTime()) {
    const timespec wait = absl::ToTimespec(std::min(left, absl::Hours(1)));
    if (sigtimedwait(&signals, nullptr, &wait) > 0) return;
  }
}

absl::Status Serve(DaemonFlags flags) {
  if (flags.socket_path.empty()) {
    auto path = DefaultSocketPath(UniqueFd(open("/proc/self/exe", O_PATH | O_CLOEXEC)).get());
    if (!path.ok()) return path.status();
    flags.socket_path = *std::move(path);
  }
  // Workers inherit this. Huge pages spare them nearly all of their page faults.
  setenv("MIMALLOC_LARGE_OS_PAGES", "1", /*replace=*/0);
  const sigset_t stop_signals = BlockStopSignals();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If the parent ignored it, waitpid would see no workers.
  absl::StatusOr<std::unique_ptr<DiskCache>> disk_cache = nullptr;
  if (!flags.cache_folder.empty()) {
    disk_cache = DiskCache::Open(flags.cache_folder, flags.disk_cache_bytes);
    if (!disk_cache.ok()) return disk_cache.status();
  }
  Engine engine(flags.engine, *std::move(disk_cache));
  const auto server = GrpcServer::Start(flags.socket_path, engine, [] { kill(getpid(), SIGTERM); });
  if (!server.ok()) return server.status();
  std::cerr << "dagd: listening on unix:" << flags.socket_path << '\n';
  WaitUntilStoppedOrIdle(stop_signals, engine, flags.idle_timeout);
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  // Run through a descriptor or /proc/self/exe, the process would be named after that.
  const bool is_worker = argc == 2 && argv[1] == kWorkerFlag;
  prctl(PR_SET_NAME, is_worker ? "dagd-worker" : "dagd");
  if (is_worker) RunWorker();

  auto flags = ParseDaemonFlags(argc, argv);
  if (!flags.ok()) {
    std::cerr << "dagd: " << flags.status().message() << "\nTry 'dagd --help'.\n";
    return kUsageError;
  }
  if (flags->help) {
    std::cout << kDaemonUsage << std::flush;
    return EXIT_SUCCESS;
  }
  const absl::Status status = Serve(*std::move(flags));
  if (!status.ok()) std::cerr << "dagd: " << status.message() << '\n';
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace dagd

// gRPC's threads are still running, so static destructors must not.
int main(int argc, char** argv) { _exit(dagd::Main(argc, argv)); }
