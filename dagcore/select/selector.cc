#include "dagcore/select/selector.h"

#include <algorithm>
#include <utility>

namespace dagd {
namespace {

// More would only push each other out of the registers.
constexpr std::array<uint32_t, 2> kMaxLoopConstants = {6, 14};
// A constant is made once for uses that lie at most this many instructions apart.
constexpr size_t kMaxSharingDistance = 32;

bool MakesTheSame(const Inst& a, const Inst& b) {
  return a.opcode == b.opcode && a.imm == b.imm && a.location == b.location;
}

}  // namespace

void Selector::SelectFunction(Function& function, const ControlFlow& flow, SelectedCode& code) {
  function_ = &function;
  flow_ = &flow;
  code_ = &code;
  const Graph& source = function.graph;
  nodes_ = source.nodes.data();
  source.CountUses(uses_);
  NumberEpochs();
  values_.assign(source.size(), kNoReg);
  next_results_.assign(source.size(), kNone);
  pending_.clear();
  group_ends_.assign(1, 0);
  block_groups_.assign(source.blocks.size() + 1, 0);
  hoisted_.clear();
  loop_constants_.assign(flow.loops().size(), LoopConstants{});
  block_constants_.assign(source.blocks.size(), kNone);
  code.registers.clear();
  code.phi_moves.clear();
  code.edge_constants.clear();
  code.edge_moves.resize(source.edge_pool.size());

  for (block_ = source.blocks.size(); block_-- > 0;) {
    SelectBlock();
    block_groups_[block_] = group_ends_.size() - 1;
  }
  Finish();
}

void Selector::NumberEpochs() {
  epochs_.resize(graph().size());
  uint32_t epoch = 0;
  for (NodeId id = 0; id < graph().size(); ++id) {
    epochs_[id] = epoch;
    epoch += node(id).has_effect() ? 1 : 0;
  }
}

void Selector::CloseGroup() {
  if (group_ends_.back() != pending_.size()) group_ends_.push_back(pending_.size());
}

void Selector::SelectBlock() {
  const Block& block = graph().blocks[block_];
  first_arrival_ = kNone;
  nearby_constants_.clear();
  current_ = block.terminator();
  origin_ = graph().origins[current_];
  for (uint32_t i = block_constants_[block_]; i != kNone; i = hoisted_[i].next_in_block) {
    Append(hoisted_[i].inst);
  }
  SelectEdges();

  for (current_ = block.end; current_-- > block.begin;) {
    const Node& selected = node(current_);
    // A node that has a real register already was selected together with a later one.
    const Reg value = values_[current_];
    if (value == kNoReg ? !selected.has_effect() : value != Placeholder(current_)) continue;
    if (selected.op == Op::kPhi) {
      values_[current_] = NewRegister(RegisterFor(selected.type));
    } else if (selected.op == Op::kResult) {
      next_results_[current_] = std::exchange(next_results_[selected.slots[0]], current_);
    } else if (selected.op == Op::kArgument || selected.op == Op::kLandingPad) {
      next_results_[current_] = std::exchange(first_arrival_, current_);
    } else {
      origin_ = graph().origins[current_];
      if (Is(selected.op, kHasSignature)) nearby_constants_.clear();
      values_[current_] = SelectNode(current_);
      CloseGroup();
    }
  }
  current_ = block.begin;
  if (first_arrival_ != kNone) AttributeTo(first_arrival_);
  SelectEntry(block_);
  CloseGroup();
}

void Selector::SelectEdges() {
  const Range edges = graph().blocks[block_].edges;
  for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
    const BlockId target = graph().edge_pool[edge].target;
    const uint32_t first = code_->phi_moves.size();
    uint32_t index = kNone;
    graph().ForEachPhi(target, [&](NodeId phi) {
      // Behind a back edge its users have yet to be selected.
      if (target <= block_ ? uses_[phi] == 0 : values_[phi] == kNoReg) return;
      if (values_[phi] == kNoReg) Demand(phi);
      if (index == kNone) index = graph().PredecessorIndex(target, block_);
      const Reg from = SelectPhiInput(graph().operand(phi, index));
      code_->phi_moves.push_back({Placeholder(phi), from});
    });
    code_->edge_moves[edge] = {first, static_cast<uint32_t>(code_->phi_moves.size()) - first};
  }
}

std::span<const NodeId> Selector::Results(NodeId producer, uint32_t count) {
  results_.assign(count, kNone);
  // Each edge of an asm goto has results of its own.
  NodeId id = producer == kNone ? first_arrival_ : std::exchange(next_results_[producer], kNone);
  for (; id != kNone; id = next_results_[id]) {
    NodeId& result = results_[node(id).imm];
    if (result == kNone) {
      result = id;
    } else {
      values_[id] = Placeholder(result);
    }
  }
  return results_;
}

bool Selector::HoistsConstants(uint32_t bank) const {
  const LoopId loop = flow_->loops().of(block_);
  return loop != 0 && !flow_->CallsOften(loop) &&
         loop_constants_[loop].counts[bank] < kMaxLoopConstants[bank] &&
         flow_->frequency(block_) > 2 * flow_->frequency(flow_->Preheader(loop)) &&
         flow_->frequency(block_) * 8 > flow_->frequency(flow_->loops()[loop].header);
}

