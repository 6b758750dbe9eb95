// What commands share: sending a file, printing the answer and reporting a failure.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "clients/client.h"
#include "clients/command_line.h"
#include "clients/files.h"
#include "clients/format.h"
#include "clients/upload.h"

namespace dagd {

enum ExitStatus : uint8_t { kDone = 0, kBadInput = 1, kWrongUsage = 2, kServerFault = 3 };

void PrintToStderr(const std::string& text);

// "FILE:LINE:COLUMN: SEVERITY: ..." where the place is known, as editors expect.
std::string FormatDiagnostic(const std::string& file, absl::string_view severity,
                             v1::Diagnostic diagnostic);
std::string FormatFailure(const std::string& file, const absl::Status& status);
std::string FormatWarning(const std::string& file, const v1::Warning& warning, bool is_error);

inline const std::string& FileOf(const v1::EmitResponse& response) {
  return response.has_text() ? response.text() : response.data();
}

ExitStatus ExitStatusOf(const absl::Status& status);

// Prints the failure of `line.input`, if `status` is one.
ExitStatus Report(const CommandLine& line, const absl::Status& status);

ExitStatus ReportWrongUsage(absl::string_view message);

// Sends `request` with the input file and the options that all compiling commands share.
template <typename Request>
auto Compile(Client& client, const CommandLine& line, Request request)
    -> decltype(client.Call(request)) {
  auto input = ReadInput(line.input);
  if (!input.ok()) return input.status();
  request.set_function(line.function);
  *request.mutable_options() = line.options;
  *request.mutable_execution() = line.execution;
  decltype(client.Call(request)) response;
  Upload(line, *std::move(input), *request.mutable_module(),
         [&] { return (response = client.Call(request)).status(); });
  if (response.ok() && line.time_stages) PrintToStderr(FormatStageTimes(response->summary()));
  return response;
}

// Writes the response to the output, as JSON or by `format`, or reports its failure.
template <typename Response, typename Format>
ExitStatus Print(const CommandLine& line, const absl::StatusOr<Response>& response,
                 const Format& format) {
  if (!response.ok()) return Report(line, response.status());
  return Report(line, WriteOutput(line.output.empty() ? "-" : line.output,
                                  line.json ? FormatJson(*response) : format(*response)));
}

}  // namespace dagd
