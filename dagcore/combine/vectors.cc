// Follows lanes through inserts, lists and shuffles.
#include <algorithm>
#include <array>
#include <optional>

#include "dagcore/combine/combiner.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/SmallVector.h"

namespace dagd {
namespace {

// A chain of inserts makes a list at each step, so its cost is the square of this.
constexpr uint32_t kMaxListLanes = 64;
constexpr uint32_t kMaxSteps = 16;

// Lanes picked from up to two vectors of one type.
class Picks {
 public:
  void AddUndefined() { mask_.push_back(-1); }
  // Fails on a third vector.
  bool Add(NodeId vector, uint32_t lane, uint32_t lanes) {
    for (uint32_t side = 0; side < sources_.size(); ++side) {
      if (sources_[side] == kNone) sources_[side] = vector;
      if (sources_[side] != vector) continue;
      mask_.push_back(static_cast<int32_t>(side * lanes + lane));
      return true;
    }
    return false;
  }

  NodeId source(uint32_t side) const { return sources_[side]; }
  std::span<const int32_t> mask() const { return mask_; }
  bool IsIdentity() const {
    for (size_t i = 0; i < mask_.size(); ++i) {
      if (mask_[i] >= 0 && static_cast<size_t>(mask_[i]) != i) return false;
    }
    return true;
  }
  // The one lane that all come from.
  std::optional<uint32_t> CommonLane() const {
    const int32_t lane = *std::ranges::max_element(mask_);
    const bool common = std::ranges::all_of(mask_, [&](int32_t i) { return i < 0 || i == lane; });
    return common && lane >= 0 ? std::optional<uint32_t>(lane) : std::nullopt;
  }

  NodeId Make(DagBuilder& builder, Type type) const {
    if (sources_[0] == kNone) return builder.Undef(type);
    const Type source_type = builder.TypeOf(sources_[0]);
    if (source_type == type && IsIdentity()) return sources_[0];
    return builder.Shuffle(sources_[0],
                           sources_[1] == kNone ? builder.Undef(source_type) : sources_[1], mask_);
  }

