#include "targets/x86/function_writer.h"

#include <algorithm>
#include <vector>

#include "llvm/ADT/SmallVector.h"
#include "targets/x86/instruction_writer.h"

namespace dagd::x86 {
namespace {

constexpr uint32_t kCodeAlignLog2 = 4;

class FunctionWriter : FinalCode {
 public:
  FunctionWriter(const FinalCode& final_code, Listing& listing, std::vector<CodeMark>* marks)
      : FinalCode(final_code),
        listing_(listing),
        marks_(marks),
        out_(subtarget, info, frame, listing),
        blocks_(code.blocks.size()) {}

  void Run() {
    listing_.Clear();
    listing_.num_labels = code.blocks.size();
    listing_.text = info.constant_bytes;
    listing_.constants = info.constants;
    listing_.jump_tables.resize(info.jump_tables.size());
    listing_.relative_jump_tables = subtarget.is_pic;
    listing_.has_unwind_info = subtarget.has_unwind_info || function.header.personality != kNone;
    listing_.align_log2 = subtarget.optimize_for_size ? 0 : kCodeAlignLog2;
    listing_.prefix = subtarget.prefix;
    listing_.frame_bytes = frame.bytes_below_return_address();
    listing_.has_dynamic_frame = info.moves_stack_pointer;
    Survey();

    if (subtarget.marks_branch_targets) out_.Simple(X86::ENDBR64);
    for (size_t i = 0; i < order.size(); ++i) {
      const BlockId block = order[i];
      next_ = i + 1 < order.size() ? order[i + 1] : kNone;
      DescribeFrame(code.blocks[block].has_frame && code.code(block)[0].opcode != kPrologueOpcode);
      if (i != 0 && IsWorthAligning(order[i - 1], block)) {
        out_.Item(ItemKind::kAlign, subtarget.loop_align_log2);
        listing_.align_log2 = std::max(listing_.align_log2, subtarget.loop_align_log2);
      }
      Mark(CodeMark::Kind::kBlock);
      WriteLabels(block);
      WriteBlock(block);
    }
  }

 private:
  struct BlockState {
    uint32_t position = 0;
    float from_behind = 0;  // How often it is reached by a jump backwards.
    bool is_indirect_target = false;
  };

  void Mark(CodeMark::Kind kind, uint32_t tag = kNone) {
    if (marks_ != nullptr)
      marks_->push_back({kind, static_cast<uint32_t>(listing_.items.size()), tag});
  }

  void Survey() {
    for (size_t i = 0; i < order.size(); ++i) blocks_[order[i]].position = i;
    for (const BlockId block : order) {
      const Inst& terminator = code.terminator(block);
      const auto edges = code.edges(block);
      for (const MachineEdge& edge : edges) {
        if (blocks_[edge.target].position <= blocks_[block].position &&
            code.blocks[edge.target].loop != 0) {
          blocks_[edge.target].from_behind += code.blocks[block].frequency * edge.probability;
        }
      }
      if (terminator.has(kIsCall) && !edges.empty())
        blocks_[edges[1].target].is_indirect_target = true;
      if (!terminator.has(kIsIndirectJump)) continue;
      if (terminator.imm >= 0) {
        const Range entries = info.jump_tables[terminator.imm];
        listing_.jump_tables[terminator.imm] = {
            static_cast<uint32_t>(listing_.jump_table_labels.size()), entries.size};
        for (const int32_t edge : Slice(function.masks, entries))
          listing_.jump_table_labels.push_back(edges[edge].target);
        continue;
      }
      const Graph& graph = function.graph;
      const auto symbols =
          Slice(function.masks,
                Range::FromImm(graph[graph.blocks[code.blocks[block].source].terminator()].imm));
      for (size_t i = 0; i < edges.size(); ++i) {
        blocks_[edges[i].target].is_indirect_target = true;
        if (symbols[i] >= 0) block_symbols_.emplace_back(edges[i].target, symbols[i]);
      }
    }
    std::ranges::sort(block_symbols_);
  }

