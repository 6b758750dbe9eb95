#include "dagcore/machine/splitter.h"

#include <algorithm>
#include <array>

namespace dagd {
namespace {

constexpr float kUnknown = -1;
// What a save and a restore cost, in memory accesses for each call of the function.
constexpr float kSaveCost = 1.5F;

}  // namespace

void Splitter::StartFunction() {
  const Graph& graph = a_.graph();
  const Loops& loops = a_.flow->loops();
  entry_spans_.resize(graph.blocks.size());
  exit_spans_.assign(graph.blocks.size(), 0);
  loop_stamps_.assign(loops.size(), 0);
  loop_parts_.resize(loops.size());
  loop_weights_.resize(loops.size());
  stamp_ = 0;

  entry_frequencies_.assign(loops.size(), 0);
  incoming_frequencies_.resize(graph.predecessor_pool.size());
  std::vector<uint32_t>& seen = exit_spans_;
  for (BlockId block = 0; block < graph.blocks.size(); ++block) {
    const Range edges = graph.blocks[block].edges;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      const BlockId target = graph.edge_pool[edge].target;
      const float frequency = a_.flow->frequency(block) * a_.flow->probability(edge);
      incoming_frequencies_[graph.blocks[target].predecessors.begin + seen[target]++] = frequency;
      if (target > block && loops.IsHeader(target))
        entry_frequencies_[loops.of(target)] += frequency;
    }
  }
}

void Splitter::Analyze(const Interval& interval) {
  interval_ = interval;
  spans_.clear();
  const Liveness& live = a_.live;
  uint32_t use = interval.uses.begin;
  for (const Segment& segment : a_.segments(interval)) {
    for (BlockId block = live.BlockAt(segment.begin); live.BlockBegin(block) < segment.end;
         ++block) {
      const Segment range = {std::max(segment.begin, live.BlockBegin(block)),
                             std::min(segment.end, live.BlockEnd(block))};
      const uint32_t first = use;
      while (use < interval.uses.end() && live.uses[use].begin() < range.end) ++use;
      const bool live_in = range.begin == live.BlockBegin(block);
      const bool live_out = range.end == live.BlockEnd(block);
      if (live_in) entry_spans_[block] = spans_.size();
      if (live_out) exit_spans_[block] = spans_.size();
      spans_.push_back({block, range, {first, use - first}, live_in, live_out});
    }
  }
}

const Splitter::Span* Splitter::EntrySpan(BlockId block) const {
  const uint32_t i = entry_spans_[block];
  return i < spans_.size() && spans_[i].block == block && spans_[i].live_in ? &spans_[i] : nullptr;
}

const Splitter::Span* Splitter::ExitSpan(BlockId block) const {
  const uint32_t i = exit_spans_[block];
  return i < spans_.size() && spans_[i].block == block && spans_[i].live_out ? &spans_[i] : nullptr;
}

// Moves go between instructions, so a part that the value outlives keeps all of its last one.
Segment Splitter::Extent(const Span& span, const Use& first, const Use& last) const {
  return {first.begin(), std::min(ReadPosition(last.inst + 1), span.range.end)};
}

