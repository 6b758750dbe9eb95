// How a value of any type is held in a target's legal types.
#pragma once

#include <cstdint>

#include "dagcore/graph/type.h"
#include "dagcore/legalize/legality.h"

namespace dagd {

inline constexpr Type kWord = kI64;
inline constexpr uint32_t kWordBits = 64;
inline constexpr uint32_t kWordBytes = 8;

enum class Form : uint8_t {
  kLegal,
  kPromoted,    // An integer, in the low bits of a wider one.
  kExpanded,    // An integer, in words from the lowest.
  kSoftened,    // Floats, in integers of their size.
  kMask,        // A vector of i1, in integer lanes of any width that are all ones or all zeros.
  kPacked,      // A vector, in legal vectors of its lanes. The last may end in padding.
  kScalarized,  // A vector, lane by lane.
};

// One step: the part may be illegal in turn, as i65 is an i128, which is two i64.
struct Layout {
  Form form = Form::kLegal;
  Type part;  // For a mask: the one to use where nothing suggests a lane width.
  uint32_t count = 1;

  bool in_vector_registers() const {
    return form == Form::kPacked || (form == Form::kLegal && part.is_vector());
  }
};

// Whether vectors of i1 are masks, which takes real vector registers and not just packed pairs.
bool HasMasks(const Legality& legality);

Layout LayoutOf(const Legality& legality, Type type);

}  // namespace dagd
