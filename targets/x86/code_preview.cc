#include "targets/x86/code_preview.h"

#include <algorithm>
#include <vector>

#include "dagcore/preview/listing_preview.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCInstrInfo.h"
#include "targets/x86/isa/opcodes.h"

namespace dagd::x86 {
namespace {

using Role = Preview::Line::Role;

// Whole-register moves and bitwise operations have such a suffix whatever the data is.
uint8_t FloatBytes(uint16_t opcode) {
  const llvm::StringRef name = InstructionInfo().getName(opcode).take_until(llvm::isLower);
  for (const llvm::StringRef typeless : {"MOVA", "MOVU", "AND", "OR", "SHUF", "PERM", "UNPCK"}) {
    if (name.contains(typeless)) return 0;
  }
  if (name.starts_with("P") || name.starts_with("VP")) return 0;
  const llvm::StringRef stem = name.rtrim("YZ0123456789");
  if (stem.ends_with("SS") || stem.ends_with("PS")) return sizeof(float);
  return stem.ends_with("SD") || stem.ends_with("PD") ? sizeof(double) : 0;
}

Role RoleOf(const Inst& inst, const ListingItem& item, uint32_t first_spill_slot) {
  if (item.kind == ItemKind::kInlineAsm) return Role::kInlineAsm;
  if (item.kind != ItemKind::kInstruction && item.kind != ItemKind::kBranch) return Role::kPlain;
  if (inst.opcode == kPrologueOpcode) return Role::kFrame;
  const llvm::MCInstrDesc& description = InstructionInfo().get(item.opcode);
  if (inst.opcode == kReturn || inst.opcode == kTailCall) {
    return description.isTerminator() || item.opcode == X86::VZEROUPPER ? Role::kPlain
                                                                        : Role::kFrame;
  }
  if (inst.location.anchor != Anchor::kFrameObject || inst.location.index < first_spill_slot) {
    return Role::kPlain;
  }
  if (description.mayStore() && !description.isCall()) return Role::kSpill;
  return description.mayLoad() ? Role::kReload : Role::kPlain;
}

}  // namespace

void PreviewCode(const FinalCode& final_code, uint32_t first_spill_slot, Output& output,
                 PreviewWriter& out) {
  // With each instruction as its own origin, an item tells which one it was written for.
  const AllocatedCode& code = final_code.code;
  AllocatedCode numbered = code;
  for (uint32_t index = 0; Inst& inst : numbered.insts) inst.origin = index++;
  Listing listing;
  WriteFunction({final_code.function, final_code.subtarget, final_code.info, numbered,
                 final_code.frame, final_code.order},
                listing);

  std::vector<ItemNote> notes(listing.items.size());
  for (size_t index = 0; index < notes.size(); ++index) {
    const ListingItem& item = listing.items[index];
    ItemNote& note = notes[index];
    if (item.kind == ItemKind::kLabel && item.a < code.blocks.size()) {
      note.is_edge = code.blocks[item.a].source == kNone && code.edges(item.a).size() == 1;
      note.origin = code.terminator(note.is_edge ? code.edges(item.a)[0].target : item.a).origin;
    } else if (item.origin < code.insts.size()) {
      const Inst& inst = code.insts[item.origin];
      note.role = RoleOf(inst, item, first_spill_slot);
      if (inst.opcode != kPrologueOpcode) note.origin = inst.origin;
      if (inst.location.anchor == Anchor::kConstant) note.float_bytes = FloatBytes(item.opcode);
    }
  }
  output.Preview(final_code.function, listing, notes, out);

  const Frame& frame = final_code.frame;
  out.statistics().frame_bytes = frame.pushed_bytes() - 8 + frame.allocated + frame.in_red_zone;
  out.statistics().registers = frame.saved.size() + (frame.has_frame_pointer ? 1 : 0);
}

}  // namespace dagd::x86
