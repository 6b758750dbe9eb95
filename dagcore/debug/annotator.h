// Makes a function's CodeNotes, beside the last stages of a target with a fixed set of registers.
// It only looks on, so the code is the same without it.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "dagcore/debug/code_mark.h"
#include "dagcore/debug/code_notes.h"
#include "dagcore/debug/variable_spans.h"
#include "dagcore/emit/listing.h"
#include "dagcore/machine/tail_merger.h"

namespace dagd {

// A part of a call's arguments that travels in a register.
struct PassedValue {
  NodeId call = 0;
  NodeId value = 0;
  Reg reg = kNoReg;
};

class CodeAnnotator {
 public:
  // The target fills this in: `objects` before Finish(), and the rest before all else.
  MachinePlaces& machine() { return machine_; }

  // `registers` has the register of each node, or kNoReg.
  void AfterSelection(Function& function, const SelectedCode& selected,
                      std::span<const Reg> registers, std::span<const PassedValue> passed);
  // Makes each instruction's `source` a tag, which later stages must keep.
  void AfterAllocation(AllocatedCode& code);
  CodeNotes& Finish(const Listing& listing, std::span<const CodeMark> marks,
                    std::span<const MergedSources> merges);
  const CodeNotes& notes() const { return notes_; }

 private:
  struct Tagged {
    NodeId origin = kNone;
    BlockId block = 0;
    uint32_t flags = 0;
    Range arguments{};             // Of a call, in `arguments_`.
    uint32_t next_merged = kNone;  // In `merged_`.
  };
  struct Argument {
    NodeId origin = 0;
    NodeId call = 0;
    Reg reg = kNoReg;
    Recipe recipe;
  };
  struct KnownArgument {
    uint32_t argument = 0;
    Recipe::Choice choice{};
  };
  // The items of one instruction, or of a part of it.
  struct Step {
    uint32_t tag = kNone;
    uint32_t flags = 0;
    CodePoint begin = 0;
    CodePoint after_call = kNone;
    bool is_exit = false;
    RegMask restored = 0;  // Registers that the epilogue may have given back.

    bool is_tail_call() const { return is_exit && after_call != kNone; }
  };
  struct Merged {
    uint32_t tag;
    uint32_t next;
  };

  void WalkBlock(AllocatedCode& code, BlockId block, const Block& built);
  Range KnownArguments(NodeId origin);

  void ListSteps(const Listing& listing, std::span<const CodeMark> marks);
  std::span<const uint32_t> MergedWith(uint32_t tag);
  void AddRow(const Step& step);
  void AddCall(const Step& step);
  void AddRanges(std::span<const Step> run, CodePoint end);
  bool HoldsAt(const VariableSpan& span, uint32_t tag, bool during_call) const;
  void AddRange(const VariableSpan& span, CodePoint begin, CodePoint end);
  void WriteRanges();

  Function* function_ = nullptr;
  MachinePlaces machine_;
  ValueFlow flow_;
  ValueLocator locator_;
  VariableSpans spans_{flow_, locator_};
  bool follows_values_ = false;
  std::vector<Argument> passed_;  // By origin.
  std::vector<KnownArgument> arguments_;
  std::vector<Tagged> tagged_;
  std::vector<Merged> merged_;
  std::vector<uint32_t> merged_tags_;
  std::vector<Step> steps_;
  std::vector<CodePoint> points_;  // For each moment of a run.
  std::vector<VariableSpan> ranges_;
  std::vector<uint32_t> last_ranges_;  // For each variable.
  CodeNotes notes_;
};

}  // namespace dagd
