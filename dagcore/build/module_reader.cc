#include "dagcore/build/module_reader.h"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "dagcore/build/limits.h"
#include "dagcore/build/old_text.h"
#include "dagcore/build/quick_check.h"
#include "dagcore/support/error.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/AsmParser/AsmParserContext.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"

namespace dagd {
namespace {

constexpr size_t kMaxReportSize = 1000;

// LLVM's own handler prints, and ends the process on an error.
class SilentDiagnostics : public llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& /*info*/) override { return true; }
};

std::unique_ptr<llvm::LLVMContext> NewContext() {
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiagnosticHandler(std::make_unique<SilentDiagnostics>());
  return context;
}

void CheckBitcode(llvm::Error error) {
  if (error) Fail(ErrorKind::kInvalid, "invalid bitcode: " + llvm::toString(std::move(error)));
}

template <typename T>
T CheckBitcode(llvm::Expected<T> result) {
  CheckBitcode(result.takeError());
  return std::move(*result);
}

std::string DecodeText(std::string_view bytes) {
  const llvm::ArrayRef raw(bytes.data(), bytes.size());
  if (std::string text; llvm::hasUTF16ByteOrderMark(raw)) {
    if (!llvm::convertUTF16ToUTF8String(raw, text)) Fail(ErrorKind::kInvalid, "invalid UTF-16");
    return text;
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  return std::string(bytes);
}

// The function whose definition is open at the end of `text`.
std::string EnclosingFunction(llvm::StringRef text, size_t position) {
  const llvm::StringRef before = text.take_front(position);
  size_t start = before.rfind("\ndefine ");
  if (start == llvm::StringRef::npos && before.starts_with("define ")) start = 0;
  if (start == llvm::StringRef::npos || before.substr(start).contains("\n}")) return "";
  llvm::StringRef name = text.substr(start + 1).split('\n').first.split('@').second;
  return (name.consume_front("\"") ? name.split('"') : name.split('(')).first.str();
}

// LLVM's parser recurses into brackets.
void CheckNesting(std::string_view text) {
  uint32_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    switch (text[i]) {
      case '"':
        i = std::min(text.find('"', i + 1), text.size());
        break;
      case ';':
        i = std::min(text.find_first_of("\r\n", i), text.size());
        break;
      case '(':
      case '[':
      case '{':
      case '<':
        CheckLimit(++depth, kMaxBrackets, "the nesting of brackets");
        break;
      case ')':
      case ']':
      case '}':
      case '>':
        if (depth != 0) --depth;
        break;
      default:
        break;
    }
  }
}

// At each type's definition it walks all the types inside, which takes minutes for a long chain.
void CheckNamedTypeNesting(llvm::StringRef text) {
  constexpr llvm::StringRef kDefines = " = type ";
  llvm::StringMap<uint32_t> depths;
  for (size_t at = 0; (at = text.find(kDefines)) != llvm::StringRef::npos;) {
    const llvm::StringRef name = text.take_front(at).rsplit('%').second;
    llvm::StringRef members;
    std::tie(members, text) = text.drop_front(at).split('\n');
    uint32_t depth = 0;
    while (!(members = members.split('%').second).empty()) {
      const size_t size =
          members.starts_with('"') ? members.find('"', 1) + 1 : members.find_first_of(" ,]}%*");
      if (members.substr(size, 1) == "*") continue;  // An old file's pointer.
      depth = std::max(depth, depths.lookup(members.take_front(size)));
    }
    CheckLimit(depths[name] = depth + 1, kMaxBrackets, "the nesting of named types");
  }
}

std::unique_ptr<llvm::Module> ParseAsItIs(const std::string& text, llvm::LLVMContext& context,
                                          llvm::DataLayoutCallbackTy layout,
                                          llvm::AsmParserContext* positions) {
  CheckNesting(text);
  CheckNamedTypeNesting(text);
  auto module = std::make_unique<llvm::Module>("", context);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), llvm::SMLoc());
  sources.setDiagHandler([](const llvm::SMDiagnostic& /*warning*/, void* /*state*/) {});
  llvm::SMDiagnostic diagnostic;
  llvm::LLParser parser(text, sources, diagnostic, module.get(), nullptr, context, nullptr,
                        positions);
  // Upgrading debug info would run the verifier, and abort on a fault.
  if (!parser.Run(/*UpgradeDebugInfo=*/false, layout)) return module;

  CompileError error(ErrorKind::kInvalid, diagnostic.getMessage().str());
  if (diagnostic.getLoc().isValid()) {
    error.line = diagnostic.getLineNo();
    error.column = diagnostic.getColumnNo() + 1;
    error.function = EnclosingFunction(text, diagnostic.getLoc().getPointer() - text.data());
  }
  throw error;
}

