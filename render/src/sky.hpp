#pragma once

#include "frame.hpp"

namespace gimbal::render::detail {

/// A scene's sky, filtered for lighting.
class SkyLight {
public:
  /// Puts the sky in the frame's uniforms and bindings. `white` stands in for a missing image.
  void prepare(Frame& frame, const hal::TextureBinding& white);

private:
  void load(const Frame& frame, const HdrImage& image);

  std::shared_ptr<const HdrImage> image_;
  hal::Owned<hal::Texture> levels_;
  std::uint32_t first_blurred_level_ = 0;
  std::array<Vec3, 9> irradiance_;
};

/// Fills what nothing else has covered, in the open pass.
void draw_sky(Frame& frame, const TargetFormat& format);

}  // namespace gimbal::render::detail
