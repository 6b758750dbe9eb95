// The C++ library's templates: regular expressions, streams, maps, heaps and sorting.
#include <algorithm>
#include <map>
#include <queue>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "driver.h"

namespace {

std::string RandomLog(int lines) {
  std::ostringstream log;
  for (int i = 0; i < lines; ++i) {
    log << "user" << Random() % 5000 << (i % 3 == 0 ? " GET" : " POST") << " /item/" << Random()
        << " took " << Random() % 9000 / 8.0 << "ms\n";
  }
  return log.str();
}

void Search() {
  const std::string log = RandomLog(80000);
  const std::regex entry(R"((\w+) (GET|POST) (/[a-z]+)+/\d*[05] took ([0-9.]+)ms)");
  std::map<std::string, double> totals;
  for (std::sregex_iterator match(log.begin(), log.end(), entry), end; match != end; ++match) {
    totals[match->str(1)] += std::stod(match->str(4));
  }
  for (const auto& [user, total] : totals) Mix(user.size() + static_cast<uint64_t>(total * 8));
}

void ShortestPaths() {
  constexpr uint32_t kNodes = 200000;
  using Edge = std::pair<uint64_t, uint32_t>;
  std::vector<std::vector<Edge>> edges(kNodes);
  for (uint32_t i = 0; i < 5 * kNodes; ++i)
    edges[i % kNodes].push_back({Random() % 100, Random() % kNodes});
  std::unordered_map<uint32_t, uint64_t> distances;
  std::priority_queue<Edge, std::vector<Edge>, std::greater<>> frontier;
  for (frontier.emplace(0, 0); !frontier.empty();) {
    const auto [distance, node] = frontier.top();
    frontier.pop();
    if (!distances.emplace(node, distance).second) continue;
    Mix(distance);
    for (const auto& [length, next] : edges[node]) frontier.emplace(distance + length, next);
  }
}

void Sort() {
  std::vector<uint32_t> numbers(1500000);
  std::generate(numbers.begin(), numbers.end(), Random);
  std::sort(numbers.begin(), numbers.end());
  std::stable_sort(numbers.begin(), numbers.end(),
                   [](uint32_t a, uint32_t b) { return a % 1000 < b % 1000; });
  MixBytes(numbers.data(), numbers.size() * sizeof numbers[0]);
}

}  // namespace

int main() {
  Search();
  Report("search");
  ShortestPaths();
  Report("paths");
  Sort();
  Report("sort");
}
