#include "dagcore/machine/allocator.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "dagcore/machine/resolver.h"
#include "dagcore/machine/shrink_wrap.h"
#include "dagcore/machine/splitter.h"
#include "dagcore/support/error.h"

namespace dagd {
namespace {

constexpr float kUnspillable = std::numeric_limits<float>::infinity();
// These bound the work that one variable can cause.
constexpr uint32_t kMaxEvictions = 3;
constexpr uint32_t kMaxRegionSplits = 3;
constexpr uint32_t kMaxVictimSegments = 64;
// An interval is sparse with this many positions for each use. Such intervals get full attention
// only up to a total length that is proportional to the function's.
constexpr uint32_t kSparseGap = 512;
constexpr int64_t kSparseWorkForEachInst = 256;

}  // namespace

class RegisterAllocator::Impl {
 public:
  void Run(Function& function, const ControlFlow& flow, const RegisterFile& file,
           SelectedCode& code, AllocatedCode& result) {
    a_.function = &function;
    a_.flow = &flow;
    a_.file = &file;
    a_.code = &code;
    a_.live.Compute(function.graph, flow, code, /*merge=*/!file.returns_twice);
    a_.occupancy.Reset(code, file.allocatable);
    sparse_budget_ = kSparseWorkForEachInst * static_cast<int64_t>(code.insts.size());
    a_.used_registers = a_.occupancy.fixed_anywhere();
    a_.placements.assign(a_.live.variables.size(), Placement{});
    splitter_is_ready_ = false;

    evicted_.clear();
    waiting_.clear();
    MakeIntervals();
    // Long ranges go first, while there is room; the short ones then fill the gaps in order.
    for (const uint64_t key : long_ranges_) Place(static_cast<uint32_t>(key));
    for (const uint32_t id : short_ranges_) Place(id);
    // Splitting waits until now, when it can see which gaps are left.
    while (!waiting_.empty()) {
      std::ranges::pop_heap(waiting_);
      const uint32_t id = waiting_.back().second;
      waiting_.pop_back();
      if (!TryFree(id)) Split(id);
      PlaceEvicted();
    }
    resolver_.Run(result);
  }

 private:
  void MakeIntervals() {
    a_.intervals.clear();
    long_ranges_.clear();
    short_ranges_.clear();
    const bool wraps =
        a_.file->shrink_wraps && PlanShrinkWrap(a_.graph(), *a_.flow, *a_.code, frame_uses_);
    for (uint32_t index = 0; index < a_.live.variables.size(); ++index) {
      const Variable& variable = a_.live.variables[index];
      if (variable.segments.size == 0) continue;
      const uint32_t id = a_.intervals.size();
      Interval& interval = a_.intervals.emplace_back();
      interval.variable = index;
      interval.segments = variable.segments;
      interval.uses = variable.uses;
      Weigh(interval);
      if (variable.spans_blocks && wraps && SplitAtFrame(id)) {
        for (uint32_t part = id + 1; part < a_.intervals.size(); ++part) {
          Weigh(a_.intervals[part]);
          long_ranges_.push_back(uint64_t{~a_.intervals[part].length} << 32 | part);
        }
      } else if (variable.spans_blocks) {
        long_ranges_.push_back(uint64_t{~interval.length} << 32 | id);
      } else {
        short_ranges_.push_back(id);
      }
    }
    std::ranges::sort(long_ranges_);
  }

  // A variable that needs a callee-saved register is to take it only once that has been saved.
  bool SplitAtFrame(uint32_t id) {
    const Interval& interval = a_.intervals[id];
    RegMask scratch = a_.file->allocatable & ~a_.file->callee_saved & BankMask(0);
    for (const Segment& segment : a_.segments(interval)) scratch &= ~a_.occupancy.Fixed(0, segment);
    if (scratch != 0 || a_.live.variables[interval.variable].bank != 0) return false;
    const uint32_t variable = interval.variable;
    Analyze(interval);
    return a_.placements[variable].is_split = splitter_.SplitAtFrame(frame_uses_);
  }

  void Analyze(const Interval& interval) {
    if (!std::exchange(splitter_is_ready_, true)) splitter_.StartFunction();
    splitter_.Analyze(interval);
  }

