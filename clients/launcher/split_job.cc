#include "clients/launcher/split_job.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "clients/launcher/ir_flags.h"

namespace dagd {
namespace {

using Text = absl::string_view;
using v1::Options;

struct BackEndFlag {
  Text spelling;  // With its value, where that is the next argument.
  void (*apply)(Options& options);
};

template <auto kSetter, auto kValue>
void Set(Options& options) {
  (options.*kSetter)(kValue);
}

constexpr auto kBackEndFlags = std::to_array<BackEndFlag>({
    {"-emit-obj", Set<&Options::set_file_type, Options::OBJECT>},
    {"-S", Set<&Options::set_file_type, Options::ASSEMBLY>},
    {"-O0", Set<&Options::set_opt_level, 0>},
    {"-O", Set<&Options::set_opt_level, 1>},
    {"-O1", Set<&Options::set_opt_level, 1>},
    {"-Og", Set<&Options::set_opt_level, 1>},
    {"-O2", Set<&Options::set_opt_level, 2>},
    {"-Os", Set<&Options::set_opt_level, 2>},
    {"-Oz", Set<&Options::set_opt_level, 2>},
    {"-O3", Set<&Options::set_opt_level, 3>},
    {"-Ofast", Set<&Options::set_opt_level, 3>},
    {"-mrelocation-model static", Set<&Options::set_relocation_model, Options::STATIC>},
    {"-mrelocation-model pic", Set<&Options::set_relocation_model, Options::PIC>},
    {"-ffunction-sections", Set<&Options::set_function_sections, true>},
    {"-fdata-sections", Set<&Options::set_data_sections, true>},
    {"-fno-unique-section-names", Set<&Options::set_plain_section_names, true>},
    {"-fno-zero-initialized-in-bss", Set<&Options::set_zeros_in_data, true>},
    {"-fno-use-init-array", Set<&Options::set_ctors_sections, true>},
    {"-mrelax-relocations=no", Set<&Options::set_plain_got_relocations, true>},
    {"-mrelax-relocations=yes", Set<&Options::set_plain_got_relocations, false>},
    {"-faddrsig", Set<&Options::set_address_significance, true>},
    {"--compress-debug-sections=none", Set<&Options::set_debug_compression, Options::NONE>},
    {"--compress-debug-sections=zlib", Set<&Options::set_debug_compression, Options::ZLIB>},
    {"--compress-debug-sections=zstd", Set<&Options::set_debug_compression, Options::ZSTD>},
    {"-mllvm -x86-asm-syntax=att", Set<&Options::set_asm_syntax, Options::ATT>},
    {"-mllvm -x86-asm-syntax=intel", Set<&Options::set_asm_syntax, Options::INTEL>},
    {"-mllvm --x86-asm-syntax=att", Set<&Options::set_asm_syntax, Options::ATT>},
    {"-mllvm --x86-asm-syntax=intel", Set<&Options::set_asm_syntax, Options::INTEL>},
    // Older drivers always pass this, and dagd refuses scalable vectors.
    {"-mllvm -treat-scalable-fixed-error-as-warning", [](Options& /*options*/) {}},
});

// For a refusal, where the driver's flag looks unlike the one that it passes on.
constexpr auto kDriverSpellings = std::to_array<std::pair<Text, Text>>({
    {"-split-dwarf-", "-gsplit-dwarf"},
    {"-debug-info-macro", "-fdebug-macro"},
    {"-debugger-tuning=sce", "-gsce"},
    {"-mllvm -generate-type-units", "-fdebug-types-section"},
    {"-mllvm -generate-arange-section", "-gdwarf-aranges"},
    {"-mllvm -x86-align-branch", "-mbranches-within-32B-boundaries or -malign-branch"},
});

void Refuse(const std::string& flag, SplitJob& job) {
  const auto* known = std::ranges::find_if(
      kDriverSpellings, [&](const auto& entry) { return absl::StartsWith(flag, entry.first); });
  const std::string name = known == kDriverSpellings.end() ? flag : std::string(known->second);
  if (!std::ranges::contains(job.refused, name)) job.refused.push_back(name);
}

bool ApplyBackEndFlag(Text spelling, Options& options) {
  if (uint32_t bytes = 0;
      absl::ConsumePrefix(&spelling, "-falign-loops=") && absl::SimpleAtoi(spelling, &bytes)) {
    options.set_loop_alignment(bytes);
    return true;
  }
  const auto* flag = std::ranges::find(kBackEndFlags, spelling, &BackEndFlag::spelling);
  if (flag != kBackEndFlags.end()) flag->apply(options);
  return flag != kBackEndFlags.end();
}

bool TakesValue(Text flag) {
  return flag == "-o" || flag == "-mllvm" || flag == "-mrelocation-model" ||
         flag == "-target-cpu" || flag == "-stack-usage-file" || EndsInIrWithValue(flag);
}

void ReadFlagWithValue(const std::string& flag, const std::string& value, SplitJob& job) {
  if (flag == "-o" || flag == "-stack-usage-file") {
    (flag == "-o" ? job.output : job.stack_usage_file) = value;
    return;
  }
  job.front_end.insert(job.front_end.end(), {flag, value});
  // Features stay in each function's attributes, which -mattr would override.
  if (flag == "-target-cpu") {
    job.options.set_cpu(value);
  } else if (flag == "-mllvm" && IsOptimizerOption(value)) {
    return;
  } else if (!EndsInIrWithValue(flag) && !ApplyBackEndFlag(flag + " " + value, job.options)) {
    Refuse(flag + " " + value, job);
  }
}

// -Wframe-larger-than=8 and -Wno-error=frame-larger-than= name the same warning.
std::string WithoutValue(const std::string& warning_flag) {
  const size_t end = warning_flag.find("-than=");
  return end == std::string::npos ? warning_flag : warning_flag.substr(0, end) + "-than";
}

void ReadFlag(const std::string& flag, SplitJob& job) {
  if (flag != "-emit-obj" && flag != "-S") job.front_end.push_back(flag);
  if (flag == "-" || !flag.starts_with('-')) {
    job.source = flag;  // The last word; an earlier one is a refused flag's value.
  } else if (flag == "-w" || flag.starts_with("-W") || flag == "-massembler-fatal-warnings" ||
             flag == "-massembler-no-warn") {
    job.warning_flags.push_back(WithoutValue(flag));
  } else if (!ApplyBackEndFlag(flag, job.options) && !EndsInIr(flag)) {
    Refuse(flag, job);
  }
}

}  // namespace

std::optional<SplitJob> Split(const Arguments& job) {
  const auto has = [&](Text flag) { return std::ranges::contains(job, flag); };
  if (job.size() < 2 || job[1] != "-cc1" || !(has("-emit-obj") || has("-S"))) return std::nullopt;
  if (has("-emit-llvm") || has("-emit-llvm-bc")) return std::nullopt;  // Through -Xclang.

  SplitJob split{.front_end = {job[0], job[1], "-fno-temp-file"}};
  split.options.set_opt_level(0);
  split.options.set_relocation_model(Options::PIC);
  for (size_t at = 2; at < job.size(); ++at) {
    if (at + 1 < job.size() && TakesValue(job[at])) {
      ReadFlagWithValue(job[at], job[at + 1], split);
      ++at;
    } else {
      ReadFlag(job[at], split);
    }
  }
  // Clang's bitcode writer parses module asm, and only in AT&T syntax.
  const bool is_intel = split.options.asm_syntax() == Options::INTEL;
  split.front_end.emplace_back(is_intel ? "-emit-llvm" : "-emit-llvm-bc");
  return split;
}

Severity SeverityOf(const SplitJob& job, const std::string& kind) {
  const auto has = [&](Text flag) { return std::ranges::contains(job.warning_flags, flag); };
  if (kind == "inline-asm" && has("-massembler-no-warn")) return Severity::kIgnored;
  if (kind == "inline-asm" && has("-massembler-fatal-warnings")) return Severity::kError;
  bool is_enabled = true;
  bool all_are_errors = false;
  std::optional<bool> is_error;
  for (const std::string& flag : job.warning_flags) {
    if (flag == "-Werror" || flag == "-Wno-error") all_are_errors = flag == "-Werror";
    if (flag == "-W" + kind || flag == "-Werror=" + kind) is_enabled = true;
    if (flag == "-Wno-" + kind || flag == "-Wno-everything") is_enabled = false;
    if (flag == "-Werror=" + kind) is_error = true;
    if (flag == "-Wno-error=" + kind) is_error = false;
  }
  if (!is_enabled || has("-w")) return Severity::kIgnored;
  return is_error.value_or(all_are_errors) ? Severity::kError : Severity::kWarning;
}

}  // namespace dagd
