// What vector.rules calls.

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <string>

#include "llvm/ADT/SmallVector.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {
namespace {

Type Half(Type type) { return type.WithLanes(type.lanes() / 2); }

}  // namespace

// `opcode` is the form for packed singles, which is the shortest, and all that AVX has at 256 bits.
Reg X86Selector::Bitwise(Type type, uint16_t opcode, const Operand& left, const Operand& right) {
  if (type.bits() == 512 || (type.is_int() && (type.bits() == 128 || has.avx2))) {
    if (opcode == X86::ANDPSrr || opcode == X86::ANDNPSrr) {
      opcode = opcode == X86::ANDPSrr ? X86::PANDrr : X86::PANDNrr;
    } else {
      opcode = opcode == X86::ORPSrr ? X86::PORrr : X86::PXORrr;
    }
  }
  return Emit(type, opcode, left, right);
}

// Each lane of `mask` is all ones or all zeros.
Reg X86Selector::Blend(Type type, const Operand& mask, const Operand& if_true,
                       const Operand& if_false) {
  const Reg selector = R(mask);
  constexpr uint64_t kFirstChoosesSecondOrThird = 0xca;
  if (has.EvexFor(type))
    return Emit(type, X86::VPTERNLOGQZrri, selector, R(if_true), if_false,
                Imm(kFirstChoosesSecondOrThird));
  if (has.avx && (type.lane_bits() >= 32 || type.bits() == 128 || has.avx2)) {
    return Emit(type, type.lane_bits() >= 32 ? X86::VBLENDVPSrrr : X86::VPBLENDVBrrr, if_false,
                if_true, selector);
  }
  const Reg chosen = Bitwise(type, X86::ANDPSrr, if_true, selector);
  return Bitwise(type, X86::ORPSrr, Bitwise(type, X86::ANDNPSrr, selector, if_false), chosen);
}

// A vector with the scalar in its first lane.
Reg X86Selector::ToVector(NodeId scalar) {
  const Type type = TypeOf(scalar);
  if (!type.is_scalar_int()) return R(scalar);
  if (node(scalar).op == Op::kConst) return R(Splat(kI64, node(scalar).imm));
  const Node& source = node(scalar);
  if (source.op == Op::kExtractLane && node(source.slots[1]).op == Op::kConst &&
      node(source.slots[1]).imm == 0) {
    return R(source.slots[0]);
  }
  return Emit(kXmmType, type == kI64 ? X86::MOV64toPQIrr : X86::MOVDI2PDIrr, scalar);
}

Reg X86Selector::Broadcast(Type type, NodeId scalar) {
  if (has.avx && IsFoldableLoad(scalar) && TypeOf(scalar).bits() == type.lane_bits() &&
      type.lane_bits() >= 32) {
    if (type.lane_bits() == 32) return Emit(type, X86::VBROADCASTSSrm, Mem(scalar));
    if (type.bits() == 512) return Emit(type, X86::VBROADCASTSDZrm, Mem(scalar));
    return Emit(type, type.bits() == 128 ? X86::VMOVDDUPrm : X86::VBROADCASTSDYrm, Mem(scalar));
  }
  const Reg first = ToVector(scalar);
  return Shuffle(type, first, first, llvm::SmallVector<int32_t, 64>(type.lanes(), 0));
}

Reg X86Selector::BuildVector(Type type, std::span<const NodeId> lanes) {
  auto is_undefined = [&](NodeId id) { return node(id).op == Op::kUndef; };
  if (std::ranges::all_of(lanes, is_undefined)) return Undefined(type);
  if (lanes.size() == 1) return ToVector(lanes[0]);
  const size_t half = lanes.size() / 2;
  const Type whole = Lanes(kXmmType, type.element());
  if (type.bits() > 128 || type.lane_bits() == 64 ||
      (type.lane_bits() == 32 && (!has.sse41 || type.is_float()))) {
    const Reg low = BuildVector(Half(type), lanes.first(half));
    if (std::ranges::all_of(lanes.subspan(half), is_undefined)) return low;
    const Reg high = BuildVector(Half(type), lanes.subspan(half));
    if (type.bits() > 128) return Concat(type, low, high);
    if (type.is_float())
      return Emit(whole, type.bits() == 128 ? X86::MOVLHPSrr : X86::UNPCKLPSrr, low, high);
    return Emit(whole, type.bits() == 128 ? X86::PUNPCKLQDQrr : X86::PUNPCKLDQrr, low, high);
  }
  if (type.lane_bits() == 8 && !has.sse41) {
    Reg vector = R(Splat(whole, 0));
    for (size_t i = 0; i < lanes.size(); i += 2) {
      if (is_undefined(lanes[i]) && is_undefined(lanes[i + 1])) continue;
      const Reg high = Emit(kI32, X86::SHL32ri, R(lanes[i + 1]), Imm(8));
      vector = Emit(whole, X86::PINSRWrri, vector,
                    Emit(kI32, X86::OR32rr, high, ZeroExtend(lanes[i], 8)), Imm(i / 2));
    }
    return vector;
  }
  Reg vector = ToVector(lanes[0]);
  for (size_t i = 1; i < lanes.size(); ++i) {
    if (!is_undefined(lanes[i])) vector = InsertLane(whole, vector, lanes[i], i);
  }
  return vector;
}

