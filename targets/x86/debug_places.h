// What debug info needs to know of the calling convention and the frame.
#pragma once

#include <vector>

#include "dagcore/debug/annotator.h"
#include "targets/x86/frame.h"
#include "targets/x86/select/selector.h"

namespace dagd::x86 {

void AnnotateSelection(Function& function, const X86Selector& selector, const SelectedCode& code,
                       CodeAnnotator& annotator);

void DescribeFrame(const Function& function, const X86Selector& selector, const Frame& frame,
                   MachinePlaces& machine);

}  // namespace dagd::x86
