// Where paths meet with a variable bound to the inputs of one phi, it is bound to that phi. The
// optimizer leaves no record at many of the phis that it makes, such as those after a loop.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/debug/binding_flow.h"
#include "dagcore/dwarf/function_sources.h"
#include "dagcore/graph/function.h"

namespace dagd::dwarf {

class PhiBinder {
 public:
  void Run(Function& function, FunctionSources& sources);

 private:
  template <typename Visit>
  void ForEachOnExit(BlockId block, Visit visit) const;
  void FindCandidates(BlockId block);
  bool Describes(uint32_t description, uint32_t like, NodeId value) const;
  uint32_t DescribePhi(uint32_t like, NodeId phi);

  Function* function_ = nullptr;
  FunctionSources* sources_ = nullptr;
  BindingFlow flow_;
  std::vector<NodeId> phis_;
  std::vector<uint32_t> rows_;        // For each variable: among the candidates, or kNone.
  std::vector<uint32_t> candidates_;  // Variables.
  std::vector<uint32_t> arriving_;    // For each candidate: a description for each predecessor.
  std::vector<Binding> added_;
};

}  // namespace dagd::dwarf
