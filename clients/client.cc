#include "clients/client.h"

#include <grpcpp/grpcpp.h>

#include <memory>

#include "absl/time/clock.h"
#include "clients/connection.h"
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
  if (code == absl::StatusCode::kResourceExhausted) return {code, status.error_message()};
  // Any other status without a diagnostic is no verdict on the input.
  const bool is_refusal = code == absl::StatusCode::kUnauthenticated;
  return absl::UnavailableError(
      (is_refusal ? "the server refuses: " : "no answer from the server: ") +
      status.error_message());
}

template <typename Request, typename Response>
auto Streaming(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                             const Request&),
               const Request& request) {
  return [method, &request](Stub& stub, grpc::ClientContext& context, Response& whole) {
    const auto reader = (stub.*method)(&context, request);
    for (Response part; reader->Read(&part);) Join(whole, part);
    return reader->Finish();
  };
}

void WaitUntilClosed(const std::string& socket_path) {
  const absl::Time deadline = absl::Now() + absl::Seconds(10);
  while (ConnectToSocket(socket_path).ok() && absl::Now() < deadline) {
    absl::SleepFor(absl::Milliseconds(2));
  }
}

}  // namespace

// `rpc` takes a stub, a context and the response to fill, and returns a grpc::Status.
template <typename Response, typename Rpc>
absl::StatusOr<Response> Client::Invoke(const Rpc& rpc) {
  // This user's own daemon may be exiting just now; the next attempt starts another. On TCP, gRPC
  // retries no call whose answer has begun, and keeps a connection to a replica that is draining.
  for (int attempts_left = ReconnectsTo(address_) ? 2 : 0;; --attempts_left) {
    if (channel_ == nullptr) {
      auto channel = Connect(address_);
      if (!channel.ok()) return channel.status();
      channel_ = *std::move(channel);
    }
    Stub stub(channel_);
    grpc::ClientContext context;
    Response response;
    absl::Status status = FromGrpc(rpc(stub, context, response));
    if (status.ok()) return response;
    if (!absl::IsUnavailable(status)) return status;
    channel_.reset();
    if (attempts_left == 0) return status;
  }
}

absl::StatusOr<v1::DagResponse> Client::Call(const v1::BuildRequest& request) {
  return Invoke<v1::DagResponse>(Streaming(&Stub::Build, request));
}

absl::StatusOr<v1::DagResponse> Client::Call(const v1::LegalizeRequest& request) {
  return Invoke<v1::DagResponse>(Streaming(&Stub::Legalize, request));
}

absl::StatusOr<v1::KnownBitsResponse> Client::Call(const v1::KnownBitsRequest& request) {
  return Invoke<v1::KnownBitsResponse>(Streaming(&Stub::QueryKnownBits, request));
}

absl::StatusOr<v1::PreviewResponse> Client::Call(const v1::PreviewRequest& request) {
  return Invoke<v1::PreviewResponse>(Streaming(&Stub::Preview, request));
}

absl::StatusOr<v1::EmitResponse> Client::Call(const v1::EmitRequest& request) {
  return Invoke<v1::EmitResponse>(Streaming(&Stub::Emit, request));
}

absl::StatusOr<v1::Stats> Client::GetStats() {
  return Invoke<v1::Stats>([](Stub& stub, auto& context, v1::Stats& stats) {
    return stub.GetStats(&context, {}, &stats);
  });
}

absl::StatusOr<bool> Client::Stop() {
  if (address_.empty()) {
    const auto daemon = LocalDaemon::Locate();
    if (!daemon.ok()) return daemon.status();
    if (!ConnectToSocket(daemon->socket_path()).ok()) return false;
    address_ = "unix:" + daemon->socket_path();
  }
  const auto response =
      Invoke<v1::StopResponse>([](Stub& stub, auto& context, v1::StopResponse& stopped) {
        return stub.Stop(&context, {}, &stopped);
      });
  if (!response.ok()) return response.status();
  if (const auto path = UnixSocketPath(address_)) WaitUntilClosed(*path);
  return true;
}

}  // namespace dagd
