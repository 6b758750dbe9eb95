// Bytes from the user's input as protobuf strings, which must be UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "proto/dagd.pb.h"

namespace dagd {

bool IsUtf8(std::string_view text);

// Writes each byte that is not part of a UTF-8 character as LLVM IR does: \E9.
std::string ToUtf8(std::string text);

// The longest start of `text`, of at most `limit` bytes, that splits no character.
std::string_view Utf8Prefix(std::string_view text, size_t limit);

// Cuts the strings short enough for the diagnostic to fit in gRPC's 8 KB of trailers.
v1::Diagnostic MakeDiagnostic(std::string message, std::string function = "");

}  // namespace dagd
