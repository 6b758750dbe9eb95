// Checks that a DAG is well formed: its structure, its types, and that definitions dominate uses.
#pragma once

#include <functional>

#include "dagcore/graph/function.h"
#include "dagcore/support/stage.h"

namespace dagd {

// A fault is an internal error that names `stage`, the one just run. Dead nodes are passed over;
// `is_legal` is asked about the others.
void Verify(const Function& function, Stage stage,
            const std::function<bool(const Node&)>& is_legal = nullptr);

}  // namespace dagd
