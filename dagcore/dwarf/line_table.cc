#include "dagcore/dwarf/line_table.h"

#include <algorithm>
#include <array>

#include "dagcore/debug/bytes.h"
#include "dagcore/support/error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace dagd::dwarf {
namespace {

constexpr int kLineBase = -5;
constexpr int kLineRange = 14;
constexpr std::array<uint8_t, 12> kStandardOperandCounts = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
constexpr int kOpcodeBase = kStandardOperandCounts.size() + 1;
constexpr size_t kChecksumDigits = 32;

void AppendText(llvm::StringRef text, std::string& out) {
  out += text;
  out += '\0';
}

void AppendExtended(unsigned opcode, size_t operand_size, std::string& out) {
  AppendByte(0, out);
  AppendUleb(operand_size + 1, out);
  AppendByte(opcode, out);
}

// Octal escapes are the only ones that every assembler reads alike.
std::string Quoted(llvm::StringRef text) {
  std::string quoted = "\"";
  for (const unsigned char character : text) {
    if (llvm::isPrint(static_cast<char>(character)) && character != '"' && character != '\\') {
      AppendByte(character, quoted);
      continue;
    }
    quoted += '\\';
    for (const int shift : {6, 3, 0}) AppendByte('0' + (character >> shift & 7), quoted);
  }
  return quoted + '"';
}

std::string PathOf(const llvm::DIFile& file, llvm::StringRef unit_directory) {
  const llvm::StringRef directory =
      file.getDirectory().empty() ? unit_directory : file.getDirectory();
  const llvm::StringRef name = file.getFilename();
  return directory.empty() || llvm::sys::path::is_absolute(name) ? name.str()
                                                                 : (directory + "/" + name).str();
}

}  // namespace

LineTable::LineTable(const llvm::DICompileUnit& unit, uint32_t version, DebugStyle style)
    : version_(version),
      style_(style),
      first_number_(version < 5 || style == DebugStyle::kDirectivesOnly ? 1 : 0) {
  const auto& own = Require<llvm::DIFile>(unit.getRawFile(), "a unit's file");
  directories_.push_back(own.getDirectory());
  directory_numbers_ = {{own.getDirectory(), 0}, {"", 0}};
  FileNumber(&own);
  numbers_[nullptr] = first_number_;
}

uint32_t LineTable::FileNumber(const llvm::Metadata* file) {
  const auto [known, is_new] = numbers_.try_emplace(file);
  if (!is_new) return known->second;
  const auto& node = Require<llvm::DIFile>(file, "a file");
  if (node.getRawSource() != nullptr && node.getRawSource()->getLength() != 0) {
    Unsupported("source text in debug info (-gembed-source)");
  }
  if (node.getFilename().contains('\0') || node.getDirectory().contains('\0')) {
    InvalidDebugInfo("a file's name");
  }
  if (node.getFilename().empty() && !files_.empty()) return known->second = first_number_;
  const auto [named, is_new_name] =
      numbers_by_path_.try_emplace(PathOf(node, directories_[0]), first_number_ + files_.size());
  if (is_new_name) {
    const auto [directory, is_new_directory] =
        directory_numbers_.try_emplace(node.getDirectory(), directories_.size());
    if (is_new_directory) directories_.push_back(node.getDirectory());
    files_.push_back({&node, directory->second});
  }
  return known->second = named->second;
}

void LineTable::SetAddress(CodeUnit code, CodePoint point) {
  const DebugField address = DebugField::Code(code.index, point);
  AppendExtended(dw::DW_LNE_set_address, address.size(), program_.bytes);
  program_.Add(address);
}

// Ends a row.
void LineTable::Advance(uint32_t bytes, int64_t lines) {
  std::string& out = program_.bytes;
  if (lines < kLineBase || lines >= kLineBase + kLineRange) {
    AppendByte(dw::DW_LNS_advance_line, out);
    AppendSleb(std::exchange(lines, 0), out);
  }
  const uint64_t opcode = kOpcodeBase + lines - kLineBase;
  if (opcode + uint64_t{bytes} * kLineRange > UINT8_MAX) {
    AppendByte(dw::DW_LNS_advance_pc, out);
    AppendUleb(std::exchange(bytes, 0), out);
  }
  AppendByte(opcode + uint64_t{bytes} * kLineRange, out);
}

void LineTable::AddFunction(CodeUnit code, std::span<const LineRow> rows, CodePoint end) {
  std::string& out = program_.bytes;
  const auto set = [&](unsigned opcode, uint32_t& current, uint32_t value) {
    if (std::exchange(current, value) == value) return;
    AppendByte(opcode, out);
    AppendUleb(value, out);
  };
  uint32_t file = 1;
  LineRow last{.line = 1, .is_statement = true};
  SetAddress(code, 0);
  for (const LineRow& row : rows) {
    if (&row == rows.data() || row.file != last.file) {
      set(dw::DW_LNS_set_file, file, FileNumber(row.file));
    }
    set(dw::DW_LNS_set_column, last.column, row.column);
    if (row.is_statement != last.is_statement) AppendByte(dw::DW_LNS_negate_stmt, out);
    if (row.ends_prologue) AppendByte(dw::DW_LNS_set_prologue_end, out);
    if (row.starts_epilogue) AppendByte(dw::DW_LNS_set_epilogue_begin, out);
    if (row.discriminator != 0) {
      std::string operand;
      AppendUleb(row.discriminator, operand);
      AppendExtended(dw::DW_LNE_set_discriminator, operand.size(), out);
      out += operand;
    }
    if (!code.is_encoded && row.point != last.point) SetAddress(code, row.point);
    Advance(code.is_encoded ? row.point - last.point : 0, int64_t{row.line} - last.line);
    last = row;
  }
  if (code.is_encoded) {
    set(dw::DW_LNS_advance_pc, last.point = 0, end - rows.back().point);
  } else {
    SetAddress(code, end);
  }
  AppendExtended(dw::DW_LNE_end_sequence, 0, out);
}

