// A hash map of fixed capacity that many threads can insert into at once.
#pragma once

#include <cohort/algorithms/bitset.hpp>
#include <cohort/algorithms/containers/hash.hpp>
#include <cohort/algorithms/containers/hash_table.hpp>
#include <cohort/algorithms/std/primitives.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cohort {

inline constexpr unsigned UnorderedMapInvalidIndex = detail::no_slot;

/// Exactly one of success(), existing() and failed() holds.
class UnorderedMapInsertResult {
 public:
  UnorderedMapInsertResult() = default;
  COHORT_FUNCTION UnorderedMapInsertResult(std::uint32_t index, bool added)
      : index_(index), added_(added) {}

  COHORT_FUNCTION bool success() const { return added_; }
  COHORT_FUNCTION bool existing() const { return !added_ && !failed(); }
  COHORT_FUNCTION bool failed() const { return index_ == UnorderedMapInvalidIndex; }
  /// Racing inserts of one key never take a second slot, so none is freed.
  COHORT_FUNCTION static bool freed_existing() { return false; }
  /// Where the key is, unless the insert failed.
  COHORT_FUNCTION std::uint32_t index() const { return index_; }

 private:
  std::uint32_t index_ = UnorderedMapInvalidIndex;
  bool added_ = false;
};

/// What an insert does to the value of a key that is already there.
template <class Values, class Index>
struct UnorderedMapInsertOpTypes {
  using value_type = typename Values::non_const_value_type;
  struct NoOp {
    COHORT_FUNCTION void op(const Values& /*values*/, Index /*i*/,
                            const value_type& /*value*/) const {}
  };
  struct AtomicAdd {
    COHORT_FUNCTION void op(const Values& values, Index i, const value_type& value) const {
      cohort::atomic_add(&values(i), value);
    }
  };
};

namespace detail {

struct MapStatus {
  unsigned full_groups;
  unsigned failed;
  unsigned erasable;
};

template <class Map>
struct Reinsert {
  Map from;
  Map to;
  COHORT_FUNCTION void operator[](Position position) const {
    const auto i = static_cast<unsigned>(position);
    if (!from.valid_at(i)) return;
    if constexpr (Map::is_set) {
      to.insert(from.key_at(i));
    } else {
      to.insert(from.key_at(i), from.value_at(i));
    }
  }
};

}  // namespace detail

/// A `Value` of void makes a set. With a const `Key` nothing can be inserted, and with a const
/// `Value` nothing changed. Copies share the entries, which are named by indices below capacity().
/// An insert fails only when the map is full, and then changes nothing. A map that has been moved
/// from has no room until it is rehashed.
template <class Key, class Value, class Device = DefaultExecutionSpace,
          class Hasher = pod_hash<std::remove_const_t<Key>>,
          class EqualTo = pod_equal_to<std::remove_const_t<Key>>>
class UnorderedMap {
 public:
  using declared_key_type = Key;
  using key_type = std::remove_const_t<Key>;
  using const_key_type = const Key;
  using declared_value_type = Value;
  using value_type = std::remove_const_t<Value>;
  using const_value_type = const Value;
  using device_type = Device;
  using execution_space = typename Device::execution_space;
  using hasher_type = Hasher;
  using equal_to_type = EqualTo;
  using size_type = std::uint32_t;
  using insert_result = UnorderedMapInsertResult;

  using declared_map_type = UnorderedMap;
  using insertable_map_type = UnorderedMap<key_type, value_type, Device, Hasher, EqualTo>;
  using modifiable_map_type = UnorderedMap<const Key, value_type, Device, Hasher, EqualTo>;
  using const_map_type = UnorderedMap<const Key, const Value, Device, Hasher, EqualTo>;
  using host_mirror_type =
      UnorderedMap<Key, Value, typename ViewTraits<int*, Device>::impl_mirror_space, Hasher,
                   EqualTo>;
  using HostMirror = host_mirror_type;

  static constexpr bool is_set = std::is_void_v<Value>;
  static constexpr bool has_const_key = std::is_const_v<Key>;
  static constexpr bool has_const_value = is_set || std::is_const_v<Value>;
  static constexpr bool is_insertable_map = !has_const_key && !std::is_const_v<Value>;
  static constexpr size_type invalid_index = UnorderedMapInvalidIndex;

 private:
  using Stored = std::conditional_t<is_set, int, value_type>;
  using Values = View<Stored*, Device>;

 public:
  using default_op_type = typename UnorderedMapInsertOpTypes<Values, size_type>::NoOp;

  /// Has room for at least `capacity_hint` keys.
  UnorderedMap(std::size_t capacity_hint = 0, Hasher hasher = {}, EqualTo equal = {})
      : UnorderedMap(view_alloc("UnorderedMap"), capacity_hint, hasher, equal) {}
  template <detail::Options Options>
  UnorderedMap(const Options& options, std::size_t capacity_hint = 0, Hasher hasher = {},
               EqualTo equal = {})
      : hasher_(hasher), equal_(equal) {
    static_assert(Options::initialization != detail::Initialization::none,
                  "An UnorderedMap starts empty");
    if (capacity_hint > max_capacity_hint) {
      detail::fail("An UnorderedMap holds at most %zu keys, not %zu; split them over several",
                   max_capacity_hint, capacity_hint);
    }
    allocate(options,
             cohort::max<std::size_t>(1, (capacity_hint + capacity_hint / 4 + 127) / 128) * 128);
  }

