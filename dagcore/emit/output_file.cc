#include "dagcore/emit/output_file.h"

#include <algorithm>
#include <array>

#include "dagcore/emit/asm_parser.h"
#include "dagcore/support/error.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCAssembler.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCELFStreamer.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormattedStream.h"

namespace dagd {
namespace {

// MC lays sections out before it writes a byte, so the first write can tell the size.
class ObjectStream : public llvm::raw_pwrite_stream {
 public:
  ObjectStream() : raw_pwrite_stream(/*Unbuffered=*/true) {}

  const llvm::MCAssembler* assembler = nullptr;
  std::string bytes;

 private:
  void write_impl(const char* data, size_t size) override {
    if (bytes.empty()) Reserve();
    bytes.append(data, size);
  }
  void pwrite_impl(const char* data, size_t size, uint64_t offset) override {
    std::copy_n(data, size, &bytes[offset]);
  }
  uint64_t current_pos() const override { return bytes.size(); }

  void Reserve() {
    uint64_t total = 0;
    for (const llvm::MCSection& section : *assembler) {
      total += section.getAlign().value();  // MC pads the file even for .bss.
      // Piece by piece, since MC's sum for the section may have wrapped.
      for (const llvm::MCFragment& fragment : section) {
        if (section.isBssSection()) break;
        total += std::min(assembler->computeFragmentSize(fragment), kMaxObjectSize);
      }
      if (total > kMaxObjectSize) {
        Fail(ErrorKind::kLimit,
             "section '" + section.getName().str() + "' makes the object larger than 1 GiB");
      }
    }
    bytes.reserve(std::min(2 * total, total + (uint64_t{1} << 24)));
  }
};

// MC expands `.fill` on the spot, however large.
class BoundedStreamer : public llvm::MCELFStreamer {
 public:
  BoundedStreamer(llvm::MCContext& context, std::unique_ptr<llvm::MCAsmBackend> backend,
                  std::unique_ptr<llvm::MCObjectWriter> writer,
                  std::unique_ptr<llvm::MCCodeEmitter> emitter, AsmParser& parser,
                  AsmObserver* observer)
      : MCELFStreamer(context, std::move(backend), std::move(writer), std::move(emitter)),
        parser_(parser),
        observer_(observer) {}

  void emitInstruction(const llvm::MCInst& instruction,
                       const llvm::MCSubtargetInfo& subtarget) override {
    if (observer_ != nullptr) observer_->BeforeInstruction(instruction);
    MCELFStreamer::emitInstruction(instruction, subtarget);
    if (observer_ != nullptr) observer_->AfterInstruction();
  }

  void emitLabel(llvm::MCSymbol* label, llvm::SMLoc at) override {
    MCELFStreamer::emitLabel(label, at);
    if (observer_ != nullptr) observer_->AfterLabel(*label);
  }

  using MCELFStreamer::emitFill;
  void emitFill(const llvm::MCExpr& count, int64_t size, int64_t value, llvm::SMLoc at) override {
    int64_t known_count = 0;
    if (count.evaluateAsAbsolute(known_count, getAssemblerPtr()) && known_count > 0) {
      parser_.Charge(known_count, std::max<int64_t>(size, 1));
    }
    MCELFStreamer::emitFill(count, size, value, at);
  }

 private:
  AsmParser& parser_;
  AsmObserver* observer_;
};

class ObjectFile : public OutputFile {
 public:
  ObjectFile(const McTarget& target, const Options& options, AsmObserver* observer)
      : OutputFile(target, /*is_text=*/false, options), parser_(target, context()) {
    std::unique_ptr<llvm::MCAsmBackend> backend(target.llvm_target.createMCAsmBackend(
        *target.subtarget, *target.registers, target.options));
    std::unique_ptr<llvm::MCObjectWriter> writer = backend->createObjectWriter(stream_);
    std::unique_ptr<llvm::MCCodeEmitter> emitter(
        target.llvm_target.createMCCodeEmitter(*target.instructions, context()));
    streamer_ = std::make_unique<BoundedStreamer>(context(), std::move(backend), std::move(writer),
                                                  std::move(emitter), parser_, observer);
    target.llvm_target.createNullTargetStreamer(*streamer_);
    stream_.assembler = &streamer_->getAssembler();
  }

  llvm::MCStreamer& streamer() override { return *streamer_; }
  bool is_text() const override { return false; }

  void WriteInstruction(const llvm::MCInst& instruction) override {
    streamer_->emitInstruction(instruction, *target_.subtarget);
  }

  void WriteAsm(std::string_view text, Syntax syntax, std::string_view function) override {
    parser_.Parse(text, syntax, function, *streamer_);
  }

  std::string Finish() override {
    parser_.ThrowFirstError();
    CallThroughLlvm([&] { streamer_->finish(); });
    parser_.ThrowFirstError();
    return std::move(stream_.bytes);
  }

  std::vector<Warning> TakeWarnings() override { return parser_.TakeWarnings(); }

