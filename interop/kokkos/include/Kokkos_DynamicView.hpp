// A rank-1 array that grows in chunks, so that its elements never move.
#pragma once

#include <Kokkos_Core.hpp>

namespace cohort {
namespace Experimental {

/// Copies share the elements and the size.
template <class Data, class... Properties>
class DynamicView : public ViewTraits<Data, Properties...> {
 public:
  using traits = ViewTraits<Data, Properties...>;
  using typename traits::device_type;
  using typename traits::value_type;
  using reference_type = value_type&;
  using pointer_type = value_type*;
  using uniform_type = DynamicView<typename traits::data_type, device_type>;
  using array_type = uniform_type;
  using const_type = DynamicView<typename traits::const_data_type, device_type>;
  using non_const_type = DynamicView<typename traits::non_const_data_type, device_type>;
  using host_mirror_type =
      DynamicView<typename traits::non_const_data_type, typename traits::impl_mirror_space>;
  using HostMirror = host_mirror_type;
  static constexpr bool reference_type_is_lvalue_reference = true;
  static_assert(traits::rank == 1 && traits::rank_dynamic == 1, "A DynamicView's data type is T*");

  DynamicView() = default;

  /// Empty until resize_serial(). Chunks hold `min_chunk_size` rounded up to a power of two.
  template <detail::Options Options>
  DynamicView(const Options& options, std::size_t min_chunk_size, std::size_t max_extent)
      : shift_(cohort::bit_width(std::max<std::size_t>(min_chunk_size, 1) - 1)),
        initializes_(Options::initialization != detail::Initialization::none),
        chunks_(view_alloc(options.label, SequentialHostInit), chunks_for(max_extent)),
        table_(view_alloc(options.label, WithoutInitializing), chunks_.size() + 1),
        host_table_(create_mirror_view(WithoutInitializing, table_)) {
    std::fill_n(host_table_.data(), host_table_.size(), 0);
    publish_table();
  }
  DynamicView(const std::string& label, std::size_t min_chunk_size, std::size_t max_extent)
      : DynamicView(view_alloc(label), min_chunk_size, max_extent) {}

  template <class D, class... P>
    requires std::is_convertible_v<View<D, P...>, View<Data, Properties...>>
  COHORT_FUNCTION DynamicView(const DynamicView<D, P...>& other)
      : shift_(other.shift_),
        initializes_(other.initializes_),
        chunks_(other.chunks_),
        table_(other.table_),
        host_table_(other.host_table_) {}

  template <std::integral Index>
  COHORT_FUNCTION reference_type operator()(Index index) const {
    const auto i = static_cast<std::size_t>(index);
    return reinterpret_cast<pointer_type>(table_(1 + (i >> shift_)))[i & (chunk_size() - 1)];
  }

  /// Allocates or frees whole chunks. Call it outside kernels.
  template <std::integral Count>
  void resize_serial(Count requested) {
    const auto count = static_cast<std::size_t>(requested);
    if (count > chunk_max() * chunk_size() || !table_.is_allocated()) {
      detail::fail(
          "DynamicView \"%s\" cannot hold %zu elements. Construct it with a larger max_extent.",
          label().c_str(), count);
    }
    detail::wait_quietly();
    const std::size_t old_chunks = chunks_for(size());
    for (std::size_t c = chunks_for(count); c < old_chunks; ++c) chunks_(c) = {};
    for (std::size_t c = old_chunks; c < chunks_for(count); ++c) {
      chunks_(c) = initializes_ ? Chunk(label(), chunk_size())
                                : Chunk(view_alloc(label(), WithoutInitializing), chunk_size());
      host_table_(1 + c) = reinterpret_cast<std::uintptr_t>(chunks_(c).data());
    }
    host_table_(0) = count;
    publish_table();
  }

  COHORT_FUNCTION std::size_t size() const noexcept {
    if (!table_.is_allocated()) return 0;
    COHORT_IF_ON_HOST((return host_table_(0);))
    COHORT_IF_ON_DEVICE((return table_(0);))
  }
  COHORT_FUNCTION std::size_t extent(std::size_t r) const { return r == 0 ? size() : 1; }
  COHORT_FUNCTION int extent_int(std::size_t r) const { return static_cast<int>(extent(r)); }
  COHORT_FUNCTION std::size_t chunk_size() const noexcept { return std::size_t{1} << shift_; }
  COHORT_FUNCTION std::size_t chunk_max() const noexcept { return chunks_.size(); }
  COHORT_FUNCTION std::size_t allocation_extent() const noexcept {
    return chunks_for(size()) << shift_;
  }
  COHORT_FUNCTION bool is_allocated() const { return size() != 0; }
  COHORT_FUNCTION int use_count() const { return chunks_.use_count(); }
  std::string label() const { return chunks_.label(); }

