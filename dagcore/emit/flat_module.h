// Everything of a module but its function bodies, as plain data.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/graph/function.h"
#include "dagcore/graph/side_table.h"

namespace dagd {

enum class GlobalKind : uint8_t {
  kVariable,
  kFunction,
  kAlias,
  kIfunc,
  kBlockAddress,
  kIgnored,  // Intrinsics and llvm.* variables, which keep their place in the numbering.
};

// An available_externally definition counts as an external declaration.
enum class Linkage : uint8_t {
  kExternal,
  kWeak,  // Also linkonce, and a declaration that may be null.
  kCommon,
  kInternal,
  kPrivate,
};

enum class Visibility : uint8_t { kDefault, kHidden, kProtected };

// A field of an initializer that holds `symbol - base + addend`. Its bytes are zero.
struct DataRelocation {
  uint64_t offset = 0;
  int64_t addend = 0;
  uint32_t symbol = 0;
  uint32_t base = kNone;
  uint8_t size = 0;
  uint8_t space = 0;  // The pointer's address space; not the symbol's after an addrspacecast.
  bool through_stub = false;  // dso_local_equivalent: any address that calls the function will do.
};

struct DataChunk {
  uint64_t offset = 0;
  std::string bytes;
};

// Zero outside its chunks. Both lists ascend, and a relocation lies within one chunk.
struct Initializer {
  std::vector<DataChunk> chunks;
  std::vector<DataRelocation> relocations;
  bool is_undefined = false;        // undef or poison as a whole.
  uint8_t string_element_size = 0;  // Set for an array of integers whose only zero is the last.

  bool is_zero() const { return chunks.empty(); }
};

struct ModuleSymbol {
  // Without a leading \01 or a prefix for private names. Unnamed globals and block addresses get
  // a name that no other symbol has.
  std::string name;
  GlobalKind kind = GlobalKind::kVariable;
  Linkage linkage = Linkage::kExternal;
  Visibility visibility = Visibility::kDefault;
  TlsModel tls_model = TlsModel::kNone;
  bool is_defined = false;
  bool is_constant = false;
  bool is_code = false;  // A function, or an alias of one.
  bool dso_local = false;
  bool unnamed_addr = false;
  bool address_matters = false;  // Not even local_unnamed_addr.
  bool retained = false;         // In llvm.used.
  bool externally_initialized = false;
  bool excluded = false;  // Has !exclude: the linker drops its section.
  uint8_t space = 0;
  uint8_t align_log2 = 0;       // A variable's final alignment; the least for a function.
  uint32_t comdat = kNone;      // In `comdats`.
  uint32_t associated = kNone;  // The symbol that !associated ties its section to.
  // What an alias names, an ifunc's resolver, or a block address's function.
  uint32_t target = kNone;
  uint32_t signature = kNone;  // In `signatures`, where the target asks for it.
  int64_t target_offset = 0;
  uint64_t size = 0;  // Of a variable or an alias of data; 0 for an unsized type.
  std::string section;
  std::string section_prefix;  // "hot", "unlikely", "startup" or "exit".
  Initializer initializer;
  std::vector<std::string> annotations;  // Their keys, where the target asks for them.
};

struct Comdat {
  std::string name;
  bool deduplicate = true;
};

// An entry of llvm.global_ctors or llvm.global_dtors.
struct Structor {
  static constexpr uint32_t kDefaultPriority = 65535;

  uint32_t priority = kDefaultPriority;
  uint32_t function = 0;
  uint32_t key = kNone;  // The entry is dropped when this symbol's definition is.
};

struct DebugOutput;

struct FlatModule {
  std::vector<ModuleSymbol> symbols;  // SideTable::symbols and the fields above index this.
  Function signatures;                // Only its tables of signatures are filled.
  std::vector<Comdat> comdats;
  std::vector<Structor> constructors;  // In the IR's order.
  std::vector<Structor> destructors;
  std::string source_file_name;
  std::string assembly;  // Module asm.
  std::vector<std::string> idents;
  std::vector<std::string> command_lines;
  std::vector<std::string> dependent_libraries;
  std::vector<std::string> linker_options;  // Keys and values in turn.
  uint8_t pointer_size = 8;
  bool is_pie = false;
  bool protects_branches = false;  // The cf-protection-* module flags.
  bool protects_returns = false;
  bool needs_executable_stack = false;  // It makes trampolines.
  const DebugOutput* debug = nullptr;
};

struct FunctionArtifact {
  uint32_t symbol = 0;  // In FlatModule::symbols.
  SideTable side_table;
  std::string_view bytes;  // What Target::Compile returned.
};

}  // namespace dagd
