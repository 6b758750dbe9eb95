// Starting clang takes as long as compiling a small file. So for the usual `-c` of one source, the
// driver is not asked first: it runs with its job changed to write IR, and logs that job.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "clients/launcher/plan.h"
#include "clients/launcher/split_job.h"

namespace dagd {

// Removed at its end, or by a signal.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string path);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct FrontEndRun {
  SplitJob split;  // Of the job that the unchanged command has.
  bool failed = false;
  std::string diagnostics;
  std::unique_ptr<TemporaryFile> bitcode;
};

// `command` has no response files. Gives nothing if it needs a plan after all, which the log shows
// at the latest.
std::optional<FrontEndRun> TryShortcut(Arguments command);

}  // namespace dagd
