#include "dagcore/build/frame_sharing.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace dagd {
namespace {

// These bound the work for each block. Only the largest objects take part.
constexpr uint32_t kMaxCandidates = 1024;
constexpr size_t kMaxLiveWords = size_t{1} << 20;
constexpr int kMaxRounds = 16;

class BitRows {
 public:
  BitRows(size_t rows, size_t columns) : width_((columns + 63) / 64), words_(rows * width_) {}

  std::span<uint64_t> operator[](size_t row) { return {&words_[row * width_], width_}; }

 private:
  size_t width_;
  std::vector<uint64_t> words_;
};

uint64_t BitOf(uint32_t column) { return uint64_t{1} << column % 64; }

bool Test(std::span<const uint64_t> row, uint32_t column) {
  return (row[column / 64] & BitOf(column)) != 0;
}

// Returns whether `to` changed.
bool Unite(std::span<uint64_t> to, std::span<const uint64_t> from) {
  uint64_t added = 0;
  for (size_t i = 0; i < to.size(); ++i) {
    added |= from[i] & ~to[i];
    to[i] |= from[i];
  }
  return added != 0;
}

// Largest first.
std::vector<uint32_t> Candidates(const Function& function,
                                 std::span<const LifetimeMarker> markers) {
  std::vector<bool> seen(function.frame_objects.size());
  std::vector<uint32_t> objects;
  for (const LifetimeMarker& marker : markers) {
    if (!marker.starts || seen[marker.object]) continue;
    seen[marker.object] = true;
    objects.push_back(marker.object);
  }
  std::ranges::sort(objects, std::greater(), [&](uint32_t object) {
    return std::pair(function.frame_objects[object].size, ~object);
  });
  const size_t affordable = std::max<size_t>(kMaxLiveWords / function.graph.blocks.size(), 1) * 64;
  objects.resize(std::min({objects.size(), size_t{kMaxCandidates}, affordable}));
  return objects;
}

// Two objects overlap only if one may be live where the other starts. Row c of `live_at_start`
// gets what may be live where candidate c starts. Returns false if that did not settle.
bool FindOverlaps(const Graph& graph, std::span<const LifetimeMarker> markers,
                  std::span<const uint32_t> columns, uint32_t count, BitRows& live_at_start) {
  BitRows live_in(graph.blocks.size() + 1, count);
  const std::span<uint64_t> live = live_in[graph.blocks.size()];
  for (int round = 0; round < kMaxRounds; ++round) {
    bool changed = false;
    auto marker = markers.begin();
    for (BlockId block = 0; block < graph.blocks.size(); ++block) {
      std::ranges::copy(live_in[block], live.begin());
      for (; marker != markers.end() && marker->block == block; ++marker) {
        const uint32_t column = columns[marker->object];
        if (column == kNone) continue;
        live[column / 64] &= ~BitOf(column);
        if (!marker->starts) continue;
        Unite(live_at_start[column], live);
        live[column / 64] |= BitOf(column);
      }
      for (const Edge& edge : graph.edges(block)) {
        changed |= Unite(live_in[edge.target], live) && edge.target <= block;
      }
    }
    if (!changed) return true;
  }
  return false;
}

// Drops each object that `hosts` moves into another, and renumbers the rest.
void MergeObjects(Function& function, std::span<const uint32_t> hosts) {
  std::vector<FrameObject>& objects = function.frame_objects;
  std::vector<uint32_t> numbers(objects.size());
  uint32_t kept = 0;
  for (uint32_t object = 0; object < objects.size(); ++object) {
    if (hosts[object] != object) continue;
    numbers[object] = kept;
    objects[kept++] = objects[object];
  }
  if (kept == objects.size()) return;
  objects.resize(kept);
  for (Node& node : function.graph.nodes) {
    if (node.op == Op::kFrameAddress) node.imm = numbers[hosts[node.imm]];
  }
}

}  // namespace

void ShareFrameObjects(Function& function, std::span<const LifetimeMarker> markers) {
  if (markers.empty() || function.frame_objects.size() < 2) return;
  const std::vector<uint32_t> candidates = Candidates(function, markers);
  const uint32_t count = candidates.size();
  if (count < 2) return;
  std::vector<uint32_t> columns(function.frame_objects.size(), kNone);
  for (uint32_t i = 0; i < count; ++i) columns[candidates[i]] = i;
  BitRows live_at_start(count, count);
  if (!FindOverlaps(function.graph, markers, columns, count, live_at_start)) return;

  // A group is named by its first, largest member, whose row gathers those of the others.
  BitRows members(count, count);
  std::vector<uint32_t> groups;
  std::vector<uint32_t> hosts(columns.size());
  std::ranges::iota(hosts, 0);
  for (uint32_t i = 0; i < count; ++i) {
    const FrameObject object = function.frame_objects[candidates[i]];
    const auto fits = [&](uint32_t group) {
      return function.frame_objects[candidates[group]].kind == object.kind &&
             !Test(live_at_start[group], i) &&
             std::ranges::equal(members[group], live_at_start[i],
                                [](uint64_t a, uint64_t b) { return (a & b) == 0; });
    };
    const auto found = std::ranges::find_if(groups, fits);
    const uint32_t group = found == groups.end() ? groups.emplace_back(i) : *found;
    members[group][i / 64] |= BitOf(i);
    Unite(live_at_start[group], live_at_start[i]);
    hosts[candidates[i]] = candidates[group];
    FrameObject& host = function.frame_objects[candidates[group]];
    host.align_log2 = std::max(host.align_log2, object.align_log2);
  }
  MergeObjects(function, hosts);
}

}  // namespace dagd
