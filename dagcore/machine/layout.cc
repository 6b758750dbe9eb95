#include "dagcore/machine/layout.h"

#include <algorithm>
#include <numeric>

namespace dagd {
namespace {

// A block is rare if it runs this much less often than its loop's header.
constexpr float kRare = 1.0F / 1000;
// A successor may go ahead of its other predecessors if the edge is this likely.
constexpr float kStronglyLikely = 0.8F;

}  // namespace

void BlockLayout::Compute(AllocatedCode& code, const Loops& loops) {
  code_ = &code;
  loops_ = &loops;
  order_.clear();
  if (code.blocks.size() == 1) {
    order_.push_back(0);
    return;
  }
  SkipEmptyBlocks();
  Survey();

  LoopId loop = 0;  // The innermost one that has been entered and not finished.
  for (BlockId block = 0; block != kNone;) {
    if (const LoopId own = code.blocks[block].loop; own != loop) {
      loop = own;
      loop_states_[loop].first = order_.size();
    }
    Place(block);
    for (; loop != 0 && loop_states_[loop].unplaced == 0; loop = loops[loop].parent) {
      Rotate(loop);
      --loop_states_[loops[loop].parent].unplaced;
    }
    block = BestSuccessor(order_.back(), loop);
    if (block == kNone) block = NextInLoop(loop);
  }
  for (BlockId block = 0; block < blocks_.size(); ++block) {
    if (blocks_[block].reachable && !blocks_[block].placed) order_.push_back(block);
  }
}

void BlockLayout::KeepOrder(const AllocatedCode& code) {
  order_.resize(code.blocks.size());
  std::ranges::iota(order_, 0);
}

void BlockLayout::SkipEmptyBlocks() {
  const uint32_t count = code_->blocks.size();
  forwards_.resize(count);
  for (BlockId block = count; block-- > 0;) {
    forwards_[block] = block;
    const MachineBlock& info = code_->blocks[block];

    if (block == 0 || info.is_loop_header || info.insts.size != 1 ||
        code_->terminator(block).opcode != kJumpOpcode) {
      continue;
    }
    const BlockId target = code_->edges(block)[0].target;
    const MachineBlock& next = code_->blocks[target];
    if (target > block) {
      forwards_[block] = forwards_[target];
    } else if (next.is_loop_header) {
      forwards_[block] = target;
    }
  }
  for (MachineEdge& edge : code_->edge_pool) edge.target = forwards_[edge.target];
}

void BlockLayout::Survey() {
  const Loops& loops = *loops_;
  blocks_.assign(code_->blocks.size(), BlockState{});
  loop_states_.assign(loops.size(), LoopState{});
  for (BlockId block = 0; block < blocks_.size(); ++block) {
    if (forwards_[block] != block) continue;
    const MachineBlock& info = code_->blocks[block];
    BlockState& state = blocks_[block];
    state.reachable = true;
    const bool is_header = info.is_loop_header;
    if (is_header) loop_states_[info.loop].header = loop_states_[info.loop].cursor = block;
    const LoopId around = is_header ? loops[info.loop].parent : info.loop;
    const BlockId top = loop_states_[around].header;
    state.rare = blocks_[top].rare || info.frequency < kRare * code_->blocks[top].frequency;
    if (state.rare) continue;
    ++loop_states_[info.loop].unplaced;
    if (is_header) ++loop_states_[around].unplaced;
    for (const MachineEdge& edge : code_->edges(block)) {
      if (edge.target <= block) continue;
      BlockState& next = blocks_[edge.target];
      ++next.unplaced_predecessors;
      next.best_incoming = std::max(next.best_incoming, info.frequency * edge.probability);
    }
  }
}

void BlockLayout::Place(BlockId block) {
  order_.push_back(block);
  blocks_[block].placed = true;
  --loop_states_[code_->blocks[block].loop].unplaced;
  for (const MachineEdge& edge : code_->edges(block)) {
    if (edge.target > block) --blocks_[edge.target].unplaced_predecessors;
  }
}

BlockId BlockLayout::BestSuccessor(BlockId block, LoopId loop) const {
  BlockId best = kNone;
  float best_probability = 0;
  for (const MachineEdge& edge : code_->edges(block)) {
    const BlockState& state = blocks_[edge.target];
    if (state.placed || state.rare || edge.probability <= best_probability) continue;
    const LoopId own = code_->blocks[edge.target].loop;
    const bool enters = own != 0 && loop_states_[own].header == edge.target;
    if ((enters ? (*loops_)[own].parent : own) != loop) continue;
    const float frequency = code_->blocks[block].frequency * edge.probability;
    if (state.unplaced_predecessors != 0 &&
        (frequency < state.best_incoming ||
         frequency < kStronglyLikely * code_->blocks[edge.target].frequency)) {
      continue;
    }
    best = edge.target;
    best_probability = edge.probability;
  }
  return best;
}

BlockId BlockLayout::NextInLoop(LoopId loop) {
  if (loop_states_[loop].unplaced == 0) return kNone;
  BlockId& cursor = loop_states_[loop].cursor;
  while (!blocks_[cursor].reachable || blocks_[cursor].placed || blocks_[cursor].rare ||
         !loops_->Encloses(loop, code_->blocks[cursor].loop)) {
    ++cursor;
  }
  return cursor;
}

// A loop that ends with a jump to its top saves that jump if a block with an exit comes last.
void BlockLayout::Rotate(LoopId loop) {
  constexpr size_t kMaxBlocks = 64;
  const auto body = std::span(order_).subspan(loop_states_[loop].first);
  const auto last_edges = code_->edges(body.back());
  if (body.size() > kMaxBlocks || code_->terminator(body.back()).opcode != kJumpOpcode ||
      last_edges[0].target != body[0]) {
    return;
  }
  size_t best = body.size();
  float best_frequency = 0;
  for (size_t i = 0; i + 1 < body.size(); ++i) {
    const MachineBlock& block = code_->blocks[body[i]];
    if (block.loop != loop || code_->terminator(body[i]).opcode != kBranchOpcode) continue;
    for (const MachineEdge& edge : code_->edges(body[i])) {
      if (loops_->Encloses(loop, code_->blocks[edge.target].loop) || blocks_[edge.target].rare)
        continue;
      if (block.frequency * edge.probability >= best_frequency) {
        best = i;
        best_frequency = block.frequency * edge.probability;
      }
    }
  }
  if (best != body.size())
    std::rotate(body.begin(), body.begin() + static_cast<ptrdiff_t>(best) + 1, body.end());
}

}  // namespace dagd
