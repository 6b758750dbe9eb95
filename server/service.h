// The gRPC face of the engine.
#pragma once

#include <grpcpp/impl/service_type.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace dagd {

class Engine;
class Gate;

// By full name.
using Services = std::map<std::string, std::unique_ptr<grpc::Service>>;

// The Stop RPC calls `request_stop`.
Services MakeServices(Engine& engine, Gate& gate, std::function<void()> request_stop);

}  // namespace dagd
