#include "dagcore/schedule/code_motion.h"

#include <algorithm>
#include <utility>

namespace dagd {
namespace {

// How far up the dominator tree a place is looked for.
constexpr int kMaxSteps = 16;

// Selection does these as part of their users, or for nothing.
bool IsFree(const Graph& graph, const Node& node) {
  if (node.type.is_vector()) return node.op == Op::kBitcast;
  const bool has_constant = node.num_operands == 2 && graph[node.slots[1]].op == Op::kConst;
  return node.type == kI1 || node.op == Op::kTrunc || node.op == Op::kFreeze ||
         (node.op == Op::kAdd && (has_constant || graph[node.slots[0]].op == Op::kFrameAddress)) ||
         (node.op == Op::kShl && has_constant && graph[node.slots[1]].imm <= 3);
}

}  // namespace

void CodeMotion::Run(Function& function, const ControlFlow& flow) {
  Graph& graph = function.graph;
  if (graph.blocks.size() == 1) return;
  graph_ = &graph;
  flow_ = &flow;
  graph.CountUses(uses_);
  targets_ = graph.homes;
  changed_ = false;
  if (flow.loops().size() > 1) Hoist();
  Sink();
  if (changed_) Reorder(function);
}

bool CodeMotion::IsMovable(NodeId id) const {
  const Node& node = (*graph_)[id];
  return uses_[id] != 0 && node.is_pure() && !Is(node.op, kFloating);
}

// What a loop's variable becomes. It can share the variable's register if it comes after every
// other use of that.
bool CodeMotion::IsLoopStep(NodeId id) const {
  const Graph& graph = *graph_;
  const Node& node = graph[id];
  if (node.op != Op::kAdd || graph[node.slots[0]].op != Op::kPhi ||
      graph[node.slots[1]].op != Op::kConst)
    return false;
  return graph.operands(node.slots[0]).back() == id;
}

void CodeMotion::Hoist() {
  const Graph& graph = *graph_;
  const Loops& loops = flow_->loops();
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    if (loops.of(block) == 0 || flow_->CallsOften(loops.of(block))) continue;
    for (NodeId id = graph.blocks[block].begin; id < graph.blocks[block].end; ++id) {
      if (!IsMovable(id) || Is(graph[id].op, kMayTrap)) continue;
      BlockId ready = 0;  // The operands' blocks dominate each other, so the last is the deepest.
      for (const NodeId operand : graph.operands(id)) ready = std::max(ready, targets_[operand]);
      BlockId& target = targets_[id];
      for (int step = 0; step < kMaxSteps && loops.of(target) != 0; ++step) {
        const BlockId preheader = flow_->Preheader(loops.of(target));
        if (ready > preheader || flow_->frequency(preheader) * 2 > flow_->frequency(target)) break;
        target = preheader;
      }
    }
  }
}

void CodeMotion::NoteUse(NodeId id, BlockId block) {
  BlockId& users = users_[id];
  if (users == kNone) {
    users = block;
    return;
  }
  for (int step = 0; users != targets_[id] && !flow_->dominators().Dominates(users, block);
       ++step) {
    users = step < kMaxSteps ? flow_->dominators().parent(users) : targets_[id];
  }
}

BlockId CodeMotion::SinkTarget(NodeId id, BlockId users) const {
  const Graph& graph = *graph_;
  const Loops& loops = flow_->loops();
  const BlockId home = graph.homes[id];
  const BlockId hoisted = targets_[id];
  // It left the loop only so that its users could.
  if (hoisted != home && IsFree(graph, graph[id]) && flow_->dominators().Dominates(home, users))
    return home;

  uint32_t variables = 0;
  for (const NodeId operand : graph.operands(id)) {
    if (graph[operand].op == Op::kLoad && uses_[operand] == 1) return hoisted;
    variables += Is(graph[operand].op, kFloating) ? 0 : 1;
  }
  // Moving it keeps its operands alive instead, which has to be worth more if there are several.
  float limit = flow_->frequency(hoisted) * (variables > 1 ? 0.4F : 0.8F);
  if (IsLoopStep(id)) limit = flow_->frequency(hoisted) * 1.01F;
  BlockId best = hoisted;
  for (int step = 0; step < kMaxSteps && users != hoisted; ++step) {
    if (flow_->frequency(users) < limit && loops.Encloses(loops.of(users), loops.of(hoisted))) {
      best = users;
      limit = flow_->frequency(users) * 0.99F;
    }
    users = flow_->dominators().parent(users);
  }
  return best;
}

