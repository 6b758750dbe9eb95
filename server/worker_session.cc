#include "server/worker_session.h"

#include <map>
#include <utility>

#include "server/convert.h"
#include "server/digest.h"
#include "server/preview_convert.h"
#include "server/text.h"

namespace dagd {
namespace {

Options OptionsFor(const worker::Task& task) {
  Options options = FromProto(task.options());
  options.for_preview = task.kind() == worker::Task::PREVIEW;
  if (options.for_preview || task.kind() == worker::Task::NAMES) {
    options.file_type = FileType::kAssembly;  // NVPTX has no other.
  }
  return options;
}

}  // namespace

WorkerSession::WorkerSession(const worker::Request& open, std::string ir)
    : task_(open.task()),
      will_assemble_(open.will_assemble()),
      digests_bodies_(open.digest_bodies()),
      ir_(std::move(ir)),
      compiler_(ir_, OptionsFor(task_)),
      slots_(compiler_.function_names().size()) {}

void WorkerSession::ListFunctions(worker::Reply& reply) {
  if (task_.has_source_file()) {
    const auto index = compiler_.FunctionAt(task_.source_file(), task_.source_line());
    if (index) reply.add_names(ToUtf8(compiler_.function_names()[*index]));
    return;
  }
  for (const std::string& name : compiler_.function_names()) reply.add_names(ToUtf8(name));
  if (!digests_bodies_) return;
  for (const CacheKey& digest : compiler_.DigestBodies()) {
    reply.add_body_digests(std::string(BytesOf(digest)));
  }
  digests_bodies_ = reply.body_digests_size() != 0;
}

void WorkerSession::Build(const worker::Request& request, worker::Reply& reply) {
  for (const uint32_t index : last_built_) Release(index);  // The cache hits among them.
  last_built_.assign(request.indices().begin(), request.indices().end());
  for (const uint32_t index : last_built_) {
    worker::Function& outgoing = *reply.add_functions();
    const BuiltFunction& built = BuildOnce(index, outgoing);
    outgoing.set_key(KeyOf(index, built));
    if (!digests_bodies_ || !compiler_.FollowsFromBody(index)) continue;
    outgoing.set_follows_from_body(true);
    if (will_assemble_) outgoing.set_side_table(built.side_table);
  }
}

void WorkerSession::Run(const worker::Request& request, worker::Reply& reply) {
  for (const uint32_t index : request.indices()) {
    worker::Function outgoing;
    std::string result = task_.kind() == worker::Task::PREVIEW
                             ? MakePreview(index, outgoing)
                             : RunTask(index, BuildOnce(index, outgoing));
    Release(index);
    if (request.return_results()) {
      outgoing.set_result(result);
      *reply.add_functions() = std::move(outgoing);
    }
    if (will_assemble_) slots_[index].artifact = std::move(result);
  }
}

std::string WorkerSession::Assemble(const worker::Request& request, worker::Reply& reply) {
  current_function_ = CrashNote::kNoFunction;
  std::vector<CompiledFunction> functions(slots_.size());
  for (uint32_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    functions[index] = {.index = index, .artifact = slot.artifact};
    if (slot.built) functions[index].side_table = slot.built->side_table;
  }
  for (const worker::Function& supplied : request.functions()) {
    CompiledFunction& function = functions[supplied.index()];
    if (supplied.has_side_table()) function.side_table = supplied.side_table();
    function.artifact = supplied.result();
  }
  std::vector<CompiledFunction> wanted;
  wanted.reserve(request.indices_size());
  for (const uint32_t index : request.indices()) wanted.push_back(functions[index]);
  std::string output = compiler_.Assemble(wanted, request.whole_module());
  constexpr int kMaxWarningsOfAKind = 100;  // All have to fit into one message.
  std::map<std::string, int> counts;
  for (const Warning& warning : compiler_.warnings()) {
    if (++counts[warning.kind] > kMaxWarningsOfAKind) continue;
    v1::Warning& sent = *reply.add_warnings();
    sent.set_kind(warning.kind);
    *sent.mutable_diagnostic() = MakeDiagnostic(warning.message, warning.function);
  }
  for (const StackUse& stack : compiler_.stacks()) *reply.add_stacks() = ToProto(stack);
  return output;
}

void WorkerSession::ReportTimes(worker::Reply& reply) const {
  for (const auto time : compiler_.stage_times()) reply.add_stage_nanoseconds(time.count());
}

BuiltFunction& WorkerSession::BuildOnce(uint32_t index, worker::Function& outgoing) {
  current_function_.store(index, std::memory_order_relaxed);
  outgoing.set_index(index);
  std::optional<BuiltFunction>& built = slots_[index].built;
  if (built) return *built;
  const bool is_artifact = task_.kind() == worker::Task::ARTIFACT;
  built = compiler_.Build(index, /*with_names=*/!is_artifact);
  if (is_artifact && !will_assemble_) outgoing.set_side_table(std::move(built->side_table));
  return *built;
}

std::string WorkerSession::KeyOf(uint32_t index, const BuiltFunction& function) const {
  Digest key = compiler_.KeyOf(function.dag);
  if (task_.kind() != worker::Task::ARTIFACT) {  // Views show names; artifacts hold none.
    key = DigestOf({BytesOf(key), function.side_table, compiler_.function_names()[index]});
  }
  return std::string(BytesOf(key));
}

std::string WorkerSession::RunTask(uint32_t index, const BuiltFunction& function) {
  const auto stage = static_cast<Stage>(task_.stage());
  if (task_.kind() == worker::Task::DAG) {
    return ToProto(compiler_.View(index, function, stage), task_.format()).SerializeAsString();
  }
  if (task_.kind() == worker::Task::KNOWN_BITS) {
    const KnownBitsQuery query{.values = {task_.values().begin(), task_.values().end()},
                               .nodes = {task_.nodes().begin(), task_.nodes().end()},
                               .explain = task_.explain()};
    return ToProto(compiler_.QueryKnownBits(index, function, stage, query)).SerializeAsString();
  }
  return compiler_.Compile(index, function.dag);
}

std::string WorkerSession::MakePreview(uint32_t index, worker::Function& outgoing) {
  current_function_.store(index, std::memory_order_relaxed);
  outgoing.set_index(index);
  PreviewOptions options;
  for (const uint32_t stage : task_.stages()) options.stages.push_back(static_cast<Stage>(stage));
  return ToProto(compiler_.MakePreview(index, options)).SerializeAsString();
}

void WorkerSession::Release(uint32_t index) {
  std::optional<BuiltFunction>& built = slots_[index].built;
  if (built && will_assemble_) {
    std::string().swap(built->dag);
  } else {
    built.reset();
  }
}

}  // namespace dagd
