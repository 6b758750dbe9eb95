// The socket between the daemon and a worker.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "google/protobuf/message_lite.h"
#include "proto/unique_fd.h"

namespace dagd {

// A crashing worker's last words.
struct CrashNote {
  static constexpr uint32_t kNoFunction = std::numeric_limits<uint32_t>::max();

  uint32_t function = kNoFunction;
  bool in_reader = true;
  bool out_of_stack = false;
};

// Carries frames of one message and one attachment, which protobuf never has to copy.
class Channel {
 public:
  // Asked each time the socket's timeout passes. False abandons the transfer.
  using KeepWaiting = std::function<bool()>;

  explicit Channel(UniqueFd socket) : socket_(std::move(socket)) {}

  // Both return false if the peer has gone or the transfer was abandoned.
  bool Send(const google::protobuf::MessageLite& message, std::string_view attachment,
            const KeepWaiting& keep_waiting = nullptr);
  bool Receive(google::protobuf::MessageLite& message, std::string& attachment,
               const KeepWaiting& keep_waiting = nullptr);

  // Async-signal-safe.
  static void SendCrashNote(int socket, CrashNote note);

  // Set once Receive has failed on a crash note.
  std::optional<CrashNote> crash() const { return crash_; }

 private:
  bool Write(std::string_view bytes, const KeepWaiting& keep_waiting);
  bool Read(char* bytes, size_t size, const KeepWaiting& keep_waiting);

  UniqueFd socket_;
  std::optional<CrashNote> crash_;
};

}  // namespace dagd
