#include "dagcore/debug/value_flow.h"

#include <algorithm>
#include <utility>

namespace dagd {
namespace {

// More values at once are not followed, which keeps the time linear.
constexpr size_t kMaxHeld = 256;

Place PlaceOf(Reg reg, const Inst& inst) {
  return reg != kNoReg ? NumberOf(reg) : SlotPlace(inst.location.index);
}

bool IsIn(const ValueFlow::Places& places, Place place) {
  if (IsRegisterPlace(place)) return (places.registers >> place & 1) != 0;
  return places.slots[0] == place || places.slots[1] == place;
}

void Put(ValueFlow::Places& places, Place place) {
  if (IsRegisterPlace(place)) {
    places.registers |= RegMask{1} << place;
  } else if (!IsIn(places, place)) {
    places.slots = {place, places.slots[0]};
  }
}

}  // namespace

void ValueFlow::Places::Drop(Place slot) {
  if (slots[1] == slot) slots[1] = kNone;
  if (slots[0] == slot) slots = {slots[1], kNone};
}

void ValueFlow::Prepare(const SelectedCode& selected, std::span<const ArgumentPlace> arguments) {
  definitions_.clear();
  for (const Inst& inst : selected.insts) {
    definitions_.push_back({inst.def, inst.opcode == kCopyOpcode ? inst.uses[0] : kNoReg});
  }
  edge_moves_ = selected.edge_moves;
  phi_moves_ = selected.phi_moves;
  arguments_.assign(arguments.begin(), arguments.end());
  first_argument_ = selected.registers.size();
  bytes_.clear();
  for (const VirtualRegister& reg : selected.registers) bytes_.push_back(reg.bytes);
  for (const ArgumentPlace& argument : arguments) bytes_.push_back(argument.bytes);
  is_wanted_.assign(bytes_.size(), false);
}

// A phi, or a copy that needs no code, is known only by the places of its source.
void ValueFlow::WantSources() {
  constexpr int kMaxRounds = 6;
  bool changed = true;
  const auto want_source = [&](Reg to, Reg from) {
    if (!IsVirtual(to) || !IsVirtual(from) || is_wanted_[IndexOf(to)] == 0) return;
    changed |= std::exchange(is_wanted_[IndexOf(from)], true) == 0;
  };
  for (int round = 0; round < kMaxRounds && std::exchange(changed, false); ++round) {
    for (const PhiMove& move : phi_moves_) want_source(move.to, move.from);
    for (const Definition& definition : definitions_)
      want_source(definition.def, definition.copied);
  }
}

void ValueFlow::Compute(const Graph& graph, const AllocatedCode& code) {
  WantSources();
  places_.assign(bytes_.size(), {});
  is_listed_.assign(bytes_.size(), false);
  held_.clear();

  // An allocated block has the edges of its source, in their order.
  arriving_edges_.assign(code.blocks.size(), kNone);
  for (BlockId block = 0; block < code.blocks.size(); ++block) {
    if (code.blocks[block].source == kNone) continue;
    uint32_t edge = graph.blocks[code.blocks[block].source].edges.begin;
    for (const MachineEdge& leaving : code.edges(block)) arriving_edges_[leaving.target] = edge++;
  }

  entries_.Reset(code.blocks.size());
  entries_.Start(0);
  for (uint32_t part = 0; part < arguments_.size(); ++part) {
    if (arguments_[part].reg == kNoReg || is_wanted_[ArgumentValue(part)] == 0) continue;
    entries_.Add(0, {ArgumentValue(part), {MaskOf(arguments_[part].reg)}});
  }
  entries_.Solve([&](BlockId block, auto mark_stale) {
    if (code.edges(block).empty()) return;
    Enter(block);
    for (const Inst& inst : code.code(block)) {
      Clobber(inst.clobbers);
      Finish(inst);
    }
    const BlockId source = code.blocks[block].source;
    uint32_t edge = source == kNone ? arriving_edges_[block] : graph.blocks[source].edges.begin;
    for (const MachineEdge& leaving : code.edges(block)) {
      const BlockId target = code.blocks[leaving.target].source;
      const bool renames = target != kNone && graph.predecessors(target).size() > 1;
      Rename(renames ? Slice(phi_moves_, edge_moves_[edge]) : std::span<const PhiMove>());
      if (PassOn(leaving.target)) mark_stale(leaving.target);
      for (const Holding& before : renamed_) Set(before.value, before.places);
      ++edge;
    }
  });
}

bool ValueFlow::PassOn(BlockId successor) {
  if (!entries_.is_set(successor)) {
    entries_.Start(successor);
    for (const ValueId value : held_) {
      if (!places_[value].empty()) entries_.Add(successor, {value, places_[value]});
    }
    return true;
  }
  bool weakened = false;
  entries_.Filter(successor, [&](Holding& holding) {
    const Places& arriving = places_[holding.value];
    const Places before = holding.places;
    if (arriving == before) return true;
    holding.places.registers &= arriving.registers;
    for (const Place slot : before.slots) {
      if (slot != kNone && !IsIn(arriving, slot)) holding.places.Drop(slot);
    }
    weakened |= holding.places != before;
    return !holding.places.empty();
  });
  return weakened;
}

void ValueFlow::Enter(BlockId block) {
  for (const ValueId value : held_) {
    places_[value] = {};
    is_listed_[value] = false;
  }
  held_.clear();
  occupied_ = 0;
  for (const Holding& holding : entries_[block]) Set(holding.value, holding.places);
}

uint64_t ValueFlow::TakeChanges() { return std::exchange(changes_, 0); }

void ValueFlow::Set(ValueId value, const Places& places) {
  if (is_listed_[value] == 0) {
    if (places.empty() || held_.size() == kMaxHeld) return;
    is_listed_[value] = true;
    held_.push_back(value);
  }
  places_[value] = places;
  occupied_ |= places.registers;
  changes_ |= SignatureOf(value);
}

void ValueFlow::Add(ValueId value, Place place) {
  Places places = places_[value];
  Put(places, place);
  Set(value, places);
}

// `update` returns whether it has changed the places.
template <typename Update>
void ValueFlow::UpdateAll(Update update) {
  for (size_t i = held_.size(); i-- > 0;) {
    const ValueId value = held_[i];
    if (!update(value, places_[value])) continue;
    changes_ |= SignatureOf(value);
    if (!places_[value].empty()) continue;
    is_listed_[value] = false;
    held_[i] = held_.back();
    held_.pop_back();
  }
}

void ValueFlow::Clobber(RegMask registers) {
  if ((occupied_ & registers) == 0) return;
  occupied_ &= ~registers;
  UpdateAll([&](ValueId /*value*/, Places& places) {
    if ((places.registers & registers) == 0) return false;
    places.registers &= ~registers;
    return true;
  });
}

void ValueFlow::Overwrite(Place place) {
  if (IsRegisterPlace(place)) {
    Clobber(RegMask{1} << place);
    return;
  }
  UpdateAll([&](ValueId /*value*/, Places& places) {
    if (!IsIn(places, place)) return false;
    places.Drop(place);
    return true;
  });
}

void ValueFlow::Copy(Place to, Place from, uint32_t size) {
  if (to == from) return;
  Overwrite(to);
  if (IsRegisterPlace(from) && (occupied_ >> from & 1) == 0) return;
  UpdateAll([&](ValueId value, Places& places) {
    if (!IsIn(places, from) || bytes_[value] > size) return false;
    Put(places, to);
    occupied_ |= places.registers;
    return true;
  });
}

ValueFlow::Places ValueFlow::Inherited(Reg to, Reg from) const {
  const Places& places = places_[IndexOf(from)];
  // A narrower value's slot may lack the upper bytes.
  return bytes_[IndexOf(to)] > bytes_[IndexOf(from)] ? Places{places.registers} : places;
}

void ValueFlow::Rename(std::span<const PhiMove> moves) {
  renamed_.clear();
  for (const PhiMove& move : moves) {
    if (is_wanted_[IndexOf(move.to)] == 0) continue;
    renamed_.push_back({IndexOf(move.to), Inherited(move.to, move.from)});
  }
  for (Holding& holding : renamed_) {
    const Places before = places_[holding.value];
    Set(holding.value, std::exchange(holding.places, before));
  }
}

void ValueFlow::Finish(const Inst& inst) {
  if (inst.source == kNone) {
    if (inst.opcode == kJumpOpcode) return;
    Copy(PlaceOf(inst.def, inst), PlaceOf(inst.uses[0], inst), inst.imm);
    return;
  }
  if ((inst.source & kRematerialized) != 0) {
    const ValueId constant = inst.source & ~kRematerialized;
    Overwrite(NumberOf(inst.def));
    if (is_wanted_[constant] != 0) Add(constant, NumberOf(inst.def));
    return;
  }

  const auto [def, copied] = definitions_[inst.source];
  const bool is_wanted = IsVirtual(def) && is_wanted_[IndexOf(def)] != 0;
  if (def == kNoReg) return;
  if (inst.opcode == kDeletedOpcode) {
    if (is_wanted && IsVirtual(copied)) Set(IndexOf(def), Inherited(def, copied));
    return;
  }
  const Place target = PlaceOf(inst.def, inst);
  if (copied != kNoReg) {
    Copy(target, PlaceOf(inst.uses[0], inst), inst.imm);
  } else {
    Overwrite(target);
  }
  if (!is_wanted) return;
  Places places;
  Put(places, target);
  Set(IndexOf(def), places);
}

}  // namespace dagd
