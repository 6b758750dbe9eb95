#include "dagcore/emit/instruction_encoder.h"

#include <algorithm>

#include "dagcore/support/error.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCValue.h"
#include "llvm/MC/TargetRegistry.h"

namespace dagd {
namespace {

constexpr unsigned kCacheBits = 12;

// A key holds the opcode, a leading one, and each operand's kind and payload.
constexpr unsigned kOpcodeBits = 16;
constexpr unsigned kOperandBits = 18;
constexpr unsigned kPayloadBits = kOperandBits - 2;
constexpr size_t kMaxKeyOperands = (127 - kOpcodeBits) / kOperandBits;
constexpr int64_t kImmediateBias = 1 << (kPayloadBits - 1);

// Encodings may depend on whether an expression has an addend, but never on its value.
int64_t PlaceholderAddend(const ListingOperand& operand) { return operand.value != 0 ? 1 : 0; }

}  // namespace

InstructionEncoder::InstructionEncoder(const McTarget& target)
    : target_(target),
      context_(target.MakeContext(/*for_text=*/false)),
      emitter_(target.llvm_target.createMCCodeEmitter(*target.instructions, *context_)),
      cache_(size_t{1} << kCacheBits) {
  for (const llvm::MCSymbol*& placeholder : placeholders_) {
    placeholder = context_->createTempSymbol();
  }
  context_->setDiagnosticHandler([](auto&&...) {});
}

InstructionEncoder::Key InstructionEncoder::KeyOf(const ListingItem& item,
                                                  std::span<const ListingOperand> operands) {
  if (item.a != 0 || operands.size() > kMaxKeyOperands) return 0;
  Key key = 1;
  uint64_t all_payloads = 0;
  for (const ListingOperand& operand : operands) {
    const bool is_expression = IsExpression(operand);
    const uint64_t payload = is_expression ? (operand.specifier * 2U) + PlaceholderAddend(operand)
                                           : static_cast<uint64_t>(operand.value) + kImmediateBias;
    const uint64_t kind = is_expression ? 2 : static_cast<uint64_t>(operand.kind);
    all_payloads |= payload;
    key = key << kOperandBits | (kind << kPayloadBits | payload);
  }
  return all_payloads >> kPayloadBits != 0 ? 0 : key << kOpcodeBits | item.opcode;
}

const Encoding& InstructionEncoder::Encode(const ListingItem& item,
                                           std::span<const ListingOperand> operands) {
  const Key key = KeyOf(item, operands);
  if (key == 0) {
    RunEmitter(item, operands, uncached_);
    return uncached_;
  }
  const uint64_t hash = (static_cast<uint64_t>(key) * 0x9e3779b97f4a7c15) +
                        (static_cast<uint64_t>(key >> 64) * 0xc2b2ae3d27d4eb4f);
  Entry& entry = cache_[hash >> (64 - kCacheBits)];
  if (entry.key != key) {
    entry.key = 0;
    RunEmitter(item, operands, entry.encoding);
    entry.key = key;
  }
  return entry.encoding;
}

void InstructionEncoder::RunEmitter(const ListingItem& item,
                                    std::span<const ListingOperand> operands, Encoding& encoding) {
  const auto fail = [&](const std::string& problem) {
    InternalError(target_.instructions->getName(item.opcode).str() + " " + problem);
  };
  const llvm::MCInstrDesc& description = target_.instructions->get(item.opcode);
  if (description.isPseudo()) fail("has no encoding");
  if (operands.size() < description.getNumOperands()) fail("lacks operands");

  std::array<uint8_t, Encoding::kMaxFields> expressions{};
  size_t num_expressions = 0;
  const auto placeholder_for = [&](const ListingOperand& operand) {
    if (num_expressions == expressions.size()) fail("has too many expressions");
    expressions[num_expressions] = &operand - operands.data();
    return SymbolExpression(placeholders_[num_expressions++], target_.specifiers[operand.specifier],
                            PlaceholderAddend(operand), *context_);
  };
  FillInstruction(item, operands, placeholder_for, instruction_);
  bytes_.clear();
  fixups_.clear();
  emitter_->encodeInstruction(instruction_, bytes_, fixups_, *target_.subtarget);
  if (context_->hadError() || bytes_.size() > Encoding::kMaxSize ||
      fixups_.size() != num_expressions) {
    fail("cannot be encoded with these operands");
  }

  std::ranges::copy(bytes_, encoding.bytes.begin());
  encoding.size = bytes_.size();
  encoding.num_fields = 0;
  for (const llvm::MCFixup& fixup : fixups_) {
    llvm::MCValue value;
    if (!fixup.getValue()->evaluateAsRelocatable(value, nullptr)) fail("has a strange fixup");
    const uint8_t operand = expressions[value.getAddSym() == placeholders_[0] ? 0 : 1];
    encoding.fields[encoding.num_fields++] = {
        .kind = fixup.getKind(),
        .operand = operand,
        .offset = static_cast<uint8_t>(fixup.getOffset()),
        .bias = static_cast<int8_t>(value.getConstant() - PlaceholderAddend(operands[operand])),
        .is_pc_relative = fixup.isPCRel()};
  }
}

}  // namespace dagd
