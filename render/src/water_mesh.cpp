#include "water_mesh.hpp"

#include <gimbal/render/renderer.hpp>

#include <map>

#include "checks.hpp"
#include "frame.hpp"
#include "water_from_sun.frag.hpp"
#include "water_inside.frag.hpp"
#include "water_mesh.frag.hpp"
#include "water_mesh.vert.hpp"
#include "water_mesh_quick.frag.hpp"
#include "water_shadow.frag.hpp"
#include "water_thickness.frag.hpp"

namespace gimbal::render::detail {
namespace {

/// The textures of one view. The sun's have about two texels to a spacing.
struct WaterMeshTargets {
  WaterMeshTargets(const hal::Device& device, const Water& water, uint2 picture) : size(picture) {
    const auto make = [&](hal::Format format, uint2 sides, std::string_view label) {
      return device.own(device.create_texture({.width = sides.x, .height = sides.y, .format = format, .label = label}));
    };
    const auto side =
        static_cast<std::uint32_t>(std::clamp(3 * length(water.mesh.bounds.size()) / water.spacing, 128.F, 1024.F));
    thickness = make(hal::Format::rgba16f, picture, "water thickness");
    sun_thickness = make(hal::Format::rgba16f, {side, side}, "water thickness from the sun");
    sun_surface = make(hal::Format::rgba16f, {side, side}, "water surface from the sun");
    sun_depth = make(hal::Format::depth32f, {side, side}, "water depth from the sun");
  }

  uint2 size;
  hal::Owned<hal::Texture> thickness, sun_thickness, sun_surface, sun_depth;
};

/// Records one frame of one mesh of water.
class WaterMeshPainter {
public:
  WaterMeshPainter(PassContext& pass, const Water& water, const WaterMeshTargets& targets)
      : pass_(pass), mesh_(water.mesh), targets_(targets), draw_(pass.draw), block_(uniforms_of(water)) {
    const Vec3 sun = normalize(pass.scene.sun.direction);
    const Camera eye{.position = mesh_.bounds.center(),
                     .target = mesh_.bounds.center() - sun,
                     .up = std::abs(sun.y) < 0.99F ? Vec3{0, 1, 0} : Vec3{1, 0, 0}};
    block_.sun_view = to_matrix(inverse(eye.pose()));

    const Vec3 half = mesh_.bounds.size() / 2;
    const auto reach = [&](Vec3 axis) {
      const Vec3 along = eye.pose().rotation * axis;
      return std::abs(along.x) * half.x + std::abs(along.y) * half.y + std::abs(along.z) * half.z + 2 * water.spacing;
    };
    block_.sun_scale = {1 / reach({1, 0, 0}), 1 / reach({0, 1, 0}), 1 / reach({0, 0, 1}), 0};
  }

  void paint() {
    block_.from_sun = 1;
    sum_thickness(targets_.sun_thickness);
    offscreen({.fragment = &shaders::water_from_sun_frag,
               .cull = hal::Cull::back,
               .colors = {hal::Format::rgba16f},
               .depth = hal::Format::depth32f,
               .depth_test = hal::Compare::greater},
              {.colors = {{{targets_.sun_surface, nothing}}},
               .depth = {targets_.sun_depth, 0.F},
               .label = "water from the sun"});
    block_.from_sun = 0;
    sum_thickness(targets_.thickness);
    shade();
  }

private:
  static constexpr std::array<float, 4> nothing{};

  void sum_thickness(hal::Texture target) {
    offscreen({.fragment = &shaders::water_thickness_frag, .blend = hal::Blend::add, .colors = {hal::Format::rgba16f}},
              {.colors = {{{target, nothing}}}, .label = "water thickness"});
  }

  void shade() {
    draw_.textures[0] = {targets_.thickness, pass_.cache.clamped(hal::Filter::nearest)};
    draw_.textures[1] = {targets_.sun_thickness, pass_.cache.clamped(hal::Filter::linear)};
    draw_.textures[2] = {targets_.sun_surface, pass_.cache.clamped(hal::Filter::linear)};
    draw_.uniforms[1] = block_;
    draw_.pipeline = pass_.pipeline({.fragment = &shaders::water_shadow_frag});

    const bool quick =
        detail::takes_quick_shaders(pass_.renderer.settings, pass_.scene) && pass_.scene.light_count() == 0;
    const hal::Shader& outside = quick ? shaders::water_mesh_quick_frag : shaders::water_mesh_frag;
    Bounds with_camera = mesh_.bounds;
    with_camera.add(pass_.camera.position);

    pass_.commands.begin_pass(pass_.target);
    pass_.commands.draw(draw_);
    if (with_camera.size() == mesh_.bounds.size())
      draw_mesh(pass_.pipeline(with_vertices({.fragment = &shaders::water_inside_frag, .cull = hal::Cull::front})));
    draw_mesh(pass_.pipeline(with_vertices({.fragment = &outside, .cull = hal::Cull::back})));
    pass_.commands.end_pass();
  }

  static hal::PipelineDesc with_vertices(hal::PipelineDesc desc) {
    desc.vertex = &shaders::water_mesh_vert;
    desc.buffers = {{{sizeof(float4)}, {sizeof(float4)}}};
    desc.attributes = {{{hal::VertexFormat::float3, 0, 0}, {hal::VertexFormat::float3, 0, 1}}};
    return desc;
  }

  void offscreen(const hal::PipelineDesc& desc, const hal::PassDesc& target) {
    pass_.commands.begin_pass(target);
    draw_mesh(pass_.offscreen_pipeline(with_vertices(desc)));
    pass_.commands.end_pass();
  }

  void draw_mesh(hal::Pipeline pipeline) {
    hal::Draw draw = draw_;
    draw.pipeline = pipeline;
    draw.uniforms[1] = block_;
    draw.vertices = {mesh_.positions, mesh_.normals};
    draw.indices = mesh_.indices;
    draw.count = static_cast<std::uint32_t>(pass_.device.count(mesh_.indices));
    draw.indirect = mesh_.counts;
    pass_.commands.draw(draw);
  }

  PassContext& pass_;
  const WaterMesh& mesh_;
  const WaterMeshTargets& targets_;
  hal::Draw draw_;
  WaterUniforms block_;
};

}  // namespace

Pass water_mesh_pass(const Water& water) {
  require(water.mesh.positions.bytes && water.mesh.normals.bytes, "the water's mesh has no positions or no normals");
  require(!water.mesh.bounds.empty() && is_finite(water.mesh.bounds.size()), "the water's mesh has no finite bounds");

  const auto views = std::make_shared<std::map<std::uint32_t, WaterMeshTargets>>();
  return {"water", When::after_opaque, [water, views](PassContext& pass) {
            const uint2 size{pass.width, pass.height};
            auto found = views->find(pass.view);
            if (found == views->end() || found->second.size != size)
              found = views->insert_or_assign(pass.view, WaterMeshTargets(pass.device, water, size)).first;
            WaterMeshPainter(pass, water, found->second).paint();
          }};
}

}  // namespace gimbal::render::detail
