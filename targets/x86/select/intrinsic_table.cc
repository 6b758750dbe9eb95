#include "targets/x86/select/intrinsic_table.h"

#include <string>

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "targets/x86/isa/opcodes.h"

namespace dagd::x86 {
namespace {

using enum X86::Opcode;
using llvm::StringRef;
using Index = llvm::StringMap<llvm::SmallVector<const Intrinsic*, 2>>;

constexpr Intrinsic kIntrinsics[] = {
#include "targets/x86/select/intrinsics_avx512.def"
#include "targets/x86/select/intrinsics_sse.def"
};

Index MakeIndex() {
  Index index;
  for (const Intrinsic& row : kIntrinsics) {
    StringRef name = row.name;
    if (name.consume_back("*")) {
      for (const char* bits : {"128", "256", "512"}) index[name.str() + bits].push_back(&row);
    } else {
      index[name].push_back(&row);
    }
  }
  return index;
}

llvm::SmallString<64> WithoutLaneCounts(StringRef name) {
  llvm::SmallString<64> result;
  while (!name.empty()) {
    result += name.front();
    name = name.drop_front();
    if (result.ends_with(".v") && !name.empty() && llvm::isDigit(name.front())) {
      result += '*';
      name = name.drop_while(llvm::isDigit);
    }
  }
  return result;
}

}  // namespace

std::span<const Intrinsic* const> FindIntrinsic(std::string_view name) {
  static const Index& index = *new Index(MakeIndex());
  StringRef rest = name;
  if (!rest.consume_front("llvm.x86.")) return {};
  auto found = index.find(rest);
  if (found == index.end()) found = index.find(WithoutLaneCounts(rest));
  if (found == index.end()) return {};
  return {found->second.data(), found->second.size()};
}

}  // namespace dagd::x86
