#include "clients/connection.h"

#include <fcntl.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/security/credentials.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "clients/local_daemon.h"
#include "proto/address.h"
#include "proto/credentials.h"
#include "proto/limits.h"

namespace dagd {
namespace {

// The daemon marks each failure that another attempt would only repeat, and gRPC then makes none.
constexpr char kServiceConfig[] = R"({
  "loadBalancingConfig": [{"round_robin": {}}],
  "healthCheckConfig": {"serviceName": "dagd.v1.Compiler"},
  "methodConfig": [{
    "name": [{"service": "dagd.v1.Compiler"}],
    "retryPolicy": {
      "maxAttempts": 5, "initialBackoff": "0.1s", "maxBackoff": "2s", "backoffMultiplier": 3,
      "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "INTERNAL"]
    }
  }]
})";

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool Retries() { return Variable("DAGD_RETRY") != "0"; }

grpc::ChannelArguments CommonArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  return arguments;
}

// A connected socket spares gRPC's resolver and balancer, and gives plainer errors.
absl::StatusOr<std::shared_ptr<grpc::Channel>> ChannelOn(absl::StatusOr<UniqueFd> socket) {
  if (!socket.ok()) return absl::UnavailableError(socket.status().message());
  fcntl(socket->get(), F_SETFL, O_NONBLOCK);
  constexpr int kBufferBytes = 4 << 20;  // The kernel lowers it to net.core.wmem_max.
  setsockopt(socket->get(), SOL_SOCKET, SO_SNDBUF, &kBufferBytes, sizeof kBufferBytes);
  grpc::ChannelArguments arguments = CommonArguments();
  arguments.SetInt(GRPC_ARG_MINIMAL_STACK, 1);
  return grpc::CreateCustomInsecureChannelFromFd("dagd", socket->Release(), arguments);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TcpCredentials() {
  if (Variable("DAGD_INSECURE") == "1") return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls;
  std::string token = Variable("DAGD_TOKEN");
  for (const auto& [variable, contents] : {std::pair{"DAGD_TLS_CA", &tls.pem_root_certs},
                                           {"DAGD_TLS_CERT", &tls.pem_cert_chain},
                                           {"DAGD_TLS_KEY", &tls.pem_private_key},
                                           {"DAGD_TOKEN_FILE", &token}}) {
    if (const std::string path = Variable(variable); !path.empty()) {
      auto text = ReadCredentials(path);
      if (!text.ok()) return absl::UnavailableError(text.status().message());
      *contents = *std::move(text);
    }
  }
  if (tls.pem_cert_chain.empty() != tls.pem_private_key.empty()) {
    return absl::UnavailableError("DAGD_TLS_CERT and DAGD_TLS_KEY go together");
  }
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::UnavailableError("a token is one word of ASCII characters");
  }
  auto channel = grpc::SslCredentials(tls);
  if (token.empty()) return channel;
  return grpc::CompositeChannelCredentials(channel, grpc::AccessTokenCredentials(token));
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> ChannelOverTcp(const std::string& address) {
  constexpr int kKeepaliveMilliseconds = 30'000;
  constexpr int kFirstReconnectMilliseconds = 100;
  // A call's status says the same, and compilers' users read standard error.
  if (Variable("GRPC_VERBOSITY").empty()) gpr_set_log_function([](gpr_log_func_args*) {});
  const auto credentials = TcpCredentials();
  if (!credentials.ok()) return credentials.status();
  grpc::ChannelArguments arguments = CommonArguments();
  arguments.SetServiceConfigJSON(kServiceConfig);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, Retries());
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, kMaxRequestBytes);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMilliseconds);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // A new channel connects anew.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (const std::string name = Variable("DAGD_TLS_NAME"); !name.empty()) {
    arguments.SetSslTargetNameOverride(name);
  }
  return grpc::CreateCustomChannel(address, *credentials, arguments);
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::string& address) {
  if (const auto path = UnixSocketPath(address)) return ChannelOn(ConnectToSocket(*path));
  if (!address.empty()) return ChannelOverTcp(address);
  const auto daemon = LocalDaemon::Locate();
  if (!daemon.ok()) return daemon.status();
  return ChannelOn(daemon->ConnectOrStart());
}

bool ReconnectsTo(const std::string& address) {
  return address.empty() || (!UnixSocketPath(address) && Retries());
}

}  // namespace dagd