Reg X86Selector::InsertLane(Type type, Reg vector, NodeId scalar, uint32_t lane) {
  if (type.bits() > 128) {
    const uint32_t half = type.lanes() / 2;
    const Reg part = InsertLane(
        Half(type), Subvector(type, vector, type.bits() / 2, lane / half * type.bits() / 2), scalar,
        lane % half);
    return Emit(type, type.bits() == 256 ? X86::VINSERTF128rri : X86::VINSERTF64X4Zrri, vector,
                part, Imm(lane / half));
  }
  if (type.is_int() && (has.sse41 || type.lane_bits() == 16)) {
    if (IsFoldableLoad(scalar)) {
      return Emit(type,
                  ByLane(type, {X86::PINSRBrmi, X86::PINSRWrmi, X86::PINSRDrmi, X86::PINSRQrmi}),
                  vector, Mem(scalar), Imm(lane));
    }
    return Emit(type,
                ByLane(type, {X86::PINSRBrri, X86::PINSRWrri, X86::PINSRDrri, X86::PINSRQrri}),
                vector, scalar, Imm(lane));
  }
  if (type.lane_bits() == 32 && has.sse41)
    return Emit(type, X86::INSERTPSrri, vector, R(scalar), Imm(lane << 4));
  if (type.lane_bits() == 8) {
    const Reg word = Emit(type, X86::PEXTRWrri, vector, Imm(lane / 2));
    const Reg kept = Emit(kI32, X86::AND32ri, word, Imm(lane % 2 == 0 ? 0xff00 : 0xff));
    const Reg byte =
        lane % 2 == 0 ? ZeroExtend(scalar, 8) : Emit(kI32, X86::SHL32ri, R(scalar), Imm(8));
    return Emit(type, X86::PINSRWrri, vector, Emit(kI32, X86::OR32rr, kept, byte), Imm(lane / 2));
  }
  llvm::SmallVector<int32_t, 4> mask(type.lanes());
  std::ranges::iota(mask, 0);
  mask[lane] = static_cast<int32_t>(type.lanes());
  return Shuffle(type, vector, ToVector(scalar), mask);
}

Reg X86Selector::ExtractLane(Type type, Reg vector, uint32_t lane) {
  const Type whole = Lanes(kXmmType, type.element());
  vector = Subvector(type, vector, 128, lane / whole.lanes() * 128);
  lane %= whole.lanes();
  if (type.is_int() && lane != 0 && (has.sse41 || type.lane_bits() == 16)) {
    return Emit(whole,
                ByLane(type, {X86::PEXTRBrri, X86::PEXTRWrri, X86::PEXTRDrri, X86::PEXTRQrri}),
                vector, Imm(lane));
  }
  if (type.lane_bits() == 8 && lane != 0) {
    const Reg word = Emit(whole, X86::PEXTRWrri, vector, Imm(lane / 2));
    return lane % 2 == 0 ? word : Emit(kI32, X86::SHR32ri, word, Imm(8));
  }
  if (lane != 0)
    vector = Emit(whole, X86::PSHUFDri, vector, Imm(type.lane_bits() == 64 ? 0xee : lane * 0x55));
  if (type.is_float()) return vector;
  return Emit(whole, type.lane_bits() == 64 ? X86::MOVPQIto64rr : X86::MOVPDI2DIrr, vector);
}

