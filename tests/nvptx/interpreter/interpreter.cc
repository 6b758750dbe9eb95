#include "tests/nvptx/interpreter/interpreter.h"

#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "tests/nvptx/interpreter/arithmetic.h"

namespace dagd::ptx {
namespace {

constexpr uint32_t kWarpSize = 32;
constexpr uint8_t kGarbage = 0xa5;
constexpr uint64_t kFrameAlignment = 256;
constexpr int kTimeSlice = 20000;  // Lets a thread that spins on a lock make way.
constexpr uint64_t kMaxSteps = 50'000'000;

struct Frame {
  const Function* function;
  uint32_t position = 0;
  uint64_t base = 0;  // In the thread's stack.
  std::vector<uint64_t> registers;
};

struct Thread {
  enum State : uint8_t { kRunning, kAtBarrier, kAtWarpOperation, kExited };

  // The instruction that it is executing or waiting at.
  const Instruction& current() const {
    return frames.back().function->code[frames.back().position - 1];
  }

  uint32_t index = 0;
  State state = kRunning;
  bool carry = false;
  std::array<uint32_t, kSpecialRegisters.size()> specials{};
  std::vector<Frame> frames;
  std::vector<uint8_t> stack;
};

Space SpaceOf(const Instruction& instruction) {
  if (instruction.Has("global")) return Space::kGlobal;
  if (instruction.Has("shared")) return Space::kShared;
  if (instruction.Has("const")) return Space::kConst;
  if (instruction.Has("param")) return Space::kParam;
  return instruction.Has("local") ? Space::kLocal : Space::kGeneric;
}

std::string_view OperationOf(const Instruction& instruction) {
  constexpr Modifier kOperations[] = {"add", "min", "max", "inc",  "dec",
                                      "and", "or",  "xor", "exch", "cas"};
  for (const Modifier operation : kOperations) {
    if (instruction.Has(operation)) return kModifierNames[operation.index];
  }
  Fault("no operation");
}

uint64_t Read(const Thread& thread, const Operand& operand) {
  const Frame& frame = thread.frames.back();
  switch (operand.kind) {
    case Operand::kRegister:
      return (LowBits(frame.registers[operand.value], operand.size) ^ operand.negated) +
             operand.offset;
    case Operand::kConstant:
      return operand.value + operand.offset;
    case Operand::kSpecial:
      return thread.specials[operand.value];
    case Operand::kFrame:
      return BaseOf(Space::kLocal) + frame.base + operand.value + operand.offset;
    default:
      Fault("an operand is not declared, or cannot be read");
  }
}

void Write(Thread& thread, const Operand& operand, uint64_t value) {
  if (operand.kind == Operand::kSink) return;
  if (operand.kind != Operand::kRegister) Fault("the destination is no register");
  thread.frames.back().registers[operand.value] = value;
}

std::span<const Operand> ElementsOf(const Operand& operand) {
  return operand.kind == Operand::kList ? std::span(operand.elements) : std::span(&operand, 1);
}

// Splits a value into equal parts, lowest first.
void WriteParts(Thread& thread, const Operand& operand, uint64_t value, unsigned part_bits) {
  unsigned shift = 0;
  for (const Operand& element : ElementsOf(operand)) {
    Write(thread, element, value >> shift);
    shift += part_bits;
  }
}

Sources ReadSources(const Thread& thread, std::span<const Operand> operands) {
  Sources sources{};
  for (size_t i = 0; i < operands.size(); ++i) sources.at(i) = Read(thread, operands[i]);
  return sources;
}

void Move(Thread& thread, const Instruction& instruction) {
  const unsigned bits = instruction.type().bits;
  const std::span<const Operand> parts = ElementsOf(instruction.operands.at(1));
  const unsigned part_bits = bits / parts.size();
  uint64_t value = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    value |= LowBits(Read(thread, parts[i]), part_bits) << (i * part_bits);
  }
  const Operand& destination = instruction.operands[0];
  WriteParts(thread, destination, value, bits / ElementsOf(destination).size());
}

void Jump(Thread& thread, const Operand& label) {
  Frame& frame = thread.frames.back();
  frame.position = frame.function->labels.at(label.value);
}

void PushFrame(Thread& thread, const Function& function) {
  if (function.code.empty()) Fault(function.name + " is not defined");
  const uint64_t base = (thread.stack.size() / kFrameAlignment + 1) * kFrameAlignment;
  if (base > (1 << 20)) Fault("stack overflow");
  thread.stack.resize(base + function.frame_size, kGarbage);
  thread.frames.push_back(
      {&function, 0, base, std::vector(function.register_count, kGarbage * 0x0101010101010101U)});
}

void CopyParameters(Thread& thread, const Frame& from, std::span<const Operand> sources,
                    const Frame& to, std::span<const Operand> destinations) {
  if (sources.size() != destinations.size()) Fault("a call does not match its callee");
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].size != destinations[i].size) Fault("parameter sizes differ");
    std::memcpy(&thread.stack[to.base + destinations[i].value],
                &thread.stack[from.base + sources[i].value], sources[i].size);
  }
}

