// The gRPC face of documents.
#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

namespace dagd {

class Engine;
class Gate;

inline constexpr char kDocumentsServiceName[] = "dagd.v1.Documents";

std::unique_ptr<grpc::Service> MakeDocumentsService(Engine& engine, Gate& gate);

}  // namespace dagd
