#include "server/engine.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "dagcore/support/stage.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "proto/compression.h"
#include "server/digest.h"
#include "server/reproducer.h"

namespace dagd {
namespace {

absl::StatusOr<worker::Task> TaskAtStage(worker::Task::Kind kind, const std::string& name,
                                         Stage fallback, Stage last) {
  worker::Task task;
  task.set_kind(kind);
  std::string choices;
  for (auto stage = static_cast<size_t>(Stage::kBuild); stage <= static_cast<size_t>(last);
       ++stage) {
    task.set_stage(stage);
    if (name.empty() ? static_cast<Stage>(stage) == fallback : name == kStageNames[stage]) {
      return task;
    }
    absl::StrAppend(&choices, choices.empty() ? "" : ", ", std::string(kStageNames[stage]));
  }
  return absl::InvalidArgumentError("the stage must be one of " + choices);
}

absl::StatusOr<worker::Task> DagTask(const std::string& stage, Stage fallback,
                                     v1::DagFormat format) {
  if (!v1::DagFormat_IsValid(format)) return absl::InvalidArgumentError("unknown DAG format");
  auto task = TaskAtStage(worker::Task::DAG, stage, fallback, Stage::kCleanUp);
  if (task.ok()) task->set_format(format);
  return task;
}

absl::StatusOr<worker::Task> PreviewTask(const v1::PreviewRequest& request) {
  std::set<uint32_t> stages;
  for (const std::string& name : request.stages()) {
    const auto named = TaskAtStage(worker::Task::DAG, name, Stage::kRead, Stage::kCleanUp);
    if (!named.ok()) return named.status();
    stages.insert(named->stage());
  }
  worker::Task task;
  task.set_kind(worker::Task::PREVIEW);
  task.mutable_stages()->Add(stages.begin(), stages.end());
  return task;
}

absl::Status Validate(const v1::Options& options) {
  constexpr uint32_t kMaxOptLevel = 3;
  if (options.opt_level() > kMaxOptLevel) {
    return absl::InvalidArgumentError("the optimization level must be from 0 to 3");
  }
  constexpr uint32_t kMaxLoopAlignment = 65536;
  if (const uint32_t bytes = options.loop_alignment();
      std::popcount(bytes) > 1 || bytes > kMaxLoopAlignment) {
    return absl::InvalidArgumentError("the loop alignment must be a power of two up to 65536");
  }
  // A newer client's wishes must not be ignored.
  if (!v1::Options::RelocationModel_IsValid(options.relocation_model()) ||
      !v1::Options::FileType_IsValid(options.file_type()) ||
      !v1::Options::AsmSyntax_IsValid(options.asm_syntax()) ||
      !v1::Options::Compression_IsValid(options.debug_compression()) ||
      !v1::Options::GetReflection()->GetUnknownFields(options).empty()) {
    return absl::InvalidArgumentError("the options hold something that this dagd does not know");
  }
  return absl::OkStatus();
}

void CountFunctions(Outcome& outcome) {
  const auto& functions = outcome.answer.functions();
  const auto hits = std::ranges::count_if(functions, &worker::Answer::Entry::cache_hit);
  outcome.summary.set_functions_cached(hits);
  outcome.summary.set_functions_compiled(functions.size() - hits);
}

// Two at least, so that one huge function does not hold up another editor.
uint32_t InteractiveWorkers(uint32_t jobs) { return std::max<uint32_t>(jobs / 4, 2); }

// Daemons that share a cache may differ in what "native" means.
std::string HostIfWanted(const v1::Options& options) {
  if (options.cpu() != "native") return "";
  std::string host = llvm::sys::getHostCPUName().str();
  for (const auto& [feature, is_present] : llvm::sys::getHostCPUFeatures()) {
    if (is_present) host += "+" + feature.str();
  }
  return host;
}

Digest AnswerKey(const Digest& module_digest, const Job& job) {
  const std::string indices = job.indices ? absl::StrJoin(*job.indices, ",") : "all";
  return DigestOf({job.wants_output ? "answer" : "check", BytesOf(job.task_key),
                   BytesOf(module_digest), job.function, indices});
}

bool HaveSameResults(const worker::Answer& a, const worker::Answer& b) {
  return a.output() == b.output() &&
         std::ranges::equal(a.functions(), b.functions(), [](const auto& x, const auto& y) {
           return x.name() == y.name() && x.result() == y.result();
         });
}

void MarkAsHit(Outcome& outcome) {
  for (auto& function : *outcome.answer.mutable_functions()) function.set_cache_hit(true);
  outcome.summary.set_module_cache_hit(true);
}

absl::Status NotHeld() {
  return absl::NotFoundError("the server does not hold that module; send it again");
}

}  // namespace

Engine::Engine(const EngineConfig& config, CacheStores stores)
    : config_(config),
      build_id_(BuildId()),
      cache_(config.cache_bytes, std::move(stores)),
      scheduler_(config.jobs, config.worker_memory),
      interactive_(InteractiveWorkers(config.jobs), config.worker_memory),
      background_(1, config.worker_memory),
      last_finish_(absl::Now()) {
  scheduler_.Borrow();  // Starts the first worker before the first request needs it.
}

template <typename Request>
absl::StatusOr<Outcome> Engine::RunCounted(const Request& request,
                                           absl::StatusOr<worker::Task> task,
                                           const Interruption& interruption) {
  const bool is_by_digest = request.module().has_digest();
  {
    const absl::MutexLock lock(&mutex_);
    counters_.set_requests(counters_.requests() + (is_by_digest ? 0 : 1));
    counters_.set_module_bytes_received(counters_.module_bytes_received() +
                                        request.module().ByteSizeLong());
    ++running_;
  }
  auto outcome = [&]() -> absl::StatusOr<Outcome> {
    if (!task.ok()) return task.status();
    if (absl::Status status = Validate(request.options()); !status.ok()) return status;
    *task->mutable_options() = request.options();
    const v1::Execution& execution = request.execution();
    return RunOnModule(request.module(),
                       {.task = *std::move(task),
                        .function = request.function(),
                        .max_workers = execution.jobs() != 0 ? execution.jobs() : config_.jobs,
                        .cache = execution.no_cache() ? nullptr : &cache_,
                        .time_limit = config_.time_limit,
                        .interruption = interruption});
  }();

  const absl::MutexLock lock(&mutex_);
  --running_;
  last_finish_ = absl::Now();
  // Asking whether the module is here is no request of its own, and no failure.
  if (is_by_digest && outcome.status() == NotHeld()) return outcome;
  counters_.set_requests(counters_.requests() + (is_by_digest ? 1 : 0));
  Count(outcome);
  return outcome;
}

absl::StatusOr<Outcome> Engine::Compile(const Job& job, Scheduler& scheduler) const {
  auto outcome = RunJob(job, scheduler);
  if (absl::IsInternal(outcome.status()) && !config_.reproducer_folder.empty()) {
    SaveReproducer(config_.reproducer_folder, job, outcome.status());
  }
  return outcome;
}

void Engine::Count(absl::StatusOr<Outcome>& outcome) {
  if (!outcome.ok()) {
    counters_.set_requests_failed(counters_.requests_failed() + 1);
    return;
  }
  CountFunctions(*outcome);
  const v1::Summary& summary = outcome->summary;
  counters_.set_module_cache_hits(counters_.module_cache_hits() + summary.module_cache_hit());
  counters_.set_functions_cached(counters_.functions_cached() + summary.functions_cached());
  counters_.set_functions_compiled(counters_.functions_compiled() + summary.functions_compiled());
}

absl::StatusOr<Outcome> Engine::Run(const v1::BuildRequest& request,
                                    const Interruption& interruption) {
  return RunCounted(request, DagTask("", Stage::kBuild, request.format()), interruption);
}

absl::StatusOr<Outcome> Engine::Run(const v1::LegalizeRequest& request,
                                    const Interruption& interruption) {
  return RunCounted(request, DagTask(request.stage(), Stage::kCombineLegal, request.format()),
                    interruption);
}

absl::StatusOr<Outcome> Engine::Run(const v1::KnownBitsRequest& request,
                                    const Interruption& interruption) {
  auto task =
      TaskAtStage(worker::Task::KNOWN_BITS, request.stage(), Stage::kBuild, Stage::kCombineLegal);
  if (task.ok()) {
    *task->mutable_values() = request.values();
    *task->mutable_nodes() = request.nodes();
    task->set_explain(request.explain());
  }
  return RunCounted(request, std::move(task), interruption);
}

absl::StatusOr<Outcome> Engine::Run(const v1::PreviewRequest& request,
                                    const Interruption& interruption) {
  return RunCounted(request, PreviewTask(request), interruption);
}

absl::StatusOr<Outcome> Engine::Run(const v1::EmitRequest& request,
                                    const Interruption& interruption) {
  worker::Task task;
  task.set_kind(worker::Task::ARTIFACT);
  return RunCounted(request, std::move(task), interruption);
}

absl::StatusOr<Outcome> Engine::Run(Job job, Urgency urgency) {
  if (absl::Status status = Validate(job.task.options()); !status.ok()) return status;
  job.max_workers = urgency == Urgency::kBatch ? config_.jobs : 1;
  job.cache = &cache_;
  job.time_limit = config_.time_limit;
  const bool only_lists = job.task.kind() == worker::Task::NAMES;
  const Digest digest = DigestOfModule(job.ir);
  const std::array schedulers = {&scheduler_, &interactive_, &background_};
  auto outcome = RunUnlessCached(digest, std::move(job), *schedulers[static_cast<size_t>(urgency)]);
  if (only_lists) return outcome;
  const absl::MutexLock lock(&mutex_);
  counters_.set_requests(counters_.requests() + 1);
  Count(outcome);
  return outcome;
}

bool Engine::Reserve(int64_t more_bytes) {
  const absl::MutexLock lock(&mutex_);
  if (document_bytes_ + more_bytes > config_.cache_bytes / 4 * 3) return false;
  cache_.Reserve(document_bytes_ += more_bytes);
  last_finish_ = absl::Now();
  return true;
}

v1::Stats Engine::GetStats() const {
  v1::Stats stats;
  stats.set_build_id(build_id_);
  stats.set_pid(getpid());
  cache_.FillStats(stats);
  stats.set_jobs(config_.jobs);
  for (const Scheduler* pool : {&scheduler_, &interactive_, &background_}) pool->FillStats(stats);
  const absl::MutexLock lock(&mutex_);
  stats.MergeFrom(counters_);
  return stats;
}

absl::Duration Engine::IdleTime() const {
  const absl::MutexLock lock(&mutex_);
  return running_ != 0 || document_bytes_ != 0 ? absl::ZeroDuration() : absl::Now() - last_finish_;
}

absl::StatusOr<Outcome> Engine::RunOnModule(const v1::Module& module, Job job) {
  if (module.source_case() == v1::Module::SOURCE_NOT_SET) {
    return absl::InvalidArgumentError(
        "the request needs a module: its text, data, zstd_data or digest");
  }
  Digest digest{};
  Blob held;
  std::string decompressed;
  if (module.has_digest()) {
    const auto parsed = DigestFromHex(module.digest());
    if (!parsed) return absl::InvalidArgumentError("a digest has 64 hexadecimal digits");
    digest = *parsed;
    held = cache_.FindInMemory(digest);
    if (held == nullptr || DigestOfModule(*held) != digest) return FindAnswer(digest, job);
    job.ir = *held;
  } else if (module.has_zstd_data()) {
    auto bytes = Decompress(module.zstd_data());
    if (!bytes.ok()) return bytes.status();
    job.ir = decompressed = *std::move(bytes);
  } else {
    job.ir = module.has_text() ? module.text() : module.data();
  }
  if (job.cache == nullptr) return Compile(job, scheduler_);
  if (held == nullptr) {
    digest = DigestOfModule(job.ir);
    if (cache_.FindInMemory(digest) == nullptr) {
      cache_.InsertInMemory(digest, MakeBlob(std::string(job.ir)));
    }
  }
  auto outcome = RunUnlessCached(digest, std::move(job), scheduler_);
  if (outcome.ok()) outcome->summary.set_module_digest(ToHex(digest));
  return outcome;
}

// Another replica, or this daemon before a restart, may have answered the same request.
absl::StatusOr<Outcome> Engine::FindAnswer(const Digest& module_digest, Job& job) {
  if (job.cache == nullptr || config_.checks_hits) return NotHeld();
  job.task_key = TaskKey(job.task);
  const Blob hit = cache_.Find(AnswerKey(module_digest, job));
  Outcome cached;
  if (hit == nullptr || !cached.answer.ParseFromString(*hit)) return NotHeld();
  MarkAsHit(cached);
  cached.summary.set_module_digest(ToHex(module_digest));
  return cached;
}

Digest Engine::TaskKey(const worker::Task& task) const {
  return DigestOf({build_id_, task.SerializeAsString(), HostIfWanted(task.options())});
}

absl::StatusOr<Outcome> Engine::RunUnlessCached(const Digest& module_digest, Job job,
                                                Scheduler& scheduler) {
  job.task_key = TaskKey(job.task);
  job.checks_hits = config_.checks_hits;
  // A preview shows much that its DAG does not hold, so only the module's digest is a key for it.
  if (job.task.kind() == worker::Task::PREVIEW) job.cache = nullptr;
  // An editor's small jobs take less time than more round trips would, to a worker or a store.
  const bool is_interactive = &scheduler == &interactive_;
  if (is_interactive) job.cache = nullptr;
  const Digest key = AnswerKey(module_digest, job);
  std::optional<Outcome> compiled;
  const auto encoded = flights_.Share(key, job.interruption, [&]() -> absl::StatusOr<Blob> {
    if (Blob hit = is_interactive ? cache_.FindInMemory(key) : cache_.Find(key)) return hit;
    auto outcome = Compile(job, scheduler);
    if (!outcome.ok()) return outcome.status();
    compiled = *std::move(outcome);
    Blob answer = MakeBlob(compiled->answer.SerializeAsString());
    if (answer->empty()) return answer;
    is_interactive ? cache_.InsertInMemory(key, answer) : cache_.Insert(key, answer);
    return answer;
  });
  if (!encoded.ok()) return encoded.status();
  if (compiled) return *std::move(compiled);

  Outcome cached;
  if (!cached.answer.ParseFromString(**encoded)) return Compile(job, scheduler);
  if (job.checks_hits) {
    const auto fresh = Compile(job, scheduler);
    if (!fresh.ok()) return fresh.status();
    if (!HaveSameResults(fresh->answer, cached.answer)) return WrongHit("");
  }
  MarkAsHit(cached);
  return cached;
}

}  // namespace dagd
