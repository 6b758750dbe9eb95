// dagc's input and output. The path "-" is the standard stream.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace dagd {

absl::StatusOr<std::string> ReadInput(const std::string& path);

// Replaces a regular file whole or not at all.
absl::Status WriteOutput(const std::string& path, std::string_view bytes);

// One that takes escape sequences.
bool StderrIsTerminal();

// Returns false with errno set.
bool WriteAll(int fd, std::string_view bytes);

}  // namespace dagd
