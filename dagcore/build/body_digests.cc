#include "dagcore/build/body_digests.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "llvm/Bitcode/LLVMBitCodes.h"
#include "llvm/Bitstream/BitstreamReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Endian.h"

namespace dagd {
namespace {

using llvm::BitstreamEntry;

constexpr std::string_view kMagic = "BC\xC0\xDE";
constexpr uint64_t kWordBits = 32;

void AddNumbers(llvm::BLAKE3& hash, llvm::ArrayRef<uint64_t> numbers) {
  hash.update(llvm::StringRef(reinterpret_cast<const char*>(numbers.data()),
                              numbers.size() * sizeof(uint64_t)));
}

// These follow from the bodies' sizes or contents, and have no bearing on how a body is read.
bool IsIgnoredBlock(unsigned id) {
  return id == llvm::bitc::SYMTAB_BLOCK_ID || id == llvm::bitc::USELIST_BLOCK_ID ||
         id == llvm::bitc::GLOBALVAL_SUMMARY_BLOCK_ID ||
         id == llvm::bitc::FULL_LTO_GLOBALVAL_SUMMARY_BLOCK_ID;
}

// Each method returns false, or nothing, on what it does not expect.
class Scanner {
 public:
  explicit Scanner(std::string_view ir) : ir_(ir), cursor_(llvm::StringRef(ir)) {}

  // For each body, in the file's order.
  std::vector<BodyDigest> Scan() {
    constexpr size_t kMinBlockBytes = 8;
    if (!ir_.starts_with(kMagic) || !Get(cursor_.Read(kWordBits))) return {};
    while (cursor_.getCurrentByteNo() + kMinBlockBytes < ir_.size()) {
      const auto entry = Get(cursor_.advance());
      if (!entry || entry->Kind != BitstreamEntry::SubBlock) return {};
      const bool is_module = entry->ID == llvm::bitc::MODULE_BLOCK_ID;
      if (!(is_module ? ScanModule() : AddBlock(entry->ID, context_))) return {};
    }
    if (!has_checked_offsets_) return {};
    const BodyDigest context = context_.final();
    for (uint64_t position = 0; position < bodies_.size(); ++position) {
      llvm::BLAKE3 hash;
      hash.update(context);
      AddNumbers(hash, position);
      hash.update(bodies_[position]);
      bodies_[position] = hash.final();
    }
    return std::move(bodies_);
  }

 private:
  template <typename T>
  static std::optional<T> Get(llvm::Expected<T> result) {
    return llvm::expectedToOptional(std::move(result));
  }

  bool ScanModule() {
    if (llvm::errorToBool(cursor_.EnterSubBlock(llvm::bitc::MODULE_BLOCK_ID))) return false;
    while (true) {
      const uint64_t start = cursor_.GetCurrentBitNo();
      const auto entry = Get(cursor_.advance());
      if (!entry || entry->Kind == BitstreamEntry::Error) return false;
      if (entry->Kind == BitstreamEntry::EndBlock) return true;
      const bool is_record = entry->Kind == BitstreamEntry::Record;
      if (!(is_record ? AddRecord(entry->ID) : ScanBlock(entry->ID, start))) return false;
    }
  }

  bool ScanBlock(unsigned id, uint64_t start) {
    if (id == llvm::bitc::VALUE_SYMTAB_BLOCK_ID) return CheckOffsets();
    if (id == llvm::bitc::FUNCTION_BLOCK_ID) {
      llvm::BLAKE3 hash;
      if (has_checked_offsets_ || start % kWordBits != 0 || !AddBlock(id, hash)) return false;
      body_words_.push_back(start / kWordBits);
      bodies_.push_back(hash.final());
      return true;
    }
    if (id == llvm::bitc::BLOCKINFO_BLOCK_ID) {
      auto info = Get(llvm::BitstreamCursor(cursor_).ReadBlockInfoBlock());
      if (!info || !*info) return false;
      block_info_ = **std::move(info);
      cursor_.setBlockInfo(&block_info_);
    }
    return AddBlock(id, context_);
  }

