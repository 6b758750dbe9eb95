// Runs PTX for the tests. It is strict where a GPU may be lenient: an access that is misaligned,
// out of bounds or in the wrong space faults, and fresh registers and memory hold garbage. A
// thread runs for as long as it can, so that a missing barrier shows.
#pragma once

#include <string>
#include <vector>

#include "tests/nvptx/device.h"
#include "tests/nvptx/interpreter/program.h"

namespace dagd::ptx {

class Interpreter : public Device {
 public:
  void Load(const std::string& ptx) override { program_ = Parse(ptx); }

  // Also takes a device function, whose value is then in result().
  void Launch(const std::string& kernel, const LaunchShape& shape,
              const std::vector<Argument>& arguments) override;

  const Program& program() const { return program_; }
  const std::string& result() const { return result_; }
  const std::string& printed() const { return printed_; }

 private:
  Program program_;
  std::string result_;
  std::string printed_;
};

}  // namespace dagd::ptx
