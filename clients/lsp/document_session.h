// The call that holds the editor's documents in the daemon. It is made anew whenever it ends.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "proto/documents.pb.h"

namespace dagd::lsp {

// One thread reads and another writes, so a busy daemon never holds up the editor. It lasts until
// the process exits.
class DocumentSession {
 public:
  // Called on the session's thread.
  class Listener {
   public:
    virtual void OnEvent(v1::DocumentEvent& event) = 0;
    // The daemon has no documents now. It must call DropQueue.
    virtual void OnLost(const absl::Status& why) = 0;
    // It is time to open them again. The pauses before this grow while the daemon stays away.
    virtual void OnRetry() = 0;

   protected:
    ~Listener() = default;
  };

  // With no address, it starts or reuses this user's own daemon.
  DocumentSession(std::string address, Listener& listener);
  ~DocumentSession() = delete;

  // Connects if need be.
  void Send(v1::DocumentRequest request);
  void DropQueue();

 private:
  [[noreturn]] void Serve();
  absl::Status Call();

  const std::string address_;
  Listener& listener_;

  std::mutex mutex_;  // Guards the next two.
  std::deque<v1::DocumentRequest> queue_;
  bool call_ended_ = false;
  std::condition_variable wake_;
};

}  // namespace dagd::lsp
