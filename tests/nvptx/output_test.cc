// What the PTX must and must not contain, and what is refused.
#include "gmock/gmock.h"
#include "targets/compiler.h"
#include "tests/nvptx/requirements.h"
#include "tests/nvptx/tools.h"

namespace dagd::ptx {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

struct Example {
  friend void PrintTo(const Example& example, std::ostream* out) { *out << example.name; }

  const char* name;
  const char* ir;
  std::vector<const char*> wanted;  // Regular expressions.
  std::vector<const char*> unwanted = {};
  const char* cpu = "sm_80";
};

const Example kExamples[] = {
    {"ReadOnlyParametersUseTheNonCoherentCache",
     R"(
       define ptx_kernel void @k(ptr noalias readonly %in, ptr readonly %aliased, ptr %out) {
         %a = load <4 x float>, ptr %in
         store <4 x float> %a, ptr %out
         %b = load i64, ptr %aliased
         store i64 %b, ptr %out
         ret void
       })",
     {"ld.global.nc.v4.b32", "ld.global.b64"}},
    {"ManySmallLanesMoveAtOnce",
     R"(
       define ptx_kernel void @k(ptr %in, ptr %out) {
         %a = load <16 x i8>, ptr %in
         store <16 x i8> %a, ptr %out
         ret void
       })",
     {"ld.global.v4.b32", "st.global.v4.b32"},
     {"shr"}},
    {"NeighboursJoinOnlyWhereAligned",
     R"(
       define ptx_kernel void @k(ptr %in, ptr %out) {
         %in1 = getelementptr i32, ptr %in, i64 1
         %out1 = getelementptr i32, ptr %out, i64 1
         %a = load i32, ptr %in, align 8
         %b = load i32, ptr %in1
         store i32 %b, ptr %out
         store i32 %a, ptr %out1
         ret void
       })",
     {"ld.global.v2.b32"},
     {"st.global.v2"}},
    {"AccessesDoNotJoinAcrossAConflictOrABarrier",
     R"(
       define ptx_kernel void @k(ptr %p, ptr %q) {
         %p1 = getelementptr i32, ptr %p, i64 1
         %a = load i32, ptr %p, align 8
         store i32 0, ptr %q
         %b = load i32, ptr %p1
         store i32 %b, ptr %p, align 8
         call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
         store i32 %a, ptr %p1
         ret void
       })",
     {"bar.sync 0"},
     {"v2"}},
    {"SpacesAreInferredThroughLoops",
     R"(
       @s = internal addrspace(3) global [64 x i32] undef
       define ptx_kernel void @k(ptr %out) {
       entry:
         br label %loop
       loop:
         %p = phi ptr [ addrspacecast (ptr addrspace(3) @s to ptr), %entry ], [ %next, %loop ]
         %x = load i32, ptr %p
         %next = getelementptr i32, ptr %p, i32 %x
         %done = icmp eq i32 %x, 0
         br i1 %done, label %exit, label %loop
       exit:
         ret void
       })",
     {"ld.shared.b32"},
     {"cvta"}},
    {"IntegerArithmeticHidesTheSpace",
     R"(
       define ptx_kernel void @k(ptr %p, i64 %distance) {
         %bits = ptrtoint ptr %p to i64
         %sum = add i64 %bits, %distance
         %anywhere = inttoptr i64 %sum to ptr
         store i32 0, ptr %anywhere
         ret void
       })",
     {"st.b32"}},
    {"PointersInAKernelsStructAreGlobal",
     R"(
       define ptx_kernel void @k(ptr byval({ ptr, i64 }) align 8 %s) {
         %field = getelementptr i8, ptr %s, i64 8
         %p = load ptr, ptr %s
         %i = load i64, ptr %field
         %q = getelementptr i8, ptr %p, i64 %i
         store i32 0, ptr %q
         ret void
       })",
     {"st.global.b32"},
     {"local"}},
    {"GridConstantsAreNotCopied",
     R"(
       declare void @use(ptr)
       define ptx_kernel void @k(ptr byval([8 x i32]) align 4 "nvvm.grid_constant" %s) {
         call void @use(ptr %s)
         ret void
       })",
     {"cvta.param", ".extern .func use"},
     {"local"}},
    {"ContractionNeedsPermission",
     R"(
       define float @f(float %a, float %b, float %c) {
         %m = fmul float %a, %b
         %s = fadd contract float %m, %c
         %n = fmul contract float %s, %b
         %r = fadd contract float %n, %a
         ret float %r
       })",
     {"mul.rn.f32", "add.f32", "fma.rn.f32"}},
    {"WideMultiplicationAndMad",
     R"(
       define i64 @f(i32 %a, i32 %b) {
         %m = mul i32 %a, %b
         %s = add i32 %m, %a
         %x = sext i32 %s to i64
         %r = mul i64 %x, 12
         ret i64 %r
       })",
     {"mad.lo.s32", "mul.wide.s32"},
     {"cvt"}},
    {"DenormalsAreFlushedOnRequest",
     R"(
       define float @f(float %a) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
         %r = fmul float %a, %a
         ret float %r
       })",
     {"mul.rn.ftz.f32"}},
    {"ReflectDropsCodeForOtherGpus",
     R"(
       @name = private constant [12 x i8] c"__CUDA_ARCH\00"
       declare i32 @__nvvm_reflect(ptr)
       define i32 @f() {
         %arch = call i32 @__nvvm_reflect(ptr @name)
         %is_new = icmp sge i32 %arch, 900
         br i1 %is_new, label %new, label %old
       new:
         %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
         ret i32 %rank
       old:
         ret i32 %arch
       })",
     {"800"},
     {"reflect", "cluster"}},
    {"AtomicsKeepOrderingAndScope",
     R"(
       define ptx_kernel void @k(ptr %p) {
         %a = atomicrmw add ptr %p, i32 1 syncscope("block") acq_rel
         %b = load atomic i32, ptr %p syncscope("device") seq_cst, align 4
         store atomic i32 %b, ptr %p release, align 4
         store volatile i32 %a, ptr %p
         fence syncscope("cluster") acquire
         ret void
       })",
     {"atom.acq_rel.cta.global.add.u32", "fence.sc.gpu;\n\tld.acquire.gpu.global",
      "st.release.sys.global", "st.volatile.global", "fence.acq_rel.cluster"},
     {},
     "sm_90"},
    {"SharedAtomicsFenceOnlyTheirBlock",
     R"(
       define void @f(ptr addrspace(3) %s, ptr %p) {
         %a = atomicrmw add ptr addrspace(3) %s, i32 1 seq_cst
         %b = atomicrmw add ptr %p, i32 1 seq_cst
         ret void
       })",
     {"fence.sc.cta;\n\tatom.acquire.cta.shared", "fence.sc.sys;\n\tatom.acquire.sys.add"}},
    {"AtomicsAreRelaxedOnRequest",
     R"(
       define void @f(ptr %p) "target-features"="+relaxed-rmw" {
         %b = atomicrmw add ptr %p, i32 1 seq_cst
         ret void
       })",
     {"atom.relaxed.gpu.add"},
     {"fence"}},
    {"LoopsStayRolledOnRequest",
     R"(
       define void @f(ptr %p) {
       entry:
         br label %loop
       loop:
         %more = load volatile i1, ptr %p
         br i1 %more, label %loop, label %exit, !llvm.loop !0
       exit:
         ret void
       }
       !0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}})",
     {"%L1:\n\t.pragma \"nounroll\""}},
    {"Prefetches",
     R"(
       define void @f(i1 %unused, ptr %p, ptr addrspace(3) %s) {
         call void @llvm.prefetch(ptr %p, i32 0, i32 3, i32 1)
         call void @llvm.prefetch(ptr addrspace(3) %s, i32 0, i32 3, i32 1)
         ret void
       })",
     {R"(%rd0, \[%param1\];.*prefetch.L2 \[%rd0\])"},
     {"prefetch.*prefetch"}},
    {"ManagedVariables",
     R"(
       @m = addrspace(1) global i32 0
       !nvvm.annotations = !{!0}
       !0 = !{ptr addrspace(1) @m, !"managed", i32 1})",
     {R"(\.global \.attribute\(\.managed\))"}},
    {"AtomicsOnLocalMemoryArePlain",
     R"(
       define i32 @f(i32 %i) {
         %a = alloca [4 x i32]
         %p = getelementptr i32, ptr %a, i32 %i
         %old = atomicrmw add ptr %p, i32 1 seq_cst
         ret i32 %old
       })",
     {"st.local"},
     {"atom"}},
    {"LaunchBoundsAndGpuComeFromAttributes",
     R"(
       define ptx_kernel void @k() "target-cpu"="sm_90a" "target-features"="+ptx83"
           "nvvm.maxntid"="32,4" "nvvm.minctasm"="2" "nvvm.cluster_dim"="2,1,1" {
         unreachable
       })",
     {".version 8.3\n.target sm_90a", ".maxntid 32, 4", ".minnctapersm 2", ".reqnctapercluster 2",
      "exit;"},
     {},
     ""},
    {"OldAnnotationsMarkKernels",
     R"(
       define void @k() { ret void }
       !nvvm.annotations = !{!0}
       !0 = !{ptr @k, !"kernel", i32 1, !"maxntidx", i32 64})",
     {".entry k", ".maxntid 64"}},
    {"NamesStayNames",
     R"(
       @"a.b" = internal addrspace(4) constant i32 1
       @"_$a$2Eb" = addrspace(1) global i32 2
       @"x;\0Atrap" = weak global ptr addrspace(4) @"a.b"
       @dynamic = external addrspace(3) global [0 x i8], align 16
       define ptr addrspace(3) @"%r0"() { ret ptr addrspace(3) @dynamic })",
     {R"(\.const .* _\$a\$2Eb\$\[4\])", R"(\.extern \.shared \.align 16 \.u8 dynamic\[\])"},
     {"\ntrap"}},
    {"FunctionsInInitializersAndAliasesAreDeclared",
     R"(
       @table = global [2 x ptr] [ptr @elsewhere, ptr @other_name]
       @other_name = alias i32 (), ptr @f
       declare i64 @elsewhere(i8, <2 x float>)
       define i32 @f() { ret i32 0 })",
     {R"(\.extern \.func \(\.param \.b64 %result\) elsewhere\(\.param \.b32)",
      ".alias other_name, f"}},
    {"AMismatchedCallIsIndirect",
     R"(
       declare void @g(i32)
       define void @f() {
         call void @g(i64 1)
         ret void
       })",
     {".callprototype"}},
    {"DynamicAllocas",
     R"(
       declare void @use(ptr)
       define void @f(i32 %n) {
         %saved = call ptr @llvm.stacksave()
         %p = alloca i32, i32 %n, align 32
         call void @use(ptr %p)
         call void @llvm.stackrestore(ptr %saved)
         ret void
       })",
     {"alloca.u64 .*, 32", "stackrestore"}},
};

