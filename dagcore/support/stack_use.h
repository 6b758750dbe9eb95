#pragma once

#include <cstdint>
#include <string_view>

namespace dagd {

struct StackUse {
  uint32_t bytes = 0;       // Below the return address.
  bool is_dynamic = false;  // It takes more as it runs.
  // Where debug info has the function; no line without. The name lasts as long as the module.
  std::string_view file;
  uint32_t line = 0;
};

}  // namespace dagd
