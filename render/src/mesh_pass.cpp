#include "mesh_pass.hpp"

#include "checks.hpp"
#include "color.hpp"
#include "depth.frag.hpp"
#include "depth_masked.frag.hpp"
#include "mesh.vert.hpp"
#include "mesh_depth.vert.hpp"
#include "mesh_skinned.vert.hpp"
#include "mesh_skinned_depth.vert.hpp"
#include "shadows.hpp"
#include "surface.frag.hpp"
#include "surface_plain.frag.hpp"
#include "surface_quick.frag.hpp"
#include "surface_quick_colored.frag.hpp"
#include "surface_quick_floor.frag.hpp"
#include "surface_quick_lamps.frag.hpp"
#include "surface_quick_lamps_plain.frag.hpp"
#include "surface_quick_plain.frag.hpp"
#include "surface_quick_sunny_floor.frag.hpp"

namespace gimbal::render::detail {

namespace {

/// The block in detail/material_block.glsl, with its flags.
struct MaterialUniforms {
  enum Flag : std::uint8_t {
    unlit = 1,
    blended = 2,
    normal_mapped = 4,
    no_normals = 8,
    not_triangles = 16,
    color_is_encoded = 32,
    emissive_is_encoded = 64,
  };
  void set(Flag flag, bool on) { flags |= on ? flag : 0; }

