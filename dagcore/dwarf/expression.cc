#include "dagcore/dwarf/expression.h"

#include <algorithm>

#include "dagcore/debug/bytes.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/Constants.h"

namespace dagd::dwarf {
namespace {

namespace dw = llvm::dwarf;
using Form = ValueLocation::Form;

// The IR's operations are meant at the width of their operands, and DWARF's work on whole words.
// So this keeps the width of each entry of the stack, and extends it where the upper bits matter.
class Translation {
 public:
  Translation(std::span<const ExpressionOperand> operands, std::string& out)
      : operands_(operands), out_(out) {}

  Outcome Run(const llvm::DIExpression& expression, bool is_address) {
    const auto operations = expression.expr_ops();
    const bool names_operands = llvm::any_of(
        operations, [](const auto& operation) { return operation.getOp() == dw::DW_OP_LLVM_arg; });
    if (operands_.empty()) {
      widths_.push_back(kWord);
    } else if (!names_operands && !PushOperand(0)) {
      return Outcome::kUnknown;
    }
    bool is_value = false;
    bool ends_in_load = false;
    for (const llvm::DIExpression::ExprOperand& operation : operations) {
      if (operation.getOp() == dw::DW_OP_LLVM_fragment) break;
      ends_in_load = operation.getOp() == dw::DW_OP_deref;
      if (operation.getOp() == dw::DW_OP_stack_value) {
        is_value = true;
      } else if (!Translate(operation, is_address)) {
        return Outcome::kUnknown;
      }
    }
    if (widths_.empty()) return Outcome::kUnknown;
    if (is_value) {
      if (widths_.back() % 8 != 0) Extend(/*is_signed=*/false);
      AppendByte(dw::DW_OP_stack_value, out_);
      return Outcome::kValue;
    }
    if (ends_in_load && !is_address) out_.pop_back();
    return Outcome::kMemory;
  }

 private:
  static constexpr uint32_t kWord = 64;
  static constexpr uint32_t kConstant = 0;  // It takes the width of the other operand.

  bool PushOperand(uint64_t index) {
    if (index >= operands_.size() || operands_[index].bits > kWord) return false;
    widths_.push_back(operands_[index].bits);
    return operands_[index].location.AppendValue(out_);
  }

  void Extend(bool is_signed) {
    if (widths_.back() != kConstant) AppendExtension(widths_.back(), is_signed, out_);
  }

  // Of the two entries on top, as the operands of one operation.
  void ExtendBoth(bool is_signed) {
    const uint32_t width = std::max(widths_.back(), widths_.end()[-2]);
    if (width == kConstant || width == kWord) return;
    for (int i = 0; i < 2; ++i) {
      AppendExtension(width, is_signed, out_);
      AppendByte(dw::DW_OP_swap, out_);
    }
  }

  bool Translate(const llvm::DIExpression::ExprOperand& operation, bool is_address) {
    const uint64_t code = operation.getOp();
    const uint64_t previous = std::exchange(previous_, code);
    if (code == dw::DW_OP_LLVM_arg) return PushOperand(operation.getArg(0));
    if (code == dw::DW_OP_constu || code == dw::DW_OP_consts) {
      AppendConstant(operation.getArg(0), out_);
    } else if (code >= dw::DW_OP_lit0 && code <= dw::DW_OP_lit31) {
      AppendByte(code, out_);
    } else {
      return !widths_.empty() && (TranslateUnary(operation, is_address) ||
                                  (widths_.size() >= 2 && TranslateBinary(code, previous)));
    }
    widths_.push_back(kConstant);
    return true;
  }

