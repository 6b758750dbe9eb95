// The compiler in one process, without server or caches: for file tests, debuggers and profilers.
#include <algorithm>
#include <string>
#include <vector>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"
#include "targets/compiler.h"

namespace dagd {
namespace {

namespace cl = llvm::cl;

enum ExitStatus : uint8_t { kDone, kBadInput, kBadUsage, kFault };

struct Flags {
  cl::opt<std::string> input{cl::Positional, cl::desc("FILE"), cl::init("-")};
  cl::opt<std::string> output{"o", cl::desc("Output file"), cl::init("-")};
  cl::opt<int> opt_level{"O", cl::Prefix, cl::init(2)};
  cl::opt<std::string> triple{"mtriple"};
  cl::opt<std::string> arch{"march"};
  cl::opt<std::string> cpu{"mcpu"};
  cl::list<std::string> features{"mattr"};
  cl::opt<FileType> file_type{"filetype", cl::values(clEnumValN(FileType::kAssembly, "asm", ""),
                                                     clEnumValN(FileType::kObject, "obj", ""))};
  cl::opt<RelocationModel> relocation_model{
      "relocation-model", cl::values(clEnumValN(RelocationModel::kStatic, "static", ""),
                                     clEnumValN(RelocationModel::kPic, "pic", ""))};
  // LLVM's MC layer owns the name x86-asm-syntax.
  cl::opt<AsmSyntax> asm_syntax{"syntax", cl::desc("Also spelled -x86-asm-syntax"),
                                cl::values(clEnumValN(AsmSyntax::kAtt, "att", ""),
                                           clEnumValN(AsmSyntax::kIntel, "intel", ""))};
  cl::opt<bool> function_sections{"function-sections"};
  cl::opt<bool> data_sections{"data-sections"};
  cl::opt<bool> strip_debug{"strip-debug"};
  cl::opt<bool> verify{"verify", cl::desc("Check the DAG after each stage")};
  cl::opt<std::string> stage{"stage",
                             cl::desc("Print the DAG after this stage, from build to clean-up")};
  cl::opt<std::string> function{"function", cl::desc("Only this function")};
  cl::opt<bool> known_bits{"known-bits", cl::desc("Print the known bits of each integer value")};
  cl::opt<bool> explain{"explain", cl::desc("With --known-bits: say why")};
  cl::opt<bool> keys{"keys", cl::desc("Only build, and print each function's cache key")};
  cl::opt<bool> time{"time", cl::desc("Print each stage's best time, in ms")};
  cl::opt<unsigned> repeat{"repeat", cl::desc("Do it all this many times"), cl::init(1)};

