#include "clients/lsp/compile_commands.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "clients/files.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/StringSaver.h"

namespace dagd::lsp {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxNesting = 64;

bool IsRegularFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path Resolved(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(path, error);
  return error ? path.lexically_normal() : resolved;
}

std::optional<fs::path> LocateDatabase(fs::path folder) {
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    for (const char* name : {"compile_commands.json", "build/compile_commands.json"}) {
      if (IsRegularFile(folder / name)) return folder / name;
    }
  }
  return std::nullopt;
}

absl::string_view WithoutByteOrderMark(absl::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

// LLVM's JSON parser recurses without a limit.
bool NestsTooDeep(absl::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < json.size() && depth <= kMaxNesting; ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (!in_string) depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
  }
  return depth > kMaxNesting;
}

void AppendWords(absl::string_view command, std::vector<std::string>& words) {
  llvm::BumpPtrAllocator arena;
  llvm::StringSaver saver(arena);
  llvm::SmallVector<const char*> tokens;
  llvm::cl::TokenizeGNUCommandLine({command.data(), command.size()}, saver, tokens);
  words.insert(words.end(), tokens.begin(), tokens.end());
}

std::vector<std::string> WithResponseFiles(const CompileCommand& command) {
  const std::vector<std::string>& given = command.arguments;
  std::vector<std::string> words;
  for (size_t i = 0; i < given.size(); ++i) {
    const bool is_nvccs = given[i] == "--options-file" && i + 1 < given.size();
    if (is_nvccs || given[i].starts_with('@')) {
      const fs::path path = command.directory / (is_nvccs ? given[i + 1] : given[i].substr(1));
      if (const auto text = IsRegularFile(path) ? ReadInput(path) : absl::NotFoundError("");
          text.ok()) {
        AppendWords(WithoutByteOrderMark(*text), words);
        i += is_nvccs ? 1 : 0;
        continue;
      }
    }
    words.push_back(given[i]);
  }
  return words;
}

// Greater for a command whose flags are likelier to suit `file`.
auto Likeness(const fs::path& other, const fs::path& file) {
  const auto language = LanguageOfSource(file);
  const auto shared_folders = std::distance(file.begin(), std::ranges::mismatch(file, other).in1);
  return std::tuple(!language || language == LanguageOfSource(other), shared_folders,
                    other.stem() == file.stem());
}

}  // namespace

std::optional<Language> LanguageOfSource(const fs::path& file) {
  const std::string extension = file.extension();
  if (extension == ".c") return Language::kC;
  if (extension == ".cu") return Language::kCuda;
  for (const char* cxx : {".cc", ".cpp", ".cxx", ".c++", ".C"}) {
    if (extension == cxx) return Language::kCxx;
  }
  return std::nullopt;
}

absl::Status CompileCommands::Load(const fs::path& database) {
  std::error_code ignored;
  const fs::file_time_type time = fs::last_write_time(database, ignored);
  if (database == loaded_ && time == loaded_time_) return absl::OkStatus();

  const auto malformed = [&](const std::string& why) {
    return absl::InvalidArgumentError(absl::StrCat(database.string(), ": ", why));
  };
  const auto bytes = ReadInput(database);
  if (!bytes.ok()) return bytes.status();
  const absl::string_view text = WithoutByteOrderMark(*bytes);
  if (NestsTooDeep(text)) return malformed(absl::StrCat("nested over ", kMaxNesting, " deep"));
  auto json = llvm::json::parse({text.data(), text.size()});
  if (!json) return malformed(llvm::toString(json.takeError()));
  if (json->getAsArray() == nullptr) return malformed("expected an array");

  std::vector<CompileCommand> commands;
  for (const llvm::json::Value& entry : *json->getAsArray()) {
    llvm::json::Path::Root root("entry");
    llvm::json::ObjectMapper fields(entry, root);
    std::string file, directory, line;
    CompileCommand& command = commands.emplace_back();
    if (!fields || !fields.map("file", file) || !fields.map("directory", directory) ||
        !fields.mapOptional("arguments", command.arguments) ||
        !fields.mapOptional("command", line)) {
      return malformed(llvm::toString(root.getError()));
    }
    if (command.arguments.empty()) AppendWords(line, command.arguments);
    command.directory = database.parent_path() / directory;
    command.file = Resolved(command.directory / file);
  }
  commands_ = std::move(commands);
  loaded_ = database;
  loaded_time_ = time;
  return absl::OkStatus();
}

absl::StatusOr<CompileCommand> CompileCommands::Find(const fs::path& file) {
  const auto database = LocateDatabase(file);
  if (absl::Status status = database ? Load(*database) : absl::OkStatus(); !status.ok()) {
    return status;
  }
  if (!database || commands_.empty()) return CompileCommand{.directory = file.parent_path()};

  const fs::path resolved = Resolved(file);
  auto found = std::ranges::find(commands_, resolved, &CompileCommand::file);
  if (found == commands_.end()) {
    found = std::ranges::max_element(
        commands_, {}, [&](const CompileCommand& other) { return Likeness(other.file, resolved); });
  }
  return CompileCommand{found->file, found->directory, WithResponseFiles(*found)};
}

}  // namespace dagd::lsp
