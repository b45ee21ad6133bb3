#pragma once

#include <gimbal/hal/device.hpp>
#include <gimbal/hal/math.hpp>
#include <gimbal/particles/colliders.hpp>
#include <gimbal/support/fail.hpp>

#include <optional>

// What the solvers share on the host.
namespace gimbal::particles::detail {

inline float4 pack(Vec3 v, float w = 0) { return {v.x, v.y, v.z, w}; }
inline float4 pack(Quat q) { return {q.x, q.y, q.z, q.w}; }
inline Vec3 unpack(float4 v) { return {v.x, v.y, v.z}; }

/// `what` names the object and the quantity, as in "fluid: the spacing".
inline void require_positive(std::string_view what, float value) {
  if (!(value > 0) || !std::isfinite(value))
    fail(ErrorCode::invalid_argument, "{} must be positive and finite, not {}", what, value);
}

inline void require_not_negative(std::string_view what, float value) {
  if (!(value >= 0) || !std::isfinite(value))
    fail(ErrorCode::invalid_argument, "{} must be finite and not negative, not {}", what, value);
}

inline void require_finite(std::string_view what, Vec3 v) {
  if (!is_finite(v)) fail(ErrorCode::not_finite, "{} is not finite: ({}, {}, {})", what, v.x, v.y, v.z);
}

/// In bytes.
inline std::uint64_t largest_view(const hal::Device& device) {
  return std::min(device.info().limits.view_bytes, device.info().limits.buffer_bytes);
}

/// Refuses a capacity of zero, or one whose largest buffer no kernel of this device could see.
inline void require_capacity(std::string_view who, const hal::Device& device, std::uint64_t capacity,
                             std::uint64_t bytes_each) {
  if (capacity == 0) fail(ErrorCode::invalid_argument, "{}: the capacity must be at least 1", who);
  const std::uint64_t most = std::min<std::uint64_t>(largest_view(device) / bytes_each, 1U << 27);
  if (capacity > most)
    fail(ErrorCode::limit_exceeded, "{}: {} elements do not fit on {}, which takes at most {}", who, capacity,
         device.info().name, most);
}

inline void require_whole_surface(std::uint64_t vertices_needed, std::uint64_t capacity) {
  if (vertices_needed > capacity)
    fail(ErrorCode::limit_exceeded, "surface: the mesh needs a capacity of {}, and has {}", vertices_needed, capacity);
}

/// Refuses more elements than one view of the device takes.
template <class T> void require_fit(const hal::Device& device, std::uint64_t count, std::string_view label) {
  const std::uint64_t most = largest_view(device) / sizeof(T);
  if (count > most)
    fail(ErrorCode::limit_exceeded, "{} {} do not fit on {}, which takes at most {}", count, label, device.info().name,
         most);
}

/// The colliders that a solver was given, if it was given any. They are followed when their owner moves them.
class GivenColliders {
public:
  explicit GivenColliders(Colliders* given) {
    if (given) tether_.emplace(*given, "the colliders that this solver uses were destroyed or assigned to");
  }

  explicit operator bool() const { return tether_.has_value(); }
  /// Null if none were given. Throws if they are gone.
  Colliders* get() const { return tether_ ? &**tether_ : nullptr; }
  Colliders* operator->() const { return get(); }
  /// Null if they are gone, too.
  Colliders* address() const { return tether_ && *tether_ ? get() : nullptr; }

private:
  std::optional<gimbal::detail::Tether<Colliders>> tether_;
};

template <class T>
hal::Owned<hal::Buffer<T>> owned_buffer(const hal::Device& device, std::uint64_t count, std::string_view label) {
  return device.own(device.create_buffer<T>({.count = count, .label = label}));
}

/// A buffer that holds `data`, or one element if that is empty. `label` is a plural, as in "edges of cloth".
template <class T>
hal::Owned<hal::Buffer<T>> upload(const hal::Device& device, const std::vector<T>& data, std::string_view label) {
  require_fit<T>(device, data.size(), label);
  return device.own(
      device.create_buffer<T>({.count = std::max<std::size_t>(data.size(), 1), .data = data, .label = label}));
}

/// One word that a solver learns some steps after it asked, and so without a wait.
class LateWord {
public:
  LateWord(const hal::Device& device, hal::View<std::uint32_t> source)
      : device_(device),
        copy_(device.own(device.create_buffer<std::uint32_t>({.count = 1, .mapped = true, .label = "late word"}))),
        commands_(device.record()) {
    commands_.copy(source, copy_);
  }

  void ask() { ticket_ = device_.submit(commands_); }
  bool asked() const { return ticket_.has_value(); }
  bool arrived() const { return ticket_ && device_.finished(*ticket_); }
  /// Waits, if it has not arrived.
  std::uint32_t take() {
    ticket_.reset();
    return device_.map(copy_)[0];
  }

private:
  hal::Device device_;
  hal::Owned<hal::Buffer<std::uint32_t>> copy_;
  hal::Commands commands_;
  std::optional<hal::Ticket> ticket_;
};

}  // namespace gimbal::particles::detail
