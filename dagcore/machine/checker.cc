#include "dagcore/machine/checker.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dagcore/machine/parallel_move.h"
#include "dagcore/support/error.h"

namespace dagd {
namespace {

// Pairs of a place and a value that it holds, sorted. A physical register is also a value: what
// the selected code last put there.
class Contents {
 public:
  bool Holds(Place place, Reg value) const {
    return std::ranges::binary_search(facts_, Fact{place, value});
  }

  void Add(Place place, Reg value) {
    const auto at = std::ranges::lower_bound(facts_, Fact{place, value});
    if (at == facts_.end() || *at != Fact{place, value}) facts_.insert(at, {place, value});
  }

  void Clobber(Place place) {
    const auto range = std::ranges::equal_range(facts_, place, {}, &Fact::first);
    facts_.erase(range.begin(), range.end());
  }

  void Forget(Reg value) {
    std::erase_if(facts_, [&](const Fact& fact) { return fact.second == value; });
  }

  void Copy(Place to, Place from) {
    if (to == from) return;
    const auto range = std::ranges::equal_range(facts_, from, {}, &Fact::first);
    const std::vector<Fact> values(range.begin(), range.end());
    Clobber(to);
    for (const Fact& fact : values) Add(to, fact.second);
  }

  // Gives each `to` the places of its `from`, all at once.
  void Rename(std::span<const PhiMove> moves) {
    if (moves.empty()) return;
    std::vector<PhiMove> by_source(moves.begin(), moves.end());
    std::ranges::sort(by_source, {}, &PhiMove::from);
    std::set<Reg> targets;
    for (const PhiMove& move : moves) targets.insert(move.to);
    std::vector<Fact> renamed;
    for (const Fact& fact : facts_) {
      if (!targets.contains(fact.second)) renamed.push_back(fact);
      for (const PhiMove& move :
           std::ranges::equal_range(by_source, fact.second, {}, &PhiMove::from)) {
        renamed.emplace_back(fact.first, move.to);
      }
    }
    std::ranges::sort(renamed);
    facts_ = std::move(renamed);
  }

  // Returns whether that lost anything.
  bool Intersect(const Contents& other) {
    std::vector<Fact> common;
    std::ranges::set_intersection(facts_, other.facts_, std::back_inserter(common));
    const bool changed = common.size() != facts_.size();
    facts_ = std::move(common);
    return changed;
  }

 private:
  using Fact = std::pair<Place, Reg>;
  std::vector<Fact> facts_;
};

class Checker {
 public:
  Checker(const Graph& graph, const SelectedCode& selected, const AllocatedCode& allocated)
      : graph_(graph),
        selected_(selected),
        allocated_(allocated),
        entries_(allocated.blocks.size()) {
    for (const Inst& inst : selected.insts) {
      if (inst.has(kRematerializable) && IsVirtual(inst.def)) constants_.insert(inst.def);
    }
  }

  void Run() {
    entries_[0].emplace();
    std::set<BlockId> pending = {0};
    while (!pending.empty()) {
      const BlockId block = pending.extract(pending.begin()).value();
      Contents contents = *entries_[block];
      RunBlock(block, contents);
      for (uint32_t i = 0; i < allocated_.edges(block).size(); ++i) {
        const BlockId target = allocated_.edges(block)[i].target;
        Contents arriving = contents;
        const BlockId source = allocated_.blocks[target].source;
        if (source != kNone && graph_.predecessors(source).size() > 1) {
          arriving.Rename(MovesBetween(SourceOf(block), source));
        }
        if (!entries_[target]) {
          entries_[target] = std::move(arriving);
        } else if (!entries_[target]->Intersect(arriving)) {
          continue;
        }
        pending.insert(target);
      }
    }
  }

 private:
  BlockId SourceOf(BlockId block) const {
    while (allocated_.blocks[block].source == kNone) --block;
    return allocated_.blocks[block].source;
  }

