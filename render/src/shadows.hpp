#pragma once

#include "frame.hpp"

namespace gimbal::render::detail {

/// The sun's cascaded shadow map.
class Shadows {
public:
  /// Places the cascades in the frame's uniforms, and binds the map.
  void prepare(Frame& frame);
  /// Clears a cascade and leaves its pass open. Returns the uniforms to draw it with.
  FrameUniforms begin(Frame& frame, std::uint32_t cascade) const;

private:
  hal::Owned<hal::Texture> map_;
  std::uint32_t size_ = 0;
  std::uint32_t layers_ = 0;
};

}  // namespace gimbal::render::detail
