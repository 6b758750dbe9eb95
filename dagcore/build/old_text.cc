#include "dagcore/build/old_text.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace dagd {
namespace {

using llvm::is_contained;
using llvm::StringRef;
using Tokens = std::vector<std::string>;

// The operations of constant expressions. As instructions, those of two operands name one type.
constexpr auto kBinary = std::to_array<StringRef>(
    {"add",  "sub", "xor", "mul",  "udiv", "sdiv", "urem", "srem", "shl",  "lshr",
     "ashr", "and", "or",  "fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"});
constexpr auto kOther = std::to_array<StringRef>(
    {"trunc", "ptrtoint", "inttoptr", "bitcast", "addrspacecast", "getelementptr", "extractelement",
     "insertelement", "shufflevector", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi",
     "uitofp", "sitofp", "fneg", "select"});
constexpr auto kStillConstant = std::to_array<StringRef>(
    {"add", "sub", "xor", "trunc", "ptrtoint", "inttoptr", "bitcast", "addrspacecast",
     "getelementptr", "extractelement", "insertelement", "shufflevector"});
constexpr auto kDivisions = std::to_array<StringRef>({"udiv", "sdiv", "urem", "srem"});
constexpr auto kModifiers = std::to_array<StringRef>(
    {"nuw", "nsw", "exact", "inbounds", "eq",  "ne",  "ugt", "uge", "ult", "ule", "sgt", "sge",
     "slt", "sle", "oeq",   "ogt",      "oge", "olt", "ole", "one", "ord", "uno", "ueq", "une"});

bool IsWordCharacter(char character) {
  return llvm::isAlnum(character) || StringRef("%@!#$._-+").contains(character);
}

// Words, with any quoted part, and single other characters; no spaces and no comment.
Tokens Tokenize(StringRef line) {
  Tokens tokens;
  while (!(line = line.ltrim()).empty() && line.front() != ';') {
    size_t size = line.take_while(IsWordCharacter).size();
    if (size < line.size() && line[size] == '"') {
      size = std::min(line.find('"', size + 1), line.size() - 1) + 1;
    }
    size = std::max<size_t>(size, 1);
    if (size < line.size() && line[size] == ':') ++size;
    tokens.emplace_back(line.take_front(size));
    line = line.drop_front(size);
  }
  return tokens;
}

// Where the constant expression starts whose operands follow the parenthesis at `open`.
std::optional<size_t> FindOperation(const Tokens& tokens, size_t open) {
  while (open > 0 && is_contained(kModifiers, tokens[open - 1])) --open;
  if (open == 0 ||
      !(is_contained(kBinary, tokens[open - 1]) || is_contained(kOther, tokens[open - 1]))) {
    return std::nullopt;
  }
  return open - 1;
}

bool HasRemovedExpression(const Tokens& tokens) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    const auto operation = tokens[at] == "(" ? FindOperation(tokens, at) : std::nullopt;
    if (operation && !is_contained(kStillConstant, tokens[*operation])) return true;
  }
  return false;
}

// From "TYPE A, TYPE B" to "TYPE A, B", where B is one token or a vector.
void DropSecondType(Tokens& tokens) {
  int depth = 0;
  std::optional<size_t> value;
  for (size_t at = tokens.size(); at-- > 0;) {
    depth += is_contained({")", ">", "]", "}"}, tokens[at]);
    depth -= is_contained({"(", "<", "[", "{"}, tokens[at]);
    if (depth != 0) continue;
    if (value && tokens[at] == ",") {
      tokens.erase(tokens.begin() + at + 1, tokens.begin() + *value);
      return;
    }
    if (!value) value = at;
  }
}

