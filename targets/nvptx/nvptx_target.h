#pragma once

#include <memory>

#include "targets/target.h"

namespace dagd {

std::unique_ptr<Target> MakeNvptxTarget(const Options& options);

}  // namespace dagd
