#include "server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <utility>
#include <vector>

#include "proto/dagd.pb.h"

namespace dagd {
namespace {

template <typename Builder>
auto& Register(Builder builder, prometheus::Registry& registry, const std::string& name,
               const std::string& help) {
  return builder.Name("dagd_" + name).Help(help).Register(registry);
}

std::vector<prometheus::MetricFamily> Collect(const v1::Stats& stats) {
  prometheus::Registry registry;
  const auto counter = [&](const std::string& name, const char* help, uint64_t value) {
    Register(prometheus::BuildCounter(), registry, name + "_total", help).Add({}).Increment(value);
  };
  const auto gauge = [&](const char* name, const char* help, uint64_t value,
                         const prometheus::Labels& labels = {}) {
    Register(prometheus::BuildGauge(), registry, name, help).Add(labels).Set(value);
  };
  gauge("build_info", "The executable's build id.", 1, {{"build_id", stats.build_id()}});
  gauge("workers_limit", "The most workers.", stats.jobs());
  gauge("workers_busy", "Workers that are serving a call.", stats.workers_busy());
  counter("workers_lost", "Workers that crashed or were killed.", stats.workers_lost());
  counter("module_cache_hits", "Calls answered whole from a cache.", stats.module_cache_hits());
  counter("functions_cached", "Functions that came from a cache.", stats.functions_cached());
  counter("functions_compiled", "Functions that were compiled.", stats.functions_compiled());
  gauge("cache_entries", "Entries in the memory cache.", stats.cache_entries());
  gauge("cache_bytes", "The memory cache's size.", stats.cache_bytes());
  gauge("cache_limit_bytes", "The size that it may reach.", stats.cache_limit_bytes());
  counter("cache_evictions", "Entries dropped to make room.", stats.cache_evictions());
  gauge("remote_cache_connected", "1 while the remote cache answers.",
        stats.remote_cache_connected());
  counter("remote_cache_hits", "Keys that the remote cache had.", stats.remote_cache_hits());
  counter("remote_cache_misses", "Keys that it lacked.", stats.remote_cache_misses());
  counter("remote_cache_errors", "Its failed commands and damaged entries.",
          stats.remote_cache_errors());
  return registry.Collect();
}

}  // namespace

struct Metrics::Families {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& calls =
      Register(prometheus::BuildCounter(), registry, "calls_total", "Finished calls.");
  prometheus::Family<prometheus::Histogram>& call_seconds =
      Register(prometheus::BuildHistogram(), registry, "call_seconds", "Their time, waiting too.");
  prometheus::Counter& unauthenticated =
      Register(prometheus::BuildCounter(), registry, "unauthenticated_total",
               "Calls refused for their credentials.")
          .Add({});
  prometheus::Gauge& active_calls =
      Register(prometheus::BuildGauge(), registry, "active_calls", "Calls running or waiting.")
          .Add({});
  prometheus::Gauge& active_bytes =
      Register(prometheus::BuildGauge(), registry, "active_call_bytes", "Their requests' size.")
          .Add({});
};

Metrics::Metrics(bool enabled) : families_(enabled ? std::make_unique<Families>() : nullptr) {}

Metrics::~Metrics() = default;

void Metrics::CountCall(std::string_view method, absl::StatusCode code, absl::Duration time) {
  if (families_ == nullptr) return;
  const prometheus::Histogram::BucketBoundaries seconds = {.001, .003, .01, .03, .1, .3,
                                                           1,    3,    10,  30,  100};
  prometheus::Labels labels = {{"method", std::string(method)}};
  families_->call_seconds.Add(labels, seconds).Observe(absl::ToDoubleSeconds(time));
  labels["status"] = absl::StatusCodeToString(code);
  families_->calls.Add(labels).Increment();
}

void Metrics::CountUnauthenticated() {
  if (families_ != nullptr) families_->unauthenticated.Increment();
}

void Metrics::SetLoad(uint32_t calls, uint64_t request_bytes) {
  if (families_ == nullptr) return;
  families_->active_calls.Set(calls);
  families_->active_bytes.Set(request_bytes);
}

std::string Metrics::Render(const v1::Stats& stats) const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->registry.Collect()) + serializer.Serialize(Collect(stats));
}

}  // namespace dagd
