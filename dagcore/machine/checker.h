// Proves an allocation right by running it on symbols: which values each register and slot holds.
#pragma once

#include "dagcore/graph/graph.h"
#include "dagcore/machine/machine_function.h"

namespace dagd {

// `selected` is the code as it was before allocation. Throws an internal error where an
// instruction could read anything but the value that it was selected to read.
void CheckAllocation(const Graph& graph, const SelectedCode& selected,
                     const AllocatedCode& allocated);

}  // namespace dagd
