// The NVVM intrinsics, each as the text of a PTX instruction.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dagd::nvptx {

struct Intrinsic {
  // Without the last semicolon. `$N` is operand N; `$vN` the same in a register; `$aN` the same as
  // an address. `$rN`, `$lN` and `$pN` are result N, of 32, 64 or 1 bit if it is unused. A bare
  // mnemonic takes the result and then the operands in their order. `$?Na:b;` is a if the constant
  // operand N is not 0, else b.
  std::string text;
  uint16_t least_sm = 0;
  uint16_t least_ptx = 0;
  bool is_only_sm_90a = false;
};

// `name` is the whole name, with the suffixes of an overloaded one.
std::optional<Intrinsic> FindIntrinsic(std::string_view name);

// The part of it for wmma, mma, ldmatrix and stmatrix; `name` lacks "llvm.nvvm.".
std::optional<Intrinsic> FindMatrixIntrinsic(std::string_view name);

}  // namespace dagd::nvptx