  /// Adds const to the keys or the values.
  template <class K, class V>
    requires std::is_convertible_v<K*, Key*> && std::is_convertible_v<V*, Value*> &&
                 std::is_same_v<std::remove_const_t<V>, value_type>
  COHORT_FUNCTION UnorderedMap(const UnorderedMap<K, V, Device, Hasher, EqualTo>& other)
      : tags_(other.tags_),
        traces_(other.traces_),
        keys_(other.keys_),
        values_(other.values_),
        status_(other.status_),
        hasher_(other.hasher_),
        equal_(other.equal_) {}

  // For kernels.

  COHORT_FUNCTION size_type capacity() const { return static_cast<size_type>(keys_.extent(0)); }
  COHORT_FUNCTION size_type hash_capacity() const { return capacity(); }
  COHORT_FUNCTION bool is_allocated() const { return keys_.is_allocated(); }

  /// If the key is there already, calls `combine.op(values, index, value)`.
  template <class Combine = default_op_type>
    requires is_insertable_map
  COHORT_FUNCTION insert_result insert(const key_type& key, const Stored& value = {},
                                       const Combine& combine = {}) const {
    if (groups() == 0) return {};
    const detail::Probe home = table().home_of(key);
    // As in find().
    if constexpr (!is_set) {
      COHORT_IF_ON_HOST((__builtin_prefetch(values_.data() + home.group() * group_size, 1);))
    }
    const auto [index, added] = table().insert(home, key, [&]([[maybe_unused]] unsigned i) {
      if constexpr (!is_set) values_(i) = value;
    });
    if (index == invalid_index) {
      if (cohort::atomic_load(&status_().failed) == 0) cohort::atomic_store(&status_().failed, 1U);
    } else if constexpr (!is_set && !std::is_same_v<Combine, default_op_type>) {
      if (!added) combine.op(values_, index, value);
    }
    return {index, added};
  }

  /// The key's index, or invalid_index.
  COHORT_FUNCTION size_type find(const key_type& key) const {
    if (groups() == 0) return invalid_index;
    const detail::Probe home = table().home_of(key);
    // The key will most likely lie here. Its cache miss then overlaps that of the tags.
    COHORT_IF_ON_HOST((__builtin_prefetch(keys_.data() + home.group() * group_size);))
    return table().find(home, key);
  }
  COHORT_FUNCTION bool exists(const key_type& key) const { return find(key) != invalid_index; }

  /// Between begin_erase() and end_erase(). Returns whether this call removed the key.
  COHORT_FUNCTION bool erase(const key_type& key) const {
    const bool may_erase = is_insertable_map && groups() != 0 && status_().erasable != 0;
    const size_type i = may_erase ? find(key) : invalid_index;
    return i != invalid_index && table().erase(i);
  }

  COHORT_FUNCTION bool valid_at(size_type i) const {
    return i < capacity() && detail::Tags{cohort::atomic_load(&tags_(i / group_size))}.holds(i);
  }
  COHORT_FUNCTION key_type key_at(size_type i) const { return keys_(i); }
  COHORT_FUNCTION std::conditional_t<has_const_value, const Stored, Stored>& value_at(
      size_type i) const
    requires(!is_set)
  {
    return values_(i);
  }

  // For host code. Each waits for the kernels before it.

  size_type size() const {
    cohort::fence("cohort::UnorderedMap::size");
    return detail::fold(detail::home_instance(tags_), groups(),
                        detail::mapped(detail::CountHeld{}, tags_.data()), 0U, detail::Plus{});
  }

  bool failed_insert() const { return groups() == 0 || status().failed != 0; }
  void reset_failed_insert_flag() const { change_status(&detail::MapStatus::failed, 0); }

  void clear() const {
    cohort::deep_copy(tags_, 0);
    cohort::deep_copy(traces_, 0);
    cohort::deep_copy(status_, detail::MapStatus{});
  }

  /// Moves the entries to a table with room for `capacity_hint`, or for all of them. Indices
  /// change, and earlier copies of the map keep the old table. Kokkos's second argument says
  /// whether an insert may fail before the map is full, which here it never does.
  bool rehash(std::size_t capacity_hint = 0, bool /*bounded_insert*/ = true) {
    if constexpr (is_insertable_map) {
      // Values such as Views count their owners, which they do only outside kernels.
      constexpr bool in_kernel =
          std::is_trivially_copyable_v<Stored> || !execution_space::runs_on_host;
      using Initialization = std::conditional_t<in_kernel, AllowPadding_t, SequentialHostInit_t>;
      const UnorderedMap larger(detail::beside(keys_, view_alloc(keys_.label(), Initialization())),
                                cohort::max<std::size_t>(capacity_hint, size()), hasher_, equal_);
      const detail::Reinsert<UnorderedMap> reinsert{*this, larger};
      if constexpr (in_kernel) {
        detail::visit_all(detail::executor(detail::home_instance(keys_), "cohort::rehash"),
                          capacity(), reinsert);
      } else {
        for (size_type i = 0; i < capacity(); ++i) reinsert[i];
      }
      *this = larger;
    }
    return is_insertable_map;
  }

