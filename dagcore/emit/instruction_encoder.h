// MC's code emitter behind a small cache: most instructions of a program occur many times.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "dagcore/emit/mc_target.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCFixup.h"

namespace dagd {

struct Encoding {
  static constexpr size_t kMaxSize = 16;
  static constexpr size_t kMaxFields = 2;

  // Where an expression goes.
  struct Field {
    uint16_t kind = 0;  // MC's fixup kind.
    uint8_t operand = 0;
    uint8_t offset = 0;
    int8_t bias = 0;  // To add to the operand's value.
    bool is_pc_relative = false;
  };

  std::array<char, kMaxSize> bytes{};
  uint8_t size = 0;
  uint8_t num_fields = 0;
  std::array<Field, kMaxFields> fields{};
};

class InstructionEncoder {
 public:
  explicit InstructionEncoder(const McTarget& target);

  // The result lasts until the next call.
  const Encoding& Encode(const ListingItem& item, std::span<const ListingOperand> operands);

 private:
  using Key = unsigned __int128;

  struct Entry {
    Key key = 0;
    Encoding encoding;
  };

  // Returns 0 for an instruction that does not fit a key.
  static Key KeyOf(const ListingItem& item, std::span<const ListingOperand> operands);
  void RunEmitter(const ListingItem& item, std::span<const ListingOperand> operands,
                  Encoding& encoding);

  const McTarget& target_;
  std::unique_ptr<llvm::MCContext> context_;
  std::unique_ptr<llvm::MCCodeEmitter> emitter_;
  std::array<const llvm::MCSymbol*, Encoding::kMaxFields> placeholders_{};
  std::vector<Entry> cache_;
  Encoding uncached_;
  llvm::MCInst instruction_;
  llvm::SmallVector<char, Encoding::kMaxSize> bytes_;
  llvm::SmallVector<llvm::MCFixup, Encoding::kMaxFields> fixups_;
};

}  // namespace dagd
