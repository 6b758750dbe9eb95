// Turns C, C++ and CUDA into bitcode, on a thread of its own.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/lsp/compile_commands.h"
#include "clients/lsp/target.h"
#include "clients/process.h"

namespace dagd::lsp {

struct ClangResult {
  absl::Status status;  // Its message holds clang's errors.
  std::string bitcode;
  std::set<std::filesystem::path> headers;
  std::vector<std::string> left_out;
  int opt_level = 0;
  bool position_independent = true;
  std::string description;  // Such as "-O2 -march=x86-64-v3".

  // The path by which clang included `file`; with symbolic links it may be another.
  std::optional<std::filesystem::path> FindHeader(const std::filesystem::path& file) const;
};

struct ClangJob {
  std::filesystem::path file;
  Language language = Language::kC;  // Unless its command says otherwise.
  Target target;
  // The editor's text of `file` and of every other open file, which clang sees in their place.
  std::map<std::filesystem::path, std::shared_ptr<const std::string>> open_files;
  std::function<void(ClangResult)> done;
};

class ClangRunner {
 public:
  // With no `clang`, it takes the system's. It never searches PATH, which may lead into a project.
  explicit ClangRunner(std::string clang);
  ~ClangRunner();

  // Cancels the job before it, whose `done` is then called only if it had already finished.
  void Start(ClangJob job);

 private:
  void Serve();
  ClangResult Compile(const ClangJob& job);
  absl::StatusOr<int> Execute(const Process& clang);  // Gives its exit status.

  const std::string clang_;
  CompileCommands commands_;

  std::mutex mutex_;  // Guards the next three.
  std::optional<ClangJob> next_;
  pid_t child_ = 0;
  bool stopping_ = false;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace dagd::lsp
