#include "dagcore/emit/mc_target.h"

#include <algorithm>
#include <string>

#include "dagcore/support/error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfoELF.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/TargetRegistry.h"

namespace dagd {
namespace {

// MC's own leaves names such as `1a` and `$a` unquoted, and assemblers then read numbers.
class QuotingAsmInfo : public llvm::MCAsmInfoELF {
 public:
  QuotingAsmInfo(const llvm::MCAsmInfo& stock, std::span<const std::string_view> specifier_names) {
    CodePointerSize = stock.getCodePointerSize();
    CalleeSaveStackSlotSize = stock.getCalleeSaveStackSlotSize();
    ExceptionsType = stock.getExceptionHandlingType();
    InitialFrameState = stock.getInitialFrameState();
    for (const std::string_view name : specifier_names) {
      AtSpecifierToName[stock.getSpecifierForName(name).value_or(0)] = name;
    }
  }

  bool isValidUnquotedName(llvm::StringRef name) const override { return IsPlainName(name); }
};

const llvm::Target& LookUp(const llvm::Triple& triple) {
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) InternalError(error);
  return *target;
}

}  // namespace

McTarget::McTarget(std::string_view triple_name, std::string_view cpu,
                   std::span<const std::string_view> specifier_names)
    : triple(std::string(triple_name)),
      llvm_target(LookUp(triple)),
      registers(llvm_target.createMCRegInfo(triple)),
      instructions(llvm_target.createMCInstrInfo()),
      subtarget(llvm_target.createMCSubtargetInfo(triple, cpu, "")),
      asm_info(llvm_target.createMCAsmInfo(*registers, triple, options)),
      text_info(std::make_unique<QuotingAsmInfo>(*asm_info, specifier_names)),
      specifiers{0} {
  for (const std::string_view name : specifier_names) {
    const std::optional<uint32_t> specifier = asm_info->getSpecifierForName(name);
    if (!specifier) InternalError("MC knows no specifier " + std::string(name));
    specifiers.push_back(*specifier);
  }
}

McTarget::~McTarget() = default;

std::unique_ptr<llvm::MCContext> McTarget::MakeContext(bool for_text) const {
  return std::make_unique<llvm::MCContext>(triple, for_text ? text_info.get() : asm_info.get(),
                                           registers.get(), subtarget.get(), nullptr, &options);
}

std::unique_ptr<llvm::MCInstPrinter> McTarget::MakePrinter(Syntax syntax) const {
  return std::unique_ptr<llvm::MCInstPrinter>(llvm_target.createMCInstPrinter(
      triple, static_cast<unsigned>(syntax), *text_info, *instructions, *registers));
}

bool IsPlainName(std::string_view name) {
  if (name.empty() || name[0] == '$' || llvm::isDigit(name[0])) return false;
  if (name[0] == '.' && (name.size() == 1 || llvm::isDigit(name[1]))) return false;
  return std::ranges::all_of(name, [](char character) {
    return llvm::isAlnum(character) || character == '_' || character == '.' || character == '$';
  });
}

const llvm::MCExpr* SymbolExpression(const llvm::MCSymbol* symbol, uint16_t specifier,
                                     int64_t addend, llvm::MCContext& context) {
  const llvm::MCExpr* reference = llvm::MCSymbolRefExpr::create(symbol, specifier, context);
  if (addend == 0) return reference;
  return llvm::MCBinaryExpr::createAdd(reference, llvm::MCConstantExpr::create(addend, context),
                                       context);
}

}  // namespace dagd
