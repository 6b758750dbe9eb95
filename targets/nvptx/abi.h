// The .param calling convention. Each parameter and the result is a slot in the param space, which
// a lowered function reads and writes with ordinary loads and stores.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "dagcore/graph/function.h"

namespace dagd::nvptx {

// The slots' names. No name from the module starts with '%'.
inline constexpr std::string_view kOwnParameter = "%param";  // With a number.
inline constexpr std::string_view kOwnResult = "%result";
inline constexpr std::string_view kCallArgument = "%arg";  // With a number.
inline constexpr std::string_view kCallResult = "%returned";

inline constexpr uint32_t kMaxSlotSize = 1 << 16;

// Adds a signature without parts, whose parameters are the slots of `signature`: kAggregate marks
// an array of bytes, and a last one points to any variable arguments.
uint32_t AddSlotSignature(Function& function, uint32_t signature);

bool HaveSameSlots(const Function& function, const Signature& a, const Signature& b);

// ".param .b32 NAME" and the like.
std::string SlotDeclaration(const Param& slot, std::string_view name);

// The text on either side of a function's name, from .func or .entry to the closing parenthesis.
struct Prototype {
  std::string before_name;
  std::string after_name;
};
// Without names it is in the form that .callprototype takes.
Prototype PrototypeOf(const Function& function, const Signature& slots, bool with_names = true);

}  // namespace dagd::nvptx
