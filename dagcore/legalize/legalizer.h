// Rewrites a function until the target can select every live node.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dagcore/graph/function.h"
#include "dagcore/legalize/subtarget.h"
#include "dagcore/support/stage.h"

namespace dagd {

// An object is reused from function to function, and keeps its buffers.
class Legalizer {
 public:
  Legalizer();
  ~Legalizer();

  // From now on "FILE:LINE" of each rule that applies is added to `rules`.
  void TraceRules(std::vector<std::string>* rules);

  // One sweep does the work of all the legalization stages up to `last`. Returns whether that
  // may have left something to combine, as lowering control flow and calling libraries do not.
  bool Run(Function& function, const Subtarget& subtarget, Stage last = Stage::kLegalizeOps);

 private:
  class Pass;
  std::unique_ptr<Pass> pass_;
};

}  // namespace dagd
