// Facts about every value of a function, with no limit on how far they travel.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/analysis/lane_facts.h"
#include "dagcore/analysis/versions.h"

namespace dagd {

class ValueAnalysis {
 public:
  explicit ValueAnalysis(const Function& function, const AnalysisScope& scope = {});

  const Versions& versions() const { return versions_; }
  const LaneFacts& facts(VersionId id) const { return facts_[id]; }

  // The same, but where there is no value at all, what the operation itself shows. Anything would
  // be true there, and little is useful.
  LaneFacts Presentable(VersionId id) const;

  // Whether the version's operation never sets `overflow`, which is one of the overflow predicates.
  bool NeverOverflows(VersionId id, Op overflow) const;

  // The inputs without which less would be known of the version.
  std::vector<VersionId> Grounds(VersionId id) const;

 private:
  using Inputs = llvm::SmallVector<const LaneFacts*, 4>;

  void FindUsers();
  // Evaluates the versions in `stale`, and their users while they change, in order. `update` gives
  // a version's next facts. Users along back edges stay in `stale`.
  template <typename Update>
  void Round(std::vector<bool>& stale, Update update);
  void Grow();
  void Shrink();
  bool HasBackEdge(VersionId id) const;
  uint32_t WidthOf(VersionId id) const;
  Inputs InputsOf(VersionId id) const;
  LaneFacts Evaluate(VersionId id, const Inputs& inputs) const;

  const Function& function_;
  Versions versions_;
  std::vector<LaneFacts> facts_;
  std::vector<uint32_t> user_begins_;  // For each version, and one more.
  std::vector<VersionId> users_;
};

}  // namespace dagd
