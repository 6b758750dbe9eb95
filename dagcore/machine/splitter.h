// Cuts an interval that got no register into parts that may.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/machine/allocator.h"
#include "dagcore/machine/shrink_wrap.h"

namespace dagd {

// Each way to split appends the parts to the allocation's intervals, with the rest, if it has
// uses, as the last of them. It returns false and adds nothing where it does not help.
class Splitter {
 public:
  explicit Splitter(Allocation& allocation) : a_(allocation) {}

  void StartFunction();
  // Makes `interval` the one to split.
  void Analyze(const Interval& interval);

  // Finds the register that is free around most of the uses, and makes one part that fits it.
  bool SplitIntoFreeRegion(Reg& reg);
  // One part each for the blocks before the frame, those with it, and the exits.
  bool SplitAtFrame(std::span<const FrameUse> frame_uses);
  // One part for each hot loop with uses.
  bool SplitAtLoops();
  // One part for each cluster of uses within a block.
  bool SplitAtGaps();

 private:
  // A segment's share of one block.
  struct Span {
    BlockId block;
    Segment range;
    Range uses;  // In the liveness's uses.
    bool live_in;
    bool live_out;
    // For the register being tried:
    bool transparent = false;  // It is free throughout, and there is no use.
    bool held_at_entry = false;
    float needed = 0;     // The chance that a use comes before the register is lost.
    float available = 0;  // The chance that the value arrives in the register.
    float available_out = 0;
    RegMask busy = 0;
  };
  struct Cut {
    uint32_t part;
    Segment range;
  };

  uint32_t ChooseRegister();
  void ClassifySpans(uint32_t reg);
  void EstimateNeed(bool first_round);
  void EstimateAvailability(bool first_round);
  bool IsIdleBackEdge(BlockId from, BlockId to) const;
  bool IsWantedAfter(const Span& span) const;
  float CutRuns(const Span& span, uint32_t reg);
  Segment Extent(const Span& span, const Use& first, const Use& last) const;
  const Span* EntrySpan(BlockId block) const;
  const Span* ExitSpan(BlockId block) const;
  void MakeParts(uint32_t count, Progress progress);

  Allocation& a_;
  Interval interval_;
  std::vector<Span> spans_;
  std::vector<uint32_t> entry_spans_;  // For each block; valid where the span agrees.
  std::vector<uint32_t> exit_spans_;
  std::vector<uint32_t> loop_stamps_;
  std::vector<uint32_t> loop_parts_;
  std::vector<float> loop_weights_;
  std::vector<float> entry_frequencies_;     // For each loop.
  std::vector<float> incoming_frequencies_;  // For each entry of the graph's predecessor pool.
  uint32_t stamp_ = 0;
  std::vector<Cut> cuts_;  // In order of position.
  std::vector<Cut> sorted_cuts_;
};

}  // namespace dagd
