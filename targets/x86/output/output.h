// From listings to artifacts, and from artifacts to an ELF object or assembly.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/emit/flat_module.h"
#include "dagcore/emit/listing.h"
#include "dagcore/graph/function.h"
#include "dagcore/support/options.h"
#include "targets/x86/isa/opcodes.h"
#include "targets/x86/output/specifier.h"

namespace llvm {
class MCInstrInfo;
class MCRegisterInfo;
}  // namespace llvm

namespace dagd {
class PreviewWriter;
struct CodeNotes;
struct ItemNote;
struct Warning;
}  // namespace dagd

namespace dagd::x86 {

// Made on first use, and never changed.
const llvm::MCInstrInfo& InstructionInfo();
const llvm::MCRegisterInfo& RegisterInfo();

std::string RegisterName(Reg physical, Slot slot);

// What a listing must hold:
// - kBranch items are JMP_1 (label) or JCC_1 (label, condition). A jump to a symbol is a
//   kInstruction: JMP_4 or JCC_4.
// - No pseudo instructions. Prefixes are MCInst flags, or instructions such as DATA16_PREFIX.
// - Each instruction in the form that is wanted (ADD64ri8 where the immediate is small).
// - A call of a symbol gets R_X86_64_PLT32 with or without kPlt; give kPlt unless it is kDsoLocal.
class Output {
 public:
  explicit Output(const Options& options);
  ~Output();

  std::string Encode(const Function& function, const Listing& listing);
  // Moves the notes from the listing that was last encoded to its artifact.
  void PlaceNotes(const Listing& listing, CodeNotes& notes);

  std::string Assemble(const FlatModule& module, std::span<const FunctionArtifact> functions,
                       bool whole_module, std::vector<Warning>* warnings = nullptr);

  // One item as a line of assembly, with no indentation or line break. `names` gives the name of
  // one of Function::symbols.
  std::string Print(const Listing& listing, const ListingItem& item,
                    const std::function<std::string(uint32_t)>& names);

  // `notes` has one for each item.
  void Preview(const Function& function, const Listing& listing, std::span<const ItemNote> notes,
               PreviewWriter& out);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dagd::x86
