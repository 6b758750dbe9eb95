#include "dagcore/rules/syntax.h"

#include <cctype>
#include <stdexcept>

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace dagd::rules {
namespace {

using llvm::StringRef;

// Writes out a rule once for each choice among `{a|b}`, and again among `{a,b}`.
std::vector<std::string> ExpandAlternatives(const std::string& text, char separator) {
  std::vector<std::string> results = {""};
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_string = !in_string;
    llvm::SmallVector<StringRef> choices;
    const size_t close = text.find('}', i);
    if (text[i] == '\\' && in_string) {
      choices = {StringRef(text).substr(i++, 2)};
    } else if (text[i] == '{' && close != std::string::npos) {
      const StringRef group = StringRef(text).slice(i + 1, close);
      if (group.contains(separator)) {
        group.split(choices, separator);
        i = close;
      }
    }
    if (choices.empty()) choices = {StringRef(text).substr(i, 1)};
    if (results.size() == 1) results.resize(choices.size(), std::string(results[0]));
    if (choices.size() != 1 && choices.size() != results.size()) {
      throw std::runtime_error("alternatives differ in number");
    }
    for (size_t j = 0; j < results.size(); ++j) results[j] += choices[j % choices.size()];
  }
  return results;
}

class TermParser {
 public:
  explicit TermParser(StringRef text) : rest_(text) {}

  StringRef rest() const { return rest_.ltrim(); }

  Term Next() {
    Term term;
    rest_ = rest_.ltrim();
    const StringRef name = rest_.take_while([](char c) { return std::isalnum(c) || c == '_'; });
    if (rest_.drop_front(name.size()).starts_with("@")) {
      term.name = name;
      rest_ = rest_.drop_front(name.size() + 1);
    }
    term.is_list = rest_.consume_front("(");
    term.head = Word(term.is_list ? "!+:[" : ":");
    if (term.head.empty()) throw std::runtime_error("expected a term at: " + rest_.str());
    term.foldable = rest_.consume_front("!");
    while (rest_.consume_front("+")) term.flags.push_back(Word("+:["));
    if (rest_.consume_front(":")) {
      do {
        term.types.push_back(Word("/["));
      } while (rest_.consume_front("/"));
    }
    if (!term.is_list) return term;
    if (rest_.consume_front("[")) {
      term.imm = Word("]");
      rest_.consume_front("]");
    }
    while (!(rest_ = rest_.ltrim()).consume_front(")")) term.operands.push_back(Next());
    return term;
  }

 private:
  // Up to a space or one of `stops`, outside the brackets and strings of a C++ expression.
  std::string Word(StringRef stops) {
    size_t size = 0;
    for (int depth = 0; size < rest_.size(); ++size) {
      const char c = rest_[size];
      if (c == '"') {
        size = rest_.find('"', size + 1);
        if (size == StringRef::npos) throw std::runtime_error("unterminated string");
      } else if (rest_.substr(size).starts_with("::")) {
        ++size;
      } else if (depth == 0 && (c == ' ' || c == ')' || stops.contains(c))) {
        break;
      } else {
        depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
      }
    }
    const StringRef word = rest_.take_front(size);
    rest_ = rest_.drop_front(size);
    return word.str();
  }

  StringRef rest_;
};

Rule ParseRule(const std::string& text, int line) {
  Rule rule;
  rule.line = line;
  rule.text = text;
  auto [left, right] = StringRef(text).split(" => ");
  if (right.empty()) throw std::runtime_error("expected =>");
  TermParser pattern(left);
  rule.pattern = pattern.Next();
  StringRef guard = pattern.rest();
  if (!guard.empty() && !guard.consume_front("if ")) throw std::runtime_error("expected if or =>");
  rule.guard = guard.trim();

  for (;;) {
    const auto [name, value] = right.ltrim().split(' ');
    const bool is_definition = value.starts_with("= ");
    TermParser parser(is_definition ? value.drop_front(2) : right);
    Term term = parser.Next();
    right = parser.rest();
    if (!is_definition) {
      if (!right.empty()) throw std::runtime_error("text after the result: " + right.str());
      rule.result = std::move(term);
      return rule;
    }
    rule.definitions.emplace_back(name, std::move(term));
  }
}

void ParseStatement(StringRef statement, int line, RuleFile& file) {
  if (statement.consume_front("matcher ")) {
    file.matcher = statement;
  } else if (statement.consume_front("instructions ")) {
    file.instructions = statement;
  } else {
    for (const std::string& outer : ExpandAlternatives(statement.str(), '|')) {
      for (const std::string& text : ExpandAlternatives(outer, ',')) {
        file.rules.push_back(ParseRule(text, line));
      }
    }
  }
}

}  // namespace

RuleFile Parse(std::string_view text) {
  llvm::SmallVector<StringRef> lines;
  StringRef(text).split(lines, '\n');
  RuleFile file;
  for (size_t i = 0; i < lines.size();) {
    const int line = static_cast<int>(i) + 1;
    std::string statement;
    do {
      const StringRef part = lines[i++].split("# ").first.trim();
      if (!statement.empty()) statement += ' ';
      if (part != "#") statement += part;
    } while (i < lines.size() && lines[i].starts_with(" "));
    try {
      if (!statement.empty()) ParseStatement(statement, line, file);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(std::to_string(line) + ": " + error.what());
    }
  }
  return file;
}

std::optional<Op> OpNamed(std::string_view name) {
  for (size_t i = 0; i < kNumOps; ++i) {
    if (OpName(static_cast<Op>(i)) == name) return static_cast<Op>(i);
  }
  return std::nullopt;
}

std::optional<Type> TypeNamed(std::string_view name) {
  StringRef rest = name;
  uint32_t lanes = 0;
  if (rest.consume_front("v") && rest.consumeInteger(10, lanes)) return std::nullopt;
  std::optional<Type> element;
  for (const Type type : {kF16, kBF16, kF32, kF64, kF80, kF128}) {
    if (rest == type.ToString()) element = type;
  }
  uint32_t bits = 0;
  if (rest.consume_front("i") && !rest.getAsInteger(10, bits)) element = Type::Int(bits);
  if (!element || lanes == 0) return element;
  return Type::Vector(*element, lanes);
}

}  // namespace dagd::rules
