// The options that several commands share, and the parts from which options are made.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "clients/command_line.h"

namespace dagd {

extern const OptionGroup kServerOptions;   // How to reach the daemon.
extern const OptionGroup kJsonOptions;     // --json
extern const OptionGroup kCodeOptions;     // What goes into CommandLine::options.
extern const OptionGroup kRequestOptions;  // What goes into CommandLine::execution.
extern const OptionGroup kFileOptions;     // -o, --function and --time-stages

inline constexpr absl::string_view kAllStages =
    "build|combine|types|vector-ops|ops|combine-legal|select|clean-up";

// Each group of any command, once.
std::vector<const OptionGroup*> AllOptionGroups();

// "-o" for "o", "--json" for "json".
std::string SpellingOf(absl::string_view name);

inline absl::Status Expect(bool holds, absl::string_view expected) {
  return holds ? absl::OkStatus() : absl::InvalidArgumentError(expected);
}

// Passes the position of `value` among `names` to `set`.
template <typename Set>
absl::Status Choose(absl::string_view value, std::span<const absl::string_view> names, Set set) {
  const auto found = std::ranges::find(names, value);
  if (found != names.end()) set(static_cast<int>(found - names.begin()));
  return Expect(found != names.end(), "one of " + absl::StrJoin(names, ", "));
}

template <typename Set>
absl::Status Switch(absl::string_view value, Set set) {
  bool on = true;
  const bool valid = value.empty() || absl::SimpleAtob(value, &on);
  set(on);
  return Expect(valid, "true, false or no value");
}

template <bool CommandLine::* kField>
absl::Status SetSwitch(absl::string_view value, CommandLine& line) {
  return Switch(value, [&](bool on) { line.*kField = on; });
}

// For what goes into a request, whose strings are UTF-8.
absl::Status SetText(absl::string_view value, std::string& text);

// `choices` is as "a|b|c".
absl::Status SetChoice(absl::string_view value, absl::string_view choices, std::string& choice);

// Drops a leading `sigil`, such as "%".
absl::Status SetName(absl::string_view value, absl::string_view sigil, std::string& name);

}  // namespace dagd