class Output : public testing::TestWithParam<Example> {
 protected:
  static std::string Compile() {
    return CompileWithDagd(GetParam().ir, GpuOptions(GetParam().cpu));
  }
};

TEST_P(Output, HasTheRightInstructions) {
  const std::string ptx = Compile();
  for (const char* pattern : GetParam().wanted) EXPECT_THAT(ptx, ContainsRegex(pattern));
  for (const char* pattern : GetParam().unwanted) EXPECT_THAT(ptx, Not(ContainsRegex(pattern)));
}

TEST_P(Output, IsAcceptedByPtxas) {
  DAGD_REQUIRE_PTXAS();
  EXPECT_NO_THROW(Assemble(Compile(), "sm_90a", /*relocatable=*/true));
}

INSTANTIATE_TEST_SUITE_P(All, Output, testing::ValuesIn(kExamples),
                         [](const auto& each) { return each.param.name; });

TEST(CleanUp, ErasesTheProxyOfACallsResult) {
  const std::string ir = R"(
      declare i32 @g()
      define i32 @f() {
        %x = call i32 @g()
        ret i32 %x
      })";
  ModuleCompiler compiler(ir, GpuOptions("sm_80"));
  const BuiltFunction function = compiler.Build(0, /*with_names=*/true);
  EXPECT_THAT(compiler.View(0, function, Stage::kSelect).text, ContainsRegex("mov.b32 .*proxy"));
  EXPECT_THAT(compiler.View(0, function, Stage::kCleanUp).text, Not(HasSubstr("mov")));
}

