#include "tests/dag/random_values.h"

#include <algorithm>
#include <bit>

#include "dagcore/graph/fold_lanes.h"
#include "llvm/ADT/APFloat.h"
#include "tests/dag/operations.h"

namespace dagd {
namespace {

Op OpBetween(Random& random, Op first, Op last) { return random.Pick(OpsBetween(first, last)); }

// Not every pattern of an x87 number's bits is a number.
bool TakesAnyBits(Type type) { return type.element() != kF80; }

}  // namespace

std::vector<NodeId> BeginFunction(DagBuilder& builder, Function& function,
                                  std::span<const Type> parameters) {
  const Range all{0, static_cast<uint32_t>(parameters.size())};
  function.signatures.push_back({.params = all, .parts = all, .fixed_params = all.size});
  builder.Begin(function, 1, 0);
  builder.StartBlock(0, {});
  std::vector<NodeId> arguments;
  for (uint32_t i = 0; i < all.size; ++i) {
    function.params.push_back({.size = parameters[i].bytes()});
    function.parts.push_back({.type = parameters[i], .leaf = parameters[i], .param = i});
    arguments.push_back(builder.Make(Op::kArgument, parameters[i], {}, 0, i));
  }
  return arguments;
}

RandomValues::RandomValues(Function& function, uint64_t seed, std::span<const Type> types)
    : random_(seed), buffer_(BeginFunction(*this, function, {&kPointer, 1})[0]), types_(types) {}

template <typename Wanted>
Type RandomValues::SomeType(Wanted wanted) {
  std::vector<Type> types;
  std::ranges::copy_if(types_, std::back_inserter(types), wanted);
  return types.empty() ? kNoType : random_.Pick(types);
}

MemoryAccess RandomValues::Access(Type type, uint32_t offset) {
  const uint8_t align_log2 = random_.OneIn(4) ? 0 : std::min(std::countr_zero(offset), 6);
  return {.type = type, .align_log2 = align_log2};
}

NodeId RandomValues::WithoutNan(NodeId value) {
  if (!TypeOf(value).is_float()) return value;
  return Select(Compare(kFOrd, value, value), value, Const(TypeOf(value), 0));
}

NodeId RandomValues::WholeBytes(NodeId value) {
  const Type type = TypeOf(value);
  if (type.is_float()) return WithoutNan(value);
  const Type wide = type.WithElement(Type::Int(type.element().bytes() * 8));
  return Resize(random_.Pick({Op::kZExt, Op::kSExt}), value, wide);
}

NodeId RandomValues::Literal(Type type) {
  if (type.is_vector() && random_.OneIn(3)) {
    std::vector<NodeId> lanes(type.lanes());
    for (NodeId& lane : lanes) lane = Literal(type.element());
    return Make(NodeSpec{Op::kBuildVector, type, lanes});
  }
  if (type.is_int()) return Const(type, random_.EdgyBits(type.lane_bits()));
  llvm::APFloat value(random_.Pick({0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 0.1, -2.5, 3.0, 255.5, 65504.0,
                                    4294967296.0, -2147483649.0, 9223372036854775808.0, 1e300}));
  bool loses_info = false;
  value.convert(SemanticsOf(type), llvm::RoundingMode::NearestTiesToEven, &loses_info);
  return Const(type, value.bitcastToAPInt());
}

NodeId RandomValues::Input(Type type) {
  if (!TakesAnyBits(type)) return Make(Op::kFpExt, type, {Input(type.WithElement(kF64))});
  if (type.lane_bits() % 8 != 0) {
    const Type whole = type.WithElement(Type::Int(type.element().bytes() * 8));
    return Make(Op::kTrunc, type, {Input(whole)});
  }
  if (type.bytes() > kInputBytes) return Literal(type);
  const uint32_t offset =
      random_.Below(kInputBytes - type.bytes() + 1) & -std::bit_floor(type.element().bytes());
  return Load(type, Offset(buffer_, offset), Access(type, offset));
}

NodeId RandomValues::Operand(Type type) {
  if (random_.OneIn(6)) return Literal(type);
  for (size_t i = kept_.size(); i-- > 0;) {
    if (TypeOf(kept_[i]) == type && random_.OneIn(3)) return kept_[i];
  }
  return random_.OneIn(2) ? Keep(Input(type)) : Input(type);
}

NodeId RandomValues::Expression(Type type, uint32_t depth) {
  if (depth == 0 || random_.OneIn(8)) return Operand(type);
  --depth;
  NodeId value = kNone;
  const uint32_t choice = random_.Below(12);
  if (choice < 3) {
    value = Conversion(type, depth);
  } else if (choice < 6 && type.is_vector()) {
    value = VectorOperation(type, depth);
  } else if (choice < 4) {
    value = FromVector(type, depth);
  } else if (choice == 6) {
    const NodeId condition = Expression(random_.OneIn(3) ? kI1 : PredicateType(type), depth);
    value = Make(Op::kSelect, type, {condition, Expression(type, depth), Expression(type, depth)});
  } else if (type.lane_bits() == 1 && choice > 8) {
    value = Predicate(type, depth);
  }
  if (value != kNone) return value;
  if (type.lane_bits() == 1 && random_.OneIn(2)) return Predicate(type, depth);
  return type.is_int() ? IntegerOperation(type, depth) : FloatOperation(type, depth);
}

// Neither 0 nor -1, and not poison.
NodeId RandomValues::Divisor(Type type, uint32_t depth) {
  const NodeId value = depth == 0 || random_.OneIn(2) ? Literal(type) : Input(type);
  const NodeId is_safe = Compare(kUgt, BinaryImm(Op::kAdd, value, 1), Const(type, 1));
  return Select(is_safe, value, Const(type, 1));
}

NodeId RandomValues::IntegerOperation(Type type, uint32_t depth) {
  const uint32_t width = type.lane_bits();
  const Op op = random_.OneIn(3) ? OpBetween(random_, Op::kAdd, Op::kSShlSat)
                                 : random_.Pick({Op::kAdd, Op::kSub, Op::kMul, Op::kAnd, Op::kOr,
                                                 Op::kXor, Op::kShl, Op::kLShr, Op::kAShr});
  const NodeId a = Expression(type, depth);
  const auto other = [&] { return random_.OneIn(3) ? Literal(type) : Expression(type, depth); };
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
      return Make(op, type, {a, other()}, Maybe(kNoSignedWrap | kNoUnsignedWrap));
    case Op::kOr:
      return Make(op, type, {a, other()}, Maybe(kDisjoint));
    case Op::kUDiv:
    case Op::kSDiv:
    case Op::kURem:
    case Op::kSRem:
      if (width == 1) return a;
      return Make(op, type, {a, Divisor(type, depth)}, op <= Op::kSDiv ? Maybe(kExact) : 0);
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr:
    case Op::kUShlSat:
    case Op::kSShlSat: {
      const NodeId amount = random_.OneIn(2)
                                ? BinaryImm(Op::kAnd, other(), std::bit_floor(width) - 1)
                                : Const(type, random_.Below(width) & random_.Pick({~0U, ~7U}));
      const NodeFlags flags = op == Op::kShl ? kNoSignedWrap | kNoUnsignedWrap : kExact;
      return Make(op, type, {a, amount}, op <= Op::kAShr ? Maybe(flags) : 0);
    }
    case Op::kFshl:
    case Op::kFshr:
      return Make(op, type, {a, other(), other()});
    case Op::kBswap:
      return Unary(width % 16 == 0 ? op : Op::kFreeze, a);
    case Op::kCtlz:
    case Op::kCttz:
      return Make(op, type, {a}, Maybe(kZeroIsPoison));
    case Op::kAbs:
    case Op::kCtpop:
    case Op::kBitReverse:
      return Unary(op, a);
    default:
      return Binary(op, a, other());
  }
}

