// Starts from "no value" everywhere and lets the facts grow until the loops are stable, then
// shrinks them again to undo what widening gave away.
#include "dagcore/analysis/value_analysis.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "dagcore/analysis/fact_transfer.h"

namespace dagd {
namespace {

using Kind = Version::Kind;

constexpr uint32_t kExactSteps = 3;  // A loop's phi changes this often before it is widened.
// A counter loses a bit in each round. Phis that still change after this many become unknown. If
// that does not end it all loops' phis do, which bounds the work for each version.
constexpr uint32_t kMaxGrowingRounds = 200;
constexpr uint32_t kLastRound = 300;
constexpr uint32_t kShrinkingRounds = 4;
constexpr size_t kMaxWeighedInputs = 16;

LaneFacts Both(const LaneFacts& a, const LaneFacts& b) {
  LaneFacts both = a.With(b, std::bit_and());
  both.is_splat = a.is_splat || b.is_splat;
  return both;
}

template <typename Combine>
LaneFacts Either(const LaneFacts& a, const LaneFacts& b, Combine combine) {
  LaneFacts either = a.With(b, combine);
  const auto allows_splat = [](const LaneFacts& facts) {
    return facts.is_splat || std::ranges::all_of(facts.lanes, &Fact::is_empty);
  };
  either.is_splat = (a.is_splat || b.is_splat) && allows_splat(a) && allows_splat(b);
  return either;
}

// `next` is a counter after its step, and differs from `limit`.
Fact Counted(const Fact& next, const Fact& limit, const Fact& start, int32_t step) {
  if (start.is_empty() || limit.is_empty()) return Fact::Empty(next.width());
  const Exact stride = step < 0 ? -Exact{step} : step;
  for (const bool is_signed : {false, true}) {
    const Interval from = is_signed ? start.signed_range() : start.unsigned_range();
    const Interval to = is_signed ? limit.signed_range() : limit.unsigned_range();
    if (stride == 0 || (step > 0 ? from.high >= to.low : from.low <= to.high)) continue;
    const uint32_t zeros =
        std::min(start.known().countMinTrailingZeros(), limit.known().countMinTrailingZeros());
    const bool is_fixed = from.low == from.high && to.low == to.high;
    const bool meets_limit = (is_fixed ? to.low - from.low : Exact{1} << zeros) % stride == 0;
    if (!meets_limit) continue;
    return next &
           Fact::Within(next.width(), step > 0 ? Interval{from.low + stride, to.high - stride}
                                               : Interval{to.low + stride, from.high - stride});
  }
  return next;
}

}  // namespace

ValueAnalysis::ValueAnalysis(const Function& function, const AnalysisScope& scope)
    : function_(function), versions_(MakeVersions(function, scope)) {
  facts_.reserve(versions_.list.size());
  for (VersionId id = 0; id < versions_.list.size(); ++id) {
    facts_.push_back({{Fact::Empty(WidthOf(id))}});
  }
  FindUsers();
  Grow();
  Shrink();
}

uint32_t ValueAnalysis::WidthOf(VersionId id) const {
  return function_.graph[versions_.list[id].node].type.lane_bits();
}

void ValueAnalysis::FindUsers() {
  user_begins_.assign(facts_.size() + 1, 0);
  for (VersionId id = 0; id < facts_.size(); ++id) {
    for (const VersionId input : versions_.inputs(id)) ++user_begins_[input];
  }
  std::partial_sum(user_begins_.begin(), user_begins_.end(), user_begins_.begin());
  users_.resize(user_begins_.back());
  for (VersionId id = 0; id < facts_.size(); ++id) {
    for (const VersionId input : versions_.inputs(id)) users_[--user_begins_[input]] = id;
  }
}

bool ValueAnalysis::HasBackEdge(VersionId id) const {
  return std::ranges::any_of(versions_.inputs(id), [&](VersionId input) { return input >= id; });
}

template <typename Update>
void ValueAnalysis::Round(std::vector<bool>& stale, Update update) {
  for (VersionId id = 0; id < facts_.size(); ++id) {
    if (!stale[id]) continue;
    stale[id] = false;
    LaneFacts next = update(id, Evaluate(id, InputsOf(id)));
    if (next == facts_[id]) continue;
    facts_[id] = std::move(next);
    for (uint32_t i = user_begins_[id]; i < user_begins_[id + 1]; ++i) stale[users_[i]] = true;
  }
}

void ValueAnalysis::Grow() {
  std::vector<bool> stale(facts_.size(), true);
  std::vector<uint32_t> steps(facts_.size());
  for (uint32_t round = 0; std::find(stale.begin(), stale.end(), true) != stale.end(); ++round) {
    if (round == kLastRound) stale.assign(stale.size(), true);
    Round(stale, [&](VersionId id, LaneFacts computed) {
      if (!HasBackEdge(id)) return computed;
      const LaneFacts grown = ++steps[id] <= kExactSteps
                                  ? Either(facts_[id], computed, std::bit_or())
                                  : Either(facts_[id], computed, std::mem_fn(&Fact::Widened));
      const bool gives_up = round >= (grown == facts_[id] ? kLastRound : kMaxGrowingRounds);
      return gives_up ? LaneFacts{{Fact::Unknown(WidthOf(id))}} : grown;
    });
  }
}

void ValueAnalysis::Shrink() {
  std::vector<bool> stale(facts_.size());
  for (VersionId id = 0; id < facts_.size(); ++id) stale[id] = HasBackEdge(id);
  for (uint32_t round = 0; round < kShrinkingRounds; ++round) {
    Round(stale,
          [&](VersionId id, const LaneFacts& computed) { return Both(facts_[id], computed); });
  }
}

ValueAnalysis::Inputs ValueAnalysis::InputsOf(VersionId id) const {
  Inputs inputs;
  for (const VersionId input : versions_.inputs(id)) inputs.push_back(&facts_[input]);
  return inputs;
}

LaneFacts ValueAnalysis::Evaluate(VersionId id, const Inputs& inputs) const {
  const Version& version = versions_.list[id];
  const Graph& graph = function_.graph;
  switch (version.kind) {
    case Kind::kDefined: {
      if (graph[version.node].op != Op::kPhi || inputs.empty()) {
        return TransferLanes(function_, version.node, inputs);
      }
      LaneFacts any{{Fact::Empty(WidthOf(id))}};
      for (const LaneFacts* input : inputs) any = Either(any, *input, std::bit_or());
      return any;
    }
    case Kind::kRecomputed:
      return Both(*inputs[0], TransferLanes(function_, version.node, std::span(inputs).subspan(1)));
    case Kind::kGiven:
      return Both(*inputs[0], {{versions_.givens[version.detail]}});
    case Kind::kImplied: {
      llvm::SmallVector<Fact, 2> operands;
      for (const LaneFacts* input : std::span(inputs).subspan(2))
        operands.push_back(input->lane(0));
      return {{inputs[0]->lane(0) & ImplyOperand(graph.spec(version.cause), inputs[1]->lane(0),
                                                 operands, version.detail)}};
    }
    case Kind::kCounted:
      break;
  }
  return {{Counted(inputs[0]->lane(0), inputs[1]->lane(0), inputs[2]->lane(0), version.detail)}};
}

LaneFacts ValueAnalysis::Presentable(VersionId id) const {
  if (!facts_[id].Common().is_empty()) return facts_[id];
  while (versions_.list[id].kind != Kind::kDefined) id = versions_.inputs(id)[0];
  std::vector<LaneFacts> operands;
  for (const VersionId input : versions_.inputs(id)) {
    const bool is_empty = facts_[input].Common().is_empty();
    operands.push_back(is_empty ? LaneFacts{{Fact::Unknown(WidthOf(input))}} : facts_[input]);
  }
  Inputs inputs;
  for (const LaneFacts& operand : operands) inputs.push_back(&operand);
  return Evaluate(id, inputs);
}

bool ValueAnalysis::NeverOverflows(VersionId id, Op overflow) const {
  while (versions_.list[id].kind > Kind::kRecomputed) id = versions_.inputs(id)[0];
  if (versions_.inputs(id).empty()) return false;
  const auto operands = versions_.inputs(id).last(2);
  const std::array facts = {facts_[operands[0]].Common(), facts_[operands[1]].Common()};
  return TransferFact({overflow, kI1, {}}, facts).known().isZero();
}

std::vector<VersionId> ValueAnalysis::Grounds(VersionId id) const {
  const std::span<const VersionId> ids = versions_.inputs(id);
  Inputs inputs = InputsOf(id);
  const LaneFacts full = Evaluate(id, inputs);
  std::vector<LaneFacts> unknowns(ids.size());
  std::vector<VersionId> grounds;
  // From the last, so that of two sufficient grounds the earlier version stays.
  for (size_t i = ids.size(); i-- > 0;) {
    unknowns[i] = {{Fact::Unknown(WidthOf(ids[i]))}};
    inputs[i] = &unknowns[i];
    if (ids.size() <= kMaxWeighedInputs && Evaluate(id, inputs) == full) continue;
    inputs[i] = &facts_[ids[i]];
    grounds.push_back(ids[i]);
  }
  std::ranges::reverse(grounds);
  return grounds;
}

}  // namespace dagd
