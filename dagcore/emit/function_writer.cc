#include "dagcore/emit/function_writer.h"

#include <algorithm>
#include <array>

#include "dagcore/emit/exception_table.h"
#include "dagcore/emit/frame_info.h"
#include "dagcore/support/error.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCObjectStreamer.h"
#include "llvm/MC/MCSection.h"
#include "llvm/MC/MCSymbol.h"

namespace dagd {
namespace {

namespace elf = llvm::ELF;

// These let an exception pass through a function that has no table.
constexpr std::array<std::string_view, 3> kPassivePersonalities = {
    "__gxx_personality_v0", "__gcc_personality_v0", "rust_eh_personality"};

llvm::Align AlignOf(uint32_t log2) { return llvm::Align(uint64_t{1} << log2); }

llvm::StringRef TextOf(const Listing& listing, Range range) {
  return llvm::StringRef(listing.text).substr(range.begin, range.size);
}

// Whether every file that uses this personality can go through one pointer to it.
bool SharesPointer(const ModuleSymbol& personality) {
  return !IsLocal(personality) && IsPlainName(personality.name);
}

}  // namespace

FunctionWriter::FunctionWriter(const McTarget& target, const FlatModule& module,
                               SymbolTable& symbols, SectionTable& sections, OutputFile& file)
    : target_(target),
      module_(module),
      symbols_(symbols),
      sections_(sections),
      file_(file),
      context_(file.context()),
      out_(file.streamer()),
      is_placed_(module.symbols.size()) {
  for (uint32_t index = 0; index < module.symbols.size(); ++index) {
    const ModuleSymbol& symbol = module.symbols[index];
    if (symbol.kind == GlobalKind::kBlockAddress) block_addresses_[symbol.target].push_back(index);
  }
}

void FunctionWriter::BeginDebugInfo(std::span<const FunctionArtifact> functions) {
  debug_.emplace(target_, *module_.debug, functions.size(), symbols_, sections_, file_);
  const auto unwinds = [](const FunctionArtifact& function) {
    return Artifact::WithoutTables(function.bytes).listing.has_unwind_info;
  };
  if (module_.assembly.empty() && std::ranges::none_of(functions, unwinds)) {
    out_.emitCFISections(/*EH=*/false, /*Debug=*/true, /*SFrame=*/false);
  }
}

void FunctionWriter::Write(const FunctionArtifact& function) {
  function_ = &function;
  artifact_.Deserialize(function.bytes);
  NameLocalThings();
  const Listing& listing = artifact_.listing;

  out_.switchSection(sections_.ForDefinition(self()));
  const uint32_t align_log2 = std::max<uint32_t>(self().align_log2, listing.align_log2);
  if (align_log2 != 0) out_.emitCodeAlignment(AlignOf(align_log2), target_.subtarget.get());
  if (!listing.prefix.empty()) {
    // The entry stays aligned, as the code was laid out for.
    out_.emitZeros(llvm::offsetToAlignment(listing.prefix.size(), AlignOf(align_log2)));
    out_.emitBinaryData(listing.prefix);
  }
  symbols_.DefineHere(function.symbol);
  out_.emitLabel(begin_);
  DefineUnplacedBlockAddresses();
  if (debug_) debug_->BeginFunction(begin_, artifact_.is_encoded, listing.items.size());

  llvm::MCSymbol* exceptions = nullptr;
  if (DescribesFrame()) {
    out_.emitCFIStartProc(/*IsSimple=*/false);
    if (NeedsPersonality()) {
      exceptions = symbols_.NewLabel("exception" + llvm::Twine(number_));
      out_.emitCFIPersonality(PersonalityPointer(ModuleSymbolOf(artifact_.personality)),
                              kIndirectEncoding);
      out_.emitCFILsda(exceptions, kRelativeEncoding);
    }
  }
  WriteBody();
  if (DescribesFrame()) out_.emitCFIEndProc();

  if (!listing.jump_tables.empty()) WriteJumpTables();
  if (exceptions != nullptr) WriteExceptions(exceptions);
  out_.addBlankLine();
  ++number_;
}

void FunctionWriter::NameLocalThings() {
  const Listing& listing = artifact_.listing;
  begin_ = symbols_.NewLabel("func_begin" + llvm::Twine(number_));
  labels_.assign(artifact_.is_encoded ? 0 : listing.num_labels, nullptr);

  constants_.clear();
  for (const PoolConstant& constant : listing.constants) {
    const auto [entry, is_new] = shared_constants_.try_emplace(TextOf(listing, constant.bytes));
    SharedConstant& shared = entry->second;
    if (is_new) {
      shared.label = symbols_.NewLabel("CPI" + llvm::Twine(constant_order_.size()));
      constant_order_.push_back(&*entry);
    }
    shared.align_log2 = std::max(shared.align_log2, constant.align_log2);
    constants_.push_back(shared.label);
  }

  jump_tables_.clear();
  for (size_t index = 0; index < listing.jump_tables.size(); ++index) {
    jump_tables_.push_back(
        symbols_.NewLabel("JTI" + llvm::Twine(number_) + "_" + llvm::Twine(index)));
  }

  runtime_symbols_.clear();
  for (const auto& [symbol, name] : artifact_.runtime_names) {
    runtime_symbols_.resize(symbol + 1);
    runtime_symbols_[symbol] = context_.getOrCreateSymbol(TextOf(listing, name));
  }
}

bool FunctionWriter::NeedsPersonality() const {
  if (artifact_.personality == kNone) return false;
  const std::string& name = module_.symbols[ModuleSymbolOf(artifact_.personality)].name;
  return !llvm::is_contained(kPassivePersonalities, name) ||
         std::ranges::any_of(artifact_.exceptions.ranges,
                             [](const UnwindRange& range) { return range.landing_pad != kNone; });
}

// The blocks that were found unreachable still have addresses.
void FunctionWriter::DefineUnplacedBlockAddresses() {
  const auto addresses = block_addresses_.find(function_->symbol);
  if (addresses == block_addresses_.end()) return;
  for (const DefinedSymbol& defined : artifact_.defined_symbols) {
    is_placed_[ModuleSymbolOf(defined.symbol)] = true;
  }
  for (const ListingItem& item : artifact_.listing.items) {
    if (item.kind == ItemKind::kDefineSymbol) is_placed_[ModuleSymbolOf(item.a)] = true;
  }
  for (const uint32_t address : addresses->second) {
    if (!is_placed_[address]) symbols_.DefineHere(address);
  }
}

void FunctionWriter::WriteBody() {
  if (artifact_.is_encoded) {
    WriteEncodedCode();
    symbols_.SetSize(function_->symbol, Distance(kNone, artifact_.code.size()));
    return;
  }
  file_.BeginCode();
  WriteListing();
  file_.EndCode();
  if (debug_) debug_->BeforeItem(artifact_.listing.items.size());
  labels_.push_back(symbols_.NewLabel("func_end" + llvm::Twine(number_)));
  out_.emitLabel(labels_.back());
  symbols_.SetSize(function_->symbol, Distance(kNone, labels_.size() - 1));
}

void FunctionWriter::WriteEncodedCode() {
  if (file_.is_text()) InternalError("an encoded function in assembly output");
  if (DescribesFrame() && !artifact_.frame_program.empty()) {
    out_.emitCFIEscape(artifact_.frame_program);
  }
  auto& object = static_cast<llvm::MCObjectStreamer&>(out_);
  object.appendContents(llvm::ArrayRef(artifact_.code.data(), artifact_.code.size()));
  llvm::MCFragment& fragment = *object.getCurrentFragment();
  const uint32_t start = fragment.getFixedSize() - artifact_.code.size();
  fixups_.clear();
  for (const CodeFixup& fixup : artifact_.fixups) {
    const llvm::MCExpr* value = Expression(fixup.target);
    object.visitUsedExpr(*value);
    fixups_.push_back(
        llvm::MCFixup::create(start + fixup.offset, value, fixup.kind, fixup.is_pc_relative != 0));
  }
  fragment.appendFixups(fixups_);
  for (const auto& [symbol, offset] : artifact_.defined_symbols) {
    object.emitLabelAtPos(symbols_.Get(ModuleSymbolOf(symbol)), {}, fragment, start + offset);
  }
}

void FunctionWriter::WriteListing() {
  const Listing& listing = artifact_.listing;
  for (const ListingItem& item : listing.items) {
    if (debug_) debug_->BeforeItem(&item - listing.items.data());
    switch (item.kind) {
      case ItemKind::kInstruction:
      case ItemKind::kBranch:
        FillInstruction(
            item, OperandsOf(listing, item),
            [&](const ListingOperand& operand) { return Expression(operand); }, instruction_);
        file_.WriteInstruction(instruction_);
        break;
      case ItemKind::kLabel:
        out_.emitLabel(Label(item.a));
        break;
      case ItemKind::kDefineSymbol:
        symbols_.DefineHere(ModuleSymbolOf(item.a));
        break;
      case ItemKind::kAlign:
        out_.emitCodeAlignment(AlignOf(item.a), target_.subtarget.get(), item.b);
        break;
      case ItemKind::kInlineAsm: {
        const auto syntax = static_cast<Syntax>(item.opcode);
        const auto expression_of = [&](const ListingOperand& operand) {
          return Expression(operand, /*avoid_keywords=*/syntax == Syntax::kSecond);
        };
        file_.WriteAsm(InlineAsmText(target_, listing, item, asm_serial_++, expression_of), syntax,
                       self().name);
        break;
      }
      default:
        if (DescribesFrame()) WriteFrameDirective(item, out_);
    }
  }
}

void FunctionWriter::WriteJumpTables() {
  const Listing& listing = artifact_.listing;
  const uint32_t entry_size = listing.relative_jump_tables ? 4 : module_.pointer_size;
  out_.switchSection(sections_.ForTableOf(self(), ".rodata"));
  out_.emitValueToAlignment(llvm::Align(entry_size));
  for (size_t index = 0; index < jump_tables_.size(); ++index) {
    out_.emitLabel(jump_tables_[index]);
    const llvm::MCExpr* table = SymbolExpression(jump_tables_[index], 0, 0, context_);
    for (const uint32_t label : Slice(listing.jump_table_labels, listing.jump_tables[index])) {
      const llvm::MCExpr* entry = Expression({.kind = OperandKind::kLabel, .index = label});
      if (listing.relative_jump_tables) {
        entry = llvm::MCBinaryExpr::createSub(entry, table, context_);
      }
      out_.emitValue(entry, entry_size);
    }
  }
}

void FunctionWriter::WriteExceptions(llvm::MCSymbol* label) {
  out_.switchSection(sections_.ForTableOf(self(), ".gcc_except_table"));
  out_.emitLabel(label);
  const auto pointer_to = [&](uint32_t type) {
    llvm::MCSymbol*& pointer = type_pointers_[ModuleSymbolOf(type)];
    if (pointer == nullptr)
      pointer = symbols_.NewLabel("type" + llvm::Twine(type_pointers_.size()));
    return pointer;
  };
  WriteExceptionTable(
      artifact_.exceptions, [&](uint32_t from, uint32_t to) { return Distance(from, to); },
      pointer_to, out_);
}

llvm::MCSymbol* FunctionWriter::PersonalityPointer(uint32_t symbol) {
  llvm::MCSymbol*& pointer = personality_pointers_[symbol];
  if (pointer == nullptr) {
    const ModuleSymbol& personality = module_.symbols[symbol];
    pointer = SharesPointer(personality) ? context_.getOrCreateSymbol("DW.ref." + personality.name)
                                         : symbols_.NewLabel("personality" + llvm::Twine(symbol));
  }
  return pointer;
}

void FunctionWriter::WriteSharedData() {
  for (const llvm::StringMapEntry<SharedConstant>* constant : constant_order_) {
    const auto& [label, align_log2] = constant->second;
    out_.switchSection(sections_.ForConstant(constant->getKeyLength(), align_log2));
    out_.emitValueToAlignment(AlignOf(align_log2));
    out_.emitLabel(label);
    out_.emitBinaryData(constant->getKey());
  }

  const SectionSpec relocated = {".data.rel.ro", elf::SHT_PROGBITS,
                                 elf::SHF_ALLOC | elf::SHF_WRITE};
  for (const auto& [symbol, label] : type_pointers_) WritePointer(symbol, label, relocated);
  for (const auto& [symbol, label] : personality_pointers_) {
    const Comdat comdat = {.name = label->getName().str()};
    SectionSpec section = relocated;
    if (SharesPointer(module_.symbols[symbol])) {
      section.name += "." + comdat.name;
      section.comdat = &comdat;
      out_.emitSymbolAttribute(label, llvm::MCSA_Hidden);
      out_.emitSymbolAttribute(label, llvm::MCSA_Weak);
      out_.emitSymbolAttribute(label, llvm::MCSA_ELF_TypeObject);
    } else {
      section.is_unique = true;  // lld tells personalities apart by symbol, not by offset.
    }
    WritePointer(symbol, label, section);
  }
  if (debug_) debug_->WriteSections();
}

void FunctionWriter::WritePointer(uint32_t symbol, llvm::MCSymbol* label,
                                  const SectionSpec& section) {
  out_.switchSection(sections_.Get(section));
  out_.emitValueToAlignment(llvm::Align(module_.pointer_size));
  out_.emitLabel(label);
  out_.emitSymbolValue(symbols_.Get(symbol), module_.pointer_size);
}

const llvm::MCExpr* FunctionWriter::Expression(const ListingOperand& operand, bool avoid_keywords) {
  const uint16_t specifier = target_.specifiers[operand.specifier];
  if (operand.kind == OperandKind::kLabel && artifact_.is_encoded) {
    return SymbolExpression(begin_, specifier, operand.index + operand.value, context_);
  }
  return SymbolExpression(SymbolFor(operand, avoid_keywords), specifier, operand.value, context_);
}

llvm::MCSymbol* FunctionWriter::SymbolFor(const ListingOperand& operand, bool avoid_keywords) {
  if (operand.kind == OperandKind::kLabel) return Label(operand.index);
  if (operand.kind == OperandKind::kConstant) return constants_[operand.index];
  if (operand.kind == OperandKind::kJumpTable) return jump_tables_[operand.index];
  if (operand.index < runtime_symbols_.size() && runtime_symbols_[operand.index] != nullptr) {
    return runtime_symbols_[operand.index];
  }
  const uint32_t index = ModuleSymbolOf(operand.index);
  llvm::MCSymbol* symbol = symbols_.Get(index);
  if (operand.specifier == 0 && symbols_.Direct(index) != symbol) return symbols_.Direct(index);
  if (symbols_.NeedsSynonym(index) || (avoid_keywords && target_.IsKeyword(symbol->getName()))) {
    return symbols_.Synonym(index);
  }
  return symbol;
}

llvm::MCSymbol* FunctionWriter::Label(uint32_t label) {
  llvm::MCSymbol*& symbol = labels_[label];
  if (symbol == nullptr) {
    symbol = symbols_.NewLabel("BB" + llvm::Twine(number_) + "_" + llvm::Twine(label));
  }
  return symbol;
}

const llvm::MCExpr* FunctionWriter::Distance(uint32_t from, uint32_t to) {
  if (artifact_.is_encoded) {
    return llvm::MCConstantExpr::create(to - (from == kNone ? 0 : from), context_);
  }
  return llvm::MCBinaryExpr::createSub(
      SymbolExpression(Label(to), 0, 0, context_),
      SymbolExpression(from == kNone ? begin_ : Label(from), 0, 0, context_), context_);
}

uint32_t FunctionWriter::ModuleSymbolOf(uint32_t local) const {
  const std::vector<uint32_t>& symbols = function_->side_table.symbols;
  if (local >= symbols.size() || symbols[local] >= module_.symbols.size()) {
    InternalError("an artifact names a symbol that its side table lacks");
  }
  return symbols[local];
}

}  // namespace dagd
