#include "dagcore/debug/annotator.h"

#include <algorithm>

namespace dagd {
namespace {

// Code that stands for more places than this has no line and no variables.
constexpr size_t kMaxMerged = 16;
constexpr size_t kMaxSpansToCompare = 256;

bool IsCode(const ListingItem& item) {
  return item.kind <= ItemKind::kBranch || item.kind == ItemKind::kInlineAsm;
}

bool Uses(const Recipe::Choice& choice, RegMask registers) {
  return registers != 0 && std::ranges::any_of(choice, [&](Place place) {
           return IsRegisterPlace(place) && (registers >> place & 1) != 0;
         });
}

}  // namespace

void CodeAnnotator::AfterSelection(Function& function, const SelectedCode& selected,
                                   std::span<const Reg> registers,
                                   std::span<const PassedValue> passed) {
  function_ = &function;
  Tracking& tracking = function.tracking;
  follows_values_ = !tracking.bindings.empty() || !passed.empty();
  const auto first_passed = static_cast<uint32_t>(tracking.operands.size());
  for (const PassedValue& argument : passed) {
    tracking.operands.push_back(tracking.values.size());
    tracking.values.push_back({.kind = TrackedValue::Kind::kNode, .a = argument.value});
  }
  flow_.Prepare(selected, machine_.arguments);
  locator_.Prepare(function, registers, machine_, flow_);
  spans_.Prepare(tracking);

  passed_.clear();
  for (uint32_t i = 0; i < passed.size(); ++i) {
    passed_.push_back({function.graph.origins[passed[i].call], passed[i].call, passed[i].reg,
                       locator_.Plan({first_passed + i, 1})});
  }
  std::ranges::sort(passed_, {}, [](const Argument& argument) {
    return std::tuple(argument.origin, argument.call, argument.reg);
  });
}

void CodeAnnotator::AfterAllocation(AllocatedCode& code) {
  const Tracking& tracking = function_->tracking;
  if (follows_values_) flow_.Compute(function_->graph, code);
  tagged_.resize(code.insts.size());
  arguments_.clear();
  BlockId next_built = 0;
  for (BlockId block = 0; block < code.blocks.size(); ++block) {
    if (code.blocks[block].source == tracking.first_blocks[next_built]) {
      spans_.EnterBuiltBlock(next_built++);
    }
    WalkBlock(code, block, tracking.built.blocks[next_built - 1]);
  }
}

void CodeAnnotator::WalkBlock(AllocatedCode& code, BlockId block, const Block& built) {
  const Range insts = code.blocks[block].insts;
  const auto is_own = [&](const Inst& inst) {
    return inst.origin >= built.begin && inst.origin < built.end;
  };
  if (follows_values_) {
    flow_.Enter(block);
    spans_.EnterBlock(2 * insts.begin);
    // What has been moved here sees the variables as the block's own first instruction does.
    const auto all = code.code(block);
    if (const auto first = std::ranges::find_if(all, is_own); first != all.end()) {
      spans_.Reach(first->origin, 2 * insts.begin);
    }
  }
  for (uint32_t tag = insts.begin; tag < insts.end(); ++tag) {
    Inst& inst = code.insts[tag];
    Tagged& tagged = tagged_[tag] = {inst.origin, block};
    if (!is_own(inst) && inst.origin != kNone) {
      tagged.flags = inst.origin < built.begin ? kRunsLate : kRunsEarly;
    }
    // An edge's moves belong to no statement.
    if (code.blocks[block].source == kNone) tagged.flags |= kRunsLate;
    if (follows_values_) {
      if (is_own(inst)) spans_.Reach(inst.origin, 2 * tag);
      if (inst.clobbers != 0) {
        flow_.Clobber(inst.clobbers);
        spans_.NoteChanges(2 * tag + 1);
        tagged.arguments = KnownArguments(inst.origin);
      }
      flow_.Finish(inst);
      spans_.NoteChanges(2 * tag + 2);
    }
    inst.source = tag;
  }
  spans_.LeaveBlock(2 * insts.end());
}

// Those that a debugger can still find while the callee runs.
Range CodeAnnotator::KnownArguments(NodeId origin) {
  const auto first = static_cast<uint32_t>(arguments_.size());
  const auto passed = std::ranges::equal_range(passed_, origin, {}, &Argument::origin);
  if (passed.empty() || passed.front().call != passed.back().call) return {};
  for (const Argument& argument : passed) {
    KnownArgument known{static_cast<uint32_t>(&argument - passed_.data())};
    if (locator_.Choose(argument.recipe, known.choice)) arguments_.push_back(known);
  }
  return {first, static_cast<uint32_t>(arguments_.size()) - first};
}

CodeNotes& CodeAnnotator::Finish(const Listing& listing, std::span<const CodeMark> marks,
                                 std::span<const MergedSources> merges) {
  notes_.Clear();
  notes_.end = 2 * listing.items.size();
  notes_.has_calls = (function_->header.has_debug_info & kNoteCalls) != 0;
  merged_.clear();
  for (const auto& [kept, dropped] : merges) {
    if (kept == dropped) continue;
    merged_.push_back({dropped, tagged_[kept].next_merged});
    tagged_[kept].next_merged = merged_.size() - 1;
  }
  ListSteps(listing, marks);
  ranges_.clear();
  last_ranges_.assign(function_->tracking.last_blocks.size(), kNone);

  const auto stands_alone = [&](const Step& step) {
    return step.restored != 0 || tagged_[step.tag].next_merged != kNone;
  };
  size_t run = 0;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    AddRow(step);
    if (step.after_call != kNone && notes_.has_calls) AddCall(step);
    const Step* next = i + 1 < steps_.size() ? &steps_[i + 1] : nullptr;
    if (next != nullptr && next->tag > step.tag && !stands_alone(step) && !stands_alone(*next) &&
        tagged_[next->tag].block == tagged_[step.tag].block) {
      continue;
    }
    AddRanges(std::span(steps_).subspan(run, i + 1 - run),
              next != nullptr ? next->begin : notes_.end);
    run = i + 1;
  }
  WriteRanges();
  return notes_;
}

