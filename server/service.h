// The gRPC face of the engine.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/engine.h"

namespace dagd {

// Serves dagd.v1.Compiler, health and reflection for as long as it exists.
class GrpcServer {
 public:
  // Listens on a Unix socket that only this user can open. The Stop RPC calls `request_stop`.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(const std::string& socket_path,
                                                           Engine& engine,
                                                           std::function<void()> request_stop);

  // Refuses new calls and waits for the running ones.
  virtual ~GrpcServer() = default;
};

}  // namespace dagd
