#include "dagcore/build/export_globals.h"

#include <algorithm>
#include <string>

#include "dagcore/build/export_initializer.h"
#include "dagcore/support/error.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

namespace dagd {
namespace {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

// A leading \01 asks that the name be used as it stands, which on ELF every name is.
std::string WithoutEscape(llvm::StringRef name) {
  return llvm::GlobalValue::dropLLVMManglingEscape(name).str();
}

Linkage LinkageOf(const llvm::GlobalValue& value) {
  if (value.hasPrivateLinkage()) return Linkage::kPrivate;
  if (value.hasInternalLinkage()) return Linkage::kInternal;
  // ELF has no common thread-local symbols.
  if (value.hasCommonLinkage() && !value.isThreadLocal()) return Linkage::kCommon;
  return value.isWeakForLinker() ? Linkage::kWeak : Linkage::kExternal;
}

Visibility VisibilityOf(const llvm::GlobalValue& value) {
  if (value.hasHiddenVisibility()) return Visibility::kHidden;
  return value.hasProtectedVisibility() ? Visibility::kProtected : Visibility::kDefault;
}

TlsModel TlsModelOf(const llvm::GlobalValue& value) {
  static_assert(static_cast<int>(TlsModel::kGeneralDynamic) ==
                    llvm::GlobalValue::GeneralDynamicTLSModel &&
                static_cast<int>(TlsModel::kLocalExec) == llvm::GlobalValue::LocalExecTLSModel);
  return static_cast<TlsModel>(value.getThreadLocalMode());
}

bool IsForTheCompiler(const llvm::GlobalValue& value) {
  return value.getName().starts_with("llvm.") &&
         (llvm::isa<llvm::Function>(value) || value.hasAppendingLinkage() ||
          value.getSection() == "llvm.metadata");
}

// What `#pragma clang section` chose for a variable of this sort.
llvm::StringRef PragmaSection(const llvm::GlobalVariable& variable, const Initializer& value) {
  if (variable.isThreadLocal()) return {};
  const char* writable = value.is_zero() ? "bss-section" : "data-section";
  const bool is_relocated =
      !value.relocations.empty() && variable.getParent()->getPICLevel() != llvm::PICLevel::NotPIC;
  const char* read_only = is_relocated ? "relro-section" : "rodata-section";
  return variable.getAttribute(variable.isConstant() ? read_only : writable).getValueAsString();
}

class GlobalExporter {
 public:
  explicit GlobalExporter(const ModuleReader& reader)
      : reader_(reader), ir_(reader.module()), layout_(ir_.getDataLayout()), constants_(reader) {}

  FlatModule Export() {
    ExportFlags();
    flat_.symbols.resize(reader_.symbols().size());
    for (uint32_t index = 0; index < flat_.symbols.size(); ++index) {
      try {
        ExportSymbol(index);
      } catch (const CompileError& error) {
        throw CompileError(error.kind, "@" + flat_.symbols[index].name + ": " + error.what());
      }
    }
    for (const llvm::Constant* used : ElementsOf("llvm.used")) {
      if (const auto* value = dyn_cast<llvm::GlobalValue>(used->stripPointerCasts())) {
        const llvm::GlobalObject* object = value->getAliaseeObject();
        flat_.symbols[reader_.IndexOf(object != nullptr ? *object : *value)].retained = true;
      }
    }
    flat_.constructors = Structors("llvm.global_ctors");
    flat_.destructors = Structors("llvm.global_dtors");
    flat_.source_file_name = ir_.getSourceFileName();
    flat_.assembly = ir_.getModuleInlineAsm();
    flat_.idents = Strings("llvm.ident");
    flat_.command_lines = Strings("llvm.commandline");
    flat_.dependent_libraries = Strings("llvm.dependent-libraries");
    flat_.linker_options = Strings("llvm.linker.options");
    return std::move(flat_);
  }

 private:
  void ExportFlags() {
    if (ir_.getCodeModel().value_or(llvm::CodeModel::Small) != llvm::CodeModel::Small) {
      Unsupported("a code model other than small");
    }
    const auto is_set = [&](llvm::StringRef key) {
      const auto* flag =
          llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(ir_.getModuleFlag(key));
      return flag != nullptr && !flag->isZero();
    };
    flat_.pointer_size = layout_.getPointerSize();
    flat_.is_pie = is_set("PIE Level");
    flat_.protects_branches = is_set("cf-protection-branch");
    flat_.protects_returns = is_set("cf-protection-return");
    flat_.needs_executable_stack = ir_.getFunction("llvm.init.trampoline") != nullptr;
  }

