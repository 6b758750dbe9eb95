#include "dagcore/machine/liveness.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace dagd {

void Liveness::Compute(const Graph& graph, const ControlFlow& flow, SelectedCode& code,
                       bool merge) {
  graph_ = &graph;
  flow_ = &flow;
  code_ = &code;
  const uint32_t count = code.registers.size();
  values_.resize(count);
  variables.assign(count, Variable{});
  for (uint32_t i = 0; i < count; ++i) {
    values_[i] = {.parent = i};
    variables[i].bank = code.registers[i].bank;
    variables[i].bytes = code.registers[i].bytes;
  }
  segments.clear();
  remats.clear();
  far_uses_.clear();
  phi_affinities_.clear();
  copies_.clear();
  inst_blocks_.resize(code.insts.size());
  live_blocks_.assign(graph.blocks.size() / 64 + 1, 0);
  live_ends_.resize(graph.blocks.size());
  covered_for_.assign(flow.loops().size(), kNone);

  for (BlockId block = 0; block < graph.blocks.size(); ++block) ScanBlock(block);
  for (uint32_t i = 0; i < count; ++i) {
    if (values_[i].block != kNone) BuildSegments(i);
  }
  MergeCopies(merge);
  CollectUses();
}

void Liveness::NoteUse(Reg reg, BlockId block, Position end) {
  Value& value = values_[IndexOf(reg)];
  if (value.block == block) {
    value.end = std::max(value.end, end);
  } else if (value.first_far_use != kNone && far_uses_[value.first_far_use].block == block) {
    Position& known = far_uses_[value.first_far_use].end;
    known = std::max(known, end);
  } else {
    far_uses_.push_back({block, end, value.first_far_use});
    value.first_far_use = far_uses_.size() - 1;
  }
}

void Liveness::ScanBlock(BlockId block) {
  auto define = [&](Reg reg, BlockId home, Position position) {
    Value& value = values_[IndexOf(reg)];
    if (value.block != kNone) return;
    value.block = home;
    value.begin = position;
    value.end = position + 1;
  };
  for (uint32_t i = code_->block_starts[block]; i < code_->block_starts[block + 1]; ++i) {
    inst_blocks_[i] = block;
    const Inst& inst = code_->insts[i];
    for (uint32_t k = 0; k < inst.uses.size(); ++k) {
      if (!IsVirtual(inst.uses[k])) continue;
      NoteUse(inst.uses[k], block, WritePosition(i) + (inst.IsLateUse(k) ? 1 : 0));
    }
    if (!IsVirtual(inst.def)) continue;
    define(inst.def, block, WritePosition(i));
    if (inst.has(kRematerializable)) {
      variables[IndexOf(inst.def)].remat = remats.size();
      remats.push_back(inst);
    } else if ((inst.has(kTied) || inst.opcode == kCopyOpcode) && IsVirtual(inst.uses[0])) {
      copies_.push_back(i);
    }
  }

  const Range edges = graph_->blocks[block].edges;
  for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
    const BlockId target = graph_->edge_pool[edge].target;
    for (const PhiMove& move : code_->moves(edge)) {
      define(move.to, target, BlockBegin(target));
      if (code_->registers[IndexOf(move.from)].edge_constant != kNone) continue;
      NoteUse(move.from, block, BlockEnd(block));
      phi_affinities_.push_back({flow_->frequency(block) * flow_->probability(edge),
                                 IndexOf(move.to), IndexOf(move.from)});
    }
  }
}

