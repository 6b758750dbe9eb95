// dagd: the daemon, or one of its workers.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "absl/synchronization/mutex.h"
#include "proto/address.h"
#include "proto/credentials.h"
#include "proto/version.h"
#include "server/engine.h"
#include "server/flags.h"
#include "server/log.h"
#include "server/monitor.h"
#include "server/reproducer.h"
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

// gRPC stops accepting connections for good once it has run out of descriptors.
void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

absl::StatusOr<CacheStores> OpenCacheStores(const DaemonFlags& flags) {
  CacheStores stores;
  if (!flags.cache_folder.empty()) {
    auto disk = DiskCache::Open(flags.cache_folder, flags.disk_cache_bytes);
    if (!disk.ok()) return disk.status();
    stores.disk = *std::move(disk);
  }
  if (!flags.remote_cache) return stores;
  RedisEndpoint endpoint = *flags.remote_cache;
  if (!flags.remote_cache_password_file.empty()) {
    auto password = ReadCredentials(flags.remote_cache_password_file);
    if (!password.ok()) return password.status();
    endpoint.password = *std::move(password);
  } else if (const char* password = std::getenv("DAGD_REMOTE_CACHE_PASSWORD")) {
    endpoint.password = password;
  }
  if (endpoint.uses_tls) {
    absl::Status status = endpoint.LoadAuthority(flags.remote_cache_ca_file);
    if (!status.ok()) return status;
  }
  stores.remote = std::make_unique<RemoteCache>(std::move(endpoint), flags.remote_cache_timeout);
  return stores;
}

absl::Status Serve(DaemonFlags flags) {
  const bool uses_tcp = !flags.listener.tcp_address.empty();
  if (flags.listener.socket_path.empty() && !uses_tcp) {
    auto path = DefaultSocketPath(UniqueFd(open("/proc/self/exe", O_PATH | O_CLOEXEC)).get());
    if (!path.ok()) return path.status();
    flags.listener.socket_path = *std::move(path);
  }
  const sigset_t stop_signals = BlockStopSignals();
  RaiseDescriptorLimit();
  auto tokens = flags.token_file.empty() ? Tokens() : Tokens::Read(flags.token_file);
  if (!tokens.ok()) return tokens.status();
  auto stores = OpenCacheStores(flags);
  if (!stores.ok()) return stores.status();
  Engine engine(flags.engine, *std::move(stores));
  Metrics metrics(/*enabled=*/!flags.monitor_address.empty());
  absl::StatusOr<std::unique_ptr<Monitor>> started = nullptr;
  if (!flags.monitor_address.empty()) {
    started =
        Monitor::Start(flags.monitor_address, [&] { return metrics.Render(engine.GetStats()); });
    if (!started.ok()) return started.status();
  }
  Monitor* const monitor = started->get();
  Gate gate(flags.gate, *std::move(tokens), metrics);
  const auto listener =
      Listener::Start(flags.listener, engine, gate, [] { kill(getpid(), SIGTERM); });
  if (!listener.ok()) return listener.status();
  if (monitor != nullptr) monitor->SetServing(true);
  Log(LogLevel::kInfo, "listening",
      {{"socket", flags.listener.socket_path},
       {"port", (*listener)->tcp_port()},
       {"metrics_port", monitor != nullptr ? monitor->port() : 0},
       {"build", BuildId()}});

  WaitUntilStoppedOrIdle(stop_signals, engine, flags.idle_timeout);
  Log(LogLevel::kInfo, "draining");
  (*listener)->AnnounceExit();
  if (monitor != nullptr) monitor->SetServing(false);
  // Balancers need a moment to notice. A second signal cuts it short.
  const timespec notice =
      absl::ToTimespec(flags.drain_notice.value_or(absl::Seconds(uses_tcp ? 3 : 0)));
  sigtimedwait(&stop_signals, nullptr, &notice);
  gate.CancelSessions();
  return absl::OkStatus();
}

absl::Status Run(DaemonFlags flags) {
  // Debian builds Abseil with a search for deadlocks that every lock pays for.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Workers inherit this. Huge pages spare them nearly all of their page faults.
  setenv("MIMALLOC_LARGE_OS_PAGES", "1", /*replace=*/0);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If the parent ignored it, waitpid would see no workers.
  if (flags.reproduce.empty()) return Serve(std::move(flags));
  Scheduler scheduler(1, flags.engine.worker_memory);
  return Reproduce(flags.reproduce, scheduler);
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
  if (flags->help || flags->version) {
    std::cout << (flags->help ? DaemonUsage() : "dagd " + std::string(kVersion) + "\n")
              << std::flush;
    return EXIT_SUCCESS;
  }
  const absl::Status status = Run(*std::move(flags));
  if (!status.ok()) std::cerr << "dagd: " << status.message() << '\n';
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace dagd

// gRPC's threads are still running, so static destructors must not.
int main(int argc, char** argv) { _exit(dagd::Main(argc, argv)); }
