// Opens LLVM IR, numbers its symbols, and hands out verified function bodies one at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dagcore/graph/side_table.h"
#include "llvm/ADT/DenseMap.h"

namespace llvm {
class AsmParserContext;
class BasicBlock;
class BlockAddress;
class Function;
class GlobalValue;
class LLVMContext;
class Module;
}  // namespace llvm

namespace dagd {

class QuickCheck;

struct IrSymbol {
  const llvm::GlobalValue* value = nullptr;  // Null for a block address.
  BlockPlace block;                          // Of a block address.
};

class ModuleReader {
 public:
  // Is told the module's triple, once; returns the data layout to use if the module states none.
  using LayoutForTriple = std::function<std::string(const std::string&)>;

  // `ir` is text or bitcode, and must outlive the object.
  ModuleReader(std::string_view ir, const LayoutForTriple& default_layout, bool keep_debug_info,
               bool keep_text_places = false);
  ~ModuleReader();

  // A function keeps all its properties, and counts as a definition, whether its body has not been
  // read yet, is there, or has been dropped.
  const llvm::Module& module() const { return *module_; }
  // False once it has been stripped.
  bool has_debug_info() const { return has_debug_info_; }
  // With `keep_text_places`, for text: where it has each instruction. Else null and empty.
  const llvm::AsmParserContext* text_places() const { return text_places_.get(); }
  std::string_view decoded_text() const { return decoded_text_; }

  // Functions (intrinsics too), variables, aliases and ifuncs, each in module order; then the block
  // addresses that initializers hold; then those that ResolveBlockAddresses() has added.
  std::span<const IrSymbol> symbols() const { return symbols_; }
  uint32_t IndexOf(const llvm::GlobalValue& value) const { return indexes_.lookup(&value); }
  // As the IR spells it; an unnamed global goes by its index.
  std::string NameOf(uint32_t symbol) const;
  // For one that an initializer holds.
  uint32_t IndexOf(const llvm::BlockAddress& address) const;
  BlockPlace PlaceOf(const llvm::BlockAddress& address) const;

  // Block addresses that only bodies mention are unknown until those are read, so side tables name
  // them by place. This numbers them and completes `side_table.symbols`.
  void ResolveBlockAddresses(SideTable& side_table);

  // The symbols of the functions to compile, in module order.
  std::span<const uint32_t> definitions() const { return definitions_; }

  // Reads and verifies the body of definitions()[index].
  const llvm::Function& ReadBody(uint32_t index, bool with_names);
  void DropBody(uint32_t index);

 private:
  void OpenBitcode(std::string_view ir, const LayoutForTriple& default_layout);
  void VerifyModule() const;
  void VerifyFunction(llvm::Function& function) const;
  void NumberSymbols();
  uint32_t BlockAddressSymbol(BlockPlace place);
  llvm::Function& Definition(uint32_t index) const;

  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
  std::unique_ptr<QuickCheck> quick_check_;
  std::string_view text_;  // Empty for bitcode.
  std::unique_ptr<llvm::AsmParserContext> text_places_;
  std::string decoded_text_;
  bool has_debug_info_ = false;
  std::vector<IrSymbol> symbols_;
  std::vector<uint32_t> definitions_;
  llvm::DenseMap<const llvm::GlobalValue*, uint32_t> indexes_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> block_symbols_;
  // Only for functions with block addresses, whose bodies are never dropped.
  mutable llvm::DenseMap<const llvm::BasicBlock*, uint32_t> block_positions_;
};

}  // namespace dagd
