// A View and its host mirror, with a record of which is newer.
#pragma once

#include <cohort/algorithms/containers/reshape.hpp>
#include <cohort/cohort.hpp>

#include <cstddef>
#include <string>
#include <type_traits>

namespace cohort {
namespace detail {

/// Which side of a DualView is newer, and the largest contiguous part that was marked there.
struct DualChanges {
  int side;
  void* host;
  void* device;
  std::size_t count;
};

/// A space, or a View such as `t_dev` or `t_host`.
template <class T>
concept NamesSide = AnySpace<T> || AnyView<T>;

}  // namespace detail

/// Takes the template arguments of View. Say which side you wrote with modify, and sync before
/// reading the other. Copies and subviews share the record. On a host space both sides are one
/// array.
template <class Data, class... Properties>
class DualView : public ViewTraits<Data, Properties...> {
  static_assert(detail::require_built_in_access<ViewTraits<Data, Properties...>>());

 public:
  using traits = ViewTraits<Data, Properties...>;
  using typename traits::array_layout;
  using is_reshapable = void;

  using t_dev = View<Data, Properties...>;
  using t_dev_const = View<typename traits::const_data_type, Properties...>;
  using t_host = typename t_dev::host_mirror_type;
  using t_host_const = typename t_host::const_type;

 private:
  template <class V, unsigned flags>
  using With =
      View<typename V::data_type, array_layout, typename V::device_type, MemoryTraits<flags>>;

 public:
  using t_dev_um = With<t_dev, Unmanaged>;
  using t_host_um = With<t_host, Unmanaged>;
  using t_dev_const_um = With<t_dev_const, Unmanaged>;
  using t_host_const_um = With<t_host_const, Unmanaged>;
  using t_dev_const_randomread = With<t_dev_const, RandomAccess>;
  using t_host_const_randomread = With<t_host_const, RandomAccess>;
  using t_dev_const_randomread_um = With<t_dev_const, Unmanaged | RandomAccess>;
  using t_host_const_randomread_um = With<t_host_const, Unmanaged | RandomAccess>;

  t_dev d_view;
  std::conditional_t<std::is_const_v<typename traits::value_type>, t_host_const, t_host> h_view;

  DualView() = default;

  /// Allocates, with a label or view_alloc and then the extents or a layout.
  template <detail::Options Options, class... Shape>
  explicit DualView(const Options& options, Shape... shape) : d_view(options, shape...) {
    mirror_device<Options::initialization>();
  }
  template <class... Shape>
  explicit DualView(const std::string& label, Shape... shape)
      : DualView(view_alloc(label), shape...) {}

  /// Joins two Views that hold the same values.
  DualView(const t_dev& device, const decltype(h_view)& host)
      : d_view(device), h_view(host), newer_(new_record()) {
    for (std::size_t r = 0; r != traits::rank; ++r) {
      if (device.extent(r) == host.extent(r)) continue;
      detail::fail("DualView: \"%s\" and \"%s\" differ in extent %zu; pass a View and its mirror",
                   device.label().c_str(), host.label().c_str(), r);
    }
    if (on_host && device.data() != host.data()) {
      detail::fail(
          "DualView: both sides of \"%s\" must be one array on a host space; use "
          "create_mirror_view",
          device.label().c_str());
    }
  }

  template <class D, class... P>
    requires std::is_convertible_v<View<D, P...>, t_dev>
  DualView(const DualView<D, P...>& other)
      : d_view(other.d_view), h_view(other.h_view), newer_(other.newer_) {}

  /// The same as subview(other, slices...).
  template <class D, class... P, class First, class... Rest>
  DualView(const DualView<D, P...>& other, const First& first, const Rest&... rest)
      : d_view(cohort::subview(other.d_view, first, rest...)),
        h_view(cohort::subview(other.h_view, first, rest...)),
        newer_(other.newer_) {}

  /// 1 if `Space` names the device side and 0 if the host side.
  template <detail::NamesSide Space>
  COHORT_FUNCTION static constexpr int get_device_side() {
    if constexpr (MemorySpace<Space>) {
      return std::is_same_v<Space, typename traits::memory_space> ||
             (!on_host && !Space::execution_space::runs_on_host);
    } else {
      return Space::execution_space::runs_on_host == on_host;
    }
  }

  COHORT_FUNCTION const t_dev& view_device() const { return d_view; }
  COHORT_FUNCTION const decltype(h_view)& view_host() const { return h_view; }
  template <detail::NamesSide Space>
  COHORT_FUNCTION auto view() const {
    if constexpr (side_of<Space> == device_side) {
      return d_view;
    } else {
      return h_view;
    }
  }

  /// Throws if the other side holds changes that were never synchronised.
  template <detail::NamesSide Space>
  void modify() const {
    mark(side_of<Space>);
  }
  void modify_host() const { mark(host_side); }
  void modify_device() const { mark(device_side); }
  void clear_sync_state() const {
    if (newer_.is_allocated()) newer_() = {};
  }

  template <detail::NamesSide Space>
  bool need_sync() const {
    return is_stale(side_of<Space>);
  }
  bool need_sync_host() const { return is_stale(host_side); }
  bool need_sync_device() const { return is_stale(device_side); }

  /// Brings one side up to date. Given an execution space, the copy is in its order and is not
  /// awaited.
  template <detail::NamesSide Space, ExecutionSpace... Execution>
  void sync(const Execution&... space) const {
    update(side_of<Space>, space...);
  }
  template <ExecutionSpace... Execution>
  void sync_host(const Execution&... space) const {
    update(host_side, space...);
  }
  template <ExecutionSpace... Execution>
  void sync_device(const Execution&... space) const {
    update(device_side, space...);
  }

