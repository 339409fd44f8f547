// LLVM's C interface, which does not change between its versions, gives an instruction as text.
#include <cohort/interop/advisor/command/instruction.hpp>

#include <cohort/core/runtime/text.hpp>

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace cohort::detail::advisor {
namespace {

using Kind = Instruction::Kind;
using Flow = Instruction::Flow;
using Names = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, Names names) { return std::ranges::count(names, word) != 0; }

bool starts_with_any(std::string_view word, Names prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view each) { return word.starts_with(each); });
}

/// An instruction's words, without their punctuation. The mnemonic comes after any prefixes.
struct Words {
  Words(std::string_view text, Names known_prefixes) {
    operands = split(text, " \t\n,;:()[]{}*!/");
    std::erase(operands, "");
    do {
      prefixes.push_back(mnemonic);
      mnemonic = operands.empty() ? "" : operands.front();
      if (!operands.empty()) operands.erase(operands.begin());
    } while (is_among(mnemonic, known_prefixes));
  }

  bool has_operand(std::string_view word) const { return std::ranges::count(operands, word) != 0; }

  /// `base` plus an operand, if that is a number.
  std::optional<std::uint64_t> plus(std::uint64_t base, std::size_t operand) const {
    if (operand >= operands.size()) return std::nullopt;
    const std::string_view word = operands[operand];
    const auto offset = parse_integer(word.substr(word.starts_with('#') ? 1 : 0));
    if (!offset) return std::nullopt;
    return base + static_cast<std::uint64_t>(*offset);
  }

  std::vector<std::string_view> prefixes, operands;
  std::string_view mnemonic;
};

/// The digits in a register's name: 12 for "r12d", "xmm12" and "v12.2d".
std::optional<std::size_t> number_in(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  name.remove_prefix(std::min(name.find_first_of(digits), name.size()));
  const auto number = parse_integer(name.substr(0, name.find_first_not_of(digits)));
  if (!number || *number >= 32) return std::nullopt;
  return static_cast<std::size_t>(*number);
}

constexpr std::size_t first_vector_register = 32;

namespace x86 {

Kind kind_of(const Words& words, bool has_memory_operand) {
  std::string_view name = words.mnemonic;
  if (std::ranges::count(words.prefixes, "lock") != 0) return Kind::atomic;
  if (name.starts_with("xchg") && has_memory_operand) return Kind::atomic;
  if (is_among(name.substr(0, name.size() - 1), {"div", "idiv"})) return Kind::integer_division;

  if (name.starts_with('v')) name.remove_prefix(1);
  if (!starts_with_any(name, {"add", "sub", "mul", "div", "sqrt", "min", "max", "rcp", "rsqrt",
                              "round", "rndscale", "hadd", "fmadd", "fmsub", "fnmadd", "fnmsub"})) {
    return Kind::other;
  }
  const std::string_view type = name.substr(name.size() - 2);
  if (is_among(type, {"ss", "sd", "sh"})) return Kind::scalar_arithmetic;
  return is_among(type, {"ps", "pd", "ph"}) ? Kind::vector_arithmetic : Kind::other;
}

void add_flow(const Words& words, Instruction& instruction) {
  const std::string_view name = words.mnemonic;
  if (name.starts_with("ret")) instruction.flow = Flow::leave;
  if (is_among(name, {"ud2", "int3", "hlt"})) instruction.flow = Flow::stop;
  if (!starts_with_any(name, {"j", "call", "loop"})) return;

  if (words.has_operand("%rip")) {
    instruction.pointer = words.plus(instruction.end(), 0);
  } else if (words.operands.size() == 1) {
    instruction.target = words.plus(instruction.end(), 0);
  }
  instruction.flow = name.starts_with("call")  ? Flow::call
                     : !instruction.target     ? Flow::leave
                     : name.starts_with("jmp") ? Flow::jump
                                               : Flow::branch;
}

void add_register(std::string_view name, Instruction& instruction) {
  const auto number = number_in(name);
  if (number && name.find("mm") == 2) {
    instruction.registers.set(first_vector_register + *number);
  } else if (number && name.starts_with("%r")) {
    instruction.registers.set(*number);
  } else if (name.size() == 4 && name != "%rip") {  // As "%rax" and "%eax".
    const std::size_t place = std::string_view("ax cx dx bx sp bp si di").find(name.substr(2));
    if (place != std::string_view::npos) instruction.registers.set(place / 3);
  }
}

void describe(std::string_view text, Instruction& instruction) {
  const Words words(text, {"lock", "rep", "repne", "notrack", "bnd", "data16", "addr32"});
  instruction.kind = kind_of(words, text.find('(') != std::string_view::npos);
  add_flow(words, instruction);
  instruction.is_baseline =
      !words.mnemonic.starts_with('v') && text.find("%xmm") != std::string_view::npos;
  instruction.touches_frame = text.find("(%rbp)") != std::string_view::npos;
  for (const std::string_view operand : words.operands) {
    if (operand.starts_with('%')) add_register(operand, instruction);
  }
}

}  // namespace x86

