#include "targets/x86/abi.h"

#include <algorithm>
#include <bit>

#include "dagcore/support/error.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace dagd::x86 {
namespace {

std::span<const Reg> GeneralArgumentRegisters(const Signature& signature) {
  // What a C function would keep comes first, so that the arguments outlive calls to one.
  static constexpr std::array kPreserveNone = {PhysicalReg(12),
                                               PhysicalReg(13),
                                               PhysicalReg(14),
                                               PhysicalReg(15),
                                               kRdi,
                                               kRsi,
                                               kRdx,
                                               kRcx,
                                               kR8,
                                               kR9};
  if (signature.convention == CallingConvention::kPreserveNone &&
      (signature.flags & kVariadic) == 0) {
    return kPreserveNone;
  }
  return kArgumentRegisters;
}

void PlaceResults(std::span<const Part> parts, CallLayout& layout) {
  constexpr std::array kGeneral = {kRax, kRdx, kRcx};
  constexpr uint32_t kMaxVectors = 4;
  constexpr uint32_t kMaxX87 = 2;
  uint32_t general = 0;
  uint32_t vectors = 0;
  uint32_t x87 = 0;
  layout.results.assign(parts.size(), PartPlace{});
  layout.returns_wide_vectors = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Type type = parts[i].type;
    if (type == kF80) {
      ++x87;
    } else if (IsVectorClass(type)) {
      layout.results[i].reg = Xmm(vectors++ % kBankSize);
      layout.returns_wide_vectors |= type.bits() > 128;
    } else {
      layout.results[i].reg = kGeneral[general++ % kGeneral.size()];
    }
  }
  layout.result_in_memory = general > kGeneral.size() || vectors > kMaxVectors || x87 > kMaxX87;
}

// An argument's position picks its register, and each position has 8 bytes on the stack.
void PlaceWin64Arguments(const Function& function, const Signature& signature, CallLayout& layout) {
  constexpr uint32_t kRegisters = kWin64ArgumentRegisters.size();
  layout.result_address = kWin64ArgumentRegisters[0];
  uint32_t& position = layout.general_registers;
  const auto parts = Slice(function.parts, signature.parts);
  for (const auto [part, place] : llvm::zip(parts, layout.arguments)) {
    const Param& param = function.params[signature.params.begin + part.param];
    if (part.leaf.is_vector() || part.leaf.bits() > 64 || (param.flags & (kByVal | kNest)) != 0) {
      Unsupported("a win64 argument that is a vector, over 64 bits, byval or nest");
    }
    if (position >= kRegisters) {
      place.offset = 8 * position;
    } else if (!IsVectorClass(part.type)) {
      place.reg = kWin64ArgumentRegisters[position];
    } else {
      place.reg = Xmm(position);
      if ((signature.flags & kVariadic) != 0) place.copy = kWin64ArgumentRegisters[position];
    }
    ++position;
  }
  layout.stack_bytes = 8 * std::max(position, kRegisters);
}

}  // namespace

void CallLayout::Compute(const Function& function, const Signature& signature) {
  PlaceResults(Slice(function.parts, signature.result_parts), *this);
  const auto parts = Slice(function.parts, signature.parts);
  arguments.assign(parts.size(), PartPlace{});
  const std::span<const Reg> general = GeneralArgumentRegisters(signature);
  result_address = general[0];
  general_registers = result_in_memory ? 1 : 0;
  vector_registers = 0;
  stack_alignment = 16;
  passes_wide_vectors = false;
  if (signature.convention == CallingConvention::kWin64) {
    return PlaceWin64Arguments(function, signature, *this);
  }

  uint64_t stack = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    const Param& param = function.params[signature.params.begin + part.param];
    auto push = [&](uint64_t size, uint32_t alignment) {
      stack = llvm::alignTo(stack, alignment);
      arguments[i].offset = stack;
      stack += llvm::alignTo(size, 8);
      stack_alignment = std::max(stack_alignment, alignment);
    };
    const uint32_t size = std::max(std::bit_ceil(part.type.bytes()), 8U);
    if ((param.flags & kByVal) != 0) {
      push(param.size, std::max(1U << param.align_log2, 8U));
    } else if ((param.flags & kNest) != 0) {
      arguments[i].reg = kR10;
    } else if (IsVectorClass(part.type)) {
      const bool is_unnamed =
          (signature.flags & kVariadic) != 0 && part.param >= signature.fixed_params;
      if (part.type == kF80 || vector_registers == kVectorArgumentRegisters ||
          (is_unnamed && size > 16)) {
        push(size, size);
      } else {
        arguments[i].reg = Xmm(vector_registers++);
        passes_wide_vectors |= size > 16;
      }
    } else {
      // An i128 goes whole to registers or whole to the stack.
      const bool is_pair = part.leaf == kI128;
      const bool fits = is_pair && part.piece == 1
                            ? arguments[i - 1].reg != kNoReg
                            : general_registers + (is_pair ? 2 : 1) <= general.size();
      if (fits) {
        arguments[i].reg = general[general_registers++];
      } else if (general.size() > kArgumentRegisters.size()) {
        // The next is r11, which tail calls and stack probes need.
        Unsupported("a preserve_none function with more than 10 integer arguments");
      } else {
        push(8, is_pair && part.piece == 0 ? 16 : 8);
      }
    }
  }
  if (stack > INT32_MAX / 2) Fail(ErrorKind::kLimit, "a call passes over 1 GiB of arguments");
  stack_bytes = stack;
}

RegMask CalleeSaved(CallingConvention convention) {
  constexpr RegMask kR12ToR15 = 0xf000;
  switch (convention) {
    case CallingConvention::kC:
    case CallingConvention::kFast:
    case CallingConvention::kCold:
    case CallingConvention::kTail:
      return MaskOf(kRbx) | MaskOf(kRbp) | kR12ToR15;
    case CallingConvention::kPreserveMost:
    case CallingConvention::kPreserveAll:
      return BankMask(kGeneralBank) & ~(MaskOf(kR11) | MaskOf(kRsp));
    case CallingConvention::kPreserveNone:
      return MaskOf(kRbp);
    case CallingConvention::kWin64:
      return CalleeSaved(CallingConvention::kC) | MaskOf(kRsi) | MaskOf(kRdi);
    case CallingConvention::kKernel:
      break;
  }
  Unsupported("a GPU kernel on x86-64");
}

RegMask KeptVectorRegisters(CallingConvention convention) {
  if (convention == CallingConvention::kPreserveAll) return BankMask(kVectorBank);
  const RegMask from_xmm6 = BankMask(kVectorBank) & ~(MaskOf(Xmm(6)) - 1);
  return convention == CallingConvention::kWin64 ? from_xmm6 : 0;
}

}  // namespace dagd::x86
