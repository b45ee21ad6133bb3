#include <gimbal/render/renderer.hpp>
#include <gimbal/render/water.hpp>

#include <map>

#include "checks.hpp"
#include "color.hpp"
#include "frame.hpp"
#include "water.frag.hpp"
#include "water_depth.frag.hpp"
#include "water_mesh.hpp"
#include "water_quick.frag.hpp"
#include "water_smooth.frag.hpp"
#include "water_splat.vert.hpp"
#include "water_surface.frag.hpp"
#include "water_tile.vert.hpp"
#include "water_volume.frag.hpp"

namespace gimbal::render {

namespace {

struct Smoothing {
  Vec2 direction;
  float radius;
};

constexpr float tile_side = 16;  ///< As in water_tile.vert.

// Radii are in spacings. Each round of smoothing is narrower, and removes the streaks that the last one left.
constexpr float sphere_radius = 0.9F;
constexpr float volume_radius = 1.3F;
constexpr std::array<Smoothing, 6> smoothings{
    {{{1, 0}, 3}, {{0, 1}, 3}, {{1, 1}, 2}, {{1, -1}, 2}, {{1, 0}, 0.8F}, {{0, 1}, 0.8F}}};

/// The textures of one view.
struct WaterTargets {
  WaterTargets(const hal::Device& device, std::uint32_t width, std::uint32_t height) : size{width, height} {
    const auto make = [&](hal::Format format, std::string_view label, std::uint32_t shrink) {
      return device.own(device.create_texture({.width = (width + shrink - 1) / shrink,
                                               .height = (height + shrink - 1) / shrink,
                                               .format = format,
                                               .label = label}));
    };
    const bool large = std::min(width, height) > 400;
    const std::uint32_t shrink = large && device.info().kind == hal::DeviceKind::software ? 2 : 1;
    spheres = make(hal::Format::depth32f, "water spheres", shrink);
    for (auto& texture : smooth) texture = make(hal::Format::r32f, "water depth", shrink);
    volume = make(hal::Format::rgba16f, "water volume", large ? 2 : 1);
    facing = make(hal::Format::rgba16f, "water normals", shrink);
    body = make(hal::Format::rgba16f, "water thickness", shrink);
  }

  uint2 size;
  hal::Owned<hal::Texture> spheres, volume, facing, body;
  std::array<hal::Owned<hal::Texture>, 2> smooth;
};

/// Records one frame of one body of water.
class WaterPainter {
public:
  WaterPainter(PassContext& pass, const Water& water, const WaterTargets& targets, std::uint32_t count)
      : pass_(pass),
        water_(water),
        targets_(targets),
        count_(count),
        draw_(pass.draw),
        block_(detail::uniforms_of(water)) {}

  void paint() {
    find_depth();
    find_volume();
    find_surface();
    shade();
  }

private:
  static constexpr std::array<float, 4> nothing{};

  void find_depth() {
    splat({.fragment = &shaders::water_depth_frag,
           .colors = {},
           .depth = hal::Format::depth32f,
           .depth_test = hal::Compare::greater},
          {.depth = {targets_.spheres, 0.F}, .label = "water spheres"}, sphere_radius);
    bind(0, targets_.spheres, hal::Filter::nearest);
    for (std::size_t i = 0; i < smoothings.size(); ++i) {
      block_.direction = smoothings[i].direction;
      block_.radius = smoothings[i].radius;
      fill({.fragment = &shaders::water_smooth_frag, .colors = {hal::Format::r32f}},
           {.colors = {{{targets_.smooth[i % 2]}}}, .label = "water smoothing"});
      bind(0, targets_.smooth[i % 2], hal::Filter::nearest);
    }
  }

  void find_volume() {
    splat({.fragment = &shaders::water_volume_frag, .blend = hal::Blend::add, .colors = {hal::Format::rgba16f}},
          {.colors = {{{targets_.volume, nothing}}}, .label = "water volume"}, volume_radius);
  }

  void find_surface() {
    bind(1, targets_.volume, hal::Filter::linear);
    fill({.fragment = &shaders::water_surface_frag, .colors = {hal::Format::rgba16f, hal::Format::rgba16f}},
         {.colors = {{{targets_.facing, nothing}, {targets_.body, nothing}}}, .label = "water surface"});
  }

