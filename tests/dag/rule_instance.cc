#include "tests/dag/rule_instance.h"

#include <algorithm>
#include <map>
#include <string>

#include "dagcore/graph/builder.h"
#include "llvm/ADT/StringRef.h"
#include "tests/dag/interpreter.h"
#include "tests/dag/operations.h"
#include "tests/dag/random_values.h"

namespace dagd {
namespace {

using rules::Term;

bool IsInClass(Type type, llvm::StringRef name) {
  if (const auto exact = rules::TypeNamed(name)) return type == *exact;
  if (name == "vec" || name == "scalar") return type.is_vector() == (name == "vec");
  if (!name.consume_front("any_") && type.is_vector() != name.consume_front("v")) return false;
  return name == "int" || rules::TypeNamed(name) == type.element();
}

bool Admits(const Term& term, Type type) {
  return term.types.empty() || std::ranges::any_of(term.types, [&](const std::string& name) {
           return IsInClass(type, name);
         });
}

bool IsInteger(const Term& term) {
  const Op op = term.is_list ? *rules::OpNamed(term.head) : Op::kConst;
  const bool is_leaf = op == Op::kConst || op == Op::kWideConst || op == Op::kUndef;
  return (is_leaf || op == Op::kLoad || IsIntegerOperation(op)) &&
         std::ranges::all_of(term.operands, IsInteger);
}

NodeFlags FlagsNamed(const std::vector<std::string>& names) {
  static const std::map<std::string, NodeFlags> kFlags = {
      {"nuw", kNoUnsignedWrap}, {"nsw", kNoSignedWrap}, {"exact", kExact},
      {"disjoint", kDisjoint},  {"nneg", kNonNegative}, {"nonzero", kZeroIsPoison}};
  NodeFlags flags = 0;
  for (const std::string& name : names) flags |= kFlags.at(name);
  return flags;
}

class Instantiator : public DagBuilder {
 public:
  Instantiator(const rules::Rule& rule, std::span<const Type> types, Choices& choices)
      : rule_(rule), types_(types), choices_(choices) {}

  std::optional<RuleInstance> Run() {
    RuleInstance instance{};
    BeginFunction(*this, instance.function, {});
    const NodeId root = Build(rule_.pattern, ChooseType(rule_.pattern, [](Type) { return true; }));
    if (root == kNone) return std::nullopt;
    Function& function = instance.function;
    Signature& signature = function.signatures[0];
    signature.fixed_params = signature.params.size = signature.parts.size = function.parts.size();
    signature.result_parts = {signature.parts.size, 1};
    function.parts.push_back({.type = TypeOf(root), .leaf = TypeOf(root)});
    instance.op = *rules::OpNamed(rule_.pattern.head);
    instance.defined_bits = DefinedBits(root);
    Terminate({Op::kReturn, kNoType, {&root, 1}}, {});
    Finish();
    return instance;
  }

 private:
  uint32_t DefinedBits(NodeId id) const {
    const uint32_t width = TypeOf(id).lane_bits();
    const bool passes_on = node(id).op == Op::kAnyExt || node(id).op == Op::kTrunc;
    return passes_on ? std::min(width, DefinedBits(node(id).slots[0])) : width;
  }

  template <typename Wanted>
  Type ChooseType(const Term& term, Wanted wanted) {
    if (const auto bound = nodes_.find(term.head); !term.is_list && bound != nodes_.end()) {
      return wanted(TypeOf(bound->second)) ? TypeOf(bound->second) : kNoType;
    }
    std::vector<Type> candidates;
    std::ranges::copy_if(types_, std::back_inserter(candidates),
                         [&](Type type) { return Admits(term, type) && wanted(type); });
    return candidates.empty() ? kNoType : candidates[choices_.Below(candidates.size())];
  }

  NodeId Build(const Term& term, Type type) {
    if (type.is_none() || !Admits(term, type)) return kNone;
    if (term.is_list) {
      const NodeId id = BuildOperation(term, type);
      if (!term.name.empty() && id != kNone) nodes_[term.name] = id;
      return id;
    }
    if (int64_t literal = 0; !llvm::StringRef(term.head).getAsInteger(0, literal)) {
      return Const(type, literal);
    }
    if (term.head == "_") return Variable(type);
    const auto [entry, fresh] = nodes_.try_emplace(term.head);
    if (fresh) entry->second = Variable(type);
    return TypeOf(entry->second) == type ? entry->second : kNone;
  }