// Walks from each use up to the definition, so the work is the size of the answer.
void Liveness::BuildSegments(uint32_t index) {
  Value& value = values_[index];
  Variable& variable = variables[index];
  variable.segments.begin = segments.size();
  const Loops& loops = flow_->loops();
  const LoopId home = loops.of(value.block);
  BlockId last = value.block;
  auto reach = [&](BlockId block, Position end) {
    if (block == value.block) {
      value.end = end;
      return;
    }
    // A value from outside a loop is live in all of it or in none.
    LoopId whole = 0;
    for (LoopId loop = loops.of(block); !loops.Encloses(loop, home); loop = loops[loop].parent) {
      if (covered_for_[loop] == index) return;
      if (!loops[loop].is_contiguous()) continue;
      covered_for_[loop] = index;
      whole = loop;
    }
    if (whole != 0) {
      block = loops[whole].header;
      end = BlockEnd(loops[whole].last);
    }
    uint64_t& word = live_blocks_[block / 64];
    const uint64_t bit = uint64_t{1} << (block % 64);
    live_ends_[block] = (word & bit) != 0 ? std::max(live_ends_[block], end) : end;
    if ((word & bit) != 0) return;
    word |= bit;
    last = std::max(last, block);
    stack_.push_back(block);
  };
  for (uint32_t use = value.first_far_use; use != kNone; use = far_uses_[use].next) {
    reach(far_uses_[use].block, far_uses_[use].end);
  }
  while (!stack_.empty()) {
    const BlockId block = stack_.back();
    stack_.pop_back();
    for (const BlockId from : graph_->predecessors(block)) reach(from, BlockEnd(from));
  }

  segments.push_back({value.begin, value.end});
  variable.spans_blocks = last != value.block;
  for (uint32_t word = value.block / 64; variable.spans_blocks && word <= last / 64; ++word) {
    for (uint64_t& bits = live_blocks_[word]; bits != 0; bits &= bits - 1) {
      const BlockId block = word * 64 + std::countr_zero(bits);
      if (segments.back().end == BlockBegin(block)) {
        segments.back().end = live_ends_[block];
      } else {
        segments.push_back({BlockBegin(block), live_ends_[block]});
      }
    }
  }
  value.capacity = variable.segments.size = segments.size() - variable.segments.begin;
}

uint32_t Liveness::Find(uint32_t index) {
  while (values_[index].parent != index) {
    index = values_[index].parent = values_[values_[index].parent].parent;
  }
  return index;
}

bool Liveness::Merge(uint32_t a, uint32_t b) {
  a = Find(a);
  b = Find(b);
  if (a == b) return true;
  if (variables[a].segments.size < variables[b].segments.size) std::swap(a, b);
  Variable& large = variables[a];
  Variable& small = variables[b];
  if (large.remat != kNone || small.remat != kNone) return false;
  std::span<const Segment> rest = Slice(segments, large.segments);
  for (const Segment& segment : Slice(segments, small.segments)) {
    rest = rest.subspan(SegmentAfter(rest, segment.begin) - rest.data());
    if (rest.empty()) break;
    if (rest.front().begin < segment.end) return false;
  }

  const uint32_t total = large.segments.size + small.segments.size;
  if (total > values_[a].capacity) {
    const uint32_t begin = segments.size();
    values_[a].capacity = total * 2;
    segments.resize(begin + total * 2);
    std::copy_n(&segments[large.segments.begin], large.segments.size, &segments[begin]);
    large.segments.begin = begin;
  }
  Segment* const first = &segments[large.segments.begin];
  Segment* unmoved = first + large.segments.size;
  for (uint32_t left = small.segments.size; left > 0; --left) {
    const Segment segment = segments[small.segments.begin + left - 1];
    Segment* later = first + (SegmentAfter({first, unmoved}, segment.begin) - first);
    std::copy_backward(later, unmoved, unmoved + left);
    unmoved = later;
    unmoved[left - 1] = segment;
  }
  large.segments.size = total;
  large.bytes = std::max(large.bytes, small.bytes);
  large.spans_blocks |= small.spans_blocks;
  small.segments.size = 0;
  values_[b].parent = a;
  return true;
}

void Liveness::Relate(uint32_t a, uint32_t b) {
  if (a == b) return;
  auto add = [](Variable& variable, uint32_t other) {
    if (variable.kin[0] == kNone) {
      variable.kin[0] = other;
    } else if (variable.kin[1] == kNone && variable.kin[0] != other) {
      variable.kin[1] = other;
    }
  };
  add(variables[a], b);
  add(variables[b], a);
}

