#include "clients/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <initializer_list>
#include <span>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace dagd {

const std::string_view kClientUsage = R"(Usage: dagc COMMAND [OPTION]... [FILE]
Compiles LLVM IR, as text or bitcode, through the dagd daemon. FILE - or none is standard input.

Commands:
  emit        write an object file, assembly or PTX
  build       print each function's DAG
  legalize    print each function's DAG after a later stage
  known-bits  print what is known about the bits of each integer value
  stats       print the daemon's counters
  stop        shut the daemon down

Options for every command:
  --server=ADDR      the daemon, as unix:PATH (default: $DAGD_SERVER, else start or reuse your own)
  --json             print JSON

Options for commands that read IR, with llc's meanings and defaults:
  -o FILE            the output; - is standard output
  -O0 ... -O3        -mtriple=TRIPLE   -march=ARCH   -mcpu=CPU   -mattr=+A,-B
  -filetype=asm|obj  -relocation-model=static|pic    -x86-asm-syntax=att|intel
  -function-sections -data-sections
  --function=NAME    only this function
  --strip-debug      ignore debug info
  --no-cache         read and write no cache
  --jobs=N           use at most N workers
  --verify           check the DAG after each stage, and the register allocation
  --time-stages      print the time spent in each stage to standard error

Options for legalize and known-bits:
  --stage=STAGE      build, combine, types, vector-ops, ops or combine-legal;
                     for legalize also select or clean-up
                     (default: combine-legal for legalize, build for known-bits)

Options for known-bits:
  --value=NAME       only this IR value; may be repeated
  --node=ID          only this node; may be repeated
  --explain          also print the nodes that each fact rests on

Exit status: 0 done; 1 the input is invalid, unsupported or over a limit; 2 wrong usage;
3 the server is unreachable or has an internal fault.
)";

