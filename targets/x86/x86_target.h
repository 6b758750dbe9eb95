#pragma once

#include <memory>

#include "dagcore/support/options.h"
#include "targets/target.h"

namespace dagd {

std::unique_ptr<Target> MakeX86Target(const Options& options);

}  // namespace dagd
