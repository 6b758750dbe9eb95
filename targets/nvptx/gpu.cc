#include "targets/nvptx/gpu.h"

#include <algorithm>

#include "dagcore/support/error.h"
#include "llvm/ADT/StringExtras.h"

namespace dagd::nvptx {
namespace {

constexpr std::string_view kDefaultCpu = "sm_75";
constexpr uint16_t kDefaultPtx = 80;

// With the first PTX version that knows each.
constexpr Gpu kGpus[] = {
    {75, 0, 63},    {80, 0, 70},    {86, 0, 71},  {87, 0, 74},    {88, 0, 90},    {89, 0, 78},
    {90, 0, 78},    {90, 'a', 80},  {100, 0, 86}, {100, 'a', 86}, {100, 'f', 88}, {101, 0, 86},
    {101, 'a', 86}, {101, 'f', 88}, {103, 0, 88}, {103, 'a', 88}, {103, 'f', 88}, {110, 0, 90},
    {110, 'a', 90}, {110, 'f', 90}, {120, 0, 87}, {120, 'a', 87}, {120, 'f', 88}, {121, 0, 88},
    {121, 'a', 88}, {121, 'f', 88},
};

}  // namespace

Gpu Gpu::From(std::string_view cpu, std::string_view features) {
  if (cpu.empty()) cpu = kDefaultCpu;
  const Gpu* known = std::ranges::find(kGpus, cpu, &Gpu::Name);
  if (known == std::end(kGpus)) {
    Unsupported("the GPU " + std::string(cpu) + " (sm_75 to sm_121 are known)");
  }
  uint16_t ptx = 0;
  bool relaxes_rmw = false;
  for (const llvm::StringRef word : llvm::split(features, ',')) {
    llvm::StringRef feature = word;
    uint16_t version = 0;
    if (feature.consume_front("+ptx") && !feature.getAsInteger(10, version)) {
      ptx = version;
    } else if (feature == "+relaxed-rmw") {
      relaxes_rmw = true;
    } else if (!word.empty() && !word.starts_with("+sm_")) {
      Unsupported("the NVPTX feature " + word.str());
    }
  }
  return {known->sm, known->variant, std::max(known->ptx, ptx == 0 ? kDefaultPtx : ptx),
          relaxes_rmw};
}

std::string Gpu::Name() const {
  return "sm_" + std::to_string(sm) + std::string(variant != 0 ? 1 : 0, static_cast<char>(variant));
}

void Gpu::Require(uint32_t least_sm, uint32_t least_ptx, std::string_view construct) const {
  if (sm < least_sm) {
    Unsupported(std::string(construct) + " before sm_" + std::to_string(least_sm));
  }
  if (ptx < least_ptx) {
    Unsupported(std::string(construct) + " without +ptx" + std::to_string(least_ptx));
  }
}

}  // namespace dagd::nvptx
