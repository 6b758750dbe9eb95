#include "server/service.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <sys/stat.h>

#include <chrono>
#include <utility>

#include "proto/address.h"
#include "proto/dagd.grpc.pb.h"
#include "proto/diagnostic.h"
#include "proto/limits.h"
#include "server/responses.h"

namespace dagd {
namespace {

constexpr auto kDrainTime = std::chrono::seconds(30);

grpc::Status ToGrpc(const absl::Status& status) {
  v1::StatusDetails details;
  details.set_code(status.raw_code());
  details.set_message(std::string(status.message()));
  details.add_details()->PackFrom(DiagnosticOf(status));
  return {static_cast<grpc::StatusCode>(status.code()), details.message(),
          details.SerializeAsString()};
}

class CompilerService final : public v1::Compiler::Service {
 public:
  CompilerService(Engine& engine, std::function<void()> request_stop)
      : engine_(engine), request_stop_(std::move(request_stop)) {}

  grpc::Status Build(grpc::ServerContext* context, const v1::BuildRequest* request,
                     grpc::ServerWriter<v1::DagResponse>* writer) override {
    return Answer(*context, *request, *writer, StreamDags);
  }

  grpc::Status Legalize(grpc::ServerContext* context, const v1::LegalizeRequest* request,
                        grpc::ServerWriter<v1::DagResponse>* writer) override {
    return Answer(*context, *request, *writer, StreamDags);
  }

  grpc::Status QueryKnownBits(grpc::ServerContext* context, const v1::KnownBitsRequest* request,
                              grpc::ServerWriter<v1::KnownBitsResponse>* writer) override {
    return Answer(*context, *request, *writer, StreamFacts);
  }

  grpc::Status Emit(grpc::ServerContext* context, const v1::EmitRequest* request,
                    grpc::ServerWriter<v1::EmitResponse>* writer) override {
    return Answer(*context, *request, *writer, [&](const Outcome& outcome, const auto& sink) {
      StreamFile(outcome, *request, sink);
    });
  }

  grpc::Status GetStats(grpc::ServerContext* /*context*/, const v1::GetStatsRequest* /*request*/,
                        v1::Stats* stats) override {
    *stats = engine_.GetStats();
    return grpc::Status::OK;
  }

  grpc::Status Stop(grpc::ServerContext* /*context*/, const v1::StopRequest* /*request*/,
                    v1::StopResponse* /*response*/) override {
    request_stop_();
    return grpc::Status::OK;
  }

 private:
  template <typename Request, typename Response, typename Stream>
  grpc::Status Answer(grpc::ServerContext& context, const Request& request,
                      grpc::ServerWriter<Response>& writer, const Stream& stream) {
    absl::Mutex mutex;  // Only a few threads may poll one call at once.
    const auto outcome = engine_.Run(request, [&] {
      const absl::MutexLock lock(&mutex);
      return context.IsCancelled() ? absl::CancelledError("the call was cancelled")
                                   : absl::OkStatus();
    });
    if (!outcome.ok()) return ToGrpc(outcome.status());
    stream(*outcome, [&](const Response& response, bool is_last) {
      grpc::WriteOptions options;
      if (is_last) options.set_last_message();  // It then travels with the status.
      writer.Write(response, options);
    });
    return grpc::Status::OK;
  }

  Engine& engine_;
  const std::function<void()> request_stop_;
};

// gRPC removes whatever socket it finds at the path, even a running daemon's.
absl::Status CheckSocketIsFree(const std::string& path) {
  const absl::Status status = ConnectToSocket(path).status();
  if (status.ok()) return absl::AlreadyExistsError("a server is listening on " + path + " already");
  return absl::IsInvalidArgument(status) ? status : absl::OkStatus();
}

class RunningServer final : public GrpcServer {
 public:
  RunningServer(Engine& engine, std::function<void()> request_stop)
      : service_(engine, std::move(request_stop)) {}

  ~RunningServer() override {
    if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now() + kDrainTime);
  }

  bool Listen(const std::string& socket_path) {
    grpc_init();  // Never undone: shutting the library down can wait ten seconds for its poller.
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    builder.AddListeningPort("unix:" + socket_path, grpc::InsecureServerCredentials());
    builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
    builder.RegisterService(&service_);
    const mode_t old_mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
    server_ = builder.BuildAndStart();
    umask(old_mask);
    if (server_ == nullptr) return false;
    server_->GetHealthCheckService()->SetServingStatus(v1::Compiler::service_full_name(), true);
    return true;
  }

 private:
  CompilerService service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(const std::string& socket_path,
                                                              Engine& engine,
                                                              std::function<void()> request_stop) {
  if (absl::Status status = CheckSocketIsFree(socket_path); !status.ok()) return status;
  auto server = std::make_unique<RunningServer>(engine, std::move(request_stop));
  if (!server->Listen(socket_path))
    return absl::UnavailableError("cannot listen on " + socket_path);
  return server;
}

}  // namespace dagd
