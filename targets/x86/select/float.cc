// What float.rules calls.

#include <array>
#include <bit>
#include <cmath>

#include "targets/x86/select/selector.h"

namespace dagd::x86 {

bool X86Selector::IsNan(NodeId constant) const {
  const uint64_t bits = node(constant).imm;
  if (TypeOf(constant).element() == kF32)
    return std::isnan(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return std::isnan(std::bit_cast<double>(bits));
}

// An unordered compare sets ZF, PF and CF.
uint32_t X86Selector::CompareFloats(const NodeSpec& root) {
  auto cond = static_cast<FloatCond>(root.imm);
  NodeId left = root.operands[0];
  NodeId right = root.operands[1];
  if (cond == kFOlt || cond == kFOle || cond == kFUgt || cond == kFUge) {
    cond = Swap(cond);
    std::swap(left, right);
  }
  const Type type = TypeOf(left);
  const bool signaling = (root.flags & kStrict) != 0 && (root.flags & kSignaling) != 0;
  if (type == kF80) {
    CompareX87(left, right, signaling);
  } else if (signaling) {
    Emit(type, type == kF32 ? X86::COMISSrr : X86::COMISDrr, left, right);
  } else {
    Emit(type, type == kF32 ? X86::UCOMISSrr : X86::UCOMISDrr, left, right);
  }
  if ((root.flags & kNoNaNs) != 0 && (cond == kFOeq || cond == kFUne))
    return cond == kFOeq ? kE : kNE;
  // These compares clear OF, which serves for the conditions that always or never hold.
  constexpr std::array kConditions = {kO, kEAndNP, kA, kAE, kO, kO,  kNE,    kNP,
                                      kP, kE,      kO, kO,  kB, kBE, kNEOrP, kNO};
  return kConditions[cond];
}

// By FloatCond.
constexpr std::array<uint8_t, 16> kPredicates = {11, 0, 14, 13, 1, 2,  12, 7,
                                                 3,  8, 6,  5,  9, 10, 4,  15};

Reg X86Selector::CompareFloatsToMask(Type type, NodeId left, NodeId right, uint64_t cond) {
  const uint16_t opcode = type.element() == kF32 ? X86::VCMPPSZrri : X86::VCMPPDZrri;
  return Emit(type, opcode, left, right, Imm(kPredicates[cond]));
}

Reg X86Selector::CompareLanes(Type type, NodeId left, NodeId right, uint64_t cond) {
  const bool is_single = type.element() == kF32;
  if (type.bits() == 512) {
    CompareFloatsToMask(type, left, right, cond);
    return MaskToLanes(type);
  }
  const uint16_t packed = is_single ? X86::CMPPSrri : X86::CMPPDrri;
  const uint16_t scalar = is_single ? X86::CMPSSrri : X86::CMPSDrri;
  auto compare = [&](const Operand& a, const Operand& b, uint64_t which) {
    return Emit(type, type.is_vector() ? packed : scalar, a, b, Imm(kPredicates[which]));
  };
  // Without AVX there are only the first eight predicates.
  if (has.avx || kPredicates[cond] < 8) return compare(left, right, cond);
  if (cond == kFFalse || cond == kFTrue) return R(Splat(kXmmType, cond == kFTrue ? ~0ULL : 0));
  if (cond != kFOne && cond != kFUeq)
    return compare(right, left, Swap(static_cast<FloatCond>(cond)));
  const Reg a = R(left);
  const Reg b = R(right);
  const Reg equality = compare(a, b, cond == kFOne ? kFUne : kFOeq);
  return Emit(type, cond == kFOne ? X86::ANDPSrr : X86::ORPSrr, equality,
              compare(a, b, cond == kFOne ? kFOrd : kFUno));
}

Reg X86Selector::VectorMoveIf(Type type, NodeId condition, NodeId if_true, NodeId if_false) {
  const Reg kept = R(if_false);
  const Reg moved = R(if_true);
  const Condition flags = Flags(condition);
  const VirtualRegister info = RegisterFor(type);
  Inst& inst = AppendPseudo(kVectorMoveIf);
  inst.flags = kTied;
  inst.uses = {kept, moved};
  inst.imm = flags;
  inst.location.displacement = info.bytes;
  return inst.def = NewRegister(info);
}

#include "targets/x86/select/float.rules.inc"

}  // namespace dagd::x86
