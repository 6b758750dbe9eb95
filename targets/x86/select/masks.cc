// AVX-512's mask registers. Between nodes a mask is a vector or an integer, and k1 holds it only
// from the instruction that sets it to the one that takes it.

#include <array>

#include "targets/x86/select/selector.h"

namespace dagd::x86 {

using enum X86::Opcode;

bool X86Selector::IsMadeInMaskRegister(NodeId mask) const {
  const Node& value = node(mask);
  if (value.op == Op::kBitLanes) return true;
  if (value.type.bits() != 512 || value.has_effect() || graph().homes[mask] != current_block()) {
    return false;
  }
  return value.op == Op::kICmp || value.op == Op::kFCmp || ComparedPart(mask) != kNone;
}

// For an `and` with an integer compare, that compare's place among its operands; else kNone.
uint32_t X86Selector::ComparedPart(NodeId mask) const {
  if (node(mask).op != Op::kAnd || !Foldable(mask)) return kNone;
  for (const uint32_t i : {1, 0}) {
    if (node(node(mask).slots[i]).op == Op::kICmp && Foldable(node(mask).slots[i])) return i;
  }
  return kNone;
}

// With `narrows`, only among the lanes that k1 has already.
Reg X86Selector::CompareToMask(Type type, const Operand& left, const Operand& right, uint64_t cond,
                               bool narrows) {
  constexpr std::array<uint8_t, 10> kPredicates = {0, 4, 1, 5, 6, 2, 1, 5, 6, 2};
  constexpr std::array<std::array<uint16_t, 4>, 4> kCompares = {{
      {VPCMPUBZrri, VPCMPUWZrri, VPCMPUDZrri, VPCMPUQZrri},
      {VPCMPBZrri, VPCMPWZrri, VPCMPDZrri, VPCMPQZrri},
      {VPCMPUBZrrik, VPCMPUWZrrik, VPCMPUDZrrik, VPCMPUQZrrik},
      {VPCMPBZrrik, VPCMPWZrrik, VPCMPDZrrik, VPCMPQZrrik},
  }};
  const size_t row = (narrows ? 2 : 0) + (IsSigned(static_cast<IntCond>(cond)) ? 1 : 0);
  return Emit(type, ByLane(type, kCompares[row]), left, right, Imm(kPredicates[cond]));
}

Reg X86Selector::BitsToMask(NodeId bits) {
  const uint32_t size = TypeOf(bits).bits();
  const uint16_t wide = size == 64 ? KMOVQkr : KMOVDkr;
  return Emit(kNoType, size > 16 && has.avx512bw ? wide : uint16_t{KMOVWkr}, bits);
}

// Sets k1 to the top bit of each lane. Beyond the lanes, it has zeros only if `is_exact`.
Reg X86Selector::SetMask(NodeId mask, bool is_exact) {
  const Node& value = node(mask);
  const Type type = value.type;
  if (value.op == Op::kBitLanes && !is_exact) return BitsToMask(value.slots[0]);
  if (value.op == Op::kConst && Signed(mask) < 0 && type.lanes() <= 16 && !is_exact) {
    return Emit(kNoType, KXNORWkk);
  }
  if (value.op == Op::kBitLanes || !IsMadeInMaskRegister(mask)) {
    return CompareToMask(type, R(mask), R(Splat(type, 0)), kSlt);
  }
  if (value.op == Op::kFCmp) {
    return CompareFloatsToMask(TypeOf(value.slots[0]), value.slots[0], value.slots[1], value.imm);
  }
  if (value.op == Op::kICmp) return CompareToMask(type, value.slots[0], value.slots[1], value.imm);
  // Only one level deep, so that a long chain takes no stack.
  const uint32_t compared = ComparedPart(mask);
  const NodeId other = value.slots[1 - compared];
  if (node(other).op == Op::kAnd) {
    CompareToMask(type, R(other), R(Splat(type, 0)), kSlt);
  } else {
    SetMask(other);
  }
  const Node& compare = node(value.slots[compared]);
  return CompareToMask(type, compare.slots[0], compare.slots[1], compare.imm, /*narrows=*/true);
}

Reg X86Selector::MaskBits(NodeId vector) {
  SetMask(vector, /*is_exact=*/true);
  const uint32_t lanes = TypeOf(vector).lanes();
  const uint16_t wide = lanes == 64 ? KMOVQrk : KMOVDrk;
  return Emit(kNoType, lanes > 16 ? wide : uint16_t{KMOVWrk});
}

Reg X86Selector::LoadUnderMask(Type type, const NodeSpec& load, NodeId other) {
  const bool expands = load.op == Op::kExpandLoad;
  if (node(other).op == Op::kUndef || (node(other).op == Op::kConst && node(other).imm == 0)) {
    return Emit(type,
                expands
                    ? ByLane(type, {VPEXPANDBZrmkz, VPEXPANDWZrmkz, VPEXPANDDZrmkz, VPEXPANDQZrmkz})
                    : ByLane(type, {VMOVDQU8Zrmkz, VMOVDQU16Zrmkz, VMOVDQU32Zrmkz, VMOVDQU64Zrmkz}),
                Mem(load));
  }
  return Emit(type,
              expands ? ByLane(type, {VPEXPANDBZrmk, VPEXPANDWZrmk, VPEXPANDDZrmk, VPEXPANDQZrmk})
                      : ByLane(type, {VMOVDQU8Zrmk, VMOVDQU16Zrmk, VMOVDQU32Zrmk, VMOVDQU64Zrmk}),
              R(other), Mem(load));
}

Reg X86Selector::StoreUnderMask(Type type, const NodeSpec& store, NodeId value) {
  return Emit(
      type,
      store.op == Op::kCompressStore
          ? ByLane(type, {VPCOMPRESSBZmrk, VPCOMPRESSWZmrk, VPCOMPRESSDZmrk, VPCOMPRESSQZmrk})
          : ByLane(type, {VMOVDQU8Zmrk, VMOVDQU16Zmrk, VMOVDQU32Zmrk, VMOVDQU64Zmrk}),
      Mem(store), R(value));
}

Reg X86Selector::MaskToLanes(Type type) {
  if (type.lane_bits() <= 16 || has.avx512dq) {
    return Emit(type, ByLane(type, {VPMOVM2BZrk, VPMOVM2WZrk, VPMOVM2DZrk, VPMOVM2QZrk}));
  }
  return Emit(type, type.lane_bits() == 32 ? VMOVDQA32Zrrkz : VMOVDQA64Zrrkz,
              R(Splat(type, ~0ULL)));
}

Reg X86Selector::BlendByMask(Type type, const Operand& if_true, const Operand& if_false) {
  return Emit(type, ByLane(type, {VPBLENDMBZrrk, VPBLENDMWZrrk, VPBLENDMDZrrk, VPBLENDMQZrrk}),
              if_false, if_true);
}

}  // namespace dagd::x86