  // Where C++ looks at it, a variable is also a constant, or has some known bits.
  NodeId Variable(Type type) {
    const bool is_examined = !rule_.guard.empty() || Mentions("root");
    const uint32_t shape = is_examined ? choices_.Below(choices_.is_random() ? 8 : 4) : 0;
    if (shape == 1) return Const(type, choices_.Bits(type.lane_bits()));
    const uint32_t index = function().parts.size();
    function().params.push_back({.size = type.bytes()});
    function().parts.push_back({.type = type, .leaf = type, .param = index});
    const NodeId argument = Make(Op::kArgument, type, {}, 0, index);
    if (shape == 4) return Binary(Op::kAnd, argument, Const(type, choices_.Bits(type.lane_bits())));
    if (shape == 0 || shape > 5 || type.lane_bits() == 1) return argument;
    if (shape == 5)
      return Make(Op::kSExt, type, {Make(Op::kTrunc, PredicateType(type), {argument})});
    return BinaryImm(shape == 2 ? Op::kLShr : Op::kAShr, argument,
                     1 + choices_.Below(type.lane_bits() - 1));
  }

  bool Mentions(std::string_view word) const { return rule_.text.contains(word); }

  Type OperandType(const Term& operand, Op op, Type type, std::span<const NodeId> before) {
    if (Is(op, kPredicate) && !before.empty()) return TypeOf(before[0]);
    if (op == Op::kSelect && before.empty()) return PredicateType(type);
    if (!Is(op, kPredicate | kConversion)) return type;
    return ChooseType(operand, [&](Type source) {
      if (PredicateType(source) != PredicateType(type)) return false;
      if (Is(op, kPredicate)) return type.lane_bits() == 1 || (type.is_vector() && source == type);
      return source != type && (source.lane_bits() > type.lane_bits()) == (op == Op::kTrunc);
    });
  }

  uint64_t Condition(const std::string& imm) {
    constexpr std::array<std::string_view, 10> kNames = {"kEq",  "kNe",  "kUlt", "kUge", "kUgt",
                                                         "kUle", "kSlt", "kSge", "kSgt", "kSle"};
    const auto* named = std::ranges::find(kNames, imm);
    return named != kNames.end() ? named - kNames.begin() : choices_.Below(kNames.size());
  }

  NodeId BuildOperation(const Term& term, Type type) {
    const Op op = *rules::OpNamed(term.head);
    const uint32_t width = type.lane_bits();
    if (op == Op::kUndef) return Undef(type);
    if (op == Op::kConst || op == Op::kWideConst) {
      if ((width > 64) != (op == Op::kWideConst)) return kNone;
      // Many guards ask for two constants to be equal, or to add up to the width.
      if (choices_.is_random() && last_constant_.getBitWidth() == width && choices_.Below(3) == 0) {
        return Const(type, choices_.Below(2) == 0 ? last_constant_ : width - last_constant_);
      }
      return Const(type, last_constant_ = choices_.Bits(width));
    }
    if (op == Op::kLoad) {
      return width % 8 != 0 ? kNone : Load(type, Const(kPointer, kMemoryAddress), {.type = type});
    }
    if (op == Op::kBswap && width % 16 != 0) return kNone;

    std::vector<NodeId> operands;
    for (uint32_t i = 0; i < Arity(op); ++i) {
      const Term operand = i < term.operands.size() ? term.operands[i] : Term{.head = "_"};
      const NodeId id = Build(operand, OperandType(operand, op, type, operands));
      if (id == kNone) return kNone;
      operands.push_back(id);
    }
    // More flags only make the pattern more poisonous, unless the result reads them.
    NodeFlags flags = FlagsNamed(term.flags);
    if (&term == &rule_.pattern && (Mentions("flags") || Mentions("root"))) {
      const std::vector<NodeFlags> sets = FlagSets(op);
      flags |= sets[choices_.Below(sets.size())];
    }
    return Make(NodeSpec{op, type, operands, flags, op == Op::kICmp ? Condition(term.imm) : 0});
  }

  const rules::Rule& rule_;
  std::span<const Type> types_;
  Choices& choices_;
  std::map<std::string, NodeId> nodes_;
  llvm::APInt last_constant_;
};

}  // namespace

uint32_t Choices::Below(uint32_t bound) {
  if (random_) return random_->Below(bound);
  if (next_ == digits_.size()) digits_.push_back({0, bound});
  return digits_[next_++].value;
}

llvm::APInt Choices::Bits(uint32_t width) {
  return random_ ? random_->EdgyBits(width) : llvm::APInt(width, Below(1 << width));
}

bool Choices::Advance() {
  next_ = 0;
  while (!digits_.empty() && ++digits_.back().value == digits_.back().bound) digits_.pop_back();
  return !digits_.empty();
}

bool IsIntegerRule(const rules::Rule& rule) { return IsInteger(rule.pattern); }

std::optional<RuleInstance> Instantiate(const rules::Rule& rule, std::span<const Type> types,
                                        Choices& choices) {
  return Instantiator(rule, types, choices).Run();
}

}  // namespace dagd
