#include "targets/x86/subtarget.h"

#include <string>

#include "dagcore/support/error.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

namespace dagd::x86 {
namespace {

using llvm::StringRef;

// Each asks for code that is not generated. Where a value is given, that one asks for nothing.
constexpr auto kRefusedAttributes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"speculative_load_hardening", "-"},
    {"safestack", "-"},
    {"shadowcallstack", "-"},
    {"split-stack", "-"},
    {"fn_ret_thunk_extern", "-"},
    {"no_caller_saved_registers", "-"},
    {"no_callee_saved_registers", "-"},
    {"zero-call-used-regs", "skip"},
    {"patchable-function", "-"},
    {"patchable-function-entry", "0"},
    {"patchable-function-prefix", "0"},
    {"fentry-call", "false"},
    {"function-instrument", "xray-never"},
    {"xray-instruction-threshold", "-"},
    {"module:stack-protector-guard", "tls"},
    {"module:stack-protector-guard-reg", "fs"},
    {"module:stack-protector-guard-offset", "40"},
    {"module:stack-protector-guard-symbol", ""},
    {"module:override-stack-alignment", "16"},
    {"module:kcfi", "0"},
});

constexpr auto kRefusedFeatures = std::to_array<std::string_view>(
    {"retpoline", "retpoline-indirect-calls", "retpoline-indirect-branches",
     "retpoline-external-thunk", "lvi-cfi", "lvi-load-hardening", "seses", "harden-sls-ret",
     "harden-sls-ijmp"});

}  // namespace

X86Subtarget::X86Subtarget(const Options& options, std::string_view attributes) {
  ReadFeatures(options, options.override_cpu ? std::string_view() : attributes);
  ReadAttributes(options, attributes);
  DeclareLegality(*this);
}

// As with llc, a function's CPU wins over -mcpu, and -mattr over its features.
void X86Subtarget::ReadFeatures(const Options& options, std::string_view attributes) {
  StringRef cpu = FindAttribute(attributes, "target-cpu").value_or(options.cpu);
  if (cpu == "native") cpu = llvm::sys::getHostCPUName();
  if (cpu.empty() || cpu == "generic") cpu = "x86-64";
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    Fail(ErrorKind::kInvalid, "unknown x86-64 CPU '" + cpu.str() + "'");
  }
  auto set = [&](StringRef feature, bool enabled) {
    enabled_[feature] = enabled;
    llvm::X86::updateImpliedFeatures(feature, enabled, enabled_);
  };
  llvm::SmallVector<StringRef> implied = {"sse2", "x87"};
  llvm::X86::getFeaturesForCPU(cpu, implied);
  for (const StringRef feature : implied) set(feature, true);
  for (const StringRef list : {StringRef(FindAttribute(attributes, "target-features").value_or("")),
                               StringRef(options.features)}) {
    for (StringRef feature : llvm::split(list, ',')) {
      const bool enabled = !feature.consume_front("-");
      feature.consume_front("+");
      if (!feature.empty()) set(feature, enabled);
    }
  }
  if (HasFeature("soft-float") || FindAttribute(attributes, "use-soft-float") == "true") {
    set("sse", false);
    set("x87", false);
  }
  for (const std::string_view feature : kRefusedFeatures) {
    if (HasFeature(feature)) Unsupported("target feature " + std::string(feature));
  }

  has = {.sse2 = HasFeature("sse2"),
         .sse3 = HasFeature("sse3"),
         .ssse3 = HasFeature("ssse3"),
         .sse41 = HasFeature("sse4.1"),
         .sse42 = HasFeature("sse4.2"),
         .avx = HasFeature("avx"),
         .avx2 = HasFeature("avx2"),
         .fma = HasFeature("fma"),
         .f16c = HasFeature("f16c"),
         .avx512 = HasFeature("avx512f"),
         .avx512vl = HasFeature("avx512vl"),
         .avx512bw = HasFeature("avx512bw"),
         .avx512dq = HasFeature("avx512dq"),
         .avx512cd = HasFeature("avx512cd"),
         .avx512vbmi2 = HasFeature("avx512vbmi2"),
         .popcnt = HasFeature("popcnt"),
         .lzcnt = HasFeature("lzcnt"),
         .bmi = HasFeature("bmi"),
         .bmi2 = HasFeature("bmi2"),
         .movbe = HasFeature("movbe")};
}

void X86Subtarget::ReadAttributes(const Options& options, std::string_view attributes) {
  auto find = [&](std::string_view key) { return FindAttribute(attributes, key); };
  auto is_set = [&](std::string_view key) { return find(key).value_or("0") != "0"; };
  for (const auto& [key, harmless] : kRefusedAttributes) {
    if (find(key).value_or(harmless) != harmless) Unsupported("attribute " + std::string(key));
  }

  is_pic = options.relocation_model == RelocationModel::kPic;
  is_shared_library = is_pic && !is_set("module:PIE Level");
  const std::string_view frame_pointer = find("frame-pointer").value_or("none");
  keeps_frame_pointer_with_calls = frame_pointer != "none";
  always_keeps_frame_pointer =
      keeps_frame_pointer_with_calls && !frame_pointer.starts_with("non-leaf");
  has_red_zone = !is_set("noredzone");
  realigns_stack = is_set("stackrealign") || is_set("alignstack");
  if (const auto probe = find("probe-stack")) {
    if (*probe != "inline-asm") Unsupported("stack probes through " + std::string(*probe));
    probes_stack = true;
    StringRef(find("stack-probe-size").value_or("")).getAsInteger(10, probe_size);
    probe_size = std::max(probe_size & ~15U, 16U);
  }
  marks_branch_targets = is_set("module:cf-protection-branch");
  is_naked = is_set("naked");
  prefix = llvm::fromHex(find("dagd:prefix").value_or(""));
  loop_align_log2 = llvm::Log2_32(options.loop_alignment);
  has_unwind_info = !is_set("nounwind") || is_set("uwtable");
  calls_returns_twice = is_set("dagd:calls-returns-twice");
  calls_runtime_through_got = is_set("module:RtLibUseGOT");
  avoids_implicit_vectors = is_set("noimplicitfloat");
  optimize_for_size = is_set("optsize") || is_set("minsize");
}

}  // namespace dagd::x86
