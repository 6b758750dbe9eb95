#include "clients/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "clients/files.h"

namespace dagd {
namespace {

constexpr char kEraseLine[] = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar(size_t total) : total_(total), is_shown_(StderrIsTerminal()) {
  if (is_shown_) std::fputs(Bar().c_str(), stderr);
}

ProgressBar::~ProgressBar() {
  if (is_shown_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::Advance(const std::string& message) {
  ++done_;
  std::fputs((is_shown_ ? absl::StrCat(kEraseLine, message, Bar()) : message).c_str(), stderr);
}

std::string ProgressBar::Bar() const {
  constexpr size_t kWidth = 40;
  const size_t filled = kWidth * done_ / total_;
  std::string bar = absl::StrCat(done_, "/", total_, " files [", std::string(filled, '#'),
                                 std::string(kWidth - filled, ' '), "]");
  // A line that wrapped could not be erased.
  if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0) {
    bar.resize(std::min<size_t>(bar.size(), size.ws_col - 1));
  }
  return bar;
}

}  // namespace dagd
