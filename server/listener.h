// The gRPC server: its sockets, TLS and the bounds on what it buffers.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "proto/limits.h"

namespace dagd {

class Engine;
class Gate;

struct ListenerConfig {
  std::string socket_path;  // Empty: no Unix socket.
  std::string tcp_address;  // HOST:PORT. Empty: no TCP.
  bool insecure = false;    // TCP without TLS or authentication.
  std::string certificate_file;
  std::string key_file;
  std::string client_ca_file;  // Empty: no client certificates.
  uint64_t max_request_bytes = kMaxRequestBytes;
  absl::Duration drain_time = absl::Seconds(30);
};

// Serves dagd's services, health and reflection for as long as it exists.
class Listener {
 public:
  // Only this user can open the Unix socket. The Stop RPC calls `request_stop`.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(const ListenerConfig& config,
                                                         Engine& engine, Gate& gate,
                                                         std::function<void()> request_stop);

  // Refuses new calls and gives the running ones the drain time.
  virtual ~Listener() = default;

  // Turns health to NOT_SERVING. Calls are still served.
  virtual void AnnounceExit() = 0;

  virtual int tcp_port() const = 0;
};

}  // namespace dagd