// LLVM 14 passes the labels of an asm goto as its last arguments too; later ones mark their
// constraints with "!" instead. Returns whether the line was of the first kind.
bool DropLabelArguments(Tokens& tokens) {
  if (!is_contained(tokens, "callbr")) return false;
  const auto is_string = [](StringRef token) { return token.starts_with("\""); };
  const auto quoted = std::find_if(tokens.rbegin(), tokens.rend(), is_string).base();
  if (quoted == tokens.begin() || StringRef(quoted[-1]).contains('!')) return false;
  const auto first_label = std::find(quoted, tokens.end(), "blockaddress");
  const auto labels = std::count(first_label, tokens.end(), "blockaddress");
  if (labels == 0) return false;

  llvm::SmallVector<StringRef> parts;
  StringRef(quoted[-1]).trim('"').split(parts, ',');
  Tokens constraints(parts.begin(), parts.end());
  const auto clobbers = std::ranges::find_if(
      constraints, [](StringRef constraint) { return constraint.starts_with("~"); });
  if (clobbers - constraints.begin() < labels) return false;
  std::fill(clobbers - labels, clobbers, "!i");
  quoted[-1] = '"' + llvm::join(constraints, ",") + '"';

  auto start = first_label;
  while (start > quoted + 1 && *start != ",") --start;
  const auto end = std::find(tokens.rbegin(), tokens.rend(), ")").base() - 1;
  if (start < end) tokens.erase(start, end);
  return true;
}

class Upgrader {
 public:
  std::optional<std::string> Run(StringRef text) {
    for (const StringRef line : llvm::split(text, '\n')) {
      Tokens tokens = Tokenize(line);
      bool changes = Respell(tokens);
      if (DropLabelArguments(tokens)) changes = true;
      if (in_function_ && MakeInstructions(tokens)) changes = true;
      has_changed_ |= changes;
      Append(tokens, changes ? llvm::join(tokens, " ") : line.str());
    }
    return has_changed_ ? std::optional(output_ + body_) : std::nullopt;
  }

 private:
  // Returns whether it changed a token.
  static bool Respell(Tokens& tokens) {
    bool changes = false;
    for (size_t at = 0; at < tokens.size(); ++at) {
      // Only the optimizer has a use for the range of a vtable.
      const bool is_range = tokens[at] == "inrange" && at > 0 && tokens[at - 1] == ",";
      if (!is_range && tokens[at] != "x86_mmx") continue;
      tokens[at] = is_range ? "" : "<1 x i64>";
      changes = true;
    }
    return changes;
  }

  // Moves the line's constant expressions, innermost first, to the start of the function, from
  // where they reach phis too. Returns whether it had to.
  bool MakeInstructions(Tokens& tokens) {
    if (!HasRemovedExpression(tokens)) return false;
    Tokens rest;
    std::vector<size_t> parentheses;
    for (std::string& token : tokens) {
      if (token == "(") parentheses.push_back(rest.size());
      const bool closes = token == ")" && !parentheses.empty();
      if (!closes || !MakeInstruction(rest, parentheses.back())) rest.push_back(std::move(token));
      if (closes) parentheses.pop_back();
    }
    tokens = std::move(rest);
    return true;
  }

  // Replaces the constant expression at the end of `tokens`, if there is one, by a name.
  bool MakeInstruction(Tokens& tokens, size_t open) {
    const auto start = FindOperation(tokens, open);
    if (!start) return false;
    // Any other division might trap where the function never reaches it.
    uint64_t divisor = 0;
    if (is_contained(kDivisions, tokens[*start]) &&
        (StringRef(tokens.back()).getAsInteger(10, divisor) || divisor == 0)) {
      return false;
    }
    tokens[open].clear();
    Tokens instruction(tokens.begin() + *start, tokens.end());
    if (is_contained(kBinary, instruction[0])) DropSecondType(instruction);
    tokens.resize(*start);
    tokens.push_back("%constant.expression." + std::to_string(count_++));
    instructions_ += tokens.back() + " = " + llvm::join(instruction, " ") + " ";
    return true;
  }

  // `body_` starts at the function's first instruction, and is held back until its end.
  void Append(const Tokens& tokens, const std::string& line) {
    const bool holds_code = !tokens.empty() && !tokens.back().ends_with(':');
    (in_function_ && (holds_code || !body_.empty()) ? body_ : output_) += line + "\n";
    if (!holds_code) return;
    if (tokens.front() == "define" && tokens.back() == "{") in_function_ = true;
    if (tokens.front() != "}") return;
    output_ += std::exchange(instructions_, "") + std::exchange(body_, "");
    in_function_ = false;
  }

  std::string output_;
  std::string body_;
  std::string instructions_;
  size_t count_ = 0;
  bool in_function_ = false;
  bool has_changed_ = false;
};

}  // namespace

std::optional<std::string> UpgradeOldText(StringRef text) { return Upgrader().Run(text); }

}  // namespace dagd
