#include "dagcore/analysis/versions.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "dagcore/analysis/fact_transfer.h"
#include "dagcore/graph/builder.h"
#include "dagcore/graph/dominators.h"
#include "dagcore/graph/fold_lanes.h"
#include "llvm/ADT/SmallVector.h"

namespace dagd {
namespace {

using Kind = Version::Kind;
using VersionList = llvm::SmallVector<VersionId, 4>;

// These bound the versions made for one use and for one condition, which keeps their number
// linear. They do not limit how far a fact travels forwards.
constexpr uint32_t kMaxRecomputeDepth = 3;
constexpr uint32_t kConditionBudget = 32;

// Whether what follows the node may never run.
bool MayNotContinue(const Node& node) {
  return node.has_effect() && !Is(node.op, kHint) && (node.op != Op::kStore || node.flags != 0);
}

// Whether a scalar is poison if any of its operands is.
bool SpreadsPoison(const Node& node) {
  const bool hides = node.op == Op::kSelect || node.op == Op::kFreeze ||
                     (node.type == kI1 && (node.op == Op::kAnd || node.op == Op::kOr));
  return IsLaneWise(node.op) && !node.type.is_vector() && !hides;
}

// Whether some values of the operands would make it poison.
bool RestrictsOperands(const Graph& graph, const Node& node) {
  const bool is_shift = node.op >= Op::kShl && node.op <= Op::kAShr;
  return node.flags != 0 || (is_shift && graph[node.slots[1]].op != Op::kConst);
}

class VersionMaker {
 public:
  VersionMaker(const Function& function, const AnalysisScope& scope)
      : function_(function),
        graph_(function.graph),
        positions_(scope.positions),
        current_(graph_.size(), kNone),
        phi_inputs_(graph_.size(), kNone),
        needed_in_(graph_.size(), kNone),
        entry_edges_(graph_.blocks.size(), kNone),
        edge_givens_(graph_.edge_pool.size(), kNone),
        positions_in_(graph_.blocks.size()) {
    dominators_.Compute(graph_);
    result_.of_nodes.assign(graph_.size(), kNone);
    result_.of_positions.assign(positions_.size(), kNone);
    if (!scope.dead_nodes) graph_.CountUses(uses_);
    result_.givens = {Fact::Exactly(llvm::APInt(1, 0)), Fact::Exactly(llvm::APInt(1, 1))};
  }

  Versions Make() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (Is(graph_[id].op, kFloating)) result_.of_nodes[id] = current_[id] = Add({.node = id}, {});
      if (graph_[id].op != Op::kPhi) continue;
      phi_inputs_[id] = result_.input_pool.size();
      result_.input_pool.resize(result_.input_pool.size() + graph_[id].num_operands);
    }
    for (uint32_t i = 0; i < positions_.size(); ++i) {
      const auto [node, block] = positions_[i];
      const BlockId home = graph_.homes[node];
      if (home != block && dominators_.Dominates(home, block)) positions_in_[block].push_back(i);
    }
    WalkDominatorTree();
    for (uint32_t i = 0; i < positions_.size(); ++i) {
      VersionId& version = result_.of_positions[i];
      if (version == kNone) version = result_.of_nodes[positions_[i].node];
    }
    return std::move(result_);
  }

 private:
  void WalkDominatorTree() {
    std::vector<BlockId> preorder(graph_.blocks.size());
    for (BlockId block = 0; block < preorder.size(); ++block) {
      preorder[dominators_.scope(block).first] = block;
    }
    std::vector<std::pair<BlockId, size_t>> open;  // With the size of the log at its start.
    for (const BlockId block : preorder) {
      for (; !open.empty() && !dominators_.Dominates(open.back().first, block); open.pop_back()) {
        Undo(open.back().second);
      }
      open.emplace_back(block, log_.size());
      VisitBlock(block);
    }
  }

