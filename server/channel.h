// The socket between the daemon and a worker.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "google/protobuf/message_lite.h"
#include "proto/unique_fd.h"

namespace dagd {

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

  // A crashing worker's last words: the function that it was working on. Async-signal-safe.
  static void SendCrashNote(int socket, uint32_t function);

  // Set once Receive has failed on such a note.
  std::optional<uint32_t> crashed_function() const { return crashed_function_; }

 private:
  bool Write(std::string_view bytes, const KeepWaiting& keep_waiting);
  bool Read(char* bytes, size_t size, const KeepWaiting& keep_waiting);

  UniqueFd socket_;
  std::optional<uint32_t> crashed_function_;
};

}  // namespace dagd
