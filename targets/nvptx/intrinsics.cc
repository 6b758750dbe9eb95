#include "targets/nvptx/intrinsics.h"

#include <algorithm>
#include <vector>

#include "llvm/ADT/StringExtras.h"

namespace dagd::nvptx {
namespace {

using llvm::StringRef;

// In a name, `{a|b=c}` matches a or b, and `#N` in the text is then a or c for the Nth such group.
// `{@x}` is a group from kGroups. The first entry that matches wins.
struct Entry {
  std::string_view name;
  std::string_view text;
  uint16_t least_sm = 0;
  uint16_t least_ptx = 0;
  bool is_only_sm_90a = false;
};

struct Group {
  std::string_view name;
  std::string_view choices;
};

constexpr Group kGroups[] = {
    {"@round", "rn|rz|rm|rp"},
    {"@ftz", "|.ftz"},
    {"@float", "f=f32|d=f64"},
    {"@int", "i=s32|ui=u32|ll=s64|ull=u64|s=s16|us=u16"},
    {"@half", "f16|f16x2"},
    {"@bfloat", "bf16|bf16x2"},
    {"@bfloat_overload", "bf16|v2bf16=bf16x2"},
    {"@axis", "x|y|z"},
    {"@scope", "cta|sys"},
    {"@word", "i32=32|i64=64"},
    {"@pointer", "p0=|p1=.global|p3=.shared"},
    {"@digit", "0|1|2|3|4|5|6|7|8|9"},
};

// clang-format off
constexpr Entry kEntries[] = {
    // Special registers.
    {"read.ptx.sreg.{tid|ntid|ctaid|nctaid}.{@axis}", "mov.u32 $r0, %#1.#2"},
    {"read.ptx.sreg.{laneid|warpid|nwarpid|smid|nsmid|gridid|clock|pm0|pm1|pm2|pm3|total_smem_size|dynamic_smem_size|globaltimer.lo=globaltimer_lo}", "mov.u32 $r0, %#1"},
    {"read.ptx.sreg.{clock64|globaltimer}", "mov.u64 $l0, %#1"},
    {"read.ptx.sreg.warpsize", "mov.u32 $r0, WARP_SZ"},
    {"read.ptx.sreg.lanemask.{eq|le|lt|ge|gt}", "mov.u32 $r0, %lanemask_#1"},
    {"read.ptx.sreg.envreg{|1|2|3}{@digit}", "mov.b32 $r0, %envreg#1#2"},
    {"read.ptx.sreg.{clusterid|nclusterid|cluster.ctaid=cluster_ctaid|cluster.nctaid=cluster_nctaid}.{@axis}", "mov.u32 $r0, %#1.#2", 90},
    {"read.ptx.sreg.cluster.{ctarank|nctarank}", "mov.u32 $r0, %cluster_#1", 90},
    {"read.ptx.sreg.aggr_smem_size", "mov.u32 $r0, %aggr_smem_size", 90, 81},
    {"is_explicit_cluster", "mov.pred $p0, %is_explicit_cluster", 90},

    // Barriers and fences.
    {"barrier.cta.{sync|arrive}.aligned.{all|count}", "bar.#1"},
    {"barrier.cta.{sync|arrive}.{all|count}", "barrier.#1"},
    {"barrier.cta.red.{popc=popc.u32|and=and.pred|or=or.pred}.{aligned.=bar|=barrier}{all|count}", "#2.red.#1"},
    {"barrier.cluster.{arrive|wait}{|.aligned}", "barrier.cluster.#1#2", 90},
    {"barrier.cluster.arrive.relaxed{|.aligned}", "barrier.cluster.arrive.relaxed#1", 90, 80},
    {"bar.warp.sync", "bar.warp.sync"},
    {"membar.{cta|gl|sys}", "membar.#1"},
    {"fence.sc.cluster", "fence.sc.cluster", 90},
    {"fence.proxy.alias", "fence.proxy.alias", 0, 75},
    {"fence.proxy.async{|.global|.shared_cta=.shared::cta|.shared_cluster=.shared::cluster}", "fence.proxy.async#1", 90, 80},
    {"griddepcontrol.{wait|launch.dependents=launch_dependents}", "griddepcontrol.#1", 90},
    {"wgmma.{fence|commit_group|wait_group}.sync.aligned", "wgmma.#1.sync.aligned", 90, 80, true},
    {"nanosleep", "nanosleep.u32"},
    {"exit", "exit"},

    // Warps.
    {"shfl.sync.{up|down|bfly|idx}.{i32|f32}", "shfl.sync.#1.b32 $r0, $v1, $2, $3, $0"},
    {"shfl.sync.{up|down|bfly|idx}.{i32|f32}p", "shfl.sync.#1.b32 $r0|$p1, $v1, $2, $3, $0"},
    {"vote.{all=all.pred|any=any.pred|uni=uni.pred|ballot=ballot.b32}.sync", "vote.sync.#1 $r0, $1, $0"},
    {"match.any.sync.{@word}", "match.any.sync.b#1 $r0, $v1, $0"},
    {"match.all.sync.{@word}p", "match.all.sync.b#1 $r0|$p1, $v1, $0"},
    {"redux.sync.{add=add.s32|min=min.s32|max=max.s32|umin=min.u32|umax=max.u32|and=and.b32|or=or.b32|xor=xor.b32}", "redux.sync.#1 $r0, $v0, $1", 80},
    {"elect.sync", "elect.sync $r0|$p1, $0", 90, 80},
    {"activemask", "activemask.b32"},

    // Floating point.
    {"{add|mul|fma|div|rcp|sqrt}.{@round}{@ftz}{|.sat}.{@float}", "#1.#2#3#4.#5"},
    {"{div|rcp|sqrt|rsqrt|sin|cos|lg2}.approx{@ftz}.f", "#1.approx#2.f32"},
    {"{rcp|rsqrt}.approx{@ftz}.d", "#1.approx#2.f64"},
    {"div.full{@ftz}", "div.full#1.f32"},
    {"sqrt.f", "sqrt.rn.f32"},
    {"ex2.approx{@ftz}.f32", "ex2.approx#1.f32"},
    {"ex2.approx.{f16|v2f16=f16x2}", "ex2.approx.#1", 75, 70},
    {"ex2.approx.ftz.{@bfloat_overload}", "ex2.approx.ftz.#1", 90},
    {"fabs{@ftz}.{f16|v2f16=f16x2|f32}", "abs#1.#2"},
    {"fabs.f64", "abs.f64"},
    {"fabs.{@bfloat_overload}", "abs.#1", 80},
    {"neg.{@bfloat}", "neg.#1", 80},
    {"{floor=rmi|ceil=rpi|trunc=rzi|round=rni}{@ftz}.{@float}", "cvt.#1#2.#3.#3"},
    {"saturate{@ftz}.{@float}", "cvt#1.sat.#2.#2"},
    {"f{min|max}{@ftz}.{@float}", "#1#2.#3"},
    {"f{min|max}{@ftz}{|.nan=.NaN}.{f=f32|f16|f16x2}", "#1#2#3.#4", 80},
    {"f{min|max}{|.nan=.NaN}.{@bfloat}", "#1#2.#3", 80},
    {"f{min|max}{@ftz}{|.nan=.NaN}.xorsign.abs.{f=f32|f16|f16x2}", "#1#2#3.xorsign.abs.#4", 86, 72},
    {"f{min|max}{|.nan=.NaN}.xorsign.abs.{@bfloat}", "#1#2.xorsign.abs.#3", 86, 72},
    {"fma.rn{@ftz}{|.sat}.{@half}", "fma.rn#1#2.#3"},
    {"fma.rn{@ftz}.relu.{@half}", "fma.rn#1.relu.#2", 80},
    {"fma.rn{|.relu}.{@bfloat}", "fma.rn#1.#2", 80},

    // Conversions.
    {"d2f.{@round}{@ftz}", "cvt.#1#2.f32.f64"},
    {"{@float}2{@int}.{@round}{@ftz}", "cvt.#3i#4.#2.#1"},
    {"{@int}2{@float}.{@round}", "cvt.#3.#2.#1"},
    {"d2i.lo", "mov.b64 {$r0, _}, $v0"},
    {"d2i.hi", "mov.b64 {_, $r0}, $v0"},
    {"lohi.i2d", "mov.b64 $l0, {$0, $1}"},
    {"f2h.rn{@ftz}", "cvt.rn#1.f16.f32"},
    {"f2{f16|bf16}.{rn|rz}{|.relu}", "cvt.#2#3.#1.f32", 80},
    {"f2{f16|bf16}.{rn|rz}{|.relu}.satfinite", "cvt.#2#3.satfinite.#1.f32", 80, 81},
    {"ff2{f16x2|bf16x2}.{rn|rz}{|.relu}", "cvt.#2#3.#1.f32", 80},
    {"ff2{f16x2|bf16x2}.{rn|rz}{|.relu}.satfinite", "cvt.#2#3.satfinite.#1.f32", 80, 81},
    {"f2tf32.rna", "cvt.rna.tf32.f32", 80},
    {"f2tf32.{rn|rz}{|.relu}", "cvt.#1#2.tf32.f32", 90},
    {"{ff=f32|f16x2}.to.{e4m3x2|e5m2x2}.rn{|.relu}", "cvt.rn.satfinite#3.#2.#1", 89, 81},
    {"{e4m3x2|e5m2x2}.to.f16x2.rn{|.relu}", "cvt.rn#2.f16x2.#1 $r0, $v0", 89, 81},

    // Integers.
    {"mulhi.{@int}", "mul.hi.#1"},
    {"mul24.{i=s32|ui=u32}", "mul24.lo.#1"},
    {"sad.{@int}", "sad.#1"},
    {"prmt", "prmt.b32"},
    {"prmt.{f4e|b4e}", "prmt.b32.#1"},
    {"prmt.{rc8|ecl|ecr|rc16}", "prmt.b32.#1 $r0, $0, 0, $1"},
    {"fsh{l|r}.clamp.i32", "shf.#1.clamp.b32 $r0, $1, $0, $2"},
    {"flo.{s|u}.{@word}", "bfind$?1.shiftamt:;.#1#2 $r0, $0"},
    {"fns", "fns.b32"},
    {"bmsk.{clamp|wrap}", "bmsk.#1.b32", 0, 76},
    {"{sext=s|zext=u}.{clamp|wrap}", "szext.#2.#132", 0, 76},
    {"idp2a.{s|u}.{s|u}", "dp2a$?2.hi:.lo;.#132.#232 $r0, $0, $1, $3"},
    {"idp4a.{s|u}.{s|u}", "dp4a.#132.#232"},

    // Memory.
    {"isspacep.{const|global|local|shared}", "isspacep.#1 $p0, $v0"},
    {"isspacep.shared.cluster", "isspacep.shared::cluster $p0, $v0", 90},
    {"mapa{|.shared.cluster=.shared::cluster}", "mapa#1.u64 $l0, $v0, $1", 90},
    {"getctarank{|.shared.cluster=.shared::cluster}", "getctarank#1.u64 $r0, $v0", 90},
    {"atomic.{add=add.u|min=min.s|max=max.s|and=and.b|or=or.b|xor=xor.b|exch=exch.b}.gen.i.{@scope}.{@word}.{@pointer}", "atom.#2#4.#1#3 $r0, $a0, $1"},
    {"atomic.{inc|dec}.gen.i.{@scope}.i32.{@pointer}", "atom.#2#3.#1.u32 $r0, $a0, $1"},
    {"atomic.cas.gen.i.{@scope}.{i16=16|i32=32|i64=64}.{@pointer}", "atom.#1#3.cas.b#2 $r0, $a0, $1, $2"},
    {"atomic.add.gen.f.{@scope}.{f32|f64}.{@pointer}", "atom.#1#3.add.#2 $r0, $a0, $1"},
    {"ldu.global.{i|f|p}.{i16=16|i32=32|i64=64|f32=32|f64=64|p0=64}.{p0=|p1=.global}", "ldu#3.b#2 $r0, $a0"},
    {"prefetch{|.global|.local}.{L1|L2}", "prefetch#1.#2 $a0"},
    {"prefetch.global.L2.evict.{last|normal}", "prefetch.global.L2::evict_#1 $a0", 80, 74},
    {"prefetchu.L1", "prefetchu.L1 $a0"},
    {"cp.async.{ca|cg}.shared.global.{4|8|16}", "cp.async.#1.shared.global $a0, $a1, #2", 80},
    {"cp.async.{ca|cg}.shared.global.{4|8|16}.s", "cp.async.#1.shared.global $a0, $a1, #2, $2", 80},
    {"cp.async.{commit.group=commit_group|wait.group=wait_group|wait.all=wait_all}", "cp.async.#1", 80},
    {"cp.async.mbarrier.arrive{|.noinc}{|.shared}", "cp.async.mbarrier.arrive#1#2.b64 $a0", 80},
    {"cp.async.bulk.{commit.group=commit_group|wait.group=wait_group|wait.group.read=wait_group.read}", "cp.async.bulk.#1", 90, 80},
    {"mbarrier.init{|.shared}", "mbarrier.init#1.b64 $a0, $1", 80},
    {"mbarrier.inval{|.shared}", "mbarrier.inval#1.b64 $a0", 80},
    {"mbarrier.arrive{|.drop=_drop}{|.shared}", "mbarrier.arrive#1#2.b64 $l0, $a0", 80},
    {"mbarrier.arrive{|.drop=_drop}.noComplete{|.shared}", "mbarrier.arrive#1.noComplete#2.b64 $l0, $a0, $1", 80},
    {"mbarrier.test.wait{|.shared}", "mbarrier.test_wait#1.b64 $p0, $a0, $v1", 80},
    {"mbarrier.pending.count", "mbarrier.pending_count.b64 $r0, $v0", 80},
};
// clang-format on

// The depth of the recursion is the number of groups in a pattern.
bool Match(StringRef pattern, StringRef name, std::vector<StringRef>& chosen) {
  const StringRef literal = pattern.take_until([](char c) { return c == '{'; });
  if (!name.consume_front(literal)) return false;
  if (literal.size() == pattern.size()) return name.empty();
  auto [choices, rest] = pattern.drop_front(literal.size() + 1).split('}');
  if (choices.starts_with("@")) {
    choices = std::ranges::find(kGroups, std::string_view(choices), &Group::name)->choices;
  }
  for (const StringRef choice : llvm::split(choices, '|')) {
    const auto [spelling, replacement] = choice.split('=');
    if (!name.starts_with(spelling)) continue;
    chosen.push_back(spelling.size() == choice.size() ? spelling : replacement);
    if (Match(rest, name.drop_front(spelling.size()), chosen)) return true;
    chosen.pop_back();
  }
  return false;
}

}  // namespace

std::optional<Intrinsic> FindIntrinsic(std::string_view name) {
  if (name == "llvm.readcyclecounter") name = "llvm.nvvm.read.ptx.sreg.clock64";
  if (name == "llvm.readsteadycounter") name = "llvm.nvvm.read.ptx.sreg.globaltimer";
  StringRef rest = name;
  if (!rest.consume_front("llvm.nvvm.")) return std::nullopt;
  std::vector<StringRef> chosen;
  for (const Entry& entry : kEntries) {
    if (!Match(entry.name, rest, chosen)) continue;
    Intrinsic intrinsic{"", entry.least_sm, entry.least_ptx, entry.is_only_sm_90a};
    for (size_t i = 0; i < entry.text.size(); ++i) {
      intrinsic.text += entry.text[i] == '#' ? std::string_view(chosen[entry.text[++i] - '1'])
                                             : entry.text.substr(i, 1);
    }
    return intrinsic;
  }
  return FindMatrixIntrinsic(rest);
}

}  // namespace dagd::nvptx
