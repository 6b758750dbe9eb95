// Joins the flows of bindings and of values: where each variable is, throughout allocated code.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/debug/binding_flow.h"
#include "dagcore/debug/value_flow.h"
#include "dagcore/debug/value_locator.h"

namespace dagd {

// Twice the position of an allocated instruction; one more for when it has clobbered registers.
using Moment = uint32_t;

// Lies within one block.
struct VariableSpan {
  uint32_t variable = 0;
  uint32_t description = 0;
  Moment begin = 0;
  Moment end = 0;
  Recipe::Choice choice{};
};

// Is told of each block and instruction in order, while the flow of values keeps step.
class VariableSpans {
 public:
  VariableSpans(ValueFlow& flow, ValueLocator& locator) : flow_(flow), locator_(locator) {}

  void Prepare(const Tracking& tracking);
  const Recipe& recipe(uint32_t description) const { return recipes_[description]; }

  void EnterBuiltBlock(BlockId block);
  void EnterBlock(Moment moment);
  // Applies the built block's bindings that stand before `origin`.
  void Reach(NodeId origin, Moment moment) {
    if (!pending_.empty() && pending_.front().before <= origin) ApplyBindings(origin, moment);
  }
  void NoteChanges(Moment moment);
  void LeaveBlock(Moment moment);

  std::span<const VariableSpan> in(BlockId block) const {
    return Slice(spans_, {block_starts_[block], block_starts_[block + 1] - block_starts_[block]});
  }

 private:
  struct Active {
    VariableSpan span;  // Its `begin` is kNone while the variable is nowhere.
    uint64_t signature = 0;
  };

  void ApplyBindings(NodeId origin, Moment moment);
  Active* Bind(uint32_t variable, uint32_t description, Moment moment);
  void Update(VariableSpan& span, Moment moment);
  void Close(VariableSpan& span, Moment moment);

  ValueFlow& flow_;
  ValueLocator& locator_;
  BindingFlow bindings_;
  std::vector<Recipe> recipes_;
  std::span<const Binding> pending_;
  std::vector<Active> active_;
  std::vector<uint32_t> positions_;  // For each variable: in `active_`, or kNone.
  std::vector<VariableSpan> spans_;
  std::vector<uint32_t> block_starts_;
};

}  // namespace dagd
