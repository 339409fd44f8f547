// What OffsetView and DynRankView share: each is a View with another way to index it.
#pragma once

#include <cohort/cohort.hpp>

#include <cstddef>
#include <string>
#include <type_traits>

namespace cohort {
namespace detail {

/// Passes on the queries that do not depend on the indexing.
template <class V>
class ViewWrapper : public V::traits {
  static_assert(require_built_in_access<V>());

 public:
  using view_type = V;
  using traits = typename V::traits;
  using pointer_type = typename V::pointer_type;
  using reference_type = typename V::reference_type;
  static constexpr bool reference_type_is_lvalue_reference = V::reference_type_is_lvalue_reference;

  /// The same elements as a View, indexed from zero.
  COHORT_FUNCTION const V& view() const { return view_; }

  COHORT_FUNCTION std::size_t extent(std::size_t r) const { return view_.extent(r); }
  COHORT_FUNCTION int extent_int(std::size_t r) const { return view_.extent_int(r); }
  template <class R>
  COHORT_FUNCTION auto stride(R r) const {
    return view_.stride(r);
  }
  COHORT_FUNCTION std::size_t stride_0() const { return stride(0); }
  COHORT_FUNCTION std::size_t stride_1() const { return stride(1); }
  COHORT_FUNCTION std::size_t stride_2() const { return stride(2); }
  COHORT_FUNCTION std::size_t stride_3() const { return stride(3); }
  COHORT_FUNCTION std::size_t stride_4() const { return stride(4); }
  COHORT_FUNCTION std::size_t stride_5() const { return stride(5); }
  COHORT_FUNCTION std::size_t stride_6() const { return stride(6); }
  COHORT_FUNCTION std::size_t stride_7() const { return stride(7); }
  COHORT_FUNCTION std::size_t size() const { return view_.size(); }
  COHORT_FUNCTION std::size_t span() const { return view_.span(); }
  COHORT_FUNCTION bool span_is_contiguous() const { return view_.span_is_contiguous(); }
  COHORT_FUNCTION typename V::array_layout layout() const { return view_.layout(); }
  COHORT_FUNCTION pointer_type data() const { return view_.data(); }
  COHORT_FUNCTION bool is_allocated() const { return view_.is_allocated(); }
  COHORT_FUNCTION int use_count() const { return view_.use_count(); }
  std::string label() const { return view_.label(); }
  COHORT_FUNCTION const Tracker& impl_track() const { return view_.impl_track(); }

 protected:
  ViewWrapper() = default;
  COHORT_FUNCTION explicit ViewWrapper(const V& view) : view_(view) {}

  V view_;
};

/// A wrapper also has `rewrap(view)`, which indexes another View as it does its own, and the static
/// `unwrap(view)`, which gives a plain View the rank of its own.
template <class T>
concept Wrapper = std::is_base_of_v<ViewWrapper<typename T::view_type>, T>;

/// One side of a deep_copy that involves a `W`.
template <class W, class T>
decltype(auto) unwrapped(T&& operand) {
  if constexpr (Wrapper<std::remove_cvref_t<T>>) {
    return operand.view();
  } else if constexpr (AnyView<T>) {
    return W::unwrap(operand);
  } else {
    return (operand);
  }
}

template <class To, class From>
concept WrapperCopy = Wrapper<std::remove_cvref_t<To>> || (Wrapper<From> && AnyView<To>);

template <class To, class From, class... Space>
void copy_wrapped(const To& to, const From& from, const Space&... space) {
  using W = std::conditional_t<Wrapper<To>, To, From>;
  const OwnLaunches own;
  cohort::deep_copy(space..., detail::unwrapped<W>(to), detail::unwrapped<W>(from));
}

}  // namespace detail

template <class To, class From>
  requires detail::WrapperCopy<To, From>
void deep_copy(const To& to, const From& from) {
  detail::copy_wrapped(to, from);
}
template <ExecutionSpace Space, class To, class From>
  requires detail::WrapperCopy<To, From>
void deep_copy(const Space& space, const To& to, const From& from) {
  detail::copy_wrapped(to, from, space);
}

#define COHORT_WRAPPED_MIRROR(name)                                   \
  template <detail::Wrapper W>                                        \
  auto name(const W& wrapper) {                                       \
    return wrapper.rewrap(cohort::name(wrapper.view()));              \
  }                                                                   \
  template <class A, detail::Wrapper W, class... Label>               \
  auto name(const A& a, const W& wrapper, const Label&... label) {    \
    return wrapper.rewrap(cohort::name(a, wrapper.view(), label...)); \
  }
COHORT_WRAPPED_MIRROR(create_mirror)
COHORT_WRAPPED_MIRROR(create_mirror_view)
COHORT_WRAPPED_MIRROR(create_mirror_view_and_copy)
#undef COHORT_WRAPPED_MIRROR

template <class Space, detail::Wrapper W>
auto create_mirror(WithoutInitializing_t how, const Space& space, const W& wrapper) {
  return wrapper.rewrap(cohort::create_mirror(how, space, wrapper.view()));
}
template <class Space, detail::Wrapper W>
auto create_mirror_view(WithoutInitializing_t how, const Space& space, const W& wrapper) {
  return wrapper.rewrap(cohort::create_mirror_view(how, space, wrapper.view()));
}

}  // namespace cohort
