#include "server/job.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "dagcore/support/stage.h"
#include "proto/diagnostic.h"
#include "server/text.h"

namespace dagd {
namespace {

using Indices = std::span<const uint32_t>;

// Bounds the DAGs that a worker holds while the cache is asked, and how long a borrowed worker
// keeps another job waiting.
constexpr size_t kMaxBatch = 64;

// Each worker opens the whole module. That is quick for bitcode, but it is a third of all the work
// for text, so that more than a few workers would only cost memory.
uint32_t UsefulWorkers(const Job& job) {
  constexpr size_t kBitcodeBytesPerWorker = size_t{16} << 10;
  constexpr size_t kTextBytesPerWorker = size_t{128} << 10;
  constexpr size_t kMaxTextWorkers = 4;
  if (!job.function.empty() || job.task.kind() == worker::Task::NAMES) return 1;
  const size_t useful = IsBitcode(job.ir)
                            ? job.ir.size() / kBitcodeBytesPerWorker
                            : std::min(job.ir.size() / kTextBytesPerWorker, kMaxTextWorkers);
  return std::clamp<size_t>(useful, 1, job.max_workers);
}

worker::Request RequestFor(worker::Request::Step step, Indices indices) {
  worker::Request request;
  request.set_step(step);
  request.mutable_indices()->Add(indices.begin(), indices.end());
  return request;
}

// One worker's part in a job.
struct Lane {
  Scheduler::Lease worker;
  bool is_borrowed = false;
  std::array<uint64_t, kStageNames.size()> stage_nanoseconds{};
};

class JobRunner {
 public:
  JobRunner(const Job& job, Scheduler& scheduler) : job_(job), scheduler_(scheduler) {}

  absl::StatusOr<Outcome> Run();

 private:
  // Only the lane that has taken a function touches its entry.
  struct Function {
    std::string name;
    std::optional<Digest> body_key;  // Of what building it gave, where the body has a digest.
    Digest key{};
    std::optional<std::string> side_table;  // Where the assembling worker lacks it.
    Blob result;
    bool cache_hit = false;
    bool result_is_with_assembler = false;
  };

  bool assembles() const { return job_.task.kind() == worker::Task::ARTIFACT; }

  bool Wants(uint32_t index, std::string_view name) const {
    return (job_.function.empty() || job_.function == name) &&
           (!job_.indices || std::ranges::binary_search(*job_.indices, index));
  }

  void Work(Lane& lane);
  absl::Status Open(Lane& lane);
  Indices TakeBatch(const Lane& lane);
  absl::Status RunBatch(Lane& lane, Indices batch);
  absl::StatusOr<std::vector<uint32_t>> FindMisses(Lane& lane, Indices batch);
  absl::Status FindKeys(Lane& lane, Indices batch);
  Function& Absorb(worker::Function& received);
  absl::Status Assemble(worker::Answer& answer);
  absl::StatusOr<worker::Reply> Call(Lane& lane, const worker::Request& request,
                                     std::string_view input = {}, std::string* output = nullptr);
  void Fail(int64_t position, absl::Status status);
  void Describe(Outcome& outcome);

  const Job& job_;
  Scheduler& scheduler_;
  absl::Time deadline_;
  std::vector<Lane> lanes_;  // The first one assembles.

