// Decides which branches are long and how much padding there is.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/graph/graph.h"

namespace dagd {

// A place in code whose layout is not known yet.
struct CodePlace {
  uint32_t fixed_bytes = 0;  // How many bytes of instructions of a known size precede it.
  uint32_t gaps = kNone;     // And how many gaps.
};

// A branch or padding.
struct Gap {
  uint32_t fixed_bytes = 0;
  uint32_t label = kNone;  // Of a branch.
  uint32_t size = 0;       // A branch starts with its short size.
  uint32_t max_size = 0;
  uint32_t align_log2 = 0;  // Of padding.
  uint32_t item = 0;

  bool is_branch() const { return label != kNone; }
};

class CodeLayout {
 public:
  void Reset(uint32_t num_labels);

  CodePlace PlaceAt(uint32_t fixed_bytes) const {
    return {fixed_bytes, static_cast<uint32_t>(gaps_.size())};
  }
  void DefineLabel(uint32_t label, CodePlace place) { labels_[label] = place; }
  void AddGap(const Gap& gap) { gaps_.push_back(gap); }

  // Sizes the gaps, in linear time.
  void Solve();

  std::span<const Gap> gaps() const { return gaps_; }
  uint32_t OffsetOf(CodePlace place) const { return place.fixed_bytes + growth_[place.gaps]; }
  uint32_t OffsetOfLabel(uint32_t label) const;

 private:
  void PlaceGaps(bool at_their_largest);
  bool WidenBranches();

  std::vector<CodePlace> labels_;
  std::vector<Gap> gaps_;
  std::vector<uint32_t> growth_;  // For each count of gaps: the bytes in that many.
};

}  // namespace dagd
