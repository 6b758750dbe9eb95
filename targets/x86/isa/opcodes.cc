#include "targets/x86/isa/opcodes.h"

#include <array>

#include "dagcore/machine/machine_function.h"

namespace dagd::x86 {
namespace {

alignas(OpcodeInfo) constexpr char kTableBytes[] =  // NOLINT(modernize-avoid-c-arrays)
#include "targets/x86/isa/table.inc"
    ;

}  // namespace

const OpcodeInfo* const kOpcodeTable = reinterpret_cast<const OpcodeInfo*>(kTableBytes);

uint16_t McRegister(Reg physical, Slot slot) {
  using enum X86::Register;
  static constexpr std::array<std::array<uint16_t, kBankSize>, 4> kGeneral = {{
      {AL, CL, DL, BL, SPL, BPL, SIL, DIL, R8B, R9B, R10B, R11B, R12B, R13B, R14B, R15B},
      {AX, CX, DX, BX, SP, BP, SI, DI, R8W, R9W, R10W, R11W, R12W, R13W, R14W, R15W},
      {EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, R8D, R9D, R10D, R11D, R12D, R13D, R14D, R15D},
      {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15},
  }};
  static_assert(XMM15 == XMM0 + 15 && YMM15 == YMM0 + 15 && ZMM15 == ZMM0 + 15);
  const uint32_t number = NumberOf(physical) % kBankSize;
  if (IsGeneral(slot))
    return kGeneral[static_cast<size_t>(slot) - static_cast<size_t>(Slot::kR8)][number];
  if (slot == Slot::kZmm) return ZMM0 + number;
  return (slot == Slot::kYmm ? YMM0 : XMM0) + number;
}

void SetOpcode(Inst& inst, uint16_t opcode) {
  const OpcodeInfo& info = InfoOf(opcode);
  inst.opcode = opcode;
  inst.flags &= ~(kTied | kCommutable | kMayUntie | kZeroExtension | kOnlyZeroOrSign);
  if (info.has(kIsTied)) inst.flags |= kTied;
  if (info.has(kIsCommutable)) inst.flags |= kCommutable;
  inst.fixed_uses |= info.implicit_uses;
  inst.clobbers |= info.implicit_defs;
}

bool FoldMemory(Inst& inst, uint32_t operand, const Location& location, uint32_t bytes) {
  const bool updates = operand == kUpdatedOperand;
  const uint32_t source = updates ? 0 : operand;
  const OpcodeInfo& info = InfoOf(inst.opcode);
  const uint16_t form = updates ? info.update_form : info.load_forms[source];
  if (form == 0) return false;
  // A narrower update would leave stale bits where a register would have zeros.
  const uint32_t needed = SlotBytes(info.sources[source]);
  if (updates ? bytes != needed : bytes < needed) return false;
  SetOpcode(inst, form);
  inst.location = location;
  inst.uses[source] = kNoReg;
  if (updates) inst.def = kNoReg;
  return true;
}

}  // namespace dagd::x86
