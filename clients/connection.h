// Channels to a daemon.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace dagd {

// With no address, it starts or reuses this user's own daemon. A channel on TCP takes its
// credentials from the environment, adds them to each call, and balances and retries by itself.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::string& address);

// Whether a call that broke off, or found no server, is worth another channel.
bool ReconnectsTo(const std::string& address);

}  // namespace dagd
