// The rule language's syntax tree and parser. docs/rules.md describes the language.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dagcore/graph/op.h"

namespace dagd::rules {

// A pattern or a result: `name@(head!+flag:type/type[imm] operands...)`, or an atom `head:type`.
struct Term {
  bool is_list = false;
  bool foldable = false;
  std::string name;
  std::string head;
  std::vector<std::string> flags;
  std::vector<std::string> types;
  std::string imm;
  std::vector<Term> operands;

  friend bool operator==(const Term&, const Term&) = default;
};

struct Rule {
  int line = 0;
  std::string text;  // With its alternatives chosen.
  Term pattern;
  std::string guard;
  std::vector<std::pair<std::string, Term>> definitions;
  Term result;
};

struct RuleFile {
  std::string matcher;       // The member function to define.
  std::string instructions;  // What qualifies machine opcodes.
  std::vector<Rule> rules;
};

// Throws std::runtime_error, naming the line.
RuleFile Parse(std::string_view text);

std::optional<Op> OpNamed(std::string_view name);
// "i32", "bf16", "v4f32".
std::optional<Type> TypeNamed(std::string_view name);

}  // namespace dagd::rules
