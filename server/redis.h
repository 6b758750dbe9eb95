// A connection to Redis or Valkey. hiredis speaks the protocol; OpenSSL carries the bytes, because
// Debian's hiredis has no TLS, and no deadline for a whole exchange.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

struct bio_st;
struct redisReader;  // NOLINT(readability-identifier-naming): hiredis's.
struct ssl_ctx_st;

namespace dagd {

struct RedisEndpoint {
  // From redis://[USER@]HOST[:PORT][/DATABASE], or rediss:// for TLS.
  static std::optional<RedisEndpoint> Parse(const std::string& url);

  // Reads the CA that the server's certificate needs. Empty: the system's.
  absl::Status LoadAuthority(const std::string& ca_file);

  bool uses_tls = false;
  std::string user;
  std::string password;
  std::string host;  // An IPv6 address has its brackets.
  std::string port;
  std::string database;
  std::shared_ptr<ssl_ctx_st> tls;
};

struct RedisReply {
  std::string error;
  std::vector<std::string> items;  // Of an array. One that is nil is empty.
};

class RedisConnection {
 public:
  using Command = std::vector<std::string_view>;

  // Connects and logs in. Resolving the host's name may take longer than `timeout`.
  static absl::StatusOr<std::unique_ptr<RedisConnection>> Open(const RedisEndpoint& endpoint,
                                                               absl::Duration timeout);
  RedisConnection(const RedisConnection&) = delete;
  RedisConnection& operator=(const RedisConnection&) = delete;
  ~RedisConnection();

  // One round trip, which may take `timeout` and a second for each 16 MiB. After an error, the
  // connection is of no more use.
  absl::StatusOr<std::vector<RedisReply>> Run(std::span<const Command> commands,
                                              absl::Duration timeout);

 private:
  RedisConnection();

  absl::Status Connect(const RedisEndpoint& endpoint);
  absl::Status Send(const Command& command);
  absl::StatusOr<RedisReply> Receive();
  absl::Status WaitToRetry();
  void CountBytes(size_t bytes);

  bio_st* stream_ = nullptr;
  redisReader* const reader_;
  absl::Time deadline_;
  uint64_t received_bytes_ = 0;  // In this round trip.
};

}  // namespace dagd
