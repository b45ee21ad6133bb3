#include "shadows.hpp"

#include "geometry.hpp"

namespace gimbal::render::detail {

namespace {

/// Where the cascades end, for each count of them, as shares of the shadows' range.
constexpr std::array<std::array<float, max_cascades>, max_cascades> cascade_ends{
    {{0.5F, 0.5F, 0.5F, 0.5F}, {0.24F, 0.8F, 0.8F, 0.8F}, {0.15F, 0.34F, 1, 1}, {0.1F, 0.22F, 0.45F, 1}}};

/// It moves in steps, since any change of a cascade's size makes the edges of its shadows crawl.
float shadow_range(const Frame& frame) {
  if (frame.scene.sun.shadow_distance > 0)
    return frame.scene.sun.shadow_distance / cascade_ends[std::max(frame.cascade_count(), 1U) - 1].back();
  constexpr float off_round_distances = 0.37F;
  return 6 * std::exp2(std::floor(3 * std::log2(frame.uniforms.focus) + off_round_distances) / 3);
}

/// None for a scene with too many instances to be worth a look, or with casters that only the device knows the place
/// of.
std::optional<Bounds> bounds_of_casters(const Frame& frame) {
  constexpr std::size_t most_instances = 4096;
  const SceneData& data = frame.data;
  if (data.locations.size() > most_instances || !frame.scene.particles.empty()) return std::nullopt;

  Bounds bounds;
  for (const Batch& batch : data.batches) {
    if (batch.ids.empty() || !casts_shadow(data.materials[batch.key.material].material)) continue;
    const MeshEntry& mesh = data.meshes[batch.key.mesh];
    if (mesh.device_positions.bytes) return std::nullopt;
    const Vec3 reach = Vec3{1, 1, 1} * std::max(batch.skinned_radius, mesh.radius);
    const Bounds own = mesh.joint_count > 0 ? Bounds{-reach, reach} : mesh.bounds;

    for (const PackedInstance& instance : batch.instances)
      for (unsigned corner = 0; corner < 8 && !own.empty(); ++corner)
        if (const Vec3 point = instance.pose * (corner_of(own, corner) * instance.scale); is_finite(point))
          bounds.add(point);
  }
  return bounds;
}

/// A cascade that is far wider than all the casters together is halved round them, up to three times.
void tighten_cascades(Frame& frame, const Bounds& casters) {
  FrameUniforms& u = frame.uniforms;
  Bounds seen;
  for (unsigned corner = 0; corner < 8; ++corner) seen.add(u.sun_view * corner_of(casters, corner));
  // Shadows fade from 0.85 of the way to the edge.
  const float needed = std::max(seen.size().x, seen.size().y) / 2 / 0.83F;

  const float first_zoom = u.cascades[0].z;
  for (float4& cascade : u.cascades)
    for (int halvings = 0; halvings < 3 && needed * cascade.z <= 0.5F; ++halvings) {
      const float texel = cascade.w / 2;
      cascade = {std::round(seen.center().x / texel) * texel, std::round(seen.center().y / texel) * texel,
                 2 * cascade.z, texel};
    }

  // If the finest holds them all, the rest have nothing to add.
  if (u.cascades[0].z == first_zoom) return;
  u.cascades.fill(float4(u.cascades[0]));
  u.cascade_count = std::min(u.cascade_count, 1.0F);
}

/// Each cascade holds the sphere around a slice of the view, and moves by whole texels, so that turning or moving the
/// camera leaves the shadows as they were.
void place_cascades(Frame& frame) {
  FrameUniforms& u = frame.uniforms;
  const Vec3 right = sideways({0, 1, 0}, u.sun_direction);
  const Vec3 up = cross(u.sun_direction, right);
  const Vec3 forward = frame.camera.pose().rotation * Vec3{0, 0, -1};
  const float range = shadow_range(frame);
  const float spread = u.tan_half_fov.x * u.tan_half_fov.x + u.tan_half_fov.y * u.tan_half_fov.y;
  const auto& ends = cascade_ends[std::max(frame.cascade_count(), 1U) - 1];
  float start = 0;
  for (std::uint32_t i = 0; i < max_cascades; ++i) {
    if (i > 0 && ends[i] > ends[i - 1]) start = ends[i - 1] * range;
    const float end = ends[i] * range;
    const float middle = std::min((start + end) * (1 + spread) / 2, end);
    const float radius = 1.04F * std::sqrt((end - middle) * (end - middle) + end * end * spread);
    const float texel = 2 * radius / u.shadow_size;
    const Vec3 center = u.camera_position + forward * middle;
    u.cascades[i] = {std::round(dot(center, right) / texel) * texel, std::round(dot(center, up) / texel) * texel,
                     1 / radius, texel};
  }

  u.shadow_depth_scale = u.cascades.back().z / 16;
  const Vec3 away = -u.sun_direction * u.shadow_depth_scale;
  u.sun_view = {{right.x, up.x, away.x, 0, right.y, up.y, away.y, 0, right.z, up.z, away.z, 0, 0, 0,
                 0.75F - dot(away, u.camera_position), 1}};
}

}  // namespace

void Shadows::prepare(Frame& frame) {
  const std::uint32_t count = frame.scene.sun.shadows ? frame.settings.shadow_cascades : 0;
  lamp_layers_ = std::max(lamp_layers_, (lamp_maps_of(frame.data) + lamp_maps_a_layer - 1) / lamp_maps_a_layer);
  const std::uint32_t size = count + lamp_layers_ > 0 ? frame.settings.shadow_size : 1;
  const std::uint32_t layers = std::max(count + lamp_layers_, 1U);
  if (size != size_ || layers != layers_) {
    map_ = frame.device.own(frame.device.create_texture(
        {size, size, hal::Format::depth32f, hal::TextureKind::array, layers, 1, 1, "shadow map"}));
    size_ = size;
    layers_ = layers;
  }

  frame.uniforms.cascade_count = static_cast<float>(count);
  frame.uniforms.shadow_size = static_cast<float>(size);
  frame.uniforms.soft_shadows = frame.settings.soft_shadows ? 1 : 0;
  place_cascades(frame);
  frame.casters = frame.settings.soft_shadows ? std::nullopt : bounds_of_casters(frame);
  if (frame.casters && !frame.casters->empty()) tighten_cascades(frame, *frame.casters);
  frame.lit.textures[shadow_slot] = {map_, frame.pipelines.sampler({hal::Filter::linear, hal::Wrap::clamp,
                                                                    hal::Wrap::clamp, hal::Compare::less_equal})};
}

FrameUniforms Shadows::begin(Frame& frame, std::uint32_t cascade) const {
  frame.commands.begin_pass({.depth = {{map_, 0, cascade}, 1.0F}, .label = "shadows"});
  FrameUniforms uniforms = frame.uniforms;
  const auto [x, y, zoom, texel] = uniforms.cascades[cascade];
  uniforms.view_projection = to_matrix({{-x * zoom, -y * zoom, 0}}, {zoom, zoom, 1}) * uniforms.sun_view;
  return uniforms;
}

hal::Rect shadowed_part(const Frame& frame, const Bounds& casters, Vec2 heights) {
  const FrameUniforms& u = frame.uniforms;
  const hal::Rect whole{0, 0, static_cast<std::int32_t>(u.size.x), static_cast<std::int32_t>(u.size.y)};
  if (casters.empty()) return {};
  if (u.sun_direction.y < 0.05F) return whole;

  // The filter spreads a shadow by a few texels.
  const Vec3 spread = Vec3{1, 1, 1} * (4 * u.cascades.back().w);
  const Bounds wider{casters.lower - spread, casters.upper + spread};
  Bounds seen;
  for (unsigned corner = 0; corner < 8; ++corner)
    for (const float height : {heights.x, heights.y}) {
      const Vec3 from = corner_of(wider, corner);
      const Vec3 at = u.view * (from - u.sun_direction * ((from.y - height) / u.sun_direction.y));
      if (!is_finite(at) || -at.z < u.near_plane) return whole;
      seen.add({(1 - at.x / (at.z * u.tan_half_fov.x)) * u.size.x / 2,
                (1 + at.y / (at.z * u.tan_half_fov.y)) * u.size.y / 2, 0});
    }

  // On whole blocks of four, which a driver shades together.
  const auto pixel = [](float at, float size) {
    return static_cast<std::int32_t>(std::clamp(std::floor(at / 4) * 4, 0.0F, size));
  };
  const std::int32_t left = pixel(seen.lower.x, u.size.x), top = pixel(seen.lower.y, u.size.y);
  return {left, top, pixel(seen.upper.x + 4, u.size.x) - left, pixel(seen.upper.y + 4, u.size.y) - top};
}

void Shadows::begin_lamps(Frame& frame, std::uint32_t map) const {
  frame.commands.begin_pass(
      {.depth = {{map_, 0, frame.cascade_count() + map / lamp_maps_a_layer}, 1.0F}, .label = "lamp shadows"});
}

hal::Rect Shadows::viewport(std::uint32_t map) const {
  const auto side = static_cast<std::int32_t>(std::max(size_ / 2, 1U));
  return {map & 1 ? side : 0, map & 2 ? side : 0, side, side};
}

FrameUniforms Shadows::uniforms_of(const Frame& frame, const LampView& view) {
  FrameUniforms uniforms = frame.uniforms;
  uniforms.sun_view = to_matrix(inverse(view.pose));  // Particles turn their discs by it.
  uniforms.view_projection = view.projection() * to_matrix({-view.pose.position});
  return uniforms;
}

}  // namespace gimbal::render::detail