std::unique_ptr<llvm::Module> Parse(const std::string& text, llvm::LLVMContext& context,
                                    llvm::DataLayoutCallbackTy layout,
                                    llvm::AsmParserContext* positions = nullptr) {
  try {
    return ParseAsItIs(text, context, layout, positions);
  } catch (const CompileError& error) {
    const auto upgraded = error.kind == ErrorKind::kInvalid ? UpgradeOldText(text) : std::nullopt;
    if (!upgraded) throw;
    if (positions != nullptr) {  // It cannot be assigned to.
      std::destroy_at(positions);
      std::construct_at(positions);
    }
    return ParseAsItIs(*upgraded, context, layout, positions);
  }
}

auto LayoutCallback(const ModuleReader::LayoutForTriple& default_layout) {
  return [&](llvm::StringRef triple, llvm::StringRef layout) -> std::optional<std::string> {
    std::string fallback = CallThroughLlvm([&] { return default_layout(triple.str()); });
    return layout.empty() ? std::optional(std::move(fallback)) : std::nullopt;
  };
}

bool HasDebugInfo(const llvm::Module& module) {
  if (llvm::getDebugMetadataVersionFromModule(module) != llvm::DEBUG_METADATA_VERSION) return false;
  const llvm::NamedMDNode* units = module.getNamedMetadata("llvm.dbg.cu");
  return units != nullptr && llvm::any_of(units->operands(), [](const llvm::MDNode* node) {
           const auto* unit = llvm::dyn_cast<llvm::DICompileUnit>(node);
           return unit != nullptr && unit->getEmissionKind() != llvm::DICompileUnit::NoDebug;
         });
}

// Type-based alias tags cost a sixth of the reading time, and nothing here uses them. LLVM's reader
// has no switch for them, but it skips them all once it has met a malformed one. So this spoils
// the tags that it takes off, for the next body that shares one.
void DropAliasTags(llvm::Function& function) {
  constexpr unsigned kOffsetOperand = 2;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (!instruction.hasMetadataOtherThanDebugLoc()) continue;
    if (llvm::MDNode* tag = instruction.getMetadata(llvm::LLVMContext::MD_tbaa)) {
      if (tag->getNumOperands() > kOffsetOperand) tag->replaceOperandWith(kOffsetOperand, nullptr);
      instruction.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
    }
    instruction.setMetadata(llvm::LLVMContext::MD_tbaa_struct, nullptr);
  }
}

// For each function, LLVM's verifier would walk all the metadata that its debug info leads to.
class HiddenDebugInfo {
 public:
  explicit HiddenDebugInfo(llvm::Function& function)
      : function_(function), subprogram_(function.getMetadata(llvm::LLVMContext::MD_dbg)) {
    if (subprogram_ == nullptr) return;
    function.setMetadata(llvm::LLVMContext::MD_dbg, nullptr);
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (instruction.DebugMarker != nullptr) {
        markers_.push_back(std::exchange(instruction.DebugMarker, nullptr));
      }
      for (const unsigned kind : kKinds) {
        llvm::MDNode* node = instruction.getMetadata(kind);
        if (node == nullptr) continue;
        attachments_.emplace_back(&instruction, kind, node);
        instruction.setMetadata(kind, nullptr);
      }
    }
  }
  HiddenDebugInfo(const HiddenDebugInfo&) = delete;
  HiddenDebugInfo& operator=(const HiddenDebugInfo&) = delete;

  ~HiddenDebugInfo() {
    if (subprogram_ != nullptr) function_.setMetadata(llvm::LLVMContext::MD_dbg, subprogram_);
    for (llvm::DbgMarker* marker : markers_) marker->MarkedInstr->DebugMarker = marker;
    for (const auto& [instruction, kind, node] : attachments_) instruction->setMetadata(kind, node);
  }

 private:
  static constexpr std::array<unsigned, 3> kKinds = {
      llvm::LLVMContext::MD_dbg, llvm::LLVMContext::MD_loop, llvm::LLVMContext::MD_DIAssignID};

  llvm::Function& function_;
  llvm::MDNode* subprogram_;
  std::vector<llvm::DbgMarker*> markers_;
  std::vector<std::tuple<llvm::Instruction*, unsigned, llvm::MDNode*>> attachments_;
};

