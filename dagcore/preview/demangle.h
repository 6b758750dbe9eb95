// The names of C++ and Rust functions and variables, as their source spells them.
#pragma once

#include <string>
#include <string_view>

namespace dagd {

// Empty for a name that is not mangled.
std::string Demangle(std::string_view name);

}  // namespace dagd
