#include "targets/nvptx/access_groups.h"

#include <algorithm>
#include <tuple>

#include "targets/nvptx/spaces.h"

namespace dagd::nvptx {
namespace {

constexpr uint32_t kMaxVectorBytes = 16;
constexpr uint32_t kMaxDistance = 64;  // In accesses; it bounds the search for a conflict.

uint32_t BytesOf(const Node& access) { return access.access().type.bytes(); }

// Accesses with equal keys can share an instruction.
auto KeyOf(const Graph& graph, const AccessGroup& group) {
  const Node& node = graph[group.members[0]];
  const Type value = node.op == Op::kLoad ? node.type : graph[node.slots[1]].type;
  return std::tuple(group.address.base, group.address.space, BytesOf(node), value.bits(),
                    node.access().extension == Extension::kSign, node.flags);
}

}  // namespace

Address MatchAddress(const Function& function, NodeId address, uint8_t space) {
  const Graph& graph = function.graph;
  const bool has_short_addresses = space == kShared || space == kConstant || space == kLocal;
  Address match{address, 0, space};
  for (int depth = 0; depth < 4; ++depth) {
    if (const Node& wide = graph[match.base];
        wide.op == Op::kZExt && has_short_addresses && graph[wide.slots[0]].type == kI32) {
      match.base = wide.slots[0];
    }
    const Node& node = graph[match.base];
    const bool adds = node.op == Op::kAdd || (node.op == Op::kOr && (node.flags & kDisjoint) != 0);
    int32_t offset = 0;
    if (!adds || graph[node.slots[1]].op != Op::kConst ||
        __builtin_add_overflow(match.offset, SignExtend(graph[node.slots[1]].imm, node.type.bits()),
                               &offset)) {
      break;
    }
    match.base = node.slots[0];
    match.offset = offset;
  }
  NodeId object = match.base;
  uint32_t object_space = space;
  if (graph[object].op == Op::kSpaceCast && graph[object].imm == CastImm(kGeneric, space)) {
    object = graph[object].slots[0];
    object_space = kGeneric;
  }
  uint32_t home = kNone;
  if (graph[object].op == Op::kFrameAddress && object_space == kGeneric) home = kLocal;
  if (graph[object].op == Op::kSymbol) {
    const Symbol& symbol = function.symbols[graph[object].imm];
    if (symbol.space == object_space && symbol.kind != SymbolKind::kFunction) {
      home = HomeOfVariable(symbol.space);
    }
  }
  if (home == kNone || (space != kGeneric && space != home)) return match;
  return {object, match.offset, static_cast<uint8_t>(home), true};
}

void AccessGroups::Form(const Function& function, std::span<const uint32_t> uses) {
  function_ = &function;
  const Graph& graph = function.graph;
  groups_.clear();
  indexes_.resize(graph.size());
  // A run holds no side effects but plain stores, or else the lanes of one volatile access.
  uint32_t run = 0;
  NodeId run_origin = kNone;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (uses[id] == 0 || !Is(node.op, kEffect | kReads)) continue;
    const bool is_access = node.op == Op::kLoad || node.op == Op::kStore;
    const NodeId origin = (node.flags & kVolatile) != 0 ? graph.origins[id] : kNone;
    if (!is_access || origin != run_origin) {
      JoinRun(run);
      run = groups_.size();
      run_origin = origin;
    }
    if (!is_access) continue;
    indexes_[id] = groups_.size();
    groups_.push_back({MatchAddress(function, node.slots[0], node.access().space), {id}});
  }
}

void AccessGroups::JoinRun(uint32_t begin) {
  if (groups_.size() - begin < 2) return;
  // Loads first: stores are then checked against the places that the loads have moved to.
  JoinAll(begin, Op::kLoad);
  JoinAll(begin, Op::kStore);
}

