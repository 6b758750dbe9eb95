#include "targets/nvptx/machine_code.h"

#include <charconv>
#include <numeric>

namespace dagd::nvptx {
namespace {

struct ClassNames {
  std::string_view type;
  std::string_view prefix;
};

constexpr ClassNames kClassNames[] = {
    {".pred", "%p"}, {".b16", "%rs"}, {".b32", "%r"}, {".b64", "%rd"}};

}  // namespace

void AppendNumber(std::string& out, int64_t number) {
  char digits[20];
  out.append(digits, std::to_chars(std::begin(digits), std::end(digits), number).ptr - digits);
}

void MachineCode::Clear() {
  instructions.clear();
  text.clear();
  registers.clear();
  classes.clear();
  label_uses.clear();
}

void MachineCode::CleanUp() {
  std::vector<Register> sources(classes.size());
  std::ranges::iota(sources, 0);
  Instruction* previous = nullptr;
  for (Instruction& instruction : instructions) {
    if (instruction.kind == InstructionKind::kProxy) {
      // Definitions precede their uses, so the source is already resolved.
      const Register* pair = &registers[instruction.registers.begin];
      sources[pair[0]] = sources[pair[1]];
      instruction.kind = InstructionKind::kErased;
      continue;
    }
    if (instruction.kind == InstructionKind::kLabel && previous != nullptr &&
        previous->kind == InstructionKind::kJump && previous->label == instruction.label) {
      previous->kind = InstructionKind::kErased;
      --label_uses[instruction.label];
    }
    if (instruction.kind == InstructionKind::kLabel && label_uses[instruction.label] == 0) {
      instruction.kind = InstructionKind::kErased;
    }
    previous = &instruction;
  }
  std::erase_if(instructions, [](const Instruction& instruction) {
    return instruction.kind == InstructionKind::kErased;
  });
  for (Register& used : registers) used = sources[used];
}

void CodePrinter::Start(const MachineCode& code) {
  code_ = &code;
  numbers_.assign(code.classes.size(), kNone);
  counts_ = {};
}

void CodePrinter::Print(const Instruction& instruction, std::string& out) {
  constexpr size_t kLongestRegister = 13;
  const size_t start = out.size();
  out.resize(start + instruction.text.size + instruction.registers.size * kLongestRegister);
  char* end = &out[start];
  const Register* next = code_->registers.data() + instruction.registers.begin;
  for (const char c :
       std::string_view(code_->text.data() + instruction.text.begin, instruction.text.size)) {
    if (c != kRegisterMark) {
      *end++ = c;
      continue;
    }
    const auto register_class = static_cast<size_t>(code_->classes[*next]);
    uint32_t& number = numbers_[*next++];
    if (number == kNone) number = counts_[register_class]++;
    for (const char letter : kClassNames[register_class].prefix) *end++ = letter;
    end = std::to_chars(end, end + kLongestRegister, number).ptr;
  }
  out.resize(end - out.data());
}

void CodePrinter::PrintDeclarations(std::string& out) const {
  for (size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] == 0) continue;
    out.append("\t.reg ").append(kClassNames[i].type).append(" ").append(kClassNames[i].prefix);
    out += '<';
    AppendNumber(out, counts_[i]);
    out += ">;\n";
  }
}

}  // namespace dagd::nvptx
