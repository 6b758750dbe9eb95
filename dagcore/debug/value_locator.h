// Turns tracked values into DWARF's operations on the places of machine values.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dagcore/debug/code_notes.h"
#include "dagcore/debug/value_flow.h"
#include "dagcore/graph/function.h"

namespace dagd {

struct FramePlace {
  bool exists = false;
  Reg base = kNoReg;  // Else the offset is from the CFA.
  int64_t offset = 0;
  // An over-aligned object lies at `inner_offset` from that address, rounded down.
  uint32_t alignment = 0;
  uint32_t inner_offset = 0;
};

// What a target tells of one function.
struct MachinePlaces {
  std::array<uint8_t, kNumPhysical> dwarf_numbers{};
  RegMask callee_saved = 0;
  std::vector<ArgumentPlace> arguments;  // For each part.
  bool overwrites_arguments = false;     // Those on the stack.
  std::vector<FramePlace> objects;       // Known after allocation.
};

// The machine values that some tracked values are made from.
struct Recipe {
  static constexpr uint32_t kMaxValues = 4;
  // A place for each, or kOnEntry for an argument that only the caller may still know.
  using Choice = std::array<Place, kMaxValues>;
  static constexpr Place kOnEntry = kNone - 1;

  Range tracked;  // In Tracking::operands.
  bool is_possible = true;
  uint8_t count = 0;
  std::array<ValueId, kMaxValues> values{};
  uint64_t signature = 0;
};

class ValueLocator {
 public:
  // `registers` has the selected register of each node, or kNoReg.
  void Prepare(Function& function, std::span<const Reg> registers, const MachinePlaces& machine,
               ValueFlow& flow);

  // Also tells the flow which values to follow.
  Recipe Plan(Range tracked);
  // From where the flow stands. False if a value is nowhere.
  bool Choose(const Recipe& recipe, Recipe::Choice& choice) const;
  // Appends a serialized ValueLocation for each tracked value. False if one cannot be said.
  bool Describe(const Recipe& recipe, const Recipe::Choice& choice, std::string& out);

 private:
  using Form = ValueLocation::Form;
  struct Result {
    Form form = Form::kComputed;
    uint8_t bytes = 0;
    bool is_possible = true;
  };
  static constexpr Result kImpossible = {Form::kComputed, 0, false};

  const ArgumentPlace* ArgumentOf(ValueId value) const;
  void Collect(uint32_t tracked, Recipe& recipe, int& budget) const;

  // These append to `code_`.
  Result Write(uint32_t tracked);
  Result WriteMachineValue(ValueId value, Type type);
  Result WriteOperation(const TrackedValue& value);
  Result WriteParts(const TrackedValue& value);
  bool Push(uint32_t tracked, Extension extension);
  bool PushFrameAddress(uint32_t object);
  void PushCfaOffset(int64_t offset);
  std::string TakeCode(size_t start);

  const Tracking* tracking_ = nullptr;
  const MachinePlaces* machine_ = nullptr;
  ValueFlow* flow_ = nullptr;
  bool is_dwarf4_ = false;
  std::vector<ValueId> machine_values_;  // For each tracked node or argument; kNone if it has none.
  std::vector<NodeId> kept_;

  const Recipe* recipe_ = nullptr;
  const Recipe::Choice* choice_ = nullptr;
  std::string code_;
};

}  // namespace dagd
