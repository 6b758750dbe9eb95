#include "server/documents/session.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace dagd {
namespace {

using Request = v1::DocumentRequest;

constexpr size_t kMaxDocuments = 256;
constexpr size_t kMaxNameBytes = 4096;
constexpr size_t kMaxQueuedRequests = 256;
constexpr size_t kMaxQueuedBytes = size_t{16} << 20;

// A question that is quick to answer gets its answer even if an edit follows at once.
constexpr absl::Duration kQuestionGrace = absl::Milliseconds(50);

// A slow check would only be cancelled while somebody is typing.
constexpr absl::Duration kQuietTime = absl::Milliseconds(100);

bool IsChange(const Request& request) {
  return request.has_edit() || request.has_configure() || request.has_close();
}

v1::DocumentEvent EventFor(const std::string& name, const Document& document) {
  v1::DocumentEvent event;
  event.set_document(name);
  event.set_version(document.version());
  return event;
}

// A job's own options are on top of the document's.
RunDocumentJob RunnerWith(Engine& engine, const v1::Options& options, Urgency urgency,
                          const Interruption& interruption) {
  return [&engine, options, urgency, interruption](Job job) {
    v1::Options merged = options;
    merged.MergeFrom(job.task.options());
    *job.task.mutable_options() = std::move(merged);
    job.interruption = interruption;
    return engine.Run(std::move(job), urgency);
  };
}

template <typename Message>
absl::Status Put(absl::StatusOr<Message> result, Message& field) {
  if (!result.ok()) return result.status();
  field = *std::move(result);
  return absl::OkStatus();
}

absl::Status OverBudget(uint64_t limit) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "one client's documents may take ", limit / 2,
      " bytes, and all together three quarters of dagd's --max-memory; the document is closed"));
}

}  // namespace

DocumentSession::DocumentSession(Engine& engine, Sink send, Interruption interruption)
    : engine_(engine),
      send_(std::move(send)),
      interruption_(std::move(interruption)),
      thread_([this] { Work(); }) {}

DocumentSession::~DocumentSession() {
  const absl::MutexLock lock(&mutex_);
  is_draining_ = true;
}

void DocumentSession::Receive(Request request) {
  const size_t bytes = request.ByteSizeLong();
  const auto has_room = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return has_ended_ || (queue_.size() < kMaxQueuedRequests && queued_bytes_ < kMaxQueuedBytes);
  };
  const absl::MutexLock lock(&mutex_);
  if (has_ended_) return;
  queue_.push_back({std::move(request), bytes, absl::Now()});
  queued_bytes_ += bytes;
  mutex_.Await(absl::Condition(&has_room));
}

void DocumentSession::Work() {
  engine_.WarmUp();
  bool is_draining = false;
  const auto has_news = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !queue_.empty() || slow_check_has_run_ || is_draining != is_draining_;
  };
  while (interruption_().ok()) {
    if (HandleRequest() || RefreshPreview()) continue;
    FinishSlowCheck();
    PushDiagnostics();
    if (RunQuickCheck()) continue;
    PushDiagnostics();  // The checks that were left may have been of functions that are gone.
    const absl::Time next_check = StartSlowCheck(is_draining);
    const absl::MutexLock lock(&mutex_);
    if (is_draining && queue_.empty() && !slow_check_ && next_check == absl::InfiniteFuture())
      break;
    mutex_.AwaitWithDeadline(absl::Condition(&has_news), next_check);
    is_draining = is_draining_;
  }
  while (!documents_.empty()) Close(documents_.begin());
  slow_check_.reset();
  const absl::MutexLock lock(&mutex_);
  has_ended_ = true;
}

