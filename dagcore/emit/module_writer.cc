#include "dagcore/emit/module_writer.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "dagcore/emit/function_writer.h"
#include "dagcore/emit/output_file.h"
#include "dagcore/emit/section_table.h"
#include "dagcore/emit/symbol_table.h"
#include "dagcore/support/error.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace dagd {
namespace {

namespace elf = llvm::ELF;

// What goes into the file.
struct Contents {
  const FlatModule& module;
  std::span<const FunctionArtifact> functions;
  bool whole_module = true;
  bool has_asm = false;  // Inline asm may use what module asm defines, so both or neither.

  std::vector<bool> DefinedSymbols() const {
    std::vector<bool> defined(module.symbols.size());
    for (const FunctionArtifact& function : functions) defined[function.symbol] = true;
    for (size_t index = 0; index < defined.size(); ++index) {
      const ModuleSymbol& symbol = module.symbols[index];
      if (symbol.kind == GlobalKind::kBlockAddress) {
        defined[index] = defined[symbol.target];
      } else if (symbol.kind != GlobalKind::kFunction) {
        defined[index] = whole_module && symbol.is_defined;
      }
    }
    return defined;
  }
};

class ModuleWriter {
 public:
  ModuleWriter(const McTarget& target, const Options& options, const Contents& contents,
               OutputFile& file)
      : target_(target),
        options_(options),
        contents_(contents),
        module_(contents.module),
        file_(file),
        context_(file.context()),
        out_(file.streamer()),
        symbols_(module_, contents.DefinedSymbols(),
                 options.relocation_model == RelocationModel::kPic,
                 /*needs_names=*/file.is_text() || contents.has_asm, file),
        sections_(module_, options, symbols_, file) {}

  std::string Write() {
    WriteStart();
    WriteFunctions();
    if (contents_.whole_module) {
      WriteDefinitions();
      WriteStructors(module_.constructors, ".init_array", elf::SHT_INIT_ARRAY, ".ctors");
      WriteStructors(module_.destructors, ".fini_array", elf::SHT_FINI_ARRAY, ".dtors");
    }
    symbols_.DeclareImports();
    WriteNotes();
    if (options_.address_significance) symbols_.ListSignificantAddresses();
    std::string bytes = file_.Finish();
    symbols_.RestoreNewlines(bytes);
    return bytes;
  }

 private:
  void WriteStart() {
    llvm::MCSection* text = context_.getObjectFileInfo()->getTextSection();
    out_.switchSection(text);
    if (!module_.source_file_name.empty()) {
      out_.emitFileDirective(llvm::sys::path::filename(module_.source_file_name));
    }
    if (contents_.has_asm && !module_.assembly.empty()) {
      const bool is_intel = options_.asm_syntax == AsmSyntax::kIntel;
      file_.WriteAsm(module_.assembly, is_intel ? Syntax::kSecond : Syntax::kFirst, "");
      // In text, MC has not seen which section the asm ended in.
      if (file_.is_text()) out_.emitRawText("\t.text");
    }
  }

  void WriteFunctions() {
    FunctionWriter writer(target_, module_, symbols_, sections_, file_);
    if (module_.debug != nullptr) writer.BeginDebugInfo(contents_.functions);
    for (const FunctionArtifact& function : contents_.functions) {
      try {
        writer.Write(function);
      } catch (CompileError& error) {
        if (error.function.empty()) error.function = module_.symbols[function.symbol].name;
        throw;
      }
    }
    writer.WriteSharedData();
  }

  void WriteDefinitions() {
    // A section can be tied only to a symbol that is already defined.
    for (const bool is_tied : {false, true}) {
      for (uint32_t index = 0; index < module_.symbols.size(); ++index) {
        const ModuleSymbol& symbol = module_.symbols[index];
        if (!symbol.is_defined || (symbol.associated != kNone) != is_tied) continue;
        if (symbol.kind == GlobalKind::kVariable) WriteVariable(index);
        if (symbol.kind == GlobalKind::kAlias || symbol.kind == GlobalKind::kIfunc) {
          WriteAlias(index);
        }
      }
    }
  }