  void VisitBlock(BlockId block) {
    if (entry_edges_[block] != kNone) LearnEdge(dominators_.parent(block), entry_edges_[block]);
    for (const uint32_t i : positions_in_[block]) result_.of_positions[i] = Use(positions_[i].node);

    FindNeededValues(block);
    NodeId unsettled = graph_.blocks[block].begin;
    for (NodeId id = unsettled; id < graph_.blocks[block].end; ++id) {
      const Node& node = graph_[id];
      if (Is(node.op, kHint)) {
        LearnHint(id);
        continue;
      }
      if (MayNotContinue(node)) {
        for (; unsettled < id; ++unsettled) result_.of_nodes[unsettled] = current_[unsettled];
      }
      if (!node.type.is_none() && !Is(node.op, kFloating)) Define(id);
      if (needed_in_[id] == block && RestrictsOperands(graph_, node)) {
        budget_ = kConditionBudget;
        Imply(id);
      }
    }
    LeaveBlock(block);
  }

  // Marks the nodes that cannot be poison, since the block is sure to branch on them or to use them
  // in an address.
  void FindNeededValues(BlockId block) {
    const NodeId begin = graph_.blocks[block].begin;
    for (NodeId end = graph_.blocks[block].end; end > begin;) {
      NodeId start = end - 1;
      while (start > begin && !MayNotContinue(graph_[start - 1])) --start;
      for (; end > start; --end) {
        const Node& node = graph_[end - 1];
        const bool spreads = needed_in_[end - 1] == block && SpreadsPoison(node);
        const bool needs_first = node.op == Op::kBranch || node.op == Op::kSwitch ||
                                 node.op == Op::kLoad || node.op == Op::kStore;
        for (const NodeId operand : graph_.operands(node).first(spreads       ? node.num_operands
                                                                : needs_first ? 1
                                                                              : 0)) {
          if (operand >= start) needed_in_[operand] = block;
        }
      }
    }
  }

  bool IsSkipped(NodeId id) const { return !uses_.empty() && uses_[id] == 0; }

  void Define(NodeId id) {
    const Node& node = graph_[id];
    if (IsSkipped(id)) {
      current_[id] = Add({.node = id}, {});
      return;
    }
    VersionList inputs;
    if (node.op == Op::kSelect && graph_[node.slots[0]].type == kI1) {
      inputs = {Use(node.slots[0]), UseIf(id, /*truth=*/true), UseIf(id, /*truth=*/false)};
    } else if (node.op >= Op::kAdd && node.op <= Op::kReduce) {
      for (const NodeId operand : graph_.operands(node)) inputs.push_back(Use(operand));
    }
    current_[id] = Add({.node = id}, inputs);
    if (node.op == Op::kPhi) result_.list.back().inputs = {phi_inputs_[id], node.num_operands};
  }

  // An arm of a select, where it is chosen.
  VersionId UseIf(NodeId select, bool truth) {
    const size_t mark = log_.size();
    LearnCondition(graph_[select].slots[0], truth, select);
    const VersionId version = Use(graph_[select].slots[truth ? 1 : 2]);
    Undo(mark);
    return version;
  }