uint32_t Splitter::ChooseRegister() {
  const uint32_t bank = a_.live.variables[interval_.variable].bank;
  const RegMask candidates = a_.file->allocatable & BankMask(bank);
  std::array<float, kNumPhysical> gains{};
  std::array<float, kNumPhysical> losses{};
  auto add = [&](std::array<float, kNumPhysical>& sums, RegMask mask, float amount) {
    for (uint32_t i = bank * kBankSize; i < (bank + 1) * kBankSize; ++i) {
      sums[i] += (mask >> i & 1) != 0 ? amount : 0;
    }
  };
  for (Span& span : spans_) {
    const float frequency = a_.flow->frequency(span.block);
    span.busy = a_.occupancy.Busy(bank, span.range);
    add(losses, span.busy, frequency);
    const auto uses = Slice(a_.live.uses, span.uses);
    if (uses.empty()) continue;
    auto gain = [&](Segment range, float amount) {
      add(gains, ~a_.occupancy.Busy(bank, range), amount);
    };
    if (span.live_in) gain({span.range.begin, Extent(span, uses[0], uses[0]).end}, frequency / 2);
    for (size_t i = 1; i < uses.size(); ++i) gain(Extent(span, uses[i - 1], uses[i]), frequency);
    if (span.live_out) gain({uses.back().begin(), span.range.end}, frequency / 2);
  }

  const Variable& variable = a_.live.variables[interval_.variable];
  uint32_t best = kNone;
  float best_score = 0;
  for (const uint32_t reg : std::span(a_.file->order).subspan(bank * kBankSize, kBankSize)) {
    if ((candidates >> reg & 1) == 0) continue;
    float gain = gains[reg];
    if ((a_.unsaved_registers() >> reg & 1) != 0) gain -= kSaveCost;
    if (gain <= 0) continue;
    float score = gain * gain / (gain + losses[reg] / 2);
    if (PhysicalReg(reg) == variable.hint) score *= 1.1F;
    if (score > best_score) {
      best = reg;
      best_score = score;
    }
  }
  return best;
}

void Splitter::ClassifySpans(uint32_t reg) {
  const Loops& loops = a_.flow->loops();
  ++stamp_;
  for (Span& span : spans_) {
    const auto uses = Slice(a_.live.uses, span.uses);
    const bool free = (span.busy >> reg & 1) == 0;
    span.transparent = free && uses.empty() && span.live_in && span.live_out;
    span.needed = span.available_out = span.transparent ? kUnknown : 0;
    span.available = 0;
    if (span.transparent) continue;
    if (!uses.empty()) {
      const Segment head = {span.range.begin, Extent(span, uses[0], uses[0]).end};
      const Segment tail = {uses.back().begin(), span.range.end};
      span.needed = span.live_in && (free || a_.occupancy.IsFree(reg, head)) ? 1 : 0;
      span.available_out = span.live_out && (free || a_.occupancy.IsFree(reg, tail)) ? 1 : 0;
    }
    for (LoopId loop = loops.of(span.block); loop_stamps_[loop] != stamp_;
         loop = loops[loop].parent) {
      loop_stamps_[loop] = stamp_;
    }
  }
}

// Going round a loop that neither uses the value nor takes the register changes nothing.
bool Splitter::IsIdleBackEdge(BlockId from, BlockId to) const {
  return to <= from && loop_stamps_[a_.flow->loops().of(to)] != stamp_;
}

void Splitter::EstimateNeed(bool first_round) {
  const Graph& graph = a_.graph();
  for (size_t i = spans_.size(); i-- > 0;) {
    Span& span = spans_[i];
    if (!span.transparent) continue;
    float sum = 0;
    float total = 0;
    const Range edges = graph.blocks[span.block].edges;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      const BlockId target = graph.edge_pool[edge].target;
      const Span* next = EntrySpan(target);
      if (IsIdleBackEdge(span.block, target) || (next != nullptr && next->needed == kUnknown))
        continue;
      total += a_.flow->probability(edge);
      if (next != nullptr) sum += a_.flow->probability(edge) * next->needed;
    }
    if (total > 0) {
      span.needed = sum / total;
    } else if (!first_round) {
      // It only leads back to a loop's header, and does as that does.
      const Span* header = EntrySpan(graph.edge_pool[edges.begin].target);
      span.needed = header == nullptr ? 0 : header->needed;
    }
  }
}

void Splitter::EstimateAvailability(bool first_round) {
  const Graph& graph = a_.graph();
  for (Span& span : spans_) {
    if (!span.live_in || (!span.transparent && (first_round || span.needed == 0))) continue;
    float sum = 0;
    float total = 0;
    const Range predecessors = graph.blocks[span.block].predecessors;
    for (uint32_t i = predecessors.begin; i < predecessors.end(); ++i) {
      const BlockId from = graph.predecessor_pool[i];
      const Span* previous = ExitSpan(from);
      if (IsIdleBackEdge(from, span.block)) continue;
      // Without a span there, a phi's move can fill the register as cheaply as the slot.
      const float available = previous == nullptr ? 0.5F : previous->available_out;
      if (available == kUnknown) continue;
      total += incoming_frequencies_[i];
      sum += incoming_frequencies_[i] * available;
    }
    span.available = total > 0 ? sum / total : 0;
    if (span.transparent) span.available_out = span.available;
  }
}