void CodeMotion::Sink() {
  const Graph& graph = *graph_;
  users_.assign(graph.size(), kNone);
  arrivals_.assign(graph.blocks.size(), kNone);
  next_arrivals_.resize(graph.size());
  for (BlockId block = 1; block < graph.blocks.size(); ++block) {
    const auto predecessors = graph.predecessors(block);
    graph.ForEachPhi(block, [&](NodeId phi) {
      if (uses_[phi] == 0) return;
      for (size_t i = 0; i < predecessors.size(); ++i)
        NoteUse(graph.operand(phi, i), predecessors[i]);
    });
  }
  for (NodeId id = graph.size(); id-- > 0;) {
    if (uses_[id] == 0 || graph[id].num_operands == 0 || graph[id].op == Op::kPhi) continue;
    if (IsMovable(id)) {
      if (users_[id] != targets_[id]) targets_[id] = SinkTarget(id, users_[id]);
      if (targets_[id] != graph.homes[id])
        next_arrivals_[id] = std::exchange(arrivals_[targets_[id]], id);
      changed_ |= targets_[id] != graph.homes[id] || IsLoopStep(id);
    }
    for (const NodeId operand : graph.operands(id)) NoteUse(operand, targets_[id]);
  }
}

// Writes a node after any of its operands that have waited.
void CodeMotion::Put(NodeId id, BlockId block, int depth) {
  const Graph& graph = *graph_;
  if (new_ids_[id] != kNone) return;
  if (!delayed_.empty() && depth < 2 && graph[id].op != Op::kPhi) {
    for (const NodeId operand : graph.operands(id)) Put(operand, block, depth + 1);
  }
  new_ids_[id] = moved_.size();
  moved_.nodes.push_back(graph[id]);
  moved_.homes.push_back(block);
  moved_.origins.push_back(graph.origins[id]);
}

void CodeMotion::Reorder(Function& function) {
  Graph& graph = *graph_;
  moved_.Clear();
  new_ids_.assign(graph.size(), kNone);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (uses_[id] != 0 && Is(graph[id].op, kFloating)) Put(id, 0);
  }
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    Block& range = graph.blocks[block];
    const NodeId begin = moved_.size();
    auto place = [&](NodeId id) {
      if (uses_[id] == 0 || targets_[id] != block) return;
      const bool waits = IsLoopStep(id) ||
                         (!delayed_.empty() && graph[id].op == Op::kICmp && graph[id].type == kI1 &&
                          graph[range.terminator()].slots[0] == id && uses_[id] == 1);
      waits ? delayed_.push_back(id) : Put(id, block);
    };
    graph.ForEachPhi(block, place);
    // What sank comes from before the block, and what was hoisted from after it.
    NodeId arrival = arrivals_[block];
    for (; arrival < range.begin; arrival = next_arrivals_[arrival]) place(arrival);
    for (NodeId id = range.begin; id < range.terminator(); ++id) place(id);
    for (; arrival != kNone; arrival = next_arrivals_[arrival]) place(arrival);
    for (const NodeId id : delayed_) Put(id, block);
    delayed_.clear();
    Put(range.terminator(), block);
    range.begin = begin;
    range.end = moved_.size();
  }

  if (function.header.has_debug_info != 0) FollowValues(function, graph, moved_, new_ids_);
  for (Node& node : moved_.nodes) {
    NodeId* operands = node.num_operands <= Node::kInlineOperands
                           ? node.slots.data()
                           : &graph.operand_pool[node.slots[0]];
    for (uint32_t i = 0; i < node.num_operands; ++i) operands[i] = new_ids_[operands[i]];
  }
  graph.nodes.swap(moved_.nodes);
  graph.homes.swap(moved_.homes);
  graph.origins.swap(moved_.origins);
}

}  // namespace dagd