  /// Keeps the newer side's values on both sides.
  template <class... Shape>
  void resize(Shape... shape) {
    if (!on_host) sync_device();
    const auto* const before = d_view.data();
    detail::resize_view(d_view, shape...);
    if (d_view.data() == before && h_view.data() != nullptr) return sync_host();
    mirror_device<detail::Initialization::none>();
    if (d_view.data() != h_view.data()) cohort::deep_copy(h_view, d_view);
  }
  template <class... Shape>
  void realloc(Shape... shape) {
    h_view = {};
    detail::realloc_view(d_view, shape...);
    mirror_device<detail::Initialization::parallel>();
  }

  COHORT_FUNCTION bool is_allocated() const {
    return d_view.is_allocated() && h_view.is_allocated();
  }
  COHORT_FUNCTION std::size_t span() const { return d_view.span(); }
  COHORT_FUNCTION bool span_is_contiguous() const { return d_view.span_is_contiguous(); }
  COHORT_FUNCTION std::size_t extent(std::size_t r) const { return d_view.extent(r); }
  COHORT_FUNCTION int extent_int(std::size_t r) const { return d_view.extent_int(r); }
  template <class Number>
  void stride(Number* strides) const {
    d_view.stride(strides);
  }

 private:
  template <class, class...>
  friend class DualView;

  static constexpr bool on_host = traits::execution_space::runs_on_host;
  static constexpr int neither = 0;
  static constexpr int host_side = 1;
  static constexpr int device_side = 2;
  template <class Space>
  static constexpr int side_of = get_device_side<Space>() == 1 ? device_side : host_side;

  using T = typename traits::non_const_value_type;
  using Record = View<detail::DualChanges, HostSpace>;
  static Record new_record() {
    return on_host ? Record() : Record(view_alloc("DualView::newer", SequentialHostInit));
  }

  template <detail::Initialization how>
  void mirror_device() {
    if constexpr (how == detail::Initialization::none) {
      h_view = cohort::create_mirror_view(WithoutInitializing, d_view);
    } else {
      h_view = cohort::create_mirror_view(d_view);
    }
    newer_ = new_record();
  }

  bool is_stale(int side) const {
    return newer_.is_allocated() && newer_().side != neither && newer_().side != side;
  }

  void mark(int side) const {
    if (is_stale(side)) {
      detail::fail(
          "DualView \"%s\" is modified on both sides, so one's changes would be lost; call sync "
          "before writing, or clear_sync_state to drop them",
          d_view.label().c_str());
    }
    if (!newer_.is_allocated()) return;
    newer_().side = side;
    if (d_view.span_is_contiguous() && d_view.size() > newer_().count) {
      newer_() = {side, const_cast<T*>(h_view.data()), const_cast<T*>(d_view.data()),
                  d_view.size()};
    }
  }

  template <class... Execution>
  void update(int side, const Execution&... space) const {
    if (!is_stale(side)) return;
    if constexpr (std::is_const_v<typename traits::value_type>) {
      detail::fail("DualView \"%s\" has const elements; sync a non-const copy of it",
                   d_view.label().c_str());
    } else {
      const auto copy = [&](const auto& host, const auto& device) {
        side == host_side ? cohort::deep_copy(space..., host, device)
                          : cohort::deep_copy(space..., device, host);
      };
      copy(h_view, d_view);
      // A subview clears the record for the whole, so it must also bring over what others marked.
      const detail::DualChanges marked = newer_();
      if (marked.count > 0 && (marked.device != d_view.data() || marked.count != d_view.size())) {
        copy(View<T*, typename t_host::device_type>(static_cast<T*>(marked.host), marked.count),
             View<T*, typename t_dev::device_type>(static_cast<T*>(marked.device), marked.count));
      }
    }
    clear_sync_state();
  }

  Record newer_;
};

namespace detail {

template <class T>
inline constexpr bool is_dual = false;
template <class D, class... P>
inline constexpr bool is_dual<DualView<D, P...>> = true;

template <class D, class... P>
DualView<D, P...> dual_of(const View<D, P...>&);

}  // namespace detail

template <class T>
inline constexpr bool is_dual_view_v = detail::is_dual<std::remove_const_t<T>>;
template <class T>
struct is_dual_view : std::bool_constant<is_dual_view_v<T>> {};

template <class D, class... P, class... Slices>
auto subview(const DualView<D, P...>& dual, Slices... slices) {
  return decltype(detail::dual_of(cohort::subview(dual.d_view, slices...)))(dual, slices...);
}

/// Copies the newer side of `from`, and makes that the newer side of `to`.
template <class D1, class... P1, class D2, class... P2, ExecutionSpace... Space>
void deep_copy(const DualView<D1, P1...>& to, const DualView<D2, P2...>& from,
               const Space&... space) {
  if (from.need_sync_device()) {
    to.sync_host(space...);
    cohort::deep_copy(space..., to.h_view, from.h_view);
    to.modify_host();
  } else {
    to.sync_device(space...);
    cohort::deep_copy(space..., to.d_view, from.d_view);
    to.modify_device();
  }
}
template <ExecutionSpace Space, class D1, class... P1, class D2, class... P2>
void deep_copy(const Space& space, const DualView<D1, P1...>& to, const DualView<D2, P2...>& from) {
  cohort::deep_copy(to, from, space);
}

}  // namespace cohort
