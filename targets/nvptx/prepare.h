// The target's sweep over a freshly built DAG. It moves accesses out of the generic space, and
// turns arguments and results into accesses of their slots, so that generic code legalizes their
// types.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "dagcore/graph/rewriter.h"
#include "targets/nvptx/gpu.h"
#include "targets/nvptx/pointer_spaces.h"

namespace dagd::nvptx {

class Preparer : public Rewriter {
 public:
  void Run(Function& function, const Gpu& gpu);

 private:
  // An address with its space and alignment.
  struct Place {
    NodeId address;
    uint8_t space;
    uint8_t align_log2;
  };

  NodeId RewriteNode(NodeId old_id) override;
  NodeId RewriteTerminator(NodeId old_id) override;
  void RewritePhiInput(NodeId old_phi, NodeId old_value) override;
  void EnterBlock() override;

  // prepare_pointers.cc
  NodeId Cast(NodeId pointer, uint32_t from, uint32_t to);
  NodeId InSpace(NodeId old_id, uint8_t space);
  NodeId Narrow(NodeId old_id, uint8_t& space, bool is_only_read);
  std::pair<NodeId, uint64_t> SplitConstant(NodeId sum, int depth);
  NodeId AddKeepingConstantLast(NodeId base, NodeId offset);
  NodeId RewritePointer(NodeId old_id, uint8_t space);
  NodeId RewriteCast(NodeId old_id);
  NodeId RewriteAccess(NodeId old_id);
  NodeId RewriteTransfer(NodeId old_id);
  NodeId RewriteCompare(NodeId old_id);
  NodeId RewriteOperation(NodeId old_id);

  // prepare_calls.cc
  Place SlotPlace(uint32_t& symbol, std::string_view name, const Param& slot);
  Place NumberedSlot(std::vector<uint32_t>& symbols, std::string_view prefix, uint32_t slots,
                     uint32_t index);
  MemoryAccess AccessAt(const Place& place, uint32_t offset, Type type) const;
  NodeId LoadPart(const Place& place, const Param& slot, const Part& part, NodeFlags flags);
  void StorePart(const Place& place, const Param& slot, const Param& param, const Part& part,
                 NodeId value);
  void CopyByVal(const Place& to, const Param& param, NodeId old_address);
  NodeId RewriteArgument(NodeId old_id);
  NodeId RewriteByVal(NodeId old_id, const Place& slot, const Param& param);
  NodeId RewriteCall(NodeId old_id);
  NodeId RewriteCallResult(NodeId old_id);
  NodeId RewriteAsm(NodeId old_id);
  NodeId RewriteAsmResult(NodeId old_id);
  NodeId RewriteVariadic(NodeId old_id);
  void StoreResult(NodeId old_return);

  PointerSpaces spaces_;
  std::vector<NodeId> specific_;  // For an old pointer with a known space: its address there.
  Gpu gpu_;
  uint32_t own_slots_ = 0;
  // The slots' symbols, made at their first use.
  std::vector<uint32_t> parameter_symbols_;
  std::vector<uint32_t> argument_symbols_;
  uint32_t result_symbol_ = kNone;
  uint32_t returned_symbol_ = kNone;
};

}  // namespace dagd::nvptx
