#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

namespace gimbal::hal {

/// A plain value that carries a device, a slot and a generation. Zero is null.
template <class Tag> struct Handle {
  std::uint64_t bits = 0;
  explicit operator bool() const { return bits != 0; }
  bool operator==(const Handle&) const = default;
};

/// Pixels on a device, to sample or to draw into.
using Texture = Handle<struct TextureTag>;
/// A way to read textures.
using Sampler = Handle<struct SamplerTag>;
/// Two shaders and their drawing state.
using Pipeline = Handle<struct PipelineTag>;
/// A window's picture.
using Surface = Handle<struct SurfaceTag>;
/// Measures commands by the device's clock.
using Timer = Handle<struct TimerTag>;

/// As a count: everything up to the end.
inline constexpr std::uint64_t rest = ~std::uint64_t{0};

/// Bytes of a buffer, whatever their type. Every buffer and view converts to one.
struct ByteView {
  std::uint64_t buffer = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = rest;
  explicit operator bool() const { return buffer != 0; }
};

namespace detail {

// Arithmetic that overflows lands here, past the end of any buffer, so the view is refused where it is used.
inline constexpr std::uint64_t past_any_buffer = std::uint64_t{1} << 62;

constexpr std::uint64_t byte_size(std::uint64_t count, std::uint64_t element_size) {
  return count >= past_any_buffer / element_size ? past_any_buffer : count * element_size;
}

ByteView narrow(ByteView whole, std::uint64_t first, std::uint64_t count, std::uint64_t element_size);

}  // namespace detail

/// A run of a buffer's elements. It may start at any element.
template <class T> struct View {
  /// What it holds.
  using Element = T;
  ByteView bytes;

  /// A part of it, counted in elements.
  View view(std::uint64_t first = 0, std::uint64_t count = rest) const {
    return {detail::narrow(bytes, first, count, sizeof(T))};
  }
  /// The same bytes as elements of another type. They must start at a multiple of its size.
  template <class U> View<U> as() const { return {bytes}; }
  operator ByteView() const { return bytes; }
};

/// The handle of an array in a device's memory.
template <class T> struct Buffer {
  /// What it holds.
  using Element = T;
  std::uint64_t bits = 0;

  /// All or part of it, counted in elements.
  View<T> view(std::uint64_t first = 0, std::uint64_t count = rest) const { return View<T>{{bits}}.view(first, count); }
  operator View<T>() const { return {{bits}}; }
  operator ByteView() const { return {bits}; }
  explicit operator bool() const { return bits != 0; }
  bool operator==(const Buffer&) const = default;
};

/// An argument or uniform block that a recording reads again at each submit. Copies share one value.
template <class T> class Value {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  /// Copies of a Value share one cell.
  explicit Value(const T& initial = {}) : cell_(std::make_shared<T>(initial)) {}
  /// Takes effect at the next submission.
  void set(const T& value) { *cell_ = value; }
  /// What was last set.
  const T& get() const { return *cell_; }

private:
  template <class> friend class Argument;
  friend class Uniforms;
  std::shared_ptr<T> cell_;
};

/// Names one submission. Later submissions have larger tickets.
enum class Ticket : std::uint64_t {};

}  // namespace gimbal::hal