  std::span<const PhiMove> MovesBetween(BlockId from, BlockId to) const {
    const auto edges = graph_.edges(from);
    const auto edge = std::ranges::find(edges, to, &Edge::target);
    return selected_.moves(graph_.blocks[from].edges.begin + (edge - edges.begin()));
  }

  void RunBlock(BlockId block, Contents& contents) const {
    const BlockId source = allocated_.blocks[block].source;
    // What arrives in registers is there before any move at the block's top.
    for (uint32_t reg = 0; reg < kNumPhysical && source != kNone; ++reg) {
      contents.Forget(PhysicalReg(reg));
      contents.Add(reg, PhysicalReg(reg));
    }
    for (const Inst& inst : allocated_.code(block)) {
      if (inst.source == kNone) {
        if (inst.opcode != kJumpOpcode) contents.Copy(Target(inst), Source(inst));
      } else if ((inst.source & kRematerialized) != 0) {
        contents.Clobber(Target(inst));
        contents.Add(Target(inst), VirtualReg(inst.source & ~kRematerialized));
      } else {
        if (inst.source == selected_.block_starts[source] &&
            graph_.predecessors(source).size() == 1) {
          contents.Rename(MovesBetween(graph_.predecessors(source)[0], source));
        }
        RunSelected(selected_.insts[inst.source], inst, contents);
      }
    }
  }

  static Place Target(const Inst& inst) {
    return inst.def != kNoReg ? NumberOf(inst.def) : SlotPlace(inst.location.index);
  }
  static Place Source(const Inst& inst) {
    return inst.uses[0] != kNoReg ? NumberOf(inst.uses[0]) : SlotPlace(inst.location.index);
  }

  void RunSelected(const Inst& wanted, const Inst& inst, Contents& contents) const {
    if (inst.opcode == kDeletedOpcode) {
      if (wanted.opcode == kCopyOpcode)
        contents.Rename(std::array{PhiMove{wanted.def, wanted.uses[0]}});
      return;
    }
    auto reads = [&](uint32_t operand, Reg value) {
      if (value == kNoReg || (IsPhysical(value) && operand != 0)) return true;
      if (inst.uses[operand] != kNoReg) return contents.Holds(NumberOf(inst.uses[operand]), value);
      if (inst.location.anchor != Anchor::kFrameObject) return constants_.contains(value);
      return contents.Holds(SlotPlace(inst.location.index), value);
    };
    bool right = (reads(0, wanted.uses[0]) && reads(1, wanted.uses[1])) ||
                 (wanted.has(kCommutable) && reads(0, wanted.uses[1]) && reads(1, wanted.uses[0]));
    for (uint32_t operand = 2; operand < wanted.uses.size(); ++operand) {
      right &= reads(operand, wanted.uses[operand]);
    }
    ForEachRegister(wanted.fixed_uses,
                    [&](uint32_t reg) { right &= contents.Holds(reg, PhysicalReg(reg)); });
    right &= !inst.has(kTied) || inst.has(kMayUntie) || inst.def == inst.uses[0];
    if (!right) {
      InternalError("register allocation: instruction " + std::to_string(inst.source) +
                    " reads a wrong value");
    }

    ForEachRegister(wanted.clobbers, [&](uint32_t reg) {
      contents.Forget(PhysicalReg(reg));
      contents.Clobber(reg);
      contents.Add(reg, PhysicalReg(reg));
    });
    if (wanted.def == kNoReg) return;
    if (!constants_.contains(wanted.def)) contents.Forget(wanted.def);
    if (wanted.opcode == kCopyOpcode) {
      contents.Copy(Target(inst), Source(inst));
    } else {
      contents.Clobber(Target(inst));
    }
    contents.Add(Target(inst), wanted.def);
  }

  const Graph& graph_;
  const SelectedCode& selected_;
  const AllocatedCode& allocated_;
  std::vector<std::optional<Contents>> entries_;
  std::set<Reg> constants_;
};

}  // namespace

void CheckAllocation(const Graph& graph, const SelectedCode& selected,
                     const AllocatedCode& allocated) {
  Checker(graph, selected, allocated).Run();
}

}  // namespace dagd
