#pragma once

#include "device_scene.hpp"
#include "targets.hpp"

namespace gimbal::render::detail {

/// Draws the debug shapes, the sprites and the text over the finished picture.
class OverlayPass {
public:
  static bool has_work(const Scene& scene);
  void draw(Frame& frame, DeviceScene& copies, Targets& targets);

private:
  void draw_shapes(Frame& frame, const hal::TextureBinding& depth);
  void draw_sprites(Frame& frame, DeviceScene& copies, hal::Texture picture);
  void add_label(const FrameUniforms& uniforms, const DebugDraw::Label& label, const char* letters);

  StreamBuffer<DebugDraw::Stroke> strokes_{"debug lines"};
  StreamBuffer<DebugDraw::Corner> corners_{"debug triangles"};
  StreamBuffer<Sprite> sprite_buffer_{"sprites"};
  std::vector<Sprite> sprites_;
  std::vector<float4> glyph_corners_;
};

}  // namespace gimbal::render::detail
