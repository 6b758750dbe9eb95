#include "server/documents/checker.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "proto/diagnostic.h"
#include "server/documents/ir_lexer.h"
#include "server/text.h"

namespace dagd {
namespace {

// A few milliseconds of a worker's time, and under one to cut out.
constexpr size_t kGroupBytes = size_t{64} << 10;
constexpr size_t kMaxEditedFunctions = 8;

// Each one costs another pass over the module.
constexpr size_t kMaxBinaryFaults = 20;

// The symbol that an error without a position speaks of.
ItemRef SubjectOf(const v1::Diagnostic& diagnostic, const IrText& text) {
  auto items = text.Named(CanonicalName("@\"" + diagnostic.function() + '"'));
  if (!diagnostic.function().empty()) return items.empty() ? nullptr : items.front();
  IrLexer lexer(diagnostic.message());
  for (Token token = lexer.Next(); token.kind != Token::kEnd; token = lexer.Next()) {
    if (token.HasSigil('@')) items = text.Named(CanonicalName(token.text));
    if (!items.empty()) return items.front();
  }
  return nullptr;
}

Job CheckJob(std::string_view ir) {
  Job job{.ir = ir, .wants_output = false};
  job.task.mutable_options()->set_strip_debug(true);
  return job;
}

}  // namespace

Fault Locate(absl::Status status, const IrText& text, const Slice& slice, const ItemRef& root) {
  const v1::Diagnostic diagnostic = DiagnosticOf(status);
  IrText::Spot spot;
  if (diagnostic.line() != 0) {
    spot = slice.Blame(diagnostic.line(), diagnostic.column(), diagnostic.message());
  }
  if (spot.item == nullptr || spot.item->is_removed()) {
    spot.item = SubjectOf(diagnostic, text);
    if (spot.item == nullptr) spot.item = root != nullptr ? root : text.Find({}).item;
    spot.offset = spot.item->name_offset;
  }
  return {std::move(status), std::move(spot)};
}

void Check::Run(const RunDocumentJob& run) {
  if (binary_ != nullptr) return RunOnBinary(run);
  Job job = CheckJob(slice_.text());
  if (!roots_.empty()) job.indices = slice_.root_indices();
  if (const auto outcome = run(std::move(job)); !outcome.ok()) failures_ = {outcome.status()};
}

// A job stops at its first faulty function, so the next one starts after it.
void Check::RunOnBinary(const RunDocumentJob& run) {
  Job job = CheckJob(*binary_);
  auto outcome = run(job);
  if (outcome.ok()) return;
  failures_.push_back(outcome.status());
  Job listing{.ir = *binary_};
  listing.task.set_kind(worker::Task::NAMES);
  const auto names = run(std::move(listing));
  if (IsInterrupted(names.status())) failures_.push_back(names.status());
  while (names.ok() && !outcome.ok() && failures_.size() < kMaxBinaryFaults) {
    const auto& functions = names->answer.functions();
    const std::string culprit = DiagnosticOf(outcome.status()).function();
    const auto found = std::ranges::find(functions, culprit, [](const auto& function) {
      return MakeDiagnostic("", function.name()).function();
    });
    if (functions.end() - found < 2) return;
    job.indices.emplace(functions.end() - found - 1);
    std::iota(job.indices->begin(), job.indices->end(), found - functions.begin() + 1);
    outcome = run(job);
    if (outcome.status() == failures_.back()) return;
    if (!outcome.ok()) failures_.push_back(outcome.status());
  }
}

void Checker::Start(const IrText* text, Blob binary) {
  *std::exchange(is_obsolete_, std::make_shared<std::atomic<bool>>()) = true;
  text_ = text;
  binary_ = std::move(binary);
  needs_sweep_ = true;
  edited_.clear();
  sweep_.clear();
  out_ = 0;
  bodies_that_others_read_.clear();
  faults_.clear();
  binary_faults_.clear();
}

void Checker::Note(const IrText::Change& change) {
  if (!ChangesOnlyBodies(change)) return Start(text_, nullptr);
  std::erase_if(edited_, std::mem_fn(&IrText::Item::is_removed));
  edited_.insert(edited_.end(), change.added.begin(), change.added.end());
  bool has_lost_a_fault = false;
  absl::erase_if(faults_, [&](const auto& entry) {
    const auto& [root, fault] = entry;
    if (root != nullptr && root->is_removed()) return true;
    has_lost_a_fault |= fault.spot.item->is_removed();
    return false;
  });
  if (has_lost_a_fault) Start(text_, nullptr);
  if (edited_.size() > kMaxEditedFunctions) AddGroups(std::exchange(edited_, {}));
}

bool Checker::ChangesOnlyBodies(const IrText::Change& change) const {
  return std::ranges::equal(change.removed, change.added, [&](const ItemRef& a, const ItemRef& b) {
    return a->kind == IrItem::kDefinition && a->interface() == b->interface() &&
           !bodies_that_others_read_.contains(a->name);
  });
}

void Checker::Record(const ItemRef& function, const Slice& slice, const absl::Status& status) {
  std::erase(edited_, function);
  for (const ItemRef& other : slice.other_bodies()) bodies_that_others_read_.insert(other->name);
  if (status.ok()) {
    faults_.erase(function);
  } else {
    faults_[function] = Locate(status, *text_, slice, function);
  }
}

std::optional<Check> Checker::NextQuick() {
  if (edited_.empty()) return has_slow_checks() ? std::nullopt : NextOfSweep();
  const ItemRef function = std::move(edited_.back());
  edited_.pop_back();
  return MakeCheck({function});
}

std::optional<Check> Checker::NextSlow() {
  return has_slow_checks() ? NextOfSweep() : std::nullopt;
}

bool Checker::has_slow_checks() const {
  return (needs_sweep_ || !sweep_.empty()) && (text_ == nullptr || text_->size() > kGroupBytes);
}

std::optional<Check> Checker::NextOfSweep() {
  if (std::exchange(needs_sweep_, false)) PlanSweep();
  while (!sweep_.empty()) {
    std::vector<ItemRef> roots = std::move(sweep_.front());
    sweep_.pop_front();
    if (std::erase_if(roots, std::mem_fn(&IrText::Item::is_removed)) == 0 || !roots.empty()) {
      return MakeCheck(std::move(roots));
    }
  }
  return std::nullopt;
}

void Checker::PlanSweep() {
  sweep_.assign(1, {});
  if (text_ == nullptr) return;
  std::vector<ItemRef> functions;
  text_->ForEach([&](const ItemRef& item) {
    if (item->kind == IrItem::kDefinition) functions.push_back(item);
  });
  AddGroups(functions);
}

void Checker::AddGroups(const std::vector<ItemRef>& functions) {
  size_t bytes = kGroupBytes;
  for (const ItemRef& function : functions) {
    if (bytes >= kGroupBytes) {
      sweep_.emplace_back();
      bytes = 0;
    }
    sweep_.back().push_back(function);
    bytes += function->code_size;
  }
}

Check Checker::MakeCheck(std::vector<ItemRef> roots) {
  ++out_;
  Check check;
  check.is_obsolete_ = is_obsolete_;
  check.binary_ = binary_;
  if (text_ != nullptr) {
    check.slice_ = roots.empty() ? Slice::WithoutBodies(*text_) : Slice::Of(*text_, roots);
  }
  for (const ItemRef& other : check.slice_.other_bodies()) {
    bodies_that_others_read_.insert(other->name);
  }
  check.roots_ = std::move(roots);
  return check;
}

void Checker::Finish(Check check) {
  if (check.is_obsolete()) return;
  --out_;
  const absl::Status status = check.failures_.empty() ? absl::OkStatus() : check.failures_.back();
  if (IsInterrupted(status)) {
    if (check.roots_.size() == 1 && !check.roots_[0]->is_removed()) {
      edited_.push_back(check.roots_[0]);
    } else {
      sweep_.push_front(std::move(check.roots_));
    }
  } else if (text_ == nullptr) {
    binary_faults_ = std::move(check.failures_);
  } else if (check.roots_.empty()) {
    Record(nullptr, check.slice_, status);
  } else {
    const bool knows_each = status.ok() || check.roots_.size() == 1;
    for (const ItemRef& root : check.roots_) {
      if (root->is_removed()) continue;
      if (knows_each) {
        Record(root, check.slice_, status);
      } else {
        sweep_.push_front({root});
      }
    }
  }
}

std::vector<Fault> Checker::Faults() const {
  std::vector<Fault> faults;
  for (const absl::Status& status : binary_faults_) faults.push_back({.status = status});
  // All that use a faulty item fail with it. It is enough to say so once, and best in its own
  // words.
  absl::flat_hash_map<const IrItem*, const Fault*> by_item;
  const auto general = faults_.find(ItemRef());
  for (const auto& [root, fault] : faults_) {
    // Such as an unknown target, which each function would otherwise have at its name.
    if (root != nullptr && general != faults_.end() && fault.status == general->second.status &&
        DiagnosticOf(fault.status).line() == 0) {
      continue;
    }
    const Fault*& chosen = by_item[fault.spot.item.get()];
    const auto own = faults_.find(fault.spot.item);
    if (own != faults_.end() && own->second.spot.item == fault.spot.item) {
      chosen = &own->second;
    } else if (chosen == nullptr || fault.spot.offset < chosen->spot.offset) {
      chosen = &fault;
    }
  }
  if (by_item.empty()) return faults;
  for (const auto& [item, fault] : by_item) faults.push_back(*fault);
  std::ranges::sort(faults, {}, [](const Fault& fault) { return fault.spot.item->start(); });
  return faults;
}

}  // namespace dagd
