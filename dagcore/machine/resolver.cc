#include "dagcore/machine/resolver.h"

#include <algorithm>
#include <bit>
#include <queue>
#include <utility>

namespace dagd {
namespace {

// Until slots are shared, a folded location names its variable, marked with this.
constexpr uint32_t kUnresolvedSlot = 1U << 31;

constexpr uint32_t Before(uint32_t inst) { return 2 * inst + 1; }
constexpr uint32_t After(uint32_t inst) { return 2 * inst + 2; }

}  // namespace

bool Resolver::FoldSpilledUse(uint32_t index, const Use& use) {
  const Variable& variable = a_.live.variables[index];
  Inst& inst = a_.code->insts[use.inst];
  const Reg reg = VirtualReg(index);
  Location location = SlotLocation(kUnresolvedSlot | index);

  if (variable.remat != kNone) {
    const Inst& remat = a_.live.remats[variable.remat];
    if (use.writes) {
      inst = Inst{};
      return true;
    }
    if (!remat.has(kConstantLoad)) return false;
    location = remat.location;
  } else if (inst.opcode == kCopyOpcode) {
    if (inst.def == inst.uses[0]) {
      inst = Inst{};
      return true;
    }
    inst.opcode = use.writes ? kSpillOpcode : kReloadOpcode;
    inst.imm = use.writes ? variable.bytes : std::min<int64_t>(inst.imm, variable.bytes);
    (use.writes ? inst.def : inst.uses[0]) = kNoReg;
    inst.location = location;
    return true;
  }

  if (!use.reads || std::ranges::count(inst.uses, reg) != 1) return false;
  uint32_t operand = std::ranges::find(inst.uses, reg) - inst.uses.begin();
  if (operand >= Inst::kSources || (use.writes && !inst.has(kTied))) return false;
  auto fold = [&] {
    if (use.writes && operand != 0) return false;
    return a_.file->fold(inst, use.writes ? kUpdatedOperand : operand, location, variable.bytes);
  };
  if (fold()) return true;
  if (!inst.has(kCommutable)) return false;
  std::swap(inst.uses[0], inst.uses[1]);
  operand ^= 1;
  return fold();
}

void Resolver::Run(AllocatedCode& result) {
  const Graph& graph = a_.graph();
  moves_.clear();
  edge_moves_.clear();
  CollectStays();
  ShareSlots();
  for (const uint32_t variable : split_variables_) ConnectStays(variable);
  AddPhiMoves();

  std::array<uint8_t, 2> widest_bytes = {8, 16};
  for (const Interval& interval : a_.intervals) {
    const Variable& variable = a_.live.variables[interval.variable];
    widest_bytes[variable.bank] = std::max(widest_bytes[variable.bank], variable.bytes);
    if (interval.reg != kNoReg) ApplyInterval(interval);
  }

  auto order = [](const Move& move) { return uint64_t{move.when} << 32 | move.to; };
  std::ranges::sort(moves_, {}, order);
  std::ranges::sort(edge_moves_, {}, order);
  edge_ranges_.assign(graph.edge_pool.size(), Range{});
  for (uint32_t i = edge_moves_.size(); i-- > 0;) {
    edge_ranges_[edge_moves_[i].when].begin = i;
    ++edge_ranges_[edge_moves_[i].when].size;
  }

  mover_.StartFunction(*a_.function, a_.file->allocatable, widest_bytes);
  result.insts.clear();
  result.blocks.clear();
  result.edge_pool.clear();
  result.used_registers = a_.used_registers;
  new_ids_.resize(graph.blocks.size());
  only_edges_.resize(graph.blocks.size());
  next_move_ = 0;
  for (BlockId block = 0; block < graph.blocks.size(); ++block) WriteBlock(block, result);
  for (MachineEdge& edge : result.edge_pool) {
    edge.target = edge.target < new_ids_.size() ? new_ids_[edge.target] : ~edge.target;
  }
}

void Resolver::CollectStays() {
  const Graph& graph = a_.graph();
  split_variables_.clear();
  stays_.clear();
  phi_homes_.clear();
  for (const Interval& interval : a_.intervals) {
    if (!a_.placements[interval.variable].is_split) continue;
    if (interval.progress == Progress::kWhole && !interval.is_rest) {
      split_variables_.push_back(interval.variable);
    }
    if (interval.reg == kNoReg || interval.progress == Progress::kSingleUse) continue;
    for (const Segment& segment : a_.segments(interval)) {
      stays_.push_back({interval.variable, segment, interval.reg});
    }
  }
  if (split_variables_.empty()) return;

  std::ranges::sort(stays_, {}, [](const Stay& stay) {
    return uint64_t{stay.variable} << 32 | stay.range.begin;
  });
  splits_.assign(a_.placements.size(), SplitVariable{});
  for (uint32_t i = stays_.size(); i-- > 0;) {
    splits_[stays_[i].variable].stays.begin = i;
    ++splits_[stays_[i].variable].stays.size;
  }

  def_frequencies_.assign(a_.placements.size(), 0);
  incoming_edges_.resize(graph.predecessor_pool.size());
  std::vector<uint32_t>& seen = new_ids_;
  seen.assign(graph.blocks.size(), 0);
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    const Range edges = graph.blocks[block].edges;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      const BlockId target = graph.edge_pool[edge].target;
      for (const PhiMove& move : a_.code->moves(edge)) {
        const uint32_t variable = IndexOf(move.to);
        if (!a_.placements[variable].is_split) continue;
        if (seen[target] == 0) phi_homes_.push_back({variable, target});
        if (move.to != move.from &&
            IsRegisterPlace(PlaceAt(variable, a_.live.BlockBegin(target)))) {
          def_frequencies_[variable] += a_.flow->frequency(block) * a_.flow->probability(edge);
        }
      }
      incoming_edges_[graph.blocks[target].predecessors.begin + seen[target]++] = edge;
    }
  }
  std::ranges::sort(phi_homes_);
}

