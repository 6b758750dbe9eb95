#include <bit>
#include <cctype>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <unordered_map>

#include "tests/nvptx/interpreter/program.h"

namespace dagd::ptx {

void Fault(const std::string& message) { throw std::runtime_error(message); }

namespace {

constexpr uint64_t kGapBetweenVariables = 256;

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::strchr("_$%.", c) != nullptr;
}

std::optional<Type> TypeNamed(std::string_view name) {
  if (name == "pred") return Type{Type::kPredicate, 1};
  Type type;
  if (name.ends_with("x2")) {
    type.lanes = 2;
    name.remove_suffix(2);
  }
  if (name == "bf16") return Type{Type::kBFloat, 16, type.lanes};
  const size_t kind = std::string_view("busf").find(name.substr(0, 1));
  if (name.size() < 2 || kind == std::string_view::npos) return std::nullopt;
  type.kind = static_cast<Type::Kind>(kind);
  for (const int bits : {8, 16, 32, 64}) {
    type.bits = bits;
    if (name.substr(1) == std::to_string(bits)) return type;
  }
  return std::nullopt;
}

std::optional<Space> SpaceNamed(std::string_view name) {
  constexpr std::string_view kNames[] = {".global", ".shared", ".const", ".param", ".local"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<Space>(found - kNames);
}

uint64_t AlignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) { Advance(); }

  Program Run() {
    scopes_.emplace_back();
    while (!token_.empty()) {
      if (token_ == ".version" || token_ == ".target" || token_ == ".address_size") {
        SkipLine();
      } else if (token_ == ".func" || token_ == ".entry") {
        ParseFunction();
      } else if (SpaceNamed(token_)) {
        ParseVariable();
        Expect(";");
      } else if (!Accept(".visible") && !Accept(".weak") && !Accept(".extern") &&
                 !Accept(".common")) {
        Error("unexpected");
      }
    }
    return std::move(program_);
  }

 private:
  [[noreturn]] void Error(const std::string& message) const {
    Fault("line " + std::to_string(line_) + ": " + message + " at '" + std::string(token_) + "'");
  }

  void Advance() {
    while (position_ < text_.size()) {
      if (text_.substr(position_, 2) == "//") position_ = text_.find('\n', position_);
      if (position_ >= text_.size() || std::isspace(text_[position_]) == 0) break;
      line_ += text_[position_++] == '\n';
    }
    const size_t start = position_ = std::min(position_, text_.size());
    while (position_ < text_.size() && IsWordCharacter(text_[position_])) ++position_;
    if (position_ == start && position_ < text_.size()) ++position_;
    token_ = text_.substr(start, position_ - start);
  }

  std::string_view Take() {
    if (token_.empty()) Error("unexpected end");
    const std::string_view token = token_;
    Advance();
    return token;
  }

  bool Accept(std::string_view token) { return token_ == token && !Take().empty(); }

  void Expect(std::string_view token) {
    if (!Accept(token)) Error("expected '" + std::string(token) + "'");
  }

  void SkipLine() {
    position_ = text_.find('\n', position_);
    Advance();
  }

  void SkipStatement() {
    while (Take() != ";") continue;
  }

  bool AtNumber() const { return token_ == "-" || std::isdigit(token_.at(0)) != 0; }

  uint64_t ParseNumber() {
    const bool negative = Accept("-");
    const std::string digits(Take());
    const bool is_float = digits.size() > 2 && std::strchr("fFdD", digits[1]) != nullptr;
    const uint64_t value =
        is_float ? std::stoull(digits.substr(2), nullptr, 16) : std::stoull(digits, nullptr, 0);
    return negative ? -value : value;
  }

  const Operand* Find(std::string_view name) const {
    for (size_t depth = scopes_.size(); depth-- > 0;) {
      const auto found = scopes_[depth].find(std::string(name));
      if (found != scopes_[depth].end()) return &found->second;
    }
    return nullptr;
  }