  std::array<float4, 4> parameters;
  Color color;
  Vec3 emissive;
  float roughness, metallic, normal_scale, alpha_cutoff, pattern_size, bevel;
  std::uint32_t pattern;
  std::uint32_t flags = 0;
  float occlusion_strength = 1;
  std::array<float4, 5> uv_turns{}, uv_shifts{};
};

bool is_floor(const Material& material) {
  return material.pattern == Pattern::grid || material.pattern == Pattern::checker;
}

const Material& material_of(const Frame& frame, const Run& run) {
  return frame.data.materials[frame.data.batches[run.batch].key.material].material;
}

/// The cheapest shader that can draw the material.
const hal::Shader& surface_shader(const Frame& frame, const Material& m) {
  if (m.shader != nullptr) return *m.shader;
  const bool maps = m.normal_texture || m.metallic_roughness_texture || m.emissive_texture || m.occlusion_texture;
  const bool textured = maps || m.color_texture || m.alpha == Alpha::mask;
  if (!frame.quick()) return textured ? shaders::surface_frag : shaders::surface_plain_frag;
  if (frame.has_lamps()) return textured ? shaders::surface_quick_lamps_frag : shaders::surface_quick_lamps_plain_frag;
  if (textured) return maps ? shaders::surface_quick_frag : shaders::surface_quick_colored_frag;
  return is_floor(m) ? shaders::surface_quick_floor_frag : shaders::surface_quick_plain_frag;
}

hal::PipelineDesc mesh_layout(const Mesh& mesh, bool depth_only) {
  using enum hal::VertexFormat;
  const bool skinned = !mesh.skin.empty();
  constexpr std::uint32_t positions = 0, details = 1, instances = 2, normals = 3;
  hal::PipelineDesc desc;
  desc.buffers[positions] = {sizeof(gimbal::float4)};
  desc.buffers[details] = {detail_bytes(mesh)};
  desc.buffers[instances] = {sizeof(PackedInstance), true};
  desc.attributes = {{{float3, 0, positions},
                      {float2, offsetof(VertexDetails, uv), details},
                      {float3, offsetof(Pose, position), instances},
                      {float4, offsetof(Pose, rotation), instances},
                      {float3, offsetof(PackedInstance, scale), instances},
                      {unorm8x4, offsetof(VertexDetails, color), details},
                      {unorm8x4, offsetof(PackedInstance, color), instances}}};
  desc.attributes[11] = {float2, second_uv_offset(mesh), details};
  desc.vertex = skinned ? &shaders::mesh_skinned_depth_vert : &shaders::mesh_depth_vert;
  if (!depth_only) {
    desc.vertex = skinned ? &shaders::mesh_skinned_vert : &shaders::mesh_vert;
    desc.buffers[normals] = desc.buffers[positions];
    desc.attributes[7] = {float3, 0, normals};
  }

  if (skinned) {
    desc.attributes[8] = {uint16x4, offsetof(VertexDetails, skin), details};
    desc.attributes[9] = {float4, offsetof(VertexDetails, skin) + offsetof(JointWeights, weights), details};
    desc.attributes[10] = {uint1, offsetof(PackedInstance, first_joint), instances};
  }
  return desc;
}

hal::Pipeline mesh_pipeline(Frame& frame, const BatchKey& key, Topology topology, const TargetFormat& format,
                            const hal::Shader* shader) {
  const Material& material = frame.data.materials[key.material].material;
  const bool depth_only = format.color == hal::Format::none;
  hal::PipelineDesc desc = mesh_layout(frame.data.meshes[key.mesh].mesh, depth_only);
  if (topology != Topology::triangles)
    desc.primitive = topology == Topology::lines ? hal::Primitive::lines : hal::Primitive::points;
  else if (!material.double_sided)
    desc.cull = key.mirrored ? hal::Cull::front : hal::Cull::back;
  if (depth_only) {
    desc.fragment = material.alpha == Alpha::mask ? &shaders::depth_masked_frag : &shaders::depth_frag;
    desc.depth_test = hal::Compare::less;
    desc.depth_slope_bias = 1;
  } else {
    desc.fragment = shader ? shader : &surface_shader(frame, material);
    desc.blend = blends(material) ? hal::Blend::premultiplied : hal::Blend::none;
    desc.depth_write = !blends(material);
  }
  return frame.pipelines.get(desc, format);
}

MaterialUniforms bind_material(const Frame& frame, DeviceScene& copies, const Material& m, hal::Draw& draw) {
  MaterialUniforms block{m.parameters,
                         m.color,
                         channels(m.emissive),
                         m.roughness,
                         m.metallic,
                         m.normal_scale,
                         m.alpha == Alpha::mask ? m.alpha_cutoff : -1,
                         m.pattern_size,
                         0,
                         static_cast<std::uint32_t>(m.pattern)};
  block.set(MaterialUniforms::unlit, m.unlit);
  block.set(MaterialUniforms::blended, blends(m));
  block.set(MaterialUniforms::normal_mapped, bool(m.normal_texture));
  block.occlusion_strength = m.occlusion_strength;

  const auto ids = textures_of(m);
  for (std::size_t slot = 0; slot < ids.size(); ++slot) {
    const BoundTexture texture = copies.texture(frame, ids[slot]);
    draw.textures[slot] = texture.binding;
    const auto [second_set, scale, rotation, offset] = m.*uv_maps[slot];
    const float cosine = std::cos(rotation), sine = std::sin(rotation);
    block.uv_turns[slot] = {cosine * scale.x, -sine * scale.x, sine * scale.y, cosine * scale.y};
    block.uv_shifts[slot] = {offset.x, offset.y, second_set ? 1.0F : 0.0F};
    block.set(MaterialUniforms::color_is_encoded, texture.encoded && ids[slot] == m.color_texture);
    block.set(MaterialUniforms::emissive_is_encoded, texture.encoded && ids[slot] == m.emissive_texture);
  }
  return block;
}

/// Returns whether there are normals. Without any, the positions stand in.
bool bind_shape(const Frame& frame, const MeshEntry& entry, const DeviceMesh& copy, hal::Draw& draw) {
  const std::size_t count = entry.mesh.positions.size();
  if (!entry.device_positions.bytes) {
    draw.vertices[0] = copy.shape.view(0, count);
    draw.vertices[3] = copy.shape.view(count, count);
    return !entry.mesh.normals.empty();
  }

  const hal::View<float4> normals = entry.device_normals.bytes ? entry.device_normals : entry.device_positions;
  const std::uint64_t held = std::min(frame.device.count(entry.device_positions), frame.device.count(normals));
  require(held >= count, "a mesh of {} vertices is drawn from a buffer of {}", count, held);
  draw.vertices[0] = entry.device_positions;
  draw.vertices[3] = normals;
  return bool(entry.device_normals.bytes);
}

}  // namespace

void MeshPass::prepare(Frame& frame, std::span<const LampView> lamp_views) {
  const hal::Device& device = frame.device;
  if (const std::size_t needed = frame.data.locations.size(); needed >= capacity_) {
    const std::size_t capacity = needed + needed / 4 + 16;
    for (auto& upload : uploads_)
      upload = device.own(
          device.create_buffer<PackedInstance>({.count = capacity, .mapped = true, .label = "instance upload"}));
    instances_ = device.own(device.create_buffer<PackedInstance>({.count = capacity, .label = "instances"}));
    capacity_ = capacity;
  }

  upload_ = (upload_ + 1) % uploads_.size();
  const std::uint32_t kept = culler_.cull(frame, device.map(uploads_[upload_].get()));
  if (kept > 0) frame.commands.copy(uploads_[upload_].view(0, kept), instances_.view(0, kept));
  lamp_casters_.prepare(frame, lamp_views);
}

void MeshPass::draw_run(Frame& frame, DeviceScene& copies, const Run& run, hal::Draw draw, const TargetFormat& format,
                        const hal::Shader* shader) const {
  const BatchKey& key = frame.data.batches[run.batch].key;
  const MeshEntry& entry = frame.data.meshes[key.mesh];
  const Material& material = material_of(frame, run);
  const bool level_floor = is_floor(material) && entry.corner_count() <= 36;  // A plane or a box, and no landscape.
  const bool wires = frame.settings.wireframe && format.color != hal::Format::none && !level_floor &&
                     entry.mesh.topology == Topology::triangles;
  const Topology topology = wires ? Topology::lines : entry.mesh.topology;
  const DeviceMesh& copy = copies.mesh(frame, key.mesh, wires);

  MaterialUniforms block = bind_material(frame, copies, material, draw);
  block.set(MaterialUniforms::no_normals, !bind_shape(frame, entry, copy, draw));
  block.set(MaterialUniforms::not_triangles, topology != Topology::triangles);
  block.bevel = wires ? 0 : entry.mesh.bevel;

  // Pale wires would be lost against the floor.
  if (wires && !material.unlit) block.color = {block.color.r / 4, block.color.g / 4, block.color.b / 4};
  draw.uniforms[1] = block;
  draw.vertices[1] = copy.details.get();
  if (!draw.vertices[2].buffer) draw.vertices[2] = instances_.view(run.first);
  if (entry.joint_count > 0)
    draw.textures[joints_slot] = {copies.joints(), frame.pipelines.clamped(hal::Filter::nearest)};
  draw.pipeline = mesh_pipeline(frame, key, topology, format, shader);
  draw.indices = wires ? copy.edges.get() : copy.indices.get();
  draw.count = wires ? copy.edge_corners : entry.corner_count();
  draw.instances = run.count;
  frame.draw(draw);
  if (topology == Topology::triangles) frame.stats.triangles += std::uint64_t{draw.count / 3} * run.count;
}

void MeshPass::draw_casters(Frame& frame, DeviceScene& copies, std::uint32_t cascade,
                            const FrameUniforms& uniforms) const {
  for (const Run& run : culler_.casters[cascade])
    draw_run(frame, copies, run, {.uniforms = {uniforms}}, {hal::Format::none, hal::Format::depth32f});
}

void MeshPass::draw_lamp_casters(Frame& frame, DeviceScene& copies, std::uint32_t map, hal::Draw draw) const {
  for (const Run& run : lamp_casters_.runs(map)) {
    draw.vertices[2] = lamp_casters_.instances().view(run.first);
    draw_run(frame, copies, run, draw, {hal::Format::none, hal::Format::depth32f});
  }
}

// Shadows take a software driver as long as all the rest of a pixel. So the floor round them is drawn without.
void MeshPass::draw_floor(Frame& frame, DeviceScene& copies, const Run& run, const TargetFormat& format) const {
  const Batch& batch = frame.data.batches[run.batch];
  const MeshEntry& mesh = frame.data.meshes[batch.key.mesh];
  if (frame.device.info().kind != hal::DeviceKind::software || !frame.casters || batch.ids.size() > 1 ||
      mesh.joint_count > 0 || mesh.device_positions.bytes || mesh.corner_count() > 36 ||
      &surface_shader(frame, material_of(frame, run)) != &shaders::surface_quick_floor_frag)
    return draw_run(frame, copies, run, frame.lit, format);

  const Bounds floor = frame.scene.bounds(batch.ids[0]);
  const auto [x, y, width, height] = shadowed_part(frame, *frame.casters, {floor.lower.y, floor.upper.y});
  const auto right = static_cast<std::int32_t>(frame.uniforms.size.x),
             bottom = static_cast<std::int32_t>(frame.uniforms.size.y);
  const std::array<hal::Rect, 5> parts{{{x, y, width, height},
                                        {0, 0, right, y},
                                        {0, y + height, right, bottom - y - height},
                                        {0, y, x, height},
                                        {x + width, y, right - x - width, height}}};
  hal::Draw draw = frame.lit;
  for (const hal::Rect& part : parts) {
    draw.scissor = part;
    if (part.width > 0 && part.height > 0)
      draw_run(frame, copies, run, draw, format,
               &part == parts.data() ? nullptr : &shaders::surface_quick_sunny_floor_frag);
  }
}

void MeshPass::draw_opaque(Frame& frame, DeviceScene& copies, const TargetFormat& format) const {
  // Floors come last, so that what stands on them spares their pixels.
  for (const Run& run : culler_.opaque)
    if (!is_floor(material_of(frame, run))) draw_run(frame, copies, run, frame.lit, format);
  for (const Run& run : culler_.opaque)
    if (is_floor(material_of(frame, run))) draw_floor(frame, copies, run, format);
}

void MeshPass::draw_transparent(Frame& frame, DeviceScene& copies, const TargetFormat& format) const {
  for (const Run& run : culler_.transparent) draw_run(frame, copies, run, frame.lit, format);
}

}  // namespace gimbal::render::detail
