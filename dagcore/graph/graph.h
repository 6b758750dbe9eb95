// One function's DAG: flat arrays with 32-bit ids.
//
// Blocks stand in a reverse postorder, so a definition precedes its uses, phi operands aside. A
// block's nodes are consecutive, and their order is the chain that orders side effects. Floating
// nodes may stand anywhere, also outside every block.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/graph/op.h"
#include "dagcore/graph/type.h"

namespace dagd {

using NodeId = uint32_t;
using BlockId = uint32_t;
inline constexpr uint32_t kNone = ~0U;  // For any kind of id.

struct Node {
  static constexpr uint32_t kInlineOperands = 3;

  Op op = Op::kUndef;
  uint8_t unused = 0;  // Keeps the bytes that are hashed defined.
  NodeFlags flags = 0;
  Type type;
  uint32_t num_operands = 0;
  std::array<NodeId, kInlineOperands> slots{};  // The operands, or where more of them begin.
  uint64_t imm = 0;

  bool has_effect() const { return Is(op, kEffect) || (flags & (kVolatile | kStrict)) != 0; }
  // Whether it is a function of its operands alone.
  bool is_pure() const { return !has_effect() && !Is(op, kPinned | kReads); }
  MemoryAccess access() const { return MemoryAccess::FromImm(imm); }
};
static_assert(sizeof(Node) == 32);

// A node to be made, or a view of one that exists.
struct NodeSpec {
  Op op;
  Type type;
  std::span<const NodeId> operands;
  NodeFlags flags = 0;
  uint64_t imm = 0;

  MemoryAccess access() const { return MemoryAccess::FromImm(imm); }
};

struct Edge {
  BlockId target = 0;
  uint32_t weight = 0;  // Relative to the block's other edges; all 0 where nothing is known.
};

struct Block {
  NodeId begin = 0;
  NodeId end = 0;
  Range edges;
  Range predecessors;

  NodeId terminator() const { return end - 1; }
};

template <typename T>
std::span<const T> Slice(const std::vector<T>& table, Range range) {
  return {table.data() + range.begin, range.size};
}

struct Graph {
  std::vector<Node> nodes;
  std::vector<BlockId> homes;   // For each node; 0 for a floating one.
  std::vector<NodeId> origins;  // For each node: the built node that it came from.
  std::vector<NodeId> operand_pool;
  std::vector<Block> blocks;
  std::vector<Edge> edge_pool;
  std::vector<BlockId> predecessor_pool;

  uint32_t size() const { return nodes.size(); }
  const Node& operator[](NodeId id) const { return nodes[id]; }

  // Spans and references into a graph last until it grows.
  std::span<const NodeId> operands(const Node& node) const {
    return {node.num_operands <= Node::kInlineOperands ? node.slots.data()
                                                       : &operand_pool[node.slots[0]],
            node.num_operands};
  }
  std::span<const NodeId> operands(NodeId id) const { return operands(nodes[id]); }
  NodeId operand(NodeId id, uint32_t index) const { return operands(id)[index]; }
  NodeSpec spec(NodeId id) const {
    const Node& node = nodes[id];
    return {node.op, node.type, operands(node), node.flags, node.imm};
  }

  std::span<const Edge> edges(BlockId block) const { return Slice(edge_pool, blocks[block].edges); }
  // In ascending order.
  std::span<const BlockId> predecessors(BlockId block) const {
    return Slice(predecessor_pool, blocks[block].predecessors);
  }
  // The position of the first predecessor that is not below `from`.
  uint32_t PredecessorIndex(BlockId block, BlockId from) const;

  // Calls `visit` with each of the block's phis.
  template <typename Visit>
  void ForEachPhi(BlockId block, Visit visit) const {
    for (NodeId id = blocks[block].begin;; ++id) {
      if (nodes[id].op == Op::kPhi) {
        visit(id);
      } else if (!Is(nodes[id].op, kFloating)) {
        return;
      }
    }
  }

  void ComputePredecessors();
  // How often live nodes use each node. A side effect counts one more, so 0 means dead.
  void CountUses(std::vector<uint32_t>& uses) const;
  void Clear();
};

}  // namespace dagd
