#include "server/gate.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/server_context.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "proto/credentials.h"
#include "proto/diagnostic.h"
#include "server/log.h"
#include "server/transient.h"

namespace dagd {
namespace {

constexpr char kNoCredentials[] = "the call has no client certificate or token that dagd accepts";

grpc::Status ToGrpc(const absl::Status& status) {
  v1::StatusDetails details;
  details.set_code(status.raw_code());
  details.set_message(std::string(status.message()));
  details.add_details()->PackFrom(DiagnosticOf(status));
  return {static_cast<grpc::StatusCode>(status.code()), details.message(),
          details.SerializeAsString()};
}

std::string_view AuthorizationOf(const grpc::ServerContext& context) {
  const auto found = context.client_metadata().find(kAuthorizationKey);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

}  // namespace

absl::Status CheckOptions(const Caller& caller, const v1::Options& options) {
  if (caller.is_local || options.cpu() != "native") return absl::OkStatus();
  return absl::InvalidArgumentError("-mcpu=native would be the server's; name the processor");
}

grpc::Status Gate::Serve(grpc::ServerContext& context, std::string_view method,
                         uint64_t request_bytes, Work work) {
  return ServeAlways(context, method, [&](const Caller& caller) {
    absl::Status status = Enter(request_bytes);
    if (!status.ok()) return status;
    status = work(caller);
    Leave(request_bytes);
    return status;
  });
}

grpc::Status Gate::ServeSession(grpc::ServerContext& context, std::string_view method, Work work) {
  return Serve(context, method, /*request_bytes=*/0, [&](const Caller& caller) {
    {
      const absl::MutexLock lock(&mutex_);
      if (!takes_sessions_) return Transient(absl::UnavailableError("the server is exiting"));
      sessions_.insert(&context);
    }
    absl::Status status = work(caller);
    const absl::MutexLock lock(&mutex_);
    sessions_.erase(&context);
    return status;
  });
}

void Gate::CancelSessions() {
  const absl::MutexLock lock(&mutex_);
  takes_sessions_ = false;
  for (const grpc::ServerContext* session : sessions_) session->TryCancel();
}

grpc::Status Gate::ServeAlways(grpc::ServerContext& context, std::string_view method, Work work) {
  const absl::Time start = absl::Now();
  auto caller = CallerOf(context);
  if (!caller.ok()) return ToGrpc(caller.status());
  absl::Mutex polling;  // Only a few threads may poll one call at once.
  caller->interruption = [&] {
    const absl::MutexLock lock(&polling);
    if (!context.IsCancelled()) return absl::OkStatus();
    return absl::Now() < absl::FromChrono(context.deadline())
               ? absl::CancelledError("the call was cancelled")
               : absl::DeadlineExceededError("the call's deadline has passed");
  };
  const absl::Status status = work(*caller);

  const absl::Duration time = absl::Now() - start;
  metrics_.CountCall(method, status.code(), time);
  if (!caller->is_local || config_.log_local_calls || absl::IsInternal(status)) {
    Log(absl::IsInternal(status) ? LogLevel::kError : LogLevel::kInfo, "call",
        {{"method", std::string(method)},
         {"client", caller->identity},
         {"peer", context.peer()},
         {"status", absl::StatusCodeToString(status.code())},
         {"microseconds", absl::ToInt64Microseconds(time)},
         {"message", std::string(status.message())}});
  }
  if (status.ok()) return grpc::Status::OK;
  // gRPC's way to tell a client's retry policy that the verdict is final.
  if (!IsTransient(status)) context.AddTrailingMetadata("grpc-retry-pushback-ms", "-1");
  return ToGrpc(status);
}

absl::Status Gate::Authenticate(const grpc::AuthContext& connection,
                                std::string_view authorization) {
  if (Identify(connection, authorization)) return absl::OkStatus();
  metrics_.CountUnauthenticated();
  Log(LogLevel::kWarning, "unauthenticated");
  return absl::UnauthenticatedError(kNoCredentials);
}

std::optional<std::string> Gate::Identify(const grpc::AuthContext& connection,
                                          std::string_view authorization) const {
  // The handshake fails on a certificate that the client CA has not signed.
  if (!connection.FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty()) {
    std::string identity = "certificate:";
    for (const char* property : {GRPC_X509_SUBJECT_PROPERTY_NAME, GRPC_X509_SAN_PROPERTY_NAME}) {
      for (const grpc::string_ref& name : connection.FindPropertyValues(property)) {
        identity.append(name.data(), name.size()) += ' ';
      }
    }
    identity.pop_back();
    return identity;
  }
  if (!authorization.starts_with(kBearerPrefix)) return std::nullopt;
  const auto owner = tokens_.OwnerOf(authorization.substr(std::string_view(kBearerPrefix).size()));
  return owner ? std::optional("token:" + *owner) : std::nullopt;
}

absl::StatusOr<Caller> Gate::CallerOf(const grpc::ServerContext& context) const {
  if (context.peer().starts_with("unix:")) return Caller{.identity = "local", .is_local = true};
  const auto connection = context.auth_context();
  const auto security = connection->FindPropertyValues(GRPC_TRANSPORT_SECURITY_TYPE_PROPERTY_NAME);
  if (security.empty() || security.front() != GRPC_SSL_TRANSPORT_SECURITY_TYPE) {
    return Caller{.identity = "anonymous"};  // Only --insecure opens such a port.
  }
  auto identity = Identify(*connection, AuthorizationOf(context));
  if (!identity) return absl::UnauthenticatedError(kNoCredentials);
  return Caller{.identity = *std::move(identity)};
}

absl::Status Gate::Enter(uint64_t request_bytes) {
  const absl::MutexLock lock(&mutex_);
  if (calls_ >= config_.max_calls) {
    return Transient(absl::ResourceExhaustedError(
        absl::StrCat("the server is overloaded: it is at its --max-calls of ", config_.max_calls)));
  }
  // A request that is larger than the whole allowance still gets its turn alone.
  if (bytes_ != 0 && bytes_ + request_bytes > config_.max_bytes) {
    return Transient(absl::ResourceExhaustedError(
        absl::StrCat("the server is overloaded: it is at its --max-call-memory of ",
                     config_.max_bytes, " bytes")));
  }
  metrics_.SetLoad(++calls_, bytes_ += request_bytes);
  return absl::OkStatus();
}

bool Gate::HasCalls() {
  const absl::MutexLock lock(&mutex_);
  return calls_ != 0;
}

void Gate::Leave(uint64_t request_bytes) {
  const absl::MutexLock lock(&mutex_);
  metrics_.SetLoad(--calls_, bytes_ -= request_bytes);
}

}  // namespace dagd
