// A target as LLVM's MC layer knows it, and the few facts that MC does not give.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "dagcore/emit/flat_module.h"
#include "dagcore/emit/listing.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/TargetParser/Triple.h"

namespace llvm {
class MCStreamer;
class Target;
}  // namespace llvm

namespace dagd {

// Both forms end in a displacement that counts from the instruction's end.
struct BranchForms {
  uint16_t short_opcode = 0;  // One byte of displacement.
  uint16_t long_opcode = 0;   // Four bytes.
};

// Targets may have two assembly syntaxes. Files are in the first, but for the code in functions.
enum class Syntax : uint8_t { kFirst, kSecond };

class McTarget {
 public:
  McTarget(const McTarget&) = delete;
  McTarget& operator=(const McTarget&) = delete;
  virtual ~McTarget();

  virtual std::string_view SyntaxDirective(Syntax syntax) const = 0;
  // Whether the second syntax reads this as something other than a symbol, even in quotes.
  virtual bool IsKeyword(std::string_view name) const = 0;
  // What to write for an instruction whose usual spelling troubles an assembler; else empty.
  virtual std::string_view Respell(const llvm::MCInst& instruction) const = 0;
  virtual void WriteNotes(const FlatModule& module, llvm::MCStreamer& out) const = 0;

  std::unique_ptr<llvm::MCContext> MakeContext(bool for_text) const;
  std::unique_ptr<llvm::MCInstPrinter> MakePrinter(Syntax syntax) const;

  const llvm::Triple triple;
  const llvm::Target& llvm_target;
  const llvm::MCTargetOptions options;
  const std::unique_ptr<const llvm::MCRegisterInfo> registers;
  const std::unique_ptr<const llvm::MCInstrInfo> instructions;
  const std::unique_ptr<const llvm::MCSubtargetInfo> subtarget;
  const std::unique_ptr<const llvm::MCAsmInfo> asm_info;
  // The same, but it quotes every name that is not plain.
  const std::unique_ptr<const llvm::MCAsmInfo> text_info;

  std::vector<uint16_t> specifiers;      // MC's number for each ListingOperand::specifier.
  uint16_t stub_specifier = 0;           // The one of those that names a function's PLT entry.
  uint16_t thread_offset_specifier = 0;  // And a variable's offset in its module's TLS block.
  std::vector<BranchForms> branches;

 protected:
  // The target must be registered with MC. `specifier_names` are for the specifiers from 1 on.
  McTarget(std::string_view triple_name, std::string_view cpu,
           std::span<const std::string_view> specifier_names);
};

// Whether every assembler takes the name without quotes.
bool IsPlainName(std::string_view name);

// `symbol@specifier + addend`, with MC's number for the specifier.
const llvm::MCExpr* SymbolExpression(const llvm::MCSymbol* symbol, uint16_t specifier,
                                     int64_t addend, llvm::MCContext& context);

inline std::span<const ListingOperand> OperandsOf(const Listing& listing, const ListingItem& item) {
  return {listing.operands.data() + item.first_operand, item.num_operands};
}

inline bool IsExpression(const ListingOperand& operand) {
  return operand.kind > OperandKind::kImmediate;
}

// `expression_of` gives the MCExpr for an operand that is one.
template <typename ExpressionOf>
void FillInstruction(const ListingItem& item, std::span<const ListingOperand> operands,
                     ExpressionOf expression_of, llvm::MCInst& instruction) {
  instruction.clear();
  instruction.setOpcode(item.opcode);
  instruction.setFlags(item.a);
  for (const ListingOperand& operand : operands) {
    if (operand.kind == OperandKind::kRegister) {
      instruction.addOperand(llvm::MCOperand::createReg(static_cast<unsigned>(operand.value)));
    } else if (operand.kind == OperandKind::kImmediate) {
      instruction.addOperand(llvm::MCOperand::createImm(operand.value));
    } else {
      instruction.addOperand(llvm::MCOperand::createExpr(expression_of(operand)));
    }
  }
}

// The text of a kInlineAsm item, with its operands in place. An immediate among them stands for
// `serial`, a number that no other statement in the file has.
template <typename ExpressionOf>
std::string InlineAsmText(const McTarget& target, const Listing& listing, const ListingItem& item,
                          uint32_t serial, ExpressionOf expression_of) {
  std::string text;
  llvm::raw_string_ostream out(text);
  uint32_t next_operand = item.first_operand;
  for (const char character : std::string_view(listing.text).substr(item.a, item.b)) {
    if (character != kOperandMark) {
      text += character;
    } else if (const ListingOperand& operand = listing.operands[next_operand++];
               operand.kind == OperandKind::kImmediate) {
      out << serial;
    } else {
      target.text_info->printExpr(out, *expression_of(operand));
    }
  }
  return text;
}

}  // namespace dagd