// Variables whose extents do not overlap share a slot.
void Resolver::ShareSlots() {
  if (split_variables_.empty()) return;
  auto segments = [&](uint32_t variable) {
    return Slice(a_.live.segments, a_.live.variables[variable].segments);
  };
  std::ranges::sort(split_variables_, {}, [&](uint32_t variable) {
    return std::pair(segments(variable)[0].begin, variable);
  });
  using Tenancy = std::pair<Position, uint32_t>;
  std::array<std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>>, 8> by_size;
  for (const uint32_t index : split_variables_) {
    const Variable& variable = a_.live.variables[index];
    if (variable.remat != kNone) continue;
    const uint32_t size_log2 = std::countr_zero(variable.bytes);
    auto& slots = by_size[size_log2];
    uint32_t& slot = a_.placements[index].slot;
    if (!slots.empty() && slots.top().first < segments(index)[0].begin && !a_.file->returns_twice) {
      slot = slots.top().second;
      slots.pop();
    } else {
      slot = a_.function->AddFrameObject(variable.bytes, std::min(size_log2, 4U));
    }
    slots.emplace(segments(index).back().end, slot);
  }
}

// kNone stands for a constant that is nowhere.
Place Resolver::PlaceAt(uint32_t variable, Position position) const {
  const Placement& placement = a_.placements[variable];
  if (!placement.is_split)
    return placement.last_reg == kNoReg ? kNone : NumberOf(placement.last_reg);
  const auto stays = Slice(stays_, splits_[variable].stays);
  const auto stay =
      std::ranges::partition_point(stays, [&](const Stay& s) { return s.range.end <= position; });
  if (stay != stays.end() && stay->range.begin <= position) return NumberOf(stay->reg);
  return a_.live.variables[variable].remat != kNone ? kNone : SlotPlace(placement.slot);
}

Move Resolver::MoveOf(uint32_t when, uint32_t to_variable, Place to, uint32_t from_variable,
                      Place from) const {
  const Variable& source = a_.live.variables[from_variable];
  const Inst* constant = nullptr;
  if (from == kNone) {
    constant = source.remat != kNone
                   ? &a_.live.remats[source.remat]
                   : &a_.code->edge_constants[a_.code->registers[from_variable].edge_constant];
  }
  const Variable& target = a_.live.variables[to_variable];
  return {when, to, from, constant, target.bank, target.bytes, source.bytes};
}

bool Resolver::IsPhiHome(uint32_t variable, BlockId block) const {
  return std::ranges::binary_search(phi_homes_, PhiHome{variable, block});
}

// The moves that bring the variable into the stay's register.
void Resolver::AddArrivals(uint32_t variable, const Stay& stay) {
  const Liveness& live = a_.live;
  const Graph& graph = a_.graph();
  const Place to = NumberOf(stay.reg);
  BlockId block = live.BlockAt(stay.range.begin);
  if (stay.range.begin != live.BlockBegin(block)) {
    ++block;
    // At a write position the instruction defines it.
    if (stay.range.begin % 2 == 0) {
      const Place from = PlaceAt(variable, stay.range.begin - 1);
      if (from != to)
        moves_.push_back(MoveOf(Before(stay.range.begin / 2), variable, to, variable, from));
    }
  }
  for (; live.BlockBegin(block) < stay.range.end; ++block) {
    const Range predecessors = graph.blocks[block].predecessors;
    for (uint32_t i = predecessors.begin; i < predecessors.end(); ++i) {
      const Position exit = live.BlockEnd(graph.predecessor_pool[i]) - 1;
      if (exit >= stay.range.begin && exit < stay.range.end) continue;
      const Place from = PlaceAt(variable, exit);
      if (from == to) continue;
      if (IsPhiHome(variable, block)) break;
      edge_moves_.push_back(MoveOf(incoming_edges_[i], variable, to, variable, from));
    }
  }
}

