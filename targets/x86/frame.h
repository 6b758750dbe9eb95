// The stack frame: which registers are saved, and where each object lies.
//
//   incoming arguments | return address | saved registers | objects | outgoing arguments
//                      ^ the CFA, 16-byte aligned                       the stack pointer ^
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/graph/function.h"
#include "dagcore/machine/machine_function.h"
#include "targets/x86/function_info.h"
#include "targets/x86/subtarget.h"

namespace dagd::x86 {

// Known before allocation, since it takes a register.
bool HasFramePointer(const FunctionInfo& info, const X86Subtarget& subtarget);

RegisterFile MakeRegisterFile(const Function& function, const FunctionInfo& info,
                              const X86Subtarget& subtarget);

class Frame {
 public:
  void Compute(const Function& function, const FunctionInfo& info, const X86Subtarget& subtarget,
               const AllocatedCode& code);

  // The register and offset that a location in the frame comes to.
  std::pair<Reg, int64_t> Resolve(const Location& location) const;

  // Those that have a place.
  std::span<const uint32_t> objects() const { return order_; }

  bool has_frame_pointer = false;
  bool restores_from_frame_pointer = false;  // The stack pointer is at no fixed distance.
  std::vector<Reg> saved;                    // In the order of their pushes, after rbp's.
  RegMask saved_mask = 0;
  bool shrink_wraps = false;
  uint32_t allocated = 0;    // Bytes below the saved registers.
  uint32_t in_red_zone = 0;  // Bytes below those, which the stack pointer does not move for.
  uint32_t realignment = 0;  // Of the stack pointer; 0 for none.

  uint32_t pushed_bytes() const { return 8 * (1 + saved.size() + (has_frame_pointer ? 1 : 0)); }
  uint32_t bytes_below_return_address() const {
    return pushed_bytes() - 8 + allocated + in_red_zone + (realignment > 16 ? realignment - 16 : 0);
  }
  bool is_empty() const { return allocated == 0 && pushed_bytes() == 8; }

 private:
  std::vector<float> weights_;
  std::vector<uint32_t> order_;
  std::vector<uint32_t> depths_;  // Of each object's start, below the CFA.
  uint32_t outgoing_bytes_ = 0;
  bool objects_follow_stack_pointer_ = true;
};

}  // namespace dagd::x86