namespace arm {

/// As "x3" or "v0.2d", where `letters` has the first.
bool is_register(std::string_view word, std::string_view letters) {
  return word.size() > 1 && letters.find(word[0]) != std::string_view::npos &&
         std::isdigit(static_cast<unsigned char>(word[1])) != 0;
}

/// A whole vector: "v1.d" is one lane, and "v1.2d" both.
bool is_neon_vector(std::string_view word) {
  const std::size_t dot = word.find('.');
  return is_register(word, "v") && dot != std::string_view::npos && word.size() - dot > 2;
}

Kind kind_of(const Words& words) {
  const std::string_view name = words.mnemonic;
  if (starts_with_any(name, {"sdiv", "udiv"})) return Kind::integer_division;
  if (starts_with_any(name, {"cas", "swp", "ldx", "ldax", "stx", "stlx"})) return Kind::atomic;
  if (starts_with_any(name, {"ld", "st"}) &&
      starts_with_any(name.substr(2),
                      {"add", "clr", "eor", "set", "smax", "smin", "umax", "umin"})) {
    return Kind::atomic;
  }
  if (!starts_with_any(name, {"fadd", "fsub", "fmul", "fdiv", "fsqrt", "fmin", "fmax", "fmad",
                              "fms", "fml", "fnm", "frint", "frecp", "frsqrt", "fabd", "fcmla"})) {
    return Kind::other;
  }
  const bool is_vector = std::ranges::any_of(words.operands, [](std::string_view word) {
    return is_neon_vector(word) || is_register(word, "z");
  });
  return is_vector ? Kind::vector_arithmetic : Kind::scalar_arithmetic;
}

void add_flow(const Words& words, Instruction& instruction) {
  const std::string_view name = words.mnemonic;
  if (starts_with_any(name, {"b.", "cbz", "cbnz", "tbz", "tbnz"})) instruction.flow = Flow::branch;
  if (name == "b") instruction.flow = Flow::jump;
  if (name == "bl") instruction.flow = Flow::call;
  if (instruction.flow != Flow::next) {
    instruction.target = words.plus(instruction.address, words.operands.size() - 1);
  }
  if (name.starts_with("blr")) instruction.flow = Flow::call;
  if (name == "br" || starts_with_any(name, {"bra", "ret"})) instruction.flow = Flow::leave;
  if (is_among(name, {"brk", "udf"})) instruction.flow = Flow::stop;

  constexpr std::uint64_t page = 4096;
  if (name == "adrp") instruction.pointer = words.plus(instruction.address / page * page, 1);
  if (name == "ldr") instruction.pointer = words.plus(0, 2).value_or(0);
}

void describe(std::string_view text, Instruction& instruction) {
  const Words words(text, {});
  instruction.kind = kind_of(words);
  add_flow(words, instruction);
  instruction.is_baseline = instruction.kind == Kind::vector_arithmetic &&
                            std::ranges::any_of(words.operands, is_neon_vector);
  // Loads and stores of pairs do not count: functions use them to save and restore registers.
  instruction.touches_frame = starts_with_any(words.mnemonic, {"ldr", "ldur", "str", "stur"}) &&
                              (words.has_operand("sp") || words.has_operand("x29"));
  for (const std::string_view operand : words.operands) {
    const auto number = number_in(operand);
    if (!number) continue;
    if (is_register(operand, "xw")) instruction.registers.set(*number);
    if (is_register(operand, "bhsdqvz")) instruction.registers.set(first_vector_register + *number);
  }
}

}  // namespace arm

void* make_disassembler(Architecture architecture) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllDisassemblers();
  // x86's disassembler knows every extension without being told.
  const bool is_arm = architecture == Architecture::aarch64;
  const char* const triple = is_arm ? "aarch64-linux-gnu" : "x86_64-linux-gnu";
  const char* const extensions = is_arm ? "+v8.6a,+sve2,+fullfp16,+fp16fml" : "";
  void* const disassembler =
      LLVMCreateDisasmCPUFeatures(triple, "", extensions, nullptr, 0, nullptr, nullptr);
  if (disassembler == nullptr) {
    throw std::runtime_error(formatted("the installed LLVM cannot disassemble %s", triple));
  }
  return disassembler;
}

}  // namespace

Decoder::Decoder(Architecture architecture)
    : architecture_(architecture),
      disassembler_(make_disassembler(architecture), LLVMDisasmDispose) {}

std::optional<Instruction> Decoder::decode(std::span<const std::uint8_t> bytes,
                                           std::uint64_t address) const {
  char text[256] = "";
  Instruction instruction;
  instruction.address = address;
  instruction.size =
      LLVMDisasmInstruction(disassembler_.get(), const_cast<std::uint8_t*>(bytes.data()),
                            bytes.size(), address, text, sizeof(text));
  if (architecture_ == Architecture::x86_64) {
    if (instruction.size == 0) return std::nullopt;
    x86::describe(text, instruction);
    // LLVM gives a lock prefix as an instruction of its own.
    if (trimmed(text) == "lock") {
      const auto locked = decode(bytes.subspan(instruction.size), instruction.end());
      if (locked) instruction.size += locked->size;
    }
  } else {
    // All aarch64 instructions have four bytes, so one that LLVM does not know can be skipped.
    instruction.size = 4;
    if (bytes.size() < instruction.size) return std::nullopt;
    arm::describe(text, instruction);
  }
  return instruction;
}

}  // namespace cohort::detail::advisor
