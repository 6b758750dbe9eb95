#include "dagcore/emit/listing_printer.h"

#include <algorithm>

#include "llvm/Support/FormatVariadic.h"

namespace dagd {
namespace {

std::string NameOf(const ListingOperand& operand,
                   const std::function<std::string(uint32_t)>& names) {
  if (operand.kind == OperandKind::kSymbol) return names(operand.index);
  if (operand.kind == OperandKind::kLabel) return llvm::formatv(".LBB{0}", operand.index);
  if (operand.kind == OperandKind::kConstant) return llvm::formatv(".LCPI{0}", operand.index);
  return llvm::formatv(".LJTI{0}", operand.index);
}

std::string OnOneLine(llvm::StringRef text) {
  std::string line = text.trim().str();
  std::ranges::replace(line, '\t', ' ');
  std::ranges::replace(line, '\n', ';');
  return line;
}

}  // namespace

ListingPrinter::ListingPrinter(const McTarget& target, Syntax syntax)
    : target_(target),
      context_(target.MakeContext(/*for_text=*/true)),
      printer_(target.MakePrinter(syntax)) {}

std::string ListingPrinter::Print(const Listing& listing, const ListingItem& item,
                                  const std::function<std::string(uint32_t)>& names) {
  const auto expression_of = [&](const ListingOperand& operand) {
    return SymbolExpression(context_->getOrCreateSymbol(NameOf(operand, names)),
                            target_.specifiers[operand.specifier], operand.value, *context_);
  };
  switch (item.kind) {
    case ItemKind::kInstruction:
    case ItemKind::kBranch: {
      llvm::MCInst instruction;
      FillInstruction(item, OperandsOf(listing, item), expression_of, instruction);
      std::string text;
      llvm::raw_string_ostream out(text);
      printer_->printInst(&instruction, 0, "", *target_.subtarget, out);
      return OnOneLine(text);
    }
    case ItemKind::kLabel:
      return NameOf({.kind = OperandKind::kLabel, .index = item.a}, names) + ":";
    case ItemKind::kDefineSymbol:
      return names(item.a) + ":";
    case ItemKind::kAlign:
      return llvm::formatv(".p2align {0},,{1}", item.a, item.b);
    case ItemKind::kInlineAsm:
      return OnOneLine(InlineAsmText(target_, listing, item, /*serial=*/0, expression_of));
    case ItemKind::kCfaOffset:
      return llvm::formatv(".cfi_def_cfa_offset {0}", item.b);
    case ItemKind::kCfaRegister:
      return llvm::formatv(".cfi_def_cfa_register {0}", item.a);
    case ItemKind::kCfa:
      return llvm::formatv(".cfi_def_cfa {0}, {1}", item.a, item.b);
    case ItemKind::kSavedAt:
      return llvm::formatv(".cfi_offset {0}, {1}", item.a, item.b);
    case ItemKind::kRestored:
      return llvm::formatv(".cfi_restore {0}", item.a);
    case ItemKind::kRememberState:
      return ".cfi_remember_state";
    case ItemKind::kRestoreState:
      return ".cfi_restore_state";
  }
  return "";
}

}  // namespace dagd
