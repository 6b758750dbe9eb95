// The parts of the back end that no target's tests could tell apart.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include "dagcore/flow/control_flow.h"
#include "dagcore/machine/allocator.h"
#include "dagcore/machine/checker.h"
#include "dagcore/machine/parallel_move.h"
#include "dagcore/support/error.h"

namespace dagd {
namespace {

// Blocks that hold only their terminators.
Function WithEdges(const std::vector<std::vector<Edge>>& blocks) {
  Function function;
  Graph& graph = function.graph;
  graph.nodes.push_back({.op = Op::kUndef, .type = kI1});
  for (const std::vector<Edge>& edges : blocks) {
    const Range range = {static_cast<uint32_t>(graph.edge_pool.size()),
                         static_cast<uint32_t>(edges.size())};
    graph.blocks.push_back({.begin = graph.size(), .end = graph.size() + 1, .edges = range});
    graph.nodes.push_back({.op = std::array{Op::kReturn, Op::kJump, Op::kBranch}[edges.size()]});
    graph.edge_pool.insert(graph.edge_pool.end(), edges.begin(), edges.end());
  }
  graph.ComputePredecessors();
  return function;
}

TEST(ControlFlow, FindsNestedLoopsAndTheirFrequencies) {
  ControlFlow flow;
  flow.Compute(WithEdges({{{1}}, {{2}}, {{2, 9}, {3, 1}}, {{1, 3}, {4, 1}}, {}}));
  const Loops& loops = flow.loops();
  EXPECT_EQ(loops.size(), 3);
  EXPECT_EQ(loops[loops.of(2)].parent, loops.of(3));
  EXPECT_EQ(loops.of(4), 0);
  EXPECT_EQ(flow.Preheader(loops.of(2)), 1);
  EXPECT_NEAR(flow.frequency(1), 4, 0.01);
  EXPECT_NEAR(flow.frequency(2), 40, 0.1);
  EXPECT_NEAR(flow.frequency(4), 1, 0.01);
}

TEST(ControlFlow, ACycleWithTwoEntriesIsNoLoop) {
  ControlFlow flow;
  flow.Compute(WithEdges({{{1}, {2}}, {{2}}, {{1}, {3}}, {}}));
  EXPECT_EQ(flow.loops().size(), 1);
  EXPECT_EQ(flow.dominators().parent(2), 0);
}

Place PlaceOf(Reg reg, const Inst& inst) {
  return reg != kNoReg ? NumberOf(reg) : SlotPlace(inst.location.index);
}

TEST(ParallelMover, MovesAsIfAtOnceWithOrWithoutAFreeRegister) {
  const std::vector<Place> places = {0, 1, 2, SlotPlace(0), SlotPlace(1), SlotPlace(2)};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test is repeatable.
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<Move> moves;
    std::map<Place, Place> values;
    std::map<Place, Place> wanted;
    for (const Place to : places) {
      const Place from = places[random() % places.size()];
      if (from != to) moves.push_back({.to = to, .from = from, .to_bytes = 8, .from_bytes = 8});
      values[to] = to;
      wanted[to] = from;
    }
    Function function;
    function.frame_objects.resize(3);
    const RegMask free = trial % 2 == 0 ? 0 : 0b1000;
    ParallelMover mover;
    mover.StartFunction(function, 0b111 | free, {8, 16});
    std::vector<Inst> code;
    mover.Emit(moves, free, kNone, code);

    for (const Inst& inst : code) {
      const Place value = values.at(PlaceOf(inst.uses[0], inst));
      values[PlaceOf(inst.def, inst)] = value;
    }
    for (const Place place : places) ASSERT_EQ(values[place], wanted[place]) << "trial " << trial;
  }
}

// Six values live through a loop that has three registers.
class TightLoop : public testing::Test {
 protected:
  static constexpr uint32_t kValues = 6;

  TightLoop() {
    selected.registers.assign(kValues, {.bytes = 8});
    selected.edge_moves.resize(function.graph.edge_pool.size());
    selected.block_starts = {0};
    for (uint32_t i = 0; i < kValues; ++i) {
      selected.insts.push_back({.opcode = kFirstTargetOpcode, .def = VirtualReg(i)});
    }
    EndBlock(kJumpOpcode);
    for (uint32_t i = 0; i < kValues; ++i) {
      selected.insts.push_back(
          {.opcode = kFirstTargetOpcode, .uses = {VirtualReg(i), VirtualReg((i + 2) % kValues)}});
    }
    EndBlock(kBranchOpcode);
    EndBlock(kFirstTargetOpcode);

    RegisterFile file{.allocatable = 0b111};
    std::ranges::iota(file.order, 0);
    file.fold = [](Inst&, uint32_t, const Location&, uint32_t) { return false; };
    ControlFlow flow;
    flow.Compute(function);
    SelectedCode renamed = selected;
    RegisterAllocator().Run(function, flow, file, renamed, allocated);
  }

  void EndBlock(uint16_t opcode) {
    selected.insts.push_back({.opcode = opcode});
    selected.block_starts.push_back(selected.insts.size());
  }

  void Check() const { CheckAllocation(function.graph, selected, allocated); }

  Function function = WithEdges({{{1}}, {{1}, {2}}, {}});
  SelectedCode selected;
  AllocatedCode allocated;
};

TEST_F(TightLoop, KeepsToItsRegistersAndPassesTheChecker) {
  EXPECT_EQ(allocated.used_registers, 0b111);
  EXPECT_NO_THROW(Check());
}

TEST_F(TightLoop, TheCheckerSeesLostSpills) {
  for (Inst& inst : allocated.insts) {
    if (inst.opcode == kSpillOpcode) inst.location = SlotLocation(99);
  }
  EXPECT_THROW(Check(), CompileError);
}

TEST_F(TightLoop, TheCheckerSeesReloadsIntoTheWrongRegister) {
  for (Inst& inst : allocated.insts) {
    if (inst.opcode == kReloadOpcode) inst.def = PhysicalReg(7);
  }
  EXPECT_THROW(Check(), CompileError);
}

TEST_F(TightLoop, TheCheckerSeesExchangedOperands) {
  Inst& user = *std::ranges::find_if(allocated.insts,
                                     [](const Inst& inst) { return inst.uses[1] != kNoReg; });
  std::swap(user.uses[0], user.uses[1]);
  EXPECT_THROW(Check(), CompileError);
}

}  // namespace
}  // namespace dagd