  // The weight is the memory traffic that a register saves, for each position that it is held.
  void Weigh(Interval& interval) const {
    const Variable& variable = a_.live.variables[interval.variable];
    uint32_t length = 0;
    for (const Segment& segment : a_.segments(interval)) length += segment.end - segment.begin;
    float traffic = interval.progress <= Progress::kWrapPart ? variable.phi_frequency : 0;
    for (const Use& use : a_.uses(interval)) {
      traffic += use.frequency * static_cast<float>(use.reads + use.writes);
    }
    if (variable.remat != kNone) traffic /= 2;
    constexpr uint32_t kLengthBias =
        50;  // So that chance differences in tiny lengths do not count.
    interval.weight = traffic / static_cast<float>(length + kLengthBias);
    interval.length = length;
  }

  static bool IsSparse(const Interval& interval) {
    return interval.length / kSparseGap > interval.uses.size;
  }

  bool CanAfford(const Interval& interval) {
    if (!IsSparse(interval)) return true;
    sparse_budget_ -= interval.length;
    return sparse_budget_ > 0;
  }

  void Place(uint32_t id) {
    PlaceOne(id);
    PlaceEvicted();
  }

  void PlaceOne(uint32_t id) {
    if (TryFree(id) || TryEvict(id)) return;
    if (a_.intervals[id].progress == Progress::kSingleUse) {
      Unsupported("an instruction that needs more registers than there are");
    }
    Wait(id);
  }

  void PlaceEvicted() {
    while (!evicted_.empty()) {
      const uint32_t id = evicted_.back();
      evicted_.pop_back();
      PlaceOne(id);
    }
  }

  void Wait(uint32_t id) {
    waiting_.emplace_back(a_.intervals[id].weight, id);
    std::ranges::push_heap(waiting_);
  }

  bool IsFree(const Interval& interval, Reg reg) const {
    return std::ranges::all_of(a_.segments(interval), [&](const Segment& segment) {
      return a_.occupancy.IsFree(NumberOf(reg), segment);
    });
  }

  std::span<const uint8_t> Order(const Variable& variable) const {
    return std::span(a_.file->order).subspan(size_t{variable.bank} * kBankSize, kBankSize);
  }

  bool IsBeforeFrame(const Interval& interval) const {
    return interval.progress == Progress::kWrapPart &&
           frame_uses_[a_.live.BlockAt(a_.segments(interval)[0].begin)] == FrameUse::kAbsent;
  }

  bool TryFree(uint32_t id) {
    const Interval& interval = a_.intervals[id];
    const Variable& variable = a_.live.variables[interval.variable];
    if (sparse_budget_ <= 0 && IsSparse(interval)) return false;
    RegMask free = a_.file->allocatable & BankMask(variable.bank);
    if (IsBeforeFrame(interval)) free &= ~a_.file->callee_saved;
    auto try_hint = [&](Reg reg) {
      if (reg == kNoReg || (free & MaskOf(reg)) == 0 || !IsFree(interval, reg)) return false;
      Assign(id, reg);
      return true;
    };
    if (try_hint(a_.placements[interval.variable].last_reg) || try_hint(variable.hint)) return true;
    for (const uint32_t kin : variable.kin) {
      if (kin != kNone && try_hint(a_.placements[kin].last_reg)) return true;
    }
    // Most intervals are short, and one of the first registers is free.
    const auto order = Order(variable);
    if (!variable.spans_blocks &&
        (try_hint(PhysicalReg(order[0])) || try_hint(PhysicalReg(order[1])))) {
      return true;
    }

    for (const Segment& segment : a_.segments(interval)) {
      free &= ~a_.occupancy.Busy(variable.bank, segment);
      if (free == 0) return false;
    }
    if ((free & ~a_.unsaved_registers()) != 0) {
      free &= ~a_.unsaved_registers();
    } else if (variable.remat != kNone && interval.progress != Progress::kSingleUse &&
               a_.uses(interval).back().frequency <= 2) {
      return false;
    }
    Assign(id,
           PhysicalReg(*std::ranges::find_if(order, [&](uint8_t reg) { return free >> reg & 1; })));
    return true;
  }

