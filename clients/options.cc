#include "clients/options.h"

#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "clients/commands.h"

namespace dagd {
namespace {

using Value = absl::string_view;
using v1::Options;

template <void (Options::*kSetter)(bool), bool kNegated = false>
absl::Status OptionSwitch(Value value, CommandLine& line) {
  return Switch(value, [&](bool on) { (line.options.*kSetter)(on != kNegated); });
}

template <std::string* (Options::*kField)()>
absl::Status OptionText(Value value, CommandLine& line) {
  return SetText(value, *(line.options.*kField)());
}

// `names` are in the order of the enum's values.
template <typename Enum>
absl::Status OptionChoice(Value value, std::initializer_list<Value> names,
                          void (Options::*setter)(Enum), CommandLine& line) {
  return Choose(value, names, [&](int i) { (line.options.*setter)(static_cast<Enum>(i)); });
}

constexpr Option kServer[] = {
    {"server", "ADDR", "the daemon's gRPC address, such as unix:PATH (default: your own daemon)",
     [](Value value, CommandLine& line) {
       line.server = std::string(value);
       return Expect(!value.empty(), "an address");
     },
     "DAGD_SERVER"},
};

constexpr Option kJson[] = {{"json", "", "print JSON", SetSwitch<&CommandLine::json>}};

constexpr Option kCode[] = {
    {"O", "0|1|2|3", "the optimization level (default: 2)",
     [](Value value, CommandLine& line) {
       return OptionChoice(value, {"0", "1", "2", "3"}, &Options::set_opt_level, line);
     }},
    {"mtriple", "TRIPLE", "the target (default: the module's, else x86-64 Linux)",
     OptionText<&Options::mutable_triple>},
    {"march", "ARCH", "replaces the target's architecture", OptionText<&Options::mutable_arch>},
    {"mcpu", "CPU", "the processor", OptionText<&Options::mutable_cpu>},
    {"mattr", "+A,-B", "the processor's features",
     [](Value value, CommandLine& line) {
       std::string& features = *line.options.mutable_features();
       return SetText(absl::StrCat(features, features.empty() ? "" : ",", value), features);
     }},
    {"filetype", "asm|obj", "the kind of output (default: asm)",
     [](Value value, CommandLine& line) {
       return OptionChoice(value, {"asm", "obj"}, &Options::set_file_type, line);
     }},
    {"relocation-model", "static|pic", "a PIE or shared library needs pic (default: static)",
     [](Value value, CommandLine& line) {
       return OptionChoice(value, {"static", "pic"}, &Options::set_relocation_model, line);
     }},
    {"x86-asm-syntax", "att|intel", "the dialect of assembly (default: att)",
     [](Value value, CommandLine& line) {
       return OptionChoice(value, {"att", "intel"}, &Options::set_asm_syntax, line);
     }},
    {"function-sections", "", "a section for each function",
     OptionSwitch<&Options::set_function_sections>},
    {"data-sections", "", "a section for each global", OptionSwitch<&Options::set_data_sections>},
    {"unique-section-names", "", "name such sections after their symbols (default: true)",
     OptionSwitch<&Options::set_plain_section_names, /*kNegated=*/true>},
    {"nozero-initialized-in-bss", "", "put zeroed variables into .data",
     OptionSwitch<&Options::set_zeros_in_data>},
    {"use-ctors", "", "list constructors in .ctors, not .init_array",
     OptionSwitch<&Options::set_ctors_sections>},
    {"x86-relax-relocations", "", "let the linker shorten accesses through the GOT (default: true)",
     OptionSwitch<&Options::set_plain_got_relocations, /*kNegated=*/true>},
    {"align-loops", "N", "align hot loops to N bytes (default: 16)",
     [](Value value, CommandLine& line) {
       uint32_t bytes = 0;
       const bool valid = absl::SimpleAtoi(value, &bytes);
       line.options.set_loop_alignment(bytes);
       return Expect(valid, "a number");
     }},
    {"addrsig", "", "list the symbols whose addresses matter, for the linker's --icf=safe",
     OptionSwitch<&Options::set_address_significance>},
    {"compress-debug-sections", "none|zlib|zstd", "how to compress debug info (default: none)",
     [](Value value, CommandLine& line) {
       return OptionChoice(value, {"none", "zlib", "zstd"}, &Options::set_debug_compression, line);
     }},
    {"strip-debug", "", "ignore debug info", OptionSwitch<&Options::set_strip_debug>},
    {"verify", "", "check the DAG after each stage, and the register allocation",
     OptionSwitch<&Options::set_verify>},
};

constexpr Option kRequest[] = {
    {"no-cache", "", "read and write no cache",
     [](Value value, CommandLine& line) {
       return Switch(value, [&](bool on) { line.execution.set_no_cache(on); });
     }},
    {"jobs", "N", "use at most N of the daemon's workers",
     [](Value value, CommandLine& line) {
       uint32_t jobs = 0;
       const bool valid = absl::SimpleAtoi(value, &jobs) && jobs != 0;
       line.execution.set_jobs(jobs);
       return Expect(valid, "a number above 0");
     }},
};

constexpr Option kFile[] = {
    {"o", "FILE", "the output; - is standard output",
     [](Value value, CommandLine& line) {
       line.output = std::string(value);
       return Expect(!value.empty(), "a file name");
     }},
    {"function", "NAME", "only this function",
     [](Value value, CommandLine& line) { return SetName(value, "", line.function); }},
    {"time-stages", "", "print the time spent in each stage to standard error",
     SetSwitch<&CommandLine::time_stages>},
};

}  // namespace

constexpr OptionGroup kServerOptions = kServer;
constexpr OptionGroup kJsonOptions = kJson;
constexpr OptionGroup kCodeOptions = kCode;
constexpr OptionGroup kRequestOptions = kRequest;
constexpr OptionGroup kFileOptions = kFile;

std::vector<const OptionGroup*> AllOptionGroups() {
  std::vector<const OptionGroup*> groups;
  for (const Command* command : kCommands) {
    for (const OptionGroup* group : command->options) {
      if (group != nullptr && !std::ranges::contains(groups, group)) groups.push_back(group);
    }
  }
  return groups;
}

std::string SpellingOf(Value name) { return absl::StrCat(name.size() == 1 ? "-" : "--", name); }

absl::Status SetText(Value value, std::string& text) {
  text = std::string(value);
  return Expect(google::protobuf::internal::IsStructurallyValidUTF8(text),
                "UTF-8; write other bytes of a name as \\XX");
}

absl::Status SetChoice(Value value, Value choices, std::string& choice) {
  const std::vector<Value> names = absl::StrSplit(choices, '|');
  return Choose(value, names, [&](int /*position*/) { choice = std::string(value); });
}

absl::Status SetName(Value value, Value sigil, std::string& name) {
  absl::ConsumePrefix(&value, sigil);
  return value.empty() ? Expect(false, "a name") : SetText(value, name);
}

}  // namespace dagd
