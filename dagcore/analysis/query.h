// Answers to QueryKnownBits.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dagcore/graph/function.h"
#include "dagcore/graph/side_table.h"
#include "dagcore/support/stage.h"
#include "dagcore/support/view.h"

namespace dagd {

// About IR values, without their '%'; with no names, about every scalar integer. `function` is as
// built: what holds for a value does not depend on the stage.
std::vector<KnownBitsFact> DescribeValues(const Function& function, const SideTable& side_table,
                                          std::span<const std::string> names, bool explain);

// About nodes of the graph that `stage` has left.
std::vector<KnownBitsFact> DescribeNodes(const Function& function, const SideTable& side_table,
                                         Stage stage, std::span<const uint32_t> nodes,
                                         bool explain);

}  // namespace dagd
