#include "dagcore/rules/generator.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <deque>
#include <map>
#include <span>
#include <stdexcept>

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringRef.h"

namespace dagd::rules {
namespace {

using llvm::StringRef;

// `subject == value` if there is a value, so that neighbours share a switch; else `subject`.
struct Test {
  std::string subject;
  std::string value;
};

// A rule with one order chosen for each commutative operation.
struct Case {
  const Rule* rule = nullptr;
  std::deque<Test> tests;
  std::string bindings;
  std::map<std::string, std::string> nodes;  // Each variable's node, as an expression.
};

std::string Enumerator(Op op) {
  static constexpr auto kEnumerators = std::to_array<std::string_view>({
#define DAGD_OP(enumerator, name, properties) "Op::" #enumerator,
#include "dagcore/graph/ops.def"
#undef DAGD_OP
  });
  return std::string(kEnumerators[static_cast<size_t>(op)]);
}

std::string FlagsExpression(const std::vector<std::string>& flags) {
  static const std::map<std::string, std::string> kFlags = {
      {"nuw", "kNoUnsignedWrap"}, {"nsw", "kNoSignedWrap"},    {"exact", "kExact"},
      {"disjoint", "kDisjoint"},  {"nneg", "kNonNegative"},    {"nonzero", "kZeroIsPoison"},
      {"nnan", "kNoNaNs"},        {"ninf", "kNoInfs"},         {"nsz", "kNoSignedZeros"},
      {"contract", "kContract"},  {"reassoc", "kReassociate"}, {"afn", "kApproximate"},
      {"arcp", "kReciprocal"},    {"volatile", "kVolatile"},   {"flags", "root.flags"}};
  std::string text = "0";
  for (const std::string& flag : flags) {
    if (!kFlags.contains(flag)) throw std::runtime_error("unknown flag " + flag);
    text += " | " + kFlags.at(flag);
  }
  return text;
}

std::string RawType(Type type) { return std::to_string(type.raw()) + "U"; }

std::string TypeCondition(const std::string& type, const std::string& name) {
  if (const auto exact = TypeNamed(name)) return type + ".raw() == " + RawType(*exact);
  std::string vector = type + ".is_vector()";
  if (name == "vec") return vector;
  if (name == "scalar") return "!" + vector;
  StringRef lane = name;
  std::string shape = "!" + vector + " && ";
  if (lane.consume_front("v")) {
    shape = vector + " && ";
  } else if (lane.consume_front("any_")) {
    shape = "";
  }
  if (lane == "int") return shape + type + ".is_int()";
  if (lane == "fp") return shape + type + ".is_float()";
  if (const auto exact = TypeNamed(lane)) {
    return shape + type + ".element().raw() == " + RawType(*exact);
  }
  throw std::runtime_error("unknown type " + name);
}

bool IsVariable(StringRef word) {
  return !word.empty() && std::islower(word[0]) != 0 &&
         llvm::all_of(word, [](char c) { return std::islower(c) || std::isdigit(c) || c == '_'; });
}

bool IsLiteral(const Term& term) {
  return !term.is_list && (std::isdigit(term.head[0]) != 0 || term.head[0] == '-');
}

// Every order of the pattern's commutative operands that can match differently.
std::vector<Term> Orders(const Term& term, bool guarded) {
  std::vector<Term> orders = {term};
  for (size_t i = 0; i < term.operands.size(); ++i) {
    std::vector<Term> product;
    for (const Term& operand : Orders(term.operands[i], guarded)) {
      for (const Term& order : orders) product.emplace_back(order).operands[i] = operand;
    }
    orders = std::move(product);
  }
  const auto op = term.is_list ? OpNamed(term.head) : std::nullopt;
  if (!op || !Is(*op, kCommutative) || term.operands.size() != 2) return orders;
  const Term& left = term.operands[0];
  const Term& right = term.operands[1];
  const bool constant_on_right = IsLiteral(right) || (right.is_list && right.head == "const");
  if (constant_on_right || left == right || (!left.is_list && !right.is_list && !guarded)) {
    return orders;
  }
  for (size_t i = 0, count = orders.size(); i < count; ++i) {
    Term swapped = orders[i];
    std::swap(swapped.operands[0], swapped.operands[1]);
    orders.push_back(std::move(swapped));
  }
  return orders;
}

void BindNode(const std::string& name, const std::string& id, Case& match) {
  if (name.empty() || name == "_") return;
  if (!IsVariable(name)) throw std::runtime_error("bad variable " + name);
  if (const auto [known, fresh] = match.nodes.emplace(name, id); !fresh) {
    match.tests.push_back({known->second + " == " + id, ""});
  } else {
    match.bindings += "[[maybe_unused]] const NodeId " + name + " = " + id + "; ";
  }
}

void MatchTypes(const Term& term, const std::string& node, Case& match) {
  if (term.types.empty()) return;
  if (const auto exact = TypeNamed(term.types[0]); exact && term.types.size() == 1) {
    match.tests.push_back({node + ".type.raw()", RawType(*exact)});
    return;
  }
  std::vector<std::string> conditions;
  conditions.reserve(term.types.size());
  for (const std::string& type : term.types) {
    conditions.push_back("(" + TypeCondition(node + ".type", type) + ")");
  }
  match.tests.push_back({conditions.size() == 1 ? conditions[0].substr(1, conditions[0].size() - 2)
                                                : llvm::join(conditions, " || "),
                         ""});
}

void MatchImm(const std::string& imm, const std::string& node, Case& match) {
  if (imm.empty() || imm == "_") return;
  if (IsVariable(imm)) {
    match.bindings += "[[maybe_unused]] const uint64_t " + imm + " = " + node + ".imm; ";
  } else {
    match.tests.push_back({node + ".imm == static_cast<uint64_t>(" + imm + ")", ""});
  }
}

bool HasAnyNumberOfOperands(Op op) {
  return op == Op::kBuildVector || op == Op::kIntrinsic || op == Op::kEffectIntrinsic ||
         op == Op::kMath || op == Op::kPhi || op == Op::kReturn || Is(op, kHasSignature);
}

// `id` is empty for the root, which need not be in a graph yet.
void Match(const Term& term, const std::string& id, Case& match) {
  const std::string node = id.empty() ? "root" : "node(" + id + ")";
  if (IsLiteral(term)) {
    match.tests.push_back({node + ".op", "Op::kConst"});
    match.tests.push_back({node + ".imm == (static_cast<uint64_t>(" + term.head + ") & LowMask(" +
                               node + ".type.lane_bits()))",
                           ""});
  } else if (!term.is_list) {
    BindNode(term.head, id, match);
  }
  if (!term.is_list) {
    MatchTypes(term, node, match);
    return;
  }

  const auto op = OpNamed(term.head);
  if (!op) throw std::runtime_error("unknown operation " + term.head);
  match.tests.push_back({node + ".op", Enumerator(*op)});
  MatchTypes(term, node, match);
  MatchImm(term.imm, node, match);
  if (!term.flags.empty()) {
    match.tests.push_back(
        {"((" + FlagsExpression(term.flags) + ") & ~" + node + ".flags) == 0", ""});
  }
  if (!id.empty()) {
    BindNode(term.name, id, match);
    // A strict operation's place in the chain matters, so no rule looks through it.
    const bool may_be_strict = (*op >= Op::kFAdd && *op <= Op::kSToFp) || *op == Op::kFCmp;
    if (may_be_strict) match.tests.push_back({"(" + node + ".flags & kStrict) == 0", ""});
  }
  if (*op == Op::kConst) {
    if (!term.operands.empty()) MatchImm(term.operands[0].head, node, match);
    return;
  }
  if (term.foldable) match.tests.push_back({"Foldable(" + id + ")", ""});

  const bool variadic = HasAnyNumberOfOperands(*op);
  if (variadic && !term.operands.empty()) {
    match.tests.push_back({id.empty() ? "root.operands.size()" : node + ".num_operands",
                           std::to_string(term.operands.size())});
  }
  for (size_t i = 0; i < term.operands.size(); ++i) {
    const std::string index = std::to_string(i);
    std::string operand = "root.operands[" + index + "]";
    if (!id.empty()) {
      operand = term.operands.size() > 3 ? "graph().operand(" + id + ", " + index + ")"
                                         : node + ".slots[" + index + "]";
    }
    Match(term.operands[i], operand, match);
  }
}

// Writes a result as statements, so that the order of evaluation is the rule's.
class ResultWriter {
 public:
  explicit ResultWriter(const RuleFile& file) : file_(file) {}

