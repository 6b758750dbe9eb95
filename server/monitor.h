// A plain HTTP port for Prometheus and for load balancers' health checks.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

struct mg_context;

namespace dagd {

// Serves GET /metrics and GET /healthz for as long as it exists.
class Monitor {
 public:
  using RenderMetrics = std::function<std::string()>;

  // `address` is HOST:PORT.
  static absl::StatusOr<std::unique_ptr<Monitor>> Start(const std::string& address,
                                                        RenderMetrics render_metrics);
  ~Monitor();

  // /healthz answers 200 while this is set, else 503.
  void SetServing(bool serving) { serving_ = serving; }

  int port() const;

 private:
  explicit Monitor(RenderMetrics render_metrics) : render_metrics_(std::move(render_metrics)) {}

  const RenderMetrics render_metrics_;
  std::atomic<bool> serving_ = false;
  mg_context* server_ = nullptr;
};

}  // namespace dagd
