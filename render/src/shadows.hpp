#pragma once

#include "lamps.hpp"

namespace gimbal::render::detail {

/// The sun's cascaded shadow map, and in the layers after those the lamps' maps.
class Shadows {
public:
  /// Places the cascades in the frame's uniforms, and binds the map.
  void prepare(Frame& frame);
  /// Clears a cascade and leaves its pass open. Returns the uniforms to draw it with.
  FrameUniforms begin(Frame& frame, std::uint32_t cascade) const;
  /// Clears the layer that has a lamp's map, and leaves its pass open.
  void begin_lamps(Frame& frame, std::uint32_t map) const;
  /// Where in its layer a lamp's map is.
  hal::Rect viewport(std::uint32_t map) const;
  /// The uniforms to draw a lamp's map with.
  static FrameUniforms uniforms_of(const Frame& frame, const LampView& view);

private:
  hal::Owned<hal::Texture> map_;
  std::uint32_t size_ = 0;
  std::uint32_t layers_ = 0;
  std::uint32_t lamp_layers_ = 0;  ///< It never falls, since views of several scenes may share a frame.
};

/// The part of the picture in which the sun's shadows of `casters` can fall on a floor that lies between two heights.
hal::Rect shadowed_part(const Frame& frame, const Bounds& casters, Vec2 heights);

}  // namespace gimbal::render::detail
