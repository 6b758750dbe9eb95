#include "targets/nvptx/prepare.h"

#include "targets/nvptx/abi.h"

namespace dagd::nvptx {

void Preparer::Run(Function& function, const Gpu& gpu) {
  gpu_ = gpu;
  spaces_.Analyze(function, gpu);
  specific_.assign(function.graph.size(), kNone);
  parameter_symbols_.clear();
  argument_symbols_.clear();
  result_symbol_ = returned_symbol_ = kNone;
  for (Symbol& symbol : function.symbols) {
    if (symbol.signature != kNone) symbol.signature = AddSlotSignature(function, symbol.signature);
  }
  own_slots_ = AddSlotSignature(function, function.header.signature);
  Sweep(function);
  function.header.signature = own_slots_;
}

NodeId Preparer::RewriteNode(NodeId old_id) {
  const uint8_t space = spaces_.Of(old_id).space;
  return space == kGeneric ? RewriteOperation(old_id) : RewritePointer(old_id, space);
}

NodeId Preparer::RewriteOperation(NodeId old_id) {
  const Node& source = old()[old_id];
  switch (source.op) {
    case Op::kLoad:
    case Op::kStore:
    case Op::kAtomicRmw:
    case Op::kCmpXchg:
      return RewriteAccess(old_id);
    case Op::kMemcpy:
    case Op::kMemmove:
    case Op::kMemset:
      return RewriteTransfer(old_id);
    case Op::kAdd:
      if (!spaces_.IsPointer(old_id)) break;
      return AddKeepingConstantLast(Map(source.slots[0]), Map(source.slots[1]));
    case Op::kICmp:
      return RewriteCompare(old_id);
    case Op::kSpaceCast:
      return RewriteCast(old_id);
    case Op::kArgument:
      return RewriteArgument(old_id);
    case Op::kCall:
      return RewriteCall(old_id);
    case Op::kAsm:
      return RewriteAsm(old_id);
    case Op::kResult:
      if (old()[source.slots[0]].op == Op::kAsm) return RewriteAsmResult(old_id);
      if (old()[source.slots[0]].op != Op::kCall) break;
      return RewriteCallResult(old_id);
    case Op::kVaStart:
    case Op::kVaCopy:
    case Op::kVaArg:
      return RewriteVariadic(old_id);
    case Op::kThreadLocal:
      Unsupported("thread-local variables on NVPTX");
    default:
      break;
  }
  return Make(MapSpec(old_id));
}

NodeId Preparer::RewriteTerminator(NodeId old_id) {
  const Op op = old()[old_id].op;
  if (op == Op::kInvoke) Unsupported("exceptions on NVPTX");
  if (op == Op::kAsmGoto || op == Op::kIndirectJump) Unsupported("computed gotos on NVPTX");
  if (op != Op::kReturn) return Rewriter::RewriteTerminator(old_id);
  StoreResult(old_id);
  return Terminate({Op::kReturn, kNoType, {}}, {});
}

}  // namespace dagd::nvptx