  void LeaveBlock(BlockId block) {
    NoteCases(block);
    const Range edges = graph_.blocks[block].edges;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      const BlockId target = graph_.edge_pool[edge].target;
      if (IsOnlyWayIn(block, target)) entry_edges_[target] = edge;
      const size_t mark = log_.size();
      uint32_t index = kNone;
      graph_.ForEachPhi(target, [&](NodeId phi) {
        if (IsSkipped(phi)) return;
        if (index == kNone) {
          index = graph_.PredecessorIndex(target, block);
          LearnEdge(block, edge);
        }
        const VersionId input = Use(graph_.operand(phi, index));
        result_.input_pool[phi_inputs_[phi] + index] = input;
      });
      Undo(mark);
    }
  }

  bool IsOnlyWayIn(BlockId from, BlockId to) const {
    return dominators_.parent(to) == from &&
           std::ranges::all_of(graph_.predecessors(to), [&](BlockId other) {
             return other == from || dominators_.Dominates(to, other);
           });
  }

  void NoteCases(BlockId block) {
    const Node& terminator = graph_[graph_.blocks[block].terminator()];
    if (terminator.op != Op::kSwitch) return;
    const uint32_t width = graph_[terminator.slots[0]].type.bits();
    for (const SwitchCase& entry : Slice(function_.cases, Range::FromImm(terminator.imm))) {
      if (entry.edge == 0) continue;
      uint32_t& given = edge_givens_[graph_.blocks[block].edges.begin + entry.edge];
      if (given == kNone) given = AddGiven(Fact::Empty(width));
      result_.givens[given] =
          result_.givens[given] | Fact::Exactly(llvm::APInt(width, entry.value));
    }
  }

  void LearnEdge(BlockId from, uint32_t edge) {
    const NodeId id = graph_.blocks[from].terminator();
    const NodeId value = graph_[id].slots[0];
    if (graph_[id].op == Op::kBranch) {
      const bool truth = edge == graph_.blocks[from].edges.begin;
      LearnCondition(value, truth, id);
      LearnCount(value, truth, from, graph_.edge_pool[edge].target);
    } else if (edge_givens_[edge] != kNone) {
      budget_ = kConditionBudget;
      Give(value, edge_givens_[edge], id);
      Imply(value);
    }
  }

  void LearnHint(NodeId id) {
    const Node& hint = graph_[id];
    const Node& value = graph_[hint.slots[0]];
    const uint32_t width = value.type.lane_bits();
    if (hint.op == Op::kAssume) return LearnCondition(hint.slots[0], /*truth=*/true, id);
    // A pure node may also stand for an equal value that made no such promise.
    if (value.is_pure() && value.op != Op::kIntrinsic) return;
    BitFacts bits = BitFacts::Unknown(width);
    Fact range = Fact::Unknown(width);
    if (hint.op == Op::kAlignFact) {
      bits.known.Zero.setLowBits(std::min<uint64_t>(hint.imm, width));
    } else {
      const llvm::APInt low = ConstValue(function_, graph_[hint.slots[1]]);
      const llvm::APInt last = ConstValue(function_, graph_[hint.slots[2]]) - 1;
      bits = BitsOfRange(low, last);
      if (range.has_ranges()) {
        range = Fact::Within(width, Interval{0, (last - low).getZExtValue()} + low.getZExtValue());
      }
    }
    Give(hint.slots[0], AddGiven(Fact(bits) & range), id);
  }

  void LearnCondition(NodeId condition, bool truth, NodeId cause) {
    budget_ = kConditionBudget;
    LearnTruth(condition, truth, cause);
  }

  // The condition is not poison. An `and` that is false may hide an operand that is.
  void LearnTruth(NodeId id, bool truth, NodeId cause) {
    const Node& node = graph_[id];
    if (budget_ == 0) return;
    --budget_;
    Give(id, truth ? 1 : 0, cause);
    const auto is = [&](uint32_t operand, bool value) {
      return graph_[node.slots[operand]].op == Op::kConst &&
             graph_[node.slots[operand]].imm == (value ? 1 : 0);
    };
    if (node.op == (truth ? Op::kAnd : Op::kOr)) {
      LearnTruth(node.slots[0], truth, cause);
      LearnTruth(node.slots[1], truth, cause);
    } else if (node.op == Op::kXor && is(1, true)) {
      LearnTruth(node.slots[0], !truth, cause);
    } else if (node.op == Op::kSelect && (is(1, !truth) || is(2, !truth))) {
      const bool picks_first = is(2, !truth);
      LearnTruth(node.slots[0], picks_first, cause);
      LearnTruth(node.slots[picks_first ? 1 : 2], truth, cause);
    } else {
      Imply(id);
    }
  }

  // Passes what was learnt about a node that is not poison on to its operands.
  void Imply(NodeId id) {
    const Node& node = graph_[id];
    if (!ImpliesOperands(node.op) || !SpreadsPoison(node)) return;
    for (uint32_t i = 0; i < node.num_operands && budget_ > 0; ++i) {
      const NodeId operand = node.slots[i];
      if (Is(graph_[operand].op, kFloating)) continue;
      --budget_;
      VersionList inputs = {Use(operand), current_[id]};
      for (const NodeId each : graph_.operands(node)) inputs.push_back(Use(each));
      Rename({Kind::kImplied, operand, id, static_cast<int32_t>(i)}, inputs);
      Imply(operand);
    }
  }

  // A counter that starts on one side of a fixed limit, and goes round only while it differs from
  // it, stays on that side.
  void LearnCount(NodeId condition, bool truth, BlockId from, BlockId to) {
    const Node& compare = graph_[condition];
    if (compare.op != Op::kICmp || compare.imm != (truth ? kNe : kEq)) return;
    for (uint32_t side = 0; side < 2; ++side) {
      const NodeId next = compare.slots[side];
      const NodeId limit = compare.slots[1 - side];
      const Node& sum = graph_[next];
      if (sum.op != Op::kAdd || graph_[sum.slots[1]].op != Op::kConst) continue;
      const NodeId phi = sum.slots[0];
      if (graph_[phi].op != Op::kPhi || graph_[phi].num_operands != 2) continue;
      const BlockId header = graph_.homes[phi];
      const BlockId latch = graph_.predecessors(header)[1];
      const int64_t step = SignExtend(graph_[sum.slots[1]].imm, sum.type.bits());
      const bool guards_latch = (from == latch && to == header) ||
                                (IsOnlyWayIn(from, to) && dominators_.Dominates(to, latch));
      if (graph_.operand(phi, 1) != next || !guards_latch || step != static_cast<int32_t>(step) ||
          !dominators_.Dominates(header, latch) ||
          dominators_.Dominates(header, graph_.homes[limit])) {
        continue;
      }
      const VersionList inputs = {Use(next), Use(limit), result_.input_pool[phi_inputs_[phi]]};
      Rename({Kind::kCounted, next, condition, static_cast<int32_t>(step)}, inputs);
    }
  }

  // The node's version here. It is computed anew if more is known of its operands by now.
  VersionId Use(NodeId id, uint32_t depth = 0) {
    const Node& node = graph_[id];
    if (depth == kMaxRecomputeDepth || !HasBitTransfer(node.op)) return current_[id];
    VersionList inputs = {current_[id]};
    for (const NodeId operand : graph_.operands(node)) inputs.push_back(Use(operand, depth + 1));
    if (*std::ranges::max_element(inputs) != inputs[0]) Rename({Kind::kRecomputed, id}, inputs);
    return current_[id];
  }

  uint32_t AddGiven(Fact fact) {
    result_.givens.push_back(std::move(fact));
    return result_.givens.size() - 1;
  }

  void Give(NodeId id, uint32_t given, NodeId cause) {
    if (Is(graph_[id].op, kFloating)) return;
    Rename({Kind::kGiven, id, cause, static_cast<int32_t>(given)}, {Use(id)});
  }

  VersionId Add(Version version, const VersionList& inputs) {
    version.inputs = {static_cast<uint32_t>(result_.input_pool.size()),
                      static_cast<uint32_t>(inputs.size())};
    result_.input_pool.insert(result_.input_pool.end(), inputs.begin(), inputs.end());
    result_.list.push_back(version);
    return result_.list.size() - 1;
  }

  void Rename(const Version& version, const VersionList& inputs) {
    log_.emplace_back(version.node, current_[version.node]);
    current_[version.node] = Add(version, inputs);
  }

  void Undo(size_t mark) {
    for (; log_.size() > mark; log_.pop_back()) current_[log_.back().first] = log_.back().second;
  }

  const Function& function_;
  const Graph& graph_;
  std::span<const Position> positions_;
  Dominators dominators_;
  std::vector<uint32_t> uses_;  // Empty if dead nodes are wanted too.
  Versions result_;
  std::vector<VersionId> current_;
  std::vector<std::pair<NodeId, VersionId>> log_;  // What `current_` held before.
  std::vector<uint32_t> phi_inputs_;               // For each phi: where its inputs are.
  std::vector<BlockId> needed_in_;     // For each node: its block, if it cannot be poison.
  std::vector<uint32_t> entry_edges_;  // For each block: the edge that dominates it, if any.
  std::vector<uint32_t> edge_givens_;  // For each edge of a switch: its cases.
  std::vector<std::vector<uint32_t>> positions_in_;
  uint32_t budget_ = 0;
};

}  // namespace

Versions MakeVersions(const Function& function, const AnalysisScope& scope) {
  return VersionMaker(function, scope).Make();
}

}  // namespace dagd
