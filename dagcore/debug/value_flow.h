// Which registers and slots hold each value, throughout allocated code. A value stays known after
// its last use, until its place is written.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/debug/forward_flow.h"
#include "dagcore/machine/parallel_move.h"

namespace dagd {

// A virtual register's index; after those come the parts of the arguments, as they arrived.
using ValueId = uint32_t;

struct ArgumentPlace {
  Reg reg = kNoReg;
  uint32_t bytes = 0;
  int32_t cfa_offset = 0;   // Without a register.
  bool is_address = false;  // The value is the address of that place.
};

class ValueFlow {
 public:
  struct Places {
    RegMask registers = 0;
    std::array<Place, 2> slots = {kNone, kNone};  // The later one first.

    bool empty() const { return registers == 0 && slots[0] == kNone; }
    void Drop(Place slot);
    friend bool operator==(const Places&, const Places&) = default;
  };

  // Before allocation, which overwrites the virtual registers.
  void Prepare(const SelectedCode& selected, std::span<const ArgumentPlace> arguments);
  ValueId ArgumentValue(uint32_t part) const { return first_argument_ + part; }
  uint32_t bytes(ValueId value) const { return bytes_[value]; }
  void Want(ValueId value) { is_wanted_[value] = true; }

  void Compute(const Graph& graph, const AllocatedCode& code);

  // A walk through one block. An instruction first clobbers, then has its result.
  void Enter(BlockId block);
  void Clobber(RegMask registers);
  void Finish(const Inst& inst);
  const Places& places(ValueId value) const { return places_[value]; }

  // The SignatureOf() each value whose places have changed since the last call.
  uint64_t TakeChanges();
  static uint64_t SignatureOf(ValueId value) { return uint64_t{1} << value % 64; }

 private:
  struct Holding {
    ValueId value;
    Places places;
  };
  // What the allocated code no longer tells of a selected instruction.
  struct Definition {
    Reg def;
    Reg copied;  // kNoReg unless it is a copy.
  };

  void WantSources();
  void Set(ValueId value, const Places& places);
  void Add(ValueId value, Place place);
  template <typename Update>
  void UpdateAll(Update update);
  void Overwrite(Place place);
  void Copy(Place to, Place from, uint32_t size);
  Places Inherited(Reg to, Reg from) const;
  void Rename(std::span<const PhiMove> moves);
  bool PassOn(BlockId successor);

  std::vector<Definition> definitions_;
  std::vector<Range> edge_moves_;
  std::vector<PhiMove> phi_moves_;
  std::vector<ArgumentPlace> arguments_;
  ValueId first_argument_ = 0;
  std::vector<uint8_t> bytes_;
  std::vector<uint8_t> is_wanted_;
  std::vector<uint32_t> arriving_edges_;  // For a block of moves: the graph's edge.
  BlockFacts<Holding> entries_;

  std::vector<Places> places_;
  std::vector<uint8_t> is_listed_;
  std::vector<ValueId> held_;  // Each value with a place, and some that have just lost theirs.
  RegMask occupied_ = 0;       // At least the registers that hold one.
  uint64_t changes_ = 0;
  std::vector<Holding> renamed_;  // What the last Rename() replaced.
};

}  // namespace dagd
