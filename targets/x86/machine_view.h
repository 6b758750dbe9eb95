// Shows machine code as a DagView whose nodes are instructions.
#pragma once

#include <functional>
#include <string>

#include "dagcore/emit/listing.h"
#include "dagcore/machine/machine_function.h"
#include "dagcore/support/view.h"
#include "targets/target.h"

namespace dagd::x86 {

DagView ViewSelected(const Graph& graph, const SelectedCode& code, const SymbolNamer& names);

DagView ViewListing(const AllocatedCode& code, const Listing& listing,
                    const std::function<std::string(const ListingItem&)>& print);

}  // namespace dagd::x86
