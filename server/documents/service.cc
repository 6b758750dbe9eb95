#include "server/documents/service.h"

#include <utility>

#include "proto/documents.grpc.pb.h"
#include "server/documents/session.h"
#include "server/gate.h"

namespace dagd {
namespace {

using Stream = grpc::ServerReaderWriter<v1::DocumentEvent, v1::DocumentRequest>;

class DocumentsService final : public v1::Documents::Service {
 public:
  DocumentsService(Engine& engine, Gate& gate) : engine_(engine), gate_(gate) {}

  grpc::Status Session(grpc::ServerContext* context, Stream* stream) override {
    return gate_.ServeSession(*context, "Session",
                              [&](const Caller& caller) { return Serve(caller, *stream); });
  }

 private:
  absl::Status Serve(const Caller& caller, Stream& stream) {
    DocumentSession session(
        engine_, [&](const v1::DocumentEvent& event) { stream.Write(event); }, caller.interruption);
    for (v1::DocumentRequest request; stream.Read(&request); request.Clear()) {
      const v1::Options& options =
          request.has_open() ? request.open().options() : request.configure().options();
      if (absl::Status status = CheckOptions(caller, options); !status.ok()) return status;
      session.Receive(std::move(request));
    }
    return caller.interruption();
  }

  Engine& engine_;
  Gate& gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDocumentsService(Engine& engine, Gate& gate) {
  return std::make_unique<DocumentsService>(engine, gate);
}

}  // namespace dagd
