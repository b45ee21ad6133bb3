#pragma once

#include <gimbal/hal/device.hpp>

// Arrays and matrices with their element type erased, so that the work on them is compiled once.
namespace gimbal::compute::detail {

enum class Type : std::uint8_t { boolean, int32, uint32, float32, float64, other };

template <class T> inline constexpr Type type_of = Type::other;
template <> inline constexpr Type type_of<bool> = Type::boolean;
template <> inline constexpr Type type_of<std::int32_t> = Type::int32;
template <> inline constexpr Type type_of<std::uint32_t> = Type::uint32;
template <> inline constexpr Type type_of<float> = Type::float32;
template <> inline constexpr Type type_of<double> = Type::float64;

struct Format {
  Type type = Type::other;
  std::uint32_t size = 4;
  bool operator==(const Format&) const = default;
};

template <class T> constexpr Format format_of() {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % 4 == 0, "An element is plain data in 32-bit words");
  return {type_of<T>, sizeof(T)};
}

struct Storage;

/// Element (r, c) is element `offset + r * row_stride + c * column_stride` of the storage. An array is one row.
struct Region {
  std::shared_ptr<const Storage> storage;
  Format format;
  bool matrix = false;
  std::uint64_t offset = 0;
  std::uint64_t rows = 1;
  std::uint64_t columns = 0;
  std::uint64_t row_stride = 0;
  std::uint64_t column_stride = 1;

  static Region create(const hal::Device& device, Format format, std::uint64_t rows, std::uint64_t columns, bool matrix,
                       std::string_view label);
  static Region wrap(const hal::Device& device, Format format, hal::ByteView view);

  std::uint64_t size() const { return rows * columns; }
  /// Whether the elements follow each other, row after row.
  bool dense() const {
    return size() == 0 || ((columns == 1 || column_stride == 1) && (rows == 1 || row_stride == columns));
  }
  const hal::Device& device() const;
  Region block(std::uint64_t row, std::uint64_t column, std::uint64_t row_count, std::uint64_t column_count) const;
  Region transposed() const;
  /// These two need a dense region.
  Region flat() const;
  Region reshaped(std::uint64_t row_count, std::uint64_t column_count) const;
  /// From the first element to the last. Throws if they lie in different pieces.
  hal::ByteView bytes() const;
  void read(std::span<std::byte> data) const;
  void write(std::span<const std::byte> data) const;

  bool operator==(const Region&) const = default;
};

/// An array, a matrix or a view of one.
template <class V>
concept HasRegion = requires(const V& view) {
  { view.region() } -> std::same_as<const Region&>;
};

template <class V> using ElementOf = typename V::Element;

template <class V, class T>
concept Of = std::same_as<ElementOf<V>, T>;

/// What the primitives take: one of the above, or a buffer or view of the hal.
template <class V> Region region_of(const hal::Commands& commands, const V& view) {
  if constexpr (HasRegion<V>) {
    return view.region();
  } else {
    return Region::wrap(commands.device(), format_of<ElementOf<V>>(), view);
  }
}

}  // namespace gimbal::compute::detail
