// What is cached of a compiled function: its GPU, then its text with marks in the place of names.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "dagcore/support/error.h"
#include "targets/nvptx/gpu.h"

namespace dagd::nvptx {

// Stands for the function's own name.
inline constexpr char kOwnNameMark = '\3';

inline std::string StartArtifact(const Gpu& gpu) {
  return {reinterpret_cast<const char*>(&gpu), sizeof gpu};
}

struct ArtifactView {
  explicit ArtifactView(std::string_view bytes) {
    const size_t mark = bytes.find(kOwnNameMark, sizeof gpu);
    if (mark == std::string_view::npos) InternalError("a damaged artifact");
    std::memcpy(&gpu, bytes.data(), sizeof gpu);
    before_name = bytes.substr(sizeof gpu, mark - sizeof gpu);
    after_name = bytes.substr(mark + 1);
  }

  Gpu gpu;
  std::string_view before_name;
  std::string_view after_name;
};

}  // namespace dagd::nvptx
