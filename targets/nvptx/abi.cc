#include "targets/nvptx/abi.h"

#include <algorithm>
#include <bit>

#include "dagcore/support/error.h"

namespace dagd::nvptx {
namespace {

constexpr uint8_t kMaxSlotAlignLog2 = 7;

// `leaf` is the type of the parameter's first part.
Param SlotFor(const Param& param, Type leaf, bool in_kernel) {
  if (param.size > kMaxSlotSize) Fail(ErrorKind::kLimit, "a parameter is over 64 KiB");
  const bool is_scalar =
      (param.flags & (kByVal | kAggregate)) == 0 &&
      ((leaf.is_scalar_int() && leaf.bits() <= 64) || leaf == kF32 || leaf == kF64);
  if (!is_scalar) {
    return {param.size, kAggregate, std::min(param.align_log2, kMaxSlotAlignLog2)};
  }
  const uint32_t size = std::max(std::bit_ceil(leaf.bytes()), in_kernel ? 1U : 4U);
  return {size, 0, static_cast<uint8_t>(std::countr_zero(size))};
}

bool IsSameSlot(const Param& a, const Param& b) {
  return a.size == b.size && a.flags == b.flags && a.align_log2 == b.align_log2;
}

}  // namespace

uint32_t AddSlotSignature(Function& function, uint32_t signature) {
  const Signature source = function.signatures[signature];
  const bool in_kernel = source.convention == CallingConvention::kKernel;
  Signature slots{.convention = source.convention};
  slots.params.begin = function.params.size();
  const bool is_variadic = (source.flags & kVariadic) != 0;
  uint32_t part = source.parts.begin;
  for (uint32_t i = 0; i < (is_variadic ? source.fixed_params : source.params.size); ++i) {
    while (part < source.parts.end() && function.parts[part].param < i) ++part;
    const Type leaf = part < source.parts.end() ? function.parts[part].leaf : kNoType;
    function.params.push_back(SlotFor(function.params[source.params.begin + i], leaf, in_kernel));
  }
  if (is_variadic) function.params.push_back(SlotFor({}, kPointer, in_kernel));
  slots.fixed_params = slots.params.size = function.params.size() - slots.params.begin;
  if (source.result_parts.size != 0) {
    slots.result = SlotFor(source.result, function.parts[source.result_parts.begin].leaf, false);
  }
  function.signatures.push_back(slots);
  return function.signatures.size() - 1;
}

bool HaveSameSlots(const Function& function, const Signature& a, const Signature& b) {
  return IsSameSlot(a.result, b.result) &&
         std::ranges::equal(Slice(function.params, a.params), Slice(function.params, b.params),
                            IsSameSlot);
}

std::string SlotDeclaration(const Param& slot, std::string_view name) {
  if ((slot.flags & kAggregate) == 0) {
    return (".param .b" + std::to_string(slot.size * 8) + " ").append(name);
  }
  return (".param .align " + std::to_string(1 << slot.align_log2) + " .b8 ").append(name) + "[" +
         std::to_string(std::max(slot.size, 1U)) + "]";
}

Prototype PrototypeOf(const Function& function, const Signature& slots, bool with_names) {
  Prototype prototype{.after_name = "("};
  if (with_names) {
    prototype.before_name = slots.convention == CallingConvention::kKernel ? ".entry " : ".func ";
  }
  if (slots.result.size != 0) {
    prototype.before_name +=
        "(" + SlotDeclaration(slots.result, with_names ? kOwnResult : "_") + ") ";
  }
  for (uint32_t i = 0; i < slots.params.size; ++i) {
    if (i != 0) prototype.after_name += ", ";
    prototype.after_name +=
        SlotDeclaration(function.params[slots.params.begin + i],
                        with_names ? std::string(kOwnParameter) + std::to_string(i) : "_");
  }
  prototype.after_name += ")";
  return prototype;
}

}  // namespace dagd::nvptx
