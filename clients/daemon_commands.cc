// dagc stats and stop
#include "clients/commands.h"
#include "clients/options.h"
#include "clients/run.h"

namespace dagd {
namespace {

int PrintStats(Client& client, const CommandLine& line) {
  return Print(line, client.GetStats(), FormatStats);
}

int Stop(Client& client, const CommandLine& line) {
  const auto stopped = client.Stop();
  if (!stopped.ok() || !line.json) return Report(line, stopped.status());
  return Report(line,
                WriteOutput("-", *stopped ? "{\"stopped\": true}\n" : "{\"stopped\": false}\n"));
}

}  // namespace

constexpr Command kStatsCommand = {"stats",
                                   Operands::kNone,
                                   "print the daemon's counters",
                                   {&kServerOptions, &kJsonOptions},
                                   PrintStats};

constexpr Command kStopCommand = {
    "stop", Operands::kNone, "shut the daemon down", {&kServerOptions, &kJsonOptions}, Stop};

}  // namespace dagd
