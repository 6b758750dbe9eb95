#include "server/tokens.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/credentials.h"

namespace dagd {

absl::StatusOr<Tokens> Tokens::Read(const std::string& path) {
  constexpr size_t kMinTokenSize = 16;
  const auto text = ReadCredentials(path);
  if (!text.ok()) return text.status();
  Tokens tokens;
  for (const absl::string_view line : absl::StrSplit(*text, '\n')) {
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0].starts_with('#')) continue;
    // The messages quote nothing, since any word might be a token.
    if (words.size() != 2 || words[1].size() < kMinTokenSize ||
        !std::ranges::all_of(words[1], absl::ascii_isgraph)) {
      return absl::InvalidArgumentError(absl::StrCat("each line of ", path,
                                                     " must be a name and a token of at least ",
                                                     kMinTokenSize, " ASCII characters"));
    }
    if (!tokens.owners_.emplace(DigestOf({words[1]}), words[0]).second) {
      return absl::InvalidArgumentError(path + " has the same token twice");
    }
  }
  return tokens;
}

std::optional<std::string> Tokens::OwnerOf(std::string_view token) const {
  const auto found = owners_.find(DigestOf({token}));
  return found == owners_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dagd
