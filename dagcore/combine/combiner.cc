#include "dagcore/combine/combiner.h"

#include <algorithm>
#include <array>

#include "dagcore/graph/fold.h"

namespace dagd {
namespace {

constexpr uint32_t kMaxDepth = 8;
constexpr uint32_t kFuel = 64;

}  // namespace

void Combiner::Combine(Function& function, const Subtarget& subtarget, bool legal_only) {
  subtarget_ = &subtarget;
  legal_only_ = legal_only;
  keeps_accesses_ = FindAttribute(function.attributes, "optnone").has_value();
  failed_ = false;
  depth_ = 0;
  uses_.assign(function.graph.size(), 0);
  held_stores_.clear();
  // The legalizer counts on masks that it puts on values which may be poison.
  quick_bits_.Reset(/*trust_flags=*/!legal_only);
  Sweep(function);
}

NodeId Combiner::Make(const NodeSpec& spec) {
  if (!spec.operands.empty() && IsConstant(spec.operands[0]) && (spec.flags & kStrict) == 0 &&
      !Is(spec.op, kEffect | kReads)) {
    if (const NodeId folded = Fold(*this, spec); folded != kNone) return folded;
    if (Is(spec.op, kCommutative) && !IsConstant(spec.operands[1])) {
      return Make(spec.op, spec.type, {spec.operands[1], spec.operands[0]}, spec.flags, spec.imm);
    }
  }
  if (MayRewrite(spec)) {
    --fuel_;
    if (const NodeId id = Attempt([&] { return Simplify(spec); }); id != kNone) return id;
  }
  if (legal_only_ && depth_ > 0 && !IsLegal(spec)) failed_ = true;
  return Intern(spec);
}

bool Combiner::MayRewrite(const NodeSpec& spec) const {
  if ((spec.flags & (kStrict | kVolatile)) != 0 || depth_ >= kMaxDepth || fuel_ == 0) return false;
  if (!legal_only_ || !spec.type.is_vector()) return true;
  // The rules do not expect a conversion to change the number of lanes.
  const auto drops_lanes = [&](const NodeSpec& other) {
    return Is(other.op, kConversion) && other.op != Op::kBitcast &&
           TypeOf(other.operands[0]).lanes() != other.type.lanes();
  };
  return !drops_lanes(spec) && std::ranges::none_of(spec.operands, [&](NodeId operand) {
    return drops_lanes(graph().spec(operand));
  });
}

bool Combiner::IsLegal(const NodeSpec& spec) const {
  if (!IsLegal(spec.type)) return false;
  if (spec.op == Op::kFreeze) return true;
  const Legality& legality = subtarget_->legality;
  const Type source = TypeOf(spec.operands[0]);
  if (Is(spec.op, kConversion)) {
    return legality.GetConversion(spec.op, spec.type, source) == Action::kLegal;
  }
  const bool by_operand = Is(spec.op, kPredicate) || spec.op == Op::kExtractLane ||
                          spec.op == Op::kMaskBits || spec.op == Op::kReduce;
  return legality.Get(spec.op, by_operand ? source : spec.type) == Action::kLegal;
}

void Combiner::ForgetMemory() {
  first_after_write_ = graph().size();
  recent_stores_.clear();
}

void Combiner::AddUses(NodeId id, NodeId old_id) {
  if (id >= uses_.size()) uses_.resize(size_t{id} * 2 + 1);
  uses_[id] += old_uses(old_id);
}

NodeId Combiner::RewritePhi(NodeId old_id) {
  const auto inputs = old().operands(old_id);
  const bool has_one_value = std::ranges::all_of(
      inputs, [&](NodeId input) { return input == inputs[0] || input == old_id; });
  const NodeId id = has_one_value ? Map(inputs[0]) : Rewriter::RewritePhi(old_id);
  AddUses(id, old_id);
  return id;
}

NodeId Combiner::RewriteNode(NodeId old_id) {
  old_node_ = old_id;
  fuel_ = kFuel;
  const NodeId id = RewriteOperation(old_id);
  if (id != kNone) AddUses(id, old_id);
  return id;
}

NodeId Combiner::RewriteOperation(NodeId old_id) {
  const Node& source = old()[old_id];
  if (source.is_pure()) {
    if (source.op == Op::kICmp) {
      if (const NodeId test = TestDivisibility(old_id); test != kNone) return test;
    }
    return Make(MapSpec(old_id));
  }
  if (Is(source.op, kHint)) {
    const NodeId value = Map(source.slots[0]);
    if (value < uses_.size() && uses_[value] > 0) --uses_[value];
    return kNone;
  }
  const NodeSpec spec = MapSpec(old_id);
  if (Is(spec.op, kPinned)) return Intern(spec);
  if ((spec.op == Op::kLoad || spec.op == Op::kStore) && (spec.flags & kVolatile) == 0 &&
      spec.access().space == 0 && spec.access().nontemporal == 0 && !keeps_accesses_) {
    if (spec.op == Op::kLoad) return RewriteLoad(spec);
    RewriteStore(spec);
    return kNone;
  }
  FlushStores();
  const NodeId id = Intern(spec);
  ForgetMemory();
  return id;
}

NodeId Combiner::RewriteTerminator(NodeId old_id) {
  old_node_ = old_id;
  fuel_ = kFuel;
  FlushStores();
  NodeSpec spec = MapSpec(old_id);
  const auto edges = old().edges(old_block());
  if (spec.op == Op::kBranch) {
    const Node condition = node(spec.operands[0]);
    if (condition.op == Op::kXor && AsConst(condition.slots[1]) == 1) {
      spec.operands = std::span(condition.slots).first(1);
      return Terminate(spec, std::array{edges[1], edges[0]});
    }
  }
  return Terminate(spec, edges);
}

}  // namespace dagd
