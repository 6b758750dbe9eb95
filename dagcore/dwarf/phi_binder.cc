#include "dagcore/dwarf/phi_binder.h"

#include <algorithm>
#include <iterator>

#include "llvm/IR/Constants.h"

namespace dagd::dwarf {
namespace {

// These bound the work for each block.
constexpr size_t kMaxPredecessors = 8;
constexpr size_t kMaxPhis = 16;

}  // namespace

void PhiBinder::Run(Function& function, FunctionSources& sources) {
  function_ = &function;
  sources_ = &sources;
  Tracking& tracking = function.tracking;
  const Graph& graph = function.graph;
  const auto is_phi = [](const Node& node) { return node.op == Op::kPhi; };
  if (tracking.bindings.empty() || std::ranges::none_of(graph.nodes, is_phi)) return;
  StartTracking(function);
  flow_.Compute(tracking);
  rows_.assign(tracking.last_blocks.size(), kNone);
  added_.clear();

  for (BlockId block = 1; block < graph.blocks.size(); ++block) {
    const size_t count = graph.predecessors(block).size();
    phis_.clear();
    graph.ForEachPhi(block, [&](NodeId phi) { phis_.push_back(phi); });
    if (phis_.empty() || count > kMaxPredecessors) continue;
    phis_.resize(std::min(phis_.size(), kMaxPhis));
    FindCandidates(block);
    for (size_t row = 0; row < candidates_.size(); ++row) {
      if (std::exchange(rows_[candidates_[row]], kNone) == kNone) continue;
      const auto arriving = std::span(arriving_).subspan(row * count, count);
      const auto phi = std::ranges::find_if(phis_, [&](NodeId candidate) {
        return std::ranges::equal(arriving, graph.operands(candidate),
                                  [&](uint32_t description, NodeId input) {
                                    return Describes(description, arriving[0], input);
                                  });
      });
      if (phi == phis_.end()) continue;
      added_.push_back(
          {graph.blocks[block].begin, candidates_[row], DescribePhi(arriving[0], *phi)});
    }
  }

  std::vector<Binding> merged;
  merged.reserve(added_.size() + tracking.bindings.size());
  std::ranges::merge(added_, tracking.bindings, std::back_inserter(merged), {}, &Binding::before,
                     &Binding::before);
  tracking.bindings = std::move(merged);
}

// The last call for a variable counts.
template <typename Visit>
void PhiBinder::ForEachOnExit(BlockId block, Visit visit) const {
  for (const auto& [variable, description] : flow_.on_entry(block)) visit(variable, description);
  for (const Binding& binding : flow_.bindings(block)) visit(binding.variable, binding.description);
}

// Leaves a row for those that are bound on the first edge, but not at the top of the block.
void PhiBinder::FindCandidates(BlockId block) {
  const auto predecessors = function_->graph.predecessors(block);
  candidates_.clear();
  ForEachOnExit(predecessors[0], [&](uint32_t variable, uint32_t /*description*/) {
    if (rows_[variable] != kNone || function_->tracking.last_blocks[variable] < block) return;
    rows_[variable] = candidates_.size();
    candidates_.push_back(variable);
  });
  for (const BindingFlow::Bound& bound : flow_.on_entry(block)) rows_[bound.variable] = kNone;
  for (const Binding& binding : flow_.bindings(block)) {
    if (binding.before > phis_.back() + 1) break;
    rows_[binding.variable] = kNone;
  }
  arriving_.assign(candidates_.size() * predecessors.size(), kNone);
  for (size_t i = 0; i < predecessors.size(); ++i) {
    ForEachOnExit(predecessors[i], [&](uint32_t variable, uint32_t description) {
      if (rows_[variable] != kNone)
        arriving_[rows_[variable] * predecessors.size() + i] = description;
    });
  }
}

// Whether it says what `like` does, of `value` alone.
bool PhiBinder::Describes(uint32_t description, uint32_t like, NodeId value) const {
  if (description == kNone) return false;
  const SourceDescription& own = sources_->descriptions[description];
  const SourceDescription& other = sources_->descriptions[like];
  if (own.operands.size != 1 || own.expression != other.expression ||
      own.is_address != other.is_address || own.offset != other.offset || own.size != other.size) {
    return false;
  }
  const Node& node = function_->graph[value];
  const SourceOperand& operand = sources_->operands[own.operands.begin];
  if (operand.constant == nullptr) {
    const Tracking& tracking = function_->tracking;
    const TrackedValue& tracked =
        tracking.values[tracking.operands[tracking.descriptions[description].begin]];
    return tracked.kind == TrackedValue::Kind::kNode && tracked.a == value;
  }
  if (node.op != Op::kConst || node.type.is_vector() || node.type.bits() != operand.bits)
    return false;
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(operand.constant);
  return integer != nullptr ? integer->getZExtValue() == node.imm
                            : node.imm == 0 && operand.constant->isNullValue();
}

uint32_t PhiBinder::DescribePhi(uint32_t like, NodeId phi) {
  Tracking& tracking = function_->tracking;
  const Type type = function_->graph[phi].type;
  tracking.descriptions.push_back({static_cast<uint32_t>(tracking.operands.size()), 1});
  tracking.operands.push_back(tracking.values.size());
  tracking.values.push_back({.kind = TrackedValue::Kind::kNode, .type = type, .a = phi});
  SourceDescription description = sources_->descriptions[like];
  description.operands.begin = sources_->operands.size();
  sources_->operands.push_back({nullptr, type.bits()});
  sources_->descriptions.push_back(description);
  return sources_->descriptions.size() - 1;
}

}  // namespace dagd::dwarf
