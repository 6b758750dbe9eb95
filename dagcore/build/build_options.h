// What a target may ask of the function builder.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dagd {

inline constexpr std::string_view kKeepRolled = "dagd.keep_rolled";

struct BuildOptions {
  // Fill in Symbol::signature for functions.
  bool symbol_signatures = false;
  // Make each inttoptr a kSpaceCast within one space, so that pointers keep their provenance.
  bool marks_int_to_pointer = false;
  // Put the kEffectIntrinsic kKeepRolled before the back edge of a loop that must not be unrolled.
  bool marks_rolled_loops = false;
  // Fill in SideTable::instructions.
  bool numbers_instructions = false;
  // The named metadata whose (symbol, key, value...) entries go to ModuleSymbol::annotations.
  std::string annotations;

  // Functions that take one constant C string and stand for a number that the target knows.
  // Branches on that number are pruned while building.
  std::vector<std::string> query_functions;
  std::function<uint64_t(std::string_view query, std::string_view function_attributes)> answer;
};

}  // namespace dagd
