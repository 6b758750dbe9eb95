// One client's documents, and the work that keeps it informed about them.
//
// Threading: the call's gRPC thread only queues requests. The session's own thread owns the
// documents and does, in this order: queued requests, stale previews, quick checks. So a burst of
// edits is compiled once. A slow check runs on a third thread, on a copy of what it needs.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "proto/documents.pb.h"
#include "server/documents/document.h"
#include "server/engine.h"

namespace dagd {

class DocumentSession {
 public:
  using Sink = std::function<void(const v1::DocumentEvent&)>;

  // Only the session's own thread calls `send`. An error from `interruption` ends all work.
  DocumentSession(Engine& engine, Sink send, Interruption interruption);

  // Sends what is due, unless interrupted, and closes the documents.
  ~DocumentSession();

  // Waits while too many requests are queued.
  void Receive(v1::DocumentRequest request);

 private:
  struct Open {
    explicit Open(const v1::OpenDocument& open) : document(open) {}

    Document document;
    uint64_t reserved_bytes = 0;
    absl::Time last_change = absl::InfinitePast();
  };
  using Documents = std::map<std::string, Open>;

  struct Queued {
    v1::DocumentRequest request;
    size_t bytes = 0;
    absl::Time arrival;
  };

  struct SlowCheck {
    std::string document;
    Check check;
    std::jthread thread;
  };

  void Work();
  bool HandleRequest();
  absl::Status Handle(const v1::DocumentRequest& request, v1::DocumentEvent& answer);
  absl::Status OpenDocument(const v1::DocumentRequest& request);
  absl::Status Change(const v1::DocumentRequest& request, Documents::iterator open);
  absl::Status Answer(const v1::DocumentRequest& request, Document& document,
                      v1::DocumentEvent& answer);
  bool RefreshPreview();
  bool RunQuickCheck();
  void FinishSlowCheck();
  // Returns when to try again.
  absl::Time StartSlowCheck(bool is_draining);
  void PushDiagnostics();

  // Brings the document's share of the memory budget up to date, or else closes it.
  absl::Status Charge(Documents::iterator open);
  void Close(Documents::iterator open);

  // Its jobs are interrupted once a change to the document has been queued for `grace`.
  RunDocumentJob Runner(const std::string& name, const Document& document, Urgency urgency,
                        absl::Duration grace);
  absl::Status CheckNotSuperseded(const std::string& name, absl::Duration grace);

  Engine& engine_;
  const Sink send_;
  const Interruption interruption_;

  // Only `thread_` uses these.
  Documents documents_;
  uint64_t reserved_bytes_ = 0;
  std::optional<SlowCheck> slow_check_;

  absl::Mutex mutex_;
  std::deque<Queued> queue_ ABSL_GUARDED_BY(mutex_);
  size_t queued_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool slow_check_has_run_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_draining_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_ended_ ABSL_GUARDED_BY(mutex_) = false;

  std::jthread thread_;
};

}  // namespace dagd