// Leaves out what came to no code.
void CodeAnnotator::ListSteps(const Listing& listing, std::span<const CodeMark> marks) {
  using Kind = CodeMark::Kind;
  steps_.clear();
  uint32_t flags = kStartsBlock;
  CodePoint begin = 0;
  for (size_t i = 0; i < marks.size(); ++i) {
    const CodeMark& mark = marks[i];
    if (mark.kind == Kind::kAfterCall) {
      steps_.back().after_call = 2 * mark.item;
      continue;
    }
    const uint32_t end = i + 1 < marks.size() ? marks[i + 1].item : listing.items.size();
    const auto code_from = [&](uint32_t item) {
      while (item < end && !IsCode(listing.items[item])) ++item;
      return item;
    };
    const uint32_t first = code_from(mark.item);
    if (mark.kind == Kind::kBlock) flags = kStartsBlock;
    if (first == end) continue;
    // What marks a branch target goes with the block's first instruction.
    begin = std::min(begin, 2 * first);
    if (mark.kind == Kind::kBlock) continue;
    // A prologue leaves the variables where the instruction after it finds them.
    const bool is_prologue = mark.kind == Kind::kPrologue;
    const uint32_t tag = is_prologue ? marks[i + 1].tag : mark.tag;
    if (tag == kNone) {
      begin = kNone;
      continue;
    }
    Step step{tag, std::exchange(flags, 0), std::exchange(begin, kNone)};
    if (is_prologue) step.flags |= kInPrologue;
    step.is_exit = mark.kind == Kind::kExit;
    if (step.is_exit && code_from(first + 1) != end) {
      steps_.emplace_back(step).flags |= kStartsEpilogue;
      step.flags = 0;
      step.begin = 2 * code_from(first + 1);
      step.restored = machine_.callee_saved;
    }
    steps_.push_back(step);
  }
}

// The other instructions that this one stands for; more than kMaxMerged if there are.
std::span<const uint32_t> CodeAnnotator::MergedWith(uint32_t tag) {
  merged_tags_.clear();
  for (size_t done = 0; merged_tags_.size() <= kMaxMerged; tag = merged_tags_[done++]) {
    for (uint32_t i = tagged_[tag].next_merged; i != kNone && merged_tags_.size() <= kMaxMerged;
         i = merged_[i].next) {
      merged_tags_.push_back(merged_[i].tag);
    }
    if (done == merged_tags_.size()) break;
  }
  return merged_tags_;
}

void CodeAnnotator::AddRow(const Step& step) {
  const Tagged& tagged = tagged_[step.tag];
  CodeRow row{step.begin, step.flags | tagged.flags, tagged.origin};
  if (tagged.next_merged != kNone) {
    const auto others = MergedWith(step.tag);
    row.merged.begin = notes_.merged_origins.size();
    for (const uint32_t other : others) notes_.merged_origins.push_back(tagged_[other].origin);
    if (others.size() > kMaxMerged) notes_.merged_origins.back() = kNone;
    row.merged.size = others.size();
  } else if (!notes_.rows.empty()) {
    const CodeRow& last = notes_.rows.back();
    if (last.origin == row.origin && last.merged.size == 0 &&
        (last.flags & ~(kStartsBlock | kStartsEpilogue)) == row.flags) {
      return;
    }
  }
  notes_.rows.push_back(row);
}

