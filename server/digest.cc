#include "server/digest.h"

#include <link.h>

#include <cstdlib>
#include <span>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace dagd {
namespace {

std::string_view FindBuildIdNote(std::string_view notes) {
  constexpr size_t kNoteAlignment = 4;
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(notes.data());
    const size_t start = sizeof note + llvm::alignTo(note.n_namesz, kNoteAlignment);
    if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(start, note.n_descsz);
    notes.remove_prefix(start + llvm::alignTo(note.n_descsz, kNoteAlignment));
  }
  return {};
}

int ReadBuildId(dl_phdr_info* object, size_t /*size*/, void* result) {
  for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    *static_cast<std::string*>(result) += FindBuildIdNote({notes, segment.p_memsz});
  }
  return 1;  // The executable comes first.
}

}  // namespace

std::string BuildId() {
  std::string id;
  dl_iterate_phdr(ReadBuildId, &id);
  if (id.empty()) std::abort();  // Without it, another build's cache entries would be hits.
  return llvm::toHex(id, /*LowerCase=*/true);
}

}  // namespace dagd
