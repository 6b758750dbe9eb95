#include "proto/preview_diff.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace dagd {
namespace {

using Text = absl::string_view;

struct Match {
  int before = 0;
  int after = 0;
};

// Myers's search for a longest common subsequence, from `start`, over at most kMaxEdits edits. It
// returns how far it got: going on from there keeps the time linear for versions that differ much.
Match AlignSome(std::span<const int> a, std::span<const int> b, Match start,
                std::vector<Match>& matches) {
  constexpr int kMaxEdits = 256;
  const int width = static_cast<int>(a.size()) - start.before;
  const int height = static_cast<int>(b.size()) - start.after;
  // reach[d][i]: the furthest x after d edits of which i are removals; y is x + d - 2i.
  std::vector<std::vector<int>> reach;
  const auto step = [&](int d, int i) {
    if (d == 0) return std::pair(0, 0);
    const int by_removal = i > 0 && reach[d - 1][i - 1] >= 0 ? reach[d - 1][i - 1] + 1 : -1;
    const int by_addition = i < d ? reach[d - 1][i] : -1;
    return by_removal > by_addition ? std::pair(by_removal, i - 1) : std::pair(by_addition, i);
  };
  int best_sum = -1;
  int best_d = 0;
  int best_i = 0;
  for (int d = 0; d <= kMaxEdits && best_sum < width + height; ++d) {
    reach.emplace_back(d + 1, -1);
    for (int i = 0; i <= d; ++i) {
      int x = step(d, i).first;
      int y = x + d - 2 * i;
      if (x < 0 || x > width || y > height) continue;
      for (; x < width && y < height && a[start.before + x] == b[start.after + y]; ++x) ++y;
      reach[d][i] = x;
      if (x + y > best_sum) std::tie(best_sum, best_d, best_i) = std::tuple(x + y, d, i);
    }
  }
  const auto first_new = static_cast<ptrdiff_t>(matches.size());
  for (int d = best_d, i = best_i; d >= 0; i = step(d--, i).second) {
    for (int x = reach[d][i], first = step(d, i).first; x-- > first;) {
      matches.push_back({start.before + x, start.after + x + d - 2 * i});
    }
  }
  std::reverse(matches.begin() + first_new, matches.end());
  const int x = reach[best_d][best_i];
  return {start.before + x, start.after + best_sum - x};
}

std::vector<Match> Align(std::span<const int> a, std::span<const int> b) {
  std::vector<Match> matches;
  for (Match at; std::cmp_less(at.before, a.size()) && std::cmp_less(at.after, b.size());) {
    at = AlignSome(a, b, at, matches);
  }
  return matches;
}

// Calls `replace` with each name in `text`, and puts what it returns in its place.
template <typename Replace>
std::string ReplaceNames(Text text, Replace replace) {
  const auto is_in_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '$';
  };
  std::string result;
  while (!text.empty()) {
    size_t size = 1;
    if (text[0] == '"') {
      for (; size < text.size() && text[size] != '"'; ++size) size += text[size] == '\\' ? 1 : 0;
      size = std::min(size + 1, text.size());
    } else if (text[0] == '%' || (is_in_name(text[0]) && text[0] != '$')) {
      while (size < text.size() && is_in_name(text[size])) ++size;
    }
    absl::StrAppend(&result, size > 1 || is_in_name(text[0]) ? replace(text.substr(0, size))
                                                             : text.substr(0, size));
    text.remove_prefix(size);
  }
  return result;
}

// What a version's made-up names mean, apart from their numbers.
class Version {
 public:
  explicit Version(const v1::FunctionPreview& preview) : preview_(preview) {
    for (const v1::CodeLine& line : preview.lines()) {
      is_ptx_ = is_ptx_ && line.encoding().empty();
      Text name = line.text();
      if (line.kind() == v1::CodeLine::LABEL &&
          (absl::ConsumePrefix(&name, ".L") || absl::ConsumePrefix(&name, "%L")) && !name.empty() &&
          absl::ascii_isdigit(name[0])) {
        meanings_[line.text()] = kLabel;
      }
    }
    for (const v1::PreviewConstant& constant : preview.constants()) {
      // Another name for the same literal is no change, but another named table is.
      if (absl::StartsWith(constant.name(), ".L") || absl::StartsWith(constant.name(), "_$")) {
        meanings_[constant.name()] = absl::StrCat("\2", constant.digest());
      } else {
        meanings_[constant.name()] = absl::StrCat(constant.name(), "\2", constant.digest());
      }
      if (constant.kind() == v1::PreviewConstant::JUMP_TABLE) tables_[constant.name()] = &constant;
    }
  }

  bool IsLabel(Text name) const { return MeaningOf(name) == kLabel; }