void Liveness::MergeCopies(bool merge) {
  // Hottest first, but a stretch of the function at a time: a merge moves all later segments.
  constexpr size_t kStretch = 4096;
  for (std::span rest(phi_affinities_); !rest.empty();) {
    const std::span stretch = rest.first(std::min(rest.size(), kStretch));
    std::ranges::sort(stretch, [](const Affinity& x, const Affinity& y) {
      return std::tie(y.frequency, x.a, x.b) < std::tie(x.frequency, y.a, y.b);
    });
    rest = rest.subspan(stretch.size());
  }
  if (merge) {
    for (const Affinity& affinity : phi_affinities_) {
      if (Merge(affinity.a, affinity.b)) variables[Find(affinity.a)].spans_blocks = true;
    }
    for (const uint32_t i : copies_) {
      Inst& inst = code_->insts[i];
      auto merge_with = [&](Reg source) {
        return IsVirtual(source) &&
               variables[IndexOf(source)].bank == variables[IndexOf(inst.def)].bank &&
               Merge(IndexOf(inst.def), IndexOf(source));
      };
      if (!merge_with(inst.uses[0]) && inst.has(kCommutable)) merge_with(inst.uses[1]);
    }
  }
  for (const Affinity& affinity : phi_affinities_) {
    const uint32_t a = Find(affinity.a);
    const uint32_t b = Find(affinity.b);
    if (a == b) continue;
    Relate(a, b);
    variables[a].phi_frequency += affinity.frequency;
    variables[b].phi_frequency += affinity.frequency;
  }
  for (const uint32_t i : copies_) {
    Relate(Find(IndexOf(code_->insts[i].def)), Find(IndexOf(code_->insts[i].uses[0])));
  }
}

void Liveness::CollectUses() {
  auto rename = [&](Reg& reg) {
    const uint32_t index = Find(IndexOf(reg));
    reg = VirtualReg(index);
    return index;
  };
  for (PhiMove& move : code_->phi_moves) {
    rename(move.to);
    rename(move.from);
  }
  for (Inst& inst : code_->insts) {
    if (IsVirtual(inst.def)) ++variables[rename(inst.def)].uses.size;
    for (Reg& reg : inst.uses) {
      if (IsVirtual(reg)) ++variables[rename(reg)].uses.size;
    }
  }

  uint32_t total = 0;
  for (Variable& variable : variables) {
    variable.uses.begin = total;
    total += std::exchange(variable.uses.size, 0);
    if (variable.segments.size < 2) continue;
    Segment* const first = &segments[variable.segments.begin];
    Segment* last = first;
    for (const Segment& segment : Slice(segments, variable.segments).subspan(1)) {
      if (last->end == segment.begin) {
        last->end = segment.end;
      } else {
        *++last = segment;
      }
    }
    variable.segments.size = last - first + 1;
  }

  uses.resize(total);
  for (uint32_t i = 0; i < code_->insts.size(); ++i) {
    const Inst& inst = code_->insts[i];
    auto use_of = [&](Reg reg) -> Use& {
      Range& range = variables[IndexOf(reg)].uses;
      if (range.size == 0 || uses[range.end() - 1].inst != i) {
        uses[range.begin + range.size++] = {.inst = i,
                                            .frequency = flow_->frequency(inst_blocks_[i])};
      }
      return uses[range.end() - 1];
    };
    for (uint32_t k = 0; k < inst.uses.size(); ++k) {
      if (!IsVirtual(inst.uses[k])) continue;
      Use& use = use_of(inst.uses[k]);
      use.reads = 1;
      use.late |= inst.IsLateUse(k) ? 1 : 0;
    }
    if (IsVirtual(inst.def)) use_of(inst.def).writes = 1;

    if (inst.opcode == kCopyOpcode && IsVirtual(inst.def) != IsVirtual(inst.uses[0])) {
      Reg& hint = variables[IndexOf(std::max(inst.def, inst.uses[0]))].hint;
      if (hint == kNoReg) hint = std::min(inst.def, inst.uses[0]);
    }
  }
}

}  // namespace dagd
