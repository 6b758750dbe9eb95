#include "tests/nvptx/tools.h"

#include <elf.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "targets/compiler.h"

namespace dagd::ptx {
namespace {

std::string InToolkit(const std::string& path) {
  const char* root = std::getenv("CUDA_PATH");
  return (root != nullptr ? root : "/usr/local/cuda") + path;
}

std::string PtxasPath() {
  std::string path = InToolkit("/bin/ptxas");
  if (std::filesystem::exists(path)) return path;
  const auto found = llvm::sys::findProgramByName("ptxas");
  return found ? *found : "";
}

struct Outcome {
  std::string output;
  std::string log;
};

// Runs `command INPUT -o OUTPUT` on scratch files.
Outcome Run(std::vector<std::string> command, const std::string& input) {
  llvm::SmallString<64> scratch;
  if (llvm::sys::fs::createUniqueDirectory("dagd-ptx", scratch)) {
    throw std::runtime_error("cannot make a scratch directory");
  }
  const std::string directory(scratch);
  const std::string log = directory + "/log";
  std::ofstream(directory + "/in") << input;
  command.insert(command.end(), {directory + "/in", "-o", directory + "/out"});
  const auto program = llvm::sys::findProgramByName(command[0]);
  const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  const int status =
      program ? llvm::sys::ExecuteAndWait(*program, arguments, {}, {{"", log, log}}) : -1;
  const Outcome outcome{status == 0 ? ReadFile(directory + "/out") : "",
                        program ? ReadFile(log) : "it is not installed"};
  std::filesystem::remove_all(directory);
  if (status != 0) throw std::runtime_error(command[0] + " failed: " + outcome.log.substr(0, 4000));
  return outcome;
}

template <typename T>
T ReadAt(const std::string& bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, bytes.substr(offset, sizeof value).data(), sizeof value);
  return value;
}

}  // namespace

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

std::string KernelIr(const std::string& module) {
  return ReadFile(kKernelDirectory + "/" + module + ".ll");
}

std::string WithShortPointers(const std::string& ir) {
  constexpr std::string_view kLayout = "target datalayout = \"e";
  const std::string changed =
      std::string(ir).insert(ir.find(kLayout) + kLayout.size(), "-p3:32:32-p4:32:32");
  return Run({"opt-22", "-S", "-passes=infer-address-spaces,instcombine<no-verify-fixpoint>"},
             changed)
      .output;
}

Options GpuOptions(const std::string& cpu) {
  return {.triple = "nvptx64-nvidia-cuda",
          .cpu = cpu,
          .features = cpu.empty() ? "" : "+ptx88",
          .verify = true};
}

std::string CompileWithDagd(const std::string& ir, const Options& options) {
  ModuleCompiler compiler(ir, options);
  const size_t count = compiler.function_names().size();
  std::vector<BuiltFunction> built(count);
  std::vector<std::string> artifacts(count);
  std::vector<CompiledFunction> functions;
  for (uint32_t i = 0; i < count; ++i) {
    built[i] = compiler.Build(i, /*with_names=*/false);
    artifacts[i] = compiler.Compile(i, built[i].dag);
    functions.push_back({i, built[i].side_table, artifacts[i]});
  }
  return compiler.Assemble(functions, /*whole_module=*/true);
}

std::string CompileWithLlc(const std::string& ir, const Options& options) {
  return Run({"llc-22", "-O2", "-mtriple=" + options.triple, "-mcpu=" + options.cpu,
              "-mattr=" + options.features},
             ir)
      .output;
}

bool HasPtxas() { return !PtxasPath().empty(); }

bool HasToolkitHeaders() { return std::filesystem::exists(InToolkit("/include/cccl/cub")); }

std::string LibdevicePath() {
  const std::string path = InToolkit("/nvvm/libdevice/libdevice.10.bc");
  return std::filesystem::exists(path) ? path : "";
}

std::string ToolkitIr(const std::string& module) {
  return Run({"clang++-22", "-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_80",
              "--cuda-path=" + InToolkit(""), "-isystem", InToolkit("/include/cccl"), "-O2", "-w",
              "-S", "-emit-llvm"},
             ReadFile("tests/nvptx/toolkit/" + module + ".cu"))
      .output;
}

std::map<std::string, Resources> Assemble(const std::string& ptx, const std::string& cpu,
                                          bool relocatable) {
  std::vector<std::string> command = {PtxasPath(), "-v", "-arch=" + cpu};
  if (relocatable) command.emplace_back("-c");
  const auto [cubin, log] = Run(command, ptx);

  std::map<std::string, Resources> kernels;
  constexpr std::string_view kEntry = "entry function '";
  for (size_t at = 0; (at = log.find(kEntry, at)) != std::string::npos;) {
    at += kEntry.size();
    kernels[log.substr(at, log.find('\'', at) - at)].registers =
        std::stoul(log.substr(log.find("Used ", at) + 5, 4));
  }
  const auto header = ReadAt<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](uint32_t index) {
    return ReadAt<Elf64_Shdr>(cubin, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (uint32_t i = 0; i < header.e_shnum; ++i) {
    const std::string name = &cubin.at(section(header.e_shstrndx).sh_offset + section(i).sh_name);
    if (name.starts_with(".text.")) kernels[name.substr(6)].code_bytes = section(i).sh_size;
  }
  return kernels;
}

}  // namespace dagd::ptx
