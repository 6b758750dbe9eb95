// How a target ties its listing to its allocated instructions, for debug info.
#pragma once

#include <cstdint>

#include "dagcore/graph/graph.h"

namespace dagd {

// Where a listing's items for something begin.
struct CodeMark {
  enum class Kind : uint8_t {
    kBlock,
    kPrologue,
    kInstruction,
    kExit,       // The same, for a return or tail call with its epilogue.
    kAfterCall,  // Follows the call instruction of a kInstruction or kExit.
  };

  Kind kind = Kind::kInstruction;
  uint32_t item = 0;
  uint32_t tag = kNone;  // The instruction's `source`.
};

}  // namespace dagd
