#include "dagcore/analysis/query.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "dagcore/analysis/value_analysis.h"
#include "dagcore/graph/view.h"
#include "dagcore/support/error.h"

namespace dagd {
namespace {

constexpr size_t kMaxReasons = 32;
constexpr size_t kMaxWeighedVersions = 256;
constexpr uint32_t kMaxQuotedOperands = 16;

// The predicates that tell whether the operation wraps, as unsigned and as signed numbers.
std::optional<std::pair<Op, Op>> OverflowsOf(Op op) {
  if (op == Op::kAdd) return std::pair(Op::kUAddOverflow, Op::kSAddOverflow);
  if (op == Op::kSub) return std::pair(Op::kUSubOverflow, Op::kSSubOverflow);
  if (op == Op::kMul) return std::pair(Op::kUMulOverflow, Op::kSMulOverflow);
  return std::nullopt;
}

std::string NodeName(NodeId id) { return "t" + std::to_string(id); }

class Describer {
 public:
  Describer(const Function& function, const SideTable& side_table, const AnalysisScope& scope)
      : function_(function), side_table_(side_table), analysis_(function, scope) {}

  const Versions& versions() const { return analysis_.versions(); }

  KnownBitsFact Describe(std::string name, VersionId id, bool explain) const {
    const NodeId node_id = versions().list[id].node;
    const Node& node = function_.graph[node_id];
    const LaneFacts facts = analysis_.Presentable(id);
    const Fact common = facts.Common();
    KnownBitsFact fact{.name = std::move(name),
                       .node = node_id,
                       .type = node.type.ToString(),
                       .bits = common.BitsText(),
                       .sign_bits = common.bits().sign_bits,
                       .never_zero = node.type.is_int() && common.never_zero(),
                       .never_nan = common.never_nan(),
                       .splat = node.type.is_vector() && facts.is_splat};
    fact.power_of_two = fact.never_zero && common.at_most_one_bit();
    if (const auto overflows = OverflowsOf(node.op)) {
      fact.never_wraps_unsigned =
          (node.flags & kNoUnsignedWrap) != 0 || analysis_.NeverOverflows(id, overflows->first);
      fact.never_wraps_signed =
          (node.flags & kNoSignedWrap) != 0 || analysis_.NeverOverflows(id, overflows->second);
    }
    for (uint32_t i = 0; node.type.is_vector() && i < node.type.lanes(); ++i) {
      fact.lanes.push_back(facts.lane(i).BitsText());
    }
    if (explain) fact.reasons = Reasons(id);
    return fact;
  }

 private:
  // Breadth first, so the nearest grounds come first.
  std::vector<std::string> Reasons(VersionId start) const {
    std::vector<std::string> reasons;
    std::vector<VersionId> queue = {start};
    for (size_t next = 0; next < queue.size(); ++next) {
      const VersionId id = queue[next];
      const Version& version = versions().list[id];
      const LaneFacts& facts = analysis_.facts(id);
      if (version.kind != Version::Kind::kDefined &&
          facts == analysis_.facts(versions().inputs(id)[0])) {
        Enqueue(queue, versions().inputs(id)[0]);
        continue;
      }
      const Fact common = facts.Common();
      const bool is_literal = id != start && function_.graph[version.node].op == Op::kConst;
      if (is_literal || common == Fact::Unknown(common.width())) continue;
      if (reasons.size() == kMaxReasons) {
        reasons.emplace_back("more nodes");
        break;
      }
      reasons.push_back(Source(version) + ": " + common.Text());
      for (const VersionId ground : analysis_.Grounds(id)) Enqueue(queue, ground);
    }
    return reasons;
  }

  static void Enqueue(std::vector<VersionId>& queue, VersionId id) {
    if (queue.size() < kMaxWeighedVersions && !std::ranges::contains(queue, id)) {
      queue.push_back(id);
    }
  }

  std::string Quote(NodeId id) const {
    const Node& node = function_.graph[id];
    const bool is_long = node.num_operands > kMaxQuotedOperands || node.op == Op::kSwitch;
    return is_long ? NodeName(id) + " = " + std::string(OpName(node.op))
                   : NodeText(function_, side_table_, id);
  }

  std::string Source(const Version& version) const {
    if (version.cause == kNone) return Quote(version.node);
    const bool counts = version.kind == Version::Kind::kCounted;
    return NodeName(version.node) + (counts ? " counting until " : " given ") +
           Quote(version.cause);
  }

  const Function& function_;
  const SideTable& side_table_;
  ValueAnalysis analysis_;
};

std::vector<ValueName> ValuesNamed(const Function& function, const SideTable& side_table,
                                   std::span<const std::string> names) {
  std::vector<ValueName> values;
  std::unordered_map<std::string_view, ValueName> by_name;
  for (const ValueName& value : side_table.values) {
    if (!names.empty()) {
      by_name.emplace(side_table.text(value.name), value);
    } else if (value.is_pointer == 0 && function.graph[value.node].type.is_scalar_int()) {
      values.push_back(value);
    }
  }
  for (const std::string& name : names) {
    const auto found = by_name.find(name);
    if (found == by_name.end()) {
      Fail(ErrorKind::kNotFound, "no reachable scalar or vector value %" + name);
    }
    values.push_back(found->second);
  }
  return values;
}

}  // namespace

std::vector<KnownBitsFact> DescribeValues(const Function& function, const SideTable& side_table,
                                          std::span<const std::string> names, bool explain) {
  const std::vector<ValueName> values = ValuesNamed(function, side_table, names);
  std::vector<Position> positions;
  positions.reserve(values.size());
  for (const ValueName& value : values) positions.push_back({value.node, value.block});
  Function promised = function;
  for (const auto& [node, align_log2] : side_table.frame_alignments) {
    uint32_t& least = promised.frame_objects[function.graph[node].imm].align_log2;
    least = std::min(least, align_log2);
  }
  const Describer describer(promised, side_table, {positions, /*dead_nodes=*/true});
  std::vector<KnownBitsFact> facts;
  facts.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    facts.push_back(describer.Describe("%" + std::string(side_table.text(values[i].name)),
                                       describer.versions().of_positions[i], explain));
  }
  return facts;
}

std::vector<KnownBitsFact> DescribeNodes(const Function& function, const SideTable& side_table,
                                         Stage stage, std::span<const uint32_t> nodes,
                                         bool explain) {
  const Describer describer(function, side_table, {.dead_nodes = stage == Stage::kBuild});
  std::vector<KnownBitsFact> facts;
  for (const NodeId id : nodes) {
    if (id >= function.graph.size() || function.graph[id].type.is_none()) {
      Fail(ErrorKind::kNotFound, "no node " + NodeName(id) + " with a value");
    }
    facts.push_back(describer.Describe(NodeName(id), describer.versions().of_nodes[id], explain));
  }
  return facts;
}

}  // namespace dagd
