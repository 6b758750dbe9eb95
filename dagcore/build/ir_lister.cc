#include "dagcore/build/ir_lister.h"

#include <algorithm>
#include <string>

#include "dagcore/support/error.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/AsmParserContext.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

namespace dagd {
namespace {

void AddLine(std::string text, Preview& preview) {
  CutShort(text);
  preview.ir.push_back({.text = std::move(text)});
}

bool HasCode(llvm::StringRef line) {
  line = line.split(';').first.trim();
  return !line.empty() && !line.ends_with(":") && !line.starts_with("#dbg_");
}

// Metadata and attribute groups are numbered across the module, which is only partly read here.
// This leaves out attachments and groups, and the number or address that stands for other metadata.
std::string WithoutNumberedParts(llvm::StringRef line) {
  std::string text;
  while (!line.empty()) {
    size_t size = 1;
    if (line.starts_with(", !")) break;
    if (line.starts_with(" !") && line.ends_with("{")) return text + " {";
    if (line.consume_front(" #")) {
      line = line.ltrim("-0123456789");
      continue;
    }
    if (line.consume_front("metadata <0x") || line.consume_front("metadata !")) {
      const llvm::StringRef rest = line.drop_while(llvm::isHexDigit);
      const bool is_number = rest.size() != line.size() && rest.find_first_of(">,)") == 0;
      text += is_number ? "metadata !{...}" : "metadata !";
      if (is_number) line = rest.ltrim('>');
      continue;
    }
    if (line.front() == '"') size = std::min(line.find('"', 1), line.size()) + 1;
    text += line.take_front(size);
    line = line.substr(size);
  }
  return text;
}

// LLVM's printer walks all of a module's globals for each function, so the function spends that
// time in a module of its own.
std::string PrintAlone(const llvm::Function& function, llvm::ModuleSlotTracker& slots) {
  function.printAsOperand(llvm::nulls(), /*PrintType=*/false, slots);  // Numbers it, if unnamed.
  auto& moved = const_cast<llvm::Function&>(function);
  llvm::Module::FunctionListType& home = moved.getParent()->getFunctionList();
  const auto next = std::next(moved.getIterator());
  llvm::Module alone("", function.getContext());
  alone.getFunctionList().splice(alone.end(), home, moved);
  const llvm::scope_exit put_back([&] { home.splice(next, alone.getFunctionList(), moved); });
  std::string text;
  llvm::raw_string_ostream stream(text);
  static_cast<const llvm::Value&>(function).print(stream, slots);
  return text;
}

}  // namespace

IrLister::IrLister(const ModuleReader& reader)
    : reader_(reader), slots_(&reader.module(), /*ShouldInitializeAllMetadata=*/false) {}

std::vector<uint32_t> IrLister::List(const llvm::Function& function, Preview& preview) {
  return reader_.text_places() != nullptr ? Quote(function, preview) : Print(function, preview);
}

std::vector<uint32_t> IrLister::Quote(const llvm::Function& function, Preview& preview) {
  const llvm::AsmParserContext& places = *reader_.text_places();
  if (text_lines_.empty()) {
    for (const llvm::StringRef line : llvm::split(reader_.decoded_text(), '\n')) {
      text_lines_.push_back(line.rtrim('\r'));
    }
  }
  const auto whole = places.getFunctionLocation(&function);
  if (!whole || whole->End.Line >= text_lines_.size()) InternalError("a function has no place");
  const uint32_t first = whole->Start.Line;
  preview.ir_first_line = first + 1;
  for (uint32_t line = first; line <= whole->End.Line; ++line) {
    AddLine(std::string(text_lines_[line].substr(0, Preview::kMaxLineText + 1)), preview);
  }

  // The parser replaces calls of outdated intrinsics with instructions that have no place, or that
  // of a freed one. They go on the first line of code after the instruction before them.
  std::vector<uint32_t> lines;
  llvm::FileLoc reached = whole->Start;
  uint32_t next_line = first;
  for (const llvm::BasicBlock& block : function) {
    const auto block_place = places.getBlockLocation(&block);
    if (block_place) next_line = block_place->Start.Line;
    for (const llvm::Instruction& instruction : block) {
      const auto place = places.getInstructionLocation(&instruction);
      const bool is_placed =
          place && block_place && block_place->contains(place->Start) && reached <= place->Start;
      if (is_placed) {
        reached = place->Start;
        next_line = place->End.Line + 1;
      }
      while (!is_placed && next_line < whole->End.Line && !HasCode(text_lines_[next_line])) {
        ++next_line;
      }
      lines.push_back(std::clamp(is_placed ? reached.Line : next_line, first, whole->End.Line) -
                      first);
    }
  }
  return lines;
}

std::vector<uint32_t> IrLister::Print(const llvm::Function& function, Preview& preview) {
  // Numbering the module, or the metadata that the function leads to, takes time of their size.
  // Only the rare function that names an unnamed global needs it.
  const llvm::Module nothing("", function.getContext());
  llvm::ModuleSlotTracker local_slots(&nothing, /*ShouldInitializeAllMetadata=*/true);
  std::string text = PrintAlone(function, local_slots);
  if (llvm::StringRef(text).contains("<badref>")) text = PrintAlone(function, slots_);
  std::vector<uint32_t> lines;
  for (const llvm::StringRef line : llvm::split(llvm::StringRef(text).trim(), '\n')) {
    if (line.starts_with(";") || line.starts_with("    #dbg_")) continue;
    // An instruction's further lines are indented more, but for the bracket that ends a switch.
    if (line.starts_with("  ") && !line.starts_with("   ") && !line.starts_with("  ]")) {
      lines.push_back(preview.ir.size());
    }
    AddLine(WithoutNumberedParts(line), preview);
  }
  if (lines.size() != function.getInstructionCount()) InternalError("IR lines are out of step");
  return lines;
}

}  // namespace dagd