  bool TranslateUnary(const llvm::DIExpression::ExprOperand& operation, bool is_address) {
    const uint64_t code = operation.getOp();
    switch (code) {
      case dw::DW_OP_LLVM_convert: {
        // They come in pairs: the type that the value has, then the type that it gets.
        const uint64_t bits = operation.getArg(0);
        if (bits == 0 || bits > kWord) return false;
        AppendExtension(bits, operation.getArg(1) == dw::DW_ATE_signed, out_);
        widths_.back() = bits;
        return true;
      }
      case dw::DW_OP_LLVM_extract_bits_sext:
      case dw::DW_OP_LLVM_extract_bits_zext:
        if (is_address || operation.getArg(1) == 0 || operation.getArg(1) > kWord) return false;
        AppendConstant(operation.getArg(0), out_);
        AppendByte(dw::DW_OP_shr, out_);
        AppendExtension(operation.getArg(1), code == dw::DW_OP_LLVM_extract_bits_sext, out_);
        widths_.back() = kWord;
        return true;
      case dw::DW_OP_plus_uconst:
        AppendByte(code, out_);
        AppendUleb(operation.getArg(0), out_);
        return true;
      case dw::DW_OP_deref:
      case dw::DW_OP_deref_size:
        AppendByte(code, out_);
        if (code == dw::DW_OP_deref_size) AppendByte(operation.getArg(0), out_);
        widths_.back() = kWord;
        return true;
      case dw::DW_OP_dup:
        widths_.push_back(uint32_t{widths_.back()});
        [[fallthrough]];
      case dw::DW_OP_not:
      case dw::DW_OP_neg:
        AppendByte(code, out_);
        return true;
      default:
        return false;
    }
  }

  bool TranslateBinary(uint64_t code, uint64_t previous) {
    uint32_t width = std::max(widths_.back(), widths_.end()[-2]);
    switch (code) {
      case dw::DW_OP_swap:
        std::swap(widths_.back(), widths_.end()[-2]);
        AppendByte(code, out_);
        return true;
      case dw::DW_OP_plus:
      case dw::DW_OP_minus:
      case dw::DW_OP_mul:
      case dw::DW_OP_and:
      case dw::DW_OP_or:
      case dw::DW_OP_xor:
        break;
      case dw::DW_OP_shl:
        Extend(/*is_signed=*/false);
        break;
      case dw::DW_OP_shr:
      case dw::DW_OP_shra:
      case dw::DW_OP_div:
        ExtendBoth(code != dw::DW_OP_shr);
        break;
      case dw::DW_OP_mod:
        // The IR means a signed remainder, and debuggers take DW_OP_mod as unsigned.
        ExtendBoth(/*is_signed=*/true);
        for (const unsigned step : {dw::DW_OP_over, dw::DW_OP_over, dw::DW_OP_div, dw::DW_OP_mul}) {
          AppendByte(step, out_);
        }
        code = dw::DW_OP_minus;
        break;
      case dw::DW_OP_lt:
      case dw::DW_OP_le:
      case dw::DW_OP_gt:
      case dw::DW_OP_ge:
        // Only the form of a constant tells whether the comparison is signed.
        if (previous != dw::DW_OP_consts && (previous != dw::DW_OP_constu || width == kWord)) {
          return false;
        }
        [[fallthrough]];
      case dw::DW_OP_eq:
      case dw::DW_OP_ne:
        ExtendBoth(previous == dw::DW_OP_consts);
        width = 1;
        break;
      default:
        return false;
    }
    AppendByte(code, out_);
    widths_.pop_back();
    widths_.back() = width;
    return true;
  }

