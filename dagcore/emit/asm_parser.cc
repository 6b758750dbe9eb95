#include "dagcore/emit/asm_parser.h"

#include <array>
#include <memory>

#include "llvm/MC/MCParser/AsmLexer.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCAsmParserExtension.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace dagd {
namespace {

using llvm::AsmToken;
using llvm::StringRef;

// These read files, write to the process's output, end the file, or expand without a bound.
constexpr std::array<std::string_view, 19> kRefusedDirectives = {
    ".incbin", ".include", ".print", ".end",   ".dcb", ".dcb.b", ".dcb.d",
    ".dcb.l",  ".dcb.s",   ".dcb.w", ".dcb.x", ".ds",  ".ds.b",  ".ds.d",
    ".ds.l",   ".ds.p",    ".ds.s",  ".ds.w",  ".ds.x"};

// MC keeps about this much for each expansion, beside its text.
constexpr uint64_t kExpansionOverhead = 256;

// No source can spell these, so only the guard reaches the directives that they stand for.
constexpr std::string_view kRealRepeat = ".\"rept";
constexpr std::string_view kRealEndRepeat = ".\"endr";
constexpr std::string_view kRealEndMacro = ".\"endmacro";
constexpr std::string_view kRealExitMacro = ".\"exitm";

llvm::SourceMgr& SourcesWithoutFiles(llvm::MCContext& context) {
  context.initInlineSourceManager();
  llvm::SourceMgr& sources = *context.getInlineSourceManager();
  sources.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>());
  return sources;
}

// The size of the text up to the .endr that closes it. A zero follows `buffer`.
uint64_t RepeatedBodySize(const llvm::MCAsmInfo& asm_info, StringRef buffer) {
  llvm::AsmLexer lexer(asm_info);
  lexer.setBuffer(buffer);
  int depth = 1;
  bool starts_statement = true;
  while (lexer.Lex().isNot(AsmToken::Eof)) {
    const StringRef word = lexer.getTok().getString();
    if (starts_statement) {
      if (llvm::is_contained({".rep", ".rept", ".irp", ".irpc"}, word)) ++depth;
      if (word == ".endr" && --depth == 0) return word.data() - buffer.data();
    }
    starts_statement = lexer.is(AsmToken::EndOfStatement);
  }
  return buffer.size();
}

}  // namespace

// Stands in front of the directives that expand text or end an expansion. It charges the budget,
// and then hands the parser the real directive.
class AsmParser::Guard : public llvm::MCAsmParserExtension {
 public:
  Guard(AsmParser& owner, llvm::MCAsmParser& parser) : owner_(owner) {
    Initialize(parser);
    parser.addAliasForDirective(kRealRepeat, ".rept");
    parser.addAliasForDirective(kRealEndRepeat, ".endr");
    parser.addAliasForDirective(kRealEndMacro, ".endmacro");
    parser.addAliasForDirective(kRealExitMacro, ".exitm");
    for (const std::string_view name : kRefusedDirectives) Replace<&Guard::Refuse>(name);
    Replace<&Guard::Repeat>(".rept");
    Replace<&Guard::Repeat>(".rep");
    Replace<&Guard::EndExpansion<kRealEndRepeat>>(".endr");
    Replace<&Guard::EndExpansion<kRealEndMacro>>(".endmacro");
    Replace<&Guard::EndExpansion<kRealEndMacro>>(".endm");
    Replace<&Guard::EndExpansion<kRealExitMacro>>(".exitm");
  }

 private:
  // Handlers match one spelling, and the built-in directives any case: the others become unknown.
  template <bool (Guard::*kHandler)(StringRef, llvm::SMLoc)>
  void Replace(StringRef name) {
    getParser().addAliasForDirective(name, ".\"unknown");
    getParser().addDirectiveHandler(name, {this, HandleDirective<Guard, kHandler>});
    getParser().addDirectiveHandler(name.upper(), {this, HandleDirective<Guard, kHandler>});
  }

  bool Refuse(StringRef name, llvm::SMLoc at) {
    return Error(at, "the directive " + name.lower() + " is not allowed");
  }

  bool Repeat(StringRef /*name*/, llvm::SMLoc at) {
    int64_t count = 0;
    if (getParser().parseAbsoluteExpression(count)) return true;
    if (count < 0) return Error(at, "the count is negative");
    owner_.ChargeNewBuffers();
    const char* body = getTok().getLoc().getPointer();
    const StringRef buffer(body, *owner_.buffer_ends_.lower_bound(body) - body);
    owner_.Charge(count, 1);  // An empty body takes time too.
    owner_.RequireRoom(count, RepeatedBodySize(*getContext().getAsmInfo(), buffer) + 1);
    getLexer().UnLex(AsmToken(AsmToken::Integer, StringRef(at.getPointer(), 0), count));
    getLexer().UnLex(AsmToken(AsmToken::Identifier, kRealRepeat));
    return false;
  }

