// Gathers and scatters.

#include <algorithm>

#include "dagcore/support/error.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {

using enum X86::Opcode;

// `value` is what a scatter stores, or what a gather keeps. Without `vector_mask`, the mask is in
// k1. A gather writes its mask as well as its result, and the three vectors must all differ.
Reg X86Selector::AccessLanes(Type type, uint16_t opcode, const Address& address, Type indexes,
                             NodeId value, NodeId vector_mask) {
  constexpr Reg kResult = Xmm(14);
  constexpr Reg kMask = Xmm(15);
  Inst inst;
  inst.opcode = opcode;
  inst.flags = kLateUses;
  inst.uses[Inst::kBase] = address.base;
  inst.uses[Inst::kIndex] = address.index;
  inst.location = address.location;
  inst.imm = indexes.bytes();
  if (type.is_none()) {
    inst.uses[0] = R(value);
  } else {
    // Starting from zero keeps it from waiting for whatever was in the register.
    CopyTo(kResult, node(value).op == Op::kUndef ? Operand(Splat(kXmmType, 0)) : Operand(value));
    inst.def = inst.uses[0] = kResult;
  }
  if (vector_mask != kNone) {
    CopyTo(kMask, vector_mask);
    inst.uses[0] = inst.uses[2] = kMask;
    inst.uses[1] = kResult;
    inst.fixed_uses = inst.clobbers = MaskOf(kResult) | MaskOf(kMask);
  }
  Append(inst);
  return type.is_none() ? Done() : CopyFrom(kResult, type);
}

// As a base and scaled indexes, which are `addresses` themselves if nothing better shows.
Address X86Selector::LaneAddresses(NodeId& addresses) {
  Address address;
  for (const uint32_t i : {0, 1}) {
    const Node& sum = node(addresses);
    if (sum.op != Op::kAdd || node(sum.slots[i]).op != Op::kSplat) continue;
    address.base = R(node(sum.slots[i]).slots[0]);
    addresses = sum.slots[1 - i];
    break;
  }
  if (const Node& shift = node(addresses); shift.op == Op::kShl &&
                                           node(shift.slots[1]).op == Op::kConst &&
                                           node(shift.slots[1]).imm <= 3) {
    address.location.scale = 1 << node(shift.slots[1]).imm;
    addresses = shift.slots[0];
  }
  // The instruction extends 32-bit indexes itself.
  if (const Node& wide = node(addresses);
      wide.op == Op::kSExt && TypeOf(wide.slots[0]).lane_bits() == 32) {
    addresses = wide.slots[0];
  }
  address.index = R(addresses);
  return address;
}

Reg X86Selector::GatherOrScatter(const NodeSpec& root) {
  const bool is_gather = root.op == Op::kGather;
  const NodeId mask = root.operands[is_gather ? 1 : 2];
  const NodeId value = root.operands[is_gather ? 2 : 1];
  NodeId indexes = root.operands[0];
  if (TypeOf(indexes).element() != kPointer) Unsupported("an access through a 32-bit pointer");
  Address address = LaneAddresses(indexes);
  address.location.segment = SegmentOf(root.access().space);

  const Type data = TypeOf(value);
  const Type widest = std::ranges::max(data, TypeOf(indexes), {}, &Type::bits);
  const size_t form =
      (TypeOf(indexes).lane_bits() == 64 ? 2 : 0) + (data.lane_bits() == 64 ? 1 : 0);
  constexpr std::array kVex = {VPGATHERDDrm, VPGATHERDQrm, VPGATHERQDrm, VPGATHERQQrm};
  constexpr std::array kEvex = {VPGATHERDDZrm, VPGATHERDQZrm, VPGATHERQDZrm, VPGATHERQQZrm};
  constexpr std::array kScatter = {VPSCATTERDDZmr, VPSCATTERDQZmr, VPSCATTERQDZmr, VPSCATTERQQZmr};
  const bool is_evex = has.EvexFor(data);
  if (is_evex) SetMask(mask);
  const uint16_t opcode = (is_evex ? (is_gather ? kEvex : kScatter) : kVex)[form];
  return AccessLanes(root.type, FormFor(widest, opcode), address, TypeOf(indexes), value,
                     is_evex ? kNone : mask);
}

}  // namespace dagd::x86