NodeId RandomValues::FloatOperation(Type type, uint32_t depth) {
  const Op op = OpBetween(random_, Op::kFAdd, random_.OneIn(2) ? Op::kFNeg : Op::kRoundEven);
  const NodeId a = Expression(type, depth);
  const auto other = [&] { return random_.OneIn(3) ? Literal(type) : Expression(type, depth); };
  if (op <= Op::kFRem) return Binary(op, a, other());
  if (op == Op::kCopySign) return Binary(op, a, WithoutNan(other()));
  if (op == Op::kFma) return Make(op, type, {a, other(), other()});
  if (op == Op::kFMulAdd || (op == Op::kSqrt && type.lane_bits() > 64)) return a;
  if (op == Op::kMinNum || op == Op::kMaxNum) {
    // Either zero will do, and adding zero hides which it was.
    const NodeId either = Make(op, type, {WithoutNan(a), WithoutNan(other())});
    return BinaryImm(Op::kFAdd, either, 0);
  }
  return Is(op, kCommutative) ? Binary(op, a, other()) : Unary(op, a);
}

NodeId RandomValues::Predicate(Type type, uint32_t depth) {
  Type source = SomeType([&](Type other) { return PredicateType(other) == type; });
  if (source.is_none()) source = type;
  const NodeId a = Expression(source, depth);
  const NodeId b = random_.OneIn(2) ? Literal(source) : Expression(source, depth);
  if (source.is_float()) {
    if (!random_.OneIn(4)) return Make(Op::kFCmp, type, {a, b}, 0, random_.Below(16));
    const uint64_t classes = random_.Below(1 << 8) << 2 | random_.Pick({0, 3});
    return Make(Op::kIsFpClass, type, {a}, 0, classes);
  }
  if (random_.OneIn(5)) {
    return Make(OpBetween(random_, Op::kUAddOverflow, Op::kSMulOverflow), type, {a, b});
  }
  return Make(Op::kICmp, type, {a, b}, Maybe(kNonNegative), random_.Below(kSle + 1));
}

