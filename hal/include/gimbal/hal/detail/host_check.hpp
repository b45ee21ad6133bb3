#pragma once

#include <cstddef>
#include <cstdint>

// What a checked entry tells the back end that runs it.
namespace gimbal::hal::detail {

/// An access in a kernel's source.
struct Site {
  const char* file;
  std::uint32_t line;
  const char* name;      ///< Of the variable.
  std::uint32_t memory;  ///< The kernel's views in order, then its shared arrays.
  bool padded;           ///< The type has bytes that no member covers.
};

enum class Use : std::uint8_t { read, write, update, atomic };

/// Thrown by a checked entry, for the back end to put into words.
struct Fault {
  enum class Kind : std::uint8_t { index, division };
  Kind kind;
  const Site* site;
  std::int64_t index = 0;
  std::uint32_t count = 0;
};

/// A checked entry runs its items or groups in order, and the lanes of each block in order.
class Checker {
public:
  static constexpr std::uint32_t all_lanes = 0xffff;

  std::uint32_t unit = 0;          ///< The item or group.
  std::uint32_t phase = 0;         ///< Counts the barriers that the group has passed.
  std::uint32_t lane = all_lanes;  ///< `all_lanes` outside the blocks.

  void begin_unit(std::uint32_t next) {
    unit = next;
    phase = 0;
  }
  void next_phase() {
    ++phase;
    lane = all_lanes;
  }
  template <class T> T& touch(T& place, Use use, const Site& site) {
    record(&place, sizeof(T), use, site);
    return place;
  }
  virtual void begin_shared(std::uint32_t memory, const void* start) = 0;

protected:
  ~Checker() = default;
  /// Only for shared memory and writable views.
  virtual void record(const void* address, std::size_t bytes, Use use, const Site& site) = 0;
};

namespace host {

[[noreturn]] inline void raise(const Fault& fault) { throw Fault(fault); }

inline std::size_t within(std::int64_t index, std::uint32_t count, const Site& site) {
  if (static_cast<std::uint64_t>(index) >= count) raise({Fault::Kind::index, &site, index, count});
  return static_cast<std::size_t>(index);
}

template <class T> T divisor(T value, const Site& site) {
  if (value == 0) raise({Fault::Kind::division, &site});
  return value;
}

}  // namespace host
}  // namespace gimbal::hal::detail
