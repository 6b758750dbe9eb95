// Simplifies a DAG in one sweep. Each node goes through combine.rules as it is made, and so do the
// nodes that a rule makes, to a bounded depth.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "dagcore/analysis/quick_bits.h"
#include "dagcore/graph/rewriter.h"
#include "dagcore/legalize/subtarget.h"

namespace dagd {

// Keep one object: it reuses its buffers.
class Combiner final : public Rewriter {
 public:
  // Before legalization. Drops the hints.
  void Run(Function& function, const Subtarget& subtarget) { Combine(function, subtarget, false); }
  // After it. A node is kept, or replaced by nodes that are Action::kLegal.
  void RunLegal(Function& function, const Subtarget& subtarget) {
    Combine(function, subtarget, true);
  }

  // From now on the line of each rule that applies is added to `lines`.
  void TraceRules(std::vector<uint32_t>* lines) { trace_ = lines; }

  using Rewriter::Make;
  NodeId Make(const NodeSpec& spec) override;

 private:
  // Bytes of memory, at a constant distance from some node.
  struct Place {
    NodeId base = kNone;
    uint32_t size = 0;
    int64_t offset = 0;
  };
  struct StoreRecord {
    Place place;
    NodeId address = kNone;
    NodeId value = kNone;
    MemoryAccess access{};
    NodeId origin = kNone;
  };
  // Byte `index` of a node, or without a node the constant `index`.
  struct ByteSource {
    NodeId node = kNone;
    uint32_t index = 0;

    bool is_zero() const { return node == kNone && index == 0; }
  };

  // The sweep: combiner.cc.
  void Combine(Function& function, const Subtarget& subtarget, bool legal_only);
  void EnterBlock() override { ForgetMemory(); }
  void ForgetMemory();
  NodeId RewritePhi(NodeId old_id) override;
  NodeId RewriteNode(NodeId old_id) override;
  NodeId RewriteTerminator(NodeId old_id) override;
  NodeId RewriteOperation(NodeId old_id);
  NodeId origin() const { return old().origins[old_node_]; }
  void AddUses(NodeId id, NodeId old_id);
  bool IsLegal(const NodeSpec& spec) const;
  bool MayRewrite(const NodeSpec& spec) const;

  // What `rewrite` returns, or kNone if it needed a node that may not be made.
  template <typename Rewrite>
  NodeId Attempt(Rewrite rewrite) {
    const bool outer_failed = std::exchange(failed_, false);
    ++depth_;
    const NodeId id = rewrite();
    --depth_;
    return std::exchange(failed_, outer_failed) ? kNone : id;
  }

  // The rules and their vocabulary: rules.cc.
  NodeId Simplify(const NodeSpec& root);
  // Whether the node goes away with its user, and took no more time where it stood.
  bool Foldable(NodeId id) const { return IsLocal(id) && (id >= uses_.size() || uses_[id] <= 1); }
  bool IsLocal(NodeId id) const { return graph().homes[id] == current_block(); }
  bool IsConstant(NodeId id) const {
    return node(id).op == Op::kConst || node(id).op == Op::kWideConst;
  }
  // Whether instructions are likely to take it as an immediate.
  static bool IsSmall(uint64_t value, uint32_t bits) {
    return SignExtend(value, bits) == SignExtend(SignExtend(value, bits), 32);
  }
  uint32_t Width(NodeId id) const { return TypeOf(id).lane_bits(); }
  bool IsLegal(Type type) const { return subtarget_->legality.IsLegal(type); }
  // Whether the target has a better way than the generic expansion.
  bool Has(Op op, Type type) const;
  bool HasConversion(Op op, Type to, Type from) const;
  bool IsZeroIn(NodeId id, uint64_t mask);
  bool IsNonNegative(NodeId id);
  bool FitsUnsigned(NodeId id, uint32_t bits);
  uint32_t SignBits(NodeId id) { return quick_bits_.Of(id).sign_bits; }
  NodeId KnownResult(const NodeSpec& spec);
  NodeId MultiplyByWideConstant(NodeId x, NodeId factor);
  bool IsFloat(NodeId constant, double value) const;
  NodeId Reciprocal(NodeId constant, bool may_round);

