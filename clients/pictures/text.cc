#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/pictures/captions.h"
#include "clients/pictures/pictures.h"

namespace dagd {
namespace {

class TextWriter {
 public:
  TextWriter(const v1::FunctionPreview& preview, bool as_diff)
      : preview_(preview), as_diff_(as_diff), has_bytes_(preview.statistics().code_bytes() != 0) {}

  std::string Write() {
    text_ = OneLine(preview_.name()) + ":\n";
    if (!preview_.demangled().empty()) Put(' ', "; " + TitleOf(preview_));
    if (preview_.has_diff()) Put('-', "; " + SummaryOf(preview_.diff().old_statistics()));
    Put('+', "; " + SummaryOf(preview_.statistics()));
    for (const v1::PreviewDiff::Hunk& hunk : preview_.diff().hunks()) {
      WriteUpTo(hunk.new_begin(), ' ');
      for (const v1::CodeLine& line : hunk.removed()) Put('-', CodeOf(line));
      WriteUpTo(hunk.new_begin() + hunk.added(), '+');
    }
    WriteUpTo(preview_.lines_size(), preview_.has_diff() ? ' ' : '+');
    for (const v1::PreviewConstant& constant : preview_.constants()) {
      Put(' ', absl::StrCat(OneLine(constant.name()), " = ", ValueOf(constant)));
    }
    return std::move(text_);
  }

 private:
  void Put(char mark, absl::string_view line) {
    if (as_diff_) text_ += mark;
    absl::StrAppend(&text_, absl::StripTrailingAsciiWhitespace(line), "\n");
  }

  std::string CodeOf(const v1::CodeLine& line) const {
    if (line.kind() == v1::CodeLine::LABEL) return OneLine(line.text()) + ":";
    if (!has_bytes_) return "  " + OneLine(line.text());
    constexpr size_t kShownPadding = 20;
    const std::string bytes = BytesOf(line);
    const bool is_long_padding =
        line.kind() == v1::CodeLine::DIRECTIVE && bytes.size() > kShownPadding;
    return absl::StrFormat("%6x  %-23s %s", line.offset(),
                           is_long_padding ? OneLine(bytes, kShownPadding) : bytes,
                           OneLine(line.text()));
  }

  // "12: %x = add i32 %a, 1", with the line in the .ll file if there is one.
  std::string IrOf(uint32_t index) const {
    constexpr size_t kShownIr = 72;
    absl::string_view ir = preview_.ir(static_cast<int>(index)).text();
    ir = absl::StripAsciiWhitespace(ir.substr(0, ir.find(", !")));
    if (preview_.ir_first_line() == 0) return OneLine(ir, kShownIr);
    return absl::StrCat(preview_.ir_first_line() + index, ": ", OneLine(ir, kShownIr));
  }

  void WritePlace(uint32_t position) {
    const v1::SourcePosition& place = preview_.positions(static_cast<int>(position));
    const std::string key = absl::StrCat(place.file(), ":", place.line(), ":",
                                         place.has_inlined_at() ? place.inlined_at() + 1 : 0);
    if (place.line() != 0 && std::exchange(last_place_, key) != key) {
      Put(' ', "; " + PlaceOf(preview_, position));
    }
  }

  void WriteUpTo(uint32_t end, char mark) {
    const int code_width = has_bytes_ ? 68 : 48;
    for (; next_ < end; ++next_) {
      const v1::CodeLine& line = preview_.lines(static_cast<int>(next_));
      if (line.has_position()) WritePlace(line.position());
      std::string remark = RemarkOn(line);
      if (line.has_ir() && std::exchange(last_ir_, line.ir()) != line.ir()) {
        absl::StrAppend(&remark, remark.empty() ? "" : " ; ", IrOf(line.ir()));
      }
      Put(mark, remark.empty() ? CodeOf(line)
                               : absl::StrFormat("%-*s ; %s", code_width, CodeOf(line), remark));
    }
  }

  const v1::FunctionPreview& preview_;
  const bool as_diff_;
  const bool has_bytes_;
  std::string text_;
  uint32_t next_ = 0;
  std::optional<uint32_t> last_ir_;
  std::string last_place_;
};

}  // namespace

std::string PreviewAsText(const v1::FunctionPreview& preview, bool as_diff) {
  return TextWriter(preview, as_diff).Write();
}

}  // namespace dagd
