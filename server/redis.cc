#include "server/redis.h"

#include <hiredis/hiredis.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Regex.h"

namespace dagd {
namespace {

constexpr uint64_t kMaxReceivedBytes = uint64_t{512} << 20;
constexpr double kMinBytesPerSecond = 16 << 20;

// Also empties this thread's queue of errors, which gRPC's TLS would take for its own.
std::string TakeOpenSslError() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  const char* reason =
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  return reason != nullptr ? reason : "the connection was closed";
}

std::string TextOf(const redisReply& reply) {
  return reply.str != nullptr ? std::string(reply.str, reply.len) : "";
}

}  // namespace

std::optional<RedisEndpoint> RedisEndpoint::Parse(const std::string& url) {
  const llvm::Regex form(
      R"(^redis(s?)://(([^:@/]+)@)?(\[[0-9a-fA-F:.]+\]|[-_.a-zA-Z0-9]+)(:([0-9]+))?(/([0-9]*))?$)");
  llvm::SmallVector<llvm::StringRef> parts;
  if (!form.match(url, &parts)) return std::nullopt;
  return RedisEndpoint{.uses_tls = !parts[1].empty(),
                       .user = parts[3].str(),
                       .host = parts[4].str(),
                       .port = parts[6].empty() ? "6379" : parts[6].str(),
                       .database = parts[8].str()};
}

absl::Status RedisEndpoint::LoadAuthority(const std::string& ca_file) {
  tls.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  const int loaded = ca_file.empty() ? SSL_CTX_set_default_verify_paths(tls.get())
                                     : SSL_CTX_load_verify_file(tls.get(), ca_file.c_str());
  if (loaded == 1) return absl::OkStatus();
  return absl::InvalidArgumentError("cannot read " + ca_file + ": " + TakeOpenSslError());
}

RedisConnection::RedisConnection() : reader_(redisReaderCreate()) {}

RedisConnection::~RedisConnection() {
  BIO_free_all(stream_);
  ERR_clear_error();
  redisReaderFree(reader_);
}

absl::StatusOr<std::unique_ptr<RedisConnection>> RedisConnection::Open(
    const RedisEndpoint& endpoint, absl::Duration timeout) {
  std::unique_ptr<RedisConnection> connection(new RedisConnection());
  connection->deadline_ = absl::Now() + timeout;
  if (absl::Status status = connection->Connect(endpoint); !status.ok()) return status;
  std::vector<Command> commands;
  if (!endpoint.user.empty()) {
    commands.push_back({"AUTH", endpoint.user, endpoint.password});
  } else if (!endpoint.password.empty()) {
    commands.push_back({"AUTH", endpoint.password});
  }
  if (!endpoint.database.empty()) commands.push_back({"SELECT", endpoint.database});
  commands.push_back({"PING"});
  const auto replies = connection->Run(commands, timeout);
  if (!replies.ok()) return replies.status();
  for (const RedisReply& reply : *replies) {
    if (!reply.error.empty()) return absl::UnavailableError(reply.error);
  }
  return connection;
}

absl::Status RedisConnection::Connect(const RedisEndpoint& endpoint) {
  stream_ = BIO_new_connect((endpoint.host + ":" + endpoint.port).c_str());
  BIO_set_conn_mode(stream_, BIO_SOCK_NONBLOCK | BIO_SOCK_NODELAY);
  if (endpoint.uses_tls) {
    stream_ = BIO_push(BIO_new_ssl(endpoint.tls.get(), /*client=*/1), stream_);
    SSL* session = nullptr;
    BIO_get_ssl(stream_, &session);
    const std::string name(absl::StripSuffix(absl::StripPrefix(endpoint.host, "["), "]"));
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) != 1) {
      SSL_set_tlsext_host_name(session, name.c_str());
      if (SSL_set1_host(session, name.c_str()) != 1) return absl::UnavailableError("bad host name");
    }
  }
  while (BIO_do_connect(stream_) <= 0) {
    if (absl::Status status = WaitToRetry(); !status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<RedisReply>> RedisConnection::Run(std::span<const Command> commands,
                                                             absl::Duration timeout) {
  deadline_ = absl::Now() + timeout;
  received_bytes_ = 0;
  for (const Command& command : commands) {
    if (absl::Status status = Send(command); !status.ok()) return status;
  }
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) {
    auto reply = Receive();
    if (!reply.ok()) return reply.status();
    replies.push_back(*std::move(reply));
  }
  return replies;
}

absl::Status RedisConnection::Send(const Command& command) {
  std::vector<const char*> words;
  std::vector<size_t> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* encoded = nullptr;
  const int size = redisFormatCommandArgv(&encoded, words.size(), words.data(), sizes.data());
  if (size < 0) return absl::ResourceExhaustedError("a command is too large");
  const absl::Cleanup free_encoded = [&] { redisFreeCommand(encoded); };
  for (int done = 0; done < size;) {
    if (const int sent = BIO_write(stream_, encoded + done, size - done); sent > 0) {
      done += sent;
      CountBytes(sent);
    } else if (absl::Status status = WaitToRetry(); !status.ok()) {
      return status;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<RedisReply> RedisConnection::Receive() {
  void* parsed = nullptr;
  while (redisReaderGetReply(reader_, &parsed) == REDIS_OK && parsed == nullptr) {
    std::array<char, size_t{1} << 16> buffer;
    if (const int size = BIO_read(stream_, buffer.data(), buffer.size()); size > 0) {
      received_bytes_ += size;
      if (received_bytes_ > kMaxReceivedBytes) return absl::UnavailableError("a reply is too long");
      CountBytes(size);
      redisReaderFeed(reader_, buffer.data(), size);
    } else if (absl::Status status = WaitToRetry(); !status.ok()) {
      return status;
    }
  }
  if (parsed == nullptr) return absl::UnavailableError(redisReaderGetError(reader_));
  const absl::Cleanup free_parsed = [&] { freeReplyObject(parsed); };
  const auto& source = *static_cast<const redisReply*>(parsed);
  RedisReply reply;
  if (source.type == REDIS_REPLY_ERROR) reply.error = TextOf(source);
  for (const redisReply* item : std::span(source.element, source.elements)) {
    reply.items.push_back(TextOf(*item));
  }
  return reply;
}

absl::Status RedisConnection::WaitToRetry() {
  if (!BIO_should_retry(stream_)) return absl::UnavailableError(TakeOpenSslError());
  pollfd socket{.fd = static_cast<int>(BIO_get_fd(stream_, nullptr)), .events = POLLOUT};
  if (BIO_should_read(stream_)) socket.events = POLLIN;
  const timespec left = absl::ToTimespec(std::max(deadline_ - absl::Now(), absl::ZeroDuration()));
  if (ppoll(&socket, 1, &left, nullptr) != 0) return absl::OkStatus();
  return absl::DeadlineExceededError("it did not answer in time");
}

void RedisConnection::CountBytes(size_t bytes) {
  deadline_ += absl::Seconds(bytes / kMinBytesPerSecond);
}

}  // namespace dagd