  Options ToOptions() const {
    return {.triple = triple,
            .arch = arch,
            .cpu = cpu,
            .features = llvm::join(features, ","),
            .opt_level = opt_level,
            .relocation_model = relocation_model,
            .file_type = file_type,
            .asm_syntax = asm_syntax,
            .function_sections = function_sections,
            .data_sections = data_sections,
            .strip_debug = strip_debug,
            .verify = verify};
  }
};

std::string Describe(ModuleCompiler& compiler, uint32_t index, const Flags& flags) {
  const std::string& name = compiler.function_names()[index];
  if (flags.keys) {
    return llvm::toHex(compiler.KeyOf(compiler.Build(index, /*with_names=*/false).dag)) + " " +
           name + "\n";
  }
  const auto* named = std::ranges::find(kStageNames, flags.stage.getValue());
  const auto stage =
      flags.stage.empty() ? Stage::kBuild : static_cast<Stage>(named - kStageNames.begin());
  const BuiltFunction built = compiler.Build(index, /*with_names=*/true);
  std::string text = "function " + name + "\n";
  if (!flags.known_bits) return text + compiler.View(index, built, stage).text;
  for (const KnownBitsFact& fact :
       compiler.QueryKnownBits(index, built, stage, {.explain = flags.explain})) {
    text += fact.name + " " + fact.type + " " + fact.bits + "\n";
    for (const std::string& reason : fact.reasons) text += "  " + reason + "\n";
  }
  return text;
}

std::string Process(ModuleCompiler& compiler, const Flags& flags) {
  const auto names = compiler.function_names();
  std::vector<uint32_t> wanted;
  for (uint32_t index = 0; index < names.size(); ++index) {
    if (flags.function.empty() || flags.function == names[index]) wanted.push_back(index);
  }
  if (wanted.empty() && !flags.function.empty())
    Fail(ErrorKind::kNotFound, "no function " + flags.function);
  if (flags.keys || flags.known_bits || !flags.stage.empty()) {
    std::string text;
    for (const uint32_t index : wanted) text += Describe(compiler, index, flags);
    return text;
  }
  std::vector<std::string> side_tables(names.size());
  std::vector<std::string> artifacts(names.size());
  std::vector<CompiledFunction> functions;
  for (const uint32_t index : wanted) {
    BuiltFunction built = compiler.Build(index, /*with_names=*/false);
    side_tables[index] = std::move(built.side_table);
    artifacts[index] = compiler.Compile(index, built.dag);
    functions.push_back({index, side_tables[index], artifacts[index]});
  }
  return compiler.Assemble(functions, flags.function.empty());
}

void PrintTimes(const StageTimes& times) {
  const auto print = [](std::string_view name, std::chrono::duration<double, std::milli> time) {
    llvm::errs() << llvm::left_justify(name, 14) << llvm::format("%9.2f\n", time.count());
  };
  std::chrono::nanoseconds total{};
  for (size_t i = 0; i < times.size(); ++i) {
    if (times[i].count() != 0) print(kStageNames[i], times[i]);
    total += times[i];
  }
  print("total", total);
}

void Run(const Flags& flags) {
  const auto input = llvm::MemoryBuffer::getFileOrSTDIN(flags.input);
  if (!input) Fail(ErrorKind::kNotFound, input.getError().message());
  std::string output;
  StageTimes best;
  best.fill(std::chrono::nanoseconds::max());
  for (unsigned round = 0; round < std::max(flags.repeat.getValue(), 1U); ++round) {
    ModuleCompiler compiler((*input)->getBuffer(), flags.ToOptions());
    output = Process(compiler, flags);
    for (size_t i = 0; i < best.size(); ++i) best[i] = std::min(best[i], compiler.stage_times()[i]);
  }
  if (flags.time) PrintTimes(best);
  // In place, since renaming a new file over a link or a device would destroy that.
  std::error_code error;
  llvm::raw_fd_ostream stream(flags.output, error);
  if (!error) {
    (stream << output).flush();
    error = stream.error();
    stream.clear_error();
  }
  if (error) Fail(ErrorKind::kInvalid, "cannot write " + flags.output + ": " + error.message());
}

int Main(std::vector<std::string> words) {
  Flags flags;
  std::vector<const char*> arguments;
  for (std::string& word : words) {
    constexpr std::string_view kTaken = "x86-asm-";
    if (word.starts_with('-') && word.find(kTaken) <= 2)
      word.erase(word.find(kTaken), kTaken.size());
    arguments.push_back(word.c_str());
  }
  if (!cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), "",
                                   &llvm::errs())) {
    return kBadUsage;
  }
  try {
    Run(flags);
    return kDone;
  } catch (const CompileError& error) {
    llvm::errs() << flags.input;
    if (error.line != 0) llvm::errs() << ':' << error.line << ':' << error.column;
    llvm::errs() << ": error: ";
    if (!error.function.empty()) llvm::errs() << "in function " << error.function << ": ";
    llvm::errs() << error.what() << '\n';
    return error.kind == ErrorKind::kInternal ? kFault : kBadInput;
  }
}

}  // namespace
}  // namespace dagd

int main(int argc, char** argv) {
  const llvm::InitLLVM stack_traces(argc, argv);
  return dagd::Main({argv, argv + argc});
}