namespace {

using Value = absl::string_view;
using Names = std::initializer_list<Value>;

constexpr std::array<Value, 7> kCommandNames = {"emit",  "build", "legalize", "known-bits",
                                                "stats", "stop",  "help"};
constexpr std::array<Value, 8> kStages = {"build", "combine",       "types",  "vector-ops",
                                          "ops",   "combine-legal", "select", "clean-up"};
constexpr size_t kMachineStages = 2;

constexpr unsigned Bit(Command command) { return 1U << static_cast<unsigned>(command); }

constexpr unsigned kAnyCommand = ~0U;
constexpr unsigned kReadsIr =
    Bit(Command::kEmit) | Bit(Command::kBuild) | Bit(Command::kLegalize) | Bit(Command::kKnownBits);

absl::Status Expect(bool holds, Value expected) {
  return holds ? absl::OkStatus() : absl::InvalidArgumentError(expected);
}

// Passes the position of `value` among `names` to `set`.
template <typename Set>
absl::Status Choose(Value value, std::span<const Value> names, Set set) {
  const auto found = std::ranges::find(names, value);
  if (found != names.end()) set(static_cast<int>(found - names.begin()));
  return Expect(found != names.end(), "one of " + absl::StrJoin(names, ", "));
}

absl::Status SetText(Value value, std::string& text) {
  text = std::string(value);
  return Expect(google::protobuf::internal::IsStructurallyValidUTF8(text),
                "UTF-8; write other bytes of a name as \\XX");
}

absl::Status SetName(Value value, Value sigil, std::string& name) {
  absl::ConsumePrefix(&value, sigil);
  return value.empty() ? Expect(false, "a name") : SetText(value, name);
}

template <typename Set>
absl::Status Switch(Value value, Set set) {
  bool on = true;
  const bool valid = value.empty() || absl::SimpleAtob(value, &on);
  set(on);
  return Expect(valid, "true, false or no value");
}

absl::Status SetSwitch(Value value, bool& flag) {
  return Switch(value, [&](bool on) { flag = on; });
}

template <void (v1::Options::*kSetter)(bool)>
absl::Status OptionSwitch(Value value, CommandLine& line) {
  return Switch(value, [&](bool on) { (line.options.*kSetter)(on); });
}

template <std::string* (v1::Options::*kField)()>
absl::Status OptionText(Value value, CommandLine& line) {
  return SetText(value, *(line.options.*kField)());
}

// `names` are in the order of the enum's values.
template <typename Enum>
absl::Status OptionChoice(Value value, Names names, void (v1::Options::*setter)(Enum),
                          CommandLine& line) {
  return Choose(value, names, [&](int i) { (line.options.*setter)(static_cast<Enum>(i)); });
}

struct Flag {
  const char* name;
  int argument;  // As getopt has it.
  unsigned commands;
  absl::Status (*parse)(Value value, CommandLine& line);
};

constexpr auto kFlags =
    std::to_array<Flag>(
        {
            {"server", required_argument, kAnyCommand,
             [](Value value, CommandLine& line) {
               line.server = std::string(value);
               return Expect(!value.empty(), "an address");
             }},
            {"json", optional_argument, kAnyCommand,
             [](Value value, CommandLine& line) { return SetSwitch(value, line.json); }},
            {"o", required_argument, kReadsIr,
             [](Value value, CommandLine& line) {
               line.output = std::string(value);
               return Expect(!value.empty(), "a file name");
             }},
            {"O", required_argument, kReadsIr,
             [](Value value, CommandLine& line) {
               return OptionChoice(value, {"0", "1", "2", "3"}, &v1::Options::set_opt_level, line);
             }},
            {"mtriple", required_argument, kReadsIr, OptionText<&v1::Options::mutable_triple>},
            {"march", required_argument, kReadsIr, OptionText<&v1::Options::mutable_arch>},
            {"mcpu", required_argument, kReadsIr, OptionText<&v1::Options::mutable_cpu>},
            {"mattr", required_argument, kReadsIr,
             [](Value value, CommandLine& line) {
               std::string& features = *line.options.mutable_features();
               return SetText(absl::StrCat(features, features.empty() ? "" : ",", value), features);
             }},
            {"filetype", required_argument, kReadsIr,
             [](Value value, CommandLine& line) {
               return OptionChoice(value, {"asm", "obj"}, &v1::Options::set_file_type, line);
             }},
            {"relocation-model", required_argument, kReadsIr,
             [](Value value, CommandLine& line) {
               return OptionChoice(value, {"static", "pic"}, &v1::Options::set_relocation_model,
                                   line);
             }},
            {"x86-asm-syntax", required_argument, kReadsIr,
             [](Value value, CommandLine& line) {
               return OptionChoice(value, {"att", "intel"}, &v1::Options::set_asm_syntax, line);
             }},
            {"function-sections", optional_argument, kReadsIr,
             OptionSwitch<&v1::Options::set_function_sections>},
            {"data-sections", optional_argument, kReadsIr,
             OptionSwitch<&v1::Options::set_data_sections>},
            {"strip-debug", optional_argument, kReadsIr,
             OptionSwitch<&v1::Options::set_strip_debug>},
            {"verify", optional_argument, kReadsIr, OptionSwitch<&v1::Options::set_verify>},
            {"function", required_argument, kReadsIr,
             [](Value value, CommandLine& line) { return SetName(value, "", line.function); }},
            {"no-cache", optional_argument, kReadsIr,
             [](Value value, CommandLine& line) {
               return Switch(value, [&](bool on) { line.execution.set_no_cache(on); });
             }},
            {"jobs", required_argument, kReadsIr,
             [](Value value, CommandLine& line) {
               uint32_t jobs = 0;
               const bool valid = absl::SimpleAtoi(value, &jobs) && jobs != 0;
               line.execution.set_jobs(jobs);
               return Expect(valid, "a number above 0");
             }},
            {"time-stages", optional_argument, kReadsIr,
             [](Value value, CommandLine& line) { return SetSwitch(value, line.time_stages); }},
            {"stage", required_argument, Bit(Command::kLegalize) | Bit(Command::kKnownBits),
             [](Value value, CommandLine& line) {
               const size_t count =
                   kStages.size() - (line.command == Command::kKnownBits ? kMachineStages : 0);
               return Choose(value, std::span(kStages).first(count),
                             [&](int /*position*/) { line.stage = std::string(value); });
             }},
            {"value", required_argument, Bit(Command::kKnownBits),
             [](Value value, CommandLine& line) {
               return SetName(value, "%", line.values.emplace_back());
             }},
            {"node", required_argument, Bit(Command::kKnownBits),
             [](Value value, CommandLine& line) {
               absl::ConsumePrefix(&value, "t");
               return Expect(absl::SimpleAtoi(value, &line.nodes.emplace_back()),
                             "a node id such as t7");
             }},
            {"explain", optional_argument, Bit(Command::kKnownBits),
             [](Value value, CommandLine& line) { return SetSwitch(value, line.explain); }},
        });

struct Arguments {
  bool help = false;
  std::vector<std::pair<const Flag*, Value>> flags;
  std::vector<Value> words;
};

// Like llc, takes long options after one dash or two.
absl::StatusOr<Arguments> SplitArguments(int argc, char** argv) {
  constexpr int kWord = 1;
  constexpr int kFirstFlag = 256;
  std::vector<option> options;
  options.reserve(kFlags.size() + 2);
  for (int code = kFirstFlag; const Flag& flag : kFlags) {
    options.push_back({flag.name, flag.argument, nullptr, code++});
  }
  options.push_back({"help", no_argument, nullptr, 'h'});
  options.push_back({});

  Arguments arguments;
  opterr = 0;
  for (int at = optind, code = 0;
       (code = getopt_long_only(argc, argv, "-:O:", options.data(), nullptr)) != -1; at = optind) {
    const Value value = absl::NullSafeStringView(optarg);
    if (code == kWord) {
      arguments.words.push_back(value);
    } else if (code == 'h') {
      arguments.help = true;
    } else if (code == 'O') {
      arguments.flags.emplace_back(&*std::ranges::find(kFlags, Value("O"), &Flag::name), value);
    } else if (code >= kFirstFlag) {
      arguments.flags.emplace_back(&kFlags[code - kFirstFlag], value);
    } else {
      return absl::InvalidArgumentError(code == ':' ? absl::StrCat(argv[at], " needs a value")
                                                    : absl::StrCat("unknown option ", argv[at]));
    }
  }
  arguments.words.insert(arguments.words.end(), argv + optind, argv + argc);
  return arguments;
}

std::string DefaultOutput(const CommandLine& line) {
  if (line.command != Command::kEmit || line.input == "-") return "-";
  Value stem = line.input;
  if (!absl::ConsumeSuffix(&stem, ".ll")) absl::ConsumeSuffix(&stem, ".bc");
  return absl::StrCat(stem, line.options.file_type() == v1::Options::OBJECT ? ".o" : ".s");
}

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(int argc, char** argv) {
  const auto arguments = SplitArguments(argc, argv);
  if (!arguments.ok()) return arguments.status();
  CommandLine line;
  if (arguments->help) return line;

  const std::vector<Value>& words = arguments->words;
  const absl::Status known = Choose(words.empty() ? "" : words[0], kCommandNames,
                                    [&](int i) { line.command = static_cast<Command>(i); });
  if (!known.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("the command must be ", known.message()));
  }
  const size_t max_words = (Bit(line.command) & kReadsIr) != 0 ? 2 : 1;
  if (words.size() > max_words) {
    return absl::InvalidArgumentError(absl::StrCat("unexpected argument ", words[max_words]));
  }
  if (words.size() == 2) line.input = std::string(words[1]);

  line.server = std::string(absl::NullSafeStringView(std::getenv("DAGD_SERVER")));
  for (const auto& [flag, value] : arguments->flags) {
    const std::string name = absl::StrCat(flag->name[1] == '\0' ? "-" : "--", flag->name);
    if ((flag->commands & Bit(line.command)) == 0) {
      return absl::InvalidArgumentError(absl::StrCat(words[0], " does not take ", name));
    }
    if (const absl::Status status = flag->parse(value, line); !status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(name, " takes ", status.message()));
    }
  }
  if (line.output.empty()) line.output = DefaultOutput(line);
  return line;
}

}  // namespace dagd
