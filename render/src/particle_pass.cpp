#include "particle_pass.hpp"

#include "checks.hpp"
#include "particle.frag.hpp"
#include "particle.vert.hpp"
#include "particle_depth.frag.hpp"
#include "particle_depth.vert.hpp"
#include "particle_quick.frag.hpp"

namespace gimbal::render::detail {

namespace {

struct ParticleUniforms {
  Color color;
  Color fast_color;
  float radius, per_speed, roughness, unused = 0;
};

hal::PipelineDesc sphere_quads(const hal::Shader& vertex, const hal::Shader& fragment) {
  return {.vertex = &vertex,
          .fragment = &fragment,
          .buffers = {{{sizeof(float4), true}}},
          .attributes = {{{hal::VertexFormat::float3}}},
          .primitive = hal::Primitive::triangle_strip};
}

void draw_spheres(Frame& frame, const Particles& particles, hal::Draw draw) {
  if (particles.count == 0) return;
  require(particles.radius > 0 && particles.fast_speed > 0, "particles need a positive radius and fast_speed");
  const bool moving = bool(particles.velocities.bytes);
  const hal::View<float4> velocities = moving ? particles.velocities : particles.positions;
  const std::uint64_t count = particles.count == hal::rest ? frame.device.count(particles.positions) : particles.count;
  const std::uint64_t held = std::min(frame.device.count(particles.positions), frame.device.count(velocities));
  require(count <= held && count <= ~0U, "{} particles are drawn from a buffer of {}", count, held);

  const ParticleUniforms block{particles.color, particles.fast_color, particles.radius,
                               moving ? 1 / particles.fast_speed : 0, particles.roughness};
  draw.uniforms[1] = block;
  draw.vertices = {particles.positions, velocities};
  draw.count = 4;
  draw.instances = static_cast<std::uint32_t>(count);
  frame.draw(draw);
  frame.stats.triangles += 2 * count;
}

}  // namespace

void draw_particles(Frame& frame, const TargetFormat& format) {
  if (frame.scene.particles.empty()) return;
  hal::PipelineDesc desc =
      sphere_quads(shaders::particle_vert,
                   frame.quick() && !frame.has_lamps() ? shaders::particle_quick_frag : shaders::particle_frag);
  desc.buffers[1] = desc.buffers[0];
  desc.attributes[1] = {hal::VertexFormat::float3, 0, 1};
  hal::Draw draw = frame.lit;
  draw.pipeline = frame.pipelines.get(desc, format);
  for (const Particles& particles : frame.scene.particles) draw_spheres(frame, particles, draw);
}

void draw_particle_shadows(Frame& frame, hal::Draw draw) {
  for (const Particles& particles : frame.scene.particles) {
    if (!particles.casts_shadow) continue;
    hal::PipelineDesc desc = sphere_quads(shaders::particle_depth_vert, shaders::particle_depth_frag);
    desc.depth_test = hal::Compare::less;
    draw.pipeline = frame.pipelines.get(desc, {hal::Format::none, hal::Format::depth32f});
    draw_spheres(frame, particles, draw);
  }
}

}  // namespace gimbal::render::detail
