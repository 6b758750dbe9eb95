#include "server/digest.h"

#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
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

Digest DigestOf(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hasher;
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    hasher.update(llvm::StringRef(reinterpret_cast<const char*>(&size), sizeof size));
    hasher.update(llvm::StringRef(part));
  }
  return hasher.final();
}

std::string ToHex(const Digest& digest) { return llvm::toHex(digest, /*LowerCase=*/true); }

std::optional<Digest> DigestFromHex(std::string_view hex) {
  Digest digest;
  std::string bytes;
  if (hex.size() != 2 * digest.size() || !llvm::tryGetFromHex(hex, bytes)) return std::nullopt;
  std::ranges::copy(bytes, digest.begin());
  return digest;
}

std::string BuildId() {
  std::string id;
  dl_iterate_phdr(ReadBuildId, &id);
  if (id.empty()) std::abort();  // Without it, another build's cache entries would be hits.
  return llvm::toHex(id, /*LowerCase=*/true);
}

}  // namespace dagd
