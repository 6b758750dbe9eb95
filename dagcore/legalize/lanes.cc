// Scalars into and out of vectors.
#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/legalize/steps.h"
#include "llvm/ADT/STLExtras.h"

namespace dagd::legalize {
namespace {

// Whether a variable index picks among lanes by selects, not through the stack.
bool PicksBySelects(Type type, Layout layout) {
  constexpr uint32_t kMaxLanes = 8;
  const bool can_pad_lanes = std::bit_ceil(type.lane_bits()) <= Type::kMaxLaneBits;
  return !can_pad_lanes || (type.lanes() <= kMaxLanes && layout.part.bits() < 128) ||
         (type.lanes() <= 2 && layout.form == Form::kScalarized);
}

bool IsWrapper(Form form) { return form == Form::kMask || form == Form::kSoftened; }

// A scalar as a lane of what a mask or softened vector wraps.
NodeId Wrapped(Lowering& b, NodeId scalar, Type lane) {
  return b.TypeOf(scalar).is_float() ? b.AsInt(scalar) : b.Resize(Op::kSExt, scalar, lane);
}

NodeId Fit(Lowering& b, NodeId scalar, Type type) { return b.Resize(Op::kAnyExt, scalar, type); }

bool FitsLegalInteger(const Lowering& b, Type vector) {
  return b.legality().IsLegal(Type::Int(vector.bits()));
}

// A vector in a stack slot, with lanes that have addresses.
class Spilled {
 public:
  Spilled(Lowering& b, NodeId vector)
      : b_(b), type_(b.TypeOf(vector)), stored_(StoredType(type_)), scratch_(b, stored_.bytes()) {
    const NodeId padded =
        Lanes(b, b.Resize(Op::kAnyExt, b.AsInt(vector), WidenedType(type_)), 0, stored_.lanes());
    Place::Of(scratch_).Store(b, padded);
  }

  NodeId Get(NodeId index) {
    const Type lane = type_.element();
    const bool is_exact = lane.bits() == stored_.lane_bits();
    return is_exact
               ? At(index).Load(b_, lane)
               : b_.Bitcast(Fit(b_, At(index).Load(b_, stored_.element()), lane.AsInt()), lane);
  }

  void Set(NodeId index, NodeId scalar) {
    scalar = Fit(b_, scalar, type_.element());
    const bool is_exact = type_.lane_bits() == stored_.lane_bits();
    At(index).Store(b_, is_exact ? scalar : Fit(b_, b_.AsInt(scalar), stored_.element()));
  }

  NodeId Reload() {
    const NodeId lanes = Lanes(b_, Place::Of(scratch_).Load(b_, stored_), 0, type_.lanes());
    return b_.Bitcast(Fit(b_, lanes, type_.AsInt()), type_);
  }

 private:
  static Type WidenedType(Type type) {
    return type.WithElement(Type::Int(std::max(std::bit_ceil(type.lane_bits()), 8U)));
  }

  // Whole registers are the quickest to store.
  Type StoredType(Type type) const {
    const Layout layout = b_.LayoutOf(WidenedType(type));
    const bool pads = layout.form == Form::kPacked && layout.count == 1;
    return pads ? layout.part : WidenedType(type);
  }

  // An index out of range gives poison, but must not reach outside the slot.
  Place At(NodeId index) {
    const uint32_t last = type_.lanes() - 1;
    const uint32_t stride = stored_.lane_bits() / 8;
    const Op clamp = std::has_single_bit(type_.lanes()) ? Op::kAnd : Op::kUMin;
    const NodeId lane =
        b_.BinaryImm(clamp, b_.AsConst(index) ? index : b_.Unary(Op::kFreeze, index), last);
    const NodeId offset = std::has_single_bit(stride)
                              ? b_.BinaryImm(Op::kShl, lane, std::countr_zero(stride))
                              : b_.BinaryImm(Op::kMul, lane, stride);
    return Place::Of(scratch_).At(b_, offset, stride);
  }

