// Machine instructions, sorted into the few classes that advice depends on. For .cpp files only.
#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace cohort::detail::advisor {

enum class Architecture { x86_64, aarch64 };

struct Instruction {
  enum class Kind { other, integer_division, atomic, scalar_arithmetic, vector_arithmetic };

  /// What runs after it.
  enum class Flow {
    next,
    branch,  ///< The next instruction or `target`.
    jump,    ///< `target`.
    call,    ///< A function, which has a `target` or a `pointer` if it is known, and then the next.
    leave,   ///< Something unknown: it is a return, or a jump through a pointer.
    stop     ///< Nothing: it traps.
  };

  std::uint64_t end() const { return address + size; }

  std::uint64_t address = 0;
  std::uint64_t size = 0;
  Kind kind = Kind::other;  ///< Arithmetic means that on floating-point numbers.
  Flow flow = Flow::next;
  std::optional<std::uint64_t> target;
  /// The address that an x86 call or jump reads its target from. On aarch64 that is the sum of two
  /// instructions' values: the page of an `adrp`, and the offset of the `ldr` after it.
  std::optional<std::uint64_t> pointer;

  /// It is of the instruction set that any processor of the architecture has, SSE2 or NEON, and a
  /// compiler that may use wider vectors would not choose it.
  bool is_baseline = false;
  /// It reads or writes a function's frame, as unoptimised code does for each variable.
  bool touches_frame = false;
  /// The general registers that it names, and from bit 32 on the vector registers.
  std::bitset<64> registers;
};

/// LLVM's disassembler, for all extensions of one architecture.
class Decoder {
 public:
  /// Throws std::runtime_error if this LLVM was built without the architecture.
  explicit Decoder(Architecture architecture);

  /// The instruction at the start of `bytes`, which lie at `address`.
  std::optional<Instruction> decode(std::span<const std::uint8_t> bytes,
                                    std::uint64_t address) const;

 private:
  Architecture architecture_;
  std::unique_ptr<void, void (*)(void*)> disassembler_;
};

}  // namespace cohort::detail::advisor
