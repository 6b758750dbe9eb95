// What is cached of a compiled function.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "targets/nvptx/abi.h"
#include "targets/nvptx/gpu.h"

namespace dagd::nvptx {

struct Artifact {
  std::string Serialize() const;
  void Deserialize(std::string_view bytes);

  Gpu gpu;
  Prototype prototype;
  std::string body;  // All that follows the prototype, with marks in the place of symbols' names.
  // For each of Function::symbols; empty for data.
  std::vector<Prototype> symbol_prototypes;
};

}  // namespace dagd::nvptx