  void shade() {
    const bool quick =
        detail::takes_quick_shaders(pass_.renderer.settings, pass_.scene) && pass_.scene.light_count() == 0;
    bind(1, targets_.facing, hal::Filter::linear);
    bind(2, targets_.body, hal::Filter::linear);
    draw_.pipeline = pass_.pipeline({.vertex = &shaders::water_tile_vert,
                                     .fragment = quick ? &shaders::water_quick_frag : &shaders::water_frag,
                                     .primitive = hal::Primitive::triangle_strip,
                                     .blend = hal::Blend::premultiplied,
                                     .depth_test = hal::Compare::greater});

    const auto tiles = [](float texels) { return static_cast<std::uint32_t>(std::ceil(texels / tile_side)); };
    draw_.count = 4;
    draw_.instances = tiles(block_.target_size.x) * tiles(block_.target_size.y);
    record(pass_.target, draw_);
  }

  void bind(std::size_t slot, hal::Texture texture, hal::Filter filter) {
    draw_.textures[slot] = {texture, pass_.cache.sampler({filter, hal::Wrap::clamp, hal::Wrap::clamp})};
  }

  void splat(hal::PipelineDesc desc, const hal::PassDesc& target, float radius) {
    desc.vertex = &shaders::water_splat_vert;
    desc.buffers = {{{sizeof(float4), true}, {sizeof(float4), true}}};
    desc.attributes = {{{hal::VertexFormat::float3, 0, 0}, {hal::VertexFormat::float3, 0, 1}}};
    desc.primitive = hal::Primitive::triangle_strip;
    hal::Draw quads = draw_;
    quads.pipeline = pass_.offscreen_pipeline(desc);
    quads.vertices = {water_.positions, water_.velocities.bytes ? water_.velocities : water_.positions};
    quads.count = 4;
    quads.instances = count_;
    block_.radius = radius;
    measure(target);
    record(target, quads);
  }

  void fill(const hal::PipelineDesc& desc, const hal::PassDesc& target) {
    draw_.pipeline = pass_.offscreen_pipeline(desc);
    measure(target);
    record(target, draw_);
  }

  void measure(const hal::PassDesc& target) {
    const hal::Texture color = target.colors[0].image.texture;
    const hal::TextureDesc desc = pass_.device.describe(color ? color : target.depth.image.texture);
    block_.target_size = {static_cast<float>(desc.width), static_cast<float>(desc.height)};
  }

  void record(const hal::PassDesc& target, hal::Draw draw) {
    draw.uniforms[1] = block_;
    pass_.commands.begin_pass(target);
    pass_.commands.draw(draw);
    pass_.commands.end_pass();
  }

  PassContext& pass_;
  const Water& water_;
  const WaterTargets& targets_;
  std::uint32_t count_;
  hal::Draw draw_;
  detail::WaterUniforms block_;
};

void check_water(const Water& water) {
  const auto positive = [](std::string_view name, float value) {
    detail::require(value > 0 && std::isfinite(value), "the water's {} is {}; it must be positive and finite", name,
                    value);
  };
  detail::require(water.positions.bytes || water.mesh.indices.bytes,
                  "the water has no buffer of positions, and no mesh");
  positive("spacing", water.spacing);
  positive("tint_distance", water.tint_distance);
  positive("ripple_size", water.ripple_size);
  positive("foam_speed", water.foam_speed);
  detail::require(water.refractive_index >= 1 && std::isfinite(water.refractive_index),
                  "the water's refractive_index is {}; it must be finite and at least 1", water.refractive_index);
  detail::require(is_finite(detail::channels(water.tint)) && is_finite(detail::channels(water.deep_color)),
                  "the water's tint or deep_color is not finite");
}

std::uint32_t count_drops(const hal::Device& device, const Water& water) {
  std::uint64_t held = device.count(water.positions);
  const std::uint64_t count = water.count == hal::rest ? held : water.count;
  if (water.velocities.bytes) held = std::min(held, device.count(water.velocities));
  detail::require(count <= held && count <= ~0U, "{} particles of water are drawn from a buffer of {}", count, held);
  return static_cast<std::uint32_t>(count);
}

}  // namespace

Pass water_pass(const Water& water) {
  check_water(water);
  if (water.mesh.indices.bytes) return detail::water_mesh_pass(water);

  const auto views = std::make_shared<std::map<std::uint32_t, WaterTargets>>();
  return {"water", When::after_opaque, [water, views](PassContext& pass) {
            const std::uint32_t count = count_drops(pass.device, water);
            if (count == 0) return;
            auto found = views->find(pass.view);
            if (found == views->end() || found->second.size != uint2{pass.width, pass.height})
              found = views->insert_or_assign(pass.view, WaterTargets(pass.device, pass.width, pass.height)).first;
            WaterPainter(pass, water, found->second, count).paint();
          }};
}

}  // namespace gimbal::render
