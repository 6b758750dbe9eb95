#include "dagcore/build/preview_source.h"

#include <algorithm>
#include <string>
#include <utility>

#include "dagcore/build/constant_text.h"
#include "dagcore/build/ir_lister.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace dagd {
namespace {

// Debug info is not verified for a preview, so nothing about its shape is taken for granted.
constexpr uint32_t kMaxChain = 1000;

const llvm::DISubprogram* SubprogramOf(const llvm::Metadata* scope) {
  for (uint32_t depth = 0; depth < kMaxChain; ++depth) {
    const auto* block = llvm::dyn_cast_or_null<llvm::DILexicalBlockBase>(scope);
    if (block == nullptr) break;
    scope = block->getRawScope();
  }
  return llvm::dyn_cast_or_null<llvm::DISubprogram>(scope);
}

const llvm::DISubprogram* SubprogramOf(const llvm::Function& function) {
  return SubprogramOf(function.getMetadata(llvm::LLVMContext::MD_dbg));
}

const llvm::DILocation* LocationOf(const llvm::Instruction& instruction) {
  return llvm::dyn_cast_or_null<llvm::DILocation>(instruction.getDebugLoc().getAsMDNode());
}

const llvm::DILocation* CallerOf(const llvm::DILocation& location) {
  return llvm::dyn_cast_or_null<llvm::DILocation>(location.getRawInlinedAt());
}

class PathFinder {
 public:
  const std::string& PathOf(const llvm::Metadata* place) {
    const auto* scope = llvm::dyn_cast_or_null<llvm::DIScope>(place);
    const auto* file =
        scope != nullptr ? llvm::dyn_cast_or_null<llvm::DIFile>(scope->getRawFile()) : nullptr;
    const auto [known, is_new] = paths_.try_emplace(file);
    if (is_new && file != nullptr) {
      llvm::SmallString<128> path(file->getFilename());
      llvm::sys::path::make_absolute(file->getDirectory(), path);
      llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
      known->second = path.str();
      CutShort(known->second);
    }
    return known->second;
  }

 private:
  llvm::DenseMap<const llvm::DIFile*, std::string> paths_;
};

class PositionTable {
 public:
  explicit PositionTable(std::vector<Preview::Position>& positions) : positions_(positions) {}

  Preview::Index Add(const llvm::DISubprogram* function) {
    if (function == nullptr) return std::nullopt;
    return Add(function, function->getLine(), 0, std::nullopt);
  }

  Preview::Index Add(const llvm::DILocation* location, uint32_t depth = 0) {
    if (location == nullptr || depth == kMaxChain) return std::nullopt;
    if (const auto known = indexes_.find(location); known != indexes_.end()) return known->second;
    const Preview::Index caller = Add(CallerOf(*location), depth + 1);
    const uint32_t index =
        Add(location->getRawScope(), location->getLine(), location->getColumn(), caller);
    return indexes_[location] = index;
  }

 private:
  uint32_t Add(const llvm::Metadata* scope, uint32_t line, uint32_t column, Preview::Index caller) {
    const llvm::DISubprogram* function = SubprogramOf(scope);
    std::string name = function != nullptr ? function->getName().str() : "";
    CutShort(name);
    positions_.push_back({paths_.PathOf(scope), line, column, std::move(name), caller});
    return positions_.size() - 1;
  }

  std::vector<Preview::Position>& positions_;
  llvm::DenseMap<const llvm::DILocation*, uint32_t> indexes_;
  PathFinder paths_;
};

// The numbers of values and blocks change with every edit above them, so they play no part.
std::string NameOf(const llvm::BasicBlock& block) {
  if (block.hasName()) {
    return (llvm::isDigit(block.getName().front()) ? "_" : "") + block.getName().str();
  }
  llvm::SmallString<128> contents;
  for (const llvm::Instruction& instruction : block) {
    if (llvm::isa<llvm::PHINode>(instruction)) continue;
    contents += static_cast<char>(instruction.getOpcode());
    for (const llvm::Value* operand : instruction.operand_values()) {
      if (llvm::isa<llvm::Function>(operand)) contents += operand->getName();
      if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(operand)) {
        contents += static_cast<char>(number->getValue().getRawData()[0]);
      }
    }
  }
  constexpr uint64_t kFirstOfFourDigits = 1000;
  return std::to_string(kFirstOfFourDigits +
                        llvm::xxh3_64bits(contents.str()) % (9 * kFirstOfFourDigits));
}

