#pragma once

#include "device_scene.hpp"
#include "targets.hpp"

namespace gimbal::render::detail {

/// A vertex buffer that is written anew each frame, and grows when it must.
template <class T> class StreamBuffer {
public:
  explicit StreamBuffer(std::string_view label) : label_(label) {}
  void write(const hal::Device& device, std::span<const T> data) {
    if (!buffer_ || device.count(buffer_.get()) < data.size())
      buffer_ = device.own(device.create_buffer<T>({.count = 2 * data.size(), .label = label_}));
    device.write(buffer_.get(), data);
  }
  hal::View<T> from(std::uint64_t first) const { return buffer_.view(first); }

private:
  std::string_view label_;
  hal::Owned<hal::Buffer<T>> buffer_;
};

/// Draws the debug shapes, the sprites and the text over the finished picture.
class OverlayPass {
public:
  static bool has_work(const Scene& scene);
  static bool reads_depth(const Scene& scene);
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
