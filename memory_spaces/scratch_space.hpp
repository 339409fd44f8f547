// The scratch memory of a team or of one of its threads.
#pragma once

#include <cohort/core/concepts.hpp>

#include <cstddef>
#include <cstdint>

namespace cohort {

/// Hands out consecutive pieces of two blocks, one for each level. All of it is free again when
/// the team moves on to its next league rank.
template <class Execution>
class ScratchMemorySpace {
 public:
  using memory_space = ScratchMemorySpace;
  using execution_space = Execution;
  using device_type = Device<Execution, ScratchMemorySpace>;
  using array_layout = typename Execution::array_layout;
  using size_type = typename Execution::size_type;

  static constexpr int ALIGN = 8;
  static constexpr const char* name() { return "ScratchMemorySpace"; }

  ScratchMemorySpace() = default;
  COHORT_FUNCTION ScratchMemorySpace(void* level_0, std::size_t bytes_0, void* level_1,
                                     std::size_t bytes_1)
      : blocks_{{static_cast<char*>(level_0), bytes_0}, {static_cast<char*>(level_1), bytes_1}} {}

  /// The next `bytes` at `level`, by default the one this was asked for with. Null if fewer remain.
  COHORT_FUNCTION void* get_shmem(std::size_t bytes, int level = -1) const {
    return get_shmem_aligned(bytes, 1, level);
  }
  COHORT_FORCEINLINE_FUNCTION void* get_shmem_aligned(std::size_t bytes, std::size_t alignment,
                                                      int level = -1) const {
    // Constant subscripts let a compiler keep the blocks in registers.
    return (level < 0 ? level_ : level) == 0 ? blocks_[0].take(bytes, alignment)
                                             : blocks_[1].take(bytes, alignment);
  }

  COHORT_FORCEINLINE_FUNCTION const ScratchMemorySpace& impl_at_level(int level) const {
    level_ = level;
    return *this;
  }

 private:
  struct Block {
    char* next = nullptr;
    std::size_t left = 0;

    COHORT_FORCEINLINE_FUNCTION void* take(std::size_t bytes, std::size_t alignment) {
      const std::size_t gap = -reinterpret_cast<std::uintptr_t>(next) & (alignment - 1);
      if (bytes > left || gap > left - bytes) return nullptr;
      char* start = next + gap;
      next = start + bytes;
      left -= gap + bytes;
      return start;
    }
  };

  mutable Block blocks_[2];
  mutable int level_ = 0;
};

}  // namespace cohort
