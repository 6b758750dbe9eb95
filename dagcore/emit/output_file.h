// The file that MC writes: an ELF object or assembly.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dagcore/emit/mc_target.h"
#include "dagcore/support/options.h"
#include "dagcore/support/warning.h"
#include "llvm/MC/MCStreamer.h"

namespace dagd {

// Initialized data beyond this is refused; zeros in .bss do not count.
inline constexpr uint64_t kMaxObjectSize = uint64_t{1} << 30;

// Is told of the instructions and labels that go into an object, also from asm.
class AsmObserver {
 public:
  virtual void BeforeInstruction(const llvm::MCInst& instruction) = 0;
  virtual void AfterInstruction() = 0;
  virtual void AfterLabel(const llvm::MCSymbol& label) = 0;

 protected:
  ~AsmObserver() = default;
};

class OutputFile {
 public:
  static std::unique_ptr<OutputFile> MakeObject(const McTarget& target, const Options& options = {},
                                                AsmObserver* observer = nullptr);
  static std::unique_ptr<OutputFile> MakeAssembly(const McTarget& target, Syntax code_syntax);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  virtual ~OutputFile();

  llvm::MCContext& context() { return *context_; }
  virtual llvm::MCStreamer& streamer() = 0;
  virtual bool is_text() const = 0;

  // Around a function's instructions.
  virtual void BeginCode() {}
  virtual void EndCode() {}
  virtual void WriteInstruction(const llvm::MCInst& instruction) = 0;
  // `function` is empty for module asm. Assembly files take the text unchecked.
  virtual void WriteAsm(std::string_view text, Syntax syntax, std::string_view function) = 0;

  virtual std::string Finish() = 0;
  // Of the asm that it has checked.
  virtual std::vector<Warning> TakeWarnings() { return {}; }

 protected:
  OutputFile(const McTarget& target, bool is_text, const Options& options = {});

  const McTarget& target_;

 private:
  llvm::MCTargetOptions options_;
  std::unique_ptr<llvm::MCContext> context_;
  std::unique_ptr<llvm::MCObjectFileInfo> file_info_;
};

}  // namespace dagd
