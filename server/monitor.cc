#include "server/monitor.h"

#include <civetweb.h>

#include <array>
#include <string_view>

namespace dagd {
namespace {

constexpr int kOk = 200;
constexpr int kNotFound = 404;
constexpr int kUnavailable = 503;

int Reply(mg_connection* connection, int status, std::string_view body) {
  mg_response_header_start(connection, status);
  mg_response_header_add(connection, "Content-Type", "text/plain; version=0.0.4", -1);
  mg_response_header_add(connection, "Content-Length", std::to_string(body.size()).c_str(), -1);
  mg_response_header_send(connection);
  mg_write(connection, body.data(), body.size());
  return status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Monitor>> Monitor::Start(const std::string& address,
                                                        RenderMetrics render_metrics) {
  if (address.starts_with('[') && mg_check_feature(MG_FEATURES_IPV6) == 0) {
    return absl::UnavailableError("--metrics needs an IPv4 address: this civetweb lacks IPv6");
  }
  std::unique_ptr<Monitor> monitor(new Monitor(std::move(render_metrics)));
  mg_callbacks callbacks{};
  // It takes every request, so that none reaches the library's file or script handlers.
  callbacks.begin_request = [](mg_connection* connection) {
    const mg_request_info& request = *mg_get_request_info(connection);
    const auto& self = *static_cast<const Monitor*>(request.user_data);
    const std::string_view path = request.local_uri != nullptr ? request.local_uri : "";
    if (path == "/metrics") return Reply(connection, kOk, self.render_metrics_());
    if (path != "/healthz") return Reply(connection, kNotFound, "try /metrics or /healthz\n");
    return self.serving_ ? Reply(connection, kOk, "SERVING\n")
                         : Reply(connection, kUnavailable, "NOT_SERVING\n");
  };
  auto options = std::to_array<const char*>({"listening_ports", address.c_str(),  //
                                             "num_threads", "4",                  //
                                             "request_timeout_ms", "2000", nullptr});
  mg_init_library(0);
  monitor->server_ = mg_start(&callbacks, monitor.get(), options.data());
  if (monitor->server_ == nullptr) return absl::UnavailableError("cannot listen on " + address);
  return monitor;
}

Monitor::~Monitor() { mg_stop(server_); }

int Monitor::port() const {
  mg_server_port bound{};
  mg_get_server_ports(server_, 1, &bound);
  return bound.port;
}

}  // namespace dagd