// Positions slow the parser down, so only a faulty text is parsed again to find them.
void Locate(const std::string& text, const std::string& layout, uint32_t function_index,
            CompileError& error) {
  const auto context = NewContext();
  llvm::AsmParserContext positions;
  const auto module =
      Parse(text, *context, [&](llvm::StringRef, llvm::StringRef) { return layout; }, &positions);
  llvm::Function& function = *std::next(module->begin(), function_index);
  std::string report;
  llvm::raw_string_ostream report_stream(report);
  llvm::stripDebugInfo(function);
  llvm::verifyFunction(function, &report_stream);

  // The report's first fault lists instructions, indented, and ends with the one to blame.
  llvm::StringRef culprit;
  for (auto rest = llvm::StringRef(report).split('\n').second; rest.starts_with(" ");) {
    std::tie(culprit, rest) = rest.split('\n');
  }
  auto range = positions.getFunctionLocation(&function);
  llvm::ModuleSlotTracker slots(module.get());
  for (const llvm::BasicBlock& block : function) {
    for (const llvm::Instruction& instruction : block) {
      std::string line;
      llvm::raw_string_ostream line_stream(line);
      instruction.print(line_stream, slots);
      if (line == culprit) range = positions.getInstructionLocation(&instruction);
    }
  }
  if (!range) return;
  error.line = range->Start.Line + 1;
  error.column = range->Start.Col + 1;
}

}  // namespace

ModuleReader::ModuleReader(std::string_view ir, const LayoutForTriple& default_layout,
                           bool keep_debug_info, bool keep_text_places)
    : context_(NewContext()), quick_check_(std::make_unique<QuickCheck>()) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(ir.data());
  if (ir.size() >= sizeof(uint32_t) && llvm::isBitcode(bytes, bytes + ir.size())) {
    OpenBitcode(ir, default_layout);
  } else {
    text_ = ir;
    std::string text = DecodeText(ir);
    if (keep_text_places) text_places_ = std::make_unique<llvm::AsmParserContext>();
    module_ = Parse(text, *context_, LayoutCallback(default_layout), text_places_.get());
    if (keep_text_places) decoded_text_ = std::move(text);
  }
  has_debug_info_ = keep_debug_info && HasDebugInfo(*module_);
  // Bodies that are read later are stripped as they come.
  if (!has_debug_info_ && module_->getNamedMetadata("llvm.dbg.cu") != nullptr) {
    llvm::StripDebugInfo(*module_);
  }
  if (module_->getDataLayout().isBigEndian()) Unsupported("a big-endian data layout");
  VerifyModule();
  NumberSymbols();
}

ModuleReader::~ModuleReader() = default;

void ModuleReader::OpenBitcode(std::string_view ir, const LayoutForTriple& default_layout) {
  auto modules = CheckBitcode(llvm::getBitcodeModuleList(llvm::MemoryBufferRef(ir, "")));
  if (modules.size() != 1) Unsupported("a bitcode file that does not hold exactly one module");
  module_ = CheckBitcode(
      modules[0].getLazyModule(*context_, /*ShouldLazyLoadMetadata=*/false, /*IsImporting=*/false,
                               llvm::ParserCallbacks(LayoutCallback(default_layout))));
  // LLVM runs these only once every body has been read.
  llvm::UpgradeModuleFlags(*module_);
  llvm::UpgradeNVVMAnnotations(*module_);
}

void ModuleReader::VerifyModule() const {
  std::string report;
  llvm::raw_string_ostream stream(report);
  bool broken_debug_info = false;
  if (!llvm::verifyModule(*module_, &stream, &broken_debug_info)) {
    if (!broken_debug_info || !has_debug_info_) return;
    Fail(ErrorKind::kInvalid, "invalid debug info (--strip-debug compiles without it): " +
                                  llvm::StringRef(report).take_front(kMaxReportSize).rtrim().str());
  }
  for (llvm::Function& function : *module_) {
    if (!function.empty()) VerifyFunction(function);
  }
  Fail(ErrorKind::kInvalid,
       "invalid IR: " + llvm::StringRef(report).take_front(kMaxReportSize).rtrim().str());
}

