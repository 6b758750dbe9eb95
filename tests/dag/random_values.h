// Random expressions. They may be poison, but never depend on what the target is free to choose,
// such as the bits of a NaN.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dagcore/graph/builder.h"
#include "tests/dag/random.h"

namespace dagd {

// Gives a function its signature, and starts its entry block. Returns the arguments.
std::vector<NodeId> BeginFunction(DagBuilder& builder, Function& function,
                                  std::span<const Type> parameters);

class RandomValues : public DagBuilder {
 public:
  static constexpr uint32_t kInputBytes = 512;

  RandomValues(Function& function, uint64_t seed, std::span<const Type> types);

 protected:
  Type AnyType() { return random_.Pick(types_); }
  NodeId Expression(Type type, uint32_t depth);
  NodeId Literal(Type type);
  // A value from the buffer.
  NodeId Input(Type type);
  // Offers the value to later expressions.
  NodeId Keep(NodeId value) { return kept_.emplace_back(value); }
  // The value in a form that memory keeps exactly.
  NodeId WholeBytes(NodeId value);
  // For a place in the buffer.
  MemoryAccess Access(Type type, uint32_t offset);

  Random random_;
  NodeId buffer_;
  std::vector<NodeId> kept_;

 private:
  NodeId Operand(Type type);
  NodeId IntegerOperation(Type type, uint32_t depth);
  NodeId FloatOperation(Type type, uint32_t depth);
  NodeId Predicate(Type type, uint32_t depth);
  NodeId Conversion(Type type, uint32_t depth);
  NodeId VectorOperation(Type type, uint32_t depth);
  NodeId FromVector(Type type, uint32_t depth);
  NodeId Divisor(Type type, uint32_t depth);
  NodeId WithoutNan(NodeId value);
  NodeId LaneIndex(Type vector);
  NodeFlags Maybe(NodeFlags flags) { return random_.OneIn(8) ? flags & random_.Next() : 0; }
  // One of the types that satisfy `wanted`, or kNoType.
  template <typename Wanted>
  Type SomeType(Wanted wanted);

  std::span<const Type> types_;
};

}  // namespace dagd
