#include "dagcore/machine/shrink_wrap.h"

#include <algorithm>

namespace dagd {
namespace {

constexpr uint32_t kMaxRepeatedInsts = 8;
constexpr uint32_t kMaxPrologues = 3;
constexpr int kMaxRounds = 4;
// The share of calls that must get by without the frame.
constexpr float kMinBenefit = 0.1F;

bool NeedsFrame(const Inst& inst) {
  const Anchor anchor = inst.location.anchor;
  return inst.has(kNeedsFrame) || anchor == Anchor::kFrameObject ||
         anchor == Anchor::kIncomingArguments;
}

// Spreads kPresent until the frame is absent only on the way to a return, and each block's
// predecessors agree. `Cfg` has edges(), frequency() and code(). Returns whether it pays.
template <typename Cfg, typename Needs>
bool Settle(const Cfg& cfg, uint32_t count, Needs needs, std::vector<FrameUse>& uses) {
  if (count < 3 || std::ranges::any_of(cfg.code(0), needs)) return false;
  uses.assign(count, FrameUse::kAbsent);
  std::vector<bool> follows_frame(count);
  for (BlockId block = 0; block < count; ++block) {
    const auto insts = cfg.code(block);
    const bool is_short_exit = cfg.edges(block).empty() && insts.size() <= kMaxRepeatedInsts;
    if ((follows_frame[block] && !is_short_exit) || std::ranges::any_of(insts, needs)) {
      uses[block] = FrameUse::kPresent;
      for (const auto& edge : cfg.edges(block)) follows_frame[edge.target] = true;
    } else if (is_short_exit) {
      uses[block] = FrameUse::kEither;
    }
  }

  for (int round = 0; round < kMaxRounds && uses[0] == FrameUse::kAbsent; ++round) {
    bool changed = false;
    float benefit = 0;
    uint32_t prologues = 0;
    for (BlockId block = count; block-- > 0;) {
      if (uses[block] != FrameUse::kAbsent) continue;
      bool leads_out = cfg.edges(block).empty();
      bool clashes = follows_frame[block];
      if (leads_out) benefit += cfg.frequency(block);
      for (const auto& edge : cfg.edges(block)) {
        const FrameUse next = uses[edge.target];
        leads_out |= next != FrameUse::kPresent;
        clashes |= next == FrameUse::kPresent && follows_frame[edge.target];
        prologues += next == FrameUse::kPresent ? 1 : 0;
        if (next == FrameUse::kEither) benefit += cfg.frequency(block) * cfg.probability(edge);
      }
      if (leads_out && !clashes) continue;
      uses[block] = FrameUse::kPresent;
      for (const auto& edge : cfg.edges(block)) follows_frame[edge.target] = true;
      changed = true;
    }
    if (!changed) return benefit >= kMinBenefit && prologues != 0 && prologues <= kMaxPrologues;
  }
  return false;
}

struct SelectedCfg {
  const Graph& graph;
  const ControlFlow& flow;
  const SelectedCode& selected;

  auto edges(BlockId block) const { return graph.edges(block); }
  float frequency(BlockId block) const { return flow.frequency(block); }
  float probability(const Edge& edge) const {
    return flow.probability(&edge - graph.edge_pool.data());
  }
  std::span<const Inst> code(BlockId block) const {
    const uint32_t first = selected.block_starts[block];
    return Slice(selected.insts, {first, selected.block_starts[block + 1] - first});
  }
};

struct AllocatedCfg {
  const AllocatedCode& allocated;

  auto edges(BlockId block) const { return allocated.edges(block); }
  float frequency(BlockId block) const { return allocated.blocks[block].frequency; }
  static float probability(const MachineEdge& edge) { return edge.probability; }
  auto code(BlockId block) const { return allocated.code(block); }
};

// Copies the block's instructions to the end of the function's, after `prefix` others.
Range CopyCode(AllocatedCode& code, Range insts, uint32_t prefix) {
  const Range copy = {static_cast<uint32_t>(code.insts.size()) - prefix, insts.size + prefix};
  for (uint32_t i = insts.begin; i < insts.end(); ++i) code.insts.push_back(code.insts[i]);
  return copy;
}

void StartWithPrologue(AllocatedCode& code, BlockId block) {
  if (code.code(block)[0].opcode == kPrologueOpcode) return;
  code.insts.push_back({.opcode = kPrologueOpcode});
  code.blocks[block].insts = CopyCode(code, code.blocks[block].insts, 1);
}

}  // namespace

bool PlanShrinkWrap(const Graph& graph, const ControlFlow& flow, const SelectedCode& code,
                    std::vector<FrameUse>& uses) {
  return Settle(SelectedCfg{graph, flow, code}, graph.blocks.size(), NeedsFrame, uses);
}

void PlacePrologues(AllocatedCode& code, RegMask saved, bool shrink_wraps) {
  auto is_saved = [&](Reg reg) { return reg != kNoReg && (MaskOf(reg) & saved) != 0; };
  auto needs = [&](const Inst& inst) {
    return NeedsFrame(inst) || is_saved(inst.def) || std::ranges::any_of(inst.uses, is_saved) ||
           (inst.clobbers & saved) != 0;
  };
  const uint32_t count = code.blocks.size();
  std::vector<FrameUse> uses;
  if (!shrink_wraps || !Settle(AllocatedCfg{code}, count, needs, uses)) {
    StartWithPrologue(code, 0);
    return;
  }

  std::vector<bool> follows_frame(count);
  for (BlockId block = 0; block < count; ++block) {
    for (const MachineEdge& edge : code.edges(block)) {
      if (uses[block] == FrameUse::kPresent) follows_frame[edge.target] = true;
    }
    code.blocks[block].has_frame = uses[block] == FrameUse::kPresent || follows_frame[block];
  }
  std::vector<BlockId> twins(count, kNone);
  for (BlockId block = 0; block < count; ++block) {
    const Range edges = code.blocks[block].edges;
    for (uint32_t edge = edges.begin; edge < edges.end() && uses[block] == FrameUse::kAbsent;
         ++edge) {
      BlockId& target = code.edge_pool[edge].target;
      if (uses[target] == FrameUse::kPresent) {
        StartWithPrologue(code, target);
      } else if (follows_frame[target]) {
        if (twins[target] == kNone) {
          twins[target] = code.blocks.size();
          MachineBlock twin = code.blocks[target];
          twin.insts = CopyCode(code, twin.insts, 0);
          twin.has_frame = false;
          twin.frequency = 0;
          code.blocks.push_back(twin);
        }
        target = twins[target];
        code.blocks[target].frequency +=
            code.blocks[block].frequency * code.edge_pool[edge].probability;
      }
    }
  }
}

}  // namespace dagd
