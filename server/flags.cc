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
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Regex.h"
#include "proto/address.h"

namespace dagd {
namespace {

// Each of these takes a flag's value, by the type of its field.
bool Parse(absl::string_view text, uint64_t& bytes) {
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

bool Parse(const char* text, absl::Duration& time) {
  return absl::ParseDuration(text, &time) && time > absl::ZeroDuration();
}

bool Parse(const char* text, uint32_t& count) {
  constexpr uint32_t kMaxCount = 1'000'000;
  return absl::SimpleAtoi(text, &count) && count != 0 && count <= kMaxCount;
}

bool Parse(const char* text, std::string& path) { return !path.assign(text).empty(); }

bool Parse(const char* /*text*/, bool& is_set) { return is_set = true; }

// The members lead from DaemonFlags to the field.
template <auto... Members>
bool Set(const char* text, DaemonFlags& flags) {
  return Parse(text, (flags.*....*Members));
}

bool IsHostAndPort(llvm::StringRef address) {
  const llvm::Regex form(R"(^(\[[0-9a-fA-F:.]+\]|[-_.a-zA-Z0-9]+):[0-9]+$)");
  // gRPC would take these two for other kinds of socket.
  return form.match(address) && !address.starts_with("unix-abstract:") &&
         !address.starts_with("external:");
}

bool SetAddress(const char* text, DaemonFlags& flags) {
  ListenerConfig& listener = flags.listener;
  if (const auto path = UnixSocketPath(text)) {
    return listener.socket_path.empty() && Parse(path->c_str(), listener.socket_path);
  }
  return listener.tcp_address.empty() && IsHostAndPort(text) && Parse(text, listener.tcp_address);
}

uint32_t UsableProcessors() {
  cpu_set_t processors;
  return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

struct ValueKind {
  const char* name;  // Null: the flag takes no value.
  const char* expected;
};

constexpr ValueKind kNone = {};
constexpr ValueKind kCount = {"N", "a number above 0"};
constexpr ValueKind kSize = {"SIZE", "a size such as 512M"};
constexpr ValueKind kTime = {"TIME", "a time such as 30s"};
constexpr ValueKind kFile = {"FILE", "a file"};
constexpr ValueKind kFolder = {"DIR", "a folder"};

struct Flag {
  const char* name;
  ValueKind value;
  const char* help;
  bool (*set)(const char* text, DaemonFlags& flags);
};

using F = DaemonFlags;

constexpr auto kFlags = std::to_array<Flag>({
    {"listen",
     {"ADDR", "unix:PATH or HOST:PORT, and at most one of each"},
     "unix:PATH, HOST:PORT or one of each (default: where dagc looks)",
     SetAddress},
    {"jobs", kCount, "the most workers for batch jobs (default: one for each processor)",
     Set<&F::engine, &EngineConfig::jobs>},
    {"idle-timeout", kTime, "exit after so long without work (default: never)",
     Set<&F::idle_timeout>},

    {"tls-cert", kFile, "the server's certificate chain, which TCP needs",
     Set<&F::listener, &ListenerConfig::certificate_file>},
    {"tls-key", kFile, "its private key", Set<&F::listener, &ListenerConfig::key_file>},
    {"client-ca", kFile, "accept clients whose certificates this CA has signed",
     Set<&F::listener, &ListenerConfig::client_ca_file>},
    {"token-file", kFile, "accept clients with these tokens, a NAME TOKEN on each line",
     Set<&F::token_file>},
    {"insecure", kNone, "serve anyone on TCP, without TLS",
     Set<&F::listener, &ListenerConfig::insecure>},

    {"max-memory", kSize, "the size of the caches in memory (default: 512M)",
     Set<&F::engine, &EngineConfig::cache_bytes>},
    {"cache-dir", kFolder, "also keep compiled code in this folder, across restarts",
     Set<&F::cache_folder>},
    {"max-disk", kSize, "the size of that folder (default: 4G)", Set<&F::disk_cache_bytes>},
    {"remote-cache",
     {"URL", "rediss://[USER@]HOST[:PORT][/DATABASE] or redis://..., without the password"},
     "share compiled code through Redis or Valkey: rediss://HOST:PORT",
     [](const char* text, F& flags) {
       return (flags.remote_cache = RedisEndpoint::Parse(text)).has_value();
     }},
    {"remote-cache-ca", kFile, "the CA of its certificate (default: the system's)",
     Set<&F::remote_cache_ca_file>},
    {"remote-cache-password-file", kFile, "its password (default: $DAGD_REMOTE_CACHE_PASSWORD)",
     Set<&F::remote_cache_password_file>},
    {"remote-cache-timeout", kTime, "the longest wait for it (default: 500ms)",
     Set<&F::remote_cache_timeout>},
    {"check-cache", kNone, "compile each cache hit again, and fail if it differs",
     Set<&F::engine, &EngineConfig::checks_hits>},

    {"max-request",
     {"SIZE", "a size from 1K to 1G"},
     "the largest request (default: 1G)",
     [](const char* text, F& flags) {
       uint64_t& bytes = flags.listener.max_request_bytes;
       return Parse(text, bytes) && bytes >= 1 << 10 && bytes <= kMaxRequestBytes;
     }},
    {"max-calls", kCount, "the most calls running or waiting (default: 1024)",
     Set<&F::gate, &GateConfig::max_calls>},
    {"max-call-memory", kSize, "the size of all their requests (default: 4G)",
     Set<&F::gate, &GateConfig::max_bytes>},
    {"worker-memory", kSize, "the most memory for one worker (default: 8G; 0: no limit)",
     Set<&F::engine, &EngineConfig::worker_memory>},
    {"time-limit", kTime, "the most time for one request (default: 10m)",
     Set<&F::engine, &EngineConfig::time_limit>},
    {"drain-notice", kTime, "on SIGTERM, serve so long as NOT_SERVING (default: 3s on TCP)",
     [](const char* text, F& flags) {
       return absl::ParseDuration(text, &flags.drain_notice.emplace());
     }},
    {"drain-time", kTime, "then wait so long for running calls (default: 30s)",
     Set<&F::listener, &ListenerConfig::drain_time>},

    {"metrics",
     {"HOST:PORT", "HOST:PORT"},
     "serve /metrics and /healthz over plain HTTP",
     [](const char* text, F& flags) {
       return IsHostAndPort(text) && Parse(text, flags.monitor_address);
     }},
    {"log-local-calls", kNone, "log calls on the Unix socket too",
     Set<&F::gate, &GateConfig::log_local_calls>},
    {"reproducer-dir", kFolder, "save the input of each internal fault here",
     Set<&F::engine, &EngineConfig::reproducer_folder>},
    {"reproduce", kFolder, "run one such reproducer and exit", Set<&F::reproduce>},
    {"help", kNone, "print this text", Set<&F::help>},
    {"version", kNone, "print the version", Set<&F::version>},
});

// Null if the flags go together.
const char* Conflict(const DaemonFlags& flags) {
  const ListenerConfig& listener = flags.listener;
  const bool has_clients = !listener.client_ca_file.empty() || !flags.token_file.empty();
  const bool has_tls = !listener.certificate_file.empty() && !listener.key_file.empty();
  if (!listener.tcp_address.empty() && !listener.insecure) {
    if (!has_tls || !has_clients) {
      return "TCP needs --tls-cert, --tls-key, and --client-ca or --token-file";
    }
  } else if (has_clients || !listener.certificate_file.empty() || !listener.key_file.empty()) {
    return "certificates and tokens need --listen=HOST:PORT without --insecure";
  }
  if (!flags.remote_cache_ca_file.empty() &&
      !(flags.remote_cache && flags.remote_cache->uses_tls)) {
    return "--remote-cache-ca needs --remote-cache=rediss://...";
  }
  return nullptr;
}

}  // namespace

std::string DaemonUsage() {
  constexpr int kTermWidth = 27;
  std::string text =
      "Usage: dagd [OPTION]...\nCompiles LLVM IR for gRPC clients, such as dagc.\n\n";
  for (const Flag& flag : kFlags) {
    std::string term = flag.name;
    if (flag.value.name != nullptr) absl::StrAppend(&term, "=", flag.value.name);
    absl::StrAppendFormat(&text, "  --%-*s  %s\n", kTermWidth, term, flag.help);
  }
  return text + "\nSIZE is in bytes, or ends in K, M or G. TIME is like 500ms, 30s or 2h.\n";
}

absl::StatusOr<DaemonFlags> ParseDaemonFlags(int argc, char** argv) {
  std::vector<option> options;
  for (const Flag& flag : kFlags) {
    options.push_back(
        {flag.name, flag.value.name != nullptr ? required_argument : no_argument, nullptr, 0});
  }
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
    } else if (const Flag& flag = kFlags[index]; !flag.set(optarg, flags)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--", flag.name, " takes ", flag.value.expected));
    }
  }
  if (optind != argc) {
    return absl::InvalidArgumentError(absl::StrCat("unexpected argument ", argv[optind]));
  }
  if (const char* conflict = Conflict(flags)) return absl::InvalidArgumentError(conflict);
  return flags;
}

}  // namespace dagd
