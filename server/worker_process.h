// The daemon's handle on one worker.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/channel.h"
#include "server/worker.pb.h"

namespace dagd {

// A worker is the daemon's own executable, run with this argument.
inline constexpr std::string_view kWorkerFlag = "--worker";

// Asked now and then while waiting. An error ends the wait and becomes its result.
using Interruption = std::function<absl::Status()>;

class WorkerProcess {
 public:
  // `memory_limit` is in bytes; 0 sets none.
  static absl::StatusOr<std::unique_ptr<WorkerProcess>> Start(uint64_t memory_limit);

  WorkerProcess(pid_t pid, UniqueFd socket) : pid_(pid), channel_(std::move(socket)) {}
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { Kill(); }

  // One round trip, with `input` and `output` as the attachments. An interruption kills the worker.
  absl::StatusOr<worker::Reply> Call(const worker::Request& request,
                                     const Interruption& interruption, std::string_view input = {},
                                     std::string* output = nullptr);

  // Has the worker free its module, and does not wait for that.
  void CloseModule();

  bool IsAlive();
  pid_t pid() const { return pid_; }

  std::optional<CrashNote> crash() const { return channel_.crash(); }

 private:
  // Returns the status from waitpid.
  int Kill();
  absl::Status ExplainDeath();

  const pid_t pid_;
  Channel channel_;
  std::optional<int> wait_status_;
};

}  // namespace dagd
