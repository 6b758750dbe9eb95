// Bitcasts between any types. Where nothing more direct serves, they meet in an integer.
#include <algorithm>

#include "dagcore/legalize/steps.h"
#include "llvm/Support/MathExtras.h"

namespace dagd::legalize {
namespace {

// The type in which an integer is taken apart or put together.
Type UnitFor(Type integer) { return integer.bits() <= 32 ? kI32 : kWord; }

// The register `part` as lanes of `lane`.
Type ViewOf(Type part, Type lane) { return Type::Vector(lane, part.bits() / lane.bits()); }

NodeId ThroughStack(Lowering& b, NodeId value, Type type) {
  const Lowering::Scratch scratch(b, type.bytes());
  Place::Of(scratch).Store(b, value);
  return Place::Of(scratch).Load(b, type);
}

NodeId VectorToInteger(Lowering& b, NodeId vector, Type type) {
  const Layout layout = b.LayoutOf(b.TypeOf(vector));
  Values pieces;
  for (const NodeId part : b.PartsOf(vector)) {
    if (layout.form == Form::kScalarized || layout.part.bits() <= kWordBits) {
      pieces.push_back(b.Bitcast(part, Type::Int(layout.part.bits())));
      continue;
    }
    const Type view = ViewOf(layout.part, UnitFor(type));
    const NodeId units = b.Bitcast(part, view);
    for (uint32_t i = 0; i < view.lanes() && pieces.size() * view.lane_bits() < type.bits(); ++i) {
      pieces.push_back(b.Lane(units, i));
    }
  }
  return JoinBits(b, type, pieces);
}

NodeId IntegerToPart(Lowering& b, NodeId value, uint32_t offset, Type part) {
  if (!part.is_vector() || part.bits() <= kWordBits) {
    return b.Bitcast(ExtractBits(b, value, offset, Type::Int(part.bits())), part);
  }
  const Type integer = b.TypeOf(value);
  const Type view = ViewOf(part, UnitFor(integer));
  Values units;
  for (; offset < integer.bits() && units.size() < view.lanes(); offset += view.lane_bits()) {
    units.push_back(ExtractBits(b, value, offset, view.element()));
  }
  if (units.size() == 1) {
    return b.Bitcast(b.Make(Op::kInsertLane, view, {b.Undef(view), units[0], b.Const(kI64, 0)}),
                     part);
  }
  units.resize(view.lanes(), b.Undef(view.element()));
  return b.Bitcast(b.BuildVector(view, units), part);
}

NodeId IntegerToVector(Lowering& b, NodeId value, Type type) {
  const Layout layout = b.LayoutOf(type);
  Values parts(layout.count);
  for (uint32_t i = 0; i < layout.count; ++i) {
    parts[i] = IntegerToPart(b, value, i * layout.part.bits(), layout.part);
  }
  return b.Join(type, parts);
}

// A legal float and an integer of several words meet in a vector register, if one takes the float.
Type BridgeFor(const Lowering& b, Type floating) {
  const Type words = ViewOf(floating, kWord);
  const bool usable =
      words.bits() == floating.bits() && words.lanes() > 1 &&
      b.legality().GetConversion(Op::kBitcast, words, floating) != Action::kExpand &&
      b.legality().GetConversion(Op::kBitcast, floating, words) != Action::kExpand;
  return usable ? words : kNoType;
}

NodeId BetweenScalars(Lowering& b, NodeId value, Type type) {
  const Type bridge = BridgeFor(b, type.is_float() ? type : b.TypeOf(value));
  return bridge.is_none() ? ThroughStack(b, value, type)
                          : b.Bitcast(b.Bitcast(value, bridge), type);
}

// A float and a short vector share the first lane of a register.
NodeId TryInFirstLane(Lowering& b, NodeId value, Type type) {
  const Type from = b.TypeOf(value);
  const Type scalar = from.is_vector() ? type : from;
  const Layout vector = b.LayoutOf(from.is_vector() ? from : type);
  if (scalar.is_vector() || !scalar.is_float() || vector.form != Form::kPacked) return kNone;
  const Type view = ViewOf(vector.part, scalar);
  if (!b.legality().IsLegal(view)) return kNone;
  if (from.is_vector()) return b.Lane(b.Bitcast(b.PartOf(value), view), 0);
  const NodeId filled = b.Make(Op::kInsertLane, view, {b.Undef(view), value, b.Const(kI64, 0)});
  return b.Join(type, b.Bitcast(filled, vector.part));
}

}  // namespace

NodeId JoinBits(Lowering& b, Type type, std::span<const NodeId> pieces) {
  if (pieces.size() == 1) return b.Resize(Op::kAnyExt, pieces[0], type);
  const Type unit = UnitFor(type);
  const uint32_t width = unit.bits();
  Values units(llvm::divideCeil(type.bits(), width), b.Const(unit, 0));
  uint32_t offset = 0;
  for (const NodeId piece : pieces) {
    const uint32_t bits = b.TypeOf(piece).bits();
    for (uint32_t done = 0; done < bits && offset < type.bits();) {
      const uint32_t taken = std::min(bits - done, width - offset % width);
      const NodeId field = b.Resize(Op::kZExt, ExtractBits(b, piece, done, Type::Int(taken)), unit);
      NodeId& target = units[offset / width];
      target = b.Binary(Op::kOr, target, b.BinaryImm(Op::kShl, field, offset % width));
      done += taken;
      offset += taken;
    }
  }
  return b.Resize(Op::kAnyExt, b.Join(Type::Int(units.size() * width), units), type);
}

NodeId ExtractBits(Lowering& b, NodeId value, uint32_t offset, Type type) {
  value = Carrier(b, value);
  const uint32_t count = b.LayoutOf(b.TypeOf(value)).count;
  if (count == 1) return b.Resize(Op::kAnyExt, b.BinaryImm(Op::kLShr, value, offset), type);
  const auto word = [&](uint32_t i) { return i < count ? b.PartOf(value, i) : b.Const(kWord, 0); };
  const uint32_t first = offset / kWordBits;
  const uint32_t shift = offset % kWordBits;
  Values words(llvm::divideCeil(type.bits(), kWordBits));
  for (uint32_t i = 0; i < words.size(); ++i) {
    const bool straddles = shift + type.bits() > (i + 1) * kWordBits;
    const NodeId above = straddles ? word(first + i + 1) : b.Const(kWord, 0);
    words[i] = b.Make(Op::kFshr, kWord, {above, word(first + i), b.Const(kWord, shift)});
  }
  return b.Resize(Op::kAnyExt, b.Join(Type::Int(words.size() * kWordBits), words), type);
}

NodeId ExpandBitcast(Lowering& b, NodeId value, Type type) {
  const Type source = b.TypeOf(value);
  const Layout from = b.LayoutOf(source);
  const Layout to = b.LayoutOf(type);
  if (from.form == Form::kLegal && to.form == Form::kLegal) return ThroughStack(b, value, type);
  if (from.form == Form::kSoftened || (source.is_vector() && source.lanes() == 1)) {
    return b.Bitcast(b.PartOf(value), type);
  }
  if (to.form == Form::kSoftened || (type.is_vector() && type.lanes() == 1)) {
    return b.Join(type, b.Bitcast(value, to.part));
  }
  if (source.is_vector() && type.is_vector() && from.part.bits() == to.part.bits() &&
      from.form != Form::kMask && to.form != Form::kMask) {
    Values parts = b.PartsOf(value);
    for (NodeId& part : parts) part = b.Bitcast(part, to.part);
    return b.Join(type, parts);
  }
  if (!source.is_vector() && !type.is_vector()) return BetweenScalars(b, value, type);
  if (type.is_scalar_int()) {
    return from.form == Form::kMask ? MaskToInteger(b, value) : VectorToInteger(b, value, type);
  }
  if (source.is_scalar_int()) {
    return to.form == Form::kMask ? IntegerToMask(b, value, type) : IntegerToVector(b, value, type);
  }
  const NodeId direct = TryInFirstLane(b, value, type);
  return direct != kNone ? direct : b.Bitcast(b.Bitcast(value, Type::Int(type.bits())), type);
}

}  // namespace dagd::legalize
