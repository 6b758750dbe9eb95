// The language-specific data area that personality routines read, in .gcc_except_table.
#pragma once

#include <cstdint>

#include "dagcore/emit/artifact.h"
#include "dagcore/graph/function.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"

namespace llvm {
class MCExpr;
class MCStreamer;
class MCSymbol;
}  // namespace llvm

namespace dagd {

// Position-independent encodings, which serve static code as well.
inline constexpr uint8_t kRelativeEncoding =
    llvm::dwarf::DW_EH_PE_pcrel | llvm::dwarf::DW_EH_PE_sdata4;
inline constexpr uint8_t kIndirectEncoding = llvm::dwarf::DW_EH_PE_indirect | kRelativeEncoding;

void BuildExceptionTable(const Function& function, const Listing& listing, ExceptionTable& table);

// `distance` gives the bytes between two labels, where kNone is the function's start. `pointer_to`
// gives a word that holds the address of one of Function::symbols.
void WriteExceptionTable(const ExceptionTable& table,
                         llvm::function_ref<const llvm::MCExpr*(uint32_t, uint32_t)> distance,
                         llvm::function_ref<const llvm::MCSymbol*(uint32_t)> pointer_to,
                         llvm::MCStreamer& out);

}  // namespace dagd