  // Equal lines get equal numbers. `numbered` gets each line's labels and PTX registers.
  std::vector<int> NumberLines(absl::flat_hash_map<std::string, int>& numbers,
                               std::vector<std::vector<Text>>& numbered) const {
    std::vector<int> result;
    for (const v1::CodeLine& line : preview_.lines()) {
      std::vector<Text>& names = numbered.emplace_back();
      const auto meaning_of = [&](Text name) {
        if (IsLabel(name) || IsRegister(name)) names.push_back(name);
        return MeaningOf(name);
      };
      std::string key = ReplaceNames(line.text(), meaning_of);
      for (const v1::Reference& reference : line.references()) {
        if (const auto table = tables_.find(reference.name()); table != tables_.end()) {
          absl::StrAppend(&key, table->second->size(),
                          ReplaceNames(table->second->text(), meaning_of));
        }
      }
      result.push_back(numbers.try_emplace(std::move(key), numbers.size()).first->second);
    }
    return result;
  }

 private:
  static constexpr char kLabel[] = "\1";

  static Text WithoutNumber(Text name) { return name.substr(0, name.find_first_of("0123456789")); }

  bool IsRegister(Text name) const {
    const Text family = WithoutNumber(name);
    return is_ptx_ && family != name &&
           (family == "%p" || family == "%rs" || family == "%r" || family == "%rd");
  }

  Text MeaningOf(Text name) const {
    if (IsRegister(name)) return WithoutNumber(name);
    const auto known = meanings_.find(name);
    return known == meanings_.end() ? name : known->second;
  }

  const v1::FunctionPreview& preview_;
  bool is_ptx_ = true;
  absl::flat_hash_map<std::string, std::string> meanings_;
  absl::flat_hash_map<std::string, const v1::PreviewConstant*> tables_;
};

// Pairs each of the later version's numbered names with one of the earlier's.
class Pairing {
 public:
  // Says whether the two are partners, which they become if both are free.
  bool Pair(Text before, Text after) {
    if (const auto known = partners_.find(after); known != partners_.end()) {
      return known->second == before;
    }
    if (!taken_.emplace(before).second) return false;
    partners_.emplace(after, before);
    return true;
  }

  // A name without a partner stays, unless another now has it.
  Text NameFor(Text after) {
    if (!partners_.contains(after)) {
      for (int count = 1; !Pair(count == 1 ? after : absl::StrCat(after, "_", count), after);) {
        ++count;
      }
    }
    return partners_.at(after);
  }

 private:
  absl::flat_hash_map<std::string, std::string> partners_;
  absl::flat_hash_set<std::string> taken_;
};

void RenameLabels(const Version& version, Pairing& pairing, v1::FunctionPreview& preview) {
  const auto rename = [&](std::string& text) {
    text = ReplaceNames(
        text, [&](Text name) { return version.IsLabel(name) ? pairing.NameFor(name) : name; });
  };
  for (v1::CodeLine& line : *preview.mutable_lines()) {
    if (line.kind() != v1::CodeLine::LABEL && line.references().empty()) continue;
    rename(*line.mutable_text());
    for (v1::Reference& reference : *line.mutable_references()) rename(*reference.mutable_name());
  }
  for (v1::PreviewConstant& constant : *preview.mutable_constants()) {
    if (constant.kind() == v1::PreviewConstant::JUMP_TABLE) rename(*constant.mutable_text());
  }
}

}  // namespace

v1::PreviewDiff DiffPreviews(const v1::FunctionPreview& before, v1::FunctionPreview& after) {
  const Version old_version(before);
  const Version new_version(after);
  absl::flat_hash_map<std::string, int> numbers;
  std::vector<std::vector<Text>> old_names;
  std::vector<std::vector<Text>> new_names;
  const std::vector<int> old_lines = old_version.NumberLines(numbers, old_names);
  std::vector<Match> matches = Align(old_lines, new_version.NumberLines(numbers, new_names));

  // Where a label is defined says more than where it is used.
  Pairing pairing;
  for (const auto [old_index, new_index] : matches) {
    if (after.lines(new_index).kind() == v1::CodeLine::LABEL && !new_names[new_index].empty()) {
      pairing.Pair(old_names[old_index][0], new_names[new_index][0]);
    }
  }
  std::erase_if(matches, [&](Match match) {
    return !std::ranges::equal(old_names[match.before], new_names[match.after],
                               [&](Text a, Text b) { return pairing.Pair(a, b); });
  });
  RenameLabels(new_version, pairing, after);

  v1::PreviewDiff diff;
  *diff.mutable_old_statistics() = before.statistics();
  matches.push_back({before.lines_size(), after.lines_size()});
  for (Match next; const Match match : matches) {
    if (match.before != next.before || match.after != next.after) {
      v1::PreviewDiff::Hunk& hunk = *diff.add_hunks();
      hunk.set_old_begin(next.before);
      hunk.mutable_removed()->Add(before.lines().begin() + next.before,
                                  before.lines().begin() + match.before);
      hunk.set_new_begin(next.after);
      hunk.set_added(match.after - next.after);
    }
    next = {match.before + 1, match.after + 1};
  }
  return diff;
}

}  // namespace dagd