  Lowering& b_;
  Type type_;
  Type stored_;
  Lowering::Scratch scratch_;
};

NodeId Build(Lowering& b, Type type, std::span<const NodeId> scalars) {
  const Layout layout = b.LayoutOf(type);
  const Type lane = type.element();
  Values lanes(scalars.begin(), scalars.end());
  if (IsWrapper(layout.form)) {
    for (NodeId& scalar : lanes) scalar = Wrapped(b, scalar, layout.part.element());
    return b.Join(type, b.BuildVector(layout.part, lanes));
  }
  if (layout.form == Form::kScalarized) {
    for (NodeId& scalar : lanes) scalar = Fit(b, scalar, lane);
    return b.Join(type, lanes);
  }
  if (layout.form == Form::kPacked || !b.legality().IsLegal(b.TypeOf(lanes[0]))) {
    for (NodeId& scalar : lanes) scalar = Carrier(b, scalar);
    const uint32_t width = layout.part.lanes();
    lanes.resize(layout.count * width, b.Undef(b.TypeOf(lanes[0])));
    Values parts(layout.count);
    for (uint32_t i = 0; i < layout.count; ++i) {
      parts[i] = b.BuildVector(layout.part, std::span(lanes).subspan(size_t{i} * width, width));
    }
    return b.Join(type, parts);
  }
  for (NodeId& scalar : lanes) scalar = Fit(b, scalar, lane);
  if (FitsLegalInteger(b, type)) {
    for (NodeId& scalar : lanes) scalar = b.AsInt(scalar);
    return b.Bitcast(JoinBits(b, Type::Int(type.bits()), lanes), type);
  }
  const Lowering::Scratch scratch(b, type.bytes());
  for (uint32_t i = 0; i < lanes.size(); ++i) {
    Place::Of(scratch).At(b, i * lane.bytes()).Store(b, lanes[i]);
  }
  return Place::Of(scratch).Load(b, type);
}

NodeId Splat(Lowering& b, Type type, NodeId scalar) {
  const Layout layout = b.LayoutOf(type);
  if (IsWrapper(layout.form)) {
    scalar = Wrapped(b, scalar, layout.part.element());
  } else if (layout.form != Form::kPacked && Carrier(b, scalar) == scalar) {
    return b.BuildVector(type, Values(type.lanes(), scalar));
  } else if (layout.form == Form::kScalarized) {
    return b.Join(type, Values(layout.count, Fit(b, scalar, layout.part)));
  }
  return b.Join(type, Values(layout.count, b.Make(Op::kSplat, layout.part, {Carrier(b, scalar)})));
}

NodeId Extract(Lowering& b, NodeId vector, NodeId index, Type result) {
  const Type type = b.TypeOf(vector);
  const Layout layout = b.LayoutOf(type);
  const auto known = b.AsConst(index);
  if (known >= type.lanes()) return b.Undef(result);
  if (IsWrapper(layout.form)) {
    const NodeId inner = b.PartOf(vector);
    const NodeId lane = b.Make(Op::kExtractLane, b.TypeOf(inner).element(), {inner, index});
    return result.is_float() ? b.Bitcast(lane, result) : Fit(b, lane, result);
  }
  if (layout.form == Form::kScalarized && (known || PicksBySelects(type, layout))) {
    NodeId lane = b.PartOf(vector, known.value_or(0));
    for (uint32_t i = 1; !known && i < layout.count; ++i) {
      lane = b.Select(b.TestImm(kEq, index, i), b.PartOf(vector, i), lane);
    }
    return Fit(b, lane, result);
  }
  const Type carrier = b.LayoutOf(result).part;
  if (known && (layout.form == Form::kPacked || carrier != result)) {
    const uint32_t width = layout.part.lanes();
    const NodeId part = b.PartOf(vector, *known / width);
    return Fit(b, b.Make(Op::kExtractLane, carrier, {part, b.Const(kI64, *known % width)}), result);
  }
  if (layout.form != Form::kLegal || !FitsLegalInteger(b, type)) {
    return Fit(b, Spilled(b, vector).Get(index), result);
  }
  const NodeId bits = b.Bitcast(vector, Type::Int(type.bits()));
  const NodeId offset = b.BinaryImm(Op::kMul, Fit(b, index, b.TypeOf(bits)), type.lane_bits());
  return b.Bitcast(Fit(b, b.Binary(Op::kLShr, bits, offset), result.AsInt()), result);
}

NodeId Insert(Lowering& b, NodeId vector, NodeId scalar, NodeId index) {
  const Type type = b.TypeOf(vector);
  const Layout layout = b.LayoutOf(type);
  const auto known = b.AsConst(index);
  if (known >= type.lanes()) return b.Undef(type);
  if (!known && b.node(vector).op == Op::kUndef) return b.Make(Op::kSplat, type, {scalar});
  if (IsWrapper(layout.form)) {
    const NodeId inner = b.PartOf(vector);
    const NodeId lane = Wrapped(b, scalar, b.TypeOf(inner).element());
    return b.Join(type, b.Make(Op::kInsertLane, b.TypeOf(inner), {inner, lane, index}));
  }
  if (known && (layout.form != Form::kLegal || Carrier(b, scalar) != scalar)) {
    return InsertLanes(b, vector, std::array{NewLane{*known, scalar}});
  }
  if (known || PicksBySelects(type, layout)) {
    Values lanes(type.lanes());
    for (uint32_t i = 0; i < lanes.size(); ++i) {
      const NodeId here = known ? b.Const(kI1, known == i ? 1 : 0) : b.TestImm(kEq, index, i);
      lanes[i] = b.Select(here, Fit(b, scalar, type.element()), b.Lane(vector, i));
    }
    return b.BuildVector(type, lanes);
  }
  Spilled spilled(b, vector);
  spilled.Set(index, scalar);
  return spilled.Reload();
}

}  // namespace

NodeId InsertLanes(Lowering& b, NodeId vector, std::span<const NewLane> lanes) {
  const Type type = b.TypeOf(vector);
  const Layout layout = b.LayoutOf(type);
  if (IsWrapper(layout.form)) {
    const NodeId inner = b.PartOf(vector);
    llvm::SmallVector<NewLane> wrapped(lanes.begin(), lanes.end());
    for (NewLane& lane : wrapped) lane.scalar = Wrapped(b, lane.scalar, b.TypeOf(inner).element());
    return b.Join(type, InsertLanes(b, inner, wrapped));
  }
  Values parts = b.PartsOf(vector);
  const uint32_t width = layout.part.lanes();
  for (const auto& [index, scalar] : lanes) {
    if (index >= type.lanes()) continue;
    NodeId& part = parts[index / width];
    part = layout.form == Form::kScalarized
               ? Fit(b, scalar, layout.part)
               : b.Make(Op::kInsertLane, layout.part,
                        {part, Carrier(b, scalar), b.Const(kI64, index % width)});
  }
  return b.Join(type, parts);
}

NodeId LegalizeLaneAccess(Lowering& b, const NodeSpec& spec) {
  switch (spec.op) {
    case Op::kBuildVector:
      return Build(b, spec.type, spec.operands);
    case Op::kSplat:
      return Splat(b, spec.type, spec.operands[0]);
    case Op::kExtractLane:
      return Extract(b, spec.operands[0], spec.operands[1], spec.type);
    default:
      return Insert(b, spec.operands[0], spec.operands[1], spec.operands[2]);
  }
}

}  // namespace dagd::legalize
