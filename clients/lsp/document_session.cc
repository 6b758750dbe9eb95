#include "clients/lsp/document_session.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "clients/connection.h"
#include "proto/documents.grpc.pb.h"

namespace dagd::lsp {
namespace {

constexpr std::chrono::milliseconds kFirstPause{100};
constexpr std::chrono::milliseconds kLongestPause{5000};

}  // namespace

DocumentSession::DocumentSession(std::string address, Listener& listener)
    : address_(std::move(address)), listener_(listener) {
  std::thread([this] { Serve(); }).detach();
}

void DocumentSession::Send(v1::DocumentRequest request) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(request));
  }
  wake_.notify_one();
}

void DocumentSession::DropQueue() {
  const std::lock_guard lock(mutex_);
  queue_.clear();
}

void DocumentSession::Serve() {
  const auto has_work = [&] { return !queue_.empty(); };
  std::chrono::milliseconds pause = kFirstPause;
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, has_work);
    call_ended_ = false;
    lock.unlock();

    const auto start = std::chrono::steady_clock::now();
    listener_.OnLost(Call());
    if (std::chrono::steady_clock::now() - start > kLongestPause) pause = kFirstPause;

    lock.lock();
    wake_.wait_for(lock, pause, has_work);
    lock.unlock();
    pause = std::min(2 * pause, kLongestPause);
    listener_.OnRetry();
  }
}

absl::Status DocumentSession::Call() {
  const auto channel = Connect(address_);
  if (!channel.ok()) return channel.status();
  grpc::ClientContext context;
  const auto stream = v1::Documents::NewStub(*channel)->Session(&context);

  std::thread writer([&] {
    for (bool is_open = true; is_open;) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return call_ended_ || !queue_.empty(); });
      if (call_ended_) return;
      const v1::DocumentRequest request = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      is_open = stream->Write(request);
    }
  });
  for (v1::DocumentEvent event; stream->Read(&event);) listener_.OnEvent(event);
  {
    const std::lock_guard lock(mutex_);
    call_ended_ = true;
  }
  wake_.notify_one();
  writer.join();
  const std::string reason = stream->Finish().error_message();
  return absl::UnavailableError("lost the daemon" + (reason.empty() ? "" : ": " + reason));
}

}  // namespace dagd::lsp
