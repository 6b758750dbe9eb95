// Turns parsed rules into a C++ decision tree.
#pragma once

#include <string>

#include "dagcore/rules/syntax.h"

namespace dagd::rules {

// The definition of the file's matcher. Throws std::runtime_error, naming the line.
std::string Generate(const RuleFile& file, const std::string& path);

}  // namespace dagd::rules
