#include "server/service.h"

#include <utility>

#include "proto/compression.h"
#include "proto/dagd.grpc.pb.h"
#include "server/documents/service.h"
#include "server/engine.h"
#include "server/gate.h"
#include "server/responses.h"

namespace dagd {
namespace {

class CompilerService final : public v1::Compiler::Service {
 public:
  CompilerService(Engine& engine, Gate& gate, std::function<void()> request_stop)
      : engine_(engine), gate_(gate), request_stop_(std::move(request_stop)) {}

  grpc::Status Build(grpc::ServerContext* context, const v1::BuildRequest* request,
                     grpc::ServerWriter<v1::DagResponse>* writer) override {
    return Answer(*context, "Build", *request, *writer, StreamDags);
  }

  grpc::Status Legalize(grpc::ServerContext* context, const v1::LegalizeRequest* request,
                        grpc::ServerWriter<v1::DagResponse>* writer) override {
    return Answer(*context, "Legalize", *request, *writer, StreamDags);
  }

  grpc::Status QueryKnownBits(grpc::ServerContext* context, const v1::KnownBitsRequest* request,
                              grpc::ServerWriter<v1::KnownBitsResponse>* writer) override {
    return Answer(*context, "QueryKnownBits", *request, *writer, StreamFacts);
  }

  grpc::Status Emit(grpc::ServerContext* context, const v1::EmitRequest* request,
                    grpc::ServerWriter<v1::EmitResponse>* writer) override {
    return Answer(
        *context, "Emit", *request, *writer,
        [&](const Outcome& outcome, const auto& sink) { StreamFile(outcome, *request, sink); });
  }

  grpc::Status Preview(grpc::ServerContext* context, const v1::PreviewRequest* request,
                       grpc::ServerWriter<v1::PreviewResponse>* writer) override {
    const auto stream = [&](const Outcome& outcome, const auto& sink) {
      StreamPreviews(outcome, *request, sink);
    };
    return Answer(*context, "Preview", *request, *writer, stream);
  }

  grpc::Status GetStats(grpc::ServerContext* context, const v1::GetStatsRequest* /*request*/,
                        v1::Stats* stats) override {
    return gate_.ServeAlways(*context, "GetStats", [&](const Caller& /*caller*/) {
      *stats = engine_.GetStats();
      return absl::OkStatus();
    });
  }

  grpc::Status Stop(grpc::ServerContext* context, const v1::StopRequest* /*request*/,
                    v1::StopResponse* /*response*/) override {
    return gate_.ServeAlways(*context, "Stop", [&](const Caller& caller) {
      if (!caller.is_local) {
        return absl::PermissionDeniedError("only a client on its Unix socket can stop the daemon");
      }
      request_stop_();
      return absl::OkStatus();
    });
  }

 private:
  template <typename Request, typename Response, typename Stream>
  grpc::Status Answer(grpc::ServerContext& context, std::string_view method, const Request& request,
                      grpc::ServerWriter<Response>& writer, const Stream& stream) {
    const size_t bytes = request.ByteSizeLong() + MaxDecompressedSize(request.module().zstd_data());
    return gate_.Serve(context, method, bytes, [&](const Caller& caller) {
      if (auto status = CheckOptions(caller, request.options()); !status.ok()) return status;
      const auto outcome = engine_.Run(request, caller.interruption);
      if (!outcome.ok()) return outcome.status();
      stream(*outcome, [&](const Response& response, bool is_last) {
        grpc::WriteOptions options;
        if (is_last) options.set_last_message();  // It then travels with the status.
        writer.Write(response, options);
      });
      return absl::OkStatus();
    });
  }

  Engine& engine_;
  Gate& gate_;
  const std::function<void()> request_stop_;
};

}  // namespace

Services MakeServices(Engine& engine, Gate& gate, std::function<void()> request_stop) {
  Services services;
  services[v1::Compiler::service_full_name()] =
      std::make_unique<CompilerService>(engine, gate, std::move(request_stop));
  services[kDocumentsServiceName] = MakeDocumentsService(engine, gate);
  return services;
}

}  // namespace dagd
