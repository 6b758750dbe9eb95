// What one GPU can do, and the operations that it does in a way of its own.
#pragma once

#include "dagcore/legalize/subtarget.h"
#include "targets/nvptx/gpu.h"

namespace dagd::nvptx {

class GpuSubtarget : public Subtarget {
 public:
  GpuSubtarget(const Gpu& gpu, bool flushes_denormals);

  NodeId Lower(DagBuilder& builder, const NodeSpec& spec) const override;

  const Gpu gpu;
  const bool flushes_denormals;  // Those of float; the wider and narrower types keep theirs.

 private:
  void DeclareIntegers();
  void DeclareFloats();
  void DeclareConversions();
  bool IsNativeRmw(RmwKind kind, Type type) const;
  NodeId LowerAtomic(DagBuilder& builder, const NodeSpec& spec) const;
};

}  // namespace dagd::nvptx
