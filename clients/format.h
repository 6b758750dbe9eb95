// Responses as dagc prints them.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "proto/dagd.pb.h"

namespace dagd {

std::string FormatJson(const google::protobuf::Message& message);
std::string FormatErrorJson(absl::StatusCode code, const v1::Diagnostic& diagnostic);

std::string FormatDags(const v1::DagResponse& response);
std::string FormatFacts(const v1::KnownBitsResponse& response, bool name_functions);
std::string FormatStats(const v1::Stats& stats);
std::string FormatStageTimes(const v1::Summary& summary);

// Escapes control characters, so that a name from the input cannot drive the terminal.
std::string Printable(const std::string& text);

}  // namespace dagd
