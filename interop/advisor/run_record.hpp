// What a process leaves for cohort-advise: one file, which it maps and updates in place. So the
// figures outlast a crash, an exec or a missing finalize(), and a long run needs no more room.
// For .cpp files only.
#pragma once

#include <cohort/core/tools/effort.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace cohort::detail::advisor {

/// cohort-advise names a folder in this variable, and each process makes its record there.
inline constexpr const char* folder_variable = "COHORT_ADVISOR_FOLDER";

struct Frame {
  std::uint64_t address;   ///< Of the instruction that would have run next.
  std::uint64_t function;  ///< Where that instruction's function starts.
};

/// The calls that a kernel was in, innermost first.
struct Stack {
  std::size_t depth;
  std::array<Frame, 10> frames;
};

/// A file of zeros is an empty record.
struct RunRecord {
  /// Changes whenever the layout does.
  static constexpr std::uint64_t present_format = 0x436f686f72740001;

  /// A part of `text`.
  struct Text {
    std::uint32_t start, size;
  };

  /// All launches with one label.
  struct Kernel {
    Text label;
    std::uint32_t is_scan;
    std::int64_t nanoseconds;
    Effort effort;
  };

  /// The addresses [begin, end) hold code from the file `path`, from `offset` on.
  struct Mapping {
    std::uint64_t begin, end, offset;
    Text path;
  };

  struct Sample {
    std::uint32_t kernel;
    /// How many mappings were known then. A later library may have taken the same addresses.
    std::uint32_t mappings;
    Stack stack;
  };

  std::uint64_t format;
  std::uint32_t vector_bits;  ///< Of the processor.
  std::uint32_t kernel_count, mapping_count, text_size;
  /// Once this exceeds the room in `samples`, those are a random choice among all.
  std::uint64_t samples_taken;

  std::array<Kernel, 4096> kernels;
  std::array<Mapping, 2048> mappings;
  std::array<Sample, 8192> samples;
  std::array<char, std::size_t{1} << 20> text;
};

}  // namespace cohort::detail::advisor
