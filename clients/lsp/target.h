#pragma once

#include <string>

namespace dagd::lsp {

// What the user chose to see code for. What is empty is as the file or its flags say.
struct Target {
  std::string triple;
  std::string cpu;
  bool intel_syntax = false;

  bool is_gpu() const { return triple.starts_with("nvptx"); }
};

}  // namespace dagd::lsp
