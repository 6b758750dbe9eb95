// Writes the allocated code: registers into the instructions, and the moves, spills and reloads
// that join each variable's parts.
#pragma once

#include <cstdint>
#include <vector>

#include "dagcore/machine/allocator.h"
#include "dagcore/machine/parallel_move.h"

namespace dagd {

class Resolver {
 public:
  explicit Resolver(Allocation& allocation) : a_(allocation) {}

  // Rewrites the instruction to need no register for a variable that is in its slot, if it can.
  bool FoldSpilledUse(uint32_t variable, const Use& use);

  void Run(AllocatedCode& result);

 private:
  // A segment in which a split variable has a register.
  struct Stay {
    uint32_t variable;
    Segment range;
    Reg reg;
  };
  struct SplitVariable {
    Range stays;
    bool stored_at_defs = false;  // Else it is stored each time that it leaves a register.
  };
  struct PhiHome {
    uint32_t variable;
    BlockId block;
    friend auto operator<=>(const PhiHome&, const PhiHome&) = default;
  };

  void CollectStays();
  void ShareSlots();
  Place PlaceAt(uint32_t variable, Position position) const;
  Move MoveOf(uint32_t when, uint32_t to_variable, Place to, uint32_t from_variable,
              Place from) const;
  void ConnectStays(uint32_t variable);
  float AddStoresOnLeaving(uint32_t variable, const Stay& stay);
  void AddArrivals(uint32_t variable, const Stay& stay);
  void AddPhiMoves();
  void ApplyInterval(const Interval& interval);
  bool IsPhiHome(uint32_t variable, BlockId block) const;

  bool CanMoveEarly(uint32_t edge, uint32_t other_edge) const;
  void WriteMovesEarly(BlockId block, std::vector<Inst>& out, size_t begin);
  void WriteBlock(BlockId block, AllocatedCode& result);
  void WriteInst(uint32_t index, std::vector<Inst>& out) const;
  void WriteMoves(std::span<Move> moves, Position from, Position to, NodeId origin,
                  std::vector<Inst>& out);
  void WriteEdgeMoves(BlockId from, uint32_t edge, std::vector<Inst>& out);

  Allocation& a_;
  ParallelMover mover_;
  std::vector<uint32_t> split_variables_;
  std::vector<SplitVariable> splits_;  // For each variable.
  std::vector<Stay> stays_;
  std::vector<PhiHome> phi_homes_;
  std::vector<float> def_frequencies_;
  std::vector<uint32_t> incoming_edges_;  // For each entry of the graph's predecessor pool.
  // `when` is twice the instruction that they precede, plus one for all but the stores of what
  // the instruction before has defined.
  std::vector<Move> moves_;
  std::vector<Move> edge_moves_;  // `when` is the edge.
  std::vector<Range> edge_ranges_;
  std::vector<uint32_t> only_edges_;  // For each block with one predecessor: the edge into it.
  size_t next_move_ = 0;
  std::vector<BlockId> new_ids_;
};

}  // namespace dagd
