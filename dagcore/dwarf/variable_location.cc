#include "dagcore/dwarf/variable_location.h"

#include <algorithm>

#include "dagcore/dwarf/expression.h"

namespace dagd::dwarf {

void VariableLocation::Compute(const FunctionSources& sources, const CodeNotes& notes,
                               const SourceVariable& variable,
                               std::span<const uint32_t> first_ranges,
                               std::span<const CodeRange> extent) {
  sources_ = &sources;
  notes_ = &notes;
  pieces_ = Slice(sources.pieces, variable.pieces);
  extent_ = extent;
  entries_.clear();
  code_.clear();
  next_ranges_.assign(first_ranges.begin(), first_ranges.end() - 1);
  current_.resize(pieces_.size());
  for (CodePoint point = extent.front().begin; !extent_.empty();) {
    CodePoint change = kNone;
    bool is_somewhere = false;
    for (size_t piece = 0; piece < pieces_.size(); ++piece) {
      uint32_t& next = next_ranges_[piece];
      while (next < first_ranges[piece + 1] && notes.ranges[next].end <= point) ++next;
      current_[piece] = nullptr;
      if (next == first_ranges[piece + 1]) continue;
      const LocatedRange& range = notes.ranges[next];
      if (range.begin <= point) current_[piece] = &range;
      is_somewhere |= range.begin <= point;
      change = std::min(change, range.begin <= point ? range.end : range.begin);
    }
    if (change == kNone) break;

    CodePoint end = change;
    const auto rest = std::ranges::partition_point(
        extent_, [&](const CodeRange& range) { return range.end <= change; });
    const bool ends_in_gap = rest == extent_.end() || rest->begin >= change;
    if (ends_in_gap) end = rest[-1].end;
    extent_ = {rest, extent_.end()};
    const CodePoint following = extent_.empty() ? kNone : std::max(change, rest->begin);
    if (is_somewhere) Add({point, end}, following);
    point = following;
  }
}

void VariableLocation::Add(CodeRange range, CodePoint following) {
  const auto start = static_cast<uint32_t>(code_.size());
  if (!AppendPieces()) {
    code_.resize(start);
    return;
  }
  const Entry entry{range, {start, static_cast<uint32_t>(code_.size()) - start}};
  if (!entries_.empty() && resumes_ == range.begin && code(entries_.back()) == code(entry)) {
    entries_.back().range.end = range.end;
    code_.resize(start);
  } else {
    entries_.push_back(entry);
  }
  resumes_ = following;
}

// Returns whether any piece is known.
bool VariableLocation::AppendPieces() {
  const auto is_same = [&](const LocatedRange* a, const LocatedRange* b) {
    return a == nullptr || b == nullptr
               ? a == b
               : a->description == b->description &&
                     notes_->location(a->operands) == notes_->location(b->operands);
  };
  bool is_known = false;
  for (size_t first = 0, end = 0; first < pieces_.size(); first = end) {
    const LocatedRange* range = current_[first];
    VariablePiece piece = {pieces_[first].offset, 0};
    for (; end < pieces_.size() && is_same(range, current_[end]); ++end) {
      piece.size += pieces_[end].size;
    }
    bool is_composite = false;
    const bool is_found =
        range != nullptr &&
        AppendLocation(*sources_, sources_->descriptions.at(range->description),
                       notes_->location(range->operands), piece, code_, is_composite);
    is_known |= is_found;
    if (end - first != pieces_.size() && !(is_found && is_composite))
      AppendPiece(piece.size, code_);
  }
  return is_known;
}

}  // namespace dagd::dwarf