std::span<const Operand> ResultsOf(const Instruction& call) { return call.operands[0].elements; }

void Return(Thread& thread) {
  if (thread.frames.size() == 1) {
    thread.state = Thread::kExited;
    return;
  }
  const Frame callee = std::move(thread.frames.back());
  thread.frames.pop_back();
  CopyParameters(thread, callee, callee.function->results, thread.frames.back(),
                 ResultsOf(thread.current()));
  thread.stack.resize(callee.base - 1);
}

// The threads of one block.
class Block {
 public:
  Block(Program& program, std::string& printed) : program_(program), printed_(printed) {}

  std::vector<Thread>& threads() { return threads_; }

  void Run() {
    for (bool progress = true; progress;) {
      progress = false;
      for (Thread& thread : threads_) {
        progress |= thread.state == Thread::kRunning;
        RunSlice(thread);
      }
      for (Thread& thread : threads_) {
        if (thread.state == Thread::kAtWarpOperation) progress |= FinishWarpOperation(thread);
      }
      progress = progress || FinishBarrier();
    }
  }

 private:
  void RunSlice(Thread& thread) {
    for (int i = 0; i < kTimeSlice && thread.state == Thread::kRunning; ++i) {
      Frame& frame = thread.frames.back();
      const Function& function = *frame.function;
      if (frame.position >= function.code.size()) Fault("ran off the end of " + function.name);
      if (++steps_ > kMaxSteps) Fault(function.name + " does not end");
      const Instruction& instruction = function.code[frame.position++];
      try {
        if (instruction.guard.kind == Operand::kSink || Read(thread, instruction.guard) != 0) {
          Execute(thread, instruction);
        }
      } catch (const std::exception& error) {
        Fault(function.name + ", line " + std::to_string(instruction.line) + ": " + error.what());
      }
    }
  }

  void Execute(Thread& thread, const Instruction& instruction) {
    const std::string_view opcode = instruction.opcode;
    const std::span<const Operand> operands = instruction.operands;
    if (!instruction.unknown_modifier.empty()) Fault("unknown ." + instruction.unknown_modifier);
    if (opcode == "mov") return Move(thread, instruction);
    if (opcode == "bra") return Jump(thread, operands[0]);
    if (opcode == "ld" || opcode == "st") return Transfer(thread, instruction);
    if (opcode == "atom" || opcode == "red") return Atomic(thread, instruction);
    if (opcode == "call") return Call(thread, instruction);
    if (opcode == "ret") return Return(thread);
    if (opcode == "trap") Fault("trap");
    if (opcode == "fence" || opcode == "membar" || opcode == ".branchtargets") return;
    if (opcode == "exit") {
      thread.state = Thread::kExited;
    } else if (opcode == "brx") {
      const Function& function = *thread.frames.back().function;
      const Instruction& targets = function.code.at(function.labels.at(operands[1].value));
      Jump(thread, targets.operands.at(Read(thread, operands[0])));
    } else if (opcode == "bar" || opcode == "barrier") {
      thread.state = instruction.Has("warp") ? Thread::kAtWarpOperation : Thread::kAtBarrier;
    } else if (instruction.Has("sync")) {
      thread.state = Thread::kAtWarpOperation;
    } else if (opcode == "cvta") {
      const uint64_t window = WindowOf(SpaceOf(instruction));
      const uint64_t address = Read(thread, operands[1]);
      Write(thread, operands[0], instruction.Has("to") ? address - window : address + window);
    } else {
      const Sources sources = ReadSources(thread, operands.subspan(1));
      WriteParts(thread, operands[0], Evaluate(opcode, instruction, sources, thread.carry), 1);
    }
  }