bool Splitter::IsWantedAfter(const Span& span) const {
  return span.live_out && std::ranges::any_of(a_.graph().edges(span.block), [&](const Edge& edge) {
           const Span* next = EntrySpan(edge.target);
           return next != nullptr && next->held_at_entry;
         });
}

// Cuts out each run of uses that the register can serve. Returns how often those uses run.
float Splitter::CutRuns(const Span& span, uint32_t reg) {
  if (span.transparent && span.held_at_entry) cuts_.push_back({0, span.range});
  const auto uses = Slice(a_.live.uses, span.uses);
  auto is_free = [&](size_t from, size_t to) {
    return (span.busy >> reg & 1) == 0 ||
           a_.occupancy.IsFree(reg, Extent(span, uses[from], uses[to]));
  };
  float served = 0;
  for (size_t first = 0, last = 0; first < uses.size(); first = ++last) {
    if (!is_free(first, first)) continue;
    while (last + 1 < uses.size() && is_free(last, last + 1)) ++last;
    const bool from_entry = first == 0 && span.held_at_entry;
    const bool to_exit = last + 1 == uses.size() && span.available_out > 0 && IsWantedAfter(span);
    if (first == last && !from_entry && !to_exit) continue;
    const Segment extent = Extent(span, uses[first], uses[last]);
    cuts_.push_back(
        {0, {from_entry ? span.range.begin : extent.begin, to_exit ? span.range.end : extent.end}});
    served += static_cast<float>(last - first + 1) * uses[first].frequency;
  }
  return served;
}

bool Splitter::SplitIntoFreeRegion(Reg& reg) {
  const uint32_t number = ChooseRegister();
  if (number == kNone) return false;
  ClassifySpans(number);
  if (spans_.size() > 1) {
    for (const bool first_round : {true, false}) {
      EstimateNeed(first_round);
      EstimateAvailability(first_round);
    }
  } else if (spans_[0].live_in) {
    EstimateAvailability(/*first_round=*/false);
  }
  // Holding the value at a block's entry saves a load where it is needed, and costs one where it
  // has not arrived.
  for (Span& span : spans_) {
    span.held_at_entry = span.live_in && span.needed > 0 && span.needed + span.available > 1.001F;
  }

  cuts_.clear();
  float served = 0;
  for (const Span& span : spans_) served += CutRuns(span, number);
  if (served == 0) return false;
  reg = PhysicalReg(number);
  ++interval_.region_splits;
  MakeParts(1, Progress::kRegionPart);
  return true;
}

bool Splitter::SplitAtFrame(std::span<const FrameUse> frame_uses) {
  cuts_.clear();
  for (const Span& span : spans_)
    cuts_.push_back({static_cast<uint32_t>(frame_uses[span.block]), span.range});
  if (std::ranges::all_of(cuts_, [&](const Cut& cut) { return cut.part == cuts_[0].part; }))
    return false;
  MakeParts(static_cast<uint32_t>(FrameUse::kPresent) + 1, Progress::kWrapPart);
  return true;
}

bool Splitter::SplitAtLoops() {
  const Loops& loops = a_.flow->loops();
  ++stamp_;
  for (const Span& span : spans_) {
    const LoopId loop = loops.of(span.block);
    if (loop_stamps_[loop] != stamp_) {
      loop_stamps_[loop] = stamp_;
      loop_weights_[loop] = 0;
      loop_parts_[loop] = kNone;
    }
    loop_weights_[loop] += static_cast<float>(span.uses.size) * a_.flow->frequency(span.block);
  }

  cuts_.clear();
  uint32_t count = 0;
  for (const Span& span : spans_) {
    const LoopId loop = loops.of(span.block);
    if (loop == 0 || loop_weights_[loop] < 3 * entry_frequencies_[loop]) continue;
    if (loop_parts_[loop] == kNone) loop_parts_[loop] = count++;
    cuts_.push_back({loop_parts_[loop], span.range});
  }
  if (count == 0 || (count == 1 && cuts_.size() == spans_.size())) return false;
  MakeParts(count, Progress::kLoopPart);
  return true;
}

