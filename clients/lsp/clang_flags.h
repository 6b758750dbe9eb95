// Picks from an untrusted command the flags that clang may be given.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clients/lsp/compile_commands.h"

namespace dagd::lsp {

struct ClangFlags {
  // None of these loads or runs code, or writes a file.
  std::vector<std::string> kept;
  // Those that are not known to be safe, and may have affected the code.
  std::vector<std::string> left_out;

  // These depend on the side of a CUDA file or the target that is shown, so are not in `kept`.
  std::optional<Language> language;
  std::string standard;
  std::string optimization = "-O0";
  std::string gpu;
  std::vector<std::string> x86_only;

  bool is_nvcc = false;
  bool is_cxx_driver = false;
  bool position_independent = true;  // As Debian's compilers have it.

  int opt_level() const;
};

// `arguments` start with the compiler's name.
ClangFlags FilterFlags(std::span<const std::string> arguments);

}  // namespace dagd::lsp
