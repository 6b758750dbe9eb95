#include "targets/x86/peephole.h"

#include <algorithm>

#include "llvm/Support/MathExtras.h"
#include "targets/x86/isa/opcodes.h"

namespace dagd::x86 {
namespace {

bool ReadsFlags(const Inst& inst) {
  return inst.opcode == kBranchOpcode || inst.opcode == kVectorMoveIf ||
         InfoOf(inst.opcode).has(kReadsFlags);
}

bool WritesFlags(const Inst& inst) {
  return InfoOf(inst.opcode).has(kWritesFlags) || inst.opcode == kInlineAsm ||
         inst.opcode == kTlsCall || inst.opcode == kProbeDownTo;
}

// An add or shift whose result is not where its operand was.
bool BecomesLea(const Inst& inst) {
  return inst.has(kMayUntie) && inst.has(kTied) && inst.def != inst.uses[0];
}

void TurnIntoLea(Inst& inst) {
  const bool is_wide = InfoOf(inst.opcode).slots[0] == Slot::kR64;
  const Reg first = std::exchange(inst.uses[0], kNoReg);
  if (inst.opcode == X86::SHL32ri || inst.opcode == X86::SHL64ri) {
    inst.uses[Inst::kIndex] = first;
    inst.location.scale = 1 << inst.imm;
  } else {
    inst.uses[Inst::kBase] = first;
    inst.uses[Inst::kIndex] = std::exchange(inst.uses[1], kNoReg);
    inst.location.displacement = static_cast<int32_t>(inst.imm);
    // As a base, rbp and r13 need a displacement.
    if (NumberOf(first) % 8 == NumberOf(kRbp) && inst.uses[Inst::kIndex] != kNoReg) {
      std::swap(inst.uses[Inst::kBase], inst.uses[Inst::kIndex]);
    }
  }
  SetOpcode(inst, is_wide ? X86::LEA64r : X86::LEA64_32r);
}

uint16_t StepOpcode(uint16_t add, bool up) {
  switch (add) {
    case X86::ADD32ri:
      return up ? X86::INC32r : X86::DEC32r;
    case X86::ADD64ri32:
      return up ? X86::INC64r : X86::DEC64r;
    case X86::ADD8mi:
      return up ? X86::INC8m : X86::DEC8m;
    case X86::ADD16mi:
      return up ? X86::INC16m : X86::DEC16m;
    case X86::ADD32mi:
      return up ? X86::INC32m : X86::DEC32m;
    case X86::ADD64mi32:
      return up ? X86::INC64m : X86::DEC64m;
    default:
      return add;
  }
}

uint16_t ShiftByOneOpcode(uint16_t shift) {
  switch (shift) {
    case X86::SHR32ri:
      return X86::SHR32r1;
    case X86::SHR64ri:
      return X86::SHR64r1;
    case X86::SAR32ri:
      return X86::SAR32r1;
    case X86::SAR64ri:
      return X86::SAR64r1;
    default:
      return shift;
  }
}

// Whether its zero and sign flags are those of testing its result at this width.
bool SetsFlagsFromResult(const Inst& inst, Slot width) {
  if (InfoOf(inst.opcode).slots[0] != width) return false;
  switch (inst.opcode) {
      // clang-format off
    case X86::ADD32rr: case X86::ADD32ri: case X86::ADD32rm: case X86::ADD64rr: case X86::ADD64ri32: case X86::ADD64rm:
    case X86::SUB32rr: case X86::SUB32ri: case X86::SUB32rm: case X86::SUB64rr: case X86::SUB64ri32: case X86::SUB64rm:
    case X86::AND32rr: case X86::AND32ri: case X86::AND32rm: case X86::AND64rr: case X86::AND64ri32: case X86::AND64rm:
    case X86::OR32rr:  case X86::OR32ri:  case X86::OR32rm:  case X86::OR64rr:  case X86::OR64ri32:  case X86::OR64rm:
    case X86::XOR32rr: case X86::XOR32ri: case X86::XOR32rm: case X86::XOR64rr: case X86::XOR64ri32: case X86::XOR64rm:
    case X86::NEG32r:  case X86::NEG64r:  case X86::AND8rr: case X86::OR8rr: case X86::BLSR32rr: case X86::BLSR64rr:
      // clang-format on
      return !BecomesLea(inst);
    case X86::SHR32ri:
    case X86::SHR64ri:
    case X86::SAR32ri:
    case X86::SAR64ri:
      return inst.imm != 0;
    default:
      return false;
  }
}

// The instruction before `test` whose flags it would only repeat, or null.
Inst* FlagsSource(std::span<Inst> before, const Inst& test) {
  constexpr size_t kWindow = 6;
  before = before.last(std::min(before.size(), kWindow));
  for (size_t i = before.size(); i-- > 0;) {
    Inst& inst = before[i];
    if (inst.def == test.uses[0] && !(inst.opcode == kCopyOpcode && inst.def == inst.uses[0])) {
      return SetsFlagsFromResult(inst, InfoOf(test.opcode).slots[0]) ? &inst : nullptr;
    }
    if ((inst.clobbers & MaskOf(test.uses[0])) != 0) return nullptr;
    if (WritesFlags(inst) && !BecomesLea(inst)) return nullptr;
  }
  return nullptr;
}

bool DoesNothing(const Inst& inst) {
  return inst.opcode == kDeletedOpcode || inst.opcode == kUndefinedOpcode ||
         (inst.opcode == kCopyOpcode && inst.def == inst.uses[0]);
}

// Last to first, to know where the flags are free.
void PolishBlock(std::vector<Inst>& insts, Range& range) {
  const std::span<Inst> block(&insts[range.begin], range.size);
  bool flags_live = false;
  size_t kept = block.size();
  for (size_t i = block.size(); i-- > 0;) {
    Inst& inst = block[i];
    if (DoesNothing(inst)) continue;
    if (inst.has(kOnlyZeroOrSign) && FlagsSource(block.first(i), inst) != nullptr) continue;
    if (BecomesLea(inst)) {
      TurnIntoLea(inst);
    } else if (inst.has(kMayUntie) && (inst.imm == 1 || inst.imm == -1)) {
      inst.opcode = StepOpcode(inst.opcode, inst.imm == 1);
    } else if (inst.opcode == X86::MOV32ri && inst.imm == 0 &&
               inst.location.anchor == Anchor::kNothing && !flags_live) {
      inst.opcode = X86::XOR32rr;
      inst.uses[0] = inst.uses[1] = inst.def;
    } else if (inst.imm == 1) {
      inst.opcode = ShiftByOneOpcode(inst.opcode);
    }
    const uint16_t short_form = InfoOf(inst.opcode).short_form;
    if (short_form != 0 && llvm::isInt<8>(inst.imm)) inst.opcode = short_form;
    flags_live = ReadsFlags(inst) || (flags_live && !WritesFlags(inst));
    if (--kept != i) block[kept] = inst;
  }
  range = {static_cast<uint32_t>(range.begin + kept), static_cast<uint32_t>(block.size() - kept)};
}

}  // namespace

void Polish(AllocatedCode& code) {
  for (MachineBlock& block : code.blocks) PolishBlock(code.insts, block.insts);
}

}  // namespace dagd::x86
