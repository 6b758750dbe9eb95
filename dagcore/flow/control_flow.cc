#include "dagcore/flow/control_flow.h"

#include <algorithm>

namespace dagd {
namespace {

constexpr float kNever = 1e-6F;
constexpr float kCold = 1.0F / 16;
constexpr float kLoopExit = 1.0F / 31;
constexpr float kUsualTripCount = 32;
constexpr float kMaxTripCount = 4096;
constexpr float kMinFrequency = 1e-12F;
constexpr float kMaxFrequency = 1e18F;
// Loops with more levels inside get the usual trip count, which keeps deep nests linear.
constexpr uint32_t kMaxSolvedHeight = 8;

// The odds that a condition holds, from its form alone: values are seldom equal, zero, negative
// or NaN.
float Odds(const Graph& graph, const Node& condition) {
  constexpr float kUnlikely = 0.6F;
  if (condition.op == Op::kFCmp) {
    if (condition.imm == kFUno || condition.imm == kFOrd)
      return condition.imm == kFUno ? kNever : 1 / kNever;
    if (condition.imm == kFOeq) return kUnlikely;
    return condition.imm == kFUne ? 1 / kUnlikely : 1;
  }
  if (condition.op != Op::kICmp) return 1;
  const Node& left = graph[condition.slots[0]];
  const Node& right = graph[condition.slots[1]];
  const auto cond = static_cast<IntCond>(condition.imm);
  const bool is_equality = cond == kEq || cond == kNe;
  const float equal_odds = cond == kEq ? kUnlikely : 1 / kUnlikely;
  if (right.op != Op::kConst) return is_equality && left.type == kPointer ? equal_odds : 1;
  const int64_t value = SignExtend(right.imm, right.type.lane_bits());
  if (left.op == Op::kAnd || value < -1 || value > 1) return 1;
  if (is_equality) return value == 1 ? 1 : equal_odds;
  if (!IsSigned(cond)) return 1;
  return cond == kSlt || cond == kSle ? kUnlikely : 1 / kUnlikely;
}

}  // namespace

void ControlFlow::Compute(const Function& function) {
  const Graph& graph = function.graph;
  dominators_.Compute(graph);
  loops_.Compute(graph, dominators_);
  FindRareBlocks(function);
  probabilities_.resize(graph.edge_pool.size());
  for (BlockId block = 0; block < graph.blocks.size(); ++block) EstimateProbabilities(graph, block);

  frequencies_.resize(graph.blocks.size());
  trip_counts_.assign(loops_.size(), kUsualTripCount);
  for (LoopId loop = loops_.size(); loop-- > 1;) {
    if (loops_[loop].height > kMaxSolvedHeight) continue;
    trip_counts_[loop] = 1 / std::max(1 - Propagate(graph, loop), 1 / kMaxTripCount);
  }
  Propagate(graph, 0);

  call_frequencies_.assign(loops_.size(), 0);
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    call_frequencies_[loops_.of(block)] +=
        static_cast<float>(call_counts_[block]) * frequencies_[block];
  }
  for (LoopId loop = loops_.size(); loop-- > 1;) {
    call_frequencies_[loops_[loop].parent] += call_frequencies_[loop];
  }
}

void ControlFlow::FindRareBlocks(const Function& function) {
  const Graph& graph = function.graph;
  likelihoods_.assign(graph.blocks.size(), 1);
  call_counts_.assign(graph.blocks.size(), 0);
  for (BlockId id = graph.blocks.size(); id-- > 0;) {
    const Block& block = graph.blocks[id];
    const Op terminator = graph[block.terminator()].op;
    float likelihood = terminator == Op::kReturn ? 1 : kNever;
    for (const Edge& edge : graph.edges(id)) {
      likelihood = std::max(likelihood, likelihoods_[edge.target]);
      if (terminator == Op::kInvoke) break;
    }
    for (NodeId node = block.begin; node < block.end; ++node) {
      if (graph[node].op != Op::kCall && graph[node].op != Op::kInvoke) continue;
      ++call_counts_[id];
      if ((function.signatures[graph[node].imm].flags & kColdCall) != 0) {
        likelihood = std::min(likelihood, kCold);
      }
    }
    likelihoods_[id] = likelihood;
  }
}

void ControlFlow::EstimateProbabilities(const Graph& graph, BlockId block) {
  const auto edges = graph.edges(block);
  float* probabilities = probabilities_.data() + graph.blocks[block].edges.begin;
  if (edges.size() == 1) probabilities[0] = 1;
  if (edges.size() <= 1) return;

  const Node& terminator = graph[graph.blocks[block].terminator()];
  const bool weighted = std::ranges::any_of(edges, [](const Edge& edge) { return edge.weight; });
  const bool measured = weighted && (terminator.flags & kCountedWeights) == 0;
  for (size_t i = 0; i < edges.size(); ++i) {
    const BlockId target = edges[i].target;
    probabilities[i] = weighted ? std::max(static_cast<float>(edges[i].weight), 0.01F) : 1;
    if (!measured || likelihoods_[target] < kCold) probabilities[i] *= likelihoods_[target];
    if (!measured && !loops_.Contains(loops_.of(block), target)) probabilities[i] *= kLoopExit;
  }
  if (terminator.op == Op::kInvoke) {
    probabilities[1] = probabilities[0] * kNever;
  } else if (terminator.op == Op::kBranch && !weighted && probabilities[0] == probabilities[1]) {
    probabilities[0] *= Odds(graph, graph[terminator.slots[0]]);
  }

  float total = 0;
  for (size_t i = 0; i < edges.size(); ++i) total += probabilities[i];
  for (size_t i = 0; i < edges.size(); ++i) probabilities[i] /= total;
}

// Sends one run through the loop's body, and returns how much of it comes back to the header.
float ControlFlow::Propagate(const Graph& graph, LoopId id) {
  const Loop& loop = loops_[id];
  std::fill(frequencies_.begin() + loop.header, frequencies_.begin() + loop.last + 1, 0);
  frequencies_[loop.header] = 1;
  float returning = 0;
  for (BlockId block = loop.header; block <= loop.last; ++block) {
    if (!loops_.Contains(id, block)) continue;
    float& frequency = frequencies_[block];
    if (block != loop.header && loops_.IsHeader(block)) frequency *= trip_counts_[loops_.of(block)];
    frequency = std::clamp(frequency, kMinFrequency, kMaxFrequency);
    const Range edges = graph.blocks[block].edges;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      const BlockId target = graph.edge_pool[edge].target;
      if (target > block) {
        frequencies_[target] += frequency * probabilities_[edge];
      } else if (target == loop.header) {
        returning += frequency * probabilities_[edge];
      }
    }
  }
  return returning;
}

}  // namespace dagd