 private:
  ObjectStream stream_;
  AsmParser parser_;
  std::unique_ptr<BoundedStreamer> streamer_;
};

class AssemblyFile : public OutputFile {
 public:
  AssemblyFile(const McTarget& target, Syntax code_syntax)
      : OutputFile(target, /*is_text=*/true),
        code_syntax_(code_syntax),
        printers_{target.MakePrinter(Syntax::kFirst), target.MakePrinter(Syntax::kSecond)} {
    context().setDiagnosticHandler([this](const llvm::SMDiagnostic& diagnostic, auto&&...) {
      if (error_.empty()) error_ = diagnostic.getMessage();
    });
    // Over an unbuffered stream MC's is unbuffered too, so both can write in turn.
    streamer_.reset(target.llvm_target.createAsmStreamer(
        context(), std::make_unique<llvm::formatted_raw_ostream>(stream_),
        target.MakePrinter(code_syntax), nullptr, nullptr));
  }

  llvm::MCStreamer& streamer() override { return *streamer_; }
  bool is_text() const override { return true; }

  void BeginCode() override {
    resting_syntax_ = code_syntax_;
    SwitchTo(resting_syntax_);
  }

  void EndCode() override {
    resting_syntax_ = Syntax::kFirst;
    SwitchTo(resting_syntax_);
  }

  void WriteInstruction(const llvm::MCInst& instruction) override {
    if (const std::string_view spelling = target_.Respell(instruction); !spelling.empty()) {
      stream_ << '\t' << spelling << '\n';
      return;
    }
    const bool steps_aside = code_syntax_ == Syntax::kSecond && NamesKeyword(instruction);
    if (steps_aside) SwitchTo(Syntax::kFirst);
    printers_[static_cast<size_t>(syntax_)]->printInst(&instruction, 0, "", *target_.subtarget,
                                                       line_);
    line_ << '\n';
    line_.flush();
    if (steps_aside) SwitchTo(resting_syntax_);
  }

  void WriteAsm(std::string_view text, Syntax syntax, std::string_view function) override {
    SwitchTo(syntax);
    stream_ << (function.empty() ? "" : "\t") << text << '\n';
    // The text may have changed the syntax.
    syntax_ = resting_syntax_;
    stream_ << '\t' << target_.SyntaxDirective(syntax_) << '\n';
  }

  std::string Finish() override {
    streamer_->finish();
    if (context().hadError()) Fail(ErrorKind::kInvalid, error_);
    return std::move(text_);
  }

 private:
  // Gathers the many small writes of one instruction.
  class LineStream : public llvm::raw_ostream {
   public:
    explicit LineStream(std::string& text) : text_(text) { SetBufferSize(256); }

   private:
    void write_impl(const char* data, size_t size) override { text_.append(data, size); }
    uint64_t current_pos() const override { return text_.size(); }

    std::string& text_;
  };

  bool NamesKeyword(const llvm::MCInst& instruction) const {
    return std::ranges::any_of(instruction, [&](const llvm::MCOperand& operand) {
      if (!operand.isExpr()) return false;
      const llvm::MCExpr* term = operand.getExpr();
      if (const auto* sum = llvm::dyn_cast<llvm::MCBinaryExpr>(term)) term = sum->getLHS();
      return target_.IsKeyword(llvm::cast<llvm::MCSymbolRefExpr>(term)->getSymbol().getName());
    });
  }

  void SwitchTo(Syntax syntax) {
    if (syntax != syntax_) stream_ << '\t' << target_.SyntaxDirective(syntax) << '\n';
    syntax_ = syntax;
  }

  const Syntax code_syntax_;
  Syntax resting_syntax_ = Syntax::kFirst;
  Syntax syntax_ = Syntax::kFirst;
  std::string text_;
  std::string error_;
  llvm::raw_string_ostream stream_{text_};
  LineStream line_{text_};
  std::array<std::unique_ptr<llvm::MCInstPrinter>, 2> printers_;
  std::unique_ptr<llvm::MCStreamer> streamer_;
};

}  // namespace

OutputFile::OutputFile(const McTarget& target, bool is_text, const Options& options)
    : target_(target),
      options_(target.options),
      context_(std::make_unique<llvm::MCContext>(
          target.triple, is_text ? target.text_info.get() : target.asm_info.get(),
          target.registers.get(), target.subtarget.get(), nullptr, &options_)),
      file_info_(target.llvm_target.createMCObjectFileInfo(*context_, /*PIC=*/true)) {
  using enum llvm::DebugCompressionType;
  options_.CompressDebugSections =
      std::array{None, Zlib, Zstd}[static_cast<size_t>(options.debug_compression)];
  options_.X86RelaxRelocations = !options.plain_got_relocations;
  context_->setObjectFileInfo(file_info_.get());
}

OutputFile::~OutputFile() = default;

std::unique_ptr<OutputFile> OutputFile::MakeObject(const McTarget& target, const Options& options,
                                                   AsmObserver* observer) {
  return std::make_unique<ObjectFile>(target, options, observer);
}

std::unique_ptr<OutputFile> OutputFile::MakeAssembly(const McTarget& target, Syntax code_syntax) {
  return std::make_unique<AssemblyFile>(target, code_syntax);
}

}  // namespace dagd