Reg X86Selector::Subvector(Type from, Reg vector, uint32_t bits, uint32_t first_bit) {
  if (first_bit == 0) return vector;
  uint16_t opcode = bits == 256 ? X86::VEXTRACTF64X4Zrri : X86::VEXTRACTF32X4Zrri;
  if (from.bits() == 256)
    opcode = from.is_int() && has.avx2 ? X86::VEXTRACTI128rri : X86::VEXTRACTF128rri;
  return Emit(from, opcode, vector, Imm(first_bit / bits));
}

Reg X86Selector::Concat(Type type, Reg low, Reg high) {
  const uint16_t narrow = type.is_int() && has.avx2 ? X86::VINSERTI128rri : X86::VINSERTF128rri;
  return Emit(type, type.bits() == 512 ? uint16_t{X86::VINSERTF64X4Zrri} : narrow, low, high,
              Imm(1));
}

// SSE shifts all lanes by one amount: shift once for each lane, and gather the results.
Reg X86Selector::ShiftEachLane(const NodeSpec& root, uint16_t opcode) {
  const Type type = root.type;
  const Reg value = R(root.operands[0]);
  const Reg amounts = R(root.operands[1]);
  auto shifted = [&](Reg amount) { return Emit(type, opcode, value, amount); };
  auto upper = [&](Reg reg) { return Emit(type, X86::PSHUFDri, reg, Imm(0xee)); };
  if (type.lanes() == 2) return Emit(type, X86::MOVSDrr, shifted(upper(amounts)), shifted(amounts));
  const Reg even = Emit(type, X86::PANDrr, amounts, Splat(kI64, UINT32_MAX));
  const Reg odd = Emit(type, X86::PSRLQri, amounts, Imm(32));
  const Reg first = shifted(even);
  const Reg low = Emit(type, X86::PUNPCKLQDQrr, first, shifted(odd));
  const Reg third = shifted(upper(even));
  const Reg high = Emit(type, X86::PUNPCKHQDQrr, third, shifted(upper(odd)));
  return Emit(type, X86::SHUFPSrri, low, high, Imm(0xcc));
}

// The low (0) or high (1) half of each product, from those of the even and of the odd lanes.
Reg X86Selector::MultiplyDoublewords(Type type, uint16_t opcode, NodeId left, NodeId right,
                                     uint32_t half) {
  const Reg a = R(left);
  const Reg b = R(right);
  auto odd_lanes = [&](NodeId id, Reg reg) {
    return node(id).op == Op::kConst || node(id).op == Op::kSplat
               ? reg
               : Emit(type, X86::PSHUFDri, reg, Imm(0xf5));
  };
  const Reg odd_a = odd_lanes(left, a);
  const Reg odd = Emit(type, opcode, odd_a, odd_lanes(right, b));
  const Reg even = Emit(type, opcode, a, b);
  const Reg gathered = Emit(type, X86::SHUFPSrri, even, odd, Imm(half == 0 ? 0x88 : 0xdd));
  return Emit(type, X86::PSHUFDri, gathered, Imm(0xd8));
}

// Looks each nibble up in a table, and adds the bytes of a lane.
Reg X86Selector::CountBits(Type type, NodeId value) {
  std::string counts(type.bytes(), '\0');
  for (uint32_t i = 0; i < counts.size(); ++i) counts[i] = static_cast<char>(std::popcount(i % 16));
  const auto count = [&](Reg bytes) {
    const Reg nibbles = Emit(type, X86::PANDrr, bytes, Splat(Lanes(type, kI8), 15));
    return Emit(type, X86::PSHUFBrr, R(Pool(counts)), nibbles);
  };
  const Reg low = count(R(value));
  const Reg bytes =
      Emit(type, X86::PADDBrr, low, count(Emit(type, X86::PSRLWri, R(value), Imm(4))));
  if (type.lane_bits() == 8) return bytes;
  if (type.lane_bits() == 64) return Emit(type, X86::PSADBWrr, bytes, R(Splat(type, 0)));
  const Reg words = Emit(type, X86::PMADDUBSWrr, bytes, Splat(Lanes(type, kI8), 1));
  if (type.lane_bits() == 16) return words;
  return Emit(type, X86::PMADDWDrr, words, Splat(Lanes(type, kI16), 1));
}

