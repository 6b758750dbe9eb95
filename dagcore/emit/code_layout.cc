#include "dagcore/emit/code_layout.h"

#include "dagcore/support/error.h"
#include "llvm/Support/MathExtras.h"

namespace dagd {
namespace {

// Widening one branch can push the next out of range, and so on along a whole function.
constexpr int kMaxExactRounds = 8;

}  // namespace

void CodeLayout::Reset(uint32_t num_labels) {
  labels_.assign(num_labels, {});
  gaps_.clear();
}

uint32_t CodeLayout::OffsetOfLabel(uint32_t label) const {
  if (label >= labels_.size() || labels_[label].gaps == kNone) {
    InternalError("a label of the listing is not defined");
  }
  return OffsetOf(labels_[label]);
}

void CodeLayout::Solve() {
  growth_.resize(gaps_.size() + 1);
  for (int round = 0; round < kMaxExactRounds; ++round) {
    PlaceGaps(/*at_their_largest=*/false);
    if (!WidenBranches()) return;
  }
  // A branch that is in range with every gap at its largest stays so.
  PlaceGaps(/*at_their_largest=*/true);
  WidenBranches();
  PlaceGaps(/*at_their_largest=*/false);
}

void CodeLayout::PlaceGaps(bool at_their_largest) {
  uint32_t growth = 0;
  for (size_t i = 0; i < gaps_.size(); ++i) {
    Gap& gap = gaps_[i];
    if (!gap.is_branch()) {
      const uint32_t padding = -(gap.fixed_bytes + growth) & ((1U << gap.align_log2) - 1);
      gap.size = padding <= gap.max_size ? padding : 0;
    }
    growth += at_their_largest ? gap.max_size : gap.size;
    growth_[i + 1] = growth;
  }
}

bool CodeLayout::WidenBranches() {
  bool widened = false;
  for (size_t i = 0; i < gaps_.size(); ++i) {
    Gap& gap = gaps_[i];
    if (!gap.is_branch() || gap.size == gap.max_size) continue;
    const int64_t end = gap.fixed_bytes + growth_[i + 1];
    if (!llvm::isInt<8>(OffsetOfLabel(gap.label) - end)) {
      gap.size = gap.max_size;
      widened = true;
    }
  }
  return widened;
}

}  // namespace dagd
