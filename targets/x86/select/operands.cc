// From a rule's operands to an instruction, in the form that takes them best.

#include <array>
#include <utility>

#include "dagcore/support/error.h"
#include "llvm/Support/MathExtras.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {

using Kind = Operand::Kind;

uint16_t X86Selector::FormFor(Type type, uint16_t opcode) const {
  if (!has.avx) return opcode;
  const uint32_t width = type.bits() / 256;
  const uint16_t form = InfoOf(opcode).vector_forms[width];
  return form != 0 ? form : opcode;
}

bool X86Selector::IsFoldableLoad(NodeId id) const {
  const Node& load = node(id);
  return load.op == Op::kLoad && uses(id) == 1 && IsAdjacent(id) && !load.has_effect() &&
         !IsDemanded(id);
}

bool X86Selector::FitsImmediate(NodeId id) const {
  return node(id).op == Op::kConst && TypeOf(id).is_scalar_int() && llvm::isInt<32>(Signed(id));
}

bool X86Selector::TryFold(Inst& inst, uint32_t source, const Operand& operand) {
  const OpcodeInfo& info = InfoOf(inst.opcode);
  if (info.load_forms[source] == 0) return false;
  const auto id = static_cast<NodeId>(operand.value);
  if (operand.kind == Kind::kNode && IsFoldableLoad(id)) {
    const bool misaligned = info.has(kNeedsAlignment) && info.sources[source] == Slot::kXmm &&
                            node(id).access().align_log2 < 4;
    if (misaligned || !FoldMemory(inst, source, {}, TypeOf(id).bytes())) return false;
    const Address address = Mem(id);
    inst.uses[Inst::kBase] = address.base;
    inst.uses[Inst::kIndex] = address.index;
    inst.location = address.location;
    return true;
  }
  const bool in_pool =
      operand.kind == Kind::kPool || (operand.kind == Kind::kNode && IsPoolConstant(id));
  if (!in_pool || HoistsConstants(kVectorBank)) return false;
  const uint32_t index = operand.kind == Kind::kPool ? id : PoolConstantOf(id).index;
  return FoldMemory(inst, source, {.index = index, .anchor = Anchor::kConstant},
                    info_->constants[index].bytes.size);
}

Reg X86Selector::EmitList(Type type, uint16_t opcode, std::span<const Operand> operands) {
  Inst inst;
  SetOpcode(inst, FormFor(type, opcode));
  std::array<const Operand*, Inst::kSources> sources{};
  uint32_t count = 0;
  for (const Operand& operand : operands) {
    if (operand.kind == Kind::kImmediate) {
      inst.imm = operand.value;
    } else if (operand.kind == Kind::kAddress) {
      inst.uses[Inst::kBase] = operand.address.base;
      inst.uses[Inst::kIndex] = operand.address.index;
      inst.location = operand.address.location;
    } else {
      sources[count++] = &operand;
    }
  }

  if (count != 0) {
    const Operand& last = *sources[count - 1];
    const uint16_t immediate_form = InfoOf(inst.opcode).immediate_form;
    if (immediate_form != 0 && last.kind == Kind::kNode && FitsImmediate(last.value)) {
      SetOpcode(inst, immediate_form);
      inst.imm = TypeOf(last.value) == kI1 ? -Signed(last.value) : Signed(last.value);
      --count;
    }
  }
  uint32_t folded = kNone;
  for (uint32_t i = count; i-- > 0 && folded == kNone;) {
    if (TryFold(inst, i, *sources[i])) {
      folded = i;
    } else if (i == 1 && inst.has(kCommutable) && TryFold(inst, 1, *sources[0])) {
      sources[0] = sources[1];
      folded = 1;
    }
  }
  for (uint32_t i = 0; i < count; ++i) {
    if (i != folded) inst.uses[i] = R(*sources[i]);
  }

  const OpcodeInfo& info = InfoOf(inst.opcode);
  if (info.has(kHasDef) && IsAllocated(info.slots[0])) {
    const Slot slot = info.slots[0];
    uint8_t significant_bits = info.significant_bits;
    if (inst.opcode == X86::AND32ri && inst.imm >= 0)
      significant_bits = std::bit_width<uint64_t>(inst.imm);
    if (inst.opcode == X86::SHR32ri) significant_bits -= inst.imm & 31;
    inst.def = NewRegister({static_cast<uint8_t>(IsGeneral(slot) ? kGeneralBank : kVectorBank),
                            static_cast<uint8_t>(std::max(SlotBytes(slot), 4U)), significant_bits});
  }
  return Append(inst).def;
}

Inst& X86Selector::AppendPseudo(uint16_t opcode) {
  Inst inst;
  inst.opcode = opcode;
  return Append(inst);
}

Reg X86Selector::R(const Operand& operand) {
  if (operand.kind == Kind::kRegister) return static_cast<Reg>(operand.value);
  const auto id = static_cast<NodeId>(operand.value);
  Inst inst;
  VirtualRegister info;
  if (operand.kind == Kind::kPool) {
    MaterializePool({id}, inst, info);
    return Constant(inst, info);
  }
  if (Materialize(id, inst, info)) return Constant(inst, info);
  return Is(node(id).op, kFloating) ? Lea(kPointer, AddressOf(id)) : Demand(id);
}

Reg X86Selector::CopyTo(Reg physical, const Operand& operand) {
  Inst inst;
  VirtualRegister info = {.bytes = static_cast<uint8_t>(IsVectorRegister(physical) ? 16 : 8)};
  if (operand.kind == Kind::kNode) {
    const auto id = static_cast<NodeId>(operand.value);
    if (Materialize(id, inst, info)) {
      inst.def = physical;
      Append(inst);
      return Done();
    }
    info = RegisterFor(TypeOf(id));
  }
  Append(MakeCopy(physical, R(operand), info.bytes));
  return Done();
}

Reg X86Selector::CopyFrom(Reg physical, Type type) {
  const VirtualRegister info = RegisterFor(type);
  return Append(MakeCopy(NewRegister(info), physical, info.bytes)).def;
}

}  // namespace dagd::x86
