#include "dagcore/debug/variable_spans.h"

namespace dagd {

void VariableSpans::Prepare(const Tracking& tracking) {
  recipes_.clear();
  for (const Range tracked : tracking.descriptions) recipes_.push_back(locator_.Plan(tracked));
  bindings_.Compute(tracking);
  active_.clear();
  positions_.assign(tracking.last_blocks.size(), kNone);
  spans_.clear();
  block_starts_.assign(1, 0);
}

void VariableSpans::EnterBuiltBlock(BlockId block) {
  for (const Active& active : active_) positions_[active.span.variable] = kNone;
  active_.clear();
  for (const auto& [variable, description] : bindings_.on_entry(block)) {
    Bind(variable, description, 0);
  }
  pending_ = bindings_.bindings(block);
}

void VariableSpans::EnterBlock(Moment moment) {
  flow_.TakeChanges();
  for (Active& active : active_) Update(active.span, moment);
}

void VariableSpans::ApplyBindings(NodeId origin, Moment moment) {
  for (; !pending_.empty() && pending_.front().before <= origin; pending_ = pending_.subspan(1)) {
    const Binding& binding = pending_.front();
    if (Active* active = Bind(binding.variable, binding.description, moment)) {
      Update(active->span, moment);
    }
  }
}

VariableSpans::Active* VariableSpans::Bind(uint32_t variable, uint32_t description, Moment moment) {
  uint32_t& position = positions_[variable];
  if (position != kNone) {
    Active& replaced = active_[position];
    Close(replaced.span, moment);
    replaced = active_.back();
    positions_[replaced.span.variable] = position;
    active_.pop_back();
    position = kNone;
  }
  if (description == kNone || !recipes_[description].is_possible ||
      active_.size() == bindings_.max_bound()) {
    return nullptr;
  }
  position = active_.size();
  return &active_.emplace_back(
      Active{{variable, description, kNone}, recipes_[description].signature});
}

void VariableSpans::NoteChanges(Moment moment) {
  const uint64_t changes = flow_.TakeChanges();
  if (changes == 0) return;
  for (Active& active : active_) {
    if ((active.signature & changes) != 0) Update(active.span, moment);
  }
}

void VariableSpans::LeaveBlock(Moment moment) {
  for (Active& active : active_) Close(active.span, moment);
  block_starts_.push_back(spans_.size());
}

void VariableSpans::Update(VariableSpan& span, Moment moment) {
  Recipe::Choice choice;
  const bool is_found = locator_.Choose(recipes_[span.description], choice);
  if (is_found && span.begin != kNone && choice == span.choice) return;
  Close(span, moment);
  if (!is_found) return;
  span.begin = moment;
  span.choice = choice;
}

void VariableSpans::Close(VariableSpan& span, Moment moment) {
  span.end = moment;
  if (span.begin < moment) spans_.push_back(span);
  span.begin = kNone;
}

}  // namespace dagd
