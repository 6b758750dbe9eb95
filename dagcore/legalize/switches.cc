// A switch becomes a binary tree, balanced by weight, over ranges, bit tests and jump tables.
#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "dagcore/legalize/steps.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace dagd::legalize {
namespace {

constexpr uint32_t kDefaultEdge = 0;
constexpr uint32_t kMaxChain = 3;  // Clusters that are tested one after another.
constexpr uint32_t kMaxBitTestTargets = 3;
// Table entries for each case, at most.
constexpr int kSparseness = 10;
constexpr int kSparsenessForSize = 3;

struct CaseRange {
  int64_t low;
  int64_t high;
  uint32_t edge;
  uint64_t weight;
};

enum class Strategy : uint8_t { kRange, kBitTest, kTable };

struct Cluster {
  Strategy strategy;
  std::span<const CaseRange> ranges;
  uint64_t weight = 0;

  int64_t low() const { return ranges.front().low; }
  int64_t high() const { return ranges.back().high; }
};

uint64_t Distance(int64_t low, int64_t high) {
  return static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
}

// Clusters still to be told apart, and what is known of the value there.
struct Subtree {
  Label label;
  uint32_t begin;
  uint32_t end;
  int64_t lowest;
  int64_t highest;
  uint64_t default_weight;
};

class SwitchExpander {
 public:
  SwitchExpander(Lowering& b, NodeId value)
      : b_(b), value_(value), edges_(b.old().edges(b.old_block())) {}

  void Run(Range cases) {
    MergeCases(Slice(b_.function().cases, cases));
    if (ranges_.empty()) {
      b_.Jump(edges_[kDefaultEdge].target);
      return;
    }
    if (const Layout layout = b_.LayoutOf(b_.TypeOf(value_));
        layout.form != Form::kLegal || layout.part == kI1) {
      value_ = b_.Resize(Op::kSExt, value_, layout.part == kI64 ? kI64 : kI32);
    }
    FormClusters();
    pending_.push_back({kNone, 0, static_cast<uint32_t>(clusters_.size()),
                        std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max(),
                        default_weight_});
    while (!pending_.empty()) {
      const Subtree tree = pending_.pop_back_val();
      if (tree.label != kNone) b_.StartSideBlock(tree.label);
      if (tree.end - tree.begin <= kMaxChain) {
        EmitChain(tree);
      } else {
        EmitPivot(tree);
      }
    }
  }

 private:
  void MergeCases(std::span<const SwitchCase> cases) {
    has_weights_ = llvm::any_of(edges_, [](const Edge& edge) { return edge.weight != 0; });
    default_weight_ = has_weights_ ? edges_[kDefaultEdge].weight : 1;
    std::vector<CaseRange> singles;
    singles.reserve(cases.size());
    for (const SwitchCase& entry : cases) {
      if (entry.edge == kDefaultEdge) continue;
      const int64_t value = SignExtend(entry.value, b_.TypeOf(value_).bits());
      singles.push_back({value, value, entry.edge, std::max(entry.weight, 1U)});
    }
    std::ranges::sort(singles, {}, &CaseRange::low);
    for (const CaseRange& single : singles) {
      if (!ranges_.empty() && ranges_.back().edge == single.edge &&
          ranges_.back().high + 1 == single.low) {
        ranges_.back().high = single.high;
        ranges_.back().weight += single.weight;
      } else {
        ranges_.push_back(single);
      }
    }
  }

  // How many ranges from `first` on are worth testing as bits, or 0.
  uint32_t BitTestLength(uint32_t first) const {
    llvm::SmallVector<uint32_t, kMaxBitTestTargets> targets;
    uint32_t compares = 0;
    uint32_t best = 0;
    for (uint32_t i = first; i < ranges_.size(); ++i) {
      const CaseRange& range = ranges_[i];
      if (Distance(ranges_[first].low, range.high) >= kWordBits) break;
      if (!llvm::is_contained(targets, range.edge)) {
        if (targets.size() == kMaxBitTestTargets) break;
        targets.push_back(range.edge);
      }
      compares += range.low == range.high ? 1 : 2;
      if (i > first && compares > 2 * targets.size()) best = i + 1 - first;
    }
    return best;
  }

