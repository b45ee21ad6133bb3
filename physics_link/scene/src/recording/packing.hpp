#pragma once

#include "tables.hpp"

#include <gimbal/hal/math.hpp>
#include <gimbal/hal/vectors.hpp>

#include <string>

// Values to and from the words of a table. One `transfer` function for each type lists its fields for both ways, so the
// stored layout does not follow the compiler's, nor change when a struct gains a member.
namespace gimbal::link::recording {

/// Stored as it lies in memory.
template <class T>
concept Plain =
    (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) || std::is_same_v<T, Vec2> || std::is_same_v<T, Vec3> ||
    std::is_same_v<T, Pose> || std::is_same_v<T, Color> || std::is_same_v<T, float4>;

/// Fills a table. A list is its length and then its elements, and everything is padded to whole words.
class Packer {
public:
  template <class... T> void operator()(const T&... values) { (put(values), ...); }
  template <class Enum> void choice(Enum value, Enum /*last*/) { put(static_cast<std::uint32_t>(value)); }
  template <Plain T> void list(std::span<const T> values) {
    put(static_cast<std::uint32_t>(values.size()));
    put_bytes(std::as_bytes(values));
  }

  /// Writes what has been packed, and starts again.
  void write(TableWriter& writer, Key key) {
    writer.put(key, std::span(bytes_).first(size_));
    size_ = 0;
  }
  /// What a table gained after the first recordings were made is at its end, behind this test.
  static constexpr bool goes_on() { return true; }
  void discard() { size_ = 0; }

private:
  void put_bytes(std::span<const std::byte> bytes) {
    const std::size_t end = size_ + (bytes.size() + 3) / 4 * 4;
    if (end > bytes_.size()) bytes_.resize(2 * end);
    std::fill(std::ranges::copy(bytes, bytes_.data() + size_).out, bytes_.data() + end, std::byte{});
    size_ = end;
  }

  void put(bool value) { put(std::uint32_t{value}); }
  void put(const std::string& text) { list(std::span(text)); }
  template <class T, std::size_t N> void put(const std::array<T, N>& values) {
    for (const T& value : values) put(value);
  }
  template <class T> void put(const std::vector<T>& values) {
    if constexpr (Plain<T>) {
      list(std::span(values));
    } else {
      put(static_cast<std::uint32_t>(values.size()));
      for (const T& value : values) put(value);
    }
  }
  template <class T> void put(const T& value) {
    if constexpr (Plain<T>)
      put_bytes(std::as_bytes(std::span(&value, 1)));
    else
      transfer(*this, const_cast<T&>(value));
  }

  Bytes bytes_;
  std::size_t size_ = 0;
};

/// Reads a table, and refuses one that does not hold what it should.
class Unpacker {
public:
  Unpacker(std::span<const std::byte> table, const Archive& archive) : rest_(table), archive_(archive) {}

  template <class... T> void operator()(T&... values) { (get(values), ...); }
  bool goes_on() const { return !rest_.empty(); }
  template <class Enum> void choice(Enum& value, Enum last) {
    const std::uint32_t number = get_number();
    if (number > static_cast<std::uint32_t>(last)) archive_.refuse("a table names a kind that does not exist");
    value = static_cast<Enum>(number);
  }

private:
  std::span<const std::byte> take(std::uint64_t size) {
    const std::uint64_t padded = (size + 3) / 4 * 4;
    if (padded > rest_.size()) archive_.refuse("a table is too short for what it lists");
    const std::span<const std::byte> taken = rest_.first(static_cast<std::size_t>(size));
    rest_ = rest_.subspan(static_cast<std::size_t>(padded));
    return taken;
  }
  std::uint32_t get_number() {
    std::uint32_t number = 0;
    get(number);
    return number;
  }
  template <class List> void get_plain_list(List& values) {
    const std::span<const std::byte> bytes = take(std::uint64_t{get_number()} * sizeof values[0]);
    values.resize(bytes.size() / sizeof values[0]);
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(values.data()));
  }

  void get(bool& value) { value = get_number() != 0; }
  void get(std::string& text) { get_plain_list(text); }
  template <class T, std::size_t N> void get(std::array<T, N>& values) {
    for (T& value : values) get(value);
  }
  template <class T> void get(std::vector<T>& values) {
    if constexpr (Plain<T>) {
      get_plain_list(values);
    } else {
      // One at a time, so that a false length runs out of table before it runs out of memory.
      values.clear();
      for (std::uint32_t left = get_number(); left > 0; --left) get(values.emplace_back());
    }
  }
  template <class T> void get(T& value) {
    if constexpr (Plain<T>)
      std::ranges::copy(take(sizeof value), reinterpret_cast<std::byte*>(&value));
    else
      transfer(*this, value);
  }

  std::span<const std::byte> rest_;
  const Archive& archive_;
};

/// The value in a table, or the default if there is no such table.
template <class T> void unpack(TableReader& reader, Key key, T& value) {
  if (reader.version(key) == 0)
    value = T{};
  else
    Unpacker(reader.table(key), reader.archive())(value);
}

/// The value in a table, which is unpacked again only when that has changed.
template <class T> struct Unpacked {
  /// Returns whether it had.
  bool update(TableReader& reader, Key key) {
    if (reader.version(key) == version) return false;
    version = ~Address{0};
    unpack(reader, key, value);
    version = reader.version(key);
    return true;
  }
  const T& get(TableReader& reader, Key key) {
    update(reader, key);
    return value;
  }

  T value{};
  Address version = 0;
};

}  // namespace gimbal::link::recording
