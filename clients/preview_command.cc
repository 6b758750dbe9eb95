// dagc preview
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/commands.h"
#include "clients/options.h"
#include "clients/pictures/pictures.h"
#include "clients/run.h"

namespace dagd {
namespace {

using Value = absl::string_view;

constexpr Value kFormats = "text|html|dot|svg";

bool IsGraph(const CommandLine& line) { return line.format == "dot" || line.format == "svg"; }

std::vector<std::string> WantedStages(const CommandLine& line) {
  if (!line.stage.empty()) return {line.stage};
  if (IsGraph(line)) return {"combine-legal"};
  if (line.format == "html") return absl::StrSplit(kAllStages, '|');
  return {};
}

// A diff leaves out the functions whose code is the same.
std::string AsText(const Previews& previews, const Previews* earlier) {
  std::string text;
  absl::flat_hash_set<Value> names;
  for (const v1::FunctionPreview& preview : previews) {
    names.insert(preview.name());
    if (preview.has_diff() && preview.diff().hunks().empty()) continue;
    absl::StrAppend(&text, text.empty() ? "" : "\n", PreviewAsText(preview, earlier != nullptr));
  }
  if (earlier == nullptr) return text;
  for (const v1::FunctionPreview& preview : *earlier) {
    if (names.contains(preview.name())) continue;
    absl::StrAppend(&text, text.empty() ? "" : "\n", Printable(preview.name()), ": removed\n");
  }
  return text;
}

absl::StatusOr<std::string> AsPicture(const CommandLine& line, const Previews& previews) {
  if (line.format == "html") {
    return PreviewsAsPage(previews, line.function.empty() ? "dagd preview" : line.function);
  }
  if (previews.size() != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("a graph shows one function, and the module has ", previews.size(),
                     "; choose with --function"));
  }
  return line.format == "dot" ? PreviewAsDot(previews[0]) : PreviewAsSvg(previews[0]);
}

int Preview(Client& client, const CommandLine& line) {
  const bool is_picture = !line.format.empty() && line.format != "text";
  if (is_picture && (line.json || !line.diff.empty())) {
    return ReportWrongUsage("--json and --diff do not go with --format=" + line.format);
  }
  if (!line.stage.empty() && !is_picture && !line.json) {
    return ReportWrongUsage(
        "--stage needs --json or a picture; dagc legalize prints a stage as text");
  }

  v1::PreviewRequest request;
  Previews earlier;
  if (!line.diff.empty()) {
    CommandLine old_line = line;
    old_line.input = line.diff;
    auto old = Compile(client, old_line, v1::PreviewRequest());
    // The function may be new.
    if (!old.ok() && !absl::IsNotFound(old.status())) return Report(old_line, old.status());
    if (old.ok()) earlier.Swap(old->mutable_functions());
    for (v1::FunctionPreview& preview : earlier) {
      preview.clear_ir();
      preview.clear_positions();
    }
    *request.mutable_previous() = earlier;
  }
  for (std::string& stage : WantedStages(line)) request.add_stages(std::move(stage));
  const auto response = Compile(client, line, std::move(request));
  if (!is_picture || !response.ok()) {
    return Print(line, response, [&](const v1::PreviewResponse& answer) {
      return AsText(answer.functions(), line.diff.empty() ? nullptr : &earlier);
    });
  }
  const auto picture = AsPicture(line, response->functions());
  if (!picture.ok()) return Report(line, picture.status());
  return Report(line, WriteOutput(line.output.empty() ? "-" : line.output, *picture));
}

constexpr Option kPreview[] = {
    {"format", kFormats, "a listing (the default), a web page of all stages, or one stage's graph",
     [](Value value, CommandLine& line) { return SetChoice(value, kFormats, line.format); }},
    {"stage", kAllStages, "the stage to draw (default for a graph: combine-legal)",
     [](Value value, CommandLine& line) { return SetChoice(value, kAllStages, line.stage); }},
    {"diff", "FILE", "show how the code differs from that of this earlier version",
     [](Value value, CommandLine& line) {
       line.diff = std::string(value);
       return Expect(!value.empty(), "a file name");
     }},
};

constexpr OptionGroup kPreviewOptions = kPreview;

}  // namespace

constexpr Command kPreviewCommand = {"preview",
                                     Operands::kFile,
                                     "show each function's machine code and where it came from",
                                     {&kServerOptions, &kJsonOptions, &kFileOptions, &kCodeOptions,
                                      &kRequestOptions, &kPreviewOptions},
                                     Preview};

}  // namespace dagd
