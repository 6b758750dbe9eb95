// X86's opcodes and registers, and the pseudo instructions that stand for short sequences.
#pragma once

#include <cstdint>

#include "dagcore/machine/inst.h"
#include "targets/x86/isa/opcode_info.h"

// MC's numbers, under MC's names.
namespace X86 {  // NOLINT(readability-identifier-naming)
#include "targets/x86/isa/enumerations.inc"
}  // namespace X86

namespace dagd::x86 {

// Their numbers are those of MC's own pseudo instructions, which have empty rows in the table.
enum PseudoOpcode : uint16_t {
  kZeroVector = kFirstTargetOpcode,  // imm: bytes.
  kOnesVector,
  kVectorMoveIf,  // def (tied) takes uses[1] if condition imm holds.
  kTlsCall,       // The general-dynamic sequence for the location's symbol.
  kProbeDownTo,   // Moves the stack pointer down to uses[0], touching each page.
  kInlineAsm,     // imm: which of the function's.
  kReturn,
  kTailCall,  // To the location's symbol, or else to r11.
  kUnreachable,
};

enum X86InstFlag : uint16_t {
  kIsCall = kFirstTargetFlag,  // imm: the signature.
  kPassesWideVectors = kFirstTargetFlag << 1,
  kOnlyZeroOrSign = kFirstTargetFlag << 2,  // No other flag of this test is read.
  kRepeatPrefix = kFirstTargetFlag << 3,
  kIsIndirectJump = kFirstTargetFlag << 4,  // imm: the DAG's terminator.
  kNoTrack = kFirstTargetFlag << 5,
};

// The hardware's condition codes, and two that take a pair of branches.
// clang-format off
enum Condition : uint8_t {
  kO, kNO, kB, kAE, kE, kNE, kBE, kA, kS, kNS, kP, kNP, kL, kGE, kLE, kG, kEAndNP, kNEOrP,
};
// clang-format on

constexpr Condition Invert(Condition condition) { return static_cast<Condition>(condition ^ 1); }

inline constexpr uint32_t kGeneralBank = 0;
inline constexpr uint32_t kVectorBank = 1;
inline constexpr Reg kRax = PhysicalReg(0);
inline constexpr Reg kRcx = PhysicalReg(1);
inline constexpr Reg kRdx = PhysicalReg(2);
inline constexpr Reg kRbx = PhysicalReg(3);
inline constexpr Reg kRsp = PhysicalReg(4);
inline constexpr Reg kRbp = PhysicalReg(5);
inline constexpr Reg kRsi = PhysicalReg(6);
inline constexpr Reg kRdi = PhysicalReg(7);
inline constexpr Reg kR8 = PhysicalReg(8);
inline constexpr Reg kR9 = PhysicalReg(9);
inline constexpr Reg kR10 = PhysicalReg(10);
inline constexpr Reg kR11 = PhysicalReg(11);
constexpr Reg Xmm(uint32_t number) { return PhysicalReg(kBankSize + number); }
constexpr bool IsVectorRegister(Reg physical) { return NumberOf(physical) >= kBankSize; }

enum SegmentRegister : uint8_t { kNoSegment, kFs, kGs };

extern const OpcodeInfo* const kOpcodeTable;
inline const OpcodeInfo& InfoOf(uint16_t opcode) { return kOpcodeTable[opcode]; }

// MC's number for the part of a physical register that a slot takes.
uint16_t McRegister(Reg physical, Slot slot);

// Sets the opcode, and the flags and fixed registers that come with it.
void SetOpcode(Inst& inst, uint16_t opcode);

// RegisterFile::fold. It leaves a gap among the sources. The caller fills in an address's
// registers.
bool FoldMemory(Inst& inst, uint32_t operand, const Location& location, uint32_t bytes);

}  // namespace dagd::x86