  void WriteVariable(uint32_t index) {
    const ModuleSymbol& variable = module_.symbols[index];
    const llvm::Align alignment(uint64_t{1} << variable.align_log2);
    if (variable.linkage == Linkage::kCommon) {
      symbols_.Declare(index);
      out_.emitCommonSymbol(symbols_.Get(index), std::max<uint64_t>(variable.size, 1), alignment);
      return;
    }
    out_.switchSection(sections_.ForDefinition(variable));
    if (alignment > 1) out_.emitValueToAlignment(alignment);
    symbols_.DefineHere(index);
    WriteInitializer(index);
    symbols_.SetSize(index, Constant(variable.size));
  }

  void WriteInitializer(uint32_t index) {
    const ModuleSymbol& variable = module_.symbols[index];
    const std::vector<DataRelocation>& relocations = variable.initializer.relocations;
    auto relocation = relocations.begin();
    uint64_t written = 0;
    for (const DataChunk& chunk : variable.initializer.chunks) {
      out_.emitZeros(chunk.offset - written);
      written = chunk.offset;
      const uint64_t end = chunk.offset + chunk.bytes.size();
      const auto write_up_to = [&](uint64_t offset) {
        WriteBytes(
            llvm::StringRef(chunk.bytes).slice(written - chunk.offset, offset - chunk.offset));
        written = offset;
      };
      for (; relocation != relocations.end() && relocation->offset < end; ++relocation) {
        write_up_to(relocation->offset);
        out_.emitValue(ValueOf(*relocation, index), relocation->size);
        written += relocation->size;
      }
      write_up_to(end);
    }
    out_.emitZeros(variable.size - written);
  }

  void WriteBytes(llvm::StringRef bytes) {
    constexpr size_t kBytesPerLine = 256;
    const size_t step = file_.is_text() ? kBytesPerLine : bytes.size();
    for (size_t at = 0; at < bytes.size(); at += step) out_.emitBytes(bytes.substr(at, step));
  }

  const llvm::MCExpr* ValueOf(const DataRelocation& relocation, uint32_t holder) {
    if (relocation.base == kNone) {
      return SymbolExpression(symbols_.Get(relocation.symbol), 0, relocation.addend, context_);
    }
    const bool needs_stub =
        relocation.through_stub && !module_.symbols[relocation.symbol].dso_local;
    const uint16_t specifier = needs_stub ? target_.specifiers[target_.stub_specifier] : 0;
    const llvm::MCSymbol* symbol = symbols_.Direct(relocation.symbol);
    // A stub counts from the field itself, and GNU as lets nothing be subtracted from it.
    if (needs_stub && relocation.base == holder && relocation.size == sizeof(int32_t)) {
      const int64_t addend = relocation.addend + static_cast<int64_t>(relocation.offset);
      return SymbolExpression(symbol, specifier, addend, context_);
    }
    return llvm::MCBinaryExpr::createSub(
        SymbolExpression(symbol, specifier, relocation.addend, context_),
        SymbolExpression(symbols_.Direct(relocation.base), 0, 0, context_), context_);
  }

  void WriteAlias(uint32_t index) {
    const ModuleSymbol& alias = module_.symbols[index];
    symbols_.DefineAs(
        index, SymbolExpression(symbols_.Get(alias.target), 0, alias.target_offset, context_));
    // Otherwise the assembler copies the target's size.
    if (alias.target_offset != 0 || module_.symbols[alias.target].linkage == Linkage::kPrivate) {
      symbols_.SetSize(index, Constant(alias.size));
    }
  }