  // There is no one block of memory to describe.
  COHORT_FUNCTION constexpr std::size_t stride(std::size_t /*r*/) const { return 0; }
  COHORT_FUNCTION constexpr std::size_t stride_0() const { return stride(0); }
  COHORT_FUNCTION constexpr std::size_t stride_1() const { return stride(1); }
  COHORT_FUNCTION constexpr std::size_t stride_2() const { return stride(2); }
  COHORT_FUNCTION constexpr std::size_t stride_3() const { return stride(3); }
  COHORT_FUNCTION constexpr std::size_t stride_4() const { return stride(4); }
  COHORT_FUNCTION constexpr std::size_t stride_5() const { return stride(5); }
  COHORT_FUNCTION constexpr std::size_t stride_6() const { return stride(6); }
  COHORT_FUNCTION constexpr std::size_t stride_7() const { return stride(7); }
  COHORT_FUNCTION constexpr std::size_t span() const { return 0; }
  COHORT_FUNCTION constexpr bool span_is_contiguous() const { return false; }
  COHORT_FUNCTION constexpr pointer_type data() const { return nullptr; }

  /// The elements from `first` to `last`, which lie in one chunk, as a View.
  auto piece(std::size_t first, std::size_t last) const {
    const std::size_t offset = first & (chunk_size() - 1);
    return subview(chunks_(first >> shift_), std::pair(offset, offset + last - first));
  }

 private:
  template <class, class...>
  friend class DynamicView;
  using Chunk = View<std::remove_const_t<value_type>*, typename traits::memory_space>;
  using Table = View<std::uintptr_t*, typename traits::memory_space>;

  COHORT_FUNCTION std::size_t chunks_for(std::size_t count) const {
    return count == 0 ? 0 : ((count - 1) >> shift_) + 1;
  }

  void publish_table() const {
    if (table_.data() != host_table_.data()) deep_copy(table_, host_table_);
  }

