// Finds the generic pointers that are known to point into one state space.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/graph/function.h"
#include "targets/nvptx/gpu.h"
#include "targets/nvptx/spaces.h"

namespace dagd::nvptx {

struct Pointee {
  static constexpr uint8_t kAnySpace = 0xff;  // Of an undefined pointer.

  uint8_t space = kGeneric;   // Also for a pointer that needs no cast.
  bool is_read_only = false;  // For the whole of the kernel.
};

// Follows addresses back to where they come from: through operand 0 of an add, and through phis
// and selects. Phis and selects that feed each other share one answer, so no fixed point is needed.
class PointerSpaces {
 public:
  void Analyze(const Function& function, const Gpu& gpu);

  // Whether an access's address derives from this node.
  bool IsPointer(NodeId id) const { return sources_[id] != kNone; }
  // Generic for what is not a pointer.
  Pointee Of(NodeId id) const { return IsPointer(id) ? pointees_[sources_[id]] : Pointee{}; }
  // Whether a byval argument can be read where it is, in the param space.
  bool StaysInParam(NodeId argument) const { return !escapes_[argument]; }

 private:
  template <typename Visit>
  void ForEachAddress(NodeId id, Visit visit) const;
  const Param& ParamOf(const Node& argument) const;
  void FindEscapingArguments(const Gpu& gpu);
  NodeId Trace(NodeId pointer);
  bool ComesFromHost(NodeId id) const;
  Pointee PointeeOfRoot(NodeId root) const;
  NodeId Representative(NodeId id);
  void MergeInputs(NodeId choice);

  const Function* function_ = nullptr;
  bool in_kernel_ = false;
  bool is_generic_ = false;  // Else the pointer being traced is global, and may only be read-only.
  std::vector<NodeId> sources_;  // The root, phi or select that a pointer is an offset from.
  std::vector<Pointee> pointees_;
  std::vector<NodeId> pointers_;
  std::vector<NodeId> choices_;  // Phis and selects whose inputs are still to be traced.
  std::vector<NodeId> byval_bases_;
  std::vector<bool> escapes_;
};

}  // namespace dagd::nvptx
