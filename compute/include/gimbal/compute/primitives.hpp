#pragma once

#include <gimbal/compute/array.hpp>

// Each function records into `commands`, and takes arrays, their views, or buffers and views of the hal. Results come
// before inputs, as in an assignment.
namespace gimbal::compute {

/// Which order a sort gives.
struct SortOptions {
  std::uint32_t bits = 32;  ///< Unsigned keys may be sorted by their low bits alone. Each 8 bits cost one pass.
  bool descending = false;  ///< Equal keys still keep their order.
};

namespace detail {

template <class V>
concept OfWords = Of<V, float> || Of<V, std::int32_t> || Of<V, std::uint32_t>;

void scan(hal::Commands& commands, const Region& to, const Region& from, bool inclusive);
/// `values` may be null.
void sort(hal::Commands& commands, const Region& keys, const Region* values, const SortOptions& options);
void compact(hal::Commands& commands, const Region& to, const Region& count, const Region& from,
             const NodePointer& keep);
void gather(hal::Commands& commands, const Region& to, const Region& from, const Region& indices);
void scatter(hal::Commands& commands, const Region& to, const Region& from, const Region& indices);

}  // namespace detail

/// `to[i]` becomes the sum of `from` before `i`. The two may be the same.
template <detail::OfWords To, detail::Of<detail::ElementOf<To>> From>
void exclusive_scan(hal::Commands& commands, const To& to, const From& from) {
  detail::scan(commands, detail::region_of(commands, to), detail::region_of(commands, from), false);
}

/// `to[i]` becomes the sum of `from` up to and including `i`. The two may be the same.
template <detail::OfWords To, detail::Of<detail::ElementOf<To>> From>
void inclusive_scan(hal::Commands& commands, const To& to, const From& from) {
  detail::scan(commands, detail::region_of(commands, to), detail::region_of(commands, from), true);
}

/// In place. Floats run from minus infinity through -0 and +0 to infinity, and then every NaN.
template <detail::OfWords Keys> void sort(hal::Commands& commands, const Keys& keys, const SortOptions& options = {}) {
  detail::sort(commands, detail::region_of(commands, keys), nullptr, options);
}

/// As `sort`, and each value moves with its key. Equal keys keep their order.
template <detail::OfWords Keys, detail::OfWords Values>
void sort_pairs(hal::Commands& commands, const Keys& keys, const Values& values, const SortOptions& options = {}) {
  const detail::Region region = detail::region_of(commands, values);
  detail::sort(commands, detail::region_of(commands, keys), &region, options);
}

/// Copies the elements of `from` for which `keep` holds, in order, to the start of `to`, and their number to the one
/// element of `count`. Those that do not fit are counted but dropped.
template <class To, detail::Of<std::uint32_t> Count, detail::Of<detail::ElementOf<To>> From, detail::Formula Keep>
void compact(hal::Commands& commands, const To& to, const Count& count, const From& from, const Keep& keep) {
  detail::compact(commands, detail::region_of(commands, to), detail::region_of(commands, count),
                  detail::region_of(commands, from), detail::node_as<bool>(keep));
}

/// Row `i` of `to` becomes row `indices[i]` of `from`, or zeros if there is none. The rows of an array are its
/// elements.
template <class To, detail::Of<detail::ElementOf<To>> From, detail::Of<std::uint32_t> Indices>
void gather(hal::Commands& commands, const To& to, const From& from, const Indices& indices) {
  detail::gather(commands, detail::region_of(commands, to), detail::region_of(commands, from),
                 detail::region_of(commands, indices));
}

/// Row `indices[i]` of `to`, if there is one, becomes row `i` of `from`. Two indices must not name one row.
template <class To, detail::Of<detail::ElementOf<To>> From, detail::Of<std::uint32_t> Indices>
void scatter(hal::Commands& commands, const To& to, const From& from, const Indices& indices) {
  detail::scatter(commands, detail::region_of(commands, to), detail::region_of(commands, from),
                  detail::region_of(commands, indices));
}

}  // namespace gimbal::compute
