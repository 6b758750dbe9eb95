// The CPU features and the code options of one function, and what they make legal.
#pragma once

#include <string>
#include <string_view>

#include "dagcore/legalize/subtarget.h"
#include "dagcore/support/options.h"
#include "llvm/ADT/StringMap.h"

namespace dagd::x86 {

// The features that rules ask about most. Others are looked up by name.
struct Features {
  bool sse2 = false;
  bool sse3 = false;
  bool ssse3 = false;
  bool sse41 = false;
  bool sse42 = false;
  bool avx = false;
  bool avx2 = false;
  bool fma = false;
  bool f16c = false;
  bool avx512 = false;
  bool avx512vl = false;
  bool avx512bw = false;
  bool avx512dq = false;
  bool avx512cd = false;
  bool avx512vbmi2 = false;
  bool popcnt = false;
  bool lzcnt = false;
  bool bmi = false;
  bool bmi2 = false;
  bool movbe = false;

  bool EvexFor(Type vector) const { return avx512 && (vector.bits() == 512 || avx512vl); }
  // Whether a mask register can choose among the vector's lanes.
  bool MasksLanesOf(Type vector) const {
    return EvexFor(vector) && (vector.lane_bits() >= 32 || avx512bw);
  }
};

class X86Subtarget final : public Subtarget {
 public:
  // Refuses attributes that it cannot honour.
  X86Subtarget(const Options& options, std::string_view attributes);

  NodeId Lower(DagBuilder& builder, const NodeSpec& spec) const override;

  bool HasFeature(std::string_view name) const { return enabled_.lookup(name); }

  Features has;
  bool is_pic = false;
  bool is_shared_library = false;  // Position independent, and not an executable.
  bool always_keeps_frame_pointer = false;
  bool keeps_frame_pointer_with_calls = false;
  bool has_red_zone = true;
  bool realigns_stack = false;
  bool probes_stack = false;
  uint32_t probe_size = 4096;
  bool marks_branch_targets = false;  // CET.
  bool is_naked = false;
  std::string prefix;  // Data before the entry.
  uint32_t loop_align_log2 = 0;
  bool has_unwind_info = true;
  bool calls_returns_twice = false;
  bool calls_runtime_through_got = false;
  bool avoids_implicit_vectors = false;

 private:
  void ReadFeatures(const Options& options, std::string_view attributes);
  void ReadAttributes(const Options& options, std::string_view attributes);

  llvm::StringMap<bool> enabled_;
};

// Fills in the subtarget's legality from its features.
void DeclareLegality(X86Subtarget& subtarget);

}  // namespace dagd::x86
