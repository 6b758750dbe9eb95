// Turns a branch on `a and b`, or `a or b`, into one on each, where that skips enough work.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/legalize/lowering.h"

namespace dagd::legalize {

// All node ids here are the old graph's.
class BranchSplitter {
 public:
  explicit BranchSplitter(Lowering& lowering) : b_(lowering) {}

  static bool IsCompound(const Graph& graph, NodeId cond);

  void Reset() {
    deferred_.clear();
    root_ = kNone;
  }
  // Decides for the block that the sweep has entered.
  void Plan();
  // Whether Finish() will rewrite this node, behind the branch that may skip it.
  bool Defers(NodeId id) const { return root_ != kNone && deferred_[id]; }
  // Ends the block if its branch is to be split.
  bool Finish();

 private:
  bool IsMovable(NodeId id) const;
  uint32_t Cost(NodeId id, uint32_t depth) const;
  void Defer(NodeId id, uint32_t depth);
  NodeId Rewrite(NodeId id);
  void Emit(NodeId cond, Edge if_true, Edge if_false);

  Lowering& b_;
  std::vector<bool> deferred_;
  NodeId root_ = kNone;
  NodeId first_after_effects_ = 0;
};

}  // namespace dagd::legalize
