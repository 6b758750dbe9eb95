// Moves lanes between vectors of any lengths, in time that grows with the result alone.
#include <algorithm>
#include <array>
#include <numeric>

#include "dagcore/legalize/steps.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallSet.h"

namespace dagd::legalize {
namespace {

using Mask = llvm::SmallVector<int32_t, 64>;

Mask Ascending(uint32_t first, uint32_t count) {
  Mask mask(count);
  std::ranges::iota(mask, first);
  return mask;
}

NodeId PermuteByLane(Lowering& b, NodeId x, NodeId y, std::span<const int32_t> mask) {
  const Type type = b.TypeOf(x);
  Values lanes;
  for (const int32_t index : mask) {
    const auto place = static_cast<uint32_t>(index);
    lanes.push_back(index < 0 ? b.Undef(type.element())
                              : b.Lane(place < type.lanes() ? x : y, place % type.lanes()));
  }
  return b.BuildVector(type.WithLanes(mask.size()), lanes);
}

// Two vectors, seen as registers of the type that the result is in.
class Sources {
 public:
  struct Location {
    NodeId part = kNone;
    int32_t lane = kUndefLane;
  };

  Sources(Lowering& b, NodeId x, NodeId y, Type part)
      : b_(b),
        vectors_{x, y},
        lanes_(b.TypeOf(x).lanes()),
        part_(part),
        own_part_(b.LayoutOf(b.TypeOf(x)).part) {}

  Location Find(int32_t index) {
    if (index < 0) return {};
    const uint32_t lane = index % lanes_;
    const NodeId vector = vectors_[index / lanes_];
    const NodeId own = b_.PartOf(vector, lane / own_part_.lanes());
    if (b_.node(own).op == Op::kUndef) return {};
    const uint32_t within = lane % own_part_.lanes();
    const uint32_t width = part_.lanes();
    if (own_part_.lanes() < width) {
      const uint32_t start = index / lanes_ * own_part_.lanes();
      return {Both(), static_cast<int32_t>(start + within)};
    }
    const NodeId part =
        own_part_ == part_ ? own : b_.Make(Op::kSubvector, part_, {own}, 0, within / width * width);
    return {part, static_cast<int32_t>(within % width)};
  }

 private:
  // Each of them is less than a register of the result's.
  NodeId Both() {
    if (both_ != kNone) return both_;
    both_ = b_.PartOf(vectors_[0]);
    NodeId high = b_.PartOf(vectors_[1]);
    for (uint32_t lanes = 2 * own_part_.lanes(); lanes <= part_.lanes(); lanes *= 2) {
      both_ = b_.Make(Op::kConcat, part_.WithLanes(lanes), {both_, high});
      high = b_.Undef(part_.WithLanes(lanes));
    }
    return both_;
  }

  Lowering& b_;
  std::array<NodeId, 2> vectors_;
  uint32_t lanes_;
  Type part_;
  Type own_part_;
  NodeId both_ = kNone;
};

// The first shuffle draws on two registers, and each further one adds the lanes of another.
NodeId PermutePart(Lowering& b, Sources& sources, Type type, std::span<const int32_t> mask) {
  llvm::SmallVector<Sources::Location, 64> wanted;
  Values inputs;
  bool in_place = true;
  for (const int32_t index : mask) {
    const Sources::Location location = sources.Find(index);
    if (location.part != kNone) {
      in_place &= static_cast<size_t>(location.lane) == wanted.size();
      if (!llvm::is_contained(inputs, location.part)) inputs.push_back(location.part);
    }
    wanted.push_back(location);
  }
  if (inputs.empty()) return b.Undef(type);
  if (inputs.size() == 1 && in_place) return inputs[0];
  if (inputs.size() == 1) inputs.push_back(b.Undef(type));

  Mask step(type.lanes(), kUndefLane);
  const auto take = [&](NodeId input, int32_t base) {
    for (uint32_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i].part == input) step[i] = base + wanted[i].lane;
    }
  };
  NodeId result = inputs[0];
  take(result, 0);
  for (const NodeId input : llvm::drop_begin(inputs)) {
    take(input, type.lanes());
    result = b.SharedShuffle(result, input, step);
    for (uint32_t i = 0; i < step.size(); ++i) {
      if (step[i] != kUndefLane) step[i] = i;
    }
  }
  return result;
}

