#include "server/flags.h"

#include <getopt.h>
#include <sched.h>

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proto/address.h"

namespace dagd {

const std::string_view kDaemonUsage = R"(Usage: dagd [OPTION]...
Compiles LLVM IR for gRPC clients, such as dagc.

  --listen=unix:PATH    the socket (default: where dagc looks)
  --jobs=N              the most worker processes (default: one for each processor)
  --max-memory=SIZE     the size of the caches in memory (default: 512M)
  --cache-dir=DIR       also keep compiled code in this folder, across restarts
  --max-disk=SIZE       the size of that folder (default: 4G)
  --worker-memory=SIZE  the most memory for one worker (default: 8G; 0: no limit)
  --time-limit=TIME     the most time for one request (default: 10m)
  --idle-timeout=TIME   exit after so long without work (default: never)
  --help                print this text

SIZE is in bytes, or ends in K, M or G. TIME is like 500ms, 30s or 2h.
)";

namespace {

bool ParseSize(absl::string_view text, uint64_t& bytes) {
  constexpr absl::string_view kUnits = "KMGT";
  constexpr int kBitsPerUnit = 10;
  if (!absl::ConsumeSuffix(&text, "iB")) absl::ConsumeSuffix(&text, "B");
  const size_t unit = text.empty() ? kUnits.npos : kUnits.find(absl::ascii_toupper(text.back()));
  size_t shift = 0;
  if (unit != kUnits.npos) {
    shift = kBitsPerUnit * (unit + 1);
    text.remove_suffix(1);
  }
  if (!absl::SimpleAtoi(text, &bytes) || bytes > std::numeric_limits<uint64_t>::max() >> shift) {
    return false;
  }
  bytes <<= shift;
  return true;
}

bool ParseTime(const char* text, absl::Duration& time) {
  return absl::ParseDuration(text, &time) && time > absl::ZeroDuration();
}

uint32_t UsableProcessors() {
  cpu_set_t processors;
  return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

struct Flag {
  const char* name;
  const char* expects;
  bool (*parse)(const char* value, DaemonFlags& flags);
};

constexpr auto kFlags = std::to_array<Flag>({
    {"listen", "unix:PATH; dagd does not listen on TCP, which would need authentication",
     [](const char* value, DaemonFlags& flags) {
       flags.socket_path = UnixSocketPath(value).value_or("");
       return !flags.socket_path.empty();
     }},
    {"jobs", "a number above 0",
     [](const char* value, DaemonFlags& flags) {
       return absl::SimpleAtoi(value, &flags.engine.jobs) && flags.engine.jobs != 0;
     }},
    {"max-memory", "a size such as 512M",
     [](const char* value, DaemonFlags& flags) {
       return ParseSize(value, flags.engine.cache_bytes);
     }},
    {"cache-dir", "a folder",
     [](const char* value, DaemonFlags& flags) {
       flags.cache_folder = value;
       return !flags.cache_folder.empty();
     }},
    {"max-disk", "a size such as 4G",
     [](const char* value, DaemonFlags& flags) {
       return ParseSize(value, flags.disk_cache_bytes);
     }},
    {"worker-memory", "a size such as 8G",
     [](const char* value, DaemonFlags& flags) {
       return ParseSize(value, flags.engine.worker_memory);
     }},
    {"time-limit", "a time such as 30s",
     [](const char* value, DaemonFlags& flags) {
       return ParseTime(value, flags.engine.time_limit);
     }},
    {"idle-timeout", "a time such as 30m",
     [](const char* value, DaemonFlags& flags) { return ParseTime(value, flags.idle_timeout); }},
});

}  // namespace

absl::StatusOr<DaemonFlags> ParseDaemonFlags(int argc, char** argv) {
  std::vector<option> options;
  options.reserve(kFlags.size() + 2);
  for (const Flag& flag : kFlags) options.push_back({flag.name, required_argument, nullptr, 0});
  options.push_back({"help", no_argument, nullptr, 'h'});
  options.push_back({});

  DaemonFlags flags;
  flags.engine.jobs = UsableProcessors();
  opterr = 0;
  for (int found = 0, index = 0;
       (found = getopt_long(argc, argv, "h", options.data(), &index)) != -1;) {
    if (found == 'h') {
      flags.help = true;
    } else if (found != 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("unknown or incomplete option ", argv[optind - 1]));
    } else if (const Flag& flag = kFlags[index]; !flag.parse(optarg, flags)) {
      return absl::InvalidArgumentError(absl::StrCat("--", flag.name, " takes ", flag.expects));
    }
  }
  if (optind != argc) {
    return absl::InvalidArgumentError(absl::StrCat("unexpected argument ", argv[optind]));
  }
  return flags;
}

}  // namespace dagd
