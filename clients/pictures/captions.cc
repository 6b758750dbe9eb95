#include "clients/pictures/captions.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "llvm/Support/Path.h"

namespace dagd {
namespace {

std::string Count(uint64_t number, absl::string_view noun) {
  return absl::StrCat(number, " ", noun, number == 1 ? "" : "s");
}

}  // namespace

std::string OneLine(absl::string_view text, size_t limit) {
  std::string line;
  for (const char c : text) {
    const bool starts_character = (c & 0xC0) != 0x80;
    if (line.size() >= limit && starts_character) {
      line += "...";
      break;
    }
    if (c != '\t' && absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&line, "\\%02X", c);
    } else {
      line += c == '\t' ? ' ' : c;
    }
  }
  // XML cannot hold these two.
  absl::StrReplaceAll({{"\uFFFE", R"(\EF\BF\BE)"}, {"\uFFFF", R"(\EF\BF\BF)"}}, &line);
  return line;
}

std::string TitleOf(const v1::FunctionPreview& preview) {
  return OneLine(preview.demangled().empty() ? preview.name() : preview.demangled());
}

std::string SummaryOf(const v1::CodeStatistics& statistics) {
  const std::string instructions = Count(statistics.instructions(), "instruction");
  if (statistics.code_bytes() == 0 && statistics.instructions() != 0) {
    return absl::StrCat(instructions, ", ", Count(statistics.registers(), "register"), ", ",
                        Count(statistics.frame_bytes(), "byte"), " of local memory");
  }
  return absl::StrCat(instructions, ", ", Count(statistics.code_bytes(), "byte"), ", a frame of ",
                      Count(statistics.frame_bytes(), "byte"), ", ",
                      Count(statistics.spills(), "spill"), ", ",
                      Count(statistics.reloads(), "reload"));
}

std::string PlaceOf(const v1::FunctionPreview& preview, uint32_t position) {
  std::string text;
  // A caller comes before what was inlined into it.
  for (uint32_t bound = preview.positions_size(); position < bound;) {
    const v1::SourcePosition& place = preview.positions(static_cast<int>(position));
    absl::StrAppend(&text, text.empty() ? "" : ", inlined at ",
                    llvm::sys::path::filename(place.file()).str());
    if (place.line() != 0) absl::StrAppend(&text, ":", place.line());
    if (place.column() != 0) absl::StrAppend(&text, ":", place.column());
    absl::StrAppend(&text, " in ", place.function());
    bound = position;
    if (place.has_inlined_at()) position = place.inlined_at();
  }
  return OneLine(text);
}

std::string BytesOf(const v1::CodeLine& line) {
  return absl::StrJoin(line.encoding(), " ", [](std::string* out, uint8_t byte) {
    absl::StrAppendFormat(out, "%02x", byte);
  });
}

std::string RemarkOn(const v1::CodeLine& line) {
  std::vector<absl::string_view> parts;
  if (line.role() == v1::CodeLine::SPILL) parts.emplace_back("spill");
  if (line.role() == v1::CodeLine::RELOAD) parts.emplace_back("reload");
  for (const v1::Reference& reference : line.references()) {
    if (!reference.demangled().empty()) parts.emplace_back(reference.demangled());
  }
  return OneLine(absl::StrJoin(parts, ", "));
}

std::string ValueOf(const v1::PreviewConstant& constant) {
  return absl::StrCat(OneLine(constant.text()), constant.truncated() ? "..." : "", " (",
                      Count(constant.size(), "byte"), ")");
}

}  // namespace dagd
