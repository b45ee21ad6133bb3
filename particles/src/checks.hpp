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

/// Refuses a capacity of zero, or one whose largest buffer no kernel of this device could see.
inline void require_capacity(std::string_view who, const hal::Device& device, std::uint64_t capacity,
                             std::uint64_t bytes_each) {
  if (capacity == 0) fail(ErrorCode::invalid_argument, "{}: the capacity must be at least 1", who);
  const hal::Limits& limits = device.info().limits;
  const std::uint64_t most =
      std::min<std::uint64_t>(std::min(limits.view_bytes, limits.buffer_bytes) / bytes_each, 1U << 27);
  if (capacity > most)
    fail(ErrorCode::limit_exceeded, "{}: {} particles do not fit on {}, which takes at most {}", who, capacity,
         device.info().name, most);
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
  /// Call it before submitting a recording that names their buffers.
  void require_present() const { get(); }

private:
  std::optional<gimbal::detail::Tether<Colliders>> tether_;
};

template <class T>
hal::Owned<hal::Buffer<T>> owned_buffer(const hal::Device& device, std::uint64_t count, std::string_view label) {
  return device.own(device.create_buffer<T>({.count = count, .label = label}));
}

}  // namespace gimbal::particles::detail
