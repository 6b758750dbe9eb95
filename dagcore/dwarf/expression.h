// From the IR's expressions to DWARF's.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "dagcore/debug/code_notes.h"
#include "dagcore/dwarf/function_sources.h"

namespace dagd::dwarf {

struct ExpressionOperand {
  ValueLocation location;
  uint32_t bits = 64;
};

enum class Outcome : uint8_t {
  kUnknown,  // It cannot be said for certain; `out` is then of no use.
  kMemory,   // The operations give the variable's address.
  kValue,    // They give its value, and end with DW_OP_stack_value.
};

// Appends operations that compute the expression, without its fragment. One that names no operand
// starts from the first, or with no operands from what is on the stack.
Outcome AppendExpression(const llvm::DIExpression& expression,
                         std::span<const ExpressionOperand> operands, bool is_address,
                         std::string& out);

// Appends the location of `piece` of a variable, or returns false and appends nothing. `tracked`
// has the ValueLocations of the description's operands that are no constants. `is_composite` says
// that the location consists of pieces.
bool AppendLocation(const FunctionSources& sources, const SourceDescription& description,
                    std::string_view tracked, VariablePiece piece, std::string& out,
                    bool& is_composite);

// The bytes of an integer or floating-point constant, lowest first.
std::string BytesOf(const llvm::APInt& bits);

}  // namespace dagd::dwarf
