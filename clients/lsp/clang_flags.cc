#include "clients/lsp/clang_flags.h"

#include <algorithm>
#include <string_view>

namespace dagd::lsp {
namespace {

using std::string_view;

// Each list holds words between spaces.

// Their value is joined to them, or is the next argument.
constexpr string_view kPreprocessorFlags =
    "-D -U -I -isystem -iquote -idirafter -isysroot -imacros --sysroot";

// They may be followed by "=VALUE".
constexpr string_view kPlainFlags =
    "-ansi -nostdinc -nostdinc++ -nostdlibinc -nobuiltininc -pthread -stdlib -trigraphs -undef "
    "--gcc-install-dir --gcc-toolchain --cuda-path -nocudainc -nocudalib -nogpuinc -nogpulib";

// What may follow -f or -fno-, before any "=VALUE".
constexpr string_view kCodeFlags =
    "PIC PIE pic pie access-control aligned-allocation aligned-new align-functions align-loops "
    "approx-func asm associative-math asynchronous-unwind-tables blocks bracket-depth builtin "
    "cf-protection char8_t common constexpr-depth constexpr-steps coroutines cuda-short-ptr "
    "cuda-flush-denormals-to-zero cx-limited-range cxx-exceptions data-sections declspec "
    "delete-null-pointer-checks denormal-fp-math direct-access-external-data "
    "dollars-in-identifiers elide-constructors exceptions excess-precision fast-math finite-loops "
    "finite-math-only fp-contract fp-exception-behavior fp-model freestanding function-sections "
    "gnu-keywords gnu89-inline gnuc-version gpu-approx-transcendentals gpu-rdc "
    "gpu-flush-denormals-to-zero honor-infinities honor-nans hosted inline inline-functions "
    "jump-tables lax-vector-conversions macro-prefix-map math-errno merge-all-constants "
    "ms-extensions omit-frame-pointer openmp openmp-simd operator-names optimize-sibling-calls "
    "pack-struct permissive plt reciprocal-math rounding-math rtti sanitize sanitize-recover "
    "sanitize-trap semantic-interposition short-enums short-wchar signed-char signed-zeros "
    "sized-deallocation slp-vectorize stack-clash-protection stack-protector stack-protector-all "
    "stack-protector-strong strict-aliasing strict-enums strict-flex-arrays strict-overflow "
    "template-depth threadsafe-statics tls-model trapping-math trapv tree-slp-vectorize "
    "tree-vectorize trivial-auto-var-init unroll-loops unsafe-math-optimizations unsigned-char "
    "unwind-tables use-cxa-atexit vectorize visibility visibility-inlines-hidden wrapv";

// The same for -m and -mno-.
constexpr string_view kX86Flags =
#define X86_FEATURE(id, name) name " "
#include "llvm/TargetParser/X86TargetParser.def"
    "32 64 x32 80387 arch asm cmodel fpmath general-regs-only omit-leaf-frame-pointer "
    "prefer-vector-width red-zone sse4 stackrealign tune";

// These do not affect a function's code, so nobody needs to hear that they are gone.
constexpr string_view kIdleFlags =
    "-- -c -S -v -w -pipe -M -MM -MD -MMD -MP -MG -shared -static -rdynamic -no-pie -pie "
    "-no-canonical-prefixes -fno-canonical-system-headers -Qunused-arguments -lineinfo "
    "-forward-unknown-to-host-compiler --expt-relaxed-constexpr --extended-lambda "
    "--expt-extended-lambda --cuda-device-only --cuda-host-only -fno-lto";
constexpr string_view kIdlePrefixes =
    "-W -g -L -pedantic -fdiagnostics- -fcolor- -fno-color- -fansi- -fmessage-length "
    "-ferror-limit -fmax-errors -fdebug- -ffile-prefix-map -frandom-seed -fuse-ld";
constexpr string_view kIdleWithValue = "-o -MF -MT -MQ -MJ -Xlinker";

// So that the report of what is left out keeps flag and value together.
constexpr string_view kOthersWithValue =
    "-B -Xclang -Xassembler -Xpreprocessor -Xptxas -Xcuda-ptxas -Xarch_host -Xarch_device -mllvm "
    "-wrapper --config -ccbin -include-pch -ivfsoverlay -resource-dir --options-file";

constexpr string_view kGpuFlags =
    "-arch --gpu-architecture -gencode --generate-code --cuda-gpu-arch --offload-arch";

template <typename Predicate>
string_view FindWord(string_view list, Predicate matches) {
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find(' ', start), list.size());
    if (const string_view word = list.substr(start, end - start); matches(word)) return word;
    start = end + 1;
  }
  return {};
}