  // The top of a loop, if the padding runs seldom beside it.
  bool IsWorthAligning(BlockId previous, BlockId block) const {
    const float from_behind = blocks_[block].from_behind;
    if (subtarget.optimize_for_size || from_behind < 1) return false;
    float falling_through = 0;
    for (const MachineEdge& edge : code.edges(previous)) {
      if (edge.target == block)
        falling_through += code.blocks[previous].frequency * edge.probability;
    }
    return from_behind > 4 * falling_through && from_behind * 2 > code.blocks[block].frequency;
  }

  // The unwinder's description runs on from the block above, whatever jumps here.
  void DescribeFrame(bool is_set_up) {
    if (frame.is_empty()) return;
    if (std::exchange(cfa_is_set_up_, is_set_up) != is_set_up) out_.DescribeCfa(is_set_up);
    if (std::exchange(saves_are_set_up_, is_set_up) != is_set_up) out_.DescribeSaves(is_set_up);
  }

  void WriteLabels(BlockId block) {
    out_.Item(ItemKind::kLabel, block);
    if (!blocks_[block].is_indirect_target) return;
    for (const auto& entry :
         std::ranges::equal_range(block_symbols_, block, {}, &BlockSymbol::first)) {
      out_.Item(ItemKind::kDefineSymbol, entry.second);
    }
    if (subtarget.marks_branch_targets) out_.Simple(X86::ENDBR64);
  }

  void WriteBlock(BlockId block) {
    const auto insts = code.code(block);
    for (const Inst& inst : insts.first(insts.size() - 1)) {
      out_.set_origin(inst.origin);
      Mark(
          inst.opcode == kPrologueOpcode ? CodeMark::Kind::kPrologue : CodeMark::Kind::kInstruction,
          inst.source);
      if (inst.has(kIsCall)) {
        WriteCall(inst, kNone);
      } else if (inst.opcode == kPrologueOpcode) {
        out_.Prologue();
        cfa_is_set_up_ = saves_are_set_up_ = true;
      } else {
        out_.Write(inst);
      }
    }
    WriteTerminator(block);
  }

  // Leaving the upper halves of vector registers in use slows down code without AVX.
  void ClearUpperHalves(const Inst& inst) {
    if (info.uses_wide_vectors && !inst.has(kPassesWideVectors)) out_.Simple(X86::VZEROUPPER);
  }

  void WriteCall(const Inst& call, uint32_t landing_pad) {
    const Signature& signature = function.signatures[call.imm];
    const bool has_site = function.header.personality != kNone &&
                          (landing_pad != kNone || (signature.flags & kNoUnwind) == 0);
    ClearUpperHalves(call);
    if (has_site) {
      const CallSite site = {out_.NewLabel(), out_.NewLabel(), landing_pad,
                             landing_pad == kNone ? Range{} : signature.clauses};
      listing_.call_sites.push_back(site);
      out_.Item(ItemKind::kLabel, site.begin);
    }
    out_.Write(call);
    Mark(CodeMark::Kind::kAfterCall);
    if (has_site) out_.Item(ItemKind::kLabel, listing_.call_sites.back().end);
    if (subtarget.marks_branch_targets && (signature.flags & kReturnsTwice) != 0)
      out_.Simple(X86::ENDBR64);
  }

