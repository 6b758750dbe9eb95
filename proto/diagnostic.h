// Statuses that say where in the input a fault is.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "proto/dagd.pb.h"

namespace dagd {

// "3:14: in function 'f': message", less the parts that are unknown.
std::string Describe(const v1::Diagnostic& diagnostic);

absl::Status StatusOf(absl::StatusCode code, const v1::Diagnostic& diagnostic);

// For a status that StatusOf did not make, the diagnostic holds only the message.
v1::Diagnostic DiagnosticOf(const absl::Status& status);

}  // namespace dagd
