#include "dagcore/build/constant_text.h"

#include <algorithm>
#include <string_view>

#include "dagcore/build/limits.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/xxhash.h"

namespace dagd {
namespace {

using llvm::dyn_cast;

const llvm::Constant* ValueOf(const llvm::Constant& global) {
  const auto* variable = dyn_cast<llvm::GlobalVariable>(&global);
  const bool is_known =
      variable != nullptr && variable->isConstant() && variable->hasDefinitiveInitializer();
  return is_known ? variable->getInitializer() : nullptr;
}

// The characters of an array that holds text, with or without a zero at its end.
std::optional<llvm::StringRef> TextOf(const llvm::Constant& constant) {
  // Rust wraps its strings in a struct.
  const bool is_wrapped =
      llvm::isa<llvm::ConstantStruct>(constant) && constant.getNumOperands() == 1;
  const auto* array =
      dyn_cast<llvm::ConstantDataArray>(is_wrapped ? constant.getOperand(0) : &constant);
  if (array == nullptr || !array->isString()) return std::nullopt;
  const llvm::StringRef text = array->isCString() ? array->getAsCString() : array->getAsString();
  const auto is_data = [](unsigned char byte) {
    return byte < ' ' && byte != '\x1b' && !llvm::isSpace(static_cast<char>(byte));
  };
  const llvm::StringRef start = text.take_front(Preview::kMaxConstantText);
  return std::ranges::any_of(start, is_data) ? std::nullopt : std::optional(text);
}

// The name of such a string is the compiler's, and changes from one compilation to the next.
const llvm::Constant* LiteralAt(const llvm::Constant& pointer) {
  const llvm::Constant* value = ValueOf(pointer);
  const bool is_literal = value != nullptr && TextOf(*value) &&
                          llvm::cast<llvm::GlobalValue>(pointer).hasPrivateLinkage();
  return is_literal ? value : nullptr;
}

class ValuePrinter {
 public:
  explicit ValuePrinter(Preview::Constant& out) : out_(out) {}

  void Print(const llvm::Constant& constant) {
    if (const std::optional<llvm::StringRef> text = TextOf(constant)) {
      PrintText(*text);
    } else if (const llvm::Constant* literal = LiteralAt(constant)) {
      if (Put("&")) Print(*literal);
    } else if (llvm::isa<llvm::GlobalValue>(constant)) {
      Put("@" + constant.getName().take_front(Preview::kMaxConstantText).str());
    } else if (const auto* expression = dyn_cast<llvm::ConstantExpr>(&constant)) {
      if (Put(expression->getOpcodeName())) PrintList(constant, constant.getNumOperands(), "()");
    } else if (const auto* data = dyn_cast<llvm::ConstantDataSequential>(&constant)) {
      PrintList(constant, data->getNumElements(), "[]");
    } else if (llvm::isa<llvm::ConstantAggregate>(constant)) {
      PrintList(constant, constant.getNumOperands(),
                constant.getType()->isStructTy() ? "{}" : "[]");
    } else {
      Put(LeafText(constant));
    }
  }

 private:
  static std::string LeafText(const llvm::Constant& constant) {
    llvm::SmallString<32> text;
    if (const auto* integer = dyn_cast<llvm::ConstantInt>(&constant)) {
      if (integer->getBitWidth() > 2 * Preview::kMaxConstantText) return "a wide integer";
      integer->getValue().toString(text, 10, /*Signed=*/integer->getBitWidth() > 8);
    } else if (const auto* number = dyn_cast<llvm::ConstantFP>(&constant)) {
      number->getValue().toString(text);
    } else if (constant.isNullValue()) {
      text = constant.getType()->isPointerTy() ? "null" : "zeros";
    } else {
      text = llvm::isa<llvm::UndefValue>(constant) ? "undef" : "an address";
    }
    return text.str().str();
  }

  bool Put(std::string_view text) {
    if (out_.text.size() + text.size() > Preview::kMaxConstantText) out_.truncated = true;
    if (!out_.truncated) out_.text += text;
    return !out_.truncated;
  }

  void PrintText(llvm::StringRef text) {
    for (Put("\""); !text.empty() && !out_.truncated;) {
      const size_t size = llvm::getUTF8SequenceSize(text.bytes_begin(), text.bytes_end());
      std::string character;
      llvm::raw_string_ostream(character).write_escaped(text.take_front(), /*UseHexEscapes=*/true);
      Put(size > 1 ? std::string_view(text.take_front(size)) : character);
      text = text.drop_front(std::max<size_t>(size, 1));
    }
    Put("\"");
  }

  void PrintList(const llvm::Constant& constant, uint64_t size, std::string_view brackets) {
    Put(brackets.substr(0, 1));
    for (unsigned index = 0; index < size && Put(index == 0 ? "" : ", "); ++index) {
      Print(constant.getNumOperands() != 0 ? *llvm::cast<llvm::Constant>(constant.getOperand(index))
                                           : *constant.getAggregateElement(index));
    }
    Put(brackets.substr(1));
  }

  Preview::Constant& out_;
};

uint64_t DigestOfWords(llvm::ArrayRef<uint64_t> words) {
  return llvm::xxh3_64bits(llvm::StringRef(reinterpret_cast<const char*>(words.data()),
                                           words.size() * sizeof(uint64_t)));
}

uint64_t DigestOfBits(const llvm::APInt& bits) {
  return DigestOfWords({bits.getRawData(), bits.getNumWords()}) + bits.getBitWidth();
}

}  // namespace

std::optional<Preview::Constant> ConstantDescriber::Describe(const llvm::GlobalValue& global) {
  const llvm::Constant* value = ValueOf(global);
  if (value == nullptr) return std::nullopt;
  using Kind = Preview::Constant::Kind;
  const uint64_t size = global.getDataLayout().getTypeAllocSize(value->getType());
  Preview::Constant constant{.kind = TextOf(*value) ? Kind::kString : Kind::kGlobal,
                             .size = size,
                             .digest = DigestOfWords({Digest(*value, 0), size})};
  ValuePrinter(constant).Print(*value);
  return constant;
}

uint64_t ConstantDescriber::Digest(const llvm::Constant& constant, uint32_t depth) {
  CheckLimit(depth, kMaxNesting, "a constant's nesting");
  if (const auto* integer = dyn_cast<llvm::ConstantInt>(&constant)) {
    return DigestOfBits(integer->getValue());
  }
  if (const auto* number = dyn_cast<llvm::ConstantFP>(&constant)) {
    return DigestOfBits(number->getValue().bitcastToAPInt());
  }
  if (const llvm::Constant* literal = LiteralAt(constant)) return ~Digest(*literal, depth + 1);
  if (llvm::isa<llvm::GlobalValue>(constant)) return llvm::xxh3_64bits(constant.getName());
  if (const auto known = digests_.find(&constant); known != digests_.end()) return known->second;

  llvm::SmallVector<uint64_t> parts = {constant.getValueID()};
  if (const auto* data = dyn_cast<llvm::ConstantDataSequential>(&constant)) {
    parts.push_back(llvm::xxh3_64bits(data->getRawDataValues()));
  }
  if (const auto* expression = dyn_cast<llvm::ConstantExpr>(&constant)) {
    parts.push_back(expression->getOpcode());
  }
  for (const llvm::Value* operand : constant.operand_values()) {
    if (const auto* part = dyn_cast<llvm::Constant>(operand)) {
      parts.push_back(Digest(*part, depth + 1));
    }
  }
  return digests_[&constant] = DigestOfWords(parts);
}

}  // namespace dagd
