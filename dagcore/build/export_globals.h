// Copies all that module assembly needs out of LLVM's IR.
#pragma once

#include "dagcore/build/module_reader.h"
#include "dagcore/emit/flat_module.h"

namespace dagd {

// The result's symbols are the reader's. It does not depend on which bodies have been read.
FlatModule ExportGlobals(const ModuleReader& reader);

}  // namespace dagd
