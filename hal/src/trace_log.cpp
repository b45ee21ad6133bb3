// Gathers spans as text in the Trace Event Format, and writes the file.
#include "trace_log.hpp"

#include <gimbal/support/console.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>

#include <atomic>
#include <chrono>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "device_tracer.hpp"

namespace gimbal::hal {
namespace detail {
namespace {

constexpr std::size_t most_trace_bytes = 128U << 20;
constexpr std::size_t longest_span_name = 256;
constexpr std::size_t longest_trace_line = 4096;

constexpr std::string_view trace_opening = R"({"displayTimeUnit":"ns","traceEvents":[
{"ph":"M","pid":1,"name":"process_name","args":{"name":"host"}},
{"ph":"M","pid":2,"name":"process_name","args":{"name":"devices"}})";

std::atomic<bool> trace_is_on = false;

struct TraceLog {
  std::mutex mutex;
  std::int64_t origin = 0;
  std::string text;
  std::set<std::uint32_t> named_tracks;
  std::uint64_t dropped = 0;
};

TraceLog& trace_log() {
  static auto* log = new TraceLog;  // Never freed, since a device may close during exit.
  return *log;
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text.substr(0, longest_span_name))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::uint32_t Track::next_id() {
  static std::atomic<std::uint32_t> last_id = 2;  // Perfetto takes a track with its side's id for the side itself.
  return ++last_id;
}

bool tracing() { return trace_is_on.load(std::memory_order_relaxed); }

std::int64_t trace_clock() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void add_span(const Track& track, std::string_view name, std::int64_t start, std::int64_t end) {
  TraceLog& log = trace_log();
  const std::lock_guard lock(log.mutex);
  if (!tracing() || start < log.origin) return;
  if (log.text.size() + longest_trace_line > most_trace_bytes) {
    ++log.dropped;
    return;
  }

  const auto out = std::back_inserter(log.text);
  const int side = static_cast<int>(track.side);
  if (log.named_tracks.insert(track.id).second) {
    fmt::format_to(out,
                   ",\n"
                   R"({{"ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                   side, track.id, json_string(track.name));
  }

  const std::int64_t at = start - log.origin;
  const std::int64_t length = end - start;
  fmt::format_to(out,
                 ",\n"
                 R"({{"ph":"X","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},"name":{}}})",
                 side, track.id, at / 1000, at % 1000, length / 1000, length % 1000, json_string(name));
}

}  // namespace detail

using namespace detail;

Trace::Trace(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  gimbal::detail::check_destination(path_);
  TraceLog& log = trace_log();
  const std::lock_guard lock(log.mutex);
  if (tracing()) fail(ErrorCode::invalid_argument, "cannot trace to {}: another Trace is running; finish it", path_);

  // Pages are claimed only as they fill, and growing by copies would stall the program that is being measured.
  log.text.reserve(most_trace_bytes);
  log.text = trace_opening;
  log.origin = trace_clock();
  trace_is_on = true;
}

Trace::~Trace() {
  try {
    finish();
  } catch (const std::exception& error) {
    gimbal::detail::tell(fmt::format("gimbal: {}", error.what()));
  }
}

void Trace::finish() {
  if (path_.empty()) return;
  const std::string path = std::exchange(path_, {});
  DeviceTracer::drain_this_thread();
  TraceLog& log = trace_log();
  std::unique_lock lock(log.mutex);
  trace_is_on = false;

  std::string text = std::exchange(log.text, {});
  const std::uint64_t dropped = std::exchange(log.dropped, 0);
  log.named_tracks.clear();
  lock.unlock();

  text += fmt::format(
      "\n"
      R"(],"metadata":{{"gimbal.format":1,"dropped_spans":{}}}}})"
      "\n",
      dropped);
  gimbal::detail::write_file(path, std::as_bytes(std::span(text)));
  if (dropped != 0)
    gimbal::detail::tell(fmt::format("gimbal: {} is full at {} MiB, and lacks the last {} spans", path,
                                     most_trace_bytes >> 20, dropped));
}

Trace::Span::Span(std::string_view name) {
  if (!tracing()) return;
  name_ = name.substr(0, longest_span_name);
  start_ = trace_clock();
}

Trace::Span::~Span() {
  if (start_ == 0) return;
  thread_local const Track track{Track::Side::host, "thread"};
  add_span(track, name_, start_, trace_clock());
}

}  // namespace gimbal::hal
