// dagc emit
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "clients/commands.h"
#include "clients/options.h"
#include "clients/run.h"

namespace dagd {
namespace {

std::string OutputOf(const CommandLine& line) {
  if (!line.output.empty()) return line.output;
  if (line.input == "-") return "-";
  absl::string_view stem = line.input;
  if (!absl::ConsumeSuffix(&stem, ".ll")) absl::ConsumeSuffix(&stem, ".bc");
  return absl::StrCat(stem, line.options.file_type() == v1::Options::OBJECT ? ".o" : ".s");
}

absl::Status EmitFile(Client& client, const CommandLine& line) {
  v1::EmitRequest request;
  request.set_list_functions(line.json);
  auto response = Compile(client, line, std::move(request));
  if (!response.ok()) return response.status();
  if (const std::string output = OutputOf(line); !line.json || output != "-") {
    const std::string& file = response->has_text() ? response->text() : response->data();
    if (absl::Status status = WriteOutput(output, file); !status.ok()) return status;
    response->clear_piece();
  }
  return line.json ? WriteOutput("-", FormatJson(*response)) : absl::OkStatus();
}

int Emit(Client& client, const CommandLine& line) { return Report(line, EmitFile(client, line)); }

}  // namespace

constexpr Command kEmitCommand = {
    "emit",
    Operands::kFile,
    "write an object file, assembly or PTX",
    {&kServerOptions, &kJsonOptions, &kFileOptions, &kCodeOptions, &kRequestOptions},
    Emit};

}  // namespace dagd
