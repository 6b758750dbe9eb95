#include "dagcore/graph/builder.h"

#include <algorithm>
#include <array>
#include <bit>

#include "dagcore/graph/fold.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/ArrayRef.h"

namespace dagd {
namespace {

uint32_t Hash(const NodeSpec& spec) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = (spec.imm ^ (spec.imm >> 29)) * kMultiplier;
  hash = (hash ^ (uint64_t{spec.type.raw()} << 8 | static_cast<uint8_t>(spec.op))) * kMultiplier;
  for (const NodeId operand : spec.operands) hash = (hash ^ operand) * kMultiplier;
  return hash >> 32;
}

bool IsConstant(Op op) { return op == Op::kConst || op == Op::kWideConst; }

}  // namespace

void DagBuilder::Begin(Function& function, uint32_t labels, uint32_t expected_nodes) {
  function_ = &function;
  graph_.Clear();
  table_.assign(std::bit_ceil(expected_nodes + 32) * 2, kNone);
  table_entries_ = 0;
  label_blocks_.assign(labels, kNone);
  reuse_scopes_.clear();
  incoming_.clear();
  origin_ = kNone;
}

void DagBuilder::Finish() {
  for (Edge& edge : graph_.edge_pool) edge.target = label_blocks_[edge.target];
  graph_.ComputePredecessors();
  WirePhis();
  std::swap(function_->graph, graph_);
}

void DagBuilder::WirePhis() {
  for (const Incoming& incoming : incoming_) {
    Node& phi = graph_.nodes[incoming.phi];
    const BlockId block = graph_.homes[incoming.phi];
    const auto predecessors = graph_.predecessors(block);
    const bool pooled = predecessors.size() > Node::kInlineOperands;
    if (phi.num_operands == 0) {
      phi.num_operands = predecessors.size();
      if (pooled) {
        phi.slots[0] = graph_.operand_pool.size();
        graph_.operand_pool.resize(graph_.operand_pool.size() + predecessors.size(), kNone);
      }
    }
    NodeId* operands = pooled ? &graph_.operand_pool[phi.slots[0]] : phi.slots.data();
    for (uint32_t i = graph_.PredecessorIndex(block, incoming.from);
         i < predecessors.size() && predecessors[i] < incoming.to; ++i) {
      operands[i] = incoming.value;
    }
  }
}

NodeId DagBuilder::Append(const NodeSpec& spec, BlockId home) {
  const NodeId id = graph_.size();
  Node node{.op = spec.op, .flags = spec.flags, .type = spec.type, .imm = spec.imm};
  node.num_operands = spec.operands.size();
  if (node.num_operands <= Node::kInlineOperands) {
    for (uint32_t i = 0; i < Node::kInlineOperands; ++i) {
      if (i < node.num_operands) node.slots[i] = spec.operands[i];
    }
  } else {
    node.slots[0] = graph_.operand_pool.size();
    graph_.operand_pool.insert(graph_.operand_pool.end(), spec.operands.begin(),
                               spec.operands.end());
  }
  graph_.nodes.push_back(node);
  graph_.homes.push_back(home);
  graph_.origins.push_back(origin_ == kNone ? id : origin_);
  return id;
}

void DagBuilder::GrowTable() {
  const std::vector<NodeId> old = std::move(table_);
  table_.assign(old.size() * 4, kNone);
  const uint32_t mask = table_.size() - 1;
  for (const NodeId id : old) {
    if (id == kNone) continue;
    uint32_t slot = Hash(graph_.spec(id)) & mask;
    while (table_[slot] != kNone) slot = (slot + 1) & mask;
    table_[slot] = id;
  }
}

// Flags are part of a node's identity, so merging never weakens one that a fact rests on.
NodeId DagBuilder::FindOrAppend(const NodeSpec& spec) {
  if (size_t{table_entries_} * 2 > table_.size()) GrowTable();
  const bool floating = Is(spec.op, kFloating);
  const uint32_t mask = table_.size() - 1;
  uint32_t slot = Hash(spec) & mask;
  for (; table_[slot] != kNone; slot = (slot + 1) & mask) {
    const NodeId id = table_[slot];
    const Node& other = node(id);
    if (other.op != spec.op || other.imm != spec.imm || other.type != spec.type ||
        other.flags != spec.flags || !std::ranges::equal(graph_.operands(other), spec.operands)) {
      continue;
    }
    if (floating) return id;
    const BlockId home = graph_.homes[id];
    if (home == current_block() || reuse_scopes_[home].Contains(scope_)) return id;
    --table_entries_;
    break;
  }
  ++table_entries_;
  return table_[slot] = Append(spec, floating ? 0 : current_block());
}

