// Rewrites the intrinsics whose types no register holds.
#pragma once

#include "targets/x86/subtarget.h"

namespace dagd::x86 {

// As Subtarget::Lower.
NodeId LowerIntrinsic(DagBuilder& dag, const NodeSpec& spec, const X86Subtarget& subtarget);

}  // namespace dagd::x86
