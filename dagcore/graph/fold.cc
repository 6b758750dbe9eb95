#include "dagcore/graph/fold.h"

namespace dagd {

NodeId Fold(DagBuilder& /*builder*/, const NodeSpec& /*spec*/) { return kNone; }

}  // namespace dagd