bool HasAsm(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call != nullptr && call->isInlineAsm();
}

}  // namespace

PreviewSourceReader::PreviewSourceReader(const ModuleReader& reader)
    : reader_(reader),
      lister_(std::make_unique<IrLister>(reader)),
      constants_(std::make_unique<ConstantDescriber>()) {}

PreviewSourceReader::~PreviewSourceReader() = default;

PreviewSource PreviewSourceReader::Read(const llvm::Function& function,
                                        const SideTable& side_table) {
  PreviewSource source;
  Preview& start = source.start;
  start.name = reader_.NameOf(reader_.IndexOf(function));
  const std::vector<uint32_t> lines = lister_->List(function, start);

  PositionTable positions(start.positions);
  start.position = positions.Add(SubprogramOf(function));
  for (const llvm::BasicBlock& block : function) {
    for (const llvm::Instruction& instruction : block) {
      const uint32_t line = lines[source.instructions.size()];
      const Preview::Index position = positions.Add(LocationOf(instruction));
      source.instructions.push_back(
          {line, static_cast<uint32_t>(source.block_names.size()), position});
      start.ir[line].position = position;
    }
    source.block_names.push_back(NameOf(block));
  }
  if (llvm::any_of(llvm::instructions(function), HasAsm)) {
    source.module_asm = reader_.module().getModuleInlineAsm();
  }

  source.instruction_of_node = side_table.instructions;
  source.self = Describe(function);
  auto place = side_table.block_addresses.begin();
  for (const uint32_t symbol : side_table.symbols) {
    PreviewSource::Symbol& added = source.symbols.emplace_back();
    if (symbol == SideTable::kUnresolvedBlock) {
      added = {.name = reader_.NameOf(place->function) + ".block" + std::to_string(place->block),
               .is_private = true};
      ++place;
    } else if (symbol != kNone) {
      added = Describe(*reader_.symbols()[symbol].value);
    }
  }
  return source;
}

PreviewSource::Symbol PreviewSourceReader::Describe(const llvm::GlobalValue& value) {
  const std::string name = reader_.NameOf(reader_.IndexOf(value));
  return {.name = llvm::GlobalValue::dropLLVMManglingEscape(name).str(),
          .is_private = value.hasPrivateLinkage(),
          .constant = constants_->Describe(value)};
}

std::optional<SourceMatch> MatchSourceLine(const llvm::Function& function, std::string_view file,
                                           uint32_t line) {
  PathFinder paths;
  // Debug info says where a function starts, but only its code tells where it ends.
  llvm::SmallDenseMap<const llvm::DISubprogram*, uint32_t> last_lines;
  const auto note = [&](const llvm::Metadata* scope, uint32_t reached) {
    const llvm::DISubprogram* holder = SubprogramOf(scope);
    if (holder == nullptr || holder->getLine() > line || paths.PathOf(scope) != file) return;
    last_lines[holder] = std::max(last_lines.lookup(holder), reached);
  };
  const llvm::DISubprogram* own = SubprogramOf(function);
  if (own != nullptr) note(own, own->getScopeLine());
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const llvm::DILocation* location = LocationOf(instruction);
    for (uint32_t depth = 0; location != nullptr && depth < kMaxChain; ++depth) {
      note(location->getRawScope(), location->getLine());
      location = CallerOf(*location);
    }
  }
  std::optional<SourceMatch> best;
  for (const auto& [holder, last_line] : last_lines) {
    const SourceMatch match = {holder != own, last_line - holder->getLine()};
    if (last_line >= line && (!best || match < *best)) best = match;
  }
  return best;
}

}  // namespace dagd