  uint8_t* Locate(Thread& thread, Space space, uint64_t address, size_t size) {
    const bool is_global = address >= BaseOf(Space::kGlobal);
    if (space == Space::kGeneric) {
      space = is_global ? Space::kGlobal : static_cast<Space>(address >> 36);
      address -= WindowOf(space);
    }
    if (address % size != 0) Fault("misaligned access");
    const uint64_t stack_offset = address - BaseOf(Space::kLocal);
    if ((space == Space::kLocal || space == Space::kParam) && stack_offset < thread.stack.size() &&
        stack_offset + size <= thread.stack.size()) {
      return &thread.stack[stack_offset];
    }
    if (space == Space::kGlobal ? !is_global : address >> 24 != static_cast<uint64_t>(space)) {
      Fault("the address is not in the instruction's space");
    }
    auto region = program_.variables.upper_bound(address);
    if (region == program_.variables.begin()) Fault("access out of bounds");
    --region;
    if (address + size > region->first + region->second.size()) Fault("access out of bounds");
    return &region->second[address - region->first];
  }

  void Transfer(Thread& thread, const Instruction& instruction) {
    const bool is_load = instruction.opcode == "ld";
    const Type type = instruction.type();
    const std::span<const Operand> values = ElementsOf(instruction.operands.at(is_load ? 0 : 1));
    const uint64_t address = Read(thread, instruction.operands.at(is_load ? 1 : 0));
    uint8_t* bytes = Locate(thread, SpaceOf(instruction), address, type.bytes() * values.size());
    for (const Operand& operand : values) {
      uint64_t value = is_load ? 0 : Read(thread, operand);
      if (is_load) {
        std::memcpy(&value, bytes, type.bytes());
        Write(thread, operand, Extend(value, type));
      } else {
        std::memcpy(bytes, &value, type.bytes());
      }
      bytes += type.bytes();
    }
  }

  void Atomic(Thread& thread, const Instruction& instruction) {
    const bool has_result = instruction.opcode == "atom";
    const unsigned size = instruction.type().bytes();
    Sources sources = ReadSources(thread, std::span(instruction.operands).subspan(has_result));
    uint8_t* bytes = Locate(thread, SpaceOf(instruction), std::exchange(sources[0], 0), size);
    if (bytes >= thread.stack.data() && bytes < thread.stack.data() + thread.stack.size()) {
      Fault("atomic operation on local memory");
    }
    std::memcpy(sources.data(), bytes, size);
    const uint64_t value = Evaluate(OperationOf(instruction), instruction, sources, thread.carry);
    std::memcpy(bytes, &value, size);
    if (has_result) Write(thread, instruction.operands[0], sources[0]);
  }

  void Call(Thread& thread, const Instruction& call) {
    const size_t callee_index = call.operands.at(0).kind == Operand::kList ? 1 : 0;
    const Function& callee =
        program_.functions.at(Read(thread, call.operands.at(callee_index)) - kCodeBase);
    std::span<const Operand> arguments;
    if (callee_index + 1 < call.operands.size()) {
      arguments = call.operands[callee_index + 1].elements;
    }
    if (callee.name == "vprintf") return Print(thread, arguments);
    PushFrame(thread, callee);
    CopyParameters(thread, thread.frames.end()[-2], arguments, thread.frames.back(),
                   callee.parameters);
  }

