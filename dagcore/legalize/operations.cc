// Carries out a table's action, and finds an expansion where the table says no more.
#include <string>

#include "dagcore/legalize/steps.h"
#include "dagcore/support/error.h"

namespace dagd::legalize {
namespace {

// The type that says what kind of arithmetic a node does.
Type WorkingType(const Lowering& b, const NodeSpec& spec) {
  return Is(spec.op, kPredicate) || spec.op == Op::kMath ? b.TypeOf(spec.operands[0]) : spec.type;
}

bool IsLanewise(Op op) { return op >= Op::kAdd && op <= Op::kSpaceCast && op != Op::kBitcast; }

// The narrowest wider integer that does not pass the operation on, else the widest.
Type WiderInteger(const Lowering& b, Op op, Type type) {
  if (type.is_vector()) return type.WithElement(Type::Int(type.lane_bits() * 2));
  for (const Type wider : {kI8, kI16, kI32}) {
    if (wider.bits() > type.bits() && b.legality().IsLegal(wider) &&
        b.ActionOn(op, wider) != Action::kPromote) {
      return wider;
    }
  }
  return kWord;
}

NodeId TryWiden(Lowering& b, const NodeSpec& spec) {
  if (!IsLanewise(spec.op) || Is(spec.op, kConversion)) return kNone;
  const Type type = WorkingType(b, spec);
  if (type.is_float()) return TryPromoteFloat(b, spec);
  return type.lane_bits() < kWordBits ? TryPromote(b, spec, WiderInteger(b, spec.op, type)) : kNone;
}

NodeId ExpandSelect(Lowering& b, const NodeSpec& spec) {
  const NodeId cond = spec.operands[0];
  const Type type = spec.type;
  if (type.is_vector() && HasMasks(b.legality())) {
    const Type lanes = type.AsInt();
    if (!b.TypeOf(cond).is_vector()) {
      const NodeId mask = b.Make(Op::kSplat, lanes, {b.Resize(Op::kSExt, cond, lanes.element())});
      return b.Select(mask, spec.operands[1], spec.operands[2]);
    }
    const NodeId mask = b.Resize(Op::kSExt, cond, lanes);
    const NodeId chosen = b.Binary(Op::kAnd, mask, b.AsInt(spec.operands[1]));
    const NodeId others = b.Binary(Op::kAnd, b.Not(mask), b.AsInt(spec.operands[2]));
    return b.Bitcast(b.Binary(Op::kOr, chosen, others), type);
  }
  if (type.is_vector()) return kNone;
  if (type.is_float() && b.legality().IsLegal(type.AsInt())) {
    return b.Bitcast(b.Select(cond, b.AsInt(spec.operands[1]), b.AsInt(spec.operands[2])), type);
  }
  if (const NodeId widened = type.is_int() ? TryWiden(b, spec) : kNone; widened != kNone) {
    return widened;
  }
  return b.If(cond, {spec.operands[2]}, [&](Values& value) { value[0] = spec.operands[1]; })[0];
}

NodeId TryExpandLanewise(Lowering& b, const NodeSpec& spec) {
  const Type type = WorkingType(b, spec);
  switch (spec.op) {
    case Op::kSelect:
      return ExpandSelect(b, spec);
    case Op::kTrunc:
    case Op::kZExt:
    case Op::kSExt:
    case Op::kAnyExt:
      if (type.is_vector()) return TryExpandVectorResize(b, spec);
      return TryExpandByRule(b, spec);
    default:
      break;
  }
  if (Is(spec.op, kConversion)) return TryExpandConversion(b, spec);
  // Arithmetic on i1 or half is never at its best in its own type.
  NodeId result = type == kI1 || IsHalf(type) ? TryWiden(b, spec) : kNone;
  if (result == kNone) result = TryExpandByRule(b, spec);
  if (result == kNone && type.is_float()) result = TryExpandFloat(b, spec);
  return result;
}

NodeId ExpandLanewise(Lowering& b, const NodeSpec& spec) {
  if (const NodeId result = TryExpandLanewise(b, spec); result != kNone) return result;
  if (spec.type.is_vector()) return Unroll(b, spec);
  NodeId result = WorkingType(b, spec).is_int() ? TryWiden(b, spec) : kNone;
  if (result == kNone && Is(spec.op, kMayTrap)) result = ExpandDivision(b, spec);
  if (result == kNone) result = TryLibcall(b, spec);
  if (result == kNone) Refuse(b, spec);
  return result;
}

// Steps are written for lanes that match, and for predicates that give i1 lanes.
NodeId InPlainShape(Lowering& b, const NodeSpec& spec,
                    llvm::function_ref<NodeId(const NodeSpec&)> step) {
  if (!spec.type.is_vector()) return step(spec);
  NodeSpec plain = spec;
  if (Is(spec.op, kPredicate)) {
    plain.type = spec.type.WithElement(kI1);
    return b.Resize(Op::kSExt, step(plain), spec.type);
  }
  if (!Is(spec.op, kConversion)) return step(spec);
  const uint32_t lanes = std::min(spec.type.lanes(), b.TypeOf(spec.operands[0]).lanes());
  const NodeId operand = Lanes(b, spec.operands[0], 0, lanes);
  plain.type = spec.type.WithLanes(lanes);
  plain.operands = {&operand, 1};
  return Lanes(b, step(plain), 0, spec.type.lanes());
}

}  // namespace

void Refuse(const Lowering& b, const NodeSpec& spec) {
  const bool is_intrinsic = spec.op == Op::kIntrinsic || spec.op == Op::kEffectIntrinsic;
  std::string text(is_intrinsic ? b.function().string(spec.imm) : OpName(spec.op));
  if (!spec.operands.empty()) text += " of " + b.TypeOf(spec.operands[0]).ToString();
  if (!spec.type.is_none()) text += " giving " + spec.type.ToString();
  Unsupported(text);
}

NodeId Expand(Lowering& b, const NodeSpec& spec) {
  if (IsLanewise(spec.op)) {
    return InPlainShape(b, spec, [&](const NodeSpec& plain) { return ExpandLanewise(b, plain); });
  }
  switch (spec.op) {
    case Op::kAssume:
    case Op::kRangeFact:
    case Op::kAlignFact:
    case Op::kPrefetch:
      return b.Undef(kI1);
    case Op::kBitcast:
      return ExpandBitcast(b, spec.operands[0], spec.type);
    case Op::kBuildVector:
    case Op::kSplat:
    case Op::kExtractLane:
    case Op::kInsertLane:
      return LegalizeLaneAccess(b, spec);
    case Op::kShuffle:
    case Op::kConcat:
    case Op::kSubvector:
      return LegalizeShuffle(b, spec);
    case Op::kMaskBits:
      return ExpandMaskBits(b, spec);
    case Op::kReduce:
    case Op::kReduceOrdered:
      return ExpandReduction(b, spec);
    case Op::kLoad:
      return ExpandLoad(b, spec);
    case Op::kStore:
      return ExpandStore(b, spec);
    case Op::kMaskedLoad:
    case Op::kMaskedStore:
    case Op::kExpandLoad:
    case Op::kCompressStore:
    case Op::kGather:
    case Op::kScatter:
      return ExpandMaskedAccess(b, spec);
    case Op::kAtomicRmw:
      return ExpandRmw(b, spec);
    case Op::kCmpXchg:
      return ExpandCmpXchg(b, spec);
    case Op::kMemcpy:
    case Op::kMemmove:
    case Op::kMemset:
      return ExpandTransfer(b, spec);
    case Op::kIntrinsic:
    case Op::kEffectIntrinsic:
      return b.Intern(spec);
    default:
      Refuse(b, spec);
  }
}

NodeId Perform(Lowering& b, Action action, const NodeSpec& spec) {
  if (action == Action::kCustom) {
    const NodeId lowered = b.subtarget().Lower(b, spec);
    return lowered != kNone ? lowered : Expand(b, spec);
  }
  if (!IsLanewise(spec.op)) return Expand(b, spec);
  const bool is_vector = spec.type.is_vector();
  if (action == Action::kSplit && is_vector && !Is(spec.op, kConversion)) {
    return Split(b, spec, spec.type.lanes() / 2);
  }
  return InPlainShape(b, spec, [&](const NodeSpec& plain) {
    NodeId result = kNone;
    if (action == Action::kPromote) {
      result = TryWiden(b, plain);
    } else if (action == Action::kSplit && is_vector) {
      result = Split(b, plain, plain.type.lanes() / 2);
    } else if (action == Action::kUnroll && is_vector) {
      result = Unroll(b, plain);
    }
    return result != kNone ? result : ExpandLanewise(b, plain);
  });
}

}  // namespace dagd::legalize