  std::span<const ExpressionOperand> operands_;
  std::string& out_;
  llvm::SmallVector<uint32_t, 8> widths_;
  uint64_t previous_ = 0;
};

llvm::APInt BitsOf(const SourceOperand& operand) {
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(operand.constant)) {
    return integer->getValue();
  }
  const auto* number = llvm::dyn_cast<llvm::ConstantFP>(operand.constant);
  return number != nullptr ? number->getValue().bitcastToAPInt() : llvm::APInt(operand.bits, 0);
}

// Whether the variable simply is the first operand.
bool IsPlain(const llvm::DIExpression& expression) {
  return llvm::all_of(expression.expr_ops(), [](const llvm::DIExpression::ExprOperand& operation) {
    return operation.getOp() == dw::DW_OP_LLVM_fragment ||
           operation.getOp() == dw::DW_OP_stack_value ||
           (operation.getOp() == dw::DW_OP_LLVM_arg && operation.getArg(0) == 0);
  });
}

// For the bits of `piece`, which starts `skipped` bits into the operand.
bool AppendPlain(const ExpressionOperand& operand, uint32_t skipped, uint32_t size,
                 std::string& out) {
  const ValueLocation& location = operand.location;
  const bool is_whole = location.form >= Form::kVector || operand.bits > 64;
  if (skipped >= operand.bits) return false;
  if (is_whole && (skipped != 0 || (location.form == Form::kPieces && size < operand.bits))) {
    return false;
  }
  if (is_whole || (skipped == 0 && operand.bits % 8 == 0 && size <= operand.bits)) {
    location.AppendLocation(out);
    return true;
  }
  if (size > 64 || !location.AppendValue(out)) return false;
  AppendExtension(operand.bits, /*is_signed=*/false, out);
  if (skipped != 0) {
    AppendConstant(skipped, out);
    AppendByte(dw::DW_OP_shr, out);
  }
  AppendByte(dw::DW_OP_stack_value, out);
  return true;
}

}  // namespace

Outcome AppendExpression(const llvm::DIExpression& expression,
                         std::span<const ExpressionOperand> operands, bool is_address,
                         std::string& out) {
  return Translation(operands, out).Run(expression, is_address);
}

bool AppendLocation(const FunctionSources& sources, const SourceDescription& description,
                    std::string_view tracked, VariablePiece piece, std::string& out,
                    bool& is_composite) {
  llvm::SmallVector<ExpressionOperand, 2> operands;
  llvm::SmallVector<std::string, 2> constants;
  constants.reserve(description.operands.size);
  for (const SourceOperand& operand : Slice(sources.operands, description.operands)) {
    if (operand.constant == nullptr) {
      operands.push_back({ValueLocation::Take(tracked), operand.bits});
      continue;
    }
    std::string& code = constants.emplace_back();
    const llvm::APInt bits = BitsOf(operand);
    if (operand.bits <= 64) {
      AppendConstant(bits.getZExtValue(), code);
    } else {
      // A long double is shorter than its variable.
      const std::string bytes = BytesOf(bits.zext(std::max(operand.bits, piece.size)));
      AppendByte(dw::DW_OP_implicit_value, code);
      AppendUleb(bytes.size(), code);
      code += bytes;
    }
    operands.push_back(
        {{operand.bits <= 64 ? Form::kComputed : Form::kVector, 0, code}, operand.bits});
  }
  if (operands.empty()) return false;

  const size_t start = out.size();
  const uint32_t skipped = piece.offset - description.offset;
  bool is_known = false;
  is_composite = false;
  if (!description.is_address && IsPlain(*description.expression)) {
    is_known = AppendPlain(operands[0], skipped, piece.size, out);
    is_composite = operands[0].location.form == Form::kPieces;
    is_known &= !is_composite || piece.size == operands[0].bits;
  } else {
    const Outcome outcome =
        AppendExpression(*description.expression, operands, description.is_address, out);
    is_known = outcome == Outcome::kMemory
                   ? skipped % 8 == 0
                   : outcome == Outcome::kValue && skipped == 0 && piece.size <= 64;
    if (is_known && skipped != 0) {
      AppendByte(dw::DW_OP_plus_uconst, out);
      AppendUleb(skipped / 8, out);
    }
  }
  if (!is_known) out.resize(start);
  return is_known;
}

std::string BytesOf(const llvm::APInt& bits) {
  const llvm::APInt padded = bits.zext(llvm::alignTo(bits.getBitWidth(), 8));
  std::string bytes;
  for (uint32_t bit = 0; bit < padded.getBitWidth(); bit += 8) {
    AppendByte(padded.extractBitsAsZExtValue(8, bit), bytes);
  }
  return bytes;
}

}  // namespace dagd::dwarf
