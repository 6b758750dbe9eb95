// Turns a listing into an artifact.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dagcore/debug/code_notes.h"
#include "dagcore/emit/artifact.h"
#include "dagcore/emit/code_layout.h"
#include "dagcore/emit/instruction_encoder.h"
#include "dagcore/support/options.h"
#include "llvm/MC/MCAsmBackend.h"

namespace dagd {

class FunctionEncoder {
 public:
  FunctionEncoder(const McTarget& target, FileType file_type);

  std::string Encode(const Function& function, const Listing& listing);

  // After Encode() has turned `listing` into bytes: where each item starts, and where the last
  // ends.
  std::vector<uint32_t> ItemOffsets(const Listing& listing);
  // After Encode(): moves the notes from `listing` to its artifact.
  void PlaceNotes(const Listing& listing, CodeNotes& notes);

 private:
  struct PlacedItem {
    CodePlace place;
    uint32_t item = 0;
  };

  void CopyTables(const Function& function, const Listing& listing);
  void EncodeItems(const Listing& listing);
  void AddInstruction(const ListingItem& item, std::span<const ListingOperand> operands);
  const Encoding& EncodeBranch(const Listing& listing, const ListingItem& item, bool is_long);
  void FillGaps(const Listing& listing);
  void WritePadding(uint32_t size, char* out);
  void ResolveLabels();
  void ResolvePlacedItems(const Listing& listing);

  const McTarget& target_;
  const FileType file_type_;
  InstructionEncoder instructions_;
  std::unique_ptr<llvm::MCAsmBackend> backend_;
  CodeLayout layout_;
  Artifact artifact_;
  std::vector<char> fixed_code_;  // The code without its gaps.
  uint32_t fixed_size_ = 0;
  std::vector<uint32_t> gaps_before_fixup_;
  std::vector<PlacedItem> directives_;
  std::vector<PlacedItem> origin_changes_;
};

}  // namespace dagd
