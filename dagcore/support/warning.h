#pragma once

#include <string>

namespace dagd {

// Something that the input asks to be warned of.
struct Warning {
  std::string kind;      // Clang's name for it, such as "inline-asm".
  std::string function;  // Empty outside functions.
  std::string message;
};

}  // namespace dagd
