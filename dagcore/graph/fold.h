// The constant folder: the one place that says what each operation means.
#pragma once

#include "dagcore/graph/builder.h"

namespace dagd {

// The constant that `spec` comes to, or kNone.
NodeId Fold(DagBuilder& builder, const NodeSpec& spec);

}  // namespace dagd
