// What the PTX instructions without side effects compute.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tests/nvptx/interpreter/program.h"

namespace dagd::ptx {

using Sources = std::array<uint64_t, 4>;

constexpr uint64_t LowBits(uint64_t value, unsigned bits) {
  return bits >= 64 ? value : value & ((uint64_t{1} << bits) - 1);
}

// The value's bits of that type, with the sign extended if the type has one.
uint64_t Extend(uint64_t value, Type type);

// `opcode` is the instruction's own, or the operation of an atomic or a reduction.
uint64_t Evaluate(std::string_view opcode, const Instruction& instruction, const Sources& sources,
                  bool& carry);

}  // namespace dagd::ptx
