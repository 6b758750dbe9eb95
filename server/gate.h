// What every call passes through: who is calling, whether there is room, metrics and the log.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "proto/dagd.pb.h"
#include "server/metrics.h"
#include "server/tokens.h"

namespace grpc {
class AuthContext;
class ServerContext;
class Status;
}  // namespace grpc

namespace dagd {

struct Caller {
  std::string identity;   // "local", "token:NAME", "certificate:SUBJECT" or "anonymous".
  bool is_local = false;  // On the Unix socket, and so the daemon's own user.
  // An error once the call is cancelled or past its deadline. Thread-safe.
  std::function<absl::Status()> interruption;
};

// Refuses options that make no sense for this caller.
absl::Status CheckOptions(const Caller& caller, const v1::Options& options);

struct GateConfig {
  uint32_t max_calls = 1024;               // Running or waiting.
  uint64_t max_bytes = uint64_t{4} << 30;  // Of their requests.
  bool log_local_calls = false;
};

// Thread-safe.
class Gate {
 public:
  using Work = absl::FunctionRef<absl::Status(const Caller&)>;

  Gate(const GateConfig& config, Tokens tokens, Metrics& metrics)
      : config_(config), tokens_(std::move(tokens)), metrics_(metrics) {}

  // Runs `work` if there is room for the call.
  grpc::Status Serve(grpc::ServerContext& context, std::string_view method, uint64_t request_bytes,
                     Work work);

  // The same for a stream that lasts until its client ends it, or CancelSessions does.
  grpc::Status ServeSession(grpc::ServerContext& context, std::string_view method, Work work);
  void CancelSessions();

  // For calls that return at once, and must do so under overload too.
  grpc::Status ServeAlways(grpc::ServerContext& context, std::string_view method, Work work);

  // Whether a call over TLS may go on, from its headers alone. Logs and counts a refusal.
  absl::Status Authenticate(const grpc::AuthContext& connection, std::string_view authorization);

  bool HasCalls();  // That Serve has admitted.

  const GateConfig& config() const { return config_; }

 private:
  std::optional<std::string> Identify(const grpc::AuthContext& connection,
                                      std::string_view authorization) const;
  absl::StatusOr<Caller> CallerOf(const grpc::ServerContext& context) const;
  absl::Status Enter(uint64_t request_bytes);
  void Leave(uint64_t request_bytes);

  const GateConfig config_;
  const Tokens tokens_;
  Metrics& metrics_;

  absl::Mutex mutex_;
  uint32_t calls_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::set<grpc::ServerContext*> sessions_ ABSL_GUARDED_BY(mutex_);
  bool takes_sessions_ ABSL_GUARDED_BY(mutex_) = true;
};

}  // namespace dagd