bool IsIn(string_view list, string_view flag) {
  return !FindWord(list, [&](string_view word) { return word == flag; }).empty();
}

string_view PrefixIn(string_view list, string_view flag) {
  return FindWord(list, [&](string_view word) { return flag.starts_with(word); });
}

bool Consume(string_view& text, string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

string_view NameOf(string_view flag) { return flag.substr(0, flag.find('=')); }

bool IsSwitchIn(string_view list, string_view family, string_view flag) {
  if (!Consume(flag, family)) return false;
  Consume(flag, "no-");
  return IsIn(list, NameOf(flag));
}

// clang's driver hands many values to the compiler as arguments of their own, where "@FILE" would
// be read as more flags. So a switch may hold no '@'.
bool IsPlain(string_view flag) {
  return flag.find_first_of(string_view("@\0", 2)) == string_view::npos;
}

// For a path or a macro. Some flags, such as --driver-mode, count even in the place of a value.
bool IsSafeValue(string_view value) {
  return !value.empty() && IsPlain(value.substr(0, 1)) && !value.starts_with('-');
}

// "sm_80" from such as "arch=compute_80,code=sm_80". To find "native", clang would run a program.
std::string GpuNamedIn(string_view value) {
  const size_t start = value.find('_');
  if (start == string_view::npos) return "";
  const size_t end = value.find_first_not_of("0123456789af", start + 1);
  return "sm" + std::string(value.substr(start, end - start));
}

class Filter {
 public:
  Filter(std::span<const std::string> arguments, ClangFlags& flags)
      : rest_(arguments), flags_(flags) {}

  void Run() {
    while (!rest_.empty()) {
      const auto before = rest_;
      if (Take(Next())) continue;
      std::string& report = flags_.left_out.emplace_back();
      for (const std::string& word : before.first(before.size() - rest_.size())) {
        report.append(report.empty() ? "" : " ").append(word);
      }
    }
  }

 private:
  string_view Next() {
    if (rest_.empty()) return {};
    const string_view next = rest_.front();
    rest_ = rest_.subspan(1);
    return next;
  }

  // What follows `name` in `flag`, or else the next argument.
  string_view ValueOf(string_view name, string_view flag) {
    flag.remove_prefix(name.size());
    if (flag.empty()) return Next();
    if (flags_.is_nvcc || name.starts_with("--")) Consume(flag, "=");
    return flag;
  }

  // Returns false if the flag is left out.
  bool Take(string_view flag) {
    if (!flag.starts_with('-')) return !flag.starts_with('@');  // An input, or a launcher's word.
    if (flag.starts_with("-Wp,-D") || flag.starts_with("-Wp,-U")) return TakeList(flag.substr(4));
    if (flag.starts_with("-Wp,") || flag.starts_with("-Wa,")) return false;
    if (NameOf(flag) == "-Xcompiler") return TakeList(ValueOf("-Xcompiler", flag));
    // CMake's way to name a precompiled header's source.
    if (flag == "-Xclang" && rest_.size() >= 3 && rest_[0] == "-include" && rest_[1] == flag) {
      rest_ = rest_.subspan(2);
      return Include(Next());
    }
    if (flag == "-include") return Include(Next());
    if (IsIn(kIdleWithValue, flag) || IsIn(kOthersWithValue, flag)) {
      Next();
      return IsIn(kIdleWithValue, flag);
    }
    if (const string_view name = PrefixIn(kPreprocessorFlags, flag); !name.empty()) {
      const string_view value = ValueOf(name, flag);
      if (IsSafeValue(value)) Keep(name == "--sysroot" ? "--sysroot=" : name, value);
      return IsSafeValue(value);
    }
    if (IsIn(kGpuFlags, NameOf(flag))) {
      const std::string gpu = GpuNamedIn(ValueOf(NameOf(flag), flag));
      if (flags_.gpu.empty()) flags_.gpu = gpu;
      return !gpu.empty();
    }
    if (flag.starts_with("-x")) return SetLanguage(ValueOf("-x", flag));
    if (flag == "-target" || NameOf(flag) == "--target") {
      const string_view triple = ValueOf(NameOf(flag), flag);
      return triple.starts_with("x86_64") && triple.contains("linux");
    }
    if (IsIn(kIdleFlags, flag) || !PrefixIn(kIdlePrefixes, flag).empty()) return true;
    return IsPlain(flag) && TakeSwitch(flag);
  }

  bool TakeSwitch(string_view flag) {
    if (Consume(flag, "-std=") || Consume(flag, "--std=")) {
      flags_.standard = flag;
    } else if (IsIn("-O -O0 -O1 -O2 -O3 -Og -Os -Oz -Ofast", flag)) {
      flags_.optimization = flag;
    } else if (flag == "--use_fast_math" || flag == "-use_fast_math") {
      Keep("-ffast-math");
    } else if (IsSwitchIn(kX86Flags, "-m", flag)) {
      flags_.x86_only.emplace_back(flag);
    } else if (IsSwitchIn(kCodeFlags, "-f", flag) || flag.starts_with("-fno-builtin-") ||
               IsIn(kPlainFlags, NameOf(flag))) {
      if (IsSwitchIn("pic PIC pie PIE", "-f", flag)) {
        flags_.position_independent = !flag.starts_with("-fno-");
      }
      Keep(flag);
    } else {
      return false;
    }
    return true;
  }

  // Flags between commas.
  bool TakeList(string_view list) {
    if (in_list_) return false;
    std::vector<std::string> words(1);
    for (const char c : list) {
      if (c == ',' || (c == ' ' && flags_.is_nvcc)) {
        words.emplace_back();
      } else {
        words.back() += c;
      }
    }
    Filter inner(words, flags_);
    inner.in_list_ = true;
    inner.Run();
    return true;
  }

  // Past the driver, which would prefer a precompiled header that lacks the unsaved edits.
  bool Include(string_view header) {
    if (!IsSafeValue(header)) return false;
    Keep("-Xclang");
    Keep("-include", header);
    return true;
  }

  bool SetLanguage(string_view name) {
    if (IsIn("c c-header", name)) {
      flags_.language = Language::kC;
    } else if (IsIn("c++ c++-header", name)) {
      flags_.language = Language::kCxx;
    } else if (IsIn("cu cuda", name)) {
      flags_.language = Language::kCuda;
    } else {
      return false;
    }
    return true;
  }

  // As one argument, so that the value can never be taken for an input file.
  void Keep(string_view flag, string_view value = {}) {
    flags_.kept.emplace_back(flag).append(value);
  }

  std::span<const std::string> rest_;
  ClangFlags& flags_;
  bool in_list_ = false;
};

}  // namespace

int ClangFlags::opt_level() const {
  if (IsIn("-O3 -Ofast", optimization)) return 3;
  if (IsIn("-O2 -Os -Oz", optimization)) return 2;
  return optimization == "-O0" ? 0 : 1;
}

ClangFlags FilterFlags(std::span<const std::string> arguments) {
  ClangFlags flags;
  if (arguments.empty()) return flags;
  const std::string compiler = std::filesystem::path(arguments.front()).filename();
  flags.is_nvcc = compiler == "nvcc";
  flags.is_cxx_driver = compiler.contains("++");
  Filter(arguments.subspan(1), flags).Run();
  return flags;
}

}  // namespace dagd::lsp