Reg Selector::Constant(const Inst& inst, VirtualRegister info) {
  const LoopId loop = flow_->loops().of(block_);
  LoopConstants& constants = loop_constants_[loop];
  for (uint32_t i = constants.first; i != kNone; i = hoisted_[i].next_in_loop) {
    if (MakesTheSame(hoisted_[i].inst, inst)) return hoisted_[i].inst.def;
  }
  Inst definition = inst;
  definition.flags |= kRematerializable;
  if (inst.opcode == kUndefinedOpcode || !HoistsConstants(info.bank)) {
    return ConstantHere(definition, info);
  }
  definition.def = NewRegister(info);
  uint32_t& first_in_block = block_constants_[flow_->Preheader(loop)];
  hoisted_.push_back({definition, constants.first, first_in_block});
  constants.first = first_in_block = hoisted_.size() - 1;
  ++constants.counts[info.bank];
  return definition.def;
}

// Nodes are selected last first, so an equal constant that was made for a later one moves up here.
Reg Selector::ConstantHere(Inst definition, VirtualRegister info) {
  std::erase_if(nearby_constants_,
                [&](uint32_t place) { return place + kMaxSharingDistance < pending_.size(); });
  const auto shared = std::ranges::find_if(nearby_constants_, [&](uint32_t place) {
    return MakesTheSame(pending_[place], definition) &&
           code_->registers[IndexOf(pending_[place].def)].bytes == info.bytes;
  });
  if (shared == nearby_constants_.end()) {
    if (definition.opcode != kUndefinedOpcode) nearby_constants_.push_back(pending_.size());
    definition.def = NewRegister(info);
  } else if (*shared >= group_ends_.back()) {
    return pending_[*shared].def;
  } else {
    Inst& later = pending_[std::exchange(*shared, pending_.size())];
    definition.def = later.def;
    later.opcode = kDeletedOpcode;
  }
  return Append(definition).def;
}

Reg Selector::EdgeConstant(const Inst& inst, VirtualRegister info) {
  info.edge_constant = code_->edge_constants.size();
  return code_->edge_constants.emplace_back(inst).def = NewRegister(info);
}

Reg Selector::Resolve(Reg reg) {
  if ((reg & kPlaceholder) == 0) return reg;
  Reg resolved = reg;
  while ((resolved & kPlaceholder) != 0) resolved = values_[resolved & ~kPlaceholder];
  while ((reg & kPlaceholder) != 0) reg = std::exchange(values_[reg & ~kPlaceholder], resolved);
  return resolved;
}

std::vector<Reg> Selector::NodeRegisters() const {
  std::vector<Reg> registers(values_.size(), kNoReg);
  for (NodeId id = 0; id < values_.size(); ++id) {
    Reg reg = values_[id];
    // A node stands only for earlier ones.
    if ((reg & kPlaceholder) != 0) reg = registers[reg & ~kPlaceholder];
    if (!IsVirtual(reg) || node(id).type.is_none()) continue;
    registers[id] = renames_[IndexOf(reg)] != kNoReg ? renames_[IndexOf(reg)] : reg;
  }
  return registers;
}

// A phi has no more significant bits than its inputs.
void Selector::NarrowPhis() {
  std::vector<VirtualRegister>& registers = code_->registers;
  for (PhiMove& move : code_->phi_moves) {
    move = {Resolve(move.to), Resolve(move.from)};
    registers[IndexOf(move.to)].significant_bits = 0;
  }
  constexpr int kMaxRounds = 4;
  for (int round = 0; round < kMaxRounds; ++round) {
    bool changed = false;
    for (size_t i = code_->phi_moves.size(); i-- > 0;) {
      const PhiMove& move = code_->phi_moves[i];
      uint8_t& bits = registers[IndexOf(move.to)].significant_bits;
      const uint8_t incoming = registers[IndexOf(move.from)].significant_bits;
      changed |= incoming > bits;
      bits = std::max(bits, incoming);
    }
    if (!changed) return;
  }
  for (const PhiMove& move : code_->phi_moves) registers[IndexOf(move.to)].significant_bits = 64;
}

// Puts the groups in order, names the real registers, and drops needless zero extensions.
void Selector::Finish() {
  NarrowPhis();
  renames_.assign(code_->registers.size(), kNoReg);
  auto rename = [&](Reg& reg) {
    if (!IsVirtual(reg)) return;
    reg = Resolve(reg);
    if (IsVirtual(reg) && renames_[IndexOf(reg)] != kNoReg) reg = renames_[IndexOf(reg)];
  };
  std::vector<Inst>& insts = code_->insts;
  insts.clear();
  insts.reserve(pending_.size());
  code_->block_starts.clear();
  for (BlockId block = 0; block < graph().blocks.size(); ++block) {
    code_->block_starts.push_back(insts.size());
    for (uint32_t group = block_groups_[block]; group > block_groups_[block + 1]; --group) {
      for (uint32_t i = group_ends_[group - 1]; i < group_ends_[group]; ++i) {
        Inst& inst = pending_[i];
        if (inst.opcode == kDeletedOpcode) continue;
        for (Reg& reg : inst.uses) rename(reg);
        if (inst.has(kZeroExtension) &&
            code_->registers[IndexOf(inst.uses[0])].significant_bits <= inst.imm) {
          renames_[IndexOf(inst.def)] = inst.uses[0];
        } else {
          insts.push_back(inst);
        }
      }
    }
  }
  code_->block_starts.push_back(insts.size());
  for (PhiMove& move : code_->phi_moves) rename(move.from);
}

}  // namespace dagd
