#pragma once

#include <gimbal/compute/array.hpp>

namespace gimbal::compute {

/// What gets one result.
enum class Per : std::uint8_t { whole, row, column };

namespace detail {

enum class Reduction : std::uint8_t { sum, min, max, argmin, argmax };

void reduce(hal::Commands& commands, Reduction reduction, const Region& to, const Region& from, Per per);
/// Evaluates a formula into a temporary that has the shape of its largest operands.
void reduce(hal::Commands& commands, Reduction reduction, const Region& to, const NodePointer& from, Per per);
void reduce_now(Reduction reduction, Format format, void* result, const NodePointer& from);

template <Reduction R, class From>
using Reduced = std::conditional_t<R == Reduction::argmin || R == Reduction::argmax, std::uint32_t,
                                   Common<Expression<ElementOf<From>>>>;

template <Reduction R, class To, class From>
void reduce(hal::Commands& commands, const To& to, const From& from, Per per) {
  static_assert(Of<To, Reduced<R, From>>, "The results need elements of the input's type, or uint32_t for places");
  if constexpr (Formula<From>) {
    reduce(commands, R, region_of(commands, to), node_as<Common<From>>(from), per);
  } else {
    reduce(commands, R, region_of(commands, to), region_of(commands, from), per);
  }
}

template <Reduction R, class From> Reduced<R, From> reduce_now(const From& from) {
  Reduced<R, From> result{};
  reduce_now(R, format_of<Reduced<R, From>>(), &result, node_as<Common<From>>(from));
  return result;
}

}  // namespace detail

// Each reduction has two forms. One records, and writes one result for the whole, or for each row or column, to `to`.
// The other returns the result for the whole, and waits for it. `from` may be a formula.

/// Integers wrap. Floats are added in a fixed tree, so the error grows with the logarithm of the count.
template <class To, class From>
void sum(hal::Commands& commands, const To& to, const From& from, Per per = Per::whole) {
  detail::reduce<detail::Reduction::sum>(commands, to, from, per);
}
template <detail::Formula From> auto sum(const From& from) { return detail::reduce_now<detail::Reduction::sum>(from); }

/// NaN if there is one. Of no elements, infinity or the largest integer.
template <class To, class From>
void min(hal::Commands& commands, const To& to, const From& from, Per per = Per::whole) {
  detail::reduce<detail::Reduction::min>(commands, to, from, per);
}
template <detail::Formula From> auto min(const From& from) { return detail::reduce_now<detail::Reduction::min>(from); }

/// NaN if there is one. Of no elements, minus infinity or the smallest integer.
template <class To, class From>
void max(hal::Commands& commands, const To& to, const From& from, Per per = Per::whole) {
  detail::reduce<detail::Reduction::max>(commands, to, from, per);
}
template <detail::Formula From> auto max(const From& from) { return detail::reduce_now<detail::Reduction::max>(from); }

/// The first place that holds what `min` gives. Of no elements, 2^32 - 1.
template <class To, class From>
void argmin(hal::Commands& commands, const To& to, const From& from, Per per = Per::whole) {
  detail::reduce<detail::Reduction::argmin>(commands, to, from, per);
}
template <detail::Formula From> auto argmin(const From& from) {
  return detail::reduce_now<detail::Reduction::argmin>(from);
}

/// The first place that holds what `max` gives. Of no elements, 2^32 - 1.
template <class To, class From>
void argmax(hal::Commands& commands, const To& to, const From& from, Per per = Per::whole) {
  detail::reduce<detail::Reduction::argmax>(commands, to, from, per);
}
template <detail::Formula From> auto argmax(const From& from) {
  return detail::reduce_now<detail::Reduction::argmax>(from);
}

}  // namespace gimbal::compute