  std::string UnusedName(std::string name) const {
    while (ir_.getNamedValue(name) != nullptr || ir_.getNamedValue("\1" + name) != nullptr) {
      name += '_';
    }
    return name;
  }

  void ExportSymbol(uint32_t index) {
    const auto& [value, block] = reader_.symbols()[index];
    ModuleSymbol& symbol = flat_.symbols[index];
    if (value == nullptr) {
      symbol.name =
          UnusedName("block" + std::to_string(block.function) + "_" + std::to_string(block.block));
      symbol.kind = GlobalKind::kBlockAddress;
      symbol.linkage = Linkage::kPrivate;
      symbol.is_defined = true;
      symbol.dso_local = true;
      symbol.target = block.function;
      return;
    }
    symbol.name = WithoutEscape(value->getName());
    if (symbol.name.empty()) symbol.name = UnusedName("__unnamed_" + std::to_string(++unnamed_));
    if (IsForTheCompiler(*value)) {
      symbol.kind = GlobalKind::kIgnored;
      return;
    }
    if (value->hasAppendingLinkage()) Unsupported("appending linkage");
    if (value->hasPartition()) Unsupported("a partition");
    if (value->isTagged()) Unsupported("memory tagging");
    symbol.linkage = LinkageOf(*value);
    symbol.visibility = VisibilityOf(*value);
    symbol.tls_model = TlsModelOf(*value);
    symbol.is_defined = !value->isDeclarationForLinker();
    symbol.is_code = value->getValueType()->isFunctionTy();
    symbol.dso_local = value->isDSOLocal();
    symbol.unnamed_addr = value->hasGlobalUnnamedAddr();
    symbol.address_matters = !value->hasAtLeastLocalUnnamedAddr();
    symbol.space = value->getAddressSpace();
    if (value->getValueType()->isSized()) {
      symbol.size = layout_.getTypeAllocSize(value->getValueType()).getKnownMinValue();
    }
    if (const llvm::Comdat* comdat = value->getComdat()) symbol.comdat = ComdatIndex(*comdat);

    if (const auto* function = dyn_cast<llvm::Function>(value)) {
      ExportFunction(*function, symbol);
    } else if (const auto* variable = dyn_cast<llvm::GlobalVariable>(value)) {
      ExportVariable(*variable, symbol);
    } else {
      ExportAlias(*value, symbol);
    }
  }

  // A function's metadata is part of its body, which this process may not have read.
  static void ExportFunction(const llvm::Function& function, ModuleSymbol& symbol) {
    symbol.kind = GlobalKind::kFunction;
    if (!symbol.is_defined) return;
    if (function.hasPrefixData()) Unsupported("prefix data");
    if (function.hasPrologueData()) Unsupported("prologue data");
    symbol.align_log2 = llvm::Log2(function.getAlign().valueOrOne());
    symbol.section = function.getSection();
    if (function.hasFnAttribute(llvm::Attribute::Hot)) symbol.section_prefix = "hot";
    if (function.hasFnAttribute(llvm::Attribute::Cold)) symbol.section_prefix = "unlikely";
  }

  void ExportVariable(const llvm::GlobalVariable& variable, ModuleSymbol& symbol) {
    if (variable.getCodeModel().value_or(llvm::CodeModel::Small) != llvm::CodeModel::Small) {
      Unsupported("a code model other than small");
    }
    symbol.is_constant = variable.isConstant();
    symbol.externally_initialized = variable.isExternallyInitialized();
    symbol.align_log2 =
        llvm::Log2(variable.getValueType()->isSized() ? layout_.getPreferredAlign(&variable)
                                                      : variable.getAlign().valueOrOne());
    if (!symbol.is_defined) return;
    symbol.initializer = constants_.Export(*variable.getInitializer());
    symbol.section =
        variable.hasSection() ? variable.getSection() : PragmaSection(variable, symbol.initializer);
    symbol.excluded = variable.hasMetadata(llvm::LLVMContext::MD_exclude);
    if (const llvm::MDNode* associated = variable.getMetadata(llvm::LLVMContext::MD_associated)) {
      symbol.associated = GlobalIndex(
          llvm::mdconst::dyn_extract_or_null<llvm::Constant>(associated->getOperand(0)));
    }
  }