  // division.cc
  NodeId DivideByConstant(const NodeSpec& spec);
  NodeId UnsignedQuotient(NodeId x, const llvm::APInt& divisor);
  NodeId SignedQuotient(NodeId x, const llvm::APInt& divisor);
  NodeId ExactQuotient(NodeId x, const llvm::APInt& divisor, bool is_signed);
  NodeId MultiplyHigh(NodeId x, const llvm::APInt& factor, bool is_signed, uint32_t shift);
  NodeId TestDivisibility(NodeId old_compare);

  // demanded.cc. These return a simpler node that agrees in the bits or lanes of `mask`, or kNone.
  NodeId DemandBits(NodeId id, uint64_t mask, uint32_t depth = 0);
  NodeId DropIdleOperation(NodeId id, uint64_t mask);
  NodeId DemandLanes(NodeId id, uint64_t mask, uint32_t depth = 0);
  // `spec` with its operand `index` simplified by DemandBits(), or kNone.
  NodeId DemandOfOperand(const NodeSpec& spec, uint32_t index, uint64_t mask);

  // vectors.cc
  NodeId FindLane(NodeId vector, uint64_t lane, Type type);
  NodeId InsertIntoList(NodeId vector, NodeId value, uint64_t lane);
  NodeId SimplifyBuildVector(const NodeSpec& spec);
  NodeId SimplifyShuffle(const NodeSpec& spec);
  NodeId MergeShuffles(const NodeSpec& spec);

  // bytes.cc
  void TraceBytes(NodeId id, std::span<ByteSource> bytes, uint32_t& budget);
  bool TraceOperation(const NodeSpec& spec, std::span<ByteSource> bytes, uint32_t& budget);
  NodeId AssembleBytes(std::span<const ByteSource> bytes, Type type);
  NodeId LoadBytes(std::span<const ByteSource> bytes, Type type, bool reversed);
  NodeId GatherBytes(const NodeSpec& spec);

  // memory.cc
  Place PlaceOf(NodeId address, MemoryAccess access) const;
  bool AreDisjoint(const Place& a, const Place& b) const;
  bool AllowsAccess(Type type, uint32_t align_log2) const;
  // Whether the load has no other user, and reading its memory again here gives the same.
  bool CanReload(NodeId id) const;
  NodeId Reload(NodeId load, uint32_t offset, Type type);
  NodeId NarrowLoad(NodeId load, uint64_t first_bit, uint32_t bits, Extension extension, Type type);
  NodeId RewriteLoad(const NodeSpec& spec);
  NodeId ForwardStore(const StoreRecord& store, const Place& place, Type type);
  void RewriteStore(const NodeSpec& spec);
  void SimplifyStoredValue(StoreRecord& store);
  void NarrowStore(StoreRecord& store);
  bool MayMerge(const StoreRecord& store) const;
  size_t MergeStores(std::span<StoreRecord> stores);
  void EmitStore(const StoreRecord& store);
  void FlushStores();

  const Subtarget* subtarget_ = nullptr;
  bool legal_only_ = false;
  bool keeps_accesses_ = false;  // A debugger is to see, and may change, each variable in memory.
  bool failed_ = false;          // The current attempt has made an illegal node.
  uint32_t depth_ = 0;
  NodeId old_node_ = kNone;     // The one being rewritten.
  uint32_t fuel_ = 0;           // How many more nodes may go through the rules for this old node.
  std::vector<uint32_t> uses_;  // Of new nodes, as the old graph foretells.
  QuickBits quick_bits_{*this};
  std::vector<uint32_t>* trace_ = nullptr;

  NodeId first_after_write_ = 0;            // Loads from here on have seen memory as it is now.
  std::vector<StoreRecord> recent_stores_;  // Whose values are still in memory.
  std::vector<StoreRecord> held_stores_;    // Not yet made, in the hope of merging them.
};

}  // namespace dagd
