// The builder that legalization steps write with. Make() takes a node of any type and operation and
// adds only legal ones, so a step may state its result in whatever types suit it.
//
// A value of an illegal type is a constant or a bundle: a node whose operands are the parts that
// its Layout names. Bundles have no users but other bundles, and are dead when the sweep ends.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dagcore/graph/rewriter.h"
#include "dagcore/legalize/layout.h"
#include "dagcore/legalize/subtarget.h"
#include "dagcore/support/stage.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

namespace dagd::legalize {

using Values = llvm::SmallVector<NodeId, 8>;
using Types = llvm::SmallVector<Type, 8>;

// In a shuffle mask.
inline constexpr int32_t kUndefLane = -1;

class Lowering : public Rewriter {
 public:
  using Rewriter::Make;
  using Rewriter::Map;
  using Rewriter::MapSpec;
  using Rewriter::old;
  using Rewriter::old_block;
  using Rewriter::old_uses;

  NodeId Make(const NodeSpec& spec) final;
  Type PredicateType(Type operand_type) const final;

  const Subtarget& subtarget() const { return *subtarget_; }
  const Legality& legality() const { return subtarget_->legality; }
  Layout LayoutOf(Type type) const { return dagd::LayoutOf(legality(), type); }
  Form FormOf(Type type) const { return LayoutOf(type).form; }
  // The table's entry for the registers that hold `type`; kExpand if they are of another kind.
  Action ActionOn(Op op, Type type) const;
  // Whether the target has its own way to do this.
  bool Has(Op op, Type type) const;
  bool Converts(Op op, Type to, Type from) const;
  // Whether the node now being legalized is all that is left to do before returning.
  bool in_tail_position() const { return before_return_ && depth_ == 1; }
  bool has_alloca();

  // Parts. `parts` must not point into graph().
  NodeId Join(Type type, std::span<const NodeId> parts);
  NodeId Join(Type type, NodeId part) { return Join(type, {&part, 1}); }
  NodeId PartOf(NodeId value, uint32_t index = 0);
  Values PartsOf(NodeId value);

  // The same all the way down to legal types. Unflatten takes its values off `registers`.
  void AppendRegisterTypes(Type type, Types& types) const;
  void Flatten(NodeId value, Values& registers);
  NodeId Unflatten(Type type, std::span<const NodeId>& registers);

  // Unlike Compare(), these give i1 lanes.
  NodeId Test(IntCond cond, NodeId a, NodeId b) { return Predicate(Op::kICmp, a, b, cond); }
  NodeId Test(FloatCond cond, NodeId a, NodeId b) { return Predicate(Op::kFCmp, a, b, cond); }
  NodeId TestImm(IntCond cond, NodeId a, uint64_t b) { return Test(cond, a, Const(TypeOf(a), b)); }
  NodeId Predicate(Op op, NodeId a, NodeId b, uint64_t imm = 0) {
    return Make(op, TypeOf(a).WithElement(kI1), {a, b}, 0, imm);
  }
  NodeId Not(NodeId a) { return BinaryImm(Op::kXor, a, ~0ULL); }
  NodeId Negate(NodeId a) { return Binary(Op::kSub, Const(TypeOf(a), 0), a); }
  NodeId AsInt(NodeId a) { return Bitcast(a, TypeOf(a).AsInt()); }
  NodeId Lane(NodeId vector, uint32_t index) {
    return Make(Op::kExtractLane, TypeOf(vector).element(), {vector, Const(kI64, index)});
  }
  NodeId BuildVector(Type type, std::span<const NodeId> lanes) {
    return Make(NodeSpec{Op::kBuildVector, type, lanes});
  }

  // Unlike Shuffle(), this gives equal masks one place, so that equal shuffles merge.
  NodeId SharedShuffle(NodeId a, NodeId b, std::span<const int32_t> mask);

  // Runs `body`, which updates the values, until it returns false. Gives the last values.
  Values DoWhile(Values values, llvm::function_ref<NodeId(Values&)> body);
  // Runs `body`, which updates the values, if `cond` holds. Gives the values either way.
  Values If(NodeId cond, Values values, llvm::function_ref<void(Values&)> body);

  // For code that starts side blocks: what `write` makes is not reused outside them.
  void Conditionally(llvm::function_ref<void()> write);

  // A frame object that others may use again once this is destroyed.
  class Scratch {
   public:
    Scratch(Lowering& lowering, uint64_t bytes);
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() { lowering_.free_scratch_.push_back(object_); }

    NodeId address() const { return lowering_.Leaf(Op::kFrameAddress, kPointer, object_); }
    uint8_t align_log2() const { return lowering_.function().frame_objects[object_].align_log2; }

   private:
    Lowering& lowering_;
    uint32_t object_;
  };

  std::vector<std::string>* applied_rules = nullptr;

 protected:
  void Configure(const Subtarget& subtarget, Stage last);
  // kLegal also where the work belongs to a later stage. All of `spec`'s types must be legal.
  Action ActionFor(const Graph& graph, const NodeSpec& spec) const;
  bool IsLegal(Type type) const { return type.is_none() || legality().IsLegal(type); }
  Stage last_stage() const { return last_; }
  void set_before_return(bool before_return) { before_return_ = before_return; }

 private:
  NodeId Dispatch(const NodeSpec& spec);
  bool HasLegalTypes(const NodeSpec& spec) const;
  Action TableAction(const Graph& graph, const NodeSpec& spec) const;
  NodeId ConstantPart(const Node& constant, uint32_t index);
  void StartSequel(Label label);
  Values FlattenAll(const Values& values);
  void UnflattenAll(std::span<const NodeId> registers, Values& values);
  Values MakePhis(const Values& registers, BlockId from);

  const Subtarget* subtarget_ = nullptr;
  Stage last_ = Stage::kLegalizeOps;
  bool has_masks_ = false;
  bool before_return_ = false;
  std::optional<bool> has_alloca_;
  NodeFlags strict_ = 0;  // kStrict while a strict operation is being replaced.
  uint32_t depth_ = 0;
  bool conditional_ = false;
  std::vector<uint32_t> free_scratch_;
  llvm::StringMap<uint32_t> mask_places_;
};

}  // namespace dagd::legalize