  // A block's contents start and end at whole words, so they are the same bytes wherever it is.
  bool AddBlock(unsigned id, llvm::BLAKE3& hash) {
    const auto width = Get(cursor_.ReadVBR(llvm::bitc::CodeLenWidth));
    const uint64_t start = llvm::alignTo(cursor_.GetCurrentBitNo(), kWordBits) + kWordBits;
    if (!width || start > ir_.size() * 8) return false;
    const uint64_t size =
        sizeof(uint32_t) *
        uint64_t{llvm::support::endian::read32le(ir_.data() + start / 8 - sizeof(uint32_t))};
    if (start / 8 + size > ir_.size()) return false;
    if (!IsIgnoredBlock(id)) {
      AddNumbers(hash, {id, *width, size});
      hash.update(ir_.substr(start / 8, size));
    }
    return !llvm::errorToBool(cursor_.JumpToBit(start + size * 8));
  }

  bool AddRecord(unsigned abbreviation) {
    record_.clear();
    const auto code = Get(cursor_.readRecord(abbreviation, record_));
    if (!code) return false;
    if (*code == llvm::bitc::MODULE_CODE_VSTOFFSET) {
      table_word_ = record_.empty() ? 0 : record_.front();
    } else if (*code != llvm::bitc::MODULE_CODE_HASH) {
      AddNumbers(context_, {~uint64_t{*code}, record_.size()});
      AddNumbers(context_, record_);
    }
    return true;
  }

  // LLVM finds each body through this table, so it has to point to those that were digested, in
  // their order. Its offsets count from the magic number, which is where the file starts.
  bool CheckOffsets() {
    if (cursor_.GetCurrentBitNo() / kWordBits != table_word_ || has_checked_offsets_ ||
        llvm::errorToBool(cursor_.EnterSubBlock(llvm::bitc::VALUE_SYMTAB_BLOCK_ID))) {
      return false;
    }
    std::vector<std::pair<uint64_t, uint64_t>> words_by_value;
    auto entry = Get(cursor_.advance());
    for (; entry && entry->Kind == BitstreamEntry::Record; entry = Get(cursor_.advance())) {
      record_.clear();
      const auto code = Get(cursor_.readRecord(entry->ID, record_));
      if (code != llvm::bitc::VST_CODE_FNENTRY || record_.size() != 2) return false;
      words_by_value.emplace_back(record_[0], record_[1]);
    }
    std::ranges::sort(words_by_value);
    for (const auto& [value, word] : words_by_value) AddNumbers(context_, value);
    has_checked_offsets_ = entry && entry->Kind == BitstreamEntry::EndBlock &&
                           llvm::equal(llvm::make_second_range(words_by_value), body_words_);
    return has_checked_offsets_;
  }

  const std::string_view ir_;
  llvm::BitstreamCursor cursor_;
  llvm::BitstreamBlockInfo block_info_;
  llvm::SmallVector<uint64_t, 64> record_;
  llvm::BLAKE3 context_;
  std::vector<BodyDigest> bodies_;
  std::vector<uint64_t> body_words_;
  uint64_t table_word_ = 0;
  bool has_checked_offsets_ = false;
};

}  // namespace

std::vector<BodyDigest> DigestBodies(std::string_view ir, const ModuleReader& reader) {
  const std::vector<BodyDigest> bodies = Scanner(ir).Scan();
  std::vector<BodyDigest> definitions;
  size_t position = 0;
  for (const llvm::Function& function : reader.module()) {
    if (function.isDeclaration()) continue;
    if (position == bodies.size()) return {};
    if (!function.isDeclarationForLinker()) definitions.push_back(bodies[position]);
    ++position;
  }
  return position == bodies.size() ? definitions : std::vector<BodyDigest>();
}

// The reader keeps the bodies in which a block's address is taken.
bool FollowsFromBody(const ModuleReader& reader, uint32_t index) {
  return llvm::cast<llvm::Function>(reader.symbols()[reader.definitions()[index]].value)->empty();
}

}  // namespace dagd
