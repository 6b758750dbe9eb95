#include "clients/lsp/listing.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "clients/format.h"

namespace dagd::lsp {
namespace {

constexpr size_t kCommentColumn = 44;

std::string Figure(uint64_t now, uint64_t before, const char* one, const char* many) {
  std::string text = absl::StrCat(now, " ", now == 1 ? one : many);
  if (now != before) absl::StrAppendFormat(&text, " (%+d)", static_cast<int64_t>(now - before));
  return text;
}

std::string Comment(const v1::CodeLine& line) {
  std::vector<std::string> parts;
  if (!line.encoding().empty()) parts.push_back(absl::BytesToHexString(line.encoding()));
  if (line.role() == v1::CodeLine::SPILL) parts.emplace_back("spill");
  if (line.role() == v1::CodeLine::RELOAD) parts.emplace_back("reload");
  for (const v1::Reference& reference : line.references()) {
    if (!reference.demangled().empty()) parts.push_back(reference.demangled());
  }
  return absl::StrJoin(parts, "  ");
}

std::string RowText(char mark, const v1::CodeLine& line) {
  std::string text = {mark, ' '};
  if (line.kind() == v1::CodeLine::LABEL) return Printable(text + line.text() + ":");
  if (line.encoding().empty()) {
    absl::StrAppend(&text, "  ", line.text());
  } else {
    const std::pair<absl::string_view, absl::string_view> words =
        absl::StrSplit(line.text(), absl::MaxSplits(' ', 1));
    absl::StrAppendFormat(&text, "%4x  %-7s %s", line.offset(), words.first, words.second);
  }
  if (const std::string comment = Comment(line); !comment.empty()) {
    text.resize(std::max(text.size() + 1, kCommentColumn), ' ');
    absl::StrAppend(&text, "# ", comment);
  }
  return Printable(text);
}

class SourceLines {
 public:
  SourceLines(const v1::FunctionPreview& function, const std::filesystem::path& source)
      : function_(function), is_ir_(source.empty()) {
    if (is_ir_) return;
    const std::string* last = nullptr;
    for (const v1::SourcePosition& position : function.positions()) {
      in_source_.push_back(last != nullptr && *last == position.file()
                               ? bool{in_source_.back()}
                               : std::filesystem::path(position.file()).lexically_normal() ==
                                     source);
      last = &position.file();
    }
  }

  std::vector<uint32_t> Of(const v1::CodeLine& line) const {
    std::vector<uint32_t> lines;
    if (is_ir_ && line.has_ir()) lines.push_back(function_.ir_first_line() - 1 + line.ir());
    size_t next = line.has_position() ? line.position() : in_source_.size();
    for (size_t steps = 0; next < in_source_.size() && steps < in_source_.size(); ++steps) {
      const v1::SourcePosition& position = function_.positions(next);
      if (in_source_[next] && position.line() != 0) lines.push_back(position.line() - 1);
      next = position.has_inlined_at() ? position.inlined_at() : in_source_.size();
    }
    return lines;
  }

 private:
  const v1::FunctionPreview& function_;
  const bool is_ir_;
  std::vector<bool> in_source_;  // For each position.
};

}  // namespace

void AddComment(Listing& listing, const char* kind, const std::string& text) {
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    listing.push_back({kind, "# " + Printable(std::string(line))});
  }
}

void AddTitle(Listing& listing, const v1::DocumentPreview& preview, const std::string& target) {
  const v1::FunctionPreview& function = preview.preview();
  const std::string& name = function.demangled().empty() ? function.name() : function.demangled();
  AddComment(listing, "title", absl::StrCat(Printable(name), target.empty() ? "" : "   ", target));

  const v1::CodeStatistics& now = function.statistics();
  const v1::CodeStatistics& old = preview.has_diff() ? preview.diff().old_statistics() : now;
  std::string figures =
      Figure(now.instructions(), old.instructions(), "instruction", "instructions");
  const auto add = [&](uint64_t value, uint64_t before, const char* one, const char* many) {
    if (value != 0) absl::StrAppend(&figures, ", ", Figure(value, before, one, many));
  };
  add(now.code_bytes(), old.code_bytes(), "byte", "bytes");
  add(now.frame_bytes(), old.frame_bytes(), "byte of stack", "bytes of stack");
  add(now.spills(), old.spills(), "spill", "spills");
  add(now.reloads(), old.reloads(), "reload", "reloads");
  AddComment(listing, "note", figures);
}

void AddCode(Listing& listing, const v1::DocumentPreview& preview,
             const std::filesystem::path& source) {
  const v1::FunctionPreview& function = preview.preview();
  const SourceLines sources(function, source);
  int next = 0;
  const auto add_until = [&](size_t end, const char* kind, char mark) {
    for (; std::cmp_less(next, end) && next < function.lines_size(); ++next) {
      const v1::CodeLine& line = function.lines(next);
      listing.push_back({kind, RowText(mark, line), sources.Of(line)});
    }
  };
  for (const v1::PreviewDiff::Hunk& hunk : preview.diff().hunks()) {
    add_until(hunk.new_begin(), "code", ' ');
    for (const v1::CodeLine& line : hunk.removed())
      listing.push_back({"removed", RowText('-', line)});
    add_until(size_t{hunk.new_begin()} + hunk.added(), "added", '+');
  }
  add_until(function.lines_size(), "code", ' ');

  if (!function.constants().empty()) listing.push_back({"code"});
  for (const v1::PreviewConstant& constant : function.constants()) {
    listing.push_back({"code", Printable(absl::StrCat("  ", constant.name(), ": ", constant.text(),
                                                      constant.truncated() ? " ..." : ""))});
  }
}

}  // namespace dagd::lsp