bool DocumentSession::HandleRequest() {
  Request request;
  {
    const absl::MutexLock lock(&mutex_);
    if (queue_.empty()) return false;
    request = std::move(queue_.front().request);
    queued_bytes_ -= queue_.front().bytes;
    queue_.pop_front();
  }
  v1::DocumentEvent answer;
  if (const absl::Status status = Handle(request, answer); !status.ok()) {
    *answer.mutable_failure() = ProblemOf(status);
  }
  if (request.id() == 0 && answer.payload_case() == v1::DocumentEvent::PAYLOAD_NOT_SET) return true;
  answer.set_id(request.id());
  if (request.document().size() <= kMaxNameBytes) answer.set_document(request.document());
  if (const auto open = documents_.find(request.document()); open != documents_.end()) {
    answer.set_version(open->second.document.version());
  }
  send_(answer);
  return true;
}

absl::Status DocumentSession::Handle(const Request& request, v1::DocumentEvent& answer) {
  if (request.has_open()) return OpenDocument(request);
  const auto open = documents_.find(request.document());
  if (open == documents_.end()) return absl::NotFoundError("this call has no such document open");
  if (IsChange(request)) return Change(request, open);
  Document& document = open->second.document;
  const absl::Status status =
      request.has_watch() ? document.Watch(request.watch()) : Answer(request, document, answer);
  return status.ok() ? Charge(open) : status;
}

absl::Status DocumentSession::OpenDocument(const Request& request) {
  if (request.document().size() > kMaxNameBytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a document's name may have ", kMaxNameBytes, " bytes"));
  }
  if (documents_.contains(request.document())) {
    return absl::AlreadyExistsError("this call has that document open already");
  }
  if (documents_.size() == kMaxDocuments) {
    return absl::ResourceExhaustedError(
        absl::StrCat("one call may have ", kMaxDocuments, " documents open"));
  }
  if (!v1::PositionUnit_IsValid(request.open().position_unit())) {
    return absl::InvalidArgumentError("unknown position unit");
  }
  const uint64_t limit = engine_.memory_limit();
  if (request.open().content().size() > limit / 2) return OverBudget(limit);
  return Charge(documents_.try_emplace(request.document(), request.open()).first);
}

absl::Status DocumentSession::Change(const Request& request, Documents::iterator open) {
  const uint64_t limit = engine_.memory_limit();
  if (request.has_close() || request.edit().ByteSizeLong() > limit / 2) {
    Close(open);
    return request.has_close() ? absl::OkStatus() : OverBudget(limit);
  }
  if (request.has_configure()) {
    open->second.document.Configure(request.configure().options());
  } else if (absl::Status status = open->second.document.Edit(request.edit()); !status.ok()) {
    return status;
  }
  open->second.last_change = absl::Now();
  return Charge(open);
}

absl::Status DocumentSession::Answer(const Request& request, Document& document,
                                     v1::DocumentEvent& answer) {
  const Urgency urgency = request.has_get_output() ? Urgency::kBatch : Urgency::kInteractive;
  const RunDocumentJob run = Runner(request.document(), document, urgency, kQuestionGrace);
  switch (request.action_case()) {
    case Request::kGetPreview:
      return Put(document.Preview(request.get_preview().function(), run),
                 *answer.mutable_preview());
    case Request::kGetSymbols:
      return Put(document.Symbols(run), *answer.mutable_symbols());
    case Request::kGetKnownBits:
      return Put(document.KnownBits(request.get_known_bits(), run), *answer.mutable_known_bits());
    case Request::kGetOutput:
      return Put(document.Output(run), *answer.mutable_output());
    default:
      return absl::InvalidArgumentError("the request has no action that this dagd knows");
  }
}

bool DocumentSession::RefreshPreview() {
  const auto open = std::ranges::find_if(
      documents_, [](const auto& entry) { return entry.second.document.has_stale_previews(); });
  if (open == documents_.end()) return false;
  Document& document = open->second.document;
  auto preview = document.RefreshPreview(
      Runner(open->first, document, Urgency::kInteractive, absl::ZeroDuration()));
  if (!preview) return true;
  v1::DocumentEvent event = EventFor(open->first, document);
  *event.mutable_preview() = *std::move(preview);
  if (const absl::Status status = Charge(open); !status.ok()) {
    *event.mutable_failure() = ProblemOf(status);
  }
  send_(event);
  return true;
}

