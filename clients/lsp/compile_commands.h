// compile_commands.json. It comes with the opened folder, so nothing in it is trusted.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace dagd::lsp {

enum class Language : uint8_t { kC, kCxx, kCuda };

// None for a header, or an unknown extension.
std::optional<Language> LanguageOfSource(const std::filesystem::path& file);

struct CompileCommand {
  std::filesystem::path file;
  std::filesystem::path directory;
  std::vector<std::string> arguments;  // The compiler's name comes first.
};

class CompileCommands {
 public:
  // Looks in the folders above `file`, and in their build/. For a file without an entry, gives
  // that of its nearest neighbour; with no database, one without arguments.
  // Response files are replaced by their words, one level deep.
  absl::StatusOr<CompileCommand> Find(const std::filesystem::path& file);

 private:
  absl::Status Load(const std::filesystem::path& database);

  std::filesystem::path loaded_;
  std::filesystem::file_time_type loaded_time_;
  std::vector<CompileCommand> commands_;
};

}  // namespace dagd::lsp
