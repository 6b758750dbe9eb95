#include "dagcore/dwarf/code_sources.h"

#include <algorithm>

namespace dagd::dwarf {
namespace {

const llvm::Metadata* FileOf(const llvm::DILocation& location) {
  return location.getScope()->getRawFile();
}

}  // namespace

void CodeSources::Compute(const FunctionSources& sources, const CodeNotes& notes) {
  sources_ = &sources;
  notes_ = &notes;
  if (ranges_.size() < sources.scopes.size()) ranges_.resize(sources.scopes.size());
  for (size_t scope = 0; scope < sources.scopes.size(); ++scope) ranges_[scope].clear();
  ranges_[0].push_back({0, notes.end});
  scope_ = 0;
  is_past_prologue_ = false;
  const llvm::DISubprogram& subprogram = *sources.subprogram;
  const uint32_t line =
      subprogram.getScopeLine() != 0 ? subprogram.getScopeLine() : subprogram.getLine();
  rows_.assign(1, {.file = subprogram.getRawFile(), .line = line, .is_statement = true});

  for (const CodeRow& row : notes.rows) {
    if (row.point == notes.end) break;
    const bool starts_block = (row.flags & kStartsBlock) != 0;
    if (starts_block) statement_ = {};
    if (row.point == 0 && (row.flags & kInPrologue) != 0) continue;
    const Attribution attribution = Attribute(row);
    if (attribution.scope != kNone) {
      SwitchScope(attribution.scope, row.point);
    } else if (!is_past_prologue_ || (!starts_block && (row.flags & kRunsEarly) == 0)) {
      // Code without a position goes with what runs before it, where that stands above it.
      continue;
    }
    AddRow(row, attribution.location);
  }
  SwitchScope(0, notes.end);
}

CodeSources::Attribution CodeSources::Attribute(const CodeRow& row) const {
  const SourcePosition* position = sources_->PositionOf(row.origin);
  // Its line might never be reached.
  if (position == nullptr || (row.flags & kRunsEarly) != 0) return {};
  Attribution attribution{position->location, position->scope};
  for (const NodeId origin : Slice(notes_->merged_origins, row.merged)) {
    const SourcePosition* other = sources_->PositionOf(origin);
    if (other == nullptr) return {nullptr, 0};
    if (other->scope != position->scope ||
        other->location->getLine() != position->location->getLine() ||
        FileOf(*other->location) != FileOf(*position->location)) {
      attribution = {nullptr, CommonScope(attribution.scope, other->scope)};
    }
  }
  return attribution;
}

uint32_t CodeSources::CommonScope(uint32_t a, uint32_t b) const {
  while (a != b) {
    uint32_t& later = a > b ? a : b;
    later = sources_->scopes[later].parent;
  }
  return a;
}

void CodeSources::AddRow(const CodeRow& row, const llvm::DILocation* location) {
  const LineRow& last = rows_.back();
  LineRow added{.point = row.point, .file = last.file};
  if (location != nullptr && location->getLine() != 0) {
    added = {row.point, FileOf(*location), location->getLine(), location->getColumn(),
             location->getDiscriminator()};
    // A debugger stops where a line starts, but not at what is left of one that it has passed.
    added.is_statement = (row.flags & (kRunsLate | kInPrologue)) == 0 &&
                         (added.line != statement_.line || added.file != statement_.file);
    added.starts_epilogue = (row.flags & kStartsEpilogue) != 0;
  }
  if (added.is_statement) {
    statement_ = added;
    added.ends_prologue = !std::exchange(is_past_prologue_, true);
  } else if (!added.starts_epilogue && added.line == last.line && added.file == last.file &&
             added.column == last.column && added.discriminator == last.discriminator) {
    return;
  }
  rows_.push_back(added);
}

void CodeSources::SwitchScope(uint32_t scope, CodePoint point) {
  for (uint32_t left = std::exchange(scope_, scope), entered = scope; left != entered;) {
    if (left > entered) {
      std::vector<CodeRange>& ranges = ranges_[left];
      ranges.back().end = point;
      if (ranges.back().begin == point) ranges.pop_back();
      left = sources_->scopes[left].parent;
    } else {
      std::vector<CodeRange>& ranges = ranges_[entered];
      if (ranges.empty() || ranges.back().end != point) ranges.push_back({point, point});
      entered = sources_->scopes[entered].parent;
    }
  }
}

}  // namespace dagd::dwarf