void CodeAnnotator::AddCall(const Step& step) {
  const Tagged& tagged = tagged_[step.tag];
  CallNote& call = notes_.calls.emplace_back(CallNote{kNone, step.after_call, step.is_exit});
  if (tagged.next_merged != kNone) return;
  call.origin = tagged.origin;
  call.arguments.begin = notes_.call_arguments.size();
  for (const KnownArgument& known : Slice(arguments_, tagged.arguments)) {
    const Argument& argument = passed_[known.argument];
    const auto begin = static_cast<uint32_t>(notes_.locations.size());
    if (!locator_.Describe(argument.recipe, known.choice, notes_.locations)) continue;
    notes_.call_arguments.push_back(
        {machine_.dwarf_numbers[NumberOf(argument.reg)],
         {begin, static_cast<uint32_t>(notes_.locations.size()) - begin}});
    ++call.arguments.size;
  }
}

// A debugger looks a caller's variables up at the last byte of its call, so what the call clobbers
// has to end before that. A tail call leaves nothing.
void CodeAnnotator::AddRanges(std::span<const Step> run, CodePoint end) {
  const auto spans = spans_.in(tagged_[run[0].tag].block);
  if (spans.empty()) return;
  if (run.back().is_tail_call()) end = run.back().after_call - 1;
  const Moment first = 2 * run[0].tag;
  points_.clear();
  for (const Step& step : run) {
    points_.resize(2 * step.tag + 1 - first, step.begin);
    if (step.after_call != kNone) points_.push_back(step.after_call - 1);
  }
  points_.resize(2 * run.back().tag + 3 - first, end);
  const Moment last = first + points_.size() - 1;

  const auto others = MergedWith(run[0].tag);
  if (others.size() > kMaxMerged || (!others.empty() && spans.size() > kMaxSpansToCompare)) return;
  for (const VariableSpan& span : spans) {
    if (span.end <= first || span.begin >= last || Uses(span.choice, run[0].restored)) continue;
    const auto holds = [&](uint32_t other) { return HoldsAt(span, other, span.begin > first); };
    if (!std::ranges::all_of(others, holds)) continue;
    AddRange(span, points_[std::max(span.begin, first) - first],
             points_[std::min(span.end, last) - first]);
  }
}

bool CodeAnnotator::HoldsAt(const VariableSpan& span, uint32_t tag, bool during_call) const {
  const Moment moment = 2 * tag + (during_call ? 1 : 0);
  const auto spans = spans_.in(tagged_[tag].block);
  return spans.size() <= kMaxSpansToCompare &&
         std::ranges::any_of(spans, [&](const VariableSpan& other) {
           return other.variable == span.variable && other.description == span.description &&
                  other.choice == span.choice && other.begin <= moment && moment < other.end;
         });
}

void CodeAnnotator::AddRange(const VariableSpan& span, CodePoint begin, CodePoint end) {
  if (begin == end) return;
  uint32_t& last = last_ranges_[span.variable];
  if (last != kNone && ranges_[last].end == begin &&
      ranges_[last].description == span.description && ranges_[last].choice == span.choice) {
    ranges_[last].end = end;
    return;
  }
  last = ranges_.size();
  ranges_.push_back({span.variable, span.description, begin, end, span.choice});
}

void CodeAnnotator::WriteRanges() {
  const Tracking& tracking = function_->tracking;
  std::vector<CodePoint> tail_calls;
  for (const Step& step : steps_) {
    if (step.is_tail_call()) tail_calls.push_back(step.after_call);
  }
  for (const Binding& home : tracking.homes) {
    const Recipe& recipe = spans_.recipe(home.description);
    if (!recipe.is_possible || recipe.count != 0) continue;
    CodePoint begin = 0;
    for (const CodePoint after : tail_calls) {
      ranges_.push_back({home.variable, home.description, std::exchange(begin, after), after - 1});
    }
    if (begin != notes_.end)
      ranges_.push_back({home.variable, home.description, begin, notes_.end});
  }
  std::vector<uint32_t>& next = last_ranges_;
  next.assign(tracking.last_blocks.size() + 1, 0);
  for (const VariableSpan& range : ranges_) ++next[range.variable + 1];
  for (size_t i = 1; i < next.size(); ++i) next[i] += next[i - 1];
  notes_.ranges.resize(ranges_.size());

  // A description mostly comes back with the places that it had last.
  struct Written {
    const VariableSpan* range = nullptr;
    Range operands;
  };
  std::vector<Written> written(tracking.descriptions.size());
  for (const VariableSpan& range : ranges_) {
    Written& last = written[range.description];
    if (last.range == nullptr || last.range->choice != range.choice) {
      const auto begin = static_cast<uint32_t>(notes_.locations.size());
      const bool is_described =
          locator_.Describe(spans_.recipe(range.description), range.choice, notes_.locations);
      last = {&range, {begin, static_cast<uint32_t>(notes_.locations.size()) - begin}};
      if (!is_described) last.operands.begin = kNone;
    }
    notes_.ranges[next[range.variable]++] = {range.variable, range.description, range.begin,
                                             range.end, last.operands};
  }
  std::erase_if(notes_.ranges,
                [](const LocatedRange& range) { return range.operands.begin == kNone; });
}

}  // namespace dagd
