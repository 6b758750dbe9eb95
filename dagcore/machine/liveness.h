// Exact live ranges, with the values that copies join merged into variables.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/flow/control_flow.h"
#include "dagcore/machine/machine_function.h"

namespace dagd {

// Instruction i reads at position 2i and writes at 2i + 1.
using Position = uint32_t;
constexpr Position ReadPosition(uint32_t inst) { return 2 * inst; }
constexpr Position WritePosition(uint32_t inst) { return 2 * inst + 1; }

struct Segment {
  Position begin = 0;
  Position end = 0;
};

// What one instruction does with one variable.
struct Use {
  uint32_t inst : 29 = 0;
  uint32_t reads : 1 = 0;
  uint32_t writes : 1 = 0;
  uint32_t late : 1 = 0;  // It is still read at the write position.
  float frequency = 0;

  Position begin() const { return reads ? ReadPosition(inst) : WritePosition(inst); }
  Position end() const { return WritePosition(inst) + (writes | late); }
};

// Virtual registers that never live at once, and so can share a place. It has the index of one of
// them, and the instructions name it by that.
struct Variable {
  Range segments;
  Range uses;
  uint32_t remat = kNone;                        // In `remats`.
  std::array<uint32_t, 2> kin = {kNone, kNone};  // Variables that it is copied to or from.
  float phi_frequency = 0;                       // Of the moves on edges that read or write it.
  Reg hint = kNoReg;
  uint8_t bank = 0;
  uint8_t bytes = 0;
  bool spans_blocks = false;
};

class Liveness {
 public:
  // Renames the registers in `code` to their variables.
  void Compute(const Graph& graph, const ControlFlow& flow, SelectedCode& code, bool merge);

  Position BlockBegin(BlockId block) const { return ReadPosition(code_->block_starts[block]); }
  Position BlockEnd(BlockId block) const { return BlockBegin(block + 1); }
  BlockId BlockAt(Position position) const { return inst_blocks_[position / 2]; }

  // The allocator adds the parts that it splits variables into.
  std::vector<Segment> segments;
  std::vector<Use> uses;
  std::vector<Variable> variables;  // One without segments is not in use.
  std::vector<Inst> remats;

 private:
  struct Value {
    uint32_t parent;   // Union-find toward the variable.
    Position end = 0;  // Within the defining block.
    Position begin = 0;
    BlockId block = kNone;
    uint32_t first_far_use = kNone;
    uint32_t capacity = 0;
  };
  // A use outside the defining block, or one that keeps the value alive to a block's end.
  struct FarUse {
    BlockId block;
    Position end;
    uint32_t next;
  };
  struct Affinity {
    float frequency;
    uint32_t a;
    uint32_t b;
  };

  void ScanBlock(BlockId block);
  void NoteUse(Reg reg, BlockId block, Position end);
  void BuildSegments(uint32_t index);
  void MergeCopies(bool merge);
  uint32_t Find(uint32_t index);
  bool Merge(uint32_t a, uint32_t b);
  void Relate(uint32_t a, uint32_t b);
  void CollectUses();

  const Graph* graph_ = nullptr;
  const ControlFlow* flow_ = nullptr;
  SelectedCode* code_ = nullptr;
  std::vector<BlockId> inst_blocks_;
  std::vector<Value> values_;
  std::vector<FarUse> far_uses_;
  std::vector<Affinity> phi_affinities_;
  std::vector<uint32_t> copies_;       // Instructions that copy or overwrite a virtual register.
  std::vector<uint64_t> live_blocks_;  // A bit for each block, for one value at a time.
  std::vector<Position> live_ends_;
  std::vector<uint32_t> covered_for_;  // For each loop: the last value found live throughout it.
  std::vector<BlockId> stack_;
};

// The first of the sorted `segments` that ends after `position`.
inline const Segment* SegmentAfter(std::span<const Segment> segments, Position position) {
  return std::to_address(std::partition_point(segments.begin(), segments.end(),
                                              [&](const Segment& s) { return s.end <= position; }));
}

inline bool Covers(std::span<const Segment> segments, Position position) {
  const Segment* segment = SegmentAfter(segments, position);
  return segment != segments.data() + segments.size() && segment->begin <= position;
}

}  // namespace dagd