  absl::Mutex mutex_;
  // The first lane to open the module sizes these two, under the mutex.
  std::vector<Function> functions_;
  std::vector<uint32_t> wanted_;
  size_t taken_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status error_;
  int64_t error_position_ ABSL_GUARDED_BY(mutex_) = std::numeric_limits<int64_t>::max();
};

absl::StatusOr<Outcome> JobRunner::Run() {
  auto first = scheduler_.Acquire(job_.interruption);
  if (!first.ok()) return first.status();
  deadline_ = absl::Now() + job_.time_limit;
  lanes_.push_back({.worker = *std::move(first)});
  for (const uint32_t useful = UsefulWorkers(job_); lanes_.size() < useful;) {
    Scheduler::Lease borrowed = scheduler_.Borrow();
    if (borrowed == nullptr) break;
    lanes_.push_back({.worker = std::move(borrowed), .is_borrowed = true});
  }
  {
    std::vector<std::jthread> threads;
    for (Lane& lane : std::span(lanes_).subspan(1)) threads.emplace_back([&] { Work(lane); });
    Work(lanes_.front());
  }
  if (!error_.ok()) return error_;
  Outcome outcome;
  if (assembles()) {
    if (absl::Status status = Assemble(outcome.answer); !status.ok()) {
      return status;
    }
    if (!job_.wants_output) outcome.answer.clear_output();
  }
  Describe(outcome);
  return outcome;
}

void JobRunner::Work(Lane& lane) {
  if (absl::Status status = Open(lane); !status.ok()) Fail(-1, std::move(status));
  for (Indices batch = TakeBatch(lane); !batch.empty(); batch = TakeBatch(lane)) {
    if (absl::Status status = RunBatch(lane, batch); !status.ok()) {
      Fail(batch.front(), std::move(status));
    }
  }
  if (lane.is_borrowed) lane.worker.reset();
}

absl::Status JobRunner::Open(Lane& lane) {
  worker::Request request = RequestFor(worker::Request::OPEN, {});
  *request.mutable_task() = job_.task;
  request.set_will_assemble(assembles() && !lane.is_borrowed);
  request.set_digest_bodies(assembles() && job_.cache != nullptr && job_.function.empty());
  auto reply = Call(lane, request, job_.ir);
  if (!reply.ok()) return reply.status();

  const absl::MutexLock lock(&mutex_);
  if (functions_.empty()) {
    functions_.reserve(reply->names_size());
    for (std::string& name : *reply->mutable_names()) {
      if (Wants(functions_.size(), name)) wanted_.push_back(functions_.size());
      functions_.push_back({.name = std::move(name)});
    }
    for (int i = 0; i < reply->body_digests_size(); ++i) {
      functions_[i].body_key = DigestOf({"body", BytesOf(job_.task_key), reply->body_digests(i)});
    }
  }
  if (wanted_.empty() && !job_.function.empty()) {
    return StatusOf(absl::StatusCode::kNotFound,
                    MakeDiagnostic("the module defines no function '" + job_.function + "'"));
  }
  return absl::OkStatus();
}

// Batches shrink towards the end, so that the lanes finish together after few round trips.
Indices JobRunner::TakeBatch(const Lane& lane) {
  constexpr size_t kBatchesLeftPerLane = 4;
  if (job_.task.kind() == worker::Task::NAMES) return {};
  if (lane.is_borrowed && scheduler_.HasWaiters()) return {};
  const absl::MutexLock lock(&mutex_);
  if (!error_.ok()) return {};
  const size_t left = wanted_.size() - taken_;
  size_t size = left;
  if (lanes_.size() > 1) size = std::max<size_t>(left / (kBatchesLeftPerLane * lanes_.size()), 1);
  if (lanes_.size() > 1 || job_.cache != nullptr) size = std::min({size, left, kMaxBatch});
  return Indices(wanted_).subspan(std::exchange(taken_, taken_ + size), size);
}

absl::Status JobRunner::RunBatch(Lane& lane, Indices batch) {
  auto misses = FindMisses(lane, batch);
  if (!misses.ok() || misses->empty()) return misses.status();
  const bool is_assembler = assembles() && !lane.is_borrowed;
  worker::Request request = RequestFor(worker::Request::RUN, *misses);
  request.set_return_results(!is_assembler || job_.cache != nullptr);
  auto reply = Call(lane, request);
  if (!reply.ok()) return reply.status();
  for (worker::Function& received : *reply->mutable_functions()) {
    const Blob hit = functions_[received.index()].result;
    const Function& function = Absorb(received);
    if (hit != nullptr && *hit != *function.result) return WrongHit(function.name);
    if (job_.cache != nullptr) job_.cache->Insert(function.key, function.result);
  }
  for (const uint32_t index : *misses) functions_[index].result_is_with_assembler = is_assembler;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<uint32_t>> JobRunner::FindMisses(Lane& lane, Indices batch) {
  if (job_.cache == nullptr) return std::vector(batch.begin(), batch.end());
  if (absl::Status status = FindKeys(lane, batch); !status.ok()) return status;
  std::vector<Digest> keys;
  for (const uint32_t index : batch) keys.push_back(functions_[index].key);
  std::vector<Blob> results = job_.cache->FindAll(keys);
  std::vector<uint32_t> misses;
  for (size_t i = 0; i < batch.size(); ++i) {
    Function& function = functions_[batch[i]];
    function.result = std::move(results[i]);
    function.cache_hit = function.result != nullptr;
    if (!function.cache_hit || job_.checks_hits) misses.push_back(batch[i]);
  }
  return misses;
}

// Reading and building are most of the time for a hit, so a body that was seen before is skipped.
absl::Status JobRunner::FindKeys(Lane& lane, Indices batch) {
  const auto recall = [this](const Function& function) {
    return function.body_key ? job_.cache->FindInMemory(*function.body_key) : nullptr;
  };
  std::vector<uint32_t> unknown;
  for (const uint32_t index : batch) {
    const Blob hit = job_.checks_hits ? nullptr : recall(functions_[index]);
    if (worker::Function built; hit != nullptr && built.ParseFromString(*hit)) {
      Absorb(built);
    } else {
      unknown.push_back(index);
    }
  }
  if (unknown.empty()) return absl::OkStatus();
  auto reply = Call(lane, RequestFor(worker::Request::BUILD, unknown));
  if (!reply.ok()) return reply.status();
  for (worker::Function& built : *reply->mutable_functions()) {
    if (const Function& function = functions_[built.index()]; built.follows_from_body()) {
      Blob entry = MakeBlob(built.SerializeAsString());
      const Blob hit = job_.checks_hits ? recall(function) : nullptr;
      if (hit != nullptr && *hit != *entry) return WrongHit(function.name);
      job_.cache->InsertInMemory(*function.body_key, std::move(entry));
    }
    Absorb(built);
  }
  return absl::OkStatus();
}

JobRunner::Function& JobRunner::Absorb(worker::Function& received) {
  Function& function = functions_[received.index()];
  if (!received.key().empty()) {
    function.key = DigestOf({"function", BytesOf(job_.task_key), received.key()});
  }
  if (received.has_side_table()) function.side_table = std::move(*received.mutable_side_table());
  if (received.has_result()) function.result = MakeBlob(std::move(*received.mutable_result()));
  return function;
}

absl::Status JobRunner::Assemble(worker::Answer& answer) {
  worker::Request request = RequestFor(worker::Request::ASSEMBLE, wanted_);
  request.set_whole_module(job_.function.empty() && wanted_.size() == functions_.size());
  for (const uint32_t index : wanted_) {
    Function& function = functions_[index];
    if (function.result_is_with_assembler) continue;
    worker::Function& supplied = *request.add_functions();
    supplied.set_index(index);
    supplied.set_result(*function.result);
    if (function.side_table) supplied.set_side_table(*std::move(function.side_table));
  }
  auto reply = Call(lanes_.front(), request, {}, answer.mutable_output());
  if (!reply.ok()) return reply.status();
  answer.mutable_warnings()->Swap(reply->mutable_warnings());
  answer.mutable_stacks()->Swap(reply->mutable_stacks());
  return absl::OkStatus();
}

absl::StatusOr<worker::Reply> JobRunner::Call(Lane& lane, const worker::Request& request,
                                              std::string_view input, std::string* output) {
  const Interruption interruption = [this] {
    if (absl::Now() < deadline_) return job_.interruption();
    return absl::ResourceExhaustedError(
        absl::StrCat("compiling takes longer than dagd's --time-limit of ",
                     absl::FormatDuration(job_.time_limit)));
  };
  if (absl::Status status = interruption(); !status.ok()) return status;
  auto reply = lane.worker->Call(request, interruption, input, output);
  if (reply.ok()) {
    std::ranges::copy(reply->stage_nanoseconds(), lane.stage_nanoseconds.begin());
  } else if (const auto crash = lane.worker->crash();
             crash && crash->function != CrashNote::kNoFunction) {
    return StatusOf(reply.status().code(), MakeDiagnostic(std::string(reply.status().message()),
                                                          functions_[crash->function].name));
  }
  return reply;
}

// Batches are taken in order, so the error that comes first in the module is always seen.
void JobRunner::Fail(int64_t position, absl::Status status) {
  const absl::MutexLock lock(&mutex_);
  if (position >= error_position_) return;
  error_position_ = position;
  error_ = std::move(status);
}

void JobRunner::Describe(Outcome& outcome) {
  for (const uint32_t index : wanted_) {
    Function& function = functions_[index];
    worker::Answer::Entry& entry = *outcome.answer.add_functions();
    entry.set_name(std::move(function.name));
    entry.set_cache_hit(function.cache_hit);
    if (!assembles() && function.result != nullptr) entry.set_result(*function.result);
  }
  outcome.summary.set_workers(lanes_.size());
  for (size_t stage = 0; stage < kStageNames.size(); ++stage) {
    absl::Duration total;
    for (const Lane& lane : lanes_) total += absl::Nanoseconds(lane.stage_nanoseconds[stage]);
    v1::StageTime& time = *outcome.summary.add_stage_times();
    time.set_stage(std::string(kStageNames[stage]));
    time.set_milliseconds(absl::ToDoubleMilliseconds(total));
  }
}

}  // namespace

bool IsBitcode(std::string_view ir) {
  return ir.starts_with("BC\xC0\xDE") || ir.starts_with("\xDE\xC0\x17\x0B");
}

absl::Status WrongHit(std::string function) {
  return StatusOf(
      absl::StatusCode::kInternal,
      MakeDiagnostic("the cache holds something else than compiling gives", std::move(function)));
}

absl::StatusOr<Outcome> RunJob(const Job& job, Scheduler& scheduler) {
  return JobRunner(job, scheduler).Run();
}

}  // namespace dagd
