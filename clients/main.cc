// dagc: the command-line client of dagd.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/client.h"
#include "clients/command_line.h"
#include "clients/files.h"
#include "clients/format.h"
#include "proto/diagnostic.h"

namespace dagd {
namespace {

enum ExitStatus : uint8_t { kDone = 0, kBadInput = 1, kWrongUsage = 2, kServerFault = 3 };

void PrintToStderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

// Sends `request` with the input file and the options that all compiling commands share.
template <typename Request>
auto Compile(Client& client, const CommandLine& line, Request request)
    -> decltype(client.Call(request)) {
  auto input = ReadInput(line.input);
  if (!input.ok()) return input.status();
  request.mutable_module()->set_data(*std::move(input));
  request.set_function(line.function);
  *request.mutable_options() = line.options;
  *request.mutable_execution() = line.execution;
  auto response = client.Call(request);
  if (response.ok() && line.time_stages) PrintToStderr(FormatStageTimes(response->summary()));
  return response;
}

template <typename Response, typename Format>
absl::Status Print(const CommandLine& line, const absl::StatusOr<Response>& response,
                   const Format& format) {
  if (!response.ok()) return response.status();
  return WriteOutput(line.output, line.json ? FormatJson(*response) : format(*response));
}

absl::Status Emit(Client& client, const CommandLine& line) {
  v1::EmitRequest request;
  request.set_list_functions(line.json);
  auto response = Compile(client, line, std::move(request));
  if (!response.ok()) return response.status();
  if (!line.json || line.output != "-") {
    const std::string& file = response->has_text() ? response->text() : response->data();
    if (absl::Status status = WriteOutput(line.output, file); !status.ok()) return status;
    response->clear_piece();
  }
  return line.json ? WriteOutput("-", FormatJson(*response)) : absl::OkStatus();
}

template <typename Request>
absl::Status PrintDags(Client& client, const CommandLine& line, Request request) {
  request.set_format(line.json ? v1::TEXT_AND_NODES : v1::TEXT);
  return Print(line, Compile(client, line, std::move(request)), FormatDags);
}

absl::Status Legalize(Client& client, const CommandLine& line) {
  v1::LegalizeRequest request;
  request.set_stage(line.stage);
  return PrintDags(client, line, std::move(request));
}

absl::Status PrintKnownBits(Client& client, const CommandLine& line) {
  v1::KnownBitsRequest request;
  request.set_stage(line.stage);
  request.mutable_values()->Add(line.values.begin(), line.values.end());
  request.mutable_nodes()->Add(line.nodes.begin(), line.nodes.end());
  request.set_explain(line.explain);
  return Print(line, Compile(client, line, std::move(request)), [&](const auto& response) {
    return FormatFacts(response, /*name_functions=*/line.function.empty());
  });
}

absl::Status Stop(Client& client, const CommandLine& line) {
  const auto stopped = client.Stop();
  if (!stopped.ok() || !line.json) return stopped.status();
  return WriteOutput("-", *stopped ? "{\"stopped\": true}\n" : "{\"stopped\": false}\n");
}

absl::Status Run(Client& client, const CommandLine& line) {
  switch (line.command) {
    case Command::kEmit:
      return Emit(client, line);
    case Command::kBuild:
      return PrintDags(client, line, v1::BuildRequest());
    case Command::kLegalize:
      return Legalize(client, line);
    case Command::kKnownBits:
      return PrintKnownBits(client, line);
    case Command::kStats:
      return Print(line, client.GetStats(), FormatStats);
    case Command::kStop:
      return Stop(client, line);
    case Command::kHelp:
      break;
  }
  return WriteOutput("-", kClientUsage);
}

// Prints "FILE:LINE:COLUMN: error: ..." where the place is known, as editors expect.
ExitStatus ReportFailure(const CommandLine& line, const absl::Status& status) {
  const bool is_local = absl::IsFailedPrecondition(status) || absl::IsUnavailable(status);
  v1::Diagnostic diagnostic = DiagnosticOf(status);
  if (line.json) WriteOutput("-", FormatErrorJson(status.code(), diagnostic)).IgnoreError();

  std::string text = line.input == "-" ? "<stdin>" : Printable(line.input);
  if (is_local) text = "dagc";
  if (diagnostic.line() != 0) absl::StrAppend(&text, ":", diagnostic.line());
  if (diagnostic.column() != 0) absl::StrAppend(&text, ":", diagnostic.column());
  text += absl::IsInternal(status) ? ": internal error: " : ": error: ";
  diagnostic.clear_line();
  diagnostic.set_function(Printable(diagnostic.function()));
  for (const absl::string_view part : absl::StrSplit(Describe(diagnostic), '\n')) {
    if (!part.empty()) absl::StrAppend(&text, Printable(std::string(part)), "\n");
  }
  PrintToStderr(text);
  const bool is_fault =
      absl::IsUnavailable(status) || absl::IsInternal(status) || absl::IsCancelled(status);
  return is_fault ? kServerFault : kBadInput;
}

// With a standard stream closed, the next file or socket would take its number and its output.
void OccupyClosedStreams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_PATH);
  }
}

[[noreturn]] void Main(int argc, char** argv) {
  OccupyClosedStreams();
  const auto line = ParseCommandLine(argc, argv);
  if (!line.ok()) {
    PrintToStderr(absl::StrCat("dagc: ", line.status().message(), "\nTry 'dagc --help'.\n"));
    _exit(kWrongUsage);
  }
  Client client(line->server);
  const absl::Status status = Run(client, *line);
  // Shutting gRPC down would take longer than a small call.
  _exit(status.ok() ? kDone : ReportFailure(*line, status));
}

}  // namespace
}  // namespace dagd

int main(int argc, char** argv) { dagd::Main(argc, argv); }
