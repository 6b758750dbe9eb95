#include "targets/registry.h"

#include <algorithm>
#include <string_view>

#include "dagcore/support/error.h"
#include "llvm/TargetParser/Triple.h"
#include "targets/nvptx/nvptx_target.h"
#include "targets/x86/x86_target.h"

namespace dagd {
namespace {

struct Registration {
  std::string_view march;
  llvm::Triple::ArchType arch;
  llvm::Triple::OSType os;  // A triple may also name none.
  std::string_view default_triple;
  std::unique_ptr<Target> (*make)(const Options&);
};

// The first is the default.
constexpr Registration kTargets[] = {
    {"x86-64", llvm::Triple::x86_64, llvm::Triple::Linux, "x86_64-unknown-linux-gnu",
     MakeX86Target},
    {"nvptx64", llvm::Triple::nvptx64, llvm::Triple::CUDA, "nvptx64-nvidia-cuda", MakeNvptxTarget},
};

bool Serves(const Registration& target, const llvm::Triple& triple) {
  return triple.getArch() == target.arch && triple.isOSBinFormatELF() && !triple.isX32() &&
         (triple.getOS() == target.os || triple.getOS() == llvm::Triple::UnknownOS);
}

}  // namespace

std::unique_ptr<Target> MakeTarget(Options& options, const std::string& module_triple) {
  const std::string& stated = options.triple.empty() ? module_triple : options.triple;
  llvm::Triple triple(
      llvm::Triple::normalize(stated.empty() ? kTargets[0].default_triple : stated));
  if (!options.arch.empty()) {
    const auto* named = std::ranges::find(kTargets, options.arch, &Registration::march);
    if (named == std::end(kTargets)) Unsupported("architecture " + options.arch);
    if (triple.getArch() != named->arch) triple = llvm::Triple(std::string(named->default_triple));
  }
  const auto* target =
      std::ranges::find_if(kTargets, [&](const auto& entry) { return Serves(entry, triple); });
  if (target == std::end(kTargets)) Unsupported("target " + stated);
  options.triple = triple.str();
  return target->make(options);
}

}  // namespace dagd
