#pragma once

#include <gimbal/render/renderer.hpp>

#include "pipeline_cache.hpp"
#include "scene_data.hpp"

namespace gimbal::render::detail {

inline constexpr std::uint32_t max_cascades = 4;

/// Indices into `Draw::textures`. A material's five come first.
enum TextureSlot : std::uint8_t {
  joints_slot = 5,
  scene_color_slot = 7,
  scene_depth_slot,
  shadow_slot,
  sky_slot,
  lamp_slot,
};

/// The block in frame.glsl.
struct FrameUniforms {
  Mat4 view_projection;
  Mat4 view;
  Vec3 camera_position;
  float near_plane = 0;
  Vec2 tan_half_fov;
  Vec2 size;
  Vec3 sun_direction;
  float focus = 0;
  Vec3 sun_color;
  float exposure = 0;
  Vec3 zenith;
  float haze_start = 0;
  Vec3 horizon;
  float haze_density = 0;
  Vec3 ground;
  float image_intensity = 0;
  std::array<float4, 9> irradiance{};
  Mat4 sun_view;
  std::array<float4, max_cascades> cascades{};
  float cascade_count = 0;
  float shadow_size = 0;
  float shadow_depth_scale = 0;
  float soft_shadows = 0;
  Vec2 lamp_slicing;
  float lamp_words = 0;
  float first_blurred_level = 0;
};

/// Whether the shaders that leave out sky images and the wide shadow filter will do.
inline bool takes_quick_shaders(const Settings& settings, const Scene& scene) {
  return !settings.soft_shadows && !scene.sky.image;
}

/// What every pass of one frame works with.
struct Frame {
  const Scene& scene;
  const SceneData& data;
  const Camera& camera;
  const Settings settings;
  const hal::Device& device;
  hal::Commands& commands;
  PipelineCache& pipelines;
  Stats& stats;
  FrameUniforms uniforms;
  hal::Draw lit;  ///< Binds `uniforms`, the shadows, the sky and the lamps.
  /// Round all that casts the sun's shadows, where that is known and the shadows are the quick kind.
  std::optional<Bounds> casters;

  bool quick() const { return takes_quick_shaders(settings, scene); }
  bool has_lamps() const { return uniforms.lamp_words > 0; }
  std::uint32_t cascade_count() const { return static_cast<std::uint32_t>(uniforms.cascade_count); }

  void draw(const hal::Draw& draw) {
    commands.draw(draw);
    ++stats.draw_calls;
  }
  /// A pass of one triangle over all of `target`.
  void fill(hal::Image target, hal::Draw triangle, const hal::Shader& shader) {
    triangle.pipeline = pipelines.get({.fragment = &shader}, {device.describe(target.texture).format});
    triangle.count = 3;
    commands.begin_pass({.colors = {{{.image = target, .load = false}}}, .label = shader.name});
    draw(triangle);
    commands.end_pass();
  }
};

}  // namespace gimbal::render::detail
