// Joins loads and stores of neighbouring addresses into PTX's vector accesses.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/graph/function.h"

namespace dagd::nvptx {

struct Address {
  NodeId base = 0;
  int32_t offset = 0;
  uint8_t space = 0;
  bool is_named = false;  // The base is a symbol or frame object, written by its name.
};

Address MatchAddress(const Function& function, NodeId address, uint8_t space);

// What one instruction accesses, by ascending address.
struct AccessGroup {
  std::span<const NodeId> nodes() const { return {members.data(), size}; }

  Address address;
  std::array<NodeId, 4> members{};
  uint32_t size = 1;  // 0 if another access's group has taken this one.
};

// Vectors reach selection split into lanes, with the whole's alignment on the first, so this also
// puts them together again. A group stands at its first load or at its last store.
class AccessGroups {
 public:
  void Form(const Function& function, std::span<const uint32_t> uses);

  // For a live load or store.
  const AccessGroup& At(NodeId id) const { return groups_[indexes_[id]]; }

 private:
  void JoinRun(uint32_t begin);
  void JoinAll(uint32_t begin, Op op);
  bool TryJoin(std::span<const uint32_t> indexes);
  bool MayAlias(const AccessGroup& a, const AccessGroup& b) const;
  uint64_t AlignmentOf(const AccessGroup& access) const;
  const Node& NodeOf(const AccessGroup& group) const { return function_->graph[group.members[0]]; }

  const Function* function_ = nullptr;
  std::vector<AccessGroup> groups_;  // One for each access, in the function's order.
  std::vector<uint32_t> indexes_;
  std::vector<uint32_t> sorted_;
};

}  // namespace dagd::nvptx