void ModuleReader::VerifyFunction(llvm::Function& function) const {
  // Old bitcode's debug intrinsics turn into records only after the reader has stripped the rest.
  if (!has_debug_info_) llvm::stripDebugInfo(function);
  const HiddenDebugInfo hidden(function);
  if (!llvm::verifyFunction(function)) return;
  std::string report;
  llvm::raw_string_ostream stream(report);
  llvm::verifyFunction(function, &stream);
  CompileError error(
      ErrorKind::kInvalid,
      "invalid IR: " + llvm::StringRef(report).take_front(kMaxReportSize).rtrim().str());
  error.function = function.getName();
  if (!text_.empty()) {
    Locate(DecodeText(text_), module_->getDataLayoutStr(),
           std::distance(module_->begin(), function.getIterator()), error);
  }
  throw error;
}

void ModuleReader::NumberSymbols() {
  indexes_.reserve(module_->size() + module_->global_size());
  for (const llvm::GlobalValue& value : module_->global_values()) {
    if (llvm::isa<llvm::Function>(value) && !value.isDeclarationForLinker()) {
      definitions_.push_back(symbols_.size());
    }
    indexes_[&value] = symbols_.size();
    symbols_.push_back({.value = &value});
  }
  // Opening bitcode reads each body that an initializer points into.
  for (const llvm::Function& function : *module_) {
    uint32_t position = 0;
    for (const llvm::BasicBlock& block : function) {
      if (block.hasAddressTaken()) BlockAddressSymbol({IndexOf(function), position});
      ++position;
    }
  }
}

std::string ModuleReader::NameOf(uint32_t symbol) const {
  const llvm::GlobalValue& value = *symbols_[symbol].value;
  return value.hasName() ? value.getName().str() : "unnamed." + std::to_string(symbol);
}

uint32_t ModuleReader::BlockAddressSymbol(BlockPlace place) {
  const auto [entry, added] =
      block_symbols_.try_emplace({place.function, place.block}, symbols_.size());
  if (added) symbols_.push_back({nullptr, place});
  return entry->second;
}

BlockPlace ModuleReader::PlaceOf(const llvm::BlockAddress& address) const {
  const llvm::BasicBlock& target = *address.getBasicBlock();
  if (!block_positions_.contains(&target)) {
    uint32_t position = 0;
    for (const llvm::BasicBlock& block : *target.getParent()) block_positions_[&block] = position++;
  }
  return {IndexOf(*target.getParent()), block_positions_[&target]};
}

uint32_t ModuleReader::IndexOf(const llvm::BlockAddress& address) const {
  const BlockPlace place = PlaceOf(address);
  return block_symbols_.at({place.function, place.block});
}

void ModuleReader::ResolveBlockAddresses(SideTable& side_table) {
  if (side_table.block_addresses.empty()) return;
  size_t next = 0;
  for (uint32_t& symbol : side_table.symbols) {
    if (symbol != SideTable::kUnresolvedBlock) continue;
    symbol = BlockAddressSymbol(side_table.block_addresses[next++]);
  }
}

llvm::Function& ModuleReader::Definition(uint32_t index) const {
  // The module is this object's own; only what it hands out is const.
  return const_cast<llvm::Function&>(
      llvm::cast<llvm::Function>(*symbols_[definitions_.at(index)].value));
}

const llvm::Function& ModuleReader::ReadBody(uint32_t index, bool with_names) {
  llvm::Function& function = Definition(index);
  if (!text_.empty()) return function;
  context_->setDiscardValueNames(!with_names);
  CheckBitcode(function.materialize());
  DropAliasTags(function);
  if (with_names || !quick_check_->Accepts(function)) VerifyFunction(function);
  return function;
}

void ModuleReader::DropBody(uint32_t index) {
  llvm::Function& function = Definition(index);
  // Text cannot be read again, and deleting a block would change the constants that point to it.
  if (!text_.empty() || llvm::any_of(function, std::mem_fn(&llvm::BasicBlock::hasAddressTaken))) {
    return;
  }
  // Unlike deleteBody(), this keeps linkage, personality and metadata.
  for (llvm::BasicBlock& block : function) block.dropAllReferences();
  function.erase(function.begin(), function.end());
  function.setIsMaterializable(true);
}

}  // namespace dagd
