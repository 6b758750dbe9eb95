// A flag that is not listed is refused, so add one only if LLVM's code generator learns of it
// through the IR alone, and dagd either honours or refuses what it puts there.
#include "clients/launcher/ir_flags.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace dagd {
namespace {

// In these lists a final * stands for any text, and -fNAME also for -fno-NAME.

constexpr char kDriverAndPreprocessor[] = R"(
-disable-free -clear-ast-before-backend -disable-llvm-verifier -discard-value-names -save-temps=*
-v -H -MP -MV -D* -U* -I* -F* -undef -sys-header-deps -nostdsysteminc -nostdinc++ -nobuiltininc
-stdlib=* -pthread -static-define --embed-dir=* --show-includes -header-include-* -ftemp-file
--system-header-prefix=* --no-system-header-prefix=* -fmacro-prefix-map=* -ffile-reproducible
-fdeprecated-macro -fdefine-target-os-macros -fgnuc-version=* -ftrigraphs -fdigraphs
-fdollars-in-identifiers -fexperimental-library -module-file-deps -fmodules* -fmodule-*
-fimplicit-modules -fimplicit-module-maps -fprebuilt-* -fcxx-modules -fskip-odr-check-in-gmf
-fbuild-session-timestamp=* -fpch-* -fvalidate-pch -fvalidate-ast-input-files-content
-building-pch-with-obj -ftime-trace* -ftime-report* -fdump-* -print-stats -stats-file=*
)";

constexpr char kDiagnostics[] = R"(
-W* -R* -w -pedantic -pedantic-errors --warning-suppression-mappings=* -fcolor-diagnostics
-fdiagnostics-* -fcaret-diagnostics* -fansi-escape-codes -fmessage-length=* -fshow-* -felide-type
-fspell-checking* -fmacro-backtrace-limit=* -ftemplate-backtrace-limit=* -fmax-tokens=*
-fsafe-buffer-usage-suggestions
)";

constexpr char kLanguage[] = R"(
-std=* -faccess-control -faligned-allocation -fassume-* -fassumptions -fblocks -fbuiltin*
-fmath-builtin -fbracket-depth=* -fc++-static-destructors* -fchar8_t -fcheck-new
-fclang-abi-compat=* -fcommon -fcomplete-member-pointers -fconst-strings -fconstexpr-* -fcoro*
-fcxx-exceptions -fexceptions -fignore-exceptions -fdeclspec -fdefer-ts -fdelayed-template-parsing
-felide-constructors -femit-all-decls -fenable-matrix -ffixed-point -fforce-emit-vtables
-fforce-enable-int128 -ffreestanding -fgnu-keywords -fgnu89-inline -fgnu-inline-asm -inline-asm=*
-fkeep-static-consts -fkeep-persistent-storage-variables -fknr-functions -flax-vector-conversions=*
-fmax-type-align=* -fms-extensions -fms-compatibility* -fnamed-loops -fnew-alignment=*
-fnew-infallible -foperator-names -foperator-arrow-depth=* -fpack-struct=* -fpascal-strings
-fraw-string-literals -frandomize-layout-* -fregister-global-dtors-with-atexit -frtti -frtti-data
-fshort-enums -fsigned-char -fsigned-wchar -fwchar* -fsized-deallocation -fstrict-*
-ftemplate-depth=* -fthreadsafe-statics -ftrapv -fwrapv* -ftrivial-auto-var-init* -fuse-cxa-atexit
-fwritable-strings -fvisibility* -ftype-visibility=* -fapply-global-visibility-to-externs
-fopenmp* -fautolink --dependent-lib=* -mconstructor-aliases -mlong-double-* -malign-double
-fexperimental-new-constant-interpreter -fexperimental-relative-c++-abi-vtables
-ffine-grained-bitfield-accesses -funique-internal-linkage-names -fsemantic-interposition
-fhalf-no-semantic-interposition -fdirect-access-external-data -ftls-model=* -pic-is-pie
-fident -Qn -Qy
)";

// What these permit is in each instruction's flags.
constexpr char kFloatingPoint[] = R"(
-ffast-math -ffinite-math-only -funsafe-math-optimizations -fmath-errno -fapprox-func
-freciprocal-math -fsigned-zeros -frounding-math -ffp-contract=* -ffp-exception-behavior=*
-ffp-eval-method=* -fdenormal-fp-math* -fprotect-parens -fcx-* -complex-range=*
-ffloat16-excess-precision=* -fbfloat16-excess-precision=* -menable-no-infs -menable-no-nans
-menable-unsafe-fp-math -mreassociate
)";