  std::string Write(const Rule& rule) {
    for (const auto& [name, term] : rule.definitions) {
      const std::string value = Value(term);
      if (name != "_") text_ += "const auto " + name + " = " + value + "; ";
    }
    const std::string value = Value(rule.result);
    return text_ + "if (const uint32_t result = " + value + "; result != kNone) { " +
           "DAGD_RULE_APPLIED(" + std::to_string(rule.line) + "); return result; }";
  }

 private:
  static std::string TypeOf(const Term& term) {
    if (term.types.empty() || term.types[0] == "type") return "type";
    const std::string& name = term.types[0];
    if (const auto exact = TypeNamed(name)) return "Type::FromRaw(" + RawType(*exact) + ")";
    return IsVariable(name) ? "TypeOf(" + name + ")" : name;
  }

  std::string Value(const Term& term) {
    if (!term.is_list) return term.head;
    std::vector<std::string> operands;
    operands.reserve(term.operands.size());
    for (const Term& operand : term.operands) operands.push_back(Value(operand));
    const std::string arguments = llvm::join(operands, ", ");
    const std::string type = TypeOf(term);

    std::string call;
    if (term.head == "const") {
      call = "Const(" + type + ", " + arguments + ")";
    } else if (term.head == "undef") {
      call = "Undef(" + type + ")";
    } else if (const auto op = OpNamed(term.head)) {
      call = "Make(" + Enumerator(*op) + ", " + type + ", {" + arguments + "}, " +
             FlagsExpression(term.flags) + ", static_cast<uint64_t>(" +
             (term.imm.empty() ? "0" : term.imm) + "))";
    } else if (IsInstruction(term.head)) {
      call = "Emit(" + type + ", " + (term.head[0] == '"' ? "" : file_.instructions + "::") +
             term.head + (operands.empty() ? "" : ", ") + arguments + ")";
    } else if (term.types.empty()) {
      call = term.head + "(" + arguments + ")";
    } else {
      call = term.head + "(" + type + (operands.empty() ? "" : ", ") + arguments + ")";
    }
    const std::string name = "t" + std::to_string(temporaries_++) + "_";
    text_ += "[[maybe_unused]] const auto " + name + " = " + call + "; ";
    return name;
  }