  template <typename T>
  T Fetch(Thread& thread, uint64_t& address, Space space = Space::kGeneric) {
    address = (address + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    T value;
    std::memcpy(&value, Locate(thread, space, address, sizeof(T)), sizeof(T));
    address += sizeof(T);
    return value;
  }

  // Knows %d, %ld and %f.
  void Print(Thread& thread, std::span<const Operand> arguments) {
    Sources parameters = ReadSources(thread, arguments);
    auto format = Fetch<uint64_t>(thread, parameters[0], Space::kParam);
    auto values = Fetch<uint64_t>(thread, parameters[1], Space::kParam);
    while (char c = Fetch<char>(thread, format)) {
      if (c != '%') {
        printed_ += c;
      } else if (c = Fetch<char>(thread, format); c == 'd') {
        printed_ += std::to_string(Fetch<int32_t>(thread, values));
      } else if (c == 'f') {
        printed_ += std::to_string(Fetch<double>(thread, values));
      } else if (c == 'l' && Fetch<char>(thread, format) == 'd') {
        printed_ += std::to_string(Fetch<int64_t>(thread, values));
      } else {
        Fault("unknown conversion in a format");
      }
    }
  }

  // The lane that a shuffle reads, with bit 32 set if that was in range.
  static uint64_t ShuffleSource(const Thread& thread) {
    const Instruction& instruction = thread.current();
    const auto lane = static_cast<int>(thread.index % kWarpSize);
    const auto b = static_cast<int>(Read(thread, instruction.operands[2]) & 31);
    const auto c = static_cast<int>(Read(thread, instruction.operands[3]));
    const int segment = c >> 8 & 31;
    const int limit = (lane & segment) | (c & 31 & ~segment);
    int source = (lane & segment) | (b & ~segment);
    if (instruction.Has("up")) source = lane - b;
    if (instruction.Has("down")) source = lane + b;
    if (instruction.Has("bfly")) source = lane ^ b;
    const bool in_range = instruction.Has("up") ? source >= limit : source <= limit;
    return in_range ? uint64_t{1} << 32 | source : lane;
  }

  // `values` holds the operand of each lane in `mask`.
  static uint64_t WarpResult(Thread& thread, const std::array<uint64_t, kWarpSize>& values,
                             uint32_t mask) {
    const Instruction& instruction = thread.current();
    const auto lanes_with = [&](uint64_t value) {
      uint32_t lanes = 0;
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) lanes |= (values[lane] == value) << lane;
      return lanes & mask;
    };
    const uint64_t own = values[thread.index % kWarpSize];
    if (instruction.opcode == "shfl") {
      const uint64_t source = ShuffleSource(thread);
      return LowBits(values[source % kWarpSize], 32) | (source >> 32 << 32);
    }
    if (instruction.opcode == "match") {
      if (instruction.Has("any")) return lanes_with(own);
      return lanes_with(own) == mask ? uint64_t{1} << 32 | mask : 0;
    }
    if (instruction.opcode == "vote") {
      if (instruction.Has("ballot")) return lanes_with(1);
      if (instruction.Has("any")) return lanes_with(1) != 0;
      return lanes_with(instruction.Has("all") ? 1 : own) == mask;
    }
    if (instruction.opcode != "redux") Fault("the interpreter lacks " + instruction.opcode);
    uint64_t total = values[std::countr_zero(mask)];
    while ((mask &= mask - 1) != 0) {
      total = Evaluate(OperationOf(instruction), instruction,
                       {total, values[std::countr_zero(mask)]}, thread.carry);
    }
    return total;
  }

