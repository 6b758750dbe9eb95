#include <algorithm>
#include <optional>

#include "llvm/ADT/StringExtras.h"
#include "targets/nvptx/selector.h"

namespace dagd::nvptx {
namespace {

std::optional<RegisterClass> ClassOfConstraint(std::string_view codes) {
  for (const llvm::StringRef code : llvm::split(codes, ',')) {
    if (code == "b") return RegisterClass::kPredicate;
    if (code == "c" || code == "h") return RegisterClass::k16;
    if (code == "r" || code == "f") return RegisterClass::k32;
    if (code == "l" || code == "d" || code == "N") return RegisterClass::k64;
  }
  return std::nullopt;
}

[[noreturn]] void RefuseConstraint(std::string_view codes) {
  Unsupported("the inline asm constraint '" + std::string(codes) + "' with this operand on NVPTX");
}

}  // namespace

// Truncates or zero-extends.
Register Selector::Convert(Register value, RegisterClass to) {
  const RegisterClass from = code_.classes[value];
  if (from == to) return value;
  if (from == RegisterClass::kPredicate || to == RegisterClass::kPredicate) {
    Unsupported("an inline asm operand whose type and constraint disagree on being a predicate");
  }
  const Type type = Type::Int(8 << static_cast<int>(to));
  return Emit(
      type,
      "cvt.u" + std::to_string(type.bits()) + ".u" + std::to_string(8 << static_cast<int>(from)),
      value);
}

// What stands for the operand in the text.
Selector::Value Selector::AsmValue(NodeId id, const AsmOperand& operand,
                                   std::span<const Value> earlier) {
  const std::string_view codes = operand.codes == kNone ? "" : function_->string(operand.codes);
  const std::optional<RegisterClass> register_class = ClassOfConstraint(codes);
  if (operand.indirect || operand.role == AsmRole::kLabel) RefuseConstraint(codes);
  if (operand.role == AsmRole::kOutput) {
    if (!register_class) RefuseConstraint(codes);
    return NewRegister(*register_class);
  }
  const NodeId input = graph().operand(id, operand.index);
  if (operand.tied_to != kNone) {
    const Register output = earlier[operand.tied_to].id;
    EmitMove(output, Convert(input, code_.classes[output]));
    return output;
  }
  if (node(input).op == Op::kConst && codes.find_first_of("ni") != std::string_view::npos) {
    const Type leaf =
        function_->parts[function_->signatures[node(id).imm].parts.begin + operand.index].leaf;
    return Imm(leaf == kI1 ? static_cast<int64_t>(node(input).imm)
                           : SignExtend(node(input).imm, leaf.bits()));
  }
  if (!register_class) RefuseConstraint(codes);
  return Convert(input, *register_class);
}

void Selector::SelectAsm(NodeId id) {
  const Signature& signature = function_->signatures[node(id).imm];
  const auto is_split = [](const Part& part) { return part.pieces != 1; };
  if (signature.parts.size != signature.params.size ||
      std::ranges::any_of(Slice(function_->parts, signature.result_parts), is_split)) {
    Unsupported("an inline asm operand that needs more than one register on NVPTX");
  }
  const auto operands = Slice(function_->asm_operands, signature.asm_operands);
  std::vector<Value> values;
  for (const AsmOperand& operand : operands) {
    if (operand.role != AsmRole::kClobber) values.push_back(AsmValue(id, operand, values));
  }
  Begin();
  PutAsmText(id, function_->string(signature.asm_text), values);
  End("\n");
  for (NodeId result = links_[id]; result != kNone; result = links_[result]) {
    // Outputs come first, in the order of the results.
    EmitProxy(result, Convert(values.at(node(result).imm).id, code_.classes[result]));
  }
}

void Selector::PutAsmText(NodeId id, std::string_view text, std::span<const Value> values) {
  if (std::ranges::any_of(text, [](char c) { return c >= 0 && c < '\t'; })) {
    Fail(ErrorKind::kInvalid, "inline asm holds a control character");
  }
  llvm::StringRef rest = text;
  for (size_t dollar = 0; (dollar = rest.find('$')) != llvm::StringRef::npos;) {
    Put(rest.take_front(dollar));
    rest = rest.drop_front(dollar + 1);
    if (rest.consume_front("$")) {
      Put("$");
      continue;
    }
    if (rest.consume_front("{:uid}")) {
      PutNumber(id);
      continue;
    }
    const bool has_braces = rest.consume_front("{");
    size_t index = 0;
    if (rest.consumeInteger(10, index) || index >= values.size() ||
        (has_braces && !rest.consume_front("}") && !rest.consume_front(":r}"))) {
      Fail(ErrorKind::kInvalid, "inline asm has a bad operand: " + std::string(text));
    }
    values[index].id == kNone ? PutValue(values[index]) : PutRegister(values[index].id);
  }
  Put(rest);
}

}  // namespace dagd::nvptx