  // Takes the register whose heaviest holder is lightest, if that is lighter than the interval.
  bool TryEvict(uint32_t id) {
    const Interval& interval = a_.intervals[id];
    const Variable& variable = a_.live.variables[interval.variable];
    if (interval.evictions >= kMaxEvictions || !CanAfford(interval)) return false;
    RegMask candidates = a_.file->allocatable & BankMask(variable.bank);
    for (const Segment& segment : a_.segments(interval)) {
      candidates &= ~a_.occupancy.Fixed(variable.bank, segment);
      if (candidates == 0) return false;
    }
    uint32_t best = kNone;
    float best_cost = interval.weight;
    ForEachRegister(candidates, [&](uint32_t reg) {
      float cost = 0;
      uint32_t victims = 0;
      uint32_t last_owner = kNone;
      const bool cheaper = std::ranges::all_of(a_.segments(interval), [&](const Segment& segment) {
        return a_.occupancy.ForEachOwner(reg, segment, [&](uint32_t owner) {
          victims += static_cast<uint32_t>(std::exchange(last_owner, owner) != owner);
          cost = std::max(cost, a_.intervals[owner].weight);
          return cost < best_cost && victims < kMaxVictimSegments;
        });
      });
      if (!cheaper) return;
      best = reg;
      best_cost = cost;
    });
    if (best == kNone) return false;

    const size_t first = evicted_.size();
    for (const Segment& segment : a_.segments(interval)) {
      a_.occupancy.ForEachOwner(best, segment, [&](uint32_t owner) {
        if (std::exchange(a_.intervals[owner].reg, kNoReg) != kNoReg) evicted_.push_back(owner);
        return true;
      });
    }
    for (const uint32_t victim : std::span(evicted_).subspan(first)) {
      ++a_.intervals[victim].evictions;
      for (const Segment& segment : a_.segments(a_.intervals[victim])) {
        a_.occupancy.Release(best, segment);
      }
    }
    Assign(id, PhysicalReg(best));
    return true;
  }

  void Assign(uint32_t id, Reg reg) {
    Interval& interval = a_.intervals[id];
    interval.reg = a_.placements[interval.variable].last_reg = reg;
    a_.used_registers |= MaskOf(reg);
    for (const Segment& segment : a_.segments(interval))
      a_.occupancy.Take(NumberOf(reg), segment, id);
  }

  void Split(uint32_t id) {
    const Interval interval = a_.intervals[id];
    a_.placements[interval.variable].is_split = true;
    if (interval.uses.size == 0) return;
    if (!CanAfford(interval)) {
      Spill(interval);
      return;
    }
    Analyze(interval);

    const uint32_t first = a_.intervals.size();
    Reg reg = kNoReg;
    if (interval.region_splits < kMaxRegionSplits && splitter_.SplitIntoFreeRegion(reg)) {
      for (uint32_t part = first; part < a_.intervals.size(); ++part) Weigh(a_.intervals[part]);
      Assign(first, reg);
      if (first + 1 < a_.intervals.size()) Split(first + 1);
      return;
    }
    const bool at_loops = interval.progress <= Progress::kWrapPart && splitter_.SplitAtLoops();
    if (!at_loops && !splitter_.SplitAtGaps()) {
      Spill(interval);
      return;
    }
    for (uint32_t part = first, end = a_.intervals.size(); part < end; ++part) {
      Weigh(a_.intervals[part]);
      if (!a_.intervals[part].is_rest) {
        PlaceOne(part);
      } else if (at_loops) {
        Split(part);
      } else {
        Spill(a_.intervals[part]);
      }
    }
  }

  // Each use goes to memory, by a form of the instruction that takes it or through a register.
  void Spill(const Interval interval) {
    for (uint32_t i = interval.uses.begin; i < interval.uses.end(); ++i) {
      const Use use = a_.live.uses[i];
      if (resolver_.FoldSpilledUse(interval.variable, use)) continue;
      Interval carrier;
      carrier.variable = interval.variable;
      carrier.segments = {static_cast<uint32_t>(a_.live.segments.size()), 1};
      carrier.uses = {i, 1};
      carrier.weight = kUnspillable;
      carrier.progress = Progress::kSingleUse;
      a_.live.segments.push_back({use.begin(), use.end()});
      a_.intervals.push_back(carrier);
      PlaceOne(a_.intervals.size() - 1);
    }
  }

  Allocation a_;
  Splitter splitter_{a_};
  Resolver resolver_{a_};
  bool splitter_is_ready_ = false;
  int64_t sparse_budget_ = 0;
  std::vector<FrameUse> frame_uses_;
  std::vector<uint64_t> long_ranges_;
  std::vector<uint32_t> short_ranges_;
  std::vector<uint32_t> evicted_;
  std::vector<std::pair<float, uint32_t>> waiting_;
};

RegisterAllocator::RegisterAllocator() : impl_(std::make_unique<Impl>()) {}
RegisterAllocator::~RegisterAllocator() = default;

void RegisterAllocator::Run(Function& function, const ControlFlow& flow, const RegisterFile& file,
                            SelectedCode& code, AllocatedCode& result) {
  impl_->Run(function, flow, file, code, result);
}

}  // namespace dagd