// Whether it takes less to shuffle whole registers and keep the low lanes than to cut them up.
bool IsBetterWide(const Lowering& b, Type source, Type result, std::span<const int32_t> mask) {
  const uint32_t least = b.legality().min_free_shuffle_lane_bits;
  if (least == 0 || source.lane_bits() < least || source.lanes() <= result.lanes()) return false;
  llvm::SmallSet<int32_t, 4> pieces;
  for (const int32_t index : mask) {
    if (index >= 0) pieces.insert(index / result.lanes());
  }
  return pieces.size() > 2;
}

}  // namespace

NodeId Permute(Lowering& b, NodeId x, NodeId y, std::span<const int32_t> mask) {
  const Type type = b.TypeOf(x).WithLanes(mask.size());
  const Form from = b.FormOf(b.TypeOf(x));
  const Layout to = b.LayoutOf(type);
  if (from == Form::kScalarized || to.form == Form::kScalarized) {
    return PermuteByLane(b, x, y, mask);
  }
  if (from == Form::kSoftened) {
    const NodeId first = b.PartOf(x);
    return b.Join(type, Permute(b, first, b.PartOf(y), mask));
  }
  if (from == Form::kMask) {
    const uint32_t bits = CommonMaskBits(b, {x, y});
    const NodeId first = MaskLanes(b, x, bits);
    return b.Join(type, Permute(b, first, x == y ? first : MaskLanes(b, y, bits), mask));
  }
  if (const Type wide = b.LayoutOf(b.TypeOf(x)).part; IsBetterWide(b, wide, to.part, mask)) {
    Mask padded(mask.begin(), mask.end());
    padded.resize(wide.lanes(), kUndefLane);
    return Lanes(b, Permute(b, x, y, padded), 0, type.lanes());
  }
  Sources sources(b, x, y, to.part);
  Values parts(to.count);
  for (NodeId& part : parts) {
    const size_t count = std::min<size_t>(to.part.lanes(), mask.size());
    part = PermutePart(b, sources, to.part, mask.first(count));
    mask = mask.subspan(count);
  }
  return b.Join(type, parts);
}

NodeId Lanes(Lowering& b, NodeId vector, uint32_t first, uint32_t count) {
  const Type type = b.TypeOf(vector);
  if (first == 0 && count == type.lanes()) return vector;
  const Layout layout = b.LayoutOf(type);
  if (layout.form == Form::kPacked && count == layout.part.lanes() && first % count == 0) {
    return b.PartOf(vector, first / count);
  }
  Mask mask = Ascending(first, std::min(count, type.lanes() - first));
  mask.resize(count, kUndefLane);
  return Permute(b, vector, b.Undef(type), mask);
}

NodeId Concat(Lowering& b, Type type, Values chunks) {
  const Layout layout = b.LayoutOf(type);
  while (chunks.size() > 1) {
    const uint32_t width = b.TypeOf(chunks[0]).lanes();
    if (layout.form == Form::kPacked && width == layout.part.lanes()) {
      chunks.back() = Lanes(b, chunks.back(), 0, width);
      return b.Join(type, chunks);
    }
    Values pairs;
    for (uint32_t i = 0; i + 1 < chunks.size(); i += 2) {
      const Mask mask = Ascending(0, width + b.TypeOf(chunks[i + 1]).lanes());
      pairs.push_back(Permute(b, chunks[i], Lanes(b, chunks[i + 1], 0, width), mask));
    }
    if (chunks.size() % 2 != 0) pairs.push_back(chunks.back());
    chunks = std::move(pairs);
  }
  return chunks[0];
}

NodeId Interleave(Lowering& b, NodeId low, NodeId high) {
  const Type type = b.TypeOf(low);
  Mask mask(2 * type.lanes());
  for (uint32_t i = 0; i < mask.size(); ++i) mask[i] = i / 2 + (i % 2) * type.lanes();
  return b.Bitcast(Permute(b, low, high, mask), type.WithElement(Type::Int(2 * type.lane_bits())));
}

NodeId LegalizeShuffle(Lowering& b, const NodeSpec& spec) {
  const NodeId x = spec.operands.front();
  const NodeId y = spec.operands.back();
  Mask mask;
  if (spec.op == Op::kShuffle) {
    llvm::append_range(mask, b.function().shuffle_mask(spec.type, spec.imm));
  } else {
    mask = Ascending(spec.op == Op::kSubvector ? spec.imm : 0, spec.type.lanes());
  }
  const bool target_declined = b.legality().IsLegal(spec.type) &&
                               b.legality().IsLegal(b.TypeOf(x)) &&
                               (spec.op != Op::kShuffle || b.TypeOf(x) == spec.type);
  return target_declined ? PermuteByLane(b, x, y, mask) : Permute(b, x, y, mask);
}

}  // namespace dagd::legalize
