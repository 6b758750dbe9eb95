#include "dagcore/dwarf/module_debug_info.h"

#include <algorithm>
#include <string>

#include "dagcore/dwarf/function_entries.h"
#include "dagcore/dwarf/phi_binder.h"
#include "dagcore/dwarf/source_collector.h"
#include "dagcore/support/error.h"
#include "llvm/IR/Module.h"

namespace dagd {
namespace {

namespace dw = llvm::dwarf;
using dwarf::FunctionSources;
using dwarf::Unit;

constexpr uint32_t kDefaultVersion = 4;

uint32_t VersionOf(const llvm::Module& module) {
  return module.getDwarfVersion() != 0 ? module.getDwarfVersion() : kDefaultVersion;
}

void RefuseOptions(const llvm::Module& module) {
  const uint32_t version = VersionOf(module);
  if (module.getCodeViewFlag() != 0) Unsupported("CodeView debug info (-gcodeview)");
  if (module.isDwarf64()) Unsupported("64-bit DWARF (-gdwarf64)");
  if (version != 4 && version != 5) {
    const std::string number = std::to_string(version);
    Unsupported("DWARF version " + number + " (-gdwarf-" + number + ")");
  }
  for (const llvm::DICompileUnit* unit : module.debug_compile_units()) {
    if (!unit->getSplitDebugFilename().empty()) Unsupported("split DWARF (-gsplit-dwarf)");
    if (unit->getDWOId() != 0) Unsupported("debug info in module files (-gmodules)");
    if (!unit->getMacros().empty()) Unsupported("macros in debug info (-fdebug-macro)");
    const auto names = unit->getNameTableKind();
    if (names == llvm::DICompileUnit::DebugNameTableKind::GNU) {
      Unsupported("GNU name tables in debug info (-ggnu-pubnames)");
    }
  }
}

uint32_t LanguageOf(const llvm::DICompileUnit& unit) {
  const llvm::DISourceLanguageName language = unit.getSourceLanguage();
  if (!language.hasVersionedName()) return language.getName();
  const auto code =
      dw::toDW_LANG(static_cast<dw::SourceLanguageName>(language.getName()), language.getVersion());
  if (!code) Unsupported("debug info for this source language");
  return *code;
}

// One run of ModuleDebugInfo::Write().
class DwarfWriter {
 public:
  DwarfWriter(const ModuleReader& reader, DebugStyle style,
              std::span<const NotedFunction> functions, std::span<const FunctionSources> sources)
      : reader_(reader), functions_(functions), sources_(sources) {
    output_.version = VersionOf(reader.module());
    for (const llvm::DICompileUnit* unit : reader.module().debug_compile_units()) {
      units_.push_back({unit, dwarf::LineTable(*unit, output_.version, style), {}});
    }
    // An assembler makes one line table, and each unit needs its own.
    if (style == DebugStyle::kDirectivesOnly ||
        (style == DebugStyle::kAssembly && units_.size() == 1)) {
      output_.line_directives.resize(functions.size());
    }
  }

  DebugOutput WriteDirectives() && {
    ForEachFunction([&](dwarf::CodeUnit code, const FunctionSources& /*sources*/) {
      output_.line_directives[code.index] = units_[0].lines.DirectivesFor(layout_.rows());
    });
    output_.file_directives = units_[0].lines.FileDirectives();
    return std::move(output_);
  }

  DebugOutput WriteSections(bool whole_module) && {
    dwarf::DieTree tree(output_);
    dwarf::Declarations declarations(reader_, whole_module, units_, tree);
    llvm::DenseMap<const llvm::GlobalValue*, const llvm::DISubprogram*> written;
    for (const NotedFunction& function : functions_) {
      const FunctionSources& sources = sources_[function.index];
      written[reader_.symbols()[reader_.definitions()[function.index]].value] = sources.subprogram;
      for (const dwarf::SourceScope& scope : sources.scopes) {
        const auto* subprogram = llvm::dyn_cast<llvm::DISubprogram>(scope.node);
        if (subprogram != nullptr && scope.inlined_at != nullptr)
          declarations.MarkInlined(*subprogram);
      }
    }
    for (dwarf::DieId unit = 0; unit < units_.size() && whole_module; ++unit) {
      declarations.AddListed(unit);
    }

    const auto subprogram_of = [&](const llvm::Function& callee) -> const llvm::DISubprogram* {
      return callee.isDeclaration() ? callee.getSubprogram() : written.lookup(&callee);
    };
    dwarf::FunctionEntries entries(declarations, tree, subprogram_of);
    ForEachFunction([&](dwarf::CodeUnit code, const FunctionSources& sources) {
      Unit& unit = units_[declarations.UnitOf(*sources.subprogram)];
      unit.functions.emplace_back(code, notes_.end);
      if (output_.line_directives.empty()) {
        unit.lines.AddFunction(code, layout_.rows(), notes_.end);
      } else {
        output_.line_directives[code.index] = unit.lines.DirectivesFor(layout_.rows());
      }
      entries.Write(code, sources, notes_, layout_);
    });
    declarations.FillRemaining();
    for (dwarf::DieId unit = 0; unit < units_.size(); ++unit) WriteUnit(unit, tree);
    tree.Finish();
    return std::move(output_);
  }

