// Rewrites a function until the target can select every live node.
#pragma once

#include <memory>

#include "dagcore/graph/function.h"
#include "dagcore/legalize/subtarget.h"
#include "dagcore/support/stage.h"

namespace dagd {

// An object is reused from function to function, and keeps its buffers.
class Legalizer {
 public:
  Legalizer();
  ~Legalizer();

  // One sweep does the work of all the legalization stages up to `last`.
  void Run(Function& function, const Subtarget& subtarget, Stage last = Stage::kLegalizeOps);

 private:
  class Pass;
  std::unique_ptr<Pass> pass_;
};

}  // namespace dagd
