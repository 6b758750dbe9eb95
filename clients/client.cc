#include "clients/client.h"

#include <fcntl.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/grpcpp.h>

#include <memory>

#include "absl/time/clock.h"
#include "clients/join.h"
#include "clients/local_daemon.h"
#include "proto/address.h"
#include "proto/dagd.grpc.pb.h"
#include "proto/diagnostic.h"

namespace dagd {
namespace {

using Stub = v1::Compiler::Stub;

absl::Status FromGrpc(const grpc::Status& status) {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  v1::StatusDetails details;
  v1::Diagnostic diagnostic;
  if (details.ParseFromString(status.error_details()) && !details.details().empty() &&
      details.details(0).UnpackTo(&diagnostic)) {
    return StatusOf(code, diagnostic);
  }
  if (status.ok()) return absl::OkStatus();
  // Whatever its code, a status without a diagnostic is no verdict on the input.
  return absl::UnavailableError("no answer from the server: " + status.error_message());
}

grpc::ChannelArguments ChannelArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_MINIMAL_STACK, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  return arguments;
}

absl::StatusOr<UniqueFd> ConnectToOwnDaemon() {
  const auto daemon = LocalDaemon::Locate();
  if (!daemon.ok()) return daemon.status();
  return daemon->ConnectOrStart();
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::string& address) {
  // Never undone: shutting gRPC down with the last channel would take longer than a small call.
  grpc_init();
  const auto path = UnixSocketPath(address);
  if (!address.empty() && !path) {
    return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                     ChannelArguments());
  }
  // A connected socket spares gRPC's resolver and balancer, and gives plainer errors.
  auto socket = path ? ConnectToSocket(*path) : ConnectToOwnDaemon();
  if (!socket.ok()) return absl::UnavailableError(socket.status().message());
  fcntl(socket->get(), F_SETFL, O_NONBLOCK);
  return grpc::CreateCustomInsecureChannelFromFd("dagd", socket->Release(), ChannelArguments());
}

// `call` takes a stub, a context and the response to fill, and returns a grpc::Status.
template <typename Response, typename Call>
absl::StatusOr<Response> Invoke(const std::string& address, const Call& call) {
  // This user's own daemon may be exiting just now; the next attempt starts another.
  for (int attempts_left = address.empty() ? 2 : 0;; --attempts_left) {
    const auto channel = Connect(address);
    if (!channel.ok()) return channel.status();
    Stub stub(*channel);
    grpc::ClientContext context;
    Response response;
    const absl::Status status = FromGrpc(call(stub, context, response));
    if (status.ok()) return response;
    if (!absl::IsUnavailable(status) || attempts_left == 0) return status;
  }
}

template <typename Request, typename Response>
absl::StatusOr<Response> InvokeStreaming(const std::string& address, const Request& request,
                                         std::unique_ptr<grpc::ClientReader<Response>> (
                                             Stub::*method)(grpc::ClientContext*, const Request&)) {
  return Invoke<Response>(address, [&](Stub& stub, grpc::ClientContext& context, Response& whole) {
    const auto reader = (stub.*method)(&context, request);
    for (Response part; reader->Read(&part);) Join(whole, part);
    return reader->Finish();
  });
}

void WaitUntilClosed(const std::string& socket_path) {
  const absl::Time deadline = absl::Now() + absl::Seconds(10);
  while (ConnectToSocket(socket_path).ok() && absl::Now() < deadline) {
    absl::SleepFor(absl::Milliseconds(2));
  }
}

}  // namespace

absl::StatusOr<v1::DagResponse> Client::Call(const v1::BuildRequest& request) const {
  return InvokeStreaming(address_, request, &Stub::Build);
}

absl::StatusOr<v1::DagResponse> Client::Call(const v1::LegalizeRequest& request) const {
  return InvokeStreaming(address_, request, &Stub::Legalize);
}

absl::StatusOr<v1::KnownBitsResponse> Client::Call(const v1::KnownBitsRequest& request) const {
  return InvokeStreaming(address_, request, &Stub::QueryKnownBits);
}

absl::StatusOr<v1::EmitResponse> Client::Call(const v1::EmitRequest& request) const {
  return InvokeStreaming(address_, request, &Stub::Emit);
}

absl::StatusOr<v1::Stats> Client::GetStats() const {
  return Invoke<v1::Stats>(address_, [](Stub& stub, auto& context, v1::Stats& stats) {
    return stub.GetStats(&context, {}, &stats);
  });
}

absl::StatusOr<bool> Client::Stop() const {
  std::string address = address_;
  if (address.empty()) {
    const auto daemon = LocalDaemon::Locate();
    if (!daemon.ok()) return daemon.status();
    if (!ConnectToSocket(daemon->socket_path()).ok()) return false;
    address = "unix:" + daemon->socket_path();
  }
  const auto response =
      Invoke<v1::StopResponse>(address, [](Stub& stub, auto& context, v1::StopResponse& stopped) {
        return stub.Stop(&context, {}, &stopped);
      });
  if (!response.ok()) return response.status();
  if (const auto path = UnixSocketPath(address)) WaitUntilClosed(*path);
  return true;
}

}  // namespace dagd
