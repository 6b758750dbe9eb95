// Vectors of i1. A mask keeps the lane width that its producer gave it until a consumer needs
// another.
#include <algorithm>
#include <bit>

#include "dagcore/legalize/steps.h"
#include "llvm/Support/MathExtras.h"

namespace dagd::legalize {
namespace {

bool IsMask(const Lowering& b, NodeId value) { return b.FormOf(b.TypeOf(value)) == Form::kMask; }

bool HasOwnWidth(const Lowering& b, NodeId mask) { return !Is(b.node(mask).op, kFloating); }

// The integer that the mask was made from, or kNone. Its bits beyond the lanes are arbitrary.
NodeId SourceBits(Lowering& b, NodeId mask) {
  if (!HasOwnWidth(b, mask)) return kNone;
  const Node& lanes = b.node(b.PartOf(mask));
  return lanes.op == Op::kBitLanes ? lanes.slots[0] : kNone;
}

// kNone if the target has no instruction for it.
NodeId TryBitLanes(Lowering& b, NodeId bits, Type type) {
  if (b.ActionOn(Op::kBitLanes, type) != Action::kLegal) return kNone;
  const Layout layout = b.LayoutOf(type);
  const uint32_t width = layout.part.lanes();
  if (width > 64 || (layout.count > 1 && type.lanes() > 64)) return kNone;
  Values parts(layout.count);
  for (uint32_t i = 0; i < layout.count; ++i) {
    const NodeId own = i == 0 ? bits : b.BinaryImm(Op::kLShr, bits, uint64_t{i} * width);
    parts[i] =
        b.Make(Op::kBitLanes, layout.part, {b.Resize(Op::kAnyExt, own, width > 32 ? kI64 : kI32)});
  }
  return layout.form == Form::kLegal ? parts[0] : b.Join(type, parts);
}

// On one bit, most arithmetic is logic.
Op AsLogic(Op op) {
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
      return Op::kXor;
    case Op::kMul:
      return Op::kAnd;
    default:
      return op;
  }
}

NodeId TryProduce(Lowering& b, const NodeSpec& spec) {
  const NodeId x = spec.operands.front();
  const NodeId y = spec.operands.back();
  const Type from = b.TypeOf(x);
  if (Is(spec.op, kPredicate) || spec.op == Op::kTrunc) {
    if (!b.LayoutOf(from).in_vector_registers()) return kNone;
    if (spec.op == Op::kTrunc) return b.TestImm(kEq, b.BinaryImm(Op::kAnd, x, 1), 1);
    return b.Join(spec.type, b.Make({spec.op, from.AsInt(), spec.operands, spec.flags, spec.imm}));
  }
  switch (const Op op = AsLogic(spec.op)) {
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor: {
      if (SourceBits(b, x) != kNone && (SourceBits(b, y) != kNone || b.AsConst(y))) {
        const Type integer = Type::Int(spec.type.lanes());
        const NodeId left = b.Bitcast(x, integer);
        return IntegerToMask(b, b.Binary(op, left, b.Bitcast(y, integer)), spec.type);
      }
      const uint32_t bits = CommonMaskBits(b, {x, y});
      const NodeId left = MaskLanes(b, x, bits);
      return b.Join(spec.type, b.Binary(op, left, MaskLanes(b, y, bits)));
    }
    case Op::kSelect: {
      const NodeId chosen = spec.operands[1];
      const uint32_t bits = CommonMaskBits(b, {from.is_vector() ? x : y, chosen, y});
      const NodeId left = MaskLanes(b, chosen, bits);
      return b.Join(spec.type, b.Select(x, left, MaskLanes(b, y, bits)));
    }
    case Op::kFreeze: {
      // A shuffle's undefined lanes may hold any bits.
      const NodeId lanes = b.PartOf(x);
      const NodeId frozen = b.Unary(Op::kFreeze, lanes);
      return Is(b.node(lanes).op, kPredicate) ? b.Join(spec.type, frozen)
                                              : b.TestImm(kSlt, frozen, 0);
    }
    default:
      return kNone;
  }
}

}  // namespace

uint32_t CommonMaskBits(Lowering& b, std::initializer_list<NodeId> masks) {
  // The widest lanes that need only one register, else the narrowest.
  uint32_t narrowest = 0;
  uint32_t widest_single = 0;
  for (const NodeId mask : masks) {
    if (!HasOwnWidth(b, mask) || SourceBits(b, mask) != kNone) continue;
    const Type lanes = b.TypeOf(b.PartOf(mask));
    if (narrowest == 0 || lanes.lane_bits() < narrowest) narrowest = lanes.lane_bits();
    if (b.LayoutOf(lanes).count == 1) widest_single = std::max(widest_single, lanes.lane_bits());
  }
  if (narrowest == 0) return b.LayoutOf(b.TypeOf(*masks.begin())).part.lane_bits();
  return widest_single != 0 ? widest_single : narrowest;
}

