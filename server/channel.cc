#include "server/channel.h"

#include <sys/socket.h>

#include <cerrno>
#include <limits>

namespace dagd {
namespace {

struct Header {
  uint32_t message_size;
  uint32_t attachment_size;  // In a crash note, the function.
};

// As message sizes, these mark a crash note.
constexpr uint32_t kCrashInReader = std::numeric_limits<uint32_t>::max();
constexpr uint32_t kCrashElsewhere = kCrashInReader - 1;
constexpr uint32_t kCrashOutOfStack = kCrashInReader - 2;

constexpr size_t kMaxPartBytes = std::numeric_limits<int32_t>::max();  // Protobuf's limit.

bool ShouldRetry(const Channel::KeepWaiting& keep_waiting) {
  return errno == EINTR || (errno == EAGAIN && keep_waiting && keep_waiting());
}

}  // namespace

bool Channel::Send(const google::protobuf::MessageLite& message, std::string_view attachment,
                   const KeepWaiting& keep_waiting) {
  const size_t message_size = message.ByteSizeLong();
  if (message_size > kMaxPartBytes || attachment.size() > kMaxPartBytes) return false;
  const Header header{static_cast<uint32_t>(message_size),
                      static_cast<uint32_t>(attachment.size())};
  std::string frame(reinterpret_cast<const char*>(&header), sizeof header);
  return message.AppendToString(&frame) && Write(frame, keep_waiting) &&
         Write(attachment, keep_waiting);
}

bool Channel::Receive(google::protobuf::MessageLite& message, std::string& attachment,
                      const KeepWaiting& keep_waiting) {
  Header header{};
  if (!Read(reinterpret_cast<char*>(&header), sizeof header, keep_waiting)) return false;
  if (header.message_size >= kCrashOutOfStack) {
    crash_ = {header.attachment_size, header.message_size == kCrashInReader,
              header.message_size == kCrashOutOfStack};
    return false;
  }
  std::string encoded(header.message_size, '\0');
  attachment.resize(header.attachment_size);
  return Read(encoded.data(), encoded.size(), keep_waiting) &&
         Read(attachment.data(), attachment.size(), keep_waiting) &&
         message.ParseFromString(encoded);
}

void Channel::SendCrashNote(int socket, CrashNote note) {
  Header header{note.in_reader ? kCrashInReader : kCrashElsewhere, note.function};
  if (note.in_reader && note.out_of_stack) header.message_size = kCrashOutOfStack;
  send(socket, &header, sizeof header, MSG_NOSIGNAL);
}

bool Channel::Write(std::string_view bytes, const KeepWaiting& keep_waiting) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (!ShouldRetry(keep_waiting)) {
      return false;
    }
  }
  return true;
}

bool Channel::Read(char* bytes, size_t size, const KeepWaiting& keep_waiting) {
  for (size_t done = 0; done < size;) {
    const ssize_t received = recv(socket_.get(), bytes + done, size - done, 0);
    if (received > 0) {
      done += received;
    } else if (received == 0 || !ShouldRetry(keep_waiting)) {
      return false;
    }
  }
  return true;
}

}  // namespace dagd
