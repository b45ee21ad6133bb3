#pragma once

#include <cstdint>
#include <string_view>

// The operations that a back end may do its own way, through Internals::try_override. A description has no padding,
// since its bytes are its identity. An override must give the same bits each time it runs.
namespace gimbal::hal::detail {

/// Sorts unsigned 32-bit keys in place, stably and ascending, by their low `bits` bits.
struct SortOverride {
  static constexpr std::string_view operation = "sort";
  /// All are read and written. The spares are as long as the keys. `values` and `spare_values` may both be null.
  enum View : std::uint8_t { keys, values, spare_keys, spare_values, workspace };

  std::uint32_t count = 0;
  std::uint32_t bits = 32;
  std::uint32_t has_values = 0;
  std::uint32_t workspace_bytes = 0;  ///< A back end that needs more has no override for this description.
};

/// Running sums of 32-bit integers, which wrap.
struct ScanOverride {
  static constexpr std::string_view operation = "scan";
  /// `from` is null for a scan of `to` in place.
  enum View : std::uint8_t { from, to, workspace };

  std::uint32_t count = 0;
  std::uint32_t inclusive = 0;
  std::uint32_t workspace_bytes = 0;  ///< A back end that needs more has no override for this description.
};

}  // namespace gimbal::hal::detail