  uint64_t ParseInitialValue() {
    if (AtNumber()) {
      const uint64_t number = ParseNumber();
      if (!Accept("(")) return number;
      const uint64_t address = ParseInitialValue();  // The number is a mask that picks a byte.
      Expect(")");
      return (address & number) >> std::countr_zero(number);
    }
    const bool generic = Accept("generic") && Accept("(");
    const Operand* symbol = Find(token_);
    if (symbol == nullptr) Error("not declared");
    Advance();
    uint64_t address = symbol->value;
    if (generic) {
      Expect(")");
      if (address < BaseOf(Space::kGlobal)) address += WindowOf(static_cast<Space>(address >> 24));
    }
    return Accept("+") || token_ == "-" ? address + ParseNumber() : address;
  }

  void ParseInitializer(Type type, std::vector<uint8_t>& bytes) {
    const bool braces = Accept("{");
    size_t offset = 0;
    do {
      const uint64_t value = ParseInitialValue();
      if (offset + type.bytes() > bytes.size()) Error("initializer too long");
      std::memcpy(&bytes[offset], &value, type.bytes());
      offset += type.bytes();
    } while (braces && Accept(","));
    if (braces) Expect("}");
  }

  // A function's own parameters and those of its calls live in its frame.
  Operand ParseVariable(bool is_kernel_parameter = false) {
    const Space space = *SpaceNamed(Take());
    uint64_t alignment = Accept(".align") ? ParseNumber() : 1;
    const std::optional<Type> type = TypeNamed(Take().substr(1));
    if (!type) Error("bad type");
    alignment = std::max<uint64_t>(alignment, type->bytes());
    if (Accept(".ptr")) {
      if (SpaceNamed(token_)) Advance();
      if (Accept(".align")) ParseNumber();
    }
    const std::string name(Take());
    Operand variable{.kind = Operand::kConstant, .size = type->bytes()};
    if (Accept("[")) {
      variable.size *= token_ == "]" ? 0 : ParseNumber();
      Expect("]");
    }
    if (space == Space::kLocal || (space == Space::kParam && !is_kernel_parameter)) {
      variable.kind = Operand::kFrame;
      variable.value = AlignUp(function_.frame_size, alignment);
      function_.frame_size = variable.value + variable.size;
    } else if (space == Space::kShared && variable.size == 0) {
      variable.value = kDynamicShared;
    } else {
      // An odd multiple, so that relying on more alignment than was declared faults.
      uint64_t& used = used_[static_cast<size_t>(space)];
      used = AlignUp(used + kGapBetweenVariables, 2 * alignment) + alignment;
      variable.value = BaseOf(space) + used;
      used += variable.size;
      program_.variables[variable.value].resize(variable.size);
    }
    scopes_.back()[name] = variable;
    if (Accept("=")) ParseInitializer(*type, program_.variables[variable.value]);
    return variable;
  }

  std::vector<Operand> ParseParameters() {
    std::vector<Operand> parameters;
    if (!Accept("(")) return parameters;
    while (!Accept(")")) {
      parameters.push_back(ParseVariable(function_.is_kernel));
      Accept(",");
    }
    return parameters;
  }

  void ParseFunction() {
    function_ = {};
    function_.is_kernel = Take() == ".entry";
    scopes_.emplace_back();
    function_.results = ParseParameters();
    function_.name = Take();
    const auto [symbol, is_new] = scopes_.front().try_emplace(
        function_.name,
        Operand{.kind = Operand::kConstant, .value = kCodeBase + program_.functions.size()});
    if (is_new) program_.functions.emplace_back();
    const size_t index = symbol->second.value - kCodeBase;
    function_.parameters = ParseParameters();
    while (token_ != "{" && token_ != ";") Take();  // Launch bounds and the like.
    if (!Accept(";")) ParseBody();
    scopes_.pop_back();
    program_.functions[index] = std::move(function_);
  }

  void ParseRegisters() {
    const std::optional<Type> type = TypeNamed(Take().substr(1));
    if (!type) Error("bad register type");
    const auto declare = [&](const std::string& name) {
      scopes_.back()[name] = {.kind = Operand::kRegister,
                              .size = static_cast<uint32_t>(type->bits * type->lanes),
                              .value = function_.register_count++};
    };
    do {
      const std::string name(Take());
      if (Accept("<")) {
        for (uint64_t i = ParseNumber(); i-- > 0;) declare(name + std::to_string(i));
        Expect(">");
      } else {
        declare(name);
      }
    } while (Accept(","));
    Expect(";");
  }