bool Splitter::SplitAtGaps() {
  const uint32_t bank = a_.live.variables[interval_.variable].bank;
  const RegMask volatiles = a_.file->allocatable & BankMask(bank) & ~a_.file->callee_saved;
  cuts_.clear();
  for (const Span& span : spans_) {
    const auto uses = Slice(a_.live.uses, span.uses);
    if (uses.size() < 2) continue;
    // What is within one block already is cut where its uses lie further apart than on average.
    const auto gap = [&](size_t from, size_t to) -> uint32_t {
      return uses[to].inst - uses[from].inst;
    };
    uint32_t max_gap = kNone;
    if (spans_.size() == 1 &&
        gap(0, uses.size() - 1) + 1 >= (span.range.end - span.range.begin) / 2) {
      max_gap = (gap(0, uses.size() - 1) - 1) / (uses.size() - 1);
    }
    for (size_t first = 0, last = 0; first < uses.size(); first = ++last) {
      while (last + 1 < uses.size() && gap(last, last + 1) <= max_gap &&
             (volatiles & ~a_.occupancy.Fixed(bank, Extent(span, uses[last], uses[last + 1]))) !=
                 0) {
        ++last;
      }
      if (first == last) continue;
      cuts_.push_back({static_cast<uint32_t>(cuts_.size()), Extent(span, uses[first], uses[last])});
    }
  }
  if (cuts_.empty()) return false;
  const auto whole = a_.segments(interval_);
  if (cuts_[0].range.begin == whole.front().begin && cuts_[0].range.end == whole.back().end)
    return false;
  MakeParts(cuts_.size(), Progress::kBlockPart);
  return true;
}

// Makes `count` parts from the cuts, and one more from what they leave.
void Splitter::MakeParts(uint32_t count, Progress progress) {
  Liveness& live = a_.live;
  sorted_cuts_ = cuts_;
  if (count > 1) {
    std::ranges::sort(sorted_cuts_, {},
                      [](const Cut& c) { return std::pair(c.part, c.range.begin); });
  }
  auto cut = cuts_.begin();
  for (const Span& span : spans_) {
    Position position = span.range.begin;
    for (; cut != cuts_.end() && cut->range.begin < span.range.end; ++cut) {
      if (position < cut->range.begin)
        sorted_cuts_.push_back({count, {position, cut->range.begin}});
      position = cut->range.end;
    }
    if (position < span.range.end) sorted_cuts_.push_back({count, {position, span.range.end}});
  }

  for (size_t i = 0; i < sorted_cuts_.size();) {
    const uint32_t number = sorted_cuts_[i].part;
    Interval part = interval_;
    part.evictions = 0;
    part.is_rest = number == count;
    if (!part.is_rest) part.progress = progress;
    part.segments = {static_cast<uint32_t>(live.segments.size()), 0};
    part.uses = {static_cast<uint32_t>(live.uses.size()), 0};
    const auto all = a_.uses(interval_);
    uint32_t use =
        std::ranges::lower_bound(all, sorted_cuts_[i].range.begin, {}, &Use::begin) - all.begin();
    for (; i < sorted_cuts_.size() && sorted_cuts_[i].part == number; ++i) {
      const Segment range = sorted_cuts_[i].range;
      if (part.segments.size != 0 && live.segments.back().end == range.begin) {
        live.segments.back().end = range.end;
      } else {
        live.segments.push_back(range);
        ++part.segments.size;
      }
      for (; use < interval_.uses.size; ++use) {
        const Use next = live.uses[interval_.uses.begin + use];
        if (next.begin() >= range.end) break;
        if (next.begin() < range.begin) continue;
        live.uses.push_back(next);
        ++part.uses.size;
      }
    }
    if (part.uses.size != 0 || progress == Progress::kWrapPart) a_.intervals.push_back(part);
  }
}

}  // namespace dagd
