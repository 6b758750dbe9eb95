// Knows what is wrong with a document, and which parts of it must be looked at again.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "server/blob.h"
#include "server/documents/ir_text.h"
#include "server/documents/slice.h"
#include "server/job.h"

namespace dagd {

// Runs a job with the document's options.
using RunDocumentJob = std::function<absl::StatusOr<Outcome>(Job)>;

// Whether a job ended because nobody waits for it any more, rather than through a fault.
inline bool IsInterrupted(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsCancelled(status);
}

struct Fault {
  absl::Status status;
  IrText::Spot spot;  // Has no item in a document that is not text.
};

// Where in `text` the failure of a job on `slice` belongs. `root` may be null.
Fault Locate(absl::Status status, const IrText& text, const Slice& slice, const ItemRef& root);

// One step of checking. Run() touches nothing else, so any thread may call it.
class Check {
 public:
  void Run(const RunDocumentJob& run);

  // Set once a change to the document has made the result useless.
  bool is_obsolete() const { return *is_obsolete_; }

 private:
  friend class Checker;

  void RunOnBinary(const RunDocumentJob& run);

  std::shared_ptr<const std::atomic<bool>> is_obsolete_;
  std::vector<ItemRef> roots_;  // None: all but the bodies.
  Slice slice_;
  Blob binary_;
  std::vector<absl::Status> failures_;
};

// An edit inside a function's body has only that function checked again. Any other edit starts a
// sweep: all that is outside bodies at once, then the functions in groups, and one by one where a
// group fails. Each check compiles and assembles, so it finds what Emit would.
class Checker {
 public:
  Checker() = default;
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker() { *is_obsolete_ = true; }

  // Forgets all. One of the two is set.
  void Start(const IrText* text, Blob binary);

  void Note(const IrText::Change& change);

  // What compiling `function` for some other purpose has shown.
  void Record(const ItemRef& function, const Slice& slice, const absl::Status& status);

  // The next check that is quick enough to wait for, or of those that are not.
  std::optional<Check> NextQuick();
  std::optional<Check> NextSlow();
  bool has_slow_checks() const;

  // Takes back each check that it gave out, whether or not it has run to its end.
  void Finish(Check check);

  bool is_done() const { return !needs_sweep_ && edited_.empty() && sweep_.empty() && out_ == 0; }

  // In the document's order.
  std::vector<Fault> Faults() const;

 private:
  std::optional<Check> NextOfSweep();
  void PlanSweep();
  void AddGroups(const std::vector<ItemRef>& functions);
  Check MakeCheck(std::vector<ItemRef> roots);
  bool ChangesOnlyBodies(const IrText::Change& change) const;

  const IrText* text_ = nullptr;
  Blob binary_;
  std::shared_ptr<std::atomic<bool>> is_obsolete_ = std::make_shared<std::atomic<bool>>();
  bool needs_sweep_ = false;
  std::vector<ItemRef> edited_;
  std::deque<std::vector<ItemRef>> sweep_;
  int out_ = 0;  // Checks given out since Start().
  absl::flat_hash_set<std::string> bodies_that_others_read_;
  absl::flat_hash_map<ItemRef, Fault> faults_;  // By root; null for what is outside bodies.
  std::vector<absl::Status> binary_faults_;
};

}  // namespace dagd