bool DocumentSession::RunQuickCheck() {
  for (auto& [name, open] : documents_) {
    std::optional<Check> check = open.document.checker().NextQuick();
    if (!check) continue;
    check->Run(Runner(name, open.document, Urgency::kInteractive, absl::ZeroDuration()));
    open.document.checker().Finish(*std::move(check));
    return true;
  }
  return false;
}

void DocumentSession::FinishSlowCheck() {
  {
    const absl::MutexLock lock(&mutex_);
    if (!std::exchange(slow_check_has_run_, false)) return;
  }
  slow_check_->thread.join();
  if (const auto open = documents_.find(slow_check_->document); open != documents_.end()) {
    open->second.document.checker().Finish(std::move(slow_check_->check));
  }
  slow_check_.reset();
}

absl::Time DocumentSession::StartSlowCheck(bool is_draining) {
  absl::Time next = absl::InfiniteFuture();
  if (slow_check_) return next;
  for (auto& [name, open] : documents_) {
    if (!open.document.checker().has_slow_checks()) continue;
    if (const absl::Time due = open.last_change + kQuietTime; !is_draining && due > absl::Now()) {
      next = std::min(next, due);
      continue;
    }
    std::optional<Check> check = open.document.checker().NextSlow();
    if (!check) return absl::InfinitePast();  // The diagnostics are due.
    slow_check_ = {.document = name, .check = *std::move(check)};
    Check& running = slow_check_->check;
    auto run = RunnerWith(engine_, open.document.options(), Urgency::kBackground, [&] {
      return running.is_obsolete() ? absl::AbortedError("the document changed") : interruption_();
    });
    slow_check_->thread = std::jthread([this, &running, run = std::move(run)] {
      running.Run(run);
      const absl::MutexLock lock(&mutex_);
      slow_check_has_run_ = true;
    });
    return absl::InfiniteFuture();
  }
  return next;
}

void DocumentSession::PushDiagnostics() {
  for (auto& [name, open] : documents_) {
    if (auto diagnostics = open.document.TakeDiagnostics()) {
      v1::DocumentEvent event = EventFor(name, open.document);
      *event.mutable_diagnostics() = *std::move(diagnostics);
      send_(event);
    }
  }
}

absl::Status DocumentSession::Charge(Documents::iterator open) {
  if (open->second.document.has_too_many_items()) {
    Close(open);
    return absl::ResourceExhaustedError(absl::StrCat("a document may have ", kMaxItems,
                                                     " top-level items; the document is closed"));
  }
  const uint64_t bytes = open->first.size() + open->second.document.bytes();
  const auto more = static_cast<int64_t>(bytes - open->second.reserved_bytes);
  if (reserved_bytes_ + more > engine_.memory_limit() / 2 || !engine_.Reserve(more)) {
    Close(open);
    return OverBudget(engine_.memory_limit());
  }
  open->second.reserved_bytes = bytes;
  reserved_bytes_ += more;
  return absl::OkStatus();
}

void DocumentSession::Close(Documents::iterator open) {
  engine_.Reserve(-static_cast<int64_t>(open->second.reserved_bytes));
  reserved_bytes_ -= open->second.reserved_bytes;
  documents_.erase(open);
}

RunDocumentJob DocumentSession::Runner(const std::string& name, const Document& document,
                                       Urgency urgency, absl::Duration grace) {
  return RunnerWith(engine_, document.options(), urgency,
                    [this, &name, grace] { return CheckNotSuperseded(name, grace); });
}

absl::Status DocumentSession::CheckNotSuperseded(const std::string& name, absl::Duration grace) {
  if (absl::Status status = interruption_(); !status.ok()) return status;
  const absl::MutexLock lock(&mutex_);
  const auto change = std::ranges::find_if(queue_, [&](const Queued& queued) {
    return IsChange(queued.request) && queued.request.document() == name;
  });
  if (change == queue_.end() || absl::Now() < change->arrival + grace) return absl::OkStatus();
  return absl::AbortedError("a newer version of the document came first");
}

}  // namespace dagd
