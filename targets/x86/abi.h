// The calling conventions: where each part of the arguments and the result goes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "dagcore/graph/function.h"
#include "targets/x86/isa/opcodes.h"

namespace dagd::x86 {

inline constexpr std::array kArgumentRegisters = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
inline constexpr std::array kWin64ArgumentRegisters = {kRcx, kRdx, kR8, kR9};
inline constexpr uint32_t kVectorArgumentRegisters = 8;

// Address spaces 256 and 257, as the builder numbers them.
constexpr SegmentRegister SegmentOf(uint8_t space) {
  if (space == 128) return kGs;
  return space == 129 ? kFs : kNoSegment;
}

struct VaList {
  static constexpr int32_t kGeneralOffset = 0;
  static constexpr int32_t kVectorOffset = 4;
  static constexpr int32_t kOverflowArea = 8;
  static constexpr int32_t kSaveArea = 16;
  static constexpr int32_t kSize = 24;
  // The save area holds the general argument registers, then the vector ones.
  static constexpr int32_t kGeneralBytes = 48;
  static constexpr int32_t kSaveAreaBytes = 176;
};

struct PartPlace {
  Reg reg = kNoReg;     // Else an argument is on the stack, and a result on the x87's or in memory.
  uint32_t offset = 0;  // On the stack.
  Reg copy = kNoReg;    // A variadic Win64 call passes a float in this general register too.
};

struct CallLayout {
  void Compute(const Function& function, const Signature& signature);

  std::vector<PartPlace> arguments;
  std::vector<PartPlace> results;
  uint32_t general_registers = 0;  // How many the arguments take.
  uint32_t vector_registers = 0;
  uint32_t stack_bytes = 0;
  uint32_t stack_alignment = 16;
  // A result with too many parts goes to memory that a hidden first argument points to.
  bool result_in_memory = false;
  Reg result_address = kNoReg;
  bool passes_wide_vectors = false;
  bool returns_wide_vectors = false;
};

// The general registers that a function of this convention must keep. Refuses unknown conventions.
RegMask CalleeSaved(CallingConvention convention);

// The vector registers that it must keep too, Win64 only in their low 16 bytes. Its callers here
// do not count on that.
RegMask KeptVectorRegisters(CallingConvention convention);

// Whether a part travels in a vector register. A float split into integers is soft, and does not.
inline bool IsVectorClass(Type type) { return !type.is_scalar_int(); }

}  // namespace dagd::x86
