// What a request may choose. Defaults are llc's.
#pragma once

#include <cstdint>
#include <string>

namespace dagd {

enum class RelocationModel : uint8_t { kStatic, kPic };
enum class FileType : uint8_t { kAssembly, kObject };
enum class AsmSyntax : uint8_t { kAtt, kIntel };
enum class Compression : uint8_t { kNone, kZlib, kZstd };

struct Options {
  std::string triple;    // Empty: the module's, else x86_64-unknown-linux-gnu.
  std::string arch;      // -march
  std::string cpu;       // -mcpu
  std::string features;  // -mattr, as "+a,-b"
  int opt_level = 2;
  RelocationModel relocation_model = RelocationModel::kStatic;
  FileType file_type = FileType::kAssembly;
  AsmSyntax asm_syntax = AsmSyntax::kAtt;
  bool function_sections = false;
  bool data_sections = false;
  bool strip_debug = false;
  bool verify = false;               // Check the DAG after each stage, and the register allocation.
  bool plain_section_names = false;  // ".text" for ".text.f".
  bool zeros_in_data = false;
  bool address_significance = false;
  bool ctors_sections = false;         // .ctors for .init_array.
  bool plain_got_relocations = false;  // The linker must not rewrite their instructions.
  uint32_t loop_alignment = 16;
  Compression debug_compression = Compression::kNone;
  bool override_cpu = false;  // Ignore each function's own CPU and features.
  bool for_preview = false;   // Keep where the IR's text has each instruction, and its source line.
};

}  // namespace dagd
