// A line at the foot of a terminal. Where standard error is none, only messages are printed.
#pragma once

#include <cstddef>
#include <string>

namespace dagd {

// Not thread-safe.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Counts one step, and prints `message` above the bar.
  void Advance(const std::string& message);

 private:
  std::string Bar() const;

  const size_t total_;
  const bool is_shown_;
  size_t done_ = 0;
};

}  // namespace dagd