  bool FinishWarpOperation(Thread& first) {
    const Instruction& instruction = first.current();
    const auto mask_of = [](const Thread& thread) {
      return static_cast<uint32_t>(Read(thread, thread.current().operands.back()));
    };
    std::vector<Thread*> members;
    std::array<uint64_t, kWarpSize> values{};
    uint32_t present = 0;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const size_t index = first.index / kWarpSize * kWarpSize + lane;
      if ((mask_of(first) >> lane & 1) == 0 || index >= threads_.size()) continue;
      Thread& thread = threads_[index];
      if (thread.state == Thread::kExited) continue;
      if (thread.state != Thread::kAtWarpOperation || mask_of(thread) != mask_of(first) ||
          thread.current().modifiers != instruction.modifiers) {
        return false;
      }
      if (instruction.operands.size() > 1) {
        values[lane] = Extend(Read(thread, thread.current().operands[1]), instruction.type());
      }
      members.push_back(&thread);
      present |= 1U << lane;
    }
    for (Thread* thread : members) {
      thread->state = Thread::kRunning;
      if (instruction.operands.size() == 1) continue;
      WriteParts(*thread, thread->current().operands[0], WarpResult(*thread, values, present), 32);
    }
    return !members.empty();
  }

  // All threads that have not exited must wait at the very same instruction.
  bool FinishBarrier() {
    std::vector<Thread*> members;
    uint64_t count = 0;
    for (Thread& thread : threads_) {
      if (thread.state == Thread::kExited) continue;
      members.push_back(&thread);
      if (thread.state != Thread::kAtBarrier || &thread.current() != &members[0]->current()) {
        Fault("deadlock at line " + std::to_string(thread.current().line));
      }
      if (thread.current().Has("red")) count += Read(thread, thread.current().operands.back()) & 1;
    }
    for (Thread* thread : members) {
      thread->state = Thread::kRunning;
      const Instruction& barrier = thread->current();
      if (!barrier.Has("red")) continue;
      const bool vote = barrier.Has("and") ? count == members.size() : count != 0;
      Write(*thread, barrier.operands[0], barrier.Has("popc") ? count : vote);
    }
    return !members.empty();
  }

  Program& program_;
  std::string& printed_;
  std::vector<Thread> threads_;
  uint64_t steps_ = 0;
};

uint64_t BufferAddress(size_t argument_index) {
  return BaseOf(Space::kGlobal) + ((argument_index + 1) << 32);
}

void PassArguments(Program& program, Thread& thread, const std::vector<Argument>& arguments) {
  const Frame& frame = thread.frames.back();
  const std::vector<Operand>& parameters = frame.function->parameters;
  if (parameters.size() != arguments.size()) Fault("wrong number of arguments");
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string value =
        arguments[i].buffer.empty() ? arguments[i].value : Argument(BufferAddress(i)).value;
    if (value.size() != parameters[i].size) Fault("wrong size of argument " + std::to_string(i));
    std::ranges::copy(value, frame.function->is_kernel
                                 ? program.variables[parameters[i].value].data()
                                 : &thread.stack[frame.base + parameters[i].value]);
  }
}

}  // namespace

void Interpreter::Launch(const std::string& kernel, const LaunchShape& shape,
                         const std::vector<Argument>& arguments) {
  const auto function = std::ranges::find(program_.functions, kernel, &Function::name);
  if (function == program_.functions.end()) Fault("no function " + kernel);
  Regions& memory = program_.variables;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(arguments[i].buffer.data());
    memory[BufferAddress(i)].assign(bytes, bytes + arguments[i].buffer.size());
  }
  memory[kDynamicShared].resize(shape.dynamic_shared_bytes);
  const auto [grid, size, dynamic_shared_bytes] = shape;
  for (uint32_t b = 0; b < grid.x * grid.y; ++b) {
    for (auto& [address, bytes] : memory) {
      if (address < BaseOf(Space::kConst)) std::ranges::fill(bytes, kGarbage);
    }
    Block block(program_, printed_);
    for (uint32_t t = 0; t < size.x * size.y; ++t) {
      Thread& thread = block.threads().emplace_back();
      const uint32_t lane = t % kWarpSize;
      thread.index = t;
      thread.specials = {t % size.x, t / size.x,       0,        size.x, size.y, 1,
                         b % grid.x, b / grid.x,       0,        grid.x, grid.y, 1,
                         lane,       (1U << lane) - 1, kWarpSize};
      PushFrame(thread, *function);
      PassArguments(program_, thread, arguments);
    }
    block.Run();
    result_.clear();
    for (const Operand& result : function->results) {
      const Thread& thread = block.threads()[0];
      const uint8_t* bytes = &thread.stack[thread.frames[0].base + result.value];
      result_.append(bytes, bytes + result.size);
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::ranges::copy(std::as_bytes(std::span(memory[BufferAddress(i)])),
                      arguments[i].buffer.begin());
  }
}

}  // namespace dagd::ptx
