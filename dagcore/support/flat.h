// Plain structs and arrays of them, to and from bytes that only the same build reads.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "dagcore/support/error.h"

namespace dagd {

class FlatWriter {
 public:
  explicit FlatWriter(size_t expected_size = 0) { bytes_.reserve(expected_size); }

  template <typename Table>
  static size_t SizeOf(const Table& table) {
    return sizeof(uint64_t) + table.size() * sizeof(typename Table::value_type);
  }

  template <typename T>
  void Write(const T& value) {
    Append(&value, 1);
  }

  template <typename Table>
  void WriteTable(const Table& table) {
    Write(uint64_t{table.size()});
    Append(table.data(), table.size());
  }

  std::string Take() { return std::move(bytes_); }

 private:
  template <typename T>
  void Append(const T* values, size_t count) {
    static_assert(std::has_unique_object_representations_v<T>, "padding would reach the bytes");
    if (count != 0) bytes_.append(reinterpret_cast<const char*>(values), count * sizeof(T));
  }

  std::string bytes_;
};

class FlatReader {
 public:
  explicit FlatReader(std::string_view bytes) : bytes_(bytes) {}

  template <typename T>
  void Read(T& value) {
    std::memcpy(&value, Consume(1, sizeof value), sizeof value);
  }

  template <typename Table>
  void ReadTable(Table& table) {
    constexpr size_t kEntrySize = sizeof(typename Table::value_type);
    uint64_t count = 0;
    Read(count);
    const char* source = Consume(count, kEntrySize);
    table.resize(count);
    if (count != 0) std::memcpy(table.data(), source, count * kEntrySize);
  }

 private:
  const char* Consume(uint64_t count, size_t entry_size) {
    if (count > bytes_.size() / entry_size) InternalError("truncated flat data");
    const char* start = bytes_.data();
    bytes_.remove_prefix(count * entry_size);
    return start;
  }

  std::string_view bytes_;
};

}  // namespace dagd