// The stores where the variable goes from the stay to its slot. Returns how often they run.
float Resolver::AddStoresOnLeaving(uint32_t variable, const Stay& stay) {
  const Liveness& live = a_.live;
  const Graph& graph = a_.graph();
  const auto whole = Slice(live.segments, live.variables[variable].segments);
  const Place from = NumberOf(stay.reg);
  const Place slot = SlotPlace(a_.placements[variable].slot);
  auto is_in_slot = [&](Position position) {
    return (position < stay.range.begin || position >= stay.range.end) && Covers(whole, position) &&
           PlaceAt(variable, position) == slot;
  };
  float frequency = 0;
  BlockId block = live.BlockAt(stay.range.begin);
  for (; block < graph.blocks.size() && live.BlockEnd(block) <= stay.range.end; ++block) {
    const Range edges = graph.blocks[block].edges;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      const BlockId target = graph.edge_pool[edge].target;
      if (!is_in_slot(live.BlockBegin(target))) continue;
      if (IsPhiHome(variable, target) &&
          std::ranges::none_of(a_.code->moves(edge), [&](const PhiMove& move) {
            return move.to == VirtualReg(variable) && move.from == move.to;
          })) {
        continue;
      }
      edge_moves_.push_back(MoveOf(edge, variable, slot, variable, from));
      frequency += a_.flow->frequency(block) * a_.flow->probability(edge);
    }
  }
  if (stay.range.end != live.BlockBegin(block) && stay.range.end % 2 == 0 &&
      is_in_slot(stay.range.end)) {
    moves_.push_back(MoveOf(Before(stay.range.end / 2), variable, slot, variable, from));
    frequency += a_.flow->frequency(block);
  }
  return frequency;
}

void Resolver::ConnectStays(uint32_t variable) {
  const auto stays = Slice(stays_, splits_[variable].stays);
  for (const Stay& stay : stays) AddArrivals(variable, stay);
  if (a_.live.variables[variable].remat != kNone) return;

  const size_t moves = moves_.size();
  const size_t edge_moves = edge_moves_.size();
  float on_leaving = 0;
  for (const Stay& stay : stays) on_leaving += AddStoresOnLeaving(variable, stay);
  float at_defs = def_frequencies_[variable];
  const auto uses = Slice(a_.live.uses, a_.live.variables[variable].uses);
  for (const Use& use : uses) {
    if (use.writes && IsRegisterPlace(PlaceAt(variable, WritePosition(use.inst))))
      at_defs += use.frequency;
  }
  // One store where it is defined is also the least code, so it wins a near tie.
  if (on_leaving == 0 || at_defs > on_leaving * 1.25F) return;

  moves_.resize(moves);
  edge_moves_.resize(edge_moves);
  splits_[variable].stored_at_defs = true;
  const Place slot = SlotPlace(a_.placements[variable].slot);
  for (size_t i = 0; i < uses.size(); ++i) {
    if (!uses[i].writes) continue;
    const Position position = WritePosition(uses[i].inst);
    const auto stay =
        std::ranges::partition_point(stays, [&](const Stay& s) { return s.range.end <= position; });
    if (stay == stays.end() || stay->range.begin > position) continue;
    const bool overwritten = i + 1 < uses.size() && uses[i + 1].writes &&
                             uses[i + 1].begin() < stay->range.end &&
                             a_.live.BlockAt(uses[i + 1].begin()) == a_.live.BlockAt(position);
    if (!overwritten)
      moves_.push_back(MoveOf(After(uses[i].inst), variable, slot, variable, NumberOf(stay->reg)));
  }
}