TEST(Refusals, NameTheConstruct) {
  const std::pair<const char*, const char*> refusals[] = {
      {"@s = addrspace(3) global i32 1", "shared variable s"},
      {R"(@t = global i64 0 !nvvm.annotations = !{!0} !0 = !{ptr @t, !"texture", i32 1})",
       "texture"},
      {"@t = thread_local global i32 1", "thread-local t"},
      {"@a = global ptr @b @b = global ptr @a", "cycle of initializers"},
      {"define ptx_kernel void @a.b() { ret void }", "kernel name 'a.b'"},
      {"define float @f(float %x) { %r = call float @llvm.sin(float %x) ret float %r }", "sin"},
      {"define i32 @f() { %r = call i32 @llvm.nvvm.read.ptx.sreg.clusterid.x() ret i32 %r }",
       "clusterid.x before sm_90"},
      {R"(define void @f(i32 %x) { call void asm "", "x"(i32 %x) ret void })", "constraint 'x'"},
      {R"(define void @f() { call void asm "$3", ""() ret void })", "bad operand"},
      {R"(define ptx_kernel void @f() "nvvm.maxntid"="1;" { ret void })", "nvvm.maxntid"},
  };
  for (const auto& [ir, message] : refusals) {
    EXPECT_THAT([&] { CompileWithDagd(ir, GpuOptions("sm_80")); },
                testing::ThrowsMessage<CompileError>(HasSubstr(message)));
  }
  const char* fence =
      "define void @f() { call void @llvm.nvvm.wgmma.fence.sync.aligned() ret void }";
  EXPECT_THAT([&] { CompileWithDagd(fence, GpuOptions("sm_90")); },
              testing::ThrowsMessage<CompileError>(HasSubstr("except on sm_90a")));
  EXPECT_THAT([] { CompileWithDagd("", GpuOptions("sm_52")); },
              testing::ThrowsMessage<CompileError>(HasSubstr("sm_52")));
}

}  // namespace
}  // namespace dagd::ptx