  void WriteTerminator(BlockId block) {
    const Inst& inst = code.terminator(block);
    const auto edges = code.edges(block);
    out_.set_origin(inst.origin);
    const bool is_exit = inst.opcode == kReturn || inst.opcode == kTailCall;
    Mark(is_exit ? CodeMark::Kind::kExit : CodeMark::Kind::kInstruction, inst.source);
    if (inst.opcode == kBranchOpcode) {
      WriteBranch(static_cast<Condition>(inst.imm), edges[0], edges[1]);
    } else if (is_exit) {
      ClearUpperHalves(inst);
      if (code.blocks[block].has_frame) out_.Epilogue();
      cfa_is_set_up_ = false;
      inst.opcode == kReturn ? out_.Simple(X86::RET64) : out_.Write(inst);
      if (inst.opcode == kTailCall) Mark(CodeMark::Kind::kAfterCall);
    } else if (inst.opcode == kUnreachable) {
      // A return address or a landing pad must lie within the function.
      if (next_ == kNone && !subtarget.is_naked) out_.Simple(X86::INT3);
    } else if (inst.has(kIsIndirectJump)) {
      out_.Write(inst);
    } else if (IsStatementOfItsOwn(block)) {
      out_.Jump(edges[0].target);
    } else {
      if (inst.has(kIsCall)) WriteCall(inst, edges[1].target);
      if (inst.opcode == kInlineAsm) {
        llvm::SmallVector<uint32_t> labels;
        for (const MachineEdge& edge : edges) labels.push_back(edge.target);
        out_.Write(inst, labels);
      }
      GoTo(edges[0].target);
    }
  }

  // Unoptimized, a `break` or `goto` is a place to stop, even if it leads to the next block.
  bool IsStatementOfItsOwn(BlockId block) const {
    return code.blocks[block].insts.size == 1 && code.terminator(block).opcode == kJumpOpcode &&
           is_unoptimized_;
  }

  // A short block that ends the function or jumps indirectly is repeated rather than jumped to.
  // Each copy of an indirect jump also gets a prediction of its own.
  bool IsWorthRepeating(BlockId block) const {
    constexpr uint32_t kMaxDispatch = 12;
    const Inst& terminator = code.terminator(block);
    const auto insts = code.code(block);
    if (subtarget.optimize_for_size) return false;
    if (insts[0].opcode == kPrologueOpcode) return false;
    if (terminator.opcode == kReturn && !code.blocks[block].has_frame) return insts.size() <= 4;
    if (terminator.opcode == kReturn)
      return insts.size() + frame.saved.size() + (frame.allocated != 0 ? 1 : 0) <= 3;
    if (terminator.opcode == kJumpOpcode && insts.size() <= 4) {
      const BlockId next = code.edges(block)[0].target;
      return code.terminator(next).has(kIsIndirectJump) && IsWorthRepeating(next);
    }
    return terminator.has(kIsIndirectJump) && insts.size() <= kMaxDispatch;
  }

  void GoTo(BlockId target) {
    if (target == next_) return;
    if (IsWorthRepeating(target) && std::ranges::none_of(code.code(target), [](const Inst& inst) {
          return inst.opcode == kInlineAsm || inst.has(kIsCall);
        })) {
      WriteBlock(target);
    } else {
      out_.Jump(target);
    }
  }

  void WriteBranch(Condition condition, MachineEdge taken, MachineEdge other) {
    const bool is_pair = condition >= kEAndNP;
    if (is_pair ? condition == kEAndNP
                : taken.target == next_ ||
                      (other.target != next_ && other.probability > taken.probability)) {
      condition = Invert(condition);
      std::swap(taken, other);
    }
    if (!is_pair) {
      if (taken.target != other.target) out_.JumpIf(condition, taken.target);
    } else if (taken.target == next_) {
      out_.JumpIf(kNE, taken.target);
      out_.JumpIf(kNP, other.target);
      return;
    } else {
      out_.JumpIf(kNE, taken.target);
      out_.JumpIf(kP, taken.target);
    }
    GoTo(other.target);
  }

  using BlockSymbol = std::pair<BlockId, uint32_t>;

  Listing& listing_;
  std::vector<CodeMark>* marks_;
  InstructionWriter out_;
  std::vector<BlockState> blocks_;
  std::vector<BlockSymbol> block_symbols_;
  BlockId next_ = kNone;
  const bool is_unoptimized_ = FindAttribute(function.attributes, "optnone").has_value();
  bool cfa_is_set_up_ = false;
  bool saves_are_set_up_ = false;
};

}  // namespace

void WriteFunction(const FinalCode& final_code, Listing& listing, std::vector<CodeMark>* marks) {
  FunctionWriter(final_code, listing, marks).Run();
}

}  // namespace dagd::x86
