#include "dagcore/legalize/legality.h"

#include "dagcore/support/error.h"

namespace dagd {

void Legality::AddType(Type type) {
  if (IsLegal(type)) return;
  if (types_.size() == kMaxTypes) InternalError("too many legal types");
  size_t slot = FirstSlot(type);
  while (slots_[slot] != kIllegal) slot = (slot + 1) % kSlots;
  slots_[slot] = types_.size();
  types_.push_back(type);
}

void Legality::Set(Action action, std::initializer_list<Op> ops, std::span<const Type> types) {
  for (const Type type : types) {
    if (!type.is_none() && !IsLegal(type)) continue;
    for (const Op op : ops) actions_[IndexOf(type)][static_cast<size_t>(op)] = action;
  }
}

void Legality::SetConversion(Action action, Op op, Type to, Type from) {
  if (!IsLegal(to) || !IsLegal(from)) return;
  conversions_[ConversionIndex(op)][IndexOf(to)][IndexOf(from)] = action;
}

}  // namespace dagd
