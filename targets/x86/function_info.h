// What selection finds out about a function, for the frame and the listing.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "dagcore/emit/listing.h"
#include "dagcore/machine/inst.h"

namespace dagd::x86 {

// Inline asm with its registers chosen. An operand that needs a name is a kOperandMark in `text`.
struct InlineAsm {
  std::string text;
  std::vector<ListingOperand> operands;
  // Where in `text` a frame object's address is to go, in order.
  std::vector<std::pair<size_t, Location>> frame_operands;
  bool intel_syntax = false;
  bool clobbers_rbp = false;
};

struct FunctionInfo {
  bool has_calls = false;
  bool needs_frame_pointer = false;
  bool asm_needs_rbp = false;
  bool moves_stack_pointer = false;
  bool uses_wide_vectors = false;
  uint32_t outgoing_bytes = 0;
  uint32_t stack_alignment = 16;
  RegMask result_registers = 0;
  std::vector<InlineAsm> inline_asms;
  std::vector<Range> jump_tables;  // In Function::masks.
  std::vector<PoolConstant> constants;
  std::string constant_bytes;
};

}  // namespace dagd::x86
