// A function's dominators, loops, and how often each block and edge runs.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/flow/loops.h"
#include "dagcore/graph/dominators.h"
#include "dagcore/graph/function.h"

namespace dagd {

class ControlFlow {
 public:
  void Compute(const Function& function);

  const Dominators& dominators() const { return dominators_; }
  const Loops& loops() const { return loops_; }
  // Runs for each call of the function.
  float frequency(BlockId block) const { return frequencies_[block]; }
  // `edge` is a place in the graph's edge pool.
  float probability(uint32_t edge) const { return probabilities_[edge]; }
  // The block that each path into the loop runs through last. It may have other successors.
  BlockId Preheader(LoopId loop) const { return dominators_.parent(loops_[loop].header); }
  // Whether a call runs in a good part of the loop's iterations.
  bool CallsOften(LoopId loop) const {
    return call_frequencies_[loop] * 4 > frequencies_[loops_[loop].header];
  }

 private:
  void FindRareBlocks(const Function& function);
  void EstimateProbabilities(const Graph& graph, BlockId block);
  float Propagate(const Graph& graph, LoopId loop);

  Dominators dominators_;
  Loops loops_;
  std::vector<float> frequencies_;
  std::vector<float> probabilities_;
  std::vector<float> likelihoods_;  // For each block: below 1 if it leads only to rare events.
  std::vector<uint32_t> call_counts_;
  std::vector<float> trip_counts_;
  std::vector<float> call_frequencies_;
};

}  // namespace dagd
