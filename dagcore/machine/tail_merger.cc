#include "dagcore/machine/tail_merger.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace dagd {
namespace {

// A shorter ending is not worth a jump, unless the block has one anyway.
constexpr uint32_t kMinLength = 3;

bool IsSame(const Inst& a, const Inst& b) {
  return a.opcode == b.opcode && a.def == b.def && a.uses == b.uses && a.imm == b.imm &&
         a.location == b.location && a.flags == b.flags;
}

uint64_t Mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

}  // namespace

void TailMerger::Run(AllocatedCode& code, std::vector<MergedSources>* merges) {
  const uint32_t count = code.blocks.size();
  if (count < 3) return;
  code_ = &code;
  merges_ = merges;
  endings_.clear();
  forwards_.resize(count);
  successors_.resize(count);
  std::ranges::iota(forwards_, 0);
  std::ranges::iota(successors_, 1);
  successors_.back() = kNone;
  header_frequencies_.assign(1, 1);
  for (const MachineBlock& block : code.blocks) {
    if (block.is_loop_header) header_frequencies_.push_back(block.frequency);
  }

  for (BlockId block = count; block-- > 1;) {
    const Range edges = code.blocks[block].edges;
    if (edges.size > 2) continue;
    for (uint32_t edge = edges.begin; edge < edges.end(); ++edge) {
      code.edge_pool[edge].target = forwards_[code.edge_pool[edge].target];
    }
    while (MergeEnding(block)) {
    }
    const MachineBlock& info = code.blocks[block];
    if (info.insts.size == 1 && code.terminator(block).opcode == kJumpOpcode &&
        !info.is_loop_header) {
      forwards_[block] = code.edges(block)[0].target;
    }
  }
  if (code.blocks.size() != count) Renumber();
}

// From the last two instructions and the successors.
uint64_t TailMerger::EndingKey(BlockId block) const {
  uint64_t hash = code_->blocks[block].loop;
  for (const MachineEdge& edge : code_->edges(block)) hash = Mix(hash, edge.target);
  const auto insts = code_->code(block);
  for (const Inst& inst : insts.last(std::min<size_t>(insts.size(), 2))) {
    hash = Mix(hash, inst.opcode | inst.def << 16 | uint64_t{inst.uses[0]} << 24 |
                         uint64_t{inst.uses[1]} << 32 | uint64_t{inst.uses[Inst::kBase]} << 40);
    hash = Mix(hash, inst.imm + inst.location.displacement + (int64_t{inst.location.index} << 24));
  }
  return hash >> 1;
}

uint32_t TailMerger::CommonLength(BlockId a, BlockId b) const {
  if (code_->blocks[a].loop != code_->blocks[b].loop ||
      code_->blocks[a].has_frame != code_->blocks[b].has_frame ||
      !std::ranges::equal(code_->edges(a), code_->edges(b), {}, &MachineEdge::target,
                          &MachineEdge::target)) {
    return 0;
  }
  const auto first = code_->code(a);
  const auto second = code_->code(b);
  return std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend(), IsSame).first -
         first.rbegin();
}

bool TailMerger::MergeEnding(BlockId block) {
  const uint32_t size = code_->blocks[block].insts.size;
  const bool ends_in_jump = code_->terminator(block).opcode == kJumpOpcode;
  // An interpreter's dispatch is repeated in each block that jumps to it, to be predicted apart.
  if (ends_in_jump && (size == 1 || code_->edges(code_->edges(block)[0].target).size() > 2))
    return false;
  const auto [entry, is_new] = endings_.try_emplace(EndingKey(block), block);
  if (is_new) return false;
  const BlockId other = entry->second;
  const uint32_t length = CommonLength(block, other);
  const bool shares_all_of_other = length == code_->blocks[other].insts.size;
  const bool is_free = length == size && shares_all_of_other;
  // In a loop, each path is best left its own branches and its own chance to fall through.
  const bool is_hot =
      code_->blocks[block].frequency > 2 && code_->blocks[block].loop != 0 &&
      code_->blocks[block].frequency * 8 > header_frequencies_[code_->blocks[block].loop];
  const uint32_t needed = ends_in_jump && (shares_all_of_other || length == size) ? 2 : kMinLength;
  if (length == 0 || (!is_free && (is_hot || length < needed))) {
    entry->second = block;
    return false;
  }

  for (uint32_t i = 0; i < length && merges_ != nullptr; ++i) {
    const uint32_t kept = code_->code(other).last(length)[i].source;
    const uint32_t dropped = code_->code(block).last(length)[i].source;
    if (kept != kNone && dropped != kNone) merges_->emplace_back(kept, dropped);
  }
  BlockId shared = other;
  if (!shares_all_of_other) {
    entry->second = shared = SplitOff(other, length);
    endings_[EndingKey(other)] = other;
  }
  code_->blocks[shared].frequency += code_->blocks[block].frequency;
  EndWithJump(block, length, shared);
  return true;
}

BlockId TailMerger::SplitOff(BlockId block, uint32_t length) {
  const BlockId tail = code_->blocks.size();
  MachineBlock info = code_->blocks[block];
  // The jump takes the place of the ending's first instruction, so the ending moves.
  const uint32_t first = info.insts.end() - length;
  info.insts = {static_cast<uint32_t>(code_->insts.size()), length};
  info.is_loop_header = false;
  for (uint32_t i = first; i < first + length; ++i) code_->insts.push_back(code_->insts[i]);
  code_->blocks.push_back(info);
  forwards_.push_back(tail);
  successors_.push_back(std::exchange(successors_[block], tail));
  EndWithJump(block, length, tail);
  return tail;
}

void TailMerger::EndWithJump(BlockId block, uint32_t dropped, BlockId target) {
  MachineBlock& info = code_->blocks[block];
  info.insts.size -= dropped - 1;
  Inst& jump = code_->insts[info.insts.end() - 1];
  jump = {.opcode = kJumpOpcode, .origin = jump.origin, .source = jump.source};
  info.edges = {static_cast<uint32_t>(code_->edge_pool.size()), 1};
  code_->edge_pool.push_back({target});
}

void TailMerger::Renumber() {
  old_blocks_.swap(code_->blocks);
  code_->blocks.clear();
  std::vector<BlockId>& new_ids = forwards_;
  for (BlockId block = 0; block != kNone; block = successors_[block]) {
    new_ids[block] = code_->blocks.size();
    code_->blocks.push_back(old_blocks_[block]);
  }
  for (MachineEdge& edge : code_->edge_pool) edge.target = new_ids[edge.target];
}

}  // namespace dagd