constexpr char kOptimizer[] = R"(
-vectorize-loops -vectorize-slp -funroll-loops -floop-interchange -finline* -ffinite-loops
-fmerge-all-constants -fmerge-functions -fdelete-null-pointer-checks -fdevirtualize-speculatively
-relaxed-aliasing -no-struct-path-tbaa -no-pointer-tbaa -pointer-tbaa -enable-noundef-analysis
-no-enable-noundef-analysis -opaque-pointers -no-opaque-pointers -disable-O0-optnone
-disable-llvm-passes -disable-lifetime-markers -fpass-plugin=* -plugin-arg-* -fdebug-pass-manager
-mprefer-vector-width=* -fextend-variable-liveness*
)";

constexpr char kInstrumentation[] = R"(
-fsanitize* -fprofile-* -fcoverage-* -coverage-* -ftest-coverage -fmcdc-* -finstrument-function*
)";

// These become attributes and module flags.
constexpr char kAttributes[] = R"(
-mframe-pointer=* -funwind-tables=* -disable-red-zone -no-implicit-float -mstackrealign
-msoft-float -fjump-tables -foptimize-sibling-calls -fplt -fcf-protection* -fstack-clash-protection
-mstack-probe-size=* -fwarn-stack-size=* -pg
)";

constexpr char kDebugInfo[] = R"(
-debug-info-kind=* -dwarf-version=* -debugger-tuning=gdb -debugger-tuning=lldb -gkey-instructions
-gno-column-info -gno-inline-line-tables -gsimple-template-names=* -gstructor-decl-linkage-names
-gno-structor-decl-linkage-names -fdebug-compilation-dir=* -fdebug-prefix-map=* -fuse-ctor-homing
-feliminate-unused-debug-types -fsplit-dwarf-inlining -dwarf-ext-refs -debug-forward-template-params
)";

// These change at most how the same program is spelled or padded, or ask for what dagd always does.
constexpr char kSpelling[] = R"(
-fverbose-asm -fpreserve-as-comments -fdwarf2-cfi-asm -fdwarf-directory-asm -no-integrated-as
-fintegrated-as -mrelax-all --mrelax-relocations -mnoexecstack -mcmodel=small
)";

constexpr char kWithValue[] = R"(
-triple -main-file-name -resource-dir -working-directory -x -D -U -I -F -MT -MQ -dependency-file
-dependency-dot -header-include-file -module-dependency-dir -include -include-pch -imacros
-idirafter -iquote -isystem -isysroot -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot
-iframework -ivfsoverlay -vfsoverlay -c-isystem -cxx-isystem -objc-isystem -objcxx-isystem
-internal-isystem -internal-externc-isystem -source-date-epoch -fmodules-user-build-path
-ferror-limit -ftabstop -fbracket-depth -ftemplate-depth -fconstexpr-depth -fconstexpr-steps
-fconstexpr-backtrace-limit -ftemplate-backtrace-limit -fmacro-backtrace-limit -fdiagnostics-format
-fdiagnostics-show-category -serialize-diagnostic-file -diagnostic-log-file -opt-record-file
-opt-record-format -opt-record-passes -load -add-plugin -plugin-arg-* -fvisibility -pic-level
-target-feature -tune-cpu -target-linker-version -mfpmath -mfloat-abi -function-alignment
-stack-protector -stack-protector-buffer-size -coverage-notes-file -coverage-data-file
-dwarf-debug-flags -record-command-line -dumpdir -mlink-bitcode-file -mlink-builtin-bitcode
)";

// After -mllvm: options of the passes that run before the IR is written.
constexpr char kOptimizerOptions[] = R"(
inline-* inlinehint-* inlinecold-* inlinedefault-* unroll-* pragma-unroll-* force-vector-*
vectorize-* vectorizer-* slp-* licm-* gvn-* enable-gvn-* enable-newgvn* enable-loop-distribute*
enable-loop-flatten* enable-loopinterchange* enable-unroll-and-jam* hot-cold-split* polly* asan-*
msan-* tsan-* dfsan-* sanitizer-coverage-* enable-value-profiling* runtime-counter-relocation*
)";

bool IsListed(absl::string_view flag, absl::string_view list) {
  for (absl::string_view entry : absl::StrSplit(list, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
    if (absl::ConsumeSuffix(&entry, "*") ? absl::StartsWith(flag, entry) : flag == entry) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool EndsInIr(absl::string_view flag) {
  const std::string positive =
      absl::ConsumePrefix(&flag, "-fno-") ? absl::StrCat("-f", flag) : std::string(flag);
  const auto lists = {kDriverAndPreprocessor, kDiagnostics, kLanguage,  kFloatingPoint, kOptimizer,
                      kInstrumentation,       kAttributes,  kDebugInfo, kSpelling};
  return std::ranges::any_of(lists, [&](const char* list) { return IsListed(positive, list); });
}

bool IsOptimizerOption(absl::string_view option) {
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  return IsListed(option, kOptimizerOptions);
}

bool EndsInIrWithValue(absl::string_view flag) { return IsListed(flag, kWithValue); }

}  // namespace dagd
