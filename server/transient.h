// Failures that say nothing about the request, so that it is worth sending again.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/cord.h"

namespace dagd {

inline constexpr char kTransientPayload[] = "dagd/transient";

inline absl::Status Transient(absl::Status status) {
  status.SetPayload(kTransientPayload, absl::Cord());
  return status;
}

inline bool IsTransient(const absl::Status& status) {
  return status.GetPayload(kTransientPayload).has_value();
}

}  // namespace dagd
