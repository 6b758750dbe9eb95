// Previews a function's PTX.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "dagcore/preview/preview_writer.h"
#include "targets/nvptx/artifact.h"
#include "targets/nvptx/machine_code.h"

namespace dagd::nvptx {

// `artifact` was printed from `code`.
void PreviewCode(const Function& function, const MachineCode& code, const ArtifactView& artifact,
                 PreviewWriter& out);

}  // namespace dagd::nvptx