void AccessGroups::JoinAll(uint32_t begin, Op op) {
  const Graph& graph = function_->graph;
  sorted_.clear();
  for (uint32_t i = begin; i < groups_.size(); ++i) {
    if (NodeOf(groups_[i]).op == op) sorted_.push_back(i);
  }
  std::ranges::sort(sorted_, {}, [&](uint32_t i) {
    return std::tuple(KeyOf(graph, groups_[i]), groups_[i].address.offset, i);
  });
  for (std::span<const uint32_t> rest = sorted_; !rest.empty();) {
    size_t lanes = 4;
    while (lanes > 1 && (lanes > rest.size() || !TryJoin(rest.first(lanes)))) lanes /= 2;
    rest = rest.subspan(lanes);
  }
}

uint64_t AccessGroups::AlignmentOf(const AccessGroup& access) const {
  uint64_t alignment = uint64_t{1} << NodeOf(access).access().align_log2;
  if (!access.address.is_named) return alignment;
  const Node& object = function_->graph[access.address.base];
  const uint32_t object_log2 = object.op == Op::kSymbol
                                   ? function_->symbols[object.imm].align_log2
                                   : function_->frame_objects[object.imm].align_log2;
  const uint64_t bits = uint64_t{1} << object_log2 | static_cast<uint64_t>(access.address.offset);
  return std::max(alignment, bits & -bits);
}

bool AccessGroups::MayAlias(const AccessGroup& a, const AccessGroup& b) const {
  const auto is_load = [&](const AccessGroup& group) { return NodeOf(group).op == Op::kLoad; };
  const auto is_invariant = [&](const AccessGroup& group) {
    return is_load(group) && (NodeOf(group).flags & kInvariant) != 0;
  };
  if (a.size == 0 || (is_load(a) && is_load(b)) || is_invariant(a) || is_invariant(b)) return false;
  const Address& x = a.address;
  const Address& y = b.address;
  if (x.space != y.space) {
    const auto overlaps_others = [](uint8_t space) {
      return space == kGeneric || space == kClusterShared;
    };
    // Nothing that is written in the param space has a generic address.
    return x.space != kParam && y.space != kParam &&
           (overlaps_others(x.space) || overlaps_others(y.space));
  }
  if (x.base != y.base) {
    // Arrays of dynamic shared memory have different names for one place, and so have aliases.
    return !x.is_named || !y.is_named || (x.space != kLocal && x.space != kParam);
  }
  return int64_t{x.offset} + a.size * BytesOf(NodeOf(a)) > y.offset &&
         int64_t{y.offset} + b.size * BytesOf(NodeOf(b)) > x.offset;
}

bool AccessGroups::TryJoin(std::span<const uint32_t> indexes) {
  const Graph& graph = function_->graph;
  AccessGroup joined = groups_[indexes[0]];
  const Node& first = NodeOf(joined);
  const uint32_t bytes = BytesOf(first);
  if (bytes * indexes.size() > std::min<uint64_t>(kMaxVectorBytes, AlignmentOf(joined)) ||
      first.access().ordering != Ordering::kNone) {
    return false;
  }
  const auto [earliest, latest] = std::ranges::minmax(indexes);
  if (latest - earliest > kMaxDistance) return false;
  const uint32_t place = first.op == Op::kLoad ? earliest : latest;
  for (uint32_t lane = 0; lane < indexes.size(); ++lane) {
    const AccessGroup& member = groups_[indexes[lane]];
    if (KeyOf(graph, member) != KeyOf(graph, joined) ||
        member.address.offset != int64_t{joined.address.offset} + lane * bytes) {
      return false;
    }
    const auto [from, to] = std::minmax(indexes[lane], place);
    for (uint32_t passed = from + 1; passed < to; ++passed) {
      if (MayAlias(groups_[passed], member)) return false;
    }
    joined.members[lane] = member.members[0];
  }
  for (const uint32_t index : indexes) groups_[index].size = 0;
  joined.size = indexes.size();
  groups_[place] = joined;
  return true;
}

}  // namespace dagd::nvptx