  Operand LabelNamed(std::string_view name) {
    const auto [label, is_new] = labels_.try_emplace(name, function_.labels.size());
    if (is_new) function_.labels.push_back(UINT32_MAX);
    return {.kind = Operand::kLabel, .value = label->second};
  }

  // A list of branch targets becomes an instruction that is skipped, and that brx.idx looks at.
  void ParseLabel(std::string_view name) {
    const uint64_t label = LabelNamed(name).value;
    function_.labels[label] = function_.code.size();
    if (token_ == ".callprototype") SkipStatement();
  }

  void ParseBody() {
    labels_.clear();
    const size_t depth = scopes_.size();
    do {
      if (Accept("{")) {
        scopes_.emplace_back();
      } else if (Accept("}")) {
        scopes_.pop_back();
      } else if (token_.starts_with(".reg")) {
        token_.size() == 4 ? Advance() : token_.remove_prefix(4);
        ParseRegisters();
      } else if (token_ == ".pragma") {
        SkipStatement();
      } else if (SpaceNamed(token_)) {
        ParseVariable();
        Expect(";");
      } else {
        ParseStatement();
      }
    } while (scopes_.size() > depth);
  }

  void ParseStatement() {
    Instruction instruction;
    instruction.line = line_;
    if (Accept("@")) instruction.guard = ParseScalar();
    std::string_view word = Take();
    if (Accept(":")) return ParseLabel(word);
    size_t dot = word.find('.', 1);
    instruction.opcode = word.substr(0, dot);
    while (dot != std::string_view::npos) {
      word.remove_prefix(dot + 1);
      dot = word.find('.');
      const std::string_view part = word.substr(0, dot);
      const auto* modifier = std::ranges::find(kModifierNames, part);
      if (const std::optional<Type> type = TypeNamed(part)) {
        instruction.types.push_back(*type);
      } else if (modifier != kModifierNames.end()) {
        instruction.modifiers.set(modifier - kModifierNames.begin());
      } else {
        instruction.unknown_modifier = part;
      }
    }
    while (!Accept(";")) {
      instruction.operands.push_back(ParseOperand());
      Accept(",");
    }
    function_.code.push_back(std::move(instruction));
  }

  Operand ParseScalar() {
    if (AtNumber()) return {.kind = Operand::kConstant, .value = ParseNumber()};
    if (Accept("_")) return {};
    const bool negated = Accept("!");
    const std::string_view name = Take();
    const auto* special = std::ranges::find(kSpecialRegisters, name);
    if (special != kSpecialRegisters.end()) {
      return {.kind = Operand::kSpecial,
              .value = static_cast<uint64_t>(special - kSpecialRegisters.begin())};
    }
    const Operand* declared = Find(name);
    if (declared == nullptr) return LabelNamed(name);
    Operand operand = *declared;
    operand.negated = negated;
    if (Accept("+")) operand.offset = static_cast<int64_t>(ParseNumber());
    return operand;
  }

  Operand ParseOperand() {
    Operand list{.kind = Operand::kList};
    if (Accept("{") || Accept("(")) {
      while (!Accept("}") && !Accept(")")) {
        list.elements.push_back(ParseScalar());
        Accept(",");
      }
      return list;
    }
    const bool bracket = Accept("[");
    Operand operand = ParseScalar();
    if (bracket) Expect("]");
    if (!Accept("|")) return operand;
    list.elements = {operand, ParseScalar()};
    return list;
  }

  std::string_view text_;
  size_t position_ = 0;
  uint32_t line_ = 1;
  std::string_view token_;
  Program program_;
  Function function_;
  std::vector<std::unordered_map<std::string, Operand>> scopes_;
  std::unordered_map<std::string_view, uint64_t> labels_;
  std::array<uint64_t, 5> used_{};
};

}  // namespace

Program Parse(std::string_view text) { return Parser(text).Run(); }

}  // namespace dagd::ptx