 private:
  std::array<NodeId, 2> sources_ = {kNone, kNone};
  llvm::SmallVector<int32_t, 16> mask_;
};

struct LaneOf {
  NodeId vector = kNone;  // kNone: undefined.
  uint32_t lane = 0;
};

LaneOf ThroughShuffle(const DagBuilder& builder, const NodeSpec& shuffle, uint32_t lane) {
  const int32_t pick = builder.function().shuffle_mask(shuffle.type, shuffle.imm)[lane];
  if (pick < 0) return {};
  const uint32_t lanes = builder.TypeOf(shuffle.operands[0]).lanes();
  const NodeId vector = shuffle.operands[pick / lanes];
  return builder.node(vector).op == Op::kUndef ? LaneOf{} : LaneOf{vector, pick % lanes};
}

// Steps back to the first node that does more than move the lane.
LaneOf Follow(const DagBuilder& builder, LaneOf at) {
  for (uint32_t step = 0; step < kMaxSteps && at.vector != kNone; ++step) {
    const NodeSpec spec = builder.graph().spec(at.vector);
    const uint32_t half = spec.type.lanes() / 2;
    if (spec.op == Op::kShuffle) {
      at = ThroughShuffle(builder, spec, at.lane);
    } else if (spec.op == Op::kConcat) {
      at = {spec.operands[at.lane / half], at.lane % half};
    } else if (spec.op == Op::kSubvector) {
      at = {spec.operands[0], static_cast<uint32_t>(spec.imm) + at.lane};
    } else if (spec.op == Op::kInsertLane &&
               builder.AsConst(spec.operands[2]).value_or(at.lane) != at.lane) {
      at.vector = spec.operands[0];
    } else {
      break;
    }
  }
  return at;
}

// The scalar that was put in the lane, or kNone.
NodeId ScalarIn(const DagBuilder& builder, LaneOf at) {
  const NodeSpec spec = builder.graph().spec(at.vector);
  if (spec.op == Op::kBuildVector) return spec.operands[at.lane];
  if (spec.op == Op::kSplat) return spec.operands[0];
  const bool inserted = spec.op == Op::kInsertLane && builder.AsConst(spec.operands[2]) == at.lane;
  return inserted ? spec.operands[1] : kNone;
}

}  // namespace

NodeId Combiner::FindLane(NodeId vector, uint64_t lane, Type type) {
  if (lane >= TypeOf(vector).lanes()) return Undef(type);
  const LaneOf at = Follow(*this, {vector, static_cast<uint32_t>(lane)});
  if (at.vector == kNone) return Undef(type);
  if (const NodeId scalar = ScalarIn(*this, at); scalar != kNone) {
    return Resize(Op::kAnyExt, scalar, type);
  }
  if (at.vector != vector) return Make(Op::kExtractLane, type, {at.vector, Const(kI64, at.lane)});

  const Node source = node(vector);
  if (type != source.type.element()) return kNone;
  if (source.op == Op::kLoad && type.bits() % 8 == 0) {
    return Reload(vector, lane * type.bytes(), type);
  }
  if (source.op == Op::kBitcast && type.is_int() && TypeOf(source.slots[0]).is_scalar_int() &&
      IsLegal(TypeOf(source.slots[0]))) {
    return Resize(Op::kZExt, BinaryImm(Op::kLShr, source.slots[0], lane * type.bits()), type);
  }
  const NodeId simpler = lane < 64 ? DemandLanes(vector, 1ULL << lane) : kNone;
  return simpler == kNone ? kNone : Make(Op::kExtractLane, type, {simpler, Const(kI64, lane)});
}

NodeId Combiner::InsertIntoList(NodeId vector, NodeId value, uint64_t lane) {
  const Type type = TypeOf(vector);
  if (lane >= type.lanes()) return Undef(type);
  if (legal_only_ || type.lanes() > kMaxListLanes) return kNone;
  llvm::SmallVector<NodeId, 16> lanes;
  if (node(vector).op == Op::kUndef) {
    lanes.assign(type.lanes(), Undef(type.element()));
  } else if (node(vector).op == Op::kBuildVector && Foldable(vector)) {
    lanes.assign(graph().operands(vector).begin(), graph().operands(vector).end());
  } else {
    return kNone;
  }
  lanes[lane] = value;
  // Not through the rules, which could end the list before the next insert adds to it.
  const NodeSpec list{Op::kBuildVector, type, lanes};
  const auto is_undefined = [&](NodeId id) { return node(id).op == Op::kUndef; };
  return std::ranges::any_of(lanes, is_undefined) ? Intern(list) : Make(list);
}

NodeId Combiner::SimplifyBuildVector(const NodeSpec& spec) {
  const auto lanes = spec.operands;
  if (lanes.size() > 1 && std::ranges::all_of(lanes, [&](NodeId id) { return id == lanes[0]; })) {
    return Make(Op::kSplat, spec.type, {lanes[0]});
  }
  Picks picks;
  for (const NodeId id : lanes) {
    const Node& lane = node(id);
    if (lane.op == Op::kUndef) {
      picks.AddUndefined();
      continue;
    }
    if (lane.op != Op::kExtractLane || TypeOf(lane.slots[0]) != spec.type) return kNone;
    const uint64_t index = AsConst(lane.slots[1]).value_or(lanes.size());
    if (index >= lanes.size() || !picks.Add(lane.slots[0], index, lanes.size())) return kNone;
  }
  return picks.Make(*this, spec.type);
}

// One shuffle in the place of a shuffle of shuffles, where that is unlikely to be harder.
NodeId Combiner::MergeShuffles(const NodeSpec& spec) {
  if (std::ranges::none_of(spec.operands, [&](NodeId id) { return node(id).op == Op::kShuffle; })) {
    return kNone;
  }
  Picks picks;
  bool frees_inner = true;
  for (uint32_t i = 0; i < spec.type.lanes(); ++i) {
    LaneOf at = ThroughShuffle(*this, spec, i);
    if (at.vector != kNone && node(at.vector).op == Op::kShuffle) {
      frees_inner &= Foldable(at.vector);
      at = ThroughShuffle(*this, graph().spec(at.vector), at.lane);
    }
    if (at.vector == kNone) {
      picks.AddUndefined();
    } else if (!picks.Add(at.vector, at.lane, TypeOf(at.vector).lanes()) ||
               TypeOf(at.vector) != TypeOf(picks.source(0))) {
      return kNone;
    }
  }
  const bool is_easy = picks.IsIdentity() || picks.CommonLane() ||
                       (frees_inner && spec.type.lane_bits() >= 32 && spec.type.lanes() <= 4);
  return is_easy ? picks.Make(*this, spec.type) : kNone;
}

NodeId Combiner::SimplifyShuffle(const NodeSpec& spec) {
  if (const NodeId merged = MergeShuffles(spec); merged != kNone) return merged;
  const uint32_t source_lanes = TypeOf(spec.operands[0]).lanes();
  Picks picks;
  std::array<uint64_t, 2> demanded{};
  for (uint32_t i = 0; i < spec.type.lanes(); ++i) {
    const LaneOf at = ThroughShuffle(*this, spec, i);
    if (at.vector == kNone) {
      picks.AddUndefined();
    } else {
      picks.Add(at.vector, at.lane, source_lanes);
      demanded[at.vector == spec.operands[0] ? 0 : 1] |= 1ULL << (at.lane % 64);
    }
  }
  const NodeId first = picks.source(0);
  if (first == kNone || (TypeOf(first) == spec.type && picks.IsIdentity())) {
    return picks.Make(*this, spec.type);
  }
  if (picks.source(1) == kNone) {
    const std::optional<uint32_t> lane =
        node(first).op == Op::kSplat ? std::optional(0U) : picks.CommonLane();
    const LaneOf at = lane ? Follow(*this, {first, *lane}) : LaneOf{};
    const NodeId scalar = at.vector == kNone ? kNone : ScalarIn(*this, at);
    if (scalar != kNone) return Make(Op::kSplat, spec.type, {scalar});
    if (node(spec.operands[1]).op != Op::kUndef) return picks.Make(*this, spec.type);
  }
  for (uint32_t side = 0; side < demanded.size(); ++side) {
    if (spec.operands[0] == spec.operands[1]) break;
    std::array operands = {spec.operands[0], spec.operands[1]};
    operands[side] = DemandLanes(operands[side], demanded[side]);
    if (operands[side] != kNone) return Make(NodeSpec{spec.op, spec.type, operands, 0, spec.imm});
  }
  return kNone;
}

}  // namespace dagd
