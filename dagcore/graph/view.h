// Shows a DAG as data and as text.
#pragma once

#include <string>

#include "dagcore/graph/function.h"
#include "dagcore/graph/side_table.h"
#include "dagcore/support/view.h"

namespace dagd {

// Shows the live nodes, and with `keep_dead` the others too. The text has leaves as operands.
DagView ViewDag(const Function& function, const SideTable& side_table, bool keep_dead = false);

// One line, as "t7: i32 = add nsw t3, 1".
std::string NodeText(const Function& function, const SideTable& side_table, NodeId id);

std::string SymbolName(const Function& function, const SideTable& side_table, uint32_t symbol);

}  // namespace dagd