  template <const std::string_view& kReal>
  bool EndExpansion(StringRef name, llvm::SMLoc at) {
    if (owner_.sources_.getNumBuffers() == owner_.functions_.rbegin()->first) {
      return Error(at, "unexpected " + name);
    }
    owner_.ChargeNewBuffers();
    getLexer().UnLex(AsmToken(AsmToken::Identifier, kReal));
    return false;
  }

  AsmParser& owner_;
};

AsmParser::AsmParser(const McTarget& target, llvm::MCContext& context)
    : target_(target), context_(context), sources_(SourcesWithoutFiles(context)) {
  // MC reports faults of a repetition at its directive, and crashes on a place in no buffer.
  sources_.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(kRealRepeat), llvm::SMLoc());
  context.setDiagnosticHandler(
      [this](const llvm::SMDiagnostic& diagnostic, auto&&...) { Record(diagnostic); });
}

void AsmParser::Parse(std::string_view text, Syntax syntax, std::string_view function,
                      llvm::MCStreamer& out) {
  const unsigned buffer = sources_.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(std::string(text) + "\n"), llvm::SMLoc());
  functions_[buffer] = function;
  charged_buffers_ = buffer;
  buffer_ends_.insert(sources_.getMemoryBuffer(buffer)->getBufferEnd());

  const std::unique_ptr<llvm::MCAsmParser> parser(
      llvm::createMCAsmParser(sources_, context_, out, *target_.asm_info, buffer));
  const std::unique_ptr<llvm::MCTargetAsmParser> target_parser(
      target_.llvm_target.createMCAsmParser(*target_.subtarget, *parser, *target_.instructions,
                                            target_.options));
  parser->setTargetParser(*target_parser);
  parser->setAssemblerDialect(static_cast<unsigned>(syntax));
  parser->getLexer().setLexMasmIntegers(syntax == Syntax::kSecond);
  const Guard guard(*this, *parser);
  CallThroughLlvm([&] { parser->Run(/*NoInitialTextSection=*/true, /*NoFinalize=*/true); });
  ChargeNewBuffers();
}

void AsmParser::RequireRoom(uint64_t count, uint64_t size) const {
  if (count > budget_ / size) {
    throw ErrorIn(sources_.getNumBuffers(), ErrorKind::kLimit,
                  "macros, repetitions and fills expand to more than 32 MiB");
  }
}

void AsmParser::Charge(uint64_t count, uint64_t size) {
  RequireRoom(count, size);
  budget_ -= count * size;
}

void AsmParser::ChargeNewBuffers() {
  ThrowFirstError();
  while (charged_buffers_ < sources_.getNumBuffers()) {
    const llvm::MemoryBuffer& buffer = *sources_.getMemoryBuffer(++charged_buffers_);
    Charge(1, buffer.getBufferSize() + kExpansionOverhead);
    buffer_ends_.insert(buffer.getBufferEnd());
  }
}

void AsmParser::ThrowFirstError() const {
  if (error_) throw CompileError(*error_);
}

void AsmParser::Record(const llvm::SMDiagnostic& diagnostic) {
  constexpr size_t kMaxWarnings = 1000;
  const bool is_warning =
      diagnostic.getKind() == llvm::SourceMgr::DK_Warning && warnings_.size() < kMaxWarnings;
  if (error_ || !(is_warning || diagnostic.getKind() == llvm::SourceMgr::DK_Error)) return;
  std::string message = diagnostic.getMessage().str();
  const llvm::SMLoc at = diagnostic.getLoc();
  const bool is_at_guard = at.getPointer() == kRealRepeat.data();
  const StringRef line = is_at_guard ? "" : diagnostic.getLineContents().trim();
  constexpr size_t kMaxQuoted = 120;
  if (!line.empty()) message += " in '" + line.take_front(kMaxQuoted).str() + "'";
  unsigned buffer = at.isValid() ? sources_.FindBufferContainingLoc(at) : 0;
  if (is_at_guard) buffer = sources_.getNumBuffers();
  const CompileError fault = ErrorIn(buffer, ErrorKind::kInvalid, message);
  if (is_warning) {
    warnings_.push_back({"inline-asm", fault.function, fault.what()});
  } else {
    error_ = fault;
  }
}

CompileError AsmParser::ErrorIn(unsigned buffer, ErrorKind kind, const std::string& message) const {
  auto source = functions_.upper_bound(buffer);
  if (source == functions_.begin()) return {kind, message};
  const std::string& function = (--source)->second;
  CompileError error(kind, (function.empty() ? "module asm: " : "inline asm: ") + message);
  error.function = function;
  return error;
}

}  // namespace dagd