  // Ranges i to j are dense enough if reach(j) >= need(i), so the running maximum of `reach` from
  // the right finds the longest table for each start by bisection.
  void FormClusters() {
    const int sparseness = b_.subtarget().optimize_for_size ? kSparsenessForSize : kSparseness;
    const uint32_t count = ranges_.size();
    std::vector<__int128> need(count);
    std::vector<__int128> reach(count);
    __int128 allowance = 0;
    for (uint32_t i = 0; i < count; ++i) {
      need[i] = allowance - ranges_[i].low + 1;
      allowance += __int128{sparseness} * (Distance(ranges_[i].low, ranges_[i].high) + 1);
      reach[i] = allowance - ranges_[i].high;
    }
    for (uint32_t i = count - 1; i > 0; --i) reach[i - 1] = std::max(reach[i - 1], reach[i]);

    uint32_t min_table = b_.legality().min_jump_table_cases;
    if (min_table == 0 || FindAttribute(b_.function().attributes, "no-jump-tables") == "true") {
      min_table = kNone;
    }
    for (uint32_t i = 0; i < count;) {
      const auto start = reach.begin() + i;
      const uint32_t dense =
          std::partition_point(start, reach.end(), [&](__int128 r) { return r >= need[i]; }) -
          start;
      const uint32_t bits = BitTestLength(i);
      Cluster cluster{Strategy::kRange, std::span(ranges_).subspan(i, 1)};
      if (dense >= min_table && dense > bits) {
        cluster = {Strategy::kTable, std::span(ranges_).subspan(i, dense)};
      } else if (bits != 0) {
        cluster = {Strategy::kBitTest, std::span(ranges_).subspan(i, bits)};
      }
      for (const CaseRange& range : cluster.ranges) cluster.weight += range.weight;
      weight_before_.push_back(weight_before_.back() + cluster.weight);
      clusters_.push_back(cluster);
      i += cluster.ranges.size();
    }
  }

  NodeFlags Flags() const { return has_weights_ ? 0 : kCountedWeights; }

  Edge EdgeTo(Label label, uint64_t weight) const {
    const int excess =
        std::max<int>(std::bit_width(weight_before_.back() + default_weight_), 31) - 31;
    return {label, static_cast<uint32_t>(std::max<uint64_t>(weight >> excess, 1))};
  }

  uint64_t WeightOf(const Subtree& tree) const {
    return weight_before_[tree.end] - weight_before_[tree.begin] + tree.default_weight;
  }

  static bool Covers(const Cluster& cluster, const Subtree& tree) {
    return cluster.low() == tree.lowest && cluster.high() == tree.highest;
  }

  Edge EdgeToSubtree(Subtree tree) {
    const Cluster& first = clusters_[tree.begin];
    if (first.strategy == Strategy::kRange && Covers(first, tree)) {
      return EdgeTo(edges_[first.ranges[0].edge].target, first.weight);
    }
    tree.label = b_.NewLabel();
    pending_.push_back(tree);
    return EdgeTo(tree.label, WeightOf(tree));
  }

  void EmitPivot(const Subtree& tree) {
    const uint64_t half = (weight_before_[tree.begin] + weight_before_[tree.end]) / 2;
    const auto weights = weight_before_.begin();
    const uint32_t middle =
        std::lower_bound(weights + tree.begin + 1, weights + tree.end - 1, half) - weights;
    const int64_t pivot = clusters_[middle].low();
    const uint64_t share = tree.default_weight / 2;
    const Edge above = EdgeToSubtree({kNone, middle, tree.end, pivot, tree.highest, share});
    const Edge below = EdgeToSubtree({kNone, tree.begin, middle, tree.lowest, pivot - 1, share});
    b_.Branch(b_.TestImm(kSlt, value_, pivot), below, above, Flags());
  }

  void EmitChain(const Subtree& tree) {
    llvm::SmallVector<Cluster, kMaxChain> chain(clusters_.begin() + tree.begin,
                                                clusters_.begin() + tree.end);
    std::ranges::sort(chain, std::greater(), [](const Cluster& cluster) {
      return std::pair(cluster.weight, ~cluster.low());
    });
    uint64_t remaining = WeightOf(tree);
    for (const Cluster& cluster : chain) {
      const bool is_last = &cluster == &chain.back();
      remaining -= cluster.weight;
      const Edge miss = EdgeTo(is_last ? edges_[kDefaultEdge].target : b_.NewLabel(), remaining);
      const bool inside = Covers(cluster, tree) || (is_last && DefaultIsUnreachable());
      switch (cluster.strategy) {
        case Strategy::kRange:
          b_.Branch(Contains(cluster.low(), cluster.high()),
                    EdgeTo(edges_[cluster.ranges[0].edge].target, cluster.weight), miss, Flags());
          break;
        case Strategy::kBitTest:
          EmitBitTests(cluster, inside, miss);
          break;
        case Strategy::kTable:
          EmitTable(cluster, inside, miss);
          break;
      }
      if (!is_last) b_.StartSideBlock(miss.target);
    }
  }

  bool DefaultIsUnreachable() const {
    const Block& block = b_.old().blocks[edges_[kDefaultEdge].target];
    return block.end - block.begin <= 2 && b_.old()[block.terminator()].op == Op::kUnreachable &&
           (block.begin == block.terminator() || !b_.old()[block.begin].has_effect());
  }

