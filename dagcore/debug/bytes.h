// Numbers as DWARF and exception tables write them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace dagd {

inline void AppendByte(unsigned value, std::string& bytes) {
  bytes.push_back(static_cast<char>(value));
}

// Lowest byte first.
inline void AppendFixed(uint64_t value, size_t size, std::string& bytes) {
  for (size_t i = 0; i < size; ++i, value >>= 8) AppendByte(value, bytes);
}

inline void PatchWord(uint32_t value, size_t offset, std::string& bytes) {
  for (size_t i = 0; i < sizeof value; ++i) bytes[offset + i] = static_cast<char>(value >> (8 * i));
}

inline void AppendUleb(uint64_t value, std::string& bytes) {
  for (; value >= 0x80; value >>= 7) AppendByte(value | 0x80, bytes);
  AppendByte(value, bytes);
}

inline void AppendSleb(int64_t value, std::string& bytes) {
  for (; value >= 0x40 || value < -0x40; value >>= 7) AppendByte(value | 0x80, bytes);
  AppendByte(value & 0x7f, bytes);
}

}  // namespace dagd
