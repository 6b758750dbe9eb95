// Lets frame objects whose lifetimes never overlap share one place.
#pragma once

#include <cstdint>
#include <span>

#include "dagcore/graph/function.h"

namespace dagd {

struct LifetimeMarker {
  BlockId block = 0;
  uint32_t object = 0;
  bool starts = false;
};

// `markers` are in node order. An object that no marker starts lives throughout.
void ShareFrameObjects(Function& function, std::span<const LifetimeMarker> markers);

}  // namespace dagd
