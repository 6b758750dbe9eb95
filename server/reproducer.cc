#include "server/reproducer.h"

#include <google/protobuf/text_format.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "llvm/Support/MemoryBuffer.h"
#include "server/log.h"

namespace dagd {
namespace {

namespace fs = std::filesystem;

constexpr char kInput[] = "input";
constexpr char kTask[] = "task.txtpb";
constexpr char kFunction[] = "function";
constexpr char kFault[] = "fault";

absl::Status WriteFolder(const fs::path& folder, const Job& job, std::string_view task,
                         const absl::Status& fault) {
  constexpr int kMaxReproducers = 100;
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  int count = 0;
  for (fs::directory_iterator entry(folder.parent_path(), error), end; !error && entry != end;
       entry.increment(error)) {
    if (++count == kMaxReproducers) return absl::ResourceExhaustedError("the folder is full");
  }
  if (mkdir(folder.c_str(), S_IRWXU) != 0) {
    return errno == EEXIST ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot create it");
  }
  const std::string report = absl::StrCat(fault.message(), "\nbuild ", BuildId(), "\n");
  for (const auto& [name, bytes] :
       {std::pair{kInput, job.ir}, {kTask, task}, {kFunction, job.function}, {kFault, report}}) {
    if (std::ofstream file(folder / name); !(file << bytes << std::flush)) {
      fs::remove_all(folder, error);
      return absl::UnavailableError("cannot write it");
    }
  }
  return absl::OkStatus();
}

}  // namespace

void SaveReproducer(const std::string& parent, const Job& job, const absl::Status& fault) {
  constexpr size_t kNameSize = 16;
  std::string task;
  google::protobuf::TextFormat::PrintToString(job.task, &task);
  const std::string name = ToHex(DigestOf({job.ir, task, job.function})).substr(0, kNameSize);
  const fs::path folder = fs::path(parent) / name;
  const absl::Status status = WriteFolder(folder, job, task, fault);
  Log(LogLevel::kError, status.ok() ? "reproducer_saved" : "reproducer_lost",
      {{"folder", folder.string()}, {"message", std::string(status.message())}});
}

absl::Status Reproduce(const std::string& folder, Scheduler& scheduler) {
  Job job{.interruption = absl::OkStatus};
  std::string ir;
  std::string task;
  for (const auto& [name, bytes] :
       {std::pair{kInput, &ir}, {kTask, &task}, {kFunction, &job.function}}) {
    const std::string path = fs::path(folder) / name;
    const auto file = llvm::MemoryBuffer::getFile(path);
    if (!file) return absl::ErrnoToStatus(file.getError().value(), "cannot read " + path);
    *bytes = (*file)->getBuffer();
  }
  if (!google::protobuf::TextFormat::ParseFromString(task, &job.task)) {
    return absl::InvalidArgumentError(absl::StrCat("this dagd does not understand ", kTask));
  }
  job.ir = ir;
  return RunJob(job, scheduler).status();
}

}  // namespace dagd