  NodeId Relative(int64_t low) { return b_.BinaryImm(Op::kAdd, value_, Distance(low, 0)); }

  NodeId Contains(int64_t low, int64_t high) {
    return low == high ? b_.TestImm(kEq, value_, low)
                       : b_.TestImm(kUle, Relative(low), Distance(low, high));
  }

  // Leaves for `miss` unless the value lies from `low` to the cluster's end. Gives its place there.
  NodeId CheckedIndex(const Cluster& cluster, int64_t low, bool inside, Edge miss, Type type) {
    const NodeId index = Relative(low);
    if (!inside) {
      const Edge hit = EdgeTo(b_.NewLabel(), cluster.weight);
      b_.Branch(b_.TestImm(kUgt, index, Distance(low, cluster.high())), miss, hit, Flags());
      b_.StartSideBlock(hit.target);
    }
    return b_.Resize(Op::kZExt, index, type);
  }

  void EmitBitTests(const Cluster& cluster, bool inside, Edge miss) {
    const bool from_zero = cluster.low() >= 0 && cluster.high() < int64_t{kWordBits};
    const int64_t low = from_zero ? 0 : cluster.low();
    struct Target {
      uint64_t bits = 0;
      uint64_t weight = 0;
    };
    llvm::SmallMapVector<uint32_t, Target, 4> by_edge;
    for (const CaseRange& range : cluster.ranges) {
      Target& target = by_edge[range.edge];
      target.bits |= LowMask(range.high - range.low + 1) << (range.low - low);
      target.weight += range.weight;
    }
    auto targets = by_edge.takeVector();
    std::ranges::sort(targets, std::greater(), [](const auto& entry) {
      return std::pair(entry.second.weight, entry.second.bits);
    });

    const Type type = Distance(low, cluster.high()) < 32 ? kI32 : kI64;
    const NodeId index = CheckedIndex(cluster, low, inside, miss, type);
    uint64_t remaining = cluster.weight;
    for (const auto& [edge, target] : targets) {
      remaining -= target.weight;
      const Edge next = remaining == 0 ? miss : EdgeTo(b_.NewLabel(), remaining);
      const NodeId bit = b_.Binary(Op::kShl, b_.Const(type, 1), index);
      const NodeId hit = std::has_single_bit(target.bits)
                             ? b_.TestImm(kEq, index, std::countr_zero(target.bits))
                             : b_.TestImm(kNe, b_.BinaryImm(Op::kAnd, bit, target.bits), 0);
      b_.Branch(hit, EdgeTo(edges_[edge].target, target.weight), next, Flags());
      if (remaining != 0) b_.StartSideBlock(next.target);
    }
  }

  void EmitTable(const Cluster& cluster, bool inside, Edge miss) {
    const NodeId index = CheckedIndex(cluster, cluster.low(), inside, miss, kI64);
    const uint64_t size = Distance(cluster.low(), cluster.high()) + 1;
    llvm::MapVector<Label, uint64_t> weights;
    const auto edge_to = [&](Label label, uint64_t weight) -> int32_t {
      const auto entry = weights.try_emplace(label, 0).first;
      entry->second += weight;
      return entry - weights.begin();
    };
    // The old graph's edge to the default must survive, even if no value takes it.
    if (inside) edge_to(miss.target, 0);
    std::vector<int32_t> table;
    table.reserve(size);
    for (const CaseRange& range : cluster.ranges) {
      const uint64_t first = Distance(cluster.low(), range.low);
      if (first > table.size()) table.resize(first, edge_to(edges_[kDefaultEdge].target, 0));
      table.resize(Distance(cluster.low(), range.high) + 1,
                   edge_to(edges_[range.edge].target, range.weight));
    }
    std::vector<Edge> edges;
    edges.reserve(weights.size());
    for (const auto& [label, weight] : weights) edges.push_back(EdgeTo(label, weight));
    b_.Terminate(
        {Op::kJumpTable, kNoType, {&index, 1}, Flags(), b_.function().AddMask(table).ToImm()},
        edges);
  }

  Lowering& b_;
  NodeId value_;
  std::span<const Edge> edges_;
  bool has_weights_ = false;
  uint64_t default_weight_ = 0;
  std::vector<CaseRange> ranges_;
  std::vector<Cluster> clusters_;
  llvm::SmallVector<uint64_t> weight_before_ = {0};  // For each cluster, and one more.
  llvm::SmallVector<Subtree> pending_;
};

}  // namespace

void ExpandSwitch(Lowering& b, NodeId value, Range cases) {
  b.Conditionally([&] { SwitchExpander(b, value).Run(cases); });
}

}  // namespace dagd::legalize
