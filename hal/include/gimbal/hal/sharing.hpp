#pragma once

#include <gimbal/hal/device.hpp>

namespace gimbal::hal {

/// How a SharedBuffer's contents get from one device to the other.
enum class Sharing : std::uint8_t {
  same,     ///< One buffer on one device.
  interop,  ///< One memory, seen through two APIs.
  copy,     ///< Two buffers, staged through the host.
};

/// The enumerator's name.
std::string_view to_string(Sharing sharing);

/// The size of a SharedBuffer, in elements.
struct SharedBufferDesc {
  std::uint64_t count = 0;
  bool interop = true;  ///< False stages the copy even where memory could be shared.
  std::string_view label;
};

namespace detail {

class Sharer {
public:
  Sharer(const Device& compute, const Device& render, std::uint64_t size, const SharedBufferDesc& desc);
  void publish(std::uint64_t size) const;

  Sharing sharing = Sharing::same;
  Owned<Buffer<std::byte>> compute_side;
  Owned<Buffer<std::byte>> render_side;  ///< Null when the devices are the same.

private:
  bool try_interop(std::uint64_t size, std::string_view label);
  Device compute_;
  Device render_;
};

}  // namespace detail

/// A buffer that kernels write on one device and draws read on another. Its handles never change, so recordings
/// stay valid.
template <class T> class SharedBuffer {
public:
  /// The two devices may be the same one.
  SharedBuffer(const Device& compute, const Device& render, const SharedBufferDesc& desc)
      : sharer_(compute, render, detail::byte_size(desc.count, sizeof(T)), desc) {}

  /// The side that kernels write.
  Buffer<T> compute() const { return {sharer_.compute_side.bits}; }
  /// The side that draws read, after `publish`.
  Buffer<T> render() const { return {sharer_.render_side ? sharer_.render_side.bits : sharer_.compute_side.bits}; }
  /// The way that was chosen.
  Sharing sharing() const { return sharer_.sharing; }
  /// Hands over the first `count` elements. Call it after submitting the writes and before submitting the draws.
  void publish(std::uint64_t count = rest) const {
    sharer_.publish(count == rest ? rest : detail::byte_size(count, sizeof(T)));
  }

private:
  detail::Sharer sharer_;
};

}  // namespace gimbal::hal
