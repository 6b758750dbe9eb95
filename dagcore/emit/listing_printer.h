// Shows a listing's items as assembly, for views.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "dagcore/emit/mc_target.h"

namespace dagd {

class ListingPrinter {
 public:
  ListingPrinter(const McTarget& target, Syntax syntax);

  // `names` gives the name of one of Function::symbols.
  std::string Print(const Listing& listing, const ListingItem& item,
                    const std::function<std::string(uint32_t)>& names);

 private:
  const McTarget& target_;
  std::unique_ptr<llvm::MCContext> context_;
  std::unique_ptr<llvm::MCInstPrinter> printer_;
};

}  // namespace dagd