NodeId RandomValues::Conversion(Type type, uint32_t depth) {
  if (random_.OneIn(3) && TakesAnyBits(type)) {
    const Type source =
        SomeType([&](Type other) { return other != type && other.bits() == type.bits(); });
    if (!source.is_none()) return Bitcast(WithoutNan(Expression(source, depth)), type);
  }
  const Type source = SomeType([&](Type other) {
    return other.AsInt().WithElement(kI1) == PredicateType(type) &&
           (other.lane_bits() != type.lane_bits() || other.is_int() != type.is_int());
  });
  if (source.is_none()) return kNone;
  const NodeId value = Expression(source, depth);
  const bool narrows = source.lane_bits() > type.lane_bits();
  if (source.is_float()) {
    const Op resize = narrows ? Op::kFpTrunc : Op::kFpExt;
    return Make(type.is_float() ? resize : OpBetween(random_, Op::kFpToU, Op::kFpToSSat), type,
                {value});
  }
  if (type.is_float()) return Make(random_.Pick({Op::kUToFp, Op::kSToFp}), type, {value});
  if (narrows) return Make(Op::kTrunc, type, {value}, Maybe(kNoSignedWrap | kNoUnsignedWrap));
  if (random_.OneIn(2)) return Make(Op::kSExt, type, {value});
  return Make(Op::kZExt, type, {value}, Maybe(kNonNegative));
}

NodeId RandomValues::LaneIndex(Type vector) {
  if (!random_.OneIn(5)) return Const(kI64, random_.Below(vector.lanes()));
  return BinaryImm(Op::kAnd, Input(kI64), std::bit_floor(vector.lanes()) - 1);
}

NodeId RandomValues::VectorOperation(Type type, uint32_t depth) {
  const Type element = type.element();
  switch (random_.Below(5)) {
    case 0: {
      const NodeId from = random_.OneIn(2) ? Expression(type, depth) : kNone;
      std::vector<NodeId> lanes(type.lanes());
      for (NodeId& lane : lanes) {
        lane = from == kNone ? Operand(element)
                             : Make(Op::kExtractLane, element, {from, LaneIndex(type)});
      }
      return Make(NodeSpec{Op::kBuildVector, type, lanes});
    }
    case 1:
      return Make(Op::kSplat, type, {Expression(element, depth)});
    case 2: {
      const NodeId into = random_.OneIn(5) ? Undef(type) : Expression(type, depth);
      return Make(Op::kInsertLane, type, {into, Expression(element, depth), LaneIndex(type)});
    }
    default: {
      Type source =
          SomeType([&](Type other) { return other.is_vector() && other.element() == element; });
      if (source.is_none() || random_.OneIn(2)) source = type;
      const uint32_t choices = source.lanes() * (1 + random_.Below(2));
      const uint32_t first = random_.OneIn(2) ? 0 : random_.Below(choices);
      const uint32_t stride = random_.Below(4);
      std::vector<int32_t> mask;
      for (uint32_t i = 0; i < type.lanes(); ++i) {
        const uint32_t lane = stride == 3 ? random_.Below(choices) : (first + i * stride) % choices;
        mask.push_back(random_.OneIn(16) ? -1 : static_cast<int32_t>(lane));
      }
      const NodeId a = Expression(source, depth);
      return Shuffle(a, Expression(source, depth), mask);
    }
  }
}

NodeId RandomValues::FromVector(Type type, uint32_t depth) {
  const Type source =
      SomeType([&](Type other) { return other.is_vector() && other.element() == type; });
  if (source.is_none()) return kNone;
  const NodeId vector = Expression(source, depth);
  if (!random_.OneIn(4)) return Make(Op::kExtractLane, type, {vector, LaneIndex(source)});
  if (type.is_float()) {
    return Make(Op::kReduceOrdered, type, {Operand(type), vector}, 0,
                static_cast<uint64_t>(random_.Pick({Op::kFAdd, Op::kFMul})));
  }
  const Op step = random_.Pick({Op::kAdd, Op::kMul, Op::kAnd, Op::kOr, Op::kXor, Op::kUMin,
                                Op::kUMax, Op::kSMin, Op::kSMax});
  return Make(Op::kReduce, type, {vector}, 0, static_cast<uint64_t>(step));
}

}  // namespace dagd
