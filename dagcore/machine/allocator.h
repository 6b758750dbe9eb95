// Gives each variable a register wherever that pays, by priority, with eviction and splitting.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "dagcore/flow/control_flow.h"
#include "dagcore/graph/function.h"
#include "dagcore/machine/liveness.h"
#include "dagcore/machine/machine_function.h"
#include "dagcore/machine/occupancy.h"

namespace dagd {

// How far an interval has come. Each step of splitting moves its parts on, so allocation ends.
enum class Progress : uint8_t {
  kWhole,
  kWrapPart,  // What lies inside the frame, or outside it.
  kLoopPart,
  kBlockPart,
  kRegionPart,
  kSingleUse,  // Carries a spilled variable to or from one instruction.
};

// A variable, or a part of one. Where no interval with a register covers it, it is in its slot.
struct Interval {
  uint32_t variable = 0;
  Range segments;
  Range uses;
  uint32_t length = 0;
  float weight = 0;
  Reg reg = kNoReg;
  Progress progress = Progress::kWhole;
  uint8_t evictions = 0;      // That it has suffered.
  uint8_t region_splits = 0;  // That led to it.
  bool is_rest = false;       // What a split left over.
};

struct Placement {
  Reg last_reg = kNoReg;  // Its register; for a split variable only a hint.
  bool is_split = false;
  uint32_t slot = kNone;  // A frame object.
};

// The state that assignment, splitting and rewriting share, for one function.
struct Allocation {
  Function* function = nullptr;
  const ControlFlow* flow = nullptr;
  const RegisterFile* file = nullptr;
  SelectedCode* code = nullptr;
  Liveness live;
  Occupancy occupancy;
  std::vector<Interval> intervals;
  std::vector<Placement> placements;  // For each variable.
  RegMask used_registers = 0;

  const Graph& graph() const { return function->graph; }
  std::span<const Segment> segments(const Interval& interval) const {
    return Slice(live.segments, interval.segments);
  }
  std::span<const Use> uses(const Interval& interval) const {
    return Slice(live.uses, interval.uses);
  }
  // Callee-saved registers that would cost a save and a restore to start using.
  RegMask unsaved_registers() const { return file->callee_saved & ~used_registers; }
};

class RegisterAllocator {
 public:
  RegisterAllocator();
  ~RegisterAllocator();

  // Changes `code`, and adds spill slots to the function's frame objects.
  void Run(Function& function, const ControlFlow& flow, const RegisterFile& file,
           SelectedCode& code, AllocatedCode& result);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dagd
