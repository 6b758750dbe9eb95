// Machine instructions, for targets with a fixed set of registers.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "dagcore/graph/graph.h"

namespace dagd {

// Physical registers are numbered from 0 to 31 in masks, in two banks of 16.
enum Reg : uint32_t { kNoReg = 0, kFirstPhysical = 32, kFirstVirtual = 64 };
using RegMask = uint32_t;
inline constexpr uint32_t kNumPhysical = 32;
inline constexpr uint32_t kBankSize = 16;

constexpr Reg PhysicalReg(uint32_t number) { return static_cast<Reg>(kFirstPhysical + number); }
constexpr Reg VirtualReg(uint32_t index) { return static_cast<Reg>(kFirstVirtual + index); }
constexpr bool IsVirtual(Reg reg) { return reg >= kFirstVirtual; }
constexpr bool IsPhysical(Reg reg) { return reg - kFirstPhysical < kNumPhysical; }
constexpr uint32_t NumberOf(Reg physical) { return physical - kFirstPhysical; }
constexpr uint32_t IndexOf(Reg virtual_reg) { return virtual_reg - kFirstVirtual; }
constexpr RegMask MaskOf(Reg physical) { return RegMask{1} << NumberOf(physical); }
constexpr RegMask BankMask(uint32_t bank) { return RegMask{0xffff} << (bank * kBankSize); }

// Calls `visit` with the number of each register in `mask`, lowest first.
template <typename Visit>
void ForEachRegister(RegMask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<uint32_t>(std::countr_zero(mask)));
}

// What an address's displacement is relative to.
enum class Anchor : uint8_t {
  kNothing,
  kSymbol,
  kFrameObject,
  kConstant,
  kJumpTable,
  kIncomingArguments,
  kOutgoingArgumentsEnd,
};

// The constant part of a memory operand; its registers are among the instruction's uses.
struct Location {
  int32_t displacement = 0;
  uint32_t index = 0;  // Which of the anchor's kind.
  Anchor anchor = Anchor::kNothing;
  uint8_t scale = 1;
  uint8_t segment = 0;
  uint8_t specifier = 0;

  friend bool operator==(const Location&, const Location&) = default;
};

// Opcodes that every target has; its own start at kFirstTargetOpcode. `imm` is a size in bytes.
enum GenericOpcode : uint16_t {
  kCopyOpcode,
  kSpillOpcode,      // uses[0] to the location.
  kReloadOpcode,     // The location to def.
  kUndefinedOpcode,  // Defines a register with no code.
  kDeletedOpcode,
  kJumpOpcode,      // To the block's only successor.
  kBranchOpcode,    // `imm` is the target's condition; successors: if true, if false.
  kPrologueOpcode,  // Sets up the frame.
  kFirstTargetOpcode = 16,
};

enum InstFlag : uint16_t {
  kTied = 1 << 0,              // def is written over uses[0].
  kMayUntie = 1 << 1,          // With kTied: the target has another form where they differ.
  kCommutable = 1 << 2,        // uses[0] and uses[1] may be exchanged.
  kLateUses = 1 << 3,          // def is written before the uses are read.
  kRematerializable = 1 << 4,  // Has no register operands, and gives the same anywhere.
  kConstantLoad = 1 << 5,      // With kRematerializable: a plain load of its location.
  kZeroExtension = 1 << 6,     // Keeps the low `imm` bits of uses[0], and may be dropped.
  kNeedsFrame = 1 << 7,        // For another reason than its operands: a call, say.
  kFirstTargetFlag = 1 << 8,
};

struct Inst {
  static constexpr uint32_t kSources = 3;
  static constexpr uint32_t kBase = 3;
  static constexpr uint32_t kIndex = 4;

  uint16_t opcode = kDeletedOpcode;
  uint16_t flags = 0;
  Reg def = kNoReg;
  std::array<Reg, 5> uses{};  // Sources, then an address's base and index.
  RegMask fixed_uses = 0;
  RegMask clobbers = 0;
  Location location{};
  int64_t imm = 0;
  NodeId origin = kNone;
  uint32_t source = kNone;  // After allocation: the selected instruction that this is.

  bool has(uint16_t flag) const { return (flags & flag) != 0; }

  // Whether def must not share a register with uses[operand].
  bool IsLateUse(uint32_t operand) const {
    if (has(kLateUses)) return operand != 0 || !has(kTied);
    if (!has(kTied) || has(kMayUntie) || operand == 0 || uses[operand] == uses[0]) return false;
    return operand != 1 || !has(kCommutable);
  }
};
static_assert(sizeof(Inst) == 64);

inline Inst MakeCopy(Reg to, Reg from, uint32_t bytes) {
  Inst copy;
  copy.opcode = kCopyOpcode;
  copy.def = to;
  copy.uses[0] = from;
  copy.imm = bytes;
  return copy;
}

}  // namespace dagd