bool LineTable::HasChecksums() const {
  return version_ >= 5 && std::ranges::all_of(files_, [](const File& file) {
           const auto checksum = file.node->getChecksum();
           return checksum && checksum->Kind == llvm::DIFile::CSK_MD5 &&
                  checksum->Value.size() == kChecksumDigits &&
                  llvm::all_of(checksum->Value, llvm::isHexDigit);
         });
}

void LineTable::WriteFiles(std::string& out) const {
  const auto append = [&](std::initializer_list<unsigned> bytes) {
    for (const unsigned byte : bytes) AppendByte(byte, out);
  };
  const auto name_of = [](const File& file) {
    return file.node->getFilename().empty() ? "<stdin>" : file.node->getFilename();
  };
  if (version_ < 5) {
    for (const llvm::StringRef directory : llvm::drop_begin(directories_))
      AppendText(directory, out);
    append({0});
    for (const File& file : files_) {
      AppendText(name_of(file), out);
      AppendUleb(file.directory, out);
      append({/*time=*/0, /*size=*/0});
    }
    append({0});
    return;
  }
  append({1, dw::DW_LNCT_path, dw::DW_FORM_string});
  AppendUleb(directories_.size(), out);
  for (const llvm::StringRef directory : directories_) AppendText(directory, out);
  const bool has_checksums = HasChecksums();
  append({has_checksums ? 3U : 2U, dw::DW_LNCT_path, dw::DW_FORM_string,
          dw::DW_LNCT_directory_index, dw::DW_FORM_udata});
  if (has_checksums) append({dw::DW_LNCT_MD5, dw::DW_FORM_data16});
  AppendUleb(files_.size(), out);
  for (const File& file : files_) {
    AppendText(name_of(file), out);
    AppendUleb(file.directory, out);
    if (has_checksums) out += llvm::fromHex(file.node->getChecksum()->Value);
  }
}

void LineTable::Write(DebugBytes& section) const {
  constexpr size_t kWord = sizeof(uint32_t);
  std::string& out = section.bytes;
  const size_t start = out.size();
  AppendFixed(0, kWord, out);
  AppendFixed(version_, sizeof(uint16_t), out);
  if (version_ >= 5) AppendFixed(kPointer.bytes(), sizeof(uint16_t), out);
  const size_t header = out.size();
  AppendFixed(0, kWord, out);
  for (const int value : {/*instruction size=*/1, /*operations=*/1, /*is_stmt=*/1, kLineBase,
                          kLineRange, kOpcodeBase}) {
    AppendByte(value, out);
  }
  for (const uint8_t count : kStandardOperandCounts) AppendByte(count, out);
  WriteFiles(out);
  PatchWord(out.size() - header - kWord, header, out);
  section.Add(program_);
  PatchWord(out.size() - start - kWord, start, out);
}

std::vector<LineDirective> LineTable::DirectivesFor(std::span<const LineRow> rows) {
  std::vector<LineDirective> directives;
  directives.reserve(rows.size());
  for (const LineRow& row : rows) {
    std::string text = "\t.loc\t" + std::to_string(FileNumber(row.file)) + ' ' +
                       std::to_string(row.line) + ' ' + std::to_string(row.column);
    if (style_ != DebugStyle::kDirectivesOnly) {
      if (row.ends_prologue) text += " prologue_end";
      if (row.starts_epilogue) text += " epilogue_begin";
      if (directives.empty() || row.is_statement != (&row - 1)->is_statement) {
        text += row.is_statement ? " is_stmt 1" : " is_stmt 0";
      }
      if (row.discriminator != 0) text += " discriminator " + std::to_string(row.discriminator);
    }
    directives.push_back({row.point, std::move(text)});
  }
  return directives;
}

std::string LineTable::FileDirectives() const {
  const bool has_checksums = HasChecksums();
  std::string text;
  uint32_t number = first_number_;
  for (const File& file : files_) {
    text += "\t.file\t" + std::to_string(number++) + ' ';
    const llvm::StringRef directory = directories_[file.directory];
    const llvm::StringRef name = file.node->getFilename();
    if (first_number_ == 0) {
      text += Quoted(directory) + ' ' + Quoted(name);
      if (has_checksums) text += " md5 0x" + file.node->getChecksum()->Value.str();
    } else {
      text += Quoted(PathOf(*file.node, directories_[0]));
    }
    text += '\n';
  }
  return text;
}

}  // namespace dagd::dwarf
