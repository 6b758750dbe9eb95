#include "proto/diagnostic.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"

namespace dagd {
namespace {

constexpr char kPayloadType[] = "type.googleapis.com/dagd.v1.Diagnostic";

}  // namespace

std::string Describe(const v1::Diagnostic& diagnostic) {
  std::string text;
  if (diagnostic.line() != 0) {
    absl::StrAppend(&text, diagnostic.line(), ":");
    if (diagnostic.column() != 0) absl::StrAppend(&text, diagnostic.column(), ":");
    text += ' ';
  }
  if (!diagnostic.function().empty()) {
    absl::StrAppend(&text, "in function '", diagnostic.function(), "': ");
  }
  return text + diagnostic.message();
}

absl::Status StatusOf(absl::StatusCode code, const v1::Diagnostic& diagnostic) {
  absl::Status status(code, Describe(diagnostic));
  const std::string payload = diagnostic.SerializeAsString();
  status.SetPayload(kPayloadType, absl::Cord(payload));
  return status;
}

v1::Diagnostic DiagnosticOf(const absl::Status& status) {
  v1::Diagnostic diagnostic;
  const auto payload = status.GetPayload(kPayloadType);
  if (!payload || !diagnostic.ParseFromString(std::string(*payload))) {
    diagnostic.set_message(std::string(status.message()));
  }
  return diagnostic;
}

}  // namespace dagd