// pmaddwd adds the product of the high words to that of the low ones, so one of them must be zero.
Reg X86Selector::MultiplyWords(Type type, NodeId left, NodeId right) {
  if (HasZeroHighHalves(right) || node(right).op == Op::kConst) std::swap(left, right);
  if (HasZeroHighHalves(left)) return Emit(type, X86::PMADDWDrr, left, right);
  const Node& value = node(left);
  Reg low = kNoReg;
  if (value.op == Op::kConst) {
    low = R(Splat(type, value.imm & UINT16_MAX));
  } else if (value.op == Op::kAShr && node(value.slots[1]).op == Op::kConst &&
             node(value.slots[1]).imm == 16) {
    low = Emit(type, X86::PSRLDri, R(value.slots[0]), Imm(16));
  } else {
    low = Emit(type, X86::PANDrr, left, Splat(type, UINT16_MAX));
  }
  return Emit(type, X86::PMADDWDrr, low, right);
}

// Whether each lane is known to be below 2 to the power of `bits`.
bool X86Selector::FitsLanes(NodeId id, uint32_t bits) const {
  const Node& value = node(id);
  auto is_small = [&](NodeId lane) {
    return node(lane).op == Op::kConst && node(lane).imm <= LowMask(bits);
  };
  switch (value.op) {
    case Op::kConst:
      return is_small(id);
    case Op::kBuildVector:
      return std::ranges::all_of(graph().operands(id), is_small);
    case Op::kSplat:
      return FitsLanes(value.slots[0], bits);
    case Op::kZExt:
      return TypeOf(value.slots[0]).lane_bits() <= bits;
    case Op::kAnd:
      return is_small(value.slots[1]);
    case Op::kLShr:
      return node(value.slots[1]).op == Op::kConst &&
             node(value.slots[1]).imm + bits >= value.type.lane_bits();
    default:
      return false;
  }
}

Reg X86Selector::MultiplyQuadwords(Type type, NodeId left, NodeId right) {
  auto is_signed_half = [&](NodeId id) { return node(id).op == Op::kSExt || FitsLanes(id, 31); };
  auto low_half = [&](NodeId id) {
    const Node& value = node(id);
    const bool is_mask = value.op == Op::kAnd && node(value.slots[1]).op == Op::kConst &&
                         node(value.slots[1]).imm == UINT32_MAX;
    return R(is_mask ? value.slots[0] : id);
  };
  const bool small_left = FitsLanes(left, 32) || HasZeroHighHalves(left);
  const bool small_right = FitsLanes(right, 32) || HasZeroHighHalves(right);
  if (!(small_left && small_right)) {
    if (has.sse41 && is_signed_half(left) && is_signed_half(right))
      return Emit(type, X86::PMULDQrr, left, right);
    if (has.avx512dq && has.EvexFor(type)) return Emit(type, X86::VPMULLQZrr, left, right);
  }
  const Reg a = low_half(left);
  const Reg b = low_half(right);
  Reg cross = kNoReg;
  auto add_cross = [&](Reg wide, Reg other) {
    const Reg product = Emit(type, X86::PMULUDQrr, Emit(type, X86::PSRLQri, wide, Imm(32)), other);
    cross = cross == kNoReg ? product : Emit(type, X86::PADDQrr, cross, product);
  };
  if (!small_left) add_cross(a, b);
  if (!small_right) add_cross(b, a);
  const Reg low = Emit(type, X86::PMULUDQrr, a, b);
  return cross == kNoReg ? low
                         : Emit(type, X86::PADDQrr, low, Emit(type, X86::PSLLQri, cross, Imm(32)));
}

// The load that gives the vector's low `bits` and nothing else, or kNone.
NodeId X86Selector::NarrowLoad(NodeId vector, uint32_t bits) const {
  if (node(vector).op == Op::kBitcast && Foldable(vector)) vector = node(vector).slots[0];
  const Node& insert = node(vector);
  if (insert.op != Op::kInsertLane || !Foldable(vector) || node(insert.slots[0]).op != Op::kUndef ||
      node(insert.slots[2]).op != Op::kConst || node(insert.slots[2]).imm != 0) {
    return kNone;
  }
  return IsFoldableLoad(insert.slots[1]) && TypeOf(insert.slots[1]).bits() >= bits ? insert.slots[1]
                                                                                   : kNone;
}

#include "targets/x86/select/vector.rules.inc"

}  // namespace dagd::x86
