// Turns a rule's pattern into a function that returns an instance of it. A guard is C++, so a rule
// is checked by running the real stage on such functions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "dagcore/graph/function.h"
#include "dagcore/rules/syntax.h"
#include "tests/dag/random.h"

namespace dagd {

// Decides what a pattern leaves open: at random, or every combination in turn.
class Choices {
 public:
  Choices() = default;
  explicit Choices(uint64_t seed) : random_(seed) {}

  bool is_random() const { return random_.has_value(); }
  uint32_t Below(uint32_t bound);
  llvm::APInt Bits(uint32_t width);
  // Goes on to the next combination; false after the last.
  bool Advance();

 private:
  struct Digit {
    uint32_t value;
    uint32_t bound;
  };

  std::optional<Random> random_;
  std::vector<Digit> digits_;
  size_t next_ = 0;
};

struct RuleInstance {
  Function function;  // Each variable is an argument; loads read the start of the memory.
  Op op;
  uint32_t defined_bits;  // In each lane of the result; the others are arbitrary.
};

// Whether the pattern has only lane-wise integer operations, constants and loads.
bool IsIntegerRule(const rules::Rule& rule);

// Nothing if the choices give types that do not fit together.
std::optional<RuleInstance> Instantiate(const rules::Rule& rule, std::span<const Type> types,
                                        Choices& choices);

}  // namespace dagd