void Resolver::AddPhiMoves() {
  const Graph& graph = a_.graph();
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    const Range edges = graph.blocks[block].edges;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      for (const PhiMove& move : a_.code->moves(edge)) {
        const uint32_t target = IndexOf(move.to);
        const uint32_t source = IndexOf(move.from);
        const Placement& placement = a_.placements[target];
        if (target == source && !placement.is_split) continue;
        const Place to = PlaceAt(target, a_.live.BlockBegin(graph.edge_pool[edge].target));
        const Place from = PlaceAt(source, a_.live.BlockEnd(block) - 1);
        // Within one variable, the way to its slot has been seen to.
        if (target == source && !IsRegisterPlace(to)) continue;
        if (to != from) edge_moves_.push_back(MoveOf(edge, target, to, source, from));
        const Place slot = SlotPlace(placement.slot);
        if (target != source && placement.is_split && splits_[target].stored_at_defs &&
            to != slot && from != slot) {
          edge_moves_.push_back(MoveOf(edge, target, slot, source, from));
        }
      }
    }
  }
}

void Resolver::ApplyInterval(const Interval& interval) {
  const uint32_t variable = interval.variable;
  const Reg name = VirtualReg(variable);
  const Variable& info = a_.live.variables[variable];
  for (const Use& use : a_.uses(interval)) {
    Inst& inst = a_.code->insts[use.inst];
    // `source` is free until the instruction is written, and holds the size of a tied copy.
    if (inst.def == name) {
      inst.def = interval.reg;
      inst.source = info.bytes;
    }
    for (Reg& reg : inst.uses) reg = reg == name ? interval.reg : reg;
    if (interval.progress != Progress::kSingleUse) continue;
    const Place slot = info.remat != kNone ? kNone : SlotPlace(a_.placements[variable].slot);
    const Place reg = NumberOf(interval.reg);
    if (use.reads) {
      // A stay that ends just here is stored only together with this move.
      const Position read = use.begin();
      const Place from =
          read == a_.live.BlockBegin(a_.live.BlockAt(read)) ? slot : PlaceAt(variable, read - 1);
      if (from != reg) moves_.push_back(MoveOf(Before(use.inst), variable, reg, variable, from));
    }
    if (use.writes) moves_.push_back(MoveOf(After(use.inst), variable, slot, variable, reg));
  }
}

void Resolver::WriteMoves(std::span<Move> moves, Position from, Position to, NodeId origin,
                          std::vector<Inst>& out) {
  RegMask free = 0;
  if (moves.size() > 1 || !IsRegisterPlace(moves[0].to)) {
    free = a_.file->allocatable & ~a_.unsaved_registers();
    for (uint32_t bank = 0; bank < 2; ++bank) {
      if (std::ranges::none_of(moves, [&](const Move& move) { return move.bank == bank; }))
        continue;
      free &= ~(a_.occupancy.Busy(bank, {from, from + 1}) | a_.occupancy.Busy(bank, {to, to + 1}));
    }
  }
  mover_.Emit(moves, free, origin, out);
}

void Resolver::WriteEdgeMoves(BlockId from, uint32_t edge, std::vector<Inst>& out) {
  const Range range = edge_ranges_[edge];
  if (range.size == 0) return;
  const Position exit = a_.live.BlockEnd(from) - 1;
  WriteMoves({&edge_moves_[range.begin], range.size}, exit,
             a_.live.BlockBegin(a_.graph().edge_pool[edge].target), a_.code->insts[exit / 2].origin,
             out);
}

void Resolver::WriteInst(uint32_t index, std::vector<Inst>& out) const {
  Inst inst = a_.code->insts[index];
  if (inst.location.anchor == Anchor::kFrameObject &&
      (inst.location.index & kUnresolvedSlot) != 0) {
    inst.location.index = a_.placements[inst.location.index & ~kUnresolvedSlot].slot;
  }
  if (inst.has(kTied) && inst.def != inst.uses[0]) {
    if (inst.has(kCommutable) && inst.def == inst.uses[1]) {
      std::swap(inst.uses[0], inst.uses[1]);
    } else if (!inst.has(kMayUntie)) {
      out.push_back(MakeCopy(inst.def, inst.uses[0], inst.source));
      out.back().origin = inst.origin;
      inst.uses[0] = inst.def;
    }
  }
  inst.source = index;
  out.push_back(inst);
}

// Whether a few moves into registers do no harm on the branch's other edge.
bool Resolver::CanMoveEarly(uint32_t edge, uint32_t other_edge) const {
  const Graph& graph = a_.graph();
  const auto moves = Slice(edge_moves_, edge_ranges_[edge]);
  const float probability = a_.flow->probability(edge);
  const size_t limit = probability > 0.7F ? 4 : probability > 0.2F ? 2 : 0;
  if (moves.empty() || moves.size() > limit ||
      graph.predecessors(graph.edge_pool[edge].target).size() == 1)
    return false;
  const Position other = a_.live.BlockBegin(graph.edge_pool[other_edge].target);
  auto is_read = [&](Place place, uint32_t by_edge) {
    return std::ranges::contains(Slice(edge_moves_, edge_ranges_[by_edge]), place, &Move::from);
  };
  // One that another of them reads could be part of a cycle, and need a spare register.
  return std::ranges::all_of(moves, [&](const Move& move) {
    return IsRegisterPlace(move.to) && a_.occupancy.IsFree(move.to, {other, other + 1}) &&
           !is_read(move.to, other_edge) && !is_read(move.to, edge);
  });
}

