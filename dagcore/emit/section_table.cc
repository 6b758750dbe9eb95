#include "dagcore/emit/section_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "dagcore/support/error.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCSectionELF.h"

namespace dagd {
namespace {

namespace elf = llvm::ELF;

constexpr uint32_t kWritable = elf::SHF_ALLOC | elf::SHF_WRITE;
constexpr uint32_t kThreadLocal = kWritable | elf::SHF_TLS;
// Above any that asm is likely to state.
constexpr uint32_t kFirstUniqueId = 1000000;

struct SpecialName {
  std::string_view prefix;
  uint32_t type;
  uint32_t flags;
};

// What assemblers and linkers expect of a section with this name, or with more after a dot.
constexpr std::array<SpecialName, 13> kSpecialNames = {{
    {".bss", elf::SHT_NOBITS, kWritable},
    {".sbss", elf::SHT_NOBITS, kWritable},
    {".lbss", elf::SHT_NOBITS, kWritable},
    {".gnu.linkonce.b", elf::SHT_NOBITS, kWritable},
    {".tbss", elf::SHT_NOBITS, kThreadLocal},
    {".tdata", elf::SHT_PROGBITS, kThreadLocal},
    {".data", elf::SHT_PROGBITS, kWritable},
    {".text", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR},
    {".init_array", elf::SHT_INIT_ARRAY, kWritable},
    {".fini_array", elf::SHT_FINI_ARRAY, kWritable},
    {".preinit_array", elf::SHT_PREINIT_ARRAY, kWritable},
    {".note", elf::SHT_NOTE, 0},
    {".llvm.offloading", elf::SHT_LLVM_OFFLOADING, 0},
}};

void ApplyExplicitName(const ModuleSymbol& symbol, SectionSpec& spec) {
  const std::string& name = symbol.section;
  spec.name = name;
  spec.type = elf::SHT_PROGBITS;
  for (const auto& [prefix, type, flags] : kSpecialNames) {
    if (name.starts_with(prefix) && (name.size() == prefix.size() || name[prefix.size()] == '.')) {
      spec.type = type;
      spec.flags |= flags;
    }
  }
  if (spec.type == elf::SHT_NOBITS && (symbol.is_code || !symbol.initializer.is_zero())) {
    Fail(ErrorKind::kInvalid,
         "'" + symbol.name + "' is not all zeros, which its section '" + name + "' requires");
  }
}

std::optional<SectionSpec> MergeableConstants(uint64_t size, uint32_t align_log2) {
  if (size < 4 || size > 64 || !std::has_single_bit(size) || uint64_t{1} << align_log2 > size) {
    return std::nullopt;
  }
  return SectionSpec{.name = ".rodata.cst" + std::to_string(size),
                     .flags = elf::SHF_ALLOC | elf::SHF_MERGE,
                     .entry_size = static_cast<uint32_t>(size)};
}

std::optional<SectionSpec> MergeableSpec(const ModuleSymbol& variable) {
  if (!variable.is_constant || !variable.unnamed_addr || !IsLocal(variable) ||
      variable.tls_model != TlsModel::kNone || !variable.initializer.relocations.empty()) {
    return std::nullopt;
  }
  const uint32_t element_size = variable.initializer.string_element_size;
  const uint64_t alignment = uint64_t{1} << variable.align_log2;
  if (element_size == 0 || alignment < element_size) {
    return MergeableConstants(variable.size, variable.align_log2);
  }
  return SectionSpec{
      .name = ".rodata.str" + std::to_string(element_size) + "." + std::to_string(alignment),
      .flags = elf::SHF_ALLOC | elf::SHF_MERGE | elf::SHF_STRINGS,
      .entry_size = element_size};
}

void NameAfter(const ModuleSymbol& symbol, const Options& options, SectionSpec& spec) {
  if (options.plain_section_names || !IsPlainName(symbol.name)) {
    spec.is_unique = true;
    return;
  }
  if (!spec.name.ends_with('.')) spec.name += '.';
  if (symbol.linkage == Linkage::kPrivate) spec.name += ".L";
  spec.name += symbol.name;
}

bool StandsAlone(const ModuleSymbol& symbol) {
  return symbol.comdat != kNone || symbol.retained || symbol.associated != kNone;
}

}  // namespace

SectionTable::SectionTable(const FlatModule& module, const Options& options, SymbolTable& symbols,
                           OutputFile& file)
    : module_(module),
      options_(options),
      symbols_(symbols),
      context_(file.context()),
      is_text_(file.is_text()),
      text_(context_.getObjectFileInfo()->getTextSection()) {}

llvm::MCSection* SectionTable::Get(const SectionSpec& spec) {
  const std::string_view group = spec.comdat != nullptr ? spec.comdat->name : std::string_view();
  if (is_text_) {
    RequireQuotable("section", spec.name);
    RequireQuotable("comdat", group);
  }
  const uint32_t flags = spec.flags | (spec.comdat != nullptr ? uint32_t{elf::SHF_GROUP} : 0) |
                         (spec.linked_to != nullptr ? uint32_t{elf::SHF_LINK_ORDER} : 0);
  const auto with_id = [&](unsigned id) {
    return context_.getELFSection(spec.name, spec.type, flags, spec.entry_size, group,
                                  spec.comdat != nullptr && spec.comdat->deduplicate, id,
                                  static_cast<const llvm::MCSymbolELF*>(spec.linked_to));
  };
  if (spec.is_unique) return with_id(kFirstUniqueId + next_unique_id_++);
  llvm::MCSectionELF* section = with_id(llvm::MCSection::NonUniqueID);
  if (section->getType() == spec.type && section->getFlags() == flags &&
      section->getEntrySize() == spec.entry_size) {
    return section;
  }
  uint32_t& id = variants_[{section, spec.type, flags, spec.entry_size}];
  if (id == 0) id = kFirstUniqueId + next_unique_id_++;
  return with_id(id);
}

const Comdat* SectionTable::ComdatOf(const ModuleSymbol& symbol) const {
  return symbol.comdat == kNone ? nullptr : &module_.comdats[symbol.comdat];
}

SectionSpec SectionTable::VariableSpec(const ModuleSymbol& variable) const {
  const Initializer& initializer = variable.initializer;
  const bool takes_no_room = initializer.is_zero() && !options_.zeros_in_data;
  if (variable.tls_model != TlsModel::kNone) {
    return takes_no_room ? SectionSpec{".tbss", elf::SHT_NOBITS, kThreadLocal}
                         : SectionSpec{".tdata", elf::SHT_PROGBITS, kThreadLocal};
  }
  if (!variable.is_constant) {
    return takes_no_room ? SectionSpec{".bss", elf::SHT_NOBITS, kWritable}
                         : SectionSpec{".data", elf::SHT_PROGBITS, kWritable};
  }
  const bool is_relocated_at_load =
      options_.relocation_model == RelocationModel::kPic &&
      std::ranges::any_of(initializer.relocations, [&](const DataRelocation& relocation) {
        return relocation.base == kNone ||
               !(relocation.through_stub || module_.symbols[relocation.symbol].dso_local);
      });
  return is_relocated_at_load ? SectionSpec{".data.rel.ro", elf::SHT_PROGBITS, kWritable}
                              : SectionSpec{".rodata"};
}

SectionSpec SectionTable::SpecFor(const ModuleSymbol& symbol) const {
  SectionSpec spec =
      symbol.is_code ? SectionSpec{.name = ".text", .flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR}
                     : VariableSpec(symbol);
  if (!symbol.section.empty()) {
    ApplyExplicitName(symbol, spec);
    spec.is_unique = symbol.associated != kNone;
    return spec;
  }
  if (!symbol.is_code && !StandsAlone(symbol)) {
    if (std::optional<SectionSpec> mergeable = MergeableSpec(symbol)) return *mergeable;
  }
  if (!symbol.section_prefix.empty()) spec.name += "." + symbol.section_prefix + ".";
  if (StandsAlone(symbol) ||
      (symbol.is_code ? options_.function_sections : options_.data_sections)) {
    NameAfter(symbol, options_, spec);
  }
  return spec;
}

llvm::MCSection* SectionTable::ForDefinition(const ModuleSymbol& symbol) {
  SectionSpec spec = SpecFor(symbol);
  if (spec.name == ".text" && !spec.is_unique && !StandsAlone(symbol) && symbol.is_code) {
    return text_;
  }
  spec.comdat = ComdatOf(symbol);
  if (symbol.retained) spec.flags |= elf::SHF_GNU_RETAIN;
  if (symbol.excluded) spec.flags = elf::SHF_EXCLUDE;
  if (symbol.associated != kNone && symbols_.is_defined_here(symbol.associated)) {
    spec.linked_to = symbols_.Get(symbol.associated);
  }
  return Get(spec);
}

llvm::MCSection* SectionTable::ForTableOf(const ModuleSymbol& function, std::string_view name) {
  SectionSpec spec = {.name = std::string(name), .comdat = ComdatOf(function)};
  if (spec.comdat != nullptr || options_.function_sections) NameAfter(function, options_, spec);
  return Get(spec);
}

llvm::MCSection* SectionTable::ForConstant(uint64_t size, uint32_t align_log2) {
  return Get(MergeableConstants(size, align_log2).value_or(SectionSpec{".rodata"}));
}

}  // namespace dagd
