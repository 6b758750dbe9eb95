#include "dagcore/graph/tracking.h"

#include <algorithm>
#include <numeric>

#include "dagcore/graph/function.h"
#include "llvm/ADT/DenseMap.h"

namespace dagd {
namespace {

using Kind = TrackedValue::Kind;

// How many nodes that are gone one stage looks through.
constexpr int kMaxDepth = 4;
constexpr uint32_t kMaxParts = 4;

bool IsWord(Type type) { return !type.is_vector() && !type.is_none() && type.bits() <= 64; }

// Whether a debugger can work the node out from its operands.
bool IsDescribable(const Graph& graph, const Node& node) {
  switch (node.op) {
    case Op::kFreeze:
    case Op::kBitcast:
      return true;
    case Op::kTrunc:
      return !node.type.is_vector();
    case Op::kZExt:
    case Op::kSExt:
    case Op::kAnyExt:
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr:
      return IsWord(node.type);
    case Op::kICmp:
      return IsWord(graph[node.slots[0]].type);
    default:
      return false;
  }
}

class Follower {
 public:
  Follower(Function& function, const Graph& from, const Graph& to, std::span<const NodeId> map)
      : function_(function), values_(function.tracking.values), from_(from), to_(to), map_(map) {}

  void Run() {
    const auto parts = Slice(function_.parts, function_.signature().parts);
    while (whole_parts_ < parts.size() && parts[whole_parts_].pieces == 1) ++whole_parts_;
    // Those that are added on the way are of the new graph already.
    const size_t count = values_.size();
    for (size_t i = 0; i < count; ++i) {
      if (values_[i].kind != Kind::kNode) continue;
      const TrackedValue value = DescribeOld(values_[i].a, 0);
      values_[i] = value;
    }
  }

 private:
  uint32_t Add(const TrackedValue& value) {
    values_.push_back(value);
    return values_.size() - 1;
  }

  static TrackedValue DescribeLeaf(const Node& leaf) {
    const bool is_plain = leaf.op == Op::kFrameAddress || leaf.op == Op::kConst;
    if (!is_plain || leaf.type.is_vector()) return {};
    return {.kind = Kind::kOperation, .op = leaf.op, .type = leaf.type, .imm = leaf.imm};
  }

  TrackedValue DescribeOld(NodeId id, int depth) {
    const Node& node = from_[id];
    if (Is(node.op, kFloating)) return DescribeLeaf(node);
    if (map_[id] != kNone) return DescribeNew(map_[id]);
    if (node.op == Op::kArgument) return DescribeArgument(node);
    if (depth == kMaxDepth || !IsDescribable(from_, node)) return {};
    TrackedValue value{.kind = Kind::kOperation, .op = node.op, .type = node.type, .imm = node.imm};
    value.a = Operand(node.slots[0], depth + 1);
    if (node.num_operands == 2) value.b = Operand(node.slots[1], depth + 1);
    return value;
  }

  uint32_t Operand(NodeId id, int depth) {
    if (const auto known = operands_.find(id); known != operands_.end()) return known->second;
    const uint32_t value = Add(DescribeOld(id, depth));
    operands_[id] = value;
    return value;
  }

  TrackedValue DescribeArgument(const Node& node) const {
    // The stage may have renumbered the parts from the first that it has split.
    if (node.imm >= whole_parts_) return {};
    const Part& part = function_.parts[function_.signature().parts.begin + node.imm];
    return {.kind = Kind::kArgument, .type = node.type, .a = part.param, .b = part.offset};
  }

  TrackedValue DescribeNew(NodeId id) {
    const Node& node = to_[id];
    if (Is(node.op, kFloating)) return DescribeLeaf(node);
    if (node.op == Op::kIntrinsic && node.imm == kBundle) return DescribeParts(node, 0);
    return {.kind = Kind::kNode, .type = node.type, .a = id};
  }

  TrackedValue DescribeParts(const Node& bundle, uint32_t first) {
    const auto parts = to_.operands(bundle);
    const Type part = to_[parts[first]].type;
    // Widened lanes do not lie where the whole has them.
    if (parts.size() > kMaxParts ||
        (bundle.type.is_vector() && part.lane_bits() != bundle.type.lane_bits())) {
      return {};
    }
    const uint32_t left = bundle.type.bits() - first * part.bits();
    TrackedValue value{.kind = Kind::kParts, .type = bundle.type};
    value.imm = std::min(part.bits(), left);
    value.a = Add(DescribeNew(parts[first]));
    if (left > part.bits() && first + 1 < parts.size()) {
      value.b = Add(DescribeParts(bundle, first + 1));
    }
    return value;
  }

  const Function& function_;
  std::vector<TrackedValue>& values_;
  const Graph& from_;
  const Graph& to_;
  std::span<const NodeId> map_;
  uint32_t whole_parts_ = 0;
  llvm::DenseMap<NodeId, uint32_t> operands_;
};

}  // namespace

void StartTracking(Function& function) {
  Tracking& tracking = function.tracking;
  tracking.built.blocks = function.graph.blocks;
  tracking.built.edge_pool = function.graph.edge_pool;
  tracking.built.predecessor_pool = function.graph.predecessor_pool;
  tracking.first_blocks.resize(function.graph.blocks.size() + 1);
  std::ranges::iota(tracking.first_blocks, 0);
}

void FollowValues(Function& function, const Graph& from, const Graph& to,
                  std::span<const NodeId> map) {
  Follower(function, from, to, map).Run();
}

void FollowBlocks(Function& function, std::span<const BlockId> first_blocks) {
  for (BlockId& block : function.tracking.first_blocks) block = first_blocks[block];
}

}  // namespace dagd