  bool erasable() const { return status().erasable != 0; }
  /// Both return whether they changed erasable().
  bool begin_erase() const {
    return is_insertable_map && change_status(&detail::MapStatus::erasable, 1);
  }
  bool end_erase() const {
    if (!change_status(&detail::MapStatus::erasable, 0)) return false;
    const auto space = detail::home_instance(tags_);
    detail::visit_all(space, groups(), detail::FreeErased<Table>{table<Table>()});
    change_status(
        &detail::MapStatus::full_groups,
        detail::fold(space, groups(), detail::Retrace<Table>{table<Table>()}, 0U, detail::Plus{}));
    return true;
  }

  /// Becomes an empty map with the capacity of `other`.
  template <class Other>
  void allocate_view(const Other& other) {
    hasher_ = other.hasher_;
    equal_ = other.equal_;
    allocate(detail::beside(other.keys_, view_alloc(other.keys_.label())), other.capacity());
  }
  template <class Other>
  void deep_copy_view(const Other& other) const {
    if (capacity() != other.capacity()) {
      detail::fail(
          "deep_copy: UnorderedMaps of capacity %u and %u; use create_mirror or create_copy_view",
          capacity(), other.capacity());
    }
    cohort::deep_copy(tags_, other.tags_);
    cohort::deep_copy(traces_, other.traces_);
    cohort::deep_copy(keys_, other.keys_);
    cohort::deep_copy(values_, other.values_);
    cohort::deep_copy(status_, other.status_);
  }
  template <class Other>
  void create_copy_view(const Other& other) {
    const Other source = other;  // It may be this map.
    allocate_view(source);
    deep_copy_view(source);
  }

 private:
  template <class, class, class, class, class>
  friend class UnorderedMap;

  using Table = detail::HashTable<key_type, Hasher, EqualTo>;
  static constexpr unsigned group_size = detail::Tags::size;
  static constexpr std::size_t max_capacity_hint = 1'700'000'000;

  template <class Options>
  void allocate(const Options& options, std::size_t count) {
    tags_ = decltype(tags_)(options, count / group_size);
    traces_ = decltype(traces_)(options, count / group_size);
    keys_ = decltype(keys_)(options, count);
    values_ = Values(options, is_set ? 0 : count);
    status_ = decltype(status_)(options);
  }

  COHORT_FUNCTION unsigned groups() const { return static_cast<unsigned>(tags_.extent(0)); }
  /// By default it borrows the function objects, which may be costly to copy.
  template <class Result = detail::HashTable<key_type, const Hasher&, const EqualTo&>>
  COHORT_FUNCTION Result table() const {
    return {tags_.data(), traces_.data(), keys_.data(), groups(), &status_.data()->full_groups,
            hasher_,      equal_};
  }

  detail::MapStatus status() const {
    detail::MapStatus copy{};
    cohort::deep_copy(copy, status_);
    return copy;
  }
  bool change_status(unsigned detail::MapStatus::* field, unsigned value) const {
    detail::MapStatus copy = status();
    if (copy.*field == value) return false;
    copy.*field = value;
    cohort::deep_copy(status_, copy);
    return true;
  }

  View<detail::Tags::Word*, Device> tags_;
  View<std::uint16_t*, Device> traces_;
  View<key_type*, Device> keys_;
  Values values_;
  View<detail::MapStatus, Device> status_;
  Hasher hasher_;
  EqualTo equal_;
};

/// If the capacities differ, `to` gets a new table, and its earlier copies keep the old one.
template <class K1, class V1, class D1, class K2, class V2, class D2, class Hasher, class EqualTo>
void deep_copy(UnorderedMap<K1, V1, D1, Hasher, EqualTo>& to,
               const UnorderedMap<K2, V2, D2, Hasher, EqualTo>& from) {
  to.capacity() == from.capacity() ? to.deep_copy_view(from) : to.create_copy_view(from);
}

/// A const map cannot get a new table, so the capacities must be equal.
template <class K1, class V1, class D1, class K2, class V2, class D2, class Hasher, class EqualTo>
void deep_copy(const UnorderedMap<K1, V1, D1, Hasher, EqualTo>& to,
               const UnorderedMap<K2, V2, D2, Hasher, EqualTo>& from) {
  to.deep_copy_view(from);
}

/// An empty map on the host with the capacity of `map`.
template <class Key, class Value, class Device, class Hasher, class EqualTo>
auto create_mirror(const UnorderedMap<Key, Value, Device, Hasher, EqualTo>& map) {
  typename UnorderedMap<Key, Value, Device, Hasher, EqualTo>::host_mirror_type mirror;
  mirror.allocate_view(map);
  return mirror;
}

}  // namespace cohort