 private:
  template <typename Visit>
  void ForEachFunction(Visit visit) {
    for (uint32_t index = 0; index < functions_.size(); ++index) {
      const FunctionSources& sources = sources_[functions_[index].index];
      if (sources.subprogram == nullptr) continue;
      notes_.Deserialize(functions_[index].notes);
      if (notes_.end == 0) continue;
      layout_.Compute(sources, notes_);
      visit(dwarf::CodeUnit{index, notes_.is_encoded}, sources);
    }
  }

  void WriteUnit(dwarf::DieId die, dwarf::DieTree& tree) {
    const Unit& unit = units_[die];
    const llvm::DICompileUnit& node = *unit.node;
    DebugBytes& lines = output_[DebugSection::kLines];
    tree.Open(die);
    tree.AddTableBases();
    tree.AddString(dw::DW_AT_producer, node.getRawProducer());
    tree.AddNumber(dw::DW_AT_language, LanguageOf(node));
    tree.AddString(dw::DW_AT_name, node.getFile()->getRawFilename());
    tree.AddString(dw::DW_AT_comp_dir, node.getFile()->getRawDirectory());
    tree.AddString(dw::DW_AT_APPLE_flags, node.getRawFlags());
    tree.AddSectionOffset(dw::DW_AT_stmt_list, DebugSection::kLines, lines.bytes.size());
    tree.AddFunctionRanges(unit.functions);
    // GNU as makes no table without a `.loc`.
    if (unit.functions.empty()) output_.line_directives.resize(0);
    if (output_.line_directives.empty()) {
      unit.lines.Write(lines);
    } else {
      output_.file_directives = unit.lines.FileDirectives();
    }
  }

  const ModuleReader& reader_;
  std::span<const NotedFunction> functions_;
  std::span<const FunctionSources> sources_;
  DebugOutput output_;
  std::vector<Unit> units_;
  CodeNotes notes_;
  dwarf::CodeSources layout_;
};

}  // namespace

struct ModuleDebugInfo::State {
  const ModuleReader& reader;
  DebugStyle style;
  std::vector<FunctionSources> sources;
  std::vector<bool> is_described;
  dwarf::SourceCollector collector;
  dwarf::PhiBinder phi_binder;
};

ModuleDebugInfo::ModuleDebugInfo(const ModuleReader& reader, DebugStyle style)
    : state_(std::make_unique<State>(reader, style)) {
  state_->sources.resize(reader.definitions().size());
  state_->is_described.resize(reader.definitions().size());
}

ModuleDebugInfo::~ModuleDebugInfo() = default;

void ModuleDebugInfo::Describe(uint32_t index, const llvm::Function& source,
                               const FunctionBuilder& builder, Function& function) {
  FunctionSources sources;
  if (const llvm::MDNode* node = source.getMetadata(llvm::LLVMContext::MD_dbg)) {
    const auto& subprogram = dwarf::Require<llvm::DISubprogram>(node, "a function's subprogram");
    if (!subprogram.isDefinition()) dwarf::InvalidDebugInfo("a function's subprogram");
    if (const llvm::DICompileUnit* unit = dwarf::UnitOf(subprogram)) {
      const bool is_full = state_->style != DebugStyle::kDirectivesOnly &&
                           unit->getEmissionKind() == llvm::DICompileUnit::FullDebug;
      state_->collector.Collect(subprogram, builder, is_full, function, sources);
      state_->phi_binder.Run(function, sources);
      uint32_t& request = function.header.has_debug_info = kNoteLines;
      if (is_full && subprogram.areAllCallsDescribed()) request |= kNoteCalls;
      if (is_full && VersionOf(state_->reader.module()) < 5) request |= kNoteForDwarf4;
    }
  }
  state_->sources[index] = std::move(sources);
  state_->is_described[index] = true;
}

bool ModuleDebugInfo::is_described(uint32_t index) const { return state_->is_described[index]; }

bool ModuleDebugInfo::has_notes(uint32_t index) const {
  return state_->sources[index].subprogram != nullptr;
}

std::pair<std::string_view, uint32_t> ModuleDebugInfo::PlaceOf(uint32_t index) const {
  const llvm::DISubprogram* subprogram = state_->sources[index].subprogram;
  if (subprogram == nullptr || !llvm::isa_and_nonnull<llvm::DIFile>(subprogram->getRawFile())) {
    return {};
  }
  return {subprogram->getFilename(), subprogram->getLine()};
}

DebugOutput ModuleDebugInfo::Write(std::span<const NotedFunction> functions,
                                   bool whole_module) const {
  const bool has_sections = state_->style != DebugStyle::kDirectivesOnly;
  if (has_sections) RefuseOptions(state_->reader.module());
  DwarfWriter writer(state_->reader, state_->style, functions, state_->sources);
  return has_sections ? std::move(writer).WriteSections(whole_module)
                      : std::move(writer).WriteDirectives();
}

}  // namespace dagd
