#pragma once

#include <gimbal/hal/trace.hpp>

// Where spans go while a Trace lives. Any thread may call these.
namespace gimbal::hal::detail {

/// A row of the trace.
struct Track {
  enum class Side : std::uint8_t { host = 1, device };
  Side side;
  std::string_view name;
  std::uint32_t id = next_id();

  static std::uint32_t next_id();
};

bool tracing();
/// Nanoseconds on a steady clock.
std::int64_t trace_clock();
/// Drops a span that began before the trace did.
void add_span(const Track& track, std::string_view name, std::int64_t start, std::int64_t end);

}  // namespace gimbal::hal::detail