NodeId MaskLanes(Lowering& b, NodeId mask, uint32_t bits) {
  const Type type = b.TypeOf(mask).WithElement(Type::Int(bits));
  if (!HasOwnWidth(b, mask)) return b.Const(type, -b.node(mask).imm);
  if (const NodeId source = SourceBits(b, mask); source != kNone) {
    if (const NodeId direct = TryBitLanes(b, source, type); direct != kNone) return direct;
  }
  NodeId lanes = b.PartOf(mask);
  const bool can_interleave =
      b.LayoutOf(type).in_vector_registers() && type.bytes() <= Type::kMaxLanes;
  while (can_interleave && b.TypeOf(lanes).lane_bits() < bits &&
         !b.Converts(Op::kSExt, type, b.TypeOf(lanes))) {
    lanes = Interleave(b, lanes, lanes);
  }
  return b.Resize(Op::kSExt, lanes, type);
}

NodeId TryLegalizeMask(Lowering& b, const NodeSpec& spec) {
  if (b.FormOf(spec.type) == Form::kMask) return TryProduce(b, spec);
  const NodeId mask = spec.operands[0];
  if (!IsMask(b, mask) || b.FormOf(spec.type) == Form::kScalarized) return kNone;
  const uint32_t bits = spec.type.lane_bits();
  switch (spec.op) {
    case Op::kSExt:
    case Op::kAnyExt:
      return MaskLanes(b, mask, bits);
    case Op::kZExt:
      return b.BinaryImm(Op::kAnd, MaskLanes(b, mask, bits), 1);
    case Op::kSelect:
      return b.Make(Op::kSelect, spec.type,
                    {MaskLanes(b, mask, bits), spec.operands[1], spec.operands[2]}, spec.flags);
    default:
      return kNone;
  }
}

NodeId MaskToInteger(Lowering& b, NodeId mask) {
  const uint32_t count = b.TypeOf(mask).lanes();
  if (const NodeId source = SourceBits(b, mask); source != kNone) {
    return b.Resize(Op::kZExt, source, Type::Int(count));
  }
  NodeId lanes = b.PartOf(mask);
  if (!b.Has(Op::kMaskBits, b.TypeOf(lanes))) lanes = MaskLanes(b, mask, 8);
  const uint32_t width = b.LayoutOf(b.TypeOf(lanes)).part.lanes();
  Values pieces = b.PartsOf(lanes);
  for (NodeId& piece : pieces) {
    const NodeId bits = b.Make(Op::kMaskBits, width > 32 ? kI64 : kI32, {piece});
    piece = b.Resize(Op::kZExt, bits, Type::Int(width));
  }
  return JoinBits(b, Type::Int(count), pieces);
}

NodeId IntegerToMask(Lowering& b, NodeId value, Type type) {
  const Type lanes = b.LayoutOf(type).part;
  if (const NodeId direct = TryBitLanes(b, value, lanes); direct != kNone) {
    return b.Join(type, direct);
  }
  // Each lane gets a copy of the piece that holds its bit, and tests that.
  const Type lane = lanes.element();
  const uint32_t width = lane.bits();
  const Type pieces = lanes.WithLanes(llvm::divideCeil(type.lanes(), width));
  const NodeId padded = b.Resize(Op::kAnyExt, value, Type::Int(pieces.bits()));
  llvm::SmallVector<int32_t, 64> spread(type.lanes());
  Values own_bits(type.lanes());
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    spread[i] = i / width;
    own_bits[i] = b.Const(lane, 1ULL << i % width);
  }
  const NodeId copies = pieces.lanes() == 1
                            ? b.Make(Op::kSplat, lanes, {padded})
                            : Permute(b, b.Bitcast(padded, pieces), b.Undef(pieces), spread);
  const NodeId bits = b.BuildVector(lanes, own_bits);
  return b.Test(kEq, b.Binary(Op::kAnd, copies, bits), bits);
}

NodeId ExpandMaskBits(Lowering& b, const NodeSpec& spec) {
  const NodeId vector = b.AsInt(spec.operands[0]);
  Values signs(b.TypeOf(vector).lanes());
  for (uint32_t i = 0; i < signs.size(); ++i) signs[i] = b.TestImm(kSlt, b.Lane(vector, i), 0);
  return b.Resize(Op::kZExt, JoinBits(b, Type::Int(signs.size()), signs), spec.type);
}

}  // namespace dagd::legalize
