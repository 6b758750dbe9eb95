// What a target may ask of the function builder.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dagd {

struct BuildOptions {
  // Fill in Symbol::signature for functions.
  bool symbol_signatures = false;
  // Make each inttoptr a kSpaceCast within one space, so that pointers keep their provenance.
  bool marks_int_to_pointer = false;

  // Functions that take one constant C string and stand for a number that the target knows.
  // Branches on that number are pruned while building.
  std::vector<std::string> query_functions;
  std::function<uint64_t(std::string_view query, std::string_view function_attributes)> answer;
};

}  // namespace dagd
