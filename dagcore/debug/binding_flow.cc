#include "dagcore/debug/binding_flow.h"

#include <algorithm>

namespace dagd {
namespace {

// The description of a variable that is not listed in `bound_`.
constexpr uint32_t kUnlisted = kNone - 1;

constexpr size_t kFewestBound = 64;
constexpr size_t kMostBound = 1024;
constexpr size_t kBoundInAllBlocks = size_t{1} << 22;

}  // namespace

void BindingFlow::Compute(const Tracking& tracking) {
  tracking_ = &tracking;
  const Graph& graph = tracking.built;
  max_bound_ = std::clamp(kBoundInAllBlocks / graph.blocks.size(), kFewestBound, kMostBound);
  first_bindings_.clear();
  uint32_t next = 0;
  for (const Block& block : graph.blocks) {
    first_bindings_.push_back(next);
    while (next < tracking.bindings.size() && tracking.bindings[next].before < block.end) ++next;
  }
  first_bindings_.push_back(next);
  FindLoops();
  ExtendScopes();

  descriptions_.assign(last_blocks_.size(), kUnlisted);
  entries_.Reset(graph.blocks.size());
  entries_.Start(0);
  entries_.Solve([&](BlockId block, auto mark_stale) {
    for (const Bound& bound : entries_[block]) Bind(bound.variable, bound.description);
    for (const Binding& binding : bindings(block)) Bind(binding.variable, binding.description);
    for (const Edge& edge : graph.edges(block)) {
      if (PassOn(edge.target)) mark_stale(edge.target);
    }
    for (const uint32_t variable : bound_) descriptions_[variable] = kUnlisted;
    bound_.clear();
  });
}

void BindingFlow::FindLoops() {
  const Graph& graph = tracking_->built;
  loop_ends_.clear();
  headers_.clear();
  BlockId header = kNone;
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    while (header != kNone && loop_ends_[header] < block) header = headers_[header];
    const auto predecessors = graph.predecessors(block);
    headers_.push_back(header);
    loop_ends_.push_back(predecessors.empty() ? 0 : predecessors.back());
    if (loop_ends_[block] > block) header = block;
  }
}

// A variable is forgotten after its scope, but must get around the loops that begin within it.
void BindingFlow::ExtendScopes() {
  constexpr int kMaxSteps = 16;
  last_blocks_ = tracking_->last_blocks;
  std::vector<bool> is_seen(last_blocks_.size());
  for (BlockId block = 0; block < headers_.size(); ++block) {
    for (const Binding& binding : bindings(block)) {
      if (is_seen[binding.variable]) continue;
      is_seen[binding.variable] = true;
      BlockId& last = last_blocks_[binding.variable];
      BlockId header = last;
      for (int step = 0; step < kMaxSteps && header != kNone && header > block; ++step) {
        last = std::max(last, loop_ends_[header]);
        header = headers_[header];
      }
    }
  }
}

void BindingFlow::Bind(uint32_t variable, uint32_t description) {
  if (descriptions_[variable] == kUnlisted) bound_.push_back(variable);
  descriptions_[variable] = description;
}

bool BindingFlow::PassOn(BlockId successor) {
  if (entries_.is_set(successor)) {
    return entries_.Filter(successor, [&](const Bound& bound) {
      return descriptions_[bound.variable] == bound.description;
    });
  }
  entries_.Start(successor);
  uint32_t room = max_bound_;
  for (const uint32_t variable : bound_) {
    if (descriptions_[variable] == kNone || last_blocks_[variable] < successor) continue;
    entries_.Add(successor, {variable, descriptions_[variable]});
    if (--room == 0) break;
  }
  return true;
}

}  // namespace dagd
