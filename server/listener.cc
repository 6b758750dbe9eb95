#include "server/listener.h"

#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/stat.h>

#include <thread>
#include <utility>
#include <vector>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "proto/address.h"
#include "proto/credentials.h"
#include "server/gate.h"
#include "server/log.h"
#include "server/service.h"

namespace dagd {
namespace {

// Sees a call's headers before gRPC reads its message, so that a stranger cannot fill the memory.
class Authenticator final : public grpc::AuthMetadataProcessor {
 public:
  explicit Authenticator(Gate& gate) : gate_(gate) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& headers, grpc::AuthContext* connection,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    const auto header = [&](const char* key) {
      const auto found = headers.find(key);
      if (found == headers.end()) return std::string_view();
      return std::string_view(found->second.data(), found->second.size());
    };
    // gRPC's balancer sends no token with its health checks.
    if (header(":path").starts_with("/grpc.health.v1.Health/")) return grpc::Status::OK;
    const absl::Status status = gate_.Authenticate(*connection, header(kAuthorizationKey));
    return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
  }

 private:
  Gate& gate_;
};

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TcpCredentials(
    const ListenerConfig& config, Gate& gate) {
  if (config.insecure) return grpc::InsecureServerCredentials();
  const auto certificate = ReadCredentials(config.certificate_file);
  if (!certificate.ok()) return certificate.status();
  const auto key = ReadCredentials(config.key_file);
  if (!key.ok()) return key.status();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({*key, *certificate});
  if (!config.client_ca_file.empty()) {
    auto authority = ReadCredentials(config.client_ca_file);
    if (!authority.ok()) return authority.status();
    options.pem_root_certs = *std::move(authority);
    // A client without a certificate may still have a token.
    options.client_certificate_request = GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  auto credentials = grpc::SslServerCredentials(options);
  credentials->SetAuthMetadataProcessor(std::make_shared<Authenticator>(gate));
  return credentials;
}

// gRPC removes whatever socket it finds at the path, even a running daemon's.
absl::Status CheckSocketIsFree(const std::string& path) {
  const absl::Status status = ConnectToSocket(path).status();
  if (status.ok()) return absl::AlreadyExistsError("a server is listening on " + path + " already");
  return absl::IsInvalidArgument(status) ? status : absl::OkStatus();
}

void SetBounds(grpc::ServerBuilder& builder, const ListenerConfig& config, const GateConfig& gate) {
  constexpr int kSpareThreads = 32;  // To poll, and to tell the surplus calls why they are refused.
  constexpr int kKeepaliveMilliseconds = 30'000;
  constexpr int kHandshakeMilliseconds = 20'000;
  builder.SetMaxReceiveMessageSize(config.max_request_bytes);
  // gRPC buffers a whole message before it checks the size, so only this bounds its memory.
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .SetMaxThreads(gate.max_calls + kSpareThreads)
                               .Resize(gate.max_bytes + 2 * config.max_request_bytes));
  // It would also inflate a message without any bound.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  if (config.tcp_address.empty()) return;
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeMilliseconds);
  // Each end pings, so that a host that has vanished neither holds a worker nor stalls a build.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
}

class GrpcListener final : public Listener {
 public:
  GrpcListener(const ListenerConfig& config, Gate& gate, Services services)
      : config_(config), gate_(gate), services_(std::move(services)) {}

  ~GrpcListener() override {
    if (server_ == nullptr) return;
    absl::Notification closed;
    const std::jthread closer([&] {
      server_->Shutdown(absl::ToChronoTime(absl::Now() + config_.drain_time));
      closed.Notify();
    });
    // gRPC also waits for idle streams, such as reflection's. Those end after the last reply.
    constexpr absl::Duration kGrace = absl::Seconds(1);
    for (bool was_idle = !gate_.HasCalls(); !closed.WaitForNotificationWithTimeout(kGrace);) {
      if (std::exchange(was_idle, !gate_.HasCalls()) && was_idle) {
        grpc_server_cancel_all_calls(server_->c_server());
      }
    }
  }

  absl::Status Listen() {
    grpc::ServerBuilder builder;
    if (!config_.socket_path.empty()) {
      if (absl::Status free = CheckSocketIsFree(config_.socket_path); !free.ok()) return free;
      builder.AddListeningPort("unix:" + config_.socket_path, grpc::InsecureServerCredentials());
    }
    if (!config_.tcp_address.empty()) {
      const auto credentials = TcpCredentials(config_, gate_);
      if (!credentials.ok()) return credentials.status();
      builder.AddListeningPort(config_.tcp_address, *credentials, &tcp_port_);
    }
    SetBounds(builder, config_, gate_.config());
    for (const auto& [name, service] : services_) builder.RegisterService(service.get());
    const mode_t old_mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
    server_ = builder.BuildAndStart();
    umask(old_mask);
    if (server_ == nullptr) {
      const bool has_both = !config_.socket_path.empty() && !config_.tcp_address.empty();
      return absl::UnavailableError("cannot listen on " + config_.socket_path +
                                    (has_both ? " and " : "") + config_.tcp_address);
    }
    for (const auto& [name, service] : services_) {
      server_->GetHealthCheckService()->SetServingStatus(name, true);
    }
    return absl::OkStatus();
  }

  void AnnounceExit() override { server_->GetHealthCheckService()->Shutdown(); }

  int tcp_port() const override { return tcp_port_; }

 private:
  const ListenerConfig config_;
  Gate& gate_;
  const Services services_;
  std::unique_ptr<grpc::Server> server_;
  int tcp_port_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(const ListenerConfig& config,
                                                          Engine& engine, Gate& gate,
                                                          std::function<void()> request_stop) {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    Log(LogLevel::kWarning, "grpc", {{"message", entry->message}});
  });
  grpc_init();  // Never undone: shutting the library down can wait ten seconds for its poller.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  auto listener = std::make_unique<GrpcListener>(
      config, gate, MakeServices(engine, gate, std::move(request_stop)));
  if (absl::Status status = listener->Listen(); !status.ok()) return status;
  return listener;
}

}  // namespace dagd
