// Operations that work lane by lane, on vectors of any length, and reductions.
#include <algorithm>
#include <bit>

#include "dagcore/legalize/steps.h"
#include "llvm/ADT/STLExtras.h"

namespace dagd::legalize {
namespace {

// Every vector is in one register, perhaps with padding.
NodeId Widen(Lowering& b, const NodeSpec& spec, Type working) {
  const Action action = Is(spec.op, kConversion) ? Action::kLegal : b.ActionOn(spec.op, working);
  // The target is not asked, so no work need be done on the padding.
  if (!Is(spec.op, kConversion) && !b.Has(spec.op, working)) return Perform(b, action, spec);
  const bool padding_may_trap = Is(spec.op, kMayTrap) || (spec.flags & kStrict) != 0;
  if (padding_may_trap || spec.op == Op::kMath) return Unroll(b, spec);
  Values operands;
  for (const NodeId operand : spec.operands) operands.push_back(b.PartOf(operand));
  const Type type = b.LayoutOf(spec.type).part;
  return b.Join(spec.type, b.Make({spec.op, type, operands, spec.flags, spec.imm}));
}

// Extends into lanes of twice the width.
NodeId Double(Lowering& b, Op op, NodeId value) {
  const Type type = b.TypeOf(value);
  if (op == Op::kZExt) return Interleave(b, value, b.Const(type, 0));
  if (op == Op::kAnyExt) return Interleave(b, value, value);
  // Promoting an arithmetic shift would lead back here.
  const Action action = b.ActionOn(Op::kAShr, type);
  const uint32_t top = type.lane_bits() - 1;
  return Interleave(b, value,
                    action == Action::kPromote || action == Action::kSplit
                        ? b.Negate(b.BinaryImm(Op::kLShr, value, top))
                        : b.BinaryImm(Op::kAShr, value, top));
}

NodeId Extend(Lowering& b, Op op, NodeId value, Type type) {
  const uint32_t from = b.TypeOf(value).lane_bits();
  const uint32_t to = type.lane_bits();
  if (op == Op::kAnyExt && b.Converts(Op::kZExt, type, b.TypeOf(value))) {
    return b.Make(Op::kZExt, type, {value});
  }
  if (op == Op::kSExt && to < kWordBits) {
    // Copies of a lane put it at the top, from where one shift brings it down.
    for (uint32_t bits = from; bits < to; bits *= 2) value = Interleave(b, value, value);
    return b.BinaryImm(Op::kAShr, value, to - from);
  }
  return Double(b, op, b.Resize(op, value, type.WithElement(Type::Int(to / 2))));
}

NodeId Truncate(Lowering& b, NodeId value, Type type) {
  const Type from = b.TypeOf(value);
  // Halving by steps keeps each shuffle to two registers.
  const uint32_t bits = b.LayoutOf(from).count > 1 ? from.lane_bits() / 2 : type.lane_bits();
  const uint32_t stride = from.lane_bits() / bits;
  const NodeId pieces = b.Bitcast(value, Type::Vector(Type::Int(bits), type.lanes() * stride));
  llvm::SmallVector<int32_t, 64> mask(type.lanes());
  for (uint32_t i = 0; i < mask.size(); ++i) mask[i] = i * stride;
  return b.Resize(Op::kAnyExt, Permute(b, pieces, pieces, mask), type);
}

NodeId ReduceMask(Lowering& b, Op op, NodeId mask) {
  const NodeId bits = b.Bitcast(mask, Type::Int(b.TypeOf(mask).lanes()));
  switch (op) {
    case Op::kAnd:
    case Op::kMul:
    case Op::kUMin:
    case Op::kSMax:
      return b.TestImm(kEq, bits, ~0ULL);
    case Op::kAdd:
    case Op::kXor:
      return b.Make(Op::kTrunc, kI1, {b.Unary(Op::kCtpop, bits)});
    default:
      return b.TestImm(kNe, bits, 0);
  }
}

}  // namespace

NodeId Unroll(Lowering& b, const NodeSpec& spec) {
  const Type lane = spec.type.element();
  Values lanes(spec.type.lanes());
  Values operands(spec.operands.size());
  for (uint32_t i = 0; i < lanes.size(); ++i) {
    for (auto [scalar, operand] : llvm::zip(operands, spec.operands)) {
      scalar = b.TypeOf(operand).is_vector() ? b.Lane(operand, i) : operand;
    }
    if (spec.op == Op::kSelect) operands[0] = b.Resize(Op::kAnyExt, operands[0], kI1);
    const Type type = Is(spec.op, kPredicate) ? kI1 : lane;
    const NodeId result = b.Make({spec.op, type, operands, spec.flags, spec.imm});
    lanes[i] = b.Resize(Op::kSExt, result, lane);
  }
  return b.BuildVector(spec.type, lanes);
}

NodeId Split(Lowering& b, const NodeSpec& spec, uint32_t lanes) {
  Values chunks;
  Values operands(spec.operands.size());
  for (uint32_t first = 0; first < spec.type.lanes(); first += lanes) {
    const uint32_t count = std::min(lanes, spec.type.lanes() - first);
    for (auto [chunk, operand] : llvm::zip(operands, spec.operands)) {
      chunk = b.TypeOf(operand).is_vector() ? Lanes(b, operand, first, count) : operand;
    }
    chunks.push_back(b.Make({spec.op, spec.type.WithLanes(count), operands, spec.flags, spec.imm}));
  }
  return Concat(b, spec.type, std::move(chunks));
}

NodeId LegalizeLanewise(Lowering& b, const NodeSpec& spec) {
  if (const NodeId result = TryLegalizeMask(b, spec); result != kNone) return result;
  Types types = {spec.type};
  for (const NodeId operand : spec.operands) {
    if (b.TypeOf(operand).is_vector()) types.push_back(b.TypeOf(operand));
  }
  const auto any_is = [&](Form form) {
    return llvm::any_of(types, [&](Type type) { return b.FormOf(type) == form; });
  };
  if (any_is(Form::kScalarized)) return Unroll(b, spec);
  if (spec.op == Op::kFreeze && any_is(Form::kSoftened)) {
    return b.Join(spec.type, b.Unary(Op::kFreeze, b.PartOf(spec.operands[0])));
  }
  if (any_is(Form::kSoftened) || any_is(Form::kMask)) return Expand(b, spec);
  if (Is(spec.op, kConversion) && !b.Converts(spec.op, spec.type, types[1])) return Expand(b, spec);
  if (spec.op == Op::kSelect && types.size() == 3 && HasMasks(b.legality())) return Expand(b, spec);

  uint32_t lanes = Type::kMaxLanes;
  for (const Type type : types) lanes = std::min(lanes, b.LayoutOf(type).part.lanes());
  if (spec.type.lanes() > lanes) return Split(b, spec, lanes);
  if (spec.op == Op::kFreeze) {
    return b.Join(spec.type, b.Unary(Op::kFreeze, b.PartOf(spec.operands[0])));
  }
  return Widen(b, spec, Is(spec.op, kPredicate) ? types[1] : spec.type);
}

NodeId TryExpandVectorResize(Lowering& b, const NodeSpec& spec) {
  const NodeId value = spec.operands[0];
  const Type from = b.TypeOf(value);
  const uint64_t bytes = std::max(from.bytes(), spec.type.bytes());
  if (!HasMasks(b.legality()) || !b.LayoutOf(from).in_vector_registers() ||
      !b.LayoutOf(spec.type).in_vector_registers()) {
    return kNone;
  }
  // Viewed as bytes, it must still be a type.
  if (bytes > Type::kMaxLanes) return Split(b, spec, std::bit_floor(from.lanes() / 2));
  return spec.op == Op::kTrunc ? Truncate(b, value, spec.type)
                               : Extend(b, spec.op, value, spec.type);
}

NodeId ExpandReduction(Lowering& b, const NodeSpec& spec) {
  const auto op = static_cast<Op>(spec.imm);
  const NodeId vector = spec.operands.back();
  const Type type = b.TypeOf(vector);
  const uint32_t lanes = type.lanes();
  const auto combine = [&](NodeId x, NodeId y) {
    return b.Make(op, b.TypeOf(x), {x, y}, spec.flags);
  };
  const auto reduce = [&](NodeId part) {
    return b.Make(Op::kReduce, type.element(), {part}, spec.flags, spec.imm);
  };
  NodeId result = kNone;
  if (spec.op == Op::kReduceOrdered) {
    result = spec.operands[0];
    for (uint32_t i = 0; i < lanes; ++i) result = combine(result, b.Lane(vector, i));
  } else if (lanes == 1) {
    result = b.Lane(vector, 0);
  } else if (b.FormOf(type) == Form::kMask && b.LayoutOf(b.TypeOf(b.PartOf(vector))).count == 1) {
    result = ReduceMask(b, op, vector);
  } else if (lanes == 2 && type.is_float()) {
    const NodeId first = b.Lane(vector, 0);
    result = combine(first, b.Lane(vector, 1));
  } else {
    const uint32_t half = std::bit_floor(lanes - 1);
    const NodeId low = Lanes(b, vector, 0, half);
    const NodeId high = Lanes(b, vector, half, lanes - half);
    if (lanes == 2 * half) {
      // Two lanes meet in a longer vector, so that only one has to leave it.
      result = half == 1 && b.LayoutOf(type).in_vector_registers()
                   ? b.Lane(combine(vector, Lanes(b, vector, 1, 2)), 0)
                   : reduce(combine(low, high));
    } else {
      const NodeId first = reduce(low);
      result = combine(first, reduce(high));
    }
  }
  return b.Resize(Op::kAnyExt, result, spec.type);
}

}  // namespace dagd::legalize
