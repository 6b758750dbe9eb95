// Lets a function's quick ways out skip the prologue and the epilogue.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/flow/control_flow.h"
#include "dagcore/machine/machine_function.h"

namespace dagd {

enum class FrameUse : uint8_t {
  kAbsent,
  kEither,  // A short block that returns, and is repeated for the paths without a frame.
  kPresent,
};

// Before allocation: where the frame could be absent, if no callee-saved register is used there.
// Returns false if that gains nothing.
bool PlanShrinkWrap(const Graph& graph, const ControlFlow& flow, const SelectedCode& code,
                    std::vector<FrameUse>& uses);

// After allocation: puts in the prologues, and marks the blocks that have no frame. `saved` are the
// registers that the prologue saves.
void PlacePrologues(AllocatedCode& code, RegMask saved, bool shrink_wraps);

}  // namespace dagd