  // The linker sorts these sections by the priority in their names. The older kind runs backwards.
  void WriteStructors(std::vector<Structor> structors, std::string_view name, uint32_t type,
                      std::string_view older_name) {
    const bool is_older = options_.ctors_sections;
    if (is_older) std::ranges::reverse(structors);
    for (const Structor& structor : structors) {
      SectionSpec section = {std::string(is_older ? older_name : name),
                             is_older ? elf::SHT_PROGBITS : type, elf::SHF_ALLOC | elf::SHF_WRITE};
      if (const uint32_t from_last = Structor::kDefaultPriority - structor.priority) {
        section.name += llvm::formatv(".{0:D5}", is_older ? from_last : structor.priority);
      }
      if (structor.key != kNone) {
        if (!symbols_.is_defined_here(structor.key)) continue;
        section.comdat = sections_.ComdatOf(module_.symbols[structor.key]);
      }
      out_.switchSection(sections_.Get(section));
      out_.emitValueToAlignment(llvm::Align(module_.pointer_size));
      out_.emitSymbolValue(symbols_.Get(structor.function), module_.pointer_size);
    }
  }

  void WriteNotes() {
    constexpr uint32_t kStrings = elf::SHF_MERGE | elf::SHF_STRINGS;
    for (const std::string& ident : module_.idents) out_.emitIdent(ident);
    WriteStrings({".GCC.command.line", elf::SHT_PROGBITS, kStrings, 1}, module_.command_lines);
    WriteStrings({".deplibs", elf::SHT_LLVM_DEPENDENT_LIBRARIES, kStrings, 1},
                 module_.dependent_libraries);
    WriteStrings({".linker-options", elf::SHT_LLVM_LINKER_OPTIONS, elf::SHF_EXCLUDE},
                 module_.linker_options);
    target_.WriteNotes(module_, out_);
    const uint32_t stack_flags = module_.needs_executable_stack ? uint32_t{elf::SHF_EXECINSTR} : 0;
    out_.switchSection(sections_.Get({".note.GNU-stack", elf::SHT_PROGBITS, stack_flags}));
  }

  void WriteStrings(const SectionSpec& section, std::span<const std::string> strings) {
    if (strings.empty()) return;
    // GNU as knows LLVM's own section types only by number.
    if (file_.is_text() && section.type != elf::SHT_PROGBITS) {
      out_.emitRawText(llvm::formatv("\t.section\t\"{0}\",\"{1}\",@{2:x}{3}", section.name,
                                     section.entry_size != 0 ? "MS" : "e", section.type,
                                     section.entry_size != 0 ? ",1" : ""));
    } else {
      out_.switchSection(sections_.Get(section));
    }
    for (const std::string& text : strings) out_.emitBytes({text.c_str(), text.size() + 1});
  }

  const llvm::MCExpr* Constant(uint64_t value) {
    return llvm::MCConstantExpr::create(static_cast<int64_t>(value), context_);
  }

  const McTarget& target_;
  const Options& options_;
  const Contents& contents_;
  const FlatModule& module_;
  OutputFile& file_;
  llvm::MCContext& context_;
  llvm::MCStreamer& out_;
  SymbolTable symbols_;
  SectionTable sections_;
};

}  // namespace

std::string WriteModule(const McTarget& target, const Options& options, Syntax syntax,
                        const FlatModule& module, std::span<const FunctionArtifact> functions,
                        bool whole_module, std::vector<Warning>* warnings) {
  const bool has_asm = (whole_module && !module.assembly.empty()) ||
                       std::ranges::any_of(functions, [](const FunctionArtifact& function) {
                         return Artifact::WithoutTables(function.bytes).has_inline_asm;
                       });
  const Contents contents = {module, functions, whole_module, has_asm};
  const auto write = [&](const std::unique_ptr<OutputFile>& file) {
    std::string bytes = ModuleWriter(target, options, contents, *file).Write();
    if (warnings != nullptr) std::ranges::move(file->TakeWarnings(), std::back_inserter(*warnings));
    return bytes;
  };
  if (options.file_type == FileType::kObject) {
    return write(OutputFile::MakeObject(target, options));
  }
  // Assembly holds the asm as its author wrote it, so an object has to show that it is sound.
  if (has_asm) write(OutputFile::MakeObject(target));
  return write(OutputFile::MakeAssembly(target, syntax));
}

}  // namespace dagd
