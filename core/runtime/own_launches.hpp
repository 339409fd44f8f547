// Tells a sweep which launches are Cohort's own, such as those of a sort. The sweep's reach is a
// promise about the program's indices, which these do not use, so it runs each of them by itself.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cohort::detail {

/// The shape of a View that a copy or a fill covers whole. Its indices are the program's, so a
/// sweep can cut that copy or fill as it does a kernel.
struct WholeView {
  std::uint16_t rank = 0;  ///< 0 if there is no such View.
  bool left_is_fastest = true;
  std::size_t slowest_extent = 0;
  std::size_t elements = 0;
};

/// The innermost OwnLaunches on this thread, or null.
extern constinit thread_local const class OwnLaunches* own_launches;

/// Marks the launches that this thread makes while it lives.
class OwnLaunches {
 public:
  /// `view` is ignored inside another OwnLaunches: such a copy is only a step of an algorithm.
  explicit OwnLaunches(const WholeView& view = {})
      : outer_(own_launches), view_(outer_ == nullptr ? view : WholeView()) {
    own_launches = this;
  }
  OwnLaunches(const OwnLaunches&) = delete;
  OwnLaunches& operator=(const OwnLaunches&) = delete;
  ~OwnLaunches() { own_launches = outer_; }

  const WholeView& view() const { return view_; }

 private:
  const OwnLaunches* outer_;
  WholeView view_;
};

}  // namespace cohort::detail