// Saves an edge its own block, by making its moves before the branch.
void Resolver::WriteMovesEarly(BlockId block, std::vector<Inst>& out, size_t begin) {
  uint32_t edge = a_.graph().blocks[block].edges.begin;
  if (!CanMoveEarly(edge, edge + 1)) {
    if (!CanMoveEarly(edge + 1, edge)) return;
    ++edge;
  }
  const auto first = static_cast<ptrdiff_t>(out.size());
  WriteEdgeMoves(block, edge, out);
  edge_ranges_[edge].size = 0;
  // The compare and the branch fuse only if they are neighbours.
  const auto moves = out.begin() + first;
  if (static_cast<size_t>(first) == begin || moves[-1].def != kNoReg ||
      moves[-1].opcode < kFirstTargetOpcode || (moves[-1].clobbers | moves[-1].fixed_uses) != 0 ||
      std::any_of(
          moves, out.end(),
          [&](const Inst& move) {
            return move.opcode == kReloadOpcode || std::ranges::contains(moves[-1].uses, move.def);
          })) {
    return;
  }
  std::rotate(moves - 1, moves, out.end());
}

void Resolver::WriteBlock(BlockId block, AllocatedCode& result) {
  const Graph& graph = a_.graph();
  const ControlFlow& flow = *a_.flow;
  std::vector<Inst>& out = result.insts;
  const Range edges = graph.blocks[block].edges;
  const uint32_t terminator = a_.code->block_starts[block + 1] - 1;
  auto ends_in_jump = [&](BlockId id) {
    return a_.code->insts[a_.code->block_starts[id + 1] - 1].opcode == kJumpOpcode;
  };
  auto size = [](const auto& table) { return static_cast<uint32_t>(table.size()); };

  const uint32_t begin = size(out);
  if (const auto from = graph.predecessors(block); from.size() == 1 && !ends_in_jump(from[0])) {
    if (!edge_moves_.empty()) WriteEdgeMoves(from[0], only_edges_[block], out);
  }
  for (uint32_t i = a_.code->block_starts[block]; i <= terminator; ++i) {
    while (next_move_ < moves_.size() && moves_[next_move_].when <= Before(i)) {
      const size_t first = next_move_;
      while (next_move_ < moves_.size() && moves_[next_move_].when == moves_[first].when)
        ++next_move_;
      WriteMoves({&moves_[first], next_move_ - first}, std::max(ReadPosition(i), 1U) - 1,
                 ReadPosition(i), a_.code->insts[i].origin, out);
    }
    if (i == terminator && ends_in_jump(block)) WriteEdgeMoves(block, edges.begin, out);
    if (i == terminator && a_.code->insts[i].opcode == kBranchOpcode)
      WriteMovesEarly(block, out, begin);
    WriteInst(i, out);
  }

  new_ids_[block] = size(result.blocks);
  const uint32_t first_edge = size(result.edge_pool);
  const LoopId loop = flow.loops().of(block);
  result.blocks.push_back({{begin, size(out) - begin},
                           {first_edge, edges.size},
                           flow.frequency(block),
                           loop,
                           block,
                           flow.loops().IsHeader(block)});
  for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
    result.edge_pool.push_back({graph.edge_pool[edge].target, flow.probability(edge)});
  }
  for (uint32_t edge = edges.begin; edge < edges.end() && !ends_in_jump(block); ++edge) {
    const BlockId target = graph.edge_pool[edge].target;
    only_edges_[target] = edge;
    if (edge_ranges_[edge].size == 0 || graph.predecessors(target).size() == 1) continue;
    // A complemented id is final; the others are the DAG's until Run() maps them.
    result.edge_pool[first_edge + edge - edges.begin].target = ~size(result.blocks);
    const uint32_t first = size(out);
    WriteEdgeMoves(block, edge, out);
    out.emplace_back().opcode = kJumpOpcode;
    result.blocks.push_back({{first, size(out) - first},
                             {size(result.edge_pool), 1},
                             flow.frequency(block) * flow.probability(edge),
                             flow.loops().Common(loop, flow.loops().of(target))});
    result.edge_pool.push_back({target});
  }
}

}  // namespace dagd
