#pragma once

#include "frame.hpp"

namespace gimbal::render::detail {

inline constexpr std::uint32_t most_lamp_maps = 24;
inline constexpr std::uint32_t lamp_maps_a_layer = 4;

/// What one shadow map of a lamp sees.
struct LampView {
  Pose pose;  ///< It looks along -z.
  float tan_half_fov = 0;
  float range = 0;

  /// From the world, counted from the lamp. Depth runs from 0 near the lamp to 1 at its range.
  Mat4 projection() const;
};

/// How many shadow maps the lights of a scene could need in any view.
std::uint32_t lamp_maps_of(const SceneData& data);

/// The lights that one view sees, in the texture that detail/lamps.glsl reads.
class Lamps {
public:
  /// Puts them in the frame's uniforms and bindings. `white` stands in where there are none.
  void prepare(Frame& frame, const hal::TextureBinding& white);
  /// Of the shadow maps that must be drawn, in order.
  std::span<const LampView> views() const { return views_; }

private:
  /// A light, and the columns, rows and depths that it reaches.
  struct Seen {
    Light light;
    std::array<Vec2, 3> spans;
    float distance = 0;  ///< From the camera's target.
    std::uint32_t slot = 0;
  };

  void gather(const Frame& frame);
  void write_lamp(std::size_t index, std::uint32_t words, const Frame& frame);
  void upload(const Frame& frame);

  std::vector<Seen> seen_;
  std::vector<LampView> views_;
  std::vector<float4> texels_;
  hal::Owned<hal::Texture> texture_;
  hal::Owned<hal::Texture> outgrown_;  ///< A draw of this frame may still name it.
};

}  // namespace gimbal::render::detail
