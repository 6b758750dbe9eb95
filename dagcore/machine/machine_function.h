// Machine code before and after register allocation.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/flow/loops.h"
#include "dagcore/graph/graph.h"
#include "dagcore/machine/inst.h"

namespace dagd {

struct VirtualRegister {
  uint8_t bank = 0;
  uint8_t bytes = 0;              // How much of it a copy or spill must keep.
  uint8_t significant_bits = 64;  // The bits above are zero.
  // For a phi input that is made on its edge and lives nowhere: its place in `edge_constants`.
  uint32_t edge_constant = kNone;
};

struct PhiMove {
  Reg to = kNoReg;
  Reg from = kNoReg;
};

// In SSA form, on the blocks and edges of the DAG. Each block ends with one terminator, which
// defines nothing. Physical registers live only within a block, or arrive at its top.
struct SelectedCode {
  std::vector<Inst> insts;
  std::vector<uint32_t> block_starts;  // One more than there are blocks.
  std::vector<VirtualRegister> registers;
  std::vector<Range> edge_moves;  // For each edge of the graph, in `phi_moves`.
  std::vector<PhiMove> phi_moves;
  std::vector<Inst> edge_constants;

  std::span<const PhiMove> moves(uint32_t edge) const { return Slice(phi_moves, edge_moves[edge]); }
};

struct MachineEdge {
  BlockId target = 0;
  float probability = 1;
};

struct MachineBlock {
  Range insts;
  Range edges;
  float frequency = 0;
  LoopId loop = 0;
  BlockId source = kNone;  // The DAG's block, unless this one holds an edge's moves.
  bool is_loop_header = false;
  bool has_frame = true;  // At its end.
};

// Blocks keep the DAG's order; one that holds an edge's moves follows the edge's source.
struct AllocatedCode {
  std::vector<Inst> insts;
  std::vector<MachineBlock> blocks;
  std::vector<MachineEdge> edge_pool;
  RegMask used_registers = 0;

  std::span<const MachineEdge> edges(BlockId block) const {
    return Slice(edge_pool, blocks[block].edges);
  }
  std::span<const Inst> code(BlockId block) const { return Slice(insts, blocks[block].insts); }
  const Inst& terminator(BlockId block) const { return code(block).back(); }
};

// Marks Inst::source of an instruction that recomputes a constant; the rest is a register's index.
inline constexpr uint32_t kRematerialized = 1U << 31;
// The operand that stands for def and uses[0] together when folding.
inline constexpr uint32_t kUpdatedOperand = 5;

// What the allocator needs to know of a target, for one function.
struct RegisterFile {
  std::array<uint8_t, kNumPhysical> order{};  // Each bank's registers, best first.
  RegMask allocatable = 0;
  RegMask callee_saved = 0;
  // A call may return a second time, when slots and registers of dead values are read again.
  bool returns_twice = false;
  // The frame may be set up later than on entry.
  bool shrink_wraps = false;
  // Has `inst` read a source from `bytes` of aligned memory at `location`, if it has such a form.
  bool (*fold)(Inst& inst, uint32_t operand, const Location& location, uint32_t bytes) = nullptr;
};

}  // namespace dagd