  void ExportAlias(const llvm::GlobalValue& alias, ModuleSymbol& symbol) {
    symbol.kind = llvm::isa<llvm::GlobalIFunc>(alias) ? GlobalKind::kIfunc : GlobalKind::kAlias;
    const DataRelocation target =
        constants_.Evaluate(*llvm::cast<llvm::Constant>(alias.getOperand(0)));
    if (target.symbol == kNone || target.base != kNone) Unsupported("an alias of a number");
    symbol.target = target.symbol;
    symbol.target_offset = target.addend;
    symbol.is_code |= llvm::isa_and_nonnull<llvm::Function>(alias.getAliaseeObject());
    if (symbol.is_code) symbol.size = 0;
  }

  uint32_t ComdatIndex(const llvm::Comdat& comdat) {
    const auto [known, is_new] = comdats_.try_emplace(&comdat, flat_.comdats.size());
    if (is_new) {
      const bool deduplicate = comdat.getSelectionKind() == llvm::Comdat::Any;
      if (!deduplicate && comdat.getSelectionKind() != llvm::Comdat::NoDeduplicate) {
        Unsupported("a comdat that is neither 'any' nor 'nodeduplicate'");
      }
      flat_.comdats.push_back({WithoutEscape(comdat.getName()), deduplicate});
    }
    return known->second;
  }

  uint32_t GlobalIndex(const llvm::Constant* pointer) const {
    const auto* value =
        pointer != nullptr ? dyn_cast<llvm::GlobalValue>(pointer->stripPointerCasts()) : nullptr;
    return value != nullptr ? reader_.IndexOf(*value) : kNone;
  }

  std::vector<const llvm::Constant*> ElementsOf(llvm::StringRef name) const {
    std::vector<const llvm::Constant*> elements;
    const llvm::GlobalVariable* list = ir_.getNamedGlobal(name);
    if (list == nullptr || !list->hasInitializer()) return elements;
    for (const llvm::Value* element : list->getInitializer()->operand_values()) {
      elements.push_back(llvm::cast<llvm::Constant>(element));
    }
    return elements;
  }

  std::vector<Structor> Structors(llvm::StringRef name) const {
    std::vector<Structor> structors;
    for (const llvm::Constant* entry : ElementsOf(name)) {
      const llvm::Constant* function = entry->getAggregateElement(1U);
      if (function != nullptr && function->isNullValue()) break;
      const auto* priority = dyn_cast_or_null<llvm::ConstantInt>(entry->getAggregateElement(0U));
      if (priority == nullptr || GlobalIndex(function) == kNone) {
        Unsupported("an entry of @" + name.str() + " that is not a priority and a function");
      }
      structors.push_back(
          {static_cast<uint32_t>(priority->getLimitedValue(Structor::kDefaultPriority)),
           GlobalIndex(function), GlobalIndex(entry->getAggregateElement(2U))});
    }
    return structors;
  }

  std::vector<std::string> Strings(llvm::StringRef name) const {
    std::vector<std::string> strings;
    const llvm::NamedMDNode* list = ir_.getNamedMetadata(name);
    if (list == nullptr) return strings;
    for (const llvm::MDNode* node : list->operands()) {
      for (const llvm::MDOperand& operand : node->operands()) {
        if (const auto* text = dyn_cast_or_null<llvm::MDString>(operand)) {
          strings.push_back(text->getString().str());
        }
      }
    }
    return strings;
  }

  const ModuleReader& reader_;
  const llvm::Module& ir_;
  const llvm::DataLayout& layout_;
  InitializerExporter constants_;
  FlatModule flat_;
  llvm::DenseMap<const llvm::Comdat*, uint32_t> comdats_;
  uint32_t unnamed_ = 0;
};

}  // namespace

FlatModule ExportGlobals(const ModuleReader& reader) { return GlobalExporter(reader).Export(); }

}  // namespace dagd