NodeId DagBuilder::Intern(const NodeSpec& spec) {
  if (Is(spec.op, kEffect | kPinned | kReads) || (spec.flags & kStrict) != 0) {
    return Append(spec, current_block());
  }
  if (spec.operands.empty()) return FindOrAppend(spec);
  const Op first = node(spec.operands[0]).op;
  if (IsConstant(first) || first == Op::kUndef || first == Op::kBuildVector) {
    if (const NodeId folded = Fold(*this, spec); folded != kNone) return folded;
    if (Is(spec.op, kCommutative) && IsConstant(first)) {
      const std::array swapped = {spec.operands[1], spec.operands[0]};
      return FindOrAppend({spec.op, spec.type, swapped, spec.flags, spec.imm});
    }
  }
  return FindOrAppend(spec);
}

NodeId DagBuilder::Leaf(Op op, Type type, uint64_t imm) {
  return FindOrAppend({op, type, {}, 0, imm});
}

NodeId DagBuilder::Const(Type type, uint64_t value) {
  const uint32_t bits = type.lane_bits();
  if (bits > 64) return Const(type, llvm::APInt(bits, value, /*isSigned=*/true));
  return Leaf(Op::kConst, type, value & LowMask(bits));
}

NodeId DagBuilder::Const(Type type, const llvm::APInt& lane) {
  if (lane.getBitWidth() <= 64) return Leaf(Op::kConst, type, lane.getZExtValue());
  std::vector<uint64_t>& words = function_->words;
  const uint64_t begin = words.size();
  words.insert(words.end(), lane.getRawData(), lane.getRawData() + lane.getNumWords());
  return Append({Op::kWideConst, type, {}, 0, begin}, 0);
}

llvm::APInt ConstValue(const Function& function, const Node& node) {
  const uint32_t bits = node.type.lane_bits();
  if (node.op == Op::kConst) return {bits, node.imm};
  return {bits, llvm::ArrayRef(&function.words[node.imm], llvm::APInt::getNumWords(bits))};
}

NodeId DagBuilder::Resize(Op extend, NodeId value, Type type) {
  const Type from = TypeOf(value);
  if (from == type) return value;
  return Make(from.lane_bits() > type.lane_bits() ? Op::kTrunc : extend, type, {value});
}

NodeId DagBuilder::Bitcast(NodeId value, Type type) {
  return TypeOf(value) == type ? value : Make(Op::kBitcast, type, {value});
}

NodeId DagBuilder::Offset(NodeId address, int64_t bytes) {
  return bytes == 0 ? address : BinaryImm(Op::kAdd, address, bytes);
}

NodeId DagBuilder::Shuffle(NodeId a, NodeId b, std::span<const int32_t> mask) {
  return Make(Op::kShuffle, TypeOf(a).WithLanes(mask.size()), {a, b}, 0,
              function_->AddMask(mask).begin);
}

Label DagBuilder::NewLabel() {
  label_blocks_.push_back(kNone);
  return label_blocks_.size() - 1;
}

void DagBuilder::StartBlock(Label label, Scope scope) {
  label_blocks_[label] = graph_.blocks.size();
  graph_.blocks.emplace_back().begin = graph_.size();
  reuse_scopes_.push_back(scope);
  scope_ = scope;
}

void DagBuilder::StartSideBlock(Label label) {
  StartBlock(label, scope_);
  reuse_scopes_.back().size = 0;
}

NodeId DagBuilder::Terminate(const NodeSpec& spec, std::span<const Edge> edges) {
  const NodeId id = Append(spec, current_block());
  Block& block = graph_.blocks.back();
  block.end = id + 1;
  block.edges = {static_cast<uint32_t>(graph_.edge_pool.size()),
                 static_cast<uint32_t>(edges.size())};
  for (const Edge& edge : edges) graph_.edge_pool.push_back(edge);
  return id;
}

void DagBuilder::Jump(Label target) {
  Terminate({Op::kJump, kNoType, {}}, std::array{Edge{target}});
}

void DagBuilder::Branch(NodeId cond, Edge if_true, Edge if_false, NodeFlags flags) {
  if (if_true.target == if_false.target) {
    Jump(if_true.target);
  } else {
    Terminate({Op::kBranch, kNoType, {&cond, 1}, flags}, std::array{if_true, if_false});
  }
}

NodeId DagBuilder::Phi(Type type) { return Append({Op::kPhi, type, {}}, current_block()); }

}  // namespace dagd
