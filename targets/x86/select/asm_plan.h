// Decides where each operand of an asm statement goes. It depends on the DAG alone, so each edge of
// an asm goto comes to the same plan.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dagcore/graph/function.h"
#include "llvm/ADT/SmallVector.h"
#include "targets/x86/select/asm_constraints.h"
#include "targets/x86/select/asm_text.h"
#include "targets/x86/subtarget.h"

namespace dagd::x86 {

// What one register holds of an operand.
struct AsmPiece {
  Type type;
  uint32_t offset = 0;      // In bytes within the operand.
  NodeId value = kNone;     // That of a direct input.
  uint32_t result = kNone;  // The result part that a direct output is.
  Reg reg = kNoReg;
};

struct PlannedOperand {
  bool is_output() const { return source.role == AsmRole::kOutput; }
  bool in_registers() const { return !pieces.empty() && pieces[0].reg != kNoReg; }
  bool on_x87() const { return x87_depth != kNone; }

  AsmOperand source;
  AsmConstraint constraint;
  llvm::SmallVector<AsmPiece, 2> pieces;
  NodeId address = kNone;  // Of an indirect operand.
  NodeId base = kNone;     // The part of it that goes in `place.reg`.
  bool is_tied = false;    // An output that an input shares.
  bool is_read = true;     // False for a direct output that nothing uses.
  uint32_t x87_depth = kNone;
  // With kNamed and registers, those only carry the value to and from the named one. With kMemory
  // and no address, the value needs a slot.
  AsmPlace place;
};

struct AsmPlan {
  std::vector<PlannedOperand> operands;
  RegMask clobbers = 0;       // Those that it declares.
  uint32_t x87_clobbers = 0;  // A bit for each depth.
};

// `results` has kNone for each result part that is not needed.
AsmPlan PlanAsm(const Function& function, const X86Subtarget& subtarget, NodeId statement,
                std::span<const NodeId> results);

}  // namespace dagd::x86
