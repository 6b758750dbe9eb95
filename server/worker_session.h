// A worker's side of one job: the only place where the server calls the compiler.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/channel.h"
#include "server/worker.pb.h"
#include "targets/compiler.h"

namespace dagd {

// The steps are those of worker.proto. Each throws CompileError.
class WorkerSession {
 public:
  WorkerSession(const worker::Request& open, std::string ir);

  void ListFunctions(worker::Reply& reply);
  void Build(const worker::Request& request, worker::Reply& reply);
  void Run(const worker::Request& request, worker::Reply& reply);
  std::string Assemble(const worker::Request& request, worker::Reply& reply);
  void ReportTimes(worker::Reply& reply) const;

  CrashNote DescribeCrash() const { return {current_function_, compiler_.is_reading()}; }

 private:
  struct Slot {
    std::optional<BuiltFunction> built;
    std::string artifact;
  };

  BuiltFunction& BuildOnce(uint32_t index, worker::Function& outgoing);
  std::string KeyOf(uint32_t index, const BuiltFunction& function) const;
  std::string RunTask(uint32_t index, const BuiltFunction& function);
  std::string MakePreview(uint32_t index, worker::Function& outgoing);
  void Release(uint32_t index);

  const worker::Task task_;
  const bool will_assemble_;
  bool digests_bodies_;
  const std::string ir_;
  ModuleCompiler compiler_;
  std::vector<Slot> slots_;
  std::vector<uint32_t> last_built_;
  std::atomic<uint32_t> current_function_ = CrashNote::kNoFunction;
};

}  // namespace dagd
