#pragma once

#include <gimbal/hal/detail/host_check.hpp>
#include <gimbal/hal/detail/host_vectors.hpp>
#include <gimbal/hal/detail/kernel_source.hpp>

#include <atomic>
#include <cstdio>
#include <cstring>

// The prelude of the C++ that kernelc generates.

#if GIMBAL_HOST_HAS_AVX2
#define GIMBAL_HOST_ENTRIES(run)                                       \
  GIMBAL_HOST_ENTRY void baseline(const HostCall& call) { run(call); } \
  GIMBAL_HOST_AVX2_ENTRY void avx2(const HostCall& call) { run(call); }
#else
#define GIMBAL_HOST_ENTRIES(run)                                       \
  GIMBAL_HOST_ENTRY void baseline(const HostCall& call) { run(call); } \
  constexpr HostEntry avx2 = nullptr;
#endif

// Checked entries spend their time in the checker, so optimising them hard would only slow the build.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define GIMBAL_HOST_BEGIN_CHECKED _Pragma("GCC push_options") _Pragma("GCC optimize(\"O1\")")
#define GIMBAL_HOST_END_CHECKED _Pragma("GCC pop_options")
#else
#define GIMBAL_HOST_BEGIN_CHECKED
#define GIMBAL_HOST_END_CHECKED
#endif

namespace gimbal::hal::detail::host {

template <class T> T argument(const HostCall& call, std::size_t offset) {
  T value;
  std::memcpy(&value, call.arguments + offset, sizeof(T));
  return value;
}

/// `index` itself, as a part that the lanes share plus a `step` that cannot wrap. Both are below 2^31.
template <class T> std::ptrdiff_t strided(T index, std::ptrdiff_t step) {
  return static_cast<std::int32_t>(static_cast<uint>(index) - static_cast<uint>(step)) + step;
}

/// One line of a `print` statement, which is cut short if it is very long.
class PrintedLine {
public:
  PrintedLine(const char* place, const char* text) : rest_(text) { append("%s", place); }

  /// Puts a value in the place of the next {}.
  template <class T> void fill(const T& value) {
    const char* const gap = std::strstr(rest_, "{}");
    append("%.*s", static_cast<int>(gap - rest_), rest_);
    rest_ = gap + 2;
    add(value);
  }
  /// In one call, so that threads do not mix their lines.
  void finish() const { std::fprintf(stderr, "%s%s\n", letters_, rest_); }

private:
  template <class... Values> void append(const char* format, Values... values) {
    const std::size_t used = std::strlen(letters_);
    std::snprintf(letters_ + used, sizeof letters_ - used, format, values...);
  }

  void add(bool value) { append("%s", value ? "true" : "false"); }
  void add(float value) { append("%.9g", static_cast<double>(value)); }
  void add(double value) { append("%.17g", value); }
  template <std::signed_integral T> void add(T value) { append("%lld", static_cast<long long>(value)); }
  template <std::unsigned_integral T> void add(T value) { append("%llu", static_cast<unsigned long long>(value)); }
  template <Vector V> void add(const V& vector) {
    const char* before = "(";
    each<V>(
        [&](Part<V> part) {
          append("%s", before);
          before = ", ";
          add(part);
          return part;
        },
        vector);
    append("%s", ")");
  }

  const char* rest_;
  char letters_[1024] = "";
};

template <class... Values> void print(const char* place, const char* text, const Values&... values) {
  PrintedLine line(place, text);
  (line.fill(values), ...);
  line.finish();
}

/// How an atomic changes its target, which only this thread can see.
struct Plain {
  template <class T, class Change> static T apply(T& target, Change change) {
    const T old = target;
    target = change(old);
    return old;
  }
};

/// Likewise for a target that other threads change too.
struct Locked {
  template <class T, class Change> static T apply(T& target, Change change) {
    const std::atomic_ref<T> shared(target);
    T old = shared.load();
    while (change(old) != old && !shared.compare_exchange_weak(old, change(old))) continue;
    return old;
  }
};

template <class T> T wrapping_sum(T a, T b) {
  if constexpr (std::integral<T>) return static_cast<T>(static_cast<uint>(a) + static_cast<uint>(b));
  return a + b;
}

template <class How, class T> T atomic_add(T& target, T value) {
  if constexpr (std::same_as<How, Locked>) return std::atomic_ref<T>(target).fetch_add(value);
  return Plain::apply(target, [=](T old) { return wrapping_sum(old, value); });
}

#define GIMBAL_HOST_ATOMIC(name, result)                                       \
  template <class How, class T> T name(T& target, T value) {                   \
    return How::apply(target, [=]([[maybe_unused]] T old) { return result; }); \
  }
GIMBAL_HOST_ATOMIC(atomic_min, min(old, value))
GIMBAL_HOST_ATOMIC(atomic_max, max(old, value))
GIMBAL_HOST_ATOMIC(atomic_and, (old & value))
GIMBAL_HOST_ATOMIC(atomic_or, (old | value))
GIMBAL_HOST_ATOMIC(atomic_xor, (old ^ value))
GIMBAL_HOST_ATOMIC(atomic_exchange, value)
#undef GIMBAL_HOST_ATOMIC

template <class How, class T> T atomic_compare_exchange(T& target, T expected, T value) {
  return How::apply(target, [=](T old) { return old == expected ? value : old; });
}

// The collectives take a function from a lane to its variable.

/// Folds the upper half onto the lower until one value is left: a fixed order that vectorises.
template <uint lanes, class Variable, class Combine> auto reduce(Variable of, Combine combine) {
  std::remove_reference_t<decltype(of(0))> values[lanes];
  for (uint lane = 0; lane < lanes; ++lane) values[lane] = of(lane);
  for (std::size_t left = lanes; left > 1; left -= left / 2) {
    GIMBAL_HOST_INDEPENDENT
    for (std::size_t at = 0; at < left / 2; ++at) values[at] = combine(values[at], values[at + (left - left / 2)]);
  }
  return values[0];
}

template <uint lanes, class Variable> auto group_sum(Variable of) {
  return reduce<lanes>(of, [](auto a, auto b) { return wrapping_sum(a, b); });
}
template <uint lanes, class Variable> auto group_min(Variable of) {
  return reduce<lanes>(of, [](auto a, auto b) { return min(a, b); });
}
template <uint lanes, class Variable> auto group_max(Variable of) {
  return reduce<lanes>(of, [](auto a, auto b) { return max(a, b); });
}

template <uint lanes, class Variable> auto group_scan(Variable of) {
  std::remove_reference_t<decltype(of(0))> sum = 0;
  for (uint lane = 0; lane < lanes; ++lane) {
    const auto value = of(lane);
    of(lane) = sum;
    sum = wrapping_sum(sum, value);
  }
  return sum;
}

template <uint lanes, class Variable> uint group_rank(Variable of) {
  for (uint lane = 0; lane < lanes; ++lane) of(lane) = of(lane) != 0 ? 1 : 0;
  return group_scan<lanes>(of);
}

}  // namespace gimbal::hal::detail::host
