// Calls to a daemon. Each returns its stream of messages joined into one.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "proto/dagd.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace dagd {

// Connects at the first call. Destroying it then waits some milliseconds for gRPC's threads.
class Client {
 public:
  // With no address, it starts or reuses this user's own daemon.
  explicit Client(std::string address) : address_(std::move(address)) {}

  absl::StatusOr<v1::DagResponse> Call(const v1::BuildRequest& request);
  absl::StatusOr<v1::DagResponse> Call(const v1::LegalizeRequest& request);
  absl::StatusOr<v1::KnownBitsResponse> Call(const v1::KnownBitsRequest& request);
  absl::StatusOr<v1::PreviewResponse> Call(const v1::PreviewRequest& request);
  // The file is the response's text if all of it is text, else its data.
  absl::StatusOr<v1::EmitResponse> Call(const v1::EmitRequest& request);
  absl::StatusOr<v1::Stats> GetStats();

  // Returns once the daemon has stopped listening; false if this user's own was not running.
  absl::StatusOr<bool> Stop();

 private:
  template <typename Response, typename Rpc>
  absl::StatusOr<Response> Invoke(const Rpc& rpc);

  std::string address_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace dagd
