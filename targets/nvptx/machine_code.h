// A function's PTX instructions over virtual registers, their clean-up, and their text.
#pragma once

#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/graph/graph.h"

namespace dagd::nvptx {

// A node's register is its id; temporaries follow.
using Register = uint32_t;

enum class RegisterClass : uint8_t { kPredicate, k16, k32, k64 };

constexpr RegisterClass ClassOf(Type type) {
  if (type == kI1) return RegisterClass::kPredicate;
  if (type.bits() == 16) return RegisterClass::k16;
  return type.bits() == 32 ? RegisterClass::k32 : RegisterClass::k64;
}

// In an instruction's text, this stands for its next register.
inline constexpr char kRegisterMark = '\1';
// Two of these enclose an index in Function::symbols, until the module is assembled.
inline constexpr char kSymbolMark = '\2';

enum class InstructionKind : uint8_t {
  kPlain,
  kProxy,  // A copy whose source holds the same value wherever its destination is read.
  kLabel,
  kJump,
  kErased,
};

struct Instruction {
  InstructionKind kind = InstructionKind::kPlain;
  BlockId block = 0;
  uint32_t label = 0;  // Of a kLabel or kJump.
  Range text;
  Range registers;
  NodeId node = 0;  // That it was selected for.
};

struct MachineCode {
  void Clear();

  // Erases proxies, jumps to the next instruction, and the labels that only such jumps reach.
  void CleanUp();

  std::vector<Instruction> instructions;
  std::string text;
  std::vector<Register> registers;
  std::vector<RegisterClass> classes;  // For each register.
  std::vector<uint32_t> label_uses;
};

// Numbers the registers that are left as it meets them.
class CodePrinter {
 public:
  void Start(const MachineCode& code);
  void Print(const Instruction& instruction, std::string& out);
  // Declares the registers printed so far.
  void PrintDeclarations(std::string& out) const;
  uint32_t CountRegisters() const { return std::reduce(counts_.begin(), counts_.end()); }

 private:
  const MachineCode* code_ = nullptr;
  std::vector<uint32_t> numbers_;
  std::array<uint32_t, 4> counts_{};
};

void AppendNumber(std::string& out, int64_t number);

// Appends `text` with `name_of(index)` in the place of each marked symbol.
template <typename NameOf>
void AppendWithNames(std::string& out, std::string_view text, const NameOf& name_of) {
  for (size_t mark = 0; (mark = text.find(kSymbolMark)) != std::string_view::npos;) {
    out += text.substr(0, mark);
    uint32_t index = 0;
    while (text[++mark] != kSymbolMark) index = 10 * index + (text[mark] - '0');
    out += name_of(index);
    text.remove_prefix(mark + 1);
  }
  out += text;
}

}  // namespace dagd::nvptx