  int shift_ = 0;
  bool initializes_ = true;
  View<Chunk*, Serial> chunks_;
  Table table_;  // The size, then the address of each chunk.
  typename Table::host_mirror_type host_table_;
};

}  // namespace Experimental

template <class T>
inline constexpr bool is_dynamic_view_v = false;
template <class T>
inline constexpr bool is_dynamic_view_v<const T> = is_dynamic_view_v<T>;
template <class Data, class... Properties>
inline constexpr bool is_dynamic_view_v<Experimental::DynamicView<Data, Properties...>> = true;
template <class T>
struct is_dynamic_view : std::bool_constant<is_dynamic_view_v<T>> {};

namespace detail {

template <class T>
concept Chunked = is_dynamic_view_v<T>;

template <class To, class From>
concept ChunkedCopy =
    (Chunked<To> && (Chunked<From> || AnyView<From>)) || (AnyView<To> && Chunked<From>);

/// The longest stretch from `first` on that lies in one piece of memory.
template <class V>
auto stretch_from(const V& view, std::size_t first) {
  if constexpr (Chunked<V>) {
    return view.piece(first, std::min(view.size(), (first | (view.chunk_size() - 1)) + 1));
  } else {
    return subview(view, std::pair(first, view.size()));
  }
}

/// Copies `count` elements, from `from(from_first)` on, to `to(to_first)` and on.
template <class To, class From, class... Space>
void copy_stretches(const To& to, std::size_t to_first, const From& from, std::size_t from_first,
                    std::size_t count, const Space&... space) {
  for (std::size_t done = 0; done != count;) {
    const auto out = detail::stretch_from(to, to_first + done);
    const auto in = detail::stretch_from(from, from_first + done);
    const std::pair<std::size_t, std::size_t> common(
        0, std::min({out.size(), in.size(), count - done}));
    cohort::deep_copy(space..., subview(out, common), subview(in, common));
    done += common.second;
  }
}

template <class To, class From, class... Space>
void copy_chunked(const To& to, const From& from, const Space&... space) {
  if ((Chunked<From> && to.size() < from.size()) || (Chunked<To> && from.size() < to.size())) {
    fail("deep_copy to \"%s\" (%zu elements) from \"%s\" (%zu): resize one of them first.",
         to.label().c_str(), to.size(), from.label().c_str(), from.size());
  }
  detail::copy_stretches(to, 0, from, 0, std::min(to.size(), from.size()), space...);
}

/// The type of a mirror of the DynamicView `V`, given the options of a call for one.
template <class V, class... Given>
using ChunkedMirror = std::conditional_t<
    Present<typename MirrorSpace<Given...>::type>,
    Experimental::DynamicView<typename V::non_const_data_type,
                              Find<is_space, HostSpace, typename MirrorSpace<Given...>::type>>,
    typename V::host_mirror_type>;

template <Chunked V, class... Given>
auto new_chunked_mirror(const V& view, const Given&... given) {
  auto options = detail::mirror_options(given...);
  if (options.label.empty()) options.label = view.label() + "_mirror";
  ChunkedMirror<V, Given...> mirror(options, view.chunk_size(),
                                    view.chunk_max() * view.chunk_size());
  mirror.resize_serial(view.size());
  return mirror;
}

template <class V, class... Given>
inline constexpr bool is_own_chunked_mirror =
    std::is_same_v<typename V::memory_space, typename ChunkedMirror<V, Given...>::memory_space>;

template <Chunked V, class... Given>
auto chunked_mirror_if_needed(const V& view, [[maybe_unused]] const Given&... given) {
  if constexpr (is_own_chunked_mirror<V, Given...>) {
    return view;
  } else {
    return detail::new_chunked_mirror(view, given...);
  }
}

}  // namespace detail

/// Copies between two DynamicViews of one size, or between one and the start of a View that is at
/// least as long.
template <class To, class From>
  requires detail::ChunkedCopy<To, From>
void deep_copy(const To& to, const From& from) {
  detail::copy_chunked(to, from);
}
template <ExecutionSpace Space, class To, class From>
  requires detail::ChunkedCopy<To, From>
void deep_copy(const Space& space, const To& to, const From& from) {
  detail::copy_chunked(to, from, space);
}

/// The forms are those for a View.
#define COHORT_CHUNKED_MIRROR(name, implementation)                         \
  template <detail::Chunked V>                                              \
  auto name(const V& view) {                                                \
    return detail::implementation(view);                                    \
  }                                                                         \
  template <detail::MirrorOption Option, detail::Chunked V>                 \
  auto name(const Option& option, const V& view) {                          \
    return detail::implementation(view, option);                            \
  }                                                                         \
  template <AnySpace Space, detail::Chunked V>                              \
  auto name(WithoutInitializing_t how, const Space& space, const V& view) { \
    return detail::implementation(view, how, space);                        \
  }
COHORT_CHUNKED_MIRROR(create_mirror, new_chunked_mirror)
COHORT_CHUNKED_MIRROR(create_mirror_view, chunked_mirror_if_needed)
#undef COHORT_CHUNKED_MIRROR

template <detail::MirrorOption Option, detail::Chunked V>
auto create_mirror_view_and_copy(const Option& option, const V& view) {
  const auto mirror = cohort::create_mirror_view(option, view);
  if constexpr (detail::is_own_chunked_mirror<V, Option>) {
    detail::wait_quietly();
  } else {
    cohort::deep_copy(mirror, view);
  }
  return mirror;
}
template <detail::Chunked V>
auto create_mirror_view_and_copy(const V& view) {
  return cohort::create_mirror_view_and_copy(view_alloc(), view);
}

/// Sorts elements [begin, end), by way of one array. The program includes <Kokkos_Sort.hpp>.
template <ExecutionSpace Space, detail::Chunked Keys>
void sort(const Space& space, const Keys& keys, std::size_t begin, std::size_t end) {
  if (begin > end || end > keys.size()) {
    detail::fail("sort: elements [%zu, %zu) are not within the %zu of \"%s\"", begin, end,
                 keys.size(), keys.label().c_str());
  }
  const View<typename Keys::value_type*, typename Keys::device_type> array(
      view_alloc(space, WithoutInitializing, "cohort::sort"), end - begin);
  detail::copy_stretches(array, 0, keys, begin, array.size(), space);
  sort(space, array);
  detail::copy_stretches(keys, begin, array, 0, array.size(), space);
}
template <ExecutionSpace Space, detail::Chunked Keys>
void sort(const Space& space, const Keys& keys) {
  cohort::sort(space, keys, 0, keys.size());
}
/// Without a space, waits for all earlier work and for the sort.
template <detail::Chunked Keys, std::integral... Range>
void sort(const Keys& keys, Range... range) {
  cohort::fence("cohort::sort");
  cohort::sort(typename Keys::execution_space(), keys, range...);
  cohort::fence("cohort::sort");
}

}  // namespace cohort
