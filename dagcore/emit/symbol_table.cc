#include "dagcore/emit/symbol_table.h"

#include <algorithm>
#include <string>

#include "dagcore/support/error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSymbol.h"

namespace dagd {
namespace {

constexpr std::string_view kLabelPrefix = ".L";

// Assemblers take a newline in a name only as it is, and MC would print it as \n.
constexpr std::string_view kNewlineStandIn("\0\1", 2);
// GNU as cuts its input at a newline after this much, even within a name.
constexpr size_t kAssemblerBufferSize = 30000;

bool HasControlCharacter(std::string_view name) {
  return std::ranges::any_of(name, [](unsigned char character) { return character < ' '; });
}

[[noreturn]] void RefuseInAssembly(std::string_view what, std::string_view name) {
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printEscapedString(name, out);
  Unsupported("the " + std::string(what) + " name \"" + escaped +
              "\" in assembly output (an object file can hold it)");
}

llvm::MCSymbolAttr TypeOf(const ModuleSymbol& symbol) {
  if (symbol.kind == GlobalKind::kIfunc) return llvm::MCSA_ELF_TypeIndFunction;
  if (symbol.is_code) return llvm::MCSA_ELF_TypeFunction;
  return symbol.tls_model == TlsModel::kNone ? llvm::MCSA_ELF_TypeObject : llvm::MCSA_ELF_TypeTLS;
}

}  // namespace

void RequireQuotable(std::string_view what, std::string_view name) {
  if (HasControlCharacter(name) || name.find_first_of("\"\\") != std::string_view::npos) {
    RefuseInAssembly(what, name);
  }
}

SymbolTable::SymbolTable(const FlatModule& module, std::vector<bool> defined_here, bool is_pic,
                         bool needs_names, OutputFile& file)
    : module_(module),
      defined_here_(std::move(defined_here)),
      is_pic_(is_pic),
      needs_names_(needs_names),
      is_text_(file.is_text()),
      context_(file.context()),
      out_(file.streamer()),
      symbols_(module.symbols.size()),
      local_aliases_(module.symbols.size()),
      synonyms_(module.symbols.size()) {
  // The module's own names come before any that are made up.
  for (uint32_t index = 0; index < symbols_.size(); ++index) {
    if (defined_here_[index]) Get(index);
  }
}

bool SymbolTable::IsLabel(uint32_t index) const {
  return defined_here_[index] && module_.symbols[index].linkage == Linkage::kPrivate;
}

llvm::MCSymbol* SymbolTable::Get(uint32_t index) {
  llvm::MCSymbol*& symbol = symbols_[index];
  if (symbol == nullptr) symbol = Create(index);
  return symbol;
}

llvm::MCSymbol* SymbolTable::Create(uint32_t index) {
  const ModuleSymbol& symbol = module_.symbols[index];
  const std::string& name = symbol.name;
  if (IsLabel(index)) {
    if (IsPlainName(name)) return NewLabel(name);
    return NewLabel("private" + llvm::Twine(index));
  }
  if (name.starts_with(kLabelPrefix) && defined_here_[index] && !IsLocal(symbol)) {
    Unsupported("the global name '" + name + "', since ELF keeps .L for local labels");
  }
  if (is_text_ && name == ".") RefuseInAssembly("symbol", name);
  if (is_text_ && name.contains('\n')) {
    name_with_newline_ = name;
    return context_.getOrCreateSymbol(llvm::join(llvm::split(name, '\n'), kNewlineStandIn));
  }
  return context_.getOrCreateSymbol(name);
}

llvm::MCSymbol* SymbolTable::NewLabel(const llvm::Twine& name) {
  if (!needs_names_) return context_.createTempSymbol();
  llvm::SmallString<64> full_name(kLabelPrefix);
  name.toVector(full_name);
  while (context_.lookupSymbol(full_name) != nullptr) full_name += '_';
  return context_.getOrCreateSymbol(full_name);
}

// A linker that makes a shared library takes any default symbol for preemptible. No alias may
// point into a comdat, which may be discarded.
bool SymbolTable::NeedsLocalAlias(const ModuleSymbol& symbol) const {
  return is_pic_ && !module_.is_pie && symbol.dso_local && symbol.linkage == Linkage::kExternal &&
         symbol.visibility == Visibility::kDefault && symbol.kind != GlobalKind::kIfunc &&
         symbol.tls_model == TlsModel::kNone &&
         (symbol.comdat == kNone || !module_.comdats[symbol.comdat].deduplicate);
}

llvm::MCSymbol* SymbolTable::Direct(uint32_t index) {
  const ModuleSymbol& symbol = module_.symbols[index];
  if (!is_pic_ || !defined_here_[index] || !NeedsLocalAlias(symbol)) return Get(index);
  llvm::MCSymbol*& alias = local_aliases_[index];
  if (alias == nullptr) {
    alias = NewLabel((IsPlainName(symbol.name) ? symbol.name : std::to_string(index)) + "$local");
  }
  return alias;
}

bool SymbolTable::NeedsSynonym(uint32_t index) const {
  const std::string& name = module_.symbols[index].name;
  return is_text_ && !IsLabel(index) &&
         (name.starts_with('%') || HasControlCharacter(name) ||
          name.find_first_of("\"\\@,;") != std::string::npos);
}

llvm::MCSymbol* SymbolTable::Synonym(uint32_t index) {
  llvm::MCSymbol*& synonym = synonyms_[index];
  if (synonym != nullptr) return synonym;
  const ModuleSymbol& symbol = module_.symbols[index];
  // llvm-mc binds a synonym to this file's definition, whichever the linker picks.
  const bool may_be_replaced = symbol.linkage != Linkage::kExternal || symbol.comdat != kNone ||
                               (is_pic_ && !symbol.dso_local);
  if (defined_here_[index] && !IsLocal(symbol) && may_be_replaced) {
    RefuseInAssembly("preemptible symbol's", symbol.name);
  }
  synonym = NewLabel("synonym" + llvm::Twine(index));
  return synonym;
}

void SymbolTable::DeclareVisibility(uint32_t index) {
  const Visibility visibility = module_.symbols[index].visibility;
  if (visibility == Visibility::kDefault) return;
  out_.emitSymbolAttribute(
      Get(index), visibility == Visibility::kHidden ? llvm::MCSA_Hidden : llvm::MCSA_Protected);
}

void SymbolTable::Declare(uint32_t index) {
  const ModuleSymbol& symbol = module_.symbols[index];
  if (symbol.linkage == Linkage::kExternal) out_.emitSymbolAttribute(Get(index), llvm::MCSA_Global);
  if (symbol.linkage == Linkage::kWeak) out_.emitSymbolAttribute(Get(index), llvm::MCSA_Weak);
  DeclareVisibility(index);
  if (!IsLabel(index) || symbol.kind == GlobalKind::kIfunc || symbol.tls_model != TlsModel::kNone) {
    out_.emitSymbolAttribute(Get(index), TypeOf(symbol));
  }
}

void SymbolTable::DefineHere(uint32_t index) {
  llvm::MCSymbol* name = Get(index);
  if (name->isDefined() || name->isVariable() || name->isCommon()) {
    Fail(ErrorKind::kInvalid, "the symbol '" + module_.symbols[index].name + "' is defined twice");
  }
  Declare(index);
  out_.emitLabel(name);
  if (Direct(index) != name) out_.emitLabel(Direct(index));
}

void SymbolTable::DefineAs(uint32_t index, const llvm::MCExpr* value) {
  Declare(index);
  out_.emitAssignment(Get(index), value);
  if (Direct(index) != Get(index)) out_.emitAssignment(Direct(index), value);
}

void SymbolTable::SetSize(uint32_t index, const llvm::MCExpr* size) {
  if (!IsLabel(index)) out_.emitELFSize(Get(index), size);
}

void SymbolTable::DeclareImports() {
  for (uint32_t index = 0; index < symbols_.size(); ++index) {
    const ModuleSymbol& symbol = module_.symbols[index];
    if (synonyms_[index] != nullptr) out_.emitWeakReference(synonyms_[index], Get(index));
    if (defined_here_[index] || symbol.kind == GlobalKind::kIgnored) continue;
    const bool is_weak = symbol.linkage == Linkage::kWeak && !symbol.is_defined;
    const bool is_used = symbols_[index] != nullptr;
    // Asm may mention a weak symbol that nothing else does.
    if (is_weak) out_.emitSymbolAttribute(Get(index), llvm::MCSA_Weak);
    if (!is_weak && synonyms_[index] != nullptr) {
      out_.emitSymbolAttribute(Get(index), llvm::MCSA_Global);
    }
    if (is_used) DeclareVisibility(index);
  }
}

void SymbolTable::ListSignificantAddresses() {
  out_.emitAddrsig();
  for (uint32_t index = 0; index < symbols_.size(); ++index) {
    const ModuleSymbol& symbol = module_.symbols[index];
    if (symbols_[index] != nullptr && symbol.address_matters &&
        symbol.tls_model == TlsModel::kNone) {
      out_.emitAddrsigSym(symbols_[index]);
    }
  }
}

void SymbolTable::RestoreNewlines(std::string& text) const {
  if (name_with_newline_.empty()) return;
  if (text.find(kNewlineStandIn, kAssemblerBufferSize) != std::string::npos) {
    RefuseInAssembly("large module's symbol", name_with_newline_);
  }
  for (size_t at = 0; (at = text.find(kNewlineStandIn, at)) != std::string::npos;) {
    text.replace(at, kNewlineStandIn.size(), "\n");
  }
}

}  // namespace dagd
