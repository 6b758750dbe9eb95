// Module.zstd_data.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace dagd {

// Nothing if the frame would be no smaller.
std::optional<std::string> Compress(std::string_view bytes);

// The most that Decompress would allocate.
size_t MaxDecompressedSize(std::string_view frame);

// Refuses a frame that states more than kMaxModuleBytes before it allocates anything.
absl::StatusOr<std::string> Decompress(std::string_view frame);

}  // namespace dagd