  // Opcodes are strings or start with two capitals; helpers are named like functions.
  static bool IsInstruction(const std::string& head) {
    return head[0] == '"' ||
           (head.size() > 1 && std::isupper(head[0]) != 0 && std::isupper(head[1]) != 0);
  }

  const RuleFile& file_;
  std::string text_;
  int temporaries_ = 0;
};

class TreeWriter {
 public:
  TreeWriter(const RuleFile& file, const std::string& path) : file_(file), path_(path) {}

  std::string Write(std::vector<Case> cases) {
    text_ = "#ifndef DAGD_RULE_APPLIED\n#define DAGD_RULE_APPLIED(line)\n#endif\n";
    text_ += "uint32_t " + file_.matcher + "(const NodeSpec& root) {\n";
    text_ += "[[maybe_unused]] const Type type = root.type;\n";
    text_ += "[[maybe_unused]] const uint32_t bits = type.lane_bits();\n";
    WriteCases(cases, /*outermost=*/true);
    return text_ + "return kNone;\n}\n";
  }

 private:
  void WriteCases(std::span<Case> cases, bool outermost = false) {
    while (!cases.empty()) {
      size_t run = 1;
      if (cases[0].tests.empty()) {
        WriteAction(cases[0]);
      } else {
        const Test first = cases[0].tests.front();
        while (run < cases.size() && !cases[run].tests.empty() &&
               cases[run].tests.front().subject == first.subject) {
          ++run;
        }
        WriteTest(first, cases.first(run), outermost);
      }
      cases = cases.subspan(run);
    }
  }

  void WriteTest(const Test& test, std::span<Case> cases, bool outermost) {
    std::map<std::string, std::vector<Case>> branches;
    for (Case& match : cases) {
      const std::string value = match.tests.front().value;
      match.tests.pop_front();
      branches[value].push_back(std::move(match));
    }
    if (test.value.empty()) {
      text_ += "if (" + test.subject + ") {\n";
      WriteCases(branches.begin()->second);
      text_ += "}\n";
      return;
    }
    text_ += "switch (" + test.subject + ") {\n";
    for (auto& [value, branch] : branches) {
      // A function for each operation keeps frames small and the C++ compiler quick.
      text_ += "case " + value + ":";
      text_ += outermost ? " return [&]() __attribute__((noinline)) -> uint32_t {\n" : " {\n";
      WriteCases(branch);
      text_ += outermost ? "return kNone; }();\n" : "break; }\n";
    }
    text_ += "default: break; }\n";
  }

  void WriteAction(const Case& match) {
    const Rule& rule = *match.rule;
    text_ += "#line " + std::to_string(rule.line) + " \"" + path_ + "\"\n{ " + match.bindings;
    if (!rule.guard.empty()) text_ += "if (" + rule.guard + ") ";
    text_ += "{ " + ResultWriter(file_).Write(rule) + " } }\n";
  }

  const RuleFile& file_;
  const std::string& path_;
  std::string text_;
};

}  // namespace

std::string Generate(const RuleFile& file, const std::string& path) {
  std::vector<Case> cases;
  for (const Rule& rule : file.rules) {
    try {
      if (!rule.pattern.is_list) throw std::runtime_error("a pattern starts with an operation");
      for (const Term& order : Orders(rule.pattern, !rule.guard.empty())) {
        Case& match = cases.emplace_back();
        match.rule = &rule;
        Match(order, "", match);
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(std::to_string(rule.line) + ": " + error.what());
    }
  }
  return TreeWriter(file, path).Write(std::move(cases));
}

}  // namespace dagd::rules
