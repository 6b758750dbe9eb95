#include "dagcore/emit/frame_info.h"

#include "dagcore/emit/artifact.h"
#include "dagcore/support/error.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/MC/MCStreamer.h"

namespace dagd {
namespace {

namespace dwarf = llvm::dwarf;

// Operands below this fit in the opcode's byte.
constexpr uint32_t kInlineOperandLimit = 64;

void AppendAdvance(uint32_t advance, std::string& program) {
  if (advance == 0) return;
  if (advance < kInlineOperandLimit)
    return AppendByte(dwarf::DW_CFA_advance_loc | advance, program);
  const int size_log2 = (advance > UINT8_MAX ? 1 : 0) + (advance > UINT16_MAX ? 1 : 0);
  AppendByte(dwarf::DW_CFA_advance_loc1 + size_log2, program);
  for (int i = 0; i < 1 << size_log2; ++i) AppendByte(advance >> (8 * i), program);
}

void AppendWithOperand(uint32_t opcode, uint32_t operand, std::string& program) {
  AppendByte(opcode, program);
  AppendUleb(operand, program);
}

}  // namespace

void AppendFrameInstruction(const ListingItem& item, uint32_t advance, int data_alignment,
                            std::string& program) {
  AppendAdvance(advance, program);
  switch (item.kind) {
    case ItemKind::kCfaOffset:
      return AppendWithOperand(dwarf::DW_CFA_def_cfa_offset, item.b, program);
    case ItemKind::kCfaRegister:
      return AppendWithOperand(dwarf::DW_CFA_def_cfa_register, item.a, program);
    case ItemKind::kCfa:
      AppendWithOperand(dwarf::DW_CFA_def_cfa, item.a, program);
      return AppendUleb(item.b, program);
    case ItemKind::kSavedAt: {
      const int32_t factored = item.b / data_alignment;
      if (item.a < kInlineOperandLimit && factored >= 0) {
        return AppendWithOperand(dwarf::DW_CFA_offset | item.a, factored, program);
      }
      AppendWithOperand(dwarf::DW_CFA_offset_extended_sf, item.a, program);
      return AppendSleb(factored, program);
    }
    case ItemKind::kRestored:
      if (item.a < kInlineOperandLimit) return AppendByte(dwarf::DW_CFA_restore | item.a, program);
      return AppendWithOperand(dwarf::DW_CFA_restore_extended, item.a, program);
    case ItemKind::kRememberState:
      return AppendByte(dwarf::DW_CFA_remember_state, program);
    case ItemKind::kRestoreState:
      return AppendByte(dwarf::DW_CFA_restore_state, program);
    default:
      InternalError("not call frame information");
  }
}

void WriteFrameDirective(const ListingItem& item, llvm::MCStreamer& out) {
  switch (item.kind) {
    case ItemKind::kCfaOffset:
      return out.emitCFIDefCfaOffset(item.b);
    case ItemKind::kCfaRegister:
      return out.emitCFIDefCfaRegister(item.a);
    case ItemKind::kCfa:
      return out.emitCFIDefCfa(item.a, item.b);
    case ItemKind::kSavedAt:
      return out.emitCFIOffset(item.a, item.b);
    case ItemKind::kRestored:
      return out.emitCFIRestore(item.a);
    case ItemKind::kRememberState:
      return out.emitCFIRememberState({});
    case ItemKind::kRestoreState:
      return out.emitCFIRestoreState({});
    default:
      InternalError("not call frame information");
  }
}

}  // namespace dagd
