// Calls to a daemon. Each returns its stream of messages joined into one.
#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "proto/dagd.pb.h"

namespace dagd {

class Client {
 public:
  // With no address, it starts or reuses this user's own daemon.
  explicit Client(std::string address) : address_(std::move(address)) {}

  absl::StatusOr<v1::DagResponse> Call(const v1::BuildRequest& request) const;
  absl::StatusOr<v1::DagResponse> Call(const v1::LegalizeRequest& request) const;
  absl::StatusOr<v1::KnownBitsResponse> Call(const v1::KnownBitsRequest& request) const;
  // The file is the response's text if all of it is text, else its data.
  absl::StatusOr<v1::EmitResponse> Call(const v1::EmitRequest& request) const;
  absl::StatusOr<v1::Stats> GetStats() const;

  // Returns once the daemon has stopped listening; false if this user's own was not running.
  absl::StatusOr<bool> Stop() const;

 private:
  const std::string address_;
};

}  // namespace dagd
