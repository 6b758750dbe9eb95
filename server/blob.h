#pragma once

#include <memory>
#include <string>
#include <utility>

namespace dagd {

// Bytes that caches and jobs share.
using Blob = std::shared_ptr<const std::string>;

inline Blob MakeBlob(std::string bytes) { return std::make_shared<std::string>(std::move(bytes)); }

}  // namespace dagd
