#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/pictures/captions.h"
#include "clients/pictures/page_assets.h"
#include "clients/pictures/pictures.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace dagd {
namespace {

// Browsers slow to a crawl well before this.
constexpr int64_t kMaxRows = 300'000;

using Stage = std::vector<const v1::StageNode*>;

std::string Html(absl::string_view text) {
  std::string html;
  llvm::raw_string_ostream stream(html);
  llvm::printHTMLEscaped(OneLine(text), stream);
  return html;
}

std::string Span(absl::string_view style, absl::string_view text) {
  return absl::StrCat("<span class=", style, ">", Html(text), "</span>");
}

// Rows that came from the same IR instruction share a tint, and light up together.
template <typename Item>
std::string Link(const Item& item) {
  return item.has_ir() ? absl::StrCat(" data-ir=", item.ir()) : "";
}

void WritePane(absl::string_view name, absl::string_view note, absl::string_view rows,
               bool is_hidden, std::string& page) {
  absl::StrAppend(&page, "<article data-name=\"", Html(name), "\"", is_hidden ? " hidden" : "",
                  "><h2>", Html(name), " <small>", Html(note),
                  "</small></h2><div class=rows><div>\n", rows, "</div></div></article>\n");
}

void WriteIr(const v1::FunctionPreview& preview, std::string& page) {
  std::string rows;
  for (uint32_t index = 0; const v1::IrLine& line : preview.ir()) {
    absl::StrAppend(&rows, "<p data-ir=", index);
    if (line.has_position()) {
      absl::StrAppend(&rows, " data-place=\"", Html(PlaceOf(preview, line.position())), "\"");
    }
    absl::StrAppend(&rows, ">",
                    Span("margin", absl::StrCat(std::max(preview.ir_first_line(), 1U) + index++)),
                    Html(line.text()), "</p>\n");
  }
  WritePane("IR", "", rows, /*is_hidden=*/false, page);
}

std::string RowsOf(const Stage& stage) {
  std::string rows;
  for (const v1::StageNode* previous = nullptr; const v1::StageNode* node : stage) {
    if (previous == nullptr || previous->block() != node->block()) {
      absl::StrAppend(&rows, "<p class=label>b", node->block(), ":</p>\n");
    }
    absl::StrAppend(&rows, "<p", Link(*node), " data-id=", node->id(), " data-uses=\"",
                    absl::StrJoin(node->operands(), " "), "\">  ", Html(node->text()), "</p>\n");
    previous = node;
  }
  return rows;
}

void WriteStages(const v1::FunctionPreview& preview, std::string& page) {
  std::vector<Stage> stages;
  for (const v1::StageNode& node : preview.nodes()) {
    if (stages.empty() || stages.back().front()->stage() != node.stage()) stages.emplace_back();
    stages.back().push_back(&node);
  }
  std::string previous_rows;
  for (const Stage& stage : stages) {
    std::string rows = RowsOf(stage);
    const bool is_unchanged = rows == previous_rows;
    const std::string& name = stage.front()->stage();
    // The last stage's code is in the next pane too.
    const bool is_hidden = stages.size() > 1 && (is_unchanged || name == "clean-up");
    WritePane(name, is_unchanged ? "unchanged" : absl::StrCat(stage.size(), " nodes"), rows,
              is_hidden, page);
    previous_rows = std::move(rows);
  }
}

void WriteCode(const v1::FunctionPreview& preview, std::string& page) {
  std::string rows;
  for (const v1::CodeLine& line : preview.lines()) {
    if (line.kind() == v1::CodeLine::LABEL) {
      absl::StrAppend(&rows, "<p class=label>", Html(line.text()), ":</p>\n");
      continue;
    }
    absl::StrAppend(
        &rows, "<p", Link(line), " data-bytes=\"", BytesOf(line), "\">",
        line.encoding().empty() ? "  " : Span("margin", absl::StrCat(absl::Hex(line.offset()))),
        line.kind() == v1::CodeLine::DIRECTIVE ? Span("quiet", line.text()) : Html(line.text()));
    if (const std::string remark = RemarkOn(line); !remark.empty()) {
      rows += Span("remark", "  ; " + remark);
    }
    rows += "</p>\n";
  }
  for (const v1::PreviewConstant& constant : preview.constants()) {
    absl::StrAppend(&rows, "<p class=label>", Html(constant.name()), ":</p><p>  ",
                    Html(ValueOf(constant)), "</p>\n");
  }
  WritePane("machine code", "", rows, /*is_hidden=*/false, page);
}

}  // namespace

absl::StatusOr<std::string> PreviewsAsPage(const Previews& previews, absl::string_view title) {
  int64_t rows = 0;
  for (const v1::FunctionPreview& preview : previews) {
    rows += preview.ir_size() + preview.nodes_size() + preview.lines_size();
  }
  if (rows > kMaxRows) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the page would have %d rows, over the limit of %d; choose with --function or --stage",
        rows, kMaxRows));
  }

  std::string page = absl::StrCat(
      "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width\">\n<title>",
      Html(title), "</title>\n<style>", kPageStyle,
      "</style>\n<header><select aria-label=Function>\n");
  for (const v1::FunctionPreview& preview : previews) {
    absl::StrAppend(&page, "<option>", Html(TitleOf(preview)), "</option>\n");
  }
  page +=
      "</select><span id=summary></span><nav></nav></header>\n<main></main>\n<footer></footer>\n";
  // The browser lays out only the function that is shown.
  for (const v1::FunctionPreview& preview : previews) {
    absl::StrAppend(&page, "<template data-summary=\"", SummaryOf(preview.statistics()), "\">\n");
    WriteIr(preview, page);
    WriteStages(preview, page);
    WriteCode(preview, page);
    page += "</template>\n";
  }
  absl::StrAppend(&page, "<script>", kPageScript, "</script>\n</html>\n");
  return page;
}

}  // namespace dagd
