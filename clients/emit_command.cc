// dagc emit
#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "clients/commands.h"
#include "clients/options.h"
#include "clients/process.h"
#include "clients/progress_bar.h"
#include "clients/run.h"
#include "clients/watch.h"
#include "proto/diagnostic.h"

namespace dagd {
namespace {

namespace fs = std::filesystem;

std::string OutputOf(const CommandLine& line, const std::string& input) {
  if (!line.output.empty()) return line.output;
  if (input == "-") return "-";
  absl::string_view stem = input;
  if (!absl::ConsumeSuffix(&stem, ".ll")) absl::ConsumeSuffix(&stem, ".bc");
  const fs::path path =
      absl::StrCat(stem, line.options.file_type() == v1::Options::OBJECT ? ".o" : ".s");
  return line.output_folder.empty() ? path : line.output_folder / path.filename();
}

struct Result {
  absl::Status status;
  std::string json;
  std::string warnings;
};

Result EmitFile(Client& client, const CommandLine& line) {
  v1::EmitRequest request;
  request.set_list_functions(line.json);
  auto response = Compile(client, line, std::move(request));
  if (!response.ok()) return {.status = response.status()};
  Result result;
  for (const v1::Warning& warning : response->summary().warnings()) {
    result.warnings += FormatWarning(line.input, warning, /*is_error=*/false);
  }
  if (const std::string output = OutputOf(line, line.input); !line.json || output != "-") {
    result.status = WriteOutput(output, FileOf(*response));
    response->clear_piece();
  }
  if (line.json) result.json = FormatJson(*response);
  return result;
}

int EmitOne(Client& client, const CommandLine& line) {
  const Result result = EmitFile(client, line);
  PrintToStderr(result.warnings);
  return Report(line, result.status.ok() ? WriteOutput("-", result.json) : result.status);
}

// Empty if every file has an output of its own.
std::string FaultOfMany(const CommandLine& line, const std::vector<std::string>& inputs) {
  if (!line.output.empty()) return "-o takes one input; for several there is --output-dir";
  std::map<fs::path, const std::string*> writers;
  for (const std::string& input : inputs) {
    if (input == "-") return "standard input cannot be one of several files";
    std::error_code shows_in_writing;
    const std::string output = OutputOf(line, input);
    const fs::path absolute = fs::absolute(output, shows_in_writing);
    const auto [writer, is_new] =
        writers.emplace(fs::weakly_canonical(absolute, shows_in_writing), &input);
    if (!is_new && !shows_in_writing) {
      return absl::StrCat(*writer->second, " and ", input, " would both be written to ", output);
    }
  }
  return "";
}

std::vector<Result> EmitInParallel(const CommandLine& line,
                                   const std::vector<std::string>& inputs) {
  std::vector<Result> results(inputs.size(),
                              {.status = absl::UnavailableError("the server is unreachable")});
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  ProgressBar progress(inputs.size());
  const auto work = [&] {
    Client client(line.server);
    CommandLine file = line;
    for (size_t index = next++; index < inputs.size(); index = next++) {
      file.input = inputs[index];
      const Result& result = results[index] = EmitFile(client, file);
      // Each of the others would wait for the server in turn.
      if (absl::IsUnavailable(result.status)) next = inputs.size();
      const std::scoped_lock lock(mutex);
      progress.Advance(result.warnings +
                       (result.status.ok() ? "" : FormatFailure(file.input, result.status)));
    }
  };
  // One more than the processors keeps a local daemon busy while files are read and written.
  const size_t parallel =
      line.parallel != 0 ? line.parallel : std::thread::hardware_concurrency() + 1;
  std::vector<std::thread> threads(std::min(parallel, inputs.size()));
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
  return results;
}

int EmitMany(const CommandLine& line, const std::vector<std::string>& inputs) {
  if (const std::string fault = FaultOfMany(line, inputs); !fault.empty()) {
    return ReportWrongUsage(Printable(fault));
  }
  ExitStatus worst = kDone;
  std::vector<std::string> objects;
  for (const auto& [status, json, warnings] : EmitInParallel(line, inputs)) {
    worst = std::max(worst, ExitStatusOf(status));
    if (!line.json) continue;
    objects.push_back(status.ok() ? json : FormatErrorJson(status.code(), DiagnosticOf(status)));
    absl::StripTrailingAsciiWhitespace(&objects.back());
  }
  if (!line.json) return worst;
  const std::string json = absl::StrCat("{\"files\": [", absl::StrJoin(objects, ",\n"), "]}\n");
  return std::max(worst, Report(line, WriteOutput("-", json)));
}

int Emit(Client& client, const CommandLine& line) {
  if (!line.output.empty() && !line.output_folder.empty()) {
    return ReportWrongUsage("-o and --output-dir exclude each other");
  }
  const auto inputs = ExpandResponseFiles(line.operands);
  if (!inputs.ok()) return Report(line, inputs.status());
  if (!line.output_folder.empty()) {
    std::error_code shows_in_writing;
    fs::create_directories(line.output_folder, shows_in_writing);
  }
  const auto emit = [&] {
    return *inputs == line.operands && inputs->size() <= 1 ? EmitOne(client, line)
                                                           : EmitMany(line, *inputs);
  };
  return line.watch ? Watch(line, *inputs, emit) : emit();
}

constexpr Option kEmit[] = {
    {"output-dir", "DIR", "the folder for the outputs (default: beside each input)",
     [](absl::string_view value, CommandLine& line) {
       line.output_folder = std::string(value);
       return Expect(!value.empty(), "a folder");
     }},
    {"watch", "", "compile again whenever an input is saved", SetSwitch<&CommandLine::watch>},
    {"parallel", "N", "compile N files at once (default: one more than the processors)",
     [](absl::string_view value, CommandLine& line) {
       constexpr uint32_t kMost = 256;
       const bool is_number = absl::SimpleAtoi(value, &line.parallel);
       return Expect(is_number && line.parallel != 0 && line.parallel <= kMost, "1 to 256");
     }},
};

constexpr OptionGroup kEmitOptions = kEmit;

}  // namespace

constexpr Command kEmitCommand = {
    "emit",
    Operands::kFiles,
    "write an object file, assembly or PTX for each file",
    {&kServerOptions, &kJsonOptions, &kFileOptions, &kCodeOptions, &kRequestOptions, &kEmitOptions},
    Emit};

}  // namespace dagd
