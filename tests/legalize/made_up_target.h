// Seeded legality tables, from ones with little more than the basics to ones with everything.
#pragma once

#include <cstdint>
#include <string>

#include "dagcore/legalize/subtarget.h"
#include "tests/dag/random.h"

namespace dagd {

class MadeUpTarget : public Subtarget {
 public:
  enum class Family : uint8_t {
    kProcessor,  // Integers from i8, every float, vector registers, a runtime library.
    kGpu,        // Integers from i16, packed pairs, aligned and extending accesses, no library.
  };

  MadeUpTarget(Family family, uint64_t seed);

  NodeId Lower(DagBuilder& /*builder*/, const NodeSpec& /*spec*/) const override { return kNone; }

  // The first live node that the tables do not call legal, or "".
  std::string FindIllegalNode(const Function& function) const;

 private:
  void AddTypes(Family family);
  void DeclareOperations(Type type);
  void DeclareConversions(Type to, Type from);
  Action SomeAction();

  Random random_;
  uint32_t legal_in_four_;
};

}  // namespace dagd
