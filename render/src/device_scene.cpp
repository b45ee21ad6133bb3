#include "device_scene.hpp"

#include <cstring>

#include "color.hpp"

namespace gimbal::render::detail {

namespace {

template <class T>
hal::Owned<hal::Buffer<T>> upload(const hal::Device& device, const std::vector<T>& data, std::string_view label) {
  if (data.empty()) return {};
  return device.own(device.create_buffer<T>({.data = data, .label = label}));
}

std::vector<std::byte> pack_details(const Mesh& mesh) {
  const std::size_t stride = detail_bytes(mesh);
  std::vector<std::byte> bytes(mesh.positions.size() * stride);
  for (std::size_t i = 0; i < mesh.positions.size(); ++i) {
    VertexDetails vertex;
    if (!mesh.uvs.empty()) vertex.uv = mesh.uvs[i];
    if (!mesh.colors.empty()) vertex.color = pack_roots(mesh.colors[i]);
    if (!mesh.skin.empty()) vertex.skin = mesh.skin[i];
    std::memcpy(&bytes[i * stride], &vertex, std::min(stride, sizeof vertex));
    if (!mesh.second_uvs.empty())
      std::memcpy(&bytes[i * stride + second_uv_offset(mesh)], &mesh.second_uvs[i], sizeof(Vec2));
  }
  return bytes;
}

std::vector<std::uint32_t> distinct_edges(const MeshEntry& entry) {
  const auto vertex = [&](std::uint32_t corner) {
    return entry.mesh.indices.empty() ? corner : entry.mesh.indices[corner];
  };
  std::vector<std::uint64_t> edges;
  for (std::uint32_t corner = 0; corner < entry.corner_count(); ++corner) {
    const std::uint64_t a = vertex(corner), b = vertex(corner % 3 == 2 ? corner - 2 : corner + 1);
    edges.push_back(std::min(a, b) << 32 | std::max(a, b));
  }

  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  std::vector<std::uint32_t> corners;
  for (const std::uint64_t edge : edges)
    corners.insert(corners.end(), {static_cast<std::uint32_t>(edge >> 32), static_cast<std::uint32_t>(edge)});
  return corners;
}

template <class Copy, class Id> Copy& copy_of(std::vector<Copy>& copies, Id id) {
  if (slot_of(id) >= copies.size()) copies.resize(slot_of(id) + std::size_t{1});
  return copies[slot_of(id)];
}

}  // namespace

DeviceScene::DeviceScene(const hal::Device& device, const SceneData& data)
    : life_(data.life), white_(device.own(device.create_texture({.label = "white"}))), mipmaps_(device.record()) {
  const std::array<std::uint32_t, 1> pixel{~0U};
  device.write_pixels(white_, std::as_bytes(std::span(pixel)));
}

void DeviceScene::prepare(Frame& frame) {
  if (std::exchange(removals_, frame.data.removals) != frame.data.removals) {
    for (DeviceMesh& copy : meshes_)
      if (!frame.data.meshes.contains(copy.id)) copy = {};
    for (DeviceTexture& copy : textures_)
      if (!frame.data.textures.contains(copy.id)) copy = {};
  }
  if (joints_version_ != frame.data.palette.version) write_joints(frame.device, frame.data.palette);
  sky_.prepare(frame, texture(frame, {}).binding);
}

void DeviceScene::write_joints(const hal::Device& device, const JointPalette& palette) {
  const auto lines = static_cast<std::uint32_t>(palette.joints.size() / JointPalette::per_line);
  if (!joints_ || device.describe(joints_).height != lines)
    joints_ = device.own(device.create_texture(
        {.width = 3 * JointPalette::per_line, .height = lines, .format = hal::Format::rgba32f, .label = "joints"}));
  device.write_pixels(joints_, std::as_bytes(std::span(palette.joints)));
  joints_version_ = palette.version;
}

const DeviceMesh& DeviceScene::mesh(const Frame& frame, MeshId id, bool with_edges) {
  const hal::Device& device = frame.device;
  const MeshEntry& entry = frame.data.meshes[id];
  DeviceMesh& copy = copy_of(meshes_, id);
  if (copy.id != id) {
    copy = {};
    copy.shape = device.own(device.create_buffer<float4>({.count = 2 * entry.mesh.positions.size(), .label = "mesh"}));
    copy.details = upload(device, pack_details(entry.mesh), "mesh details");
    copy.indices = upload(device, entry.mesh.indices, "mesh indices");
    copy.id = id;
  }

  if (copy.version != entry.version) {
    write_shape(device, entry.mesh, copy);
    copy.version = entry.version;
  }

  if (with_edges && !copy.edges) {
    const std::vector<std::uint32_t> corners = distinct_edges(entry);
    copy.edges = upload(device, corners, "mesh edges");
    copy.edge_corners = static_cast<std::uint32_t>(corners.size());
  }
  return copy;
}

void DeviceScene::write_shape(const hal::Device& device, const Mesh& mesh, const DeviceMesh& copy) {
  staging_.clear();
  for (const auto* vectors : {&mesh.positions, &mesh.normals})
    for (const Vec3 v : *vectors) staging_.push_back({v.x, v.y, v.z, 0});
  device.write(copy.shape.get(), staging_);
}

BoundTexture DeviceScene::texture(const Frame& frame, TextureId id) {
  const TextureEntry* entry = id ? &frame.data.textures[id] : nullptr;
  if (entry == nullptr || (!entry->external && entry->image.pixels.empty()))
    return {{white_, frame.pipelines.clamped(hal::Filter::nearest)}};
  hal::SamplerDesc filter = entry->options.sampler;

  // A software driver's anisotropic filter costs more than all the rest of its frame.
  if (frame.device.info().kind == hal::DeviceKind::software) filter.anisotropy = 1;
  const hal::Sampler sampler = frame.pipelines.sampler(filter);
  if (entry->external)
    return {{entry->external, sampler},
            entry->options.srgb && frame.device.describe(entry->external).format == hal::Format::rgba8};

  DeviceTexture& copy = copy_of(textures_, id);
  if (copy.id != id) copy = {id};
  if (copy.version != entry->version) write_image(frame.device, *entry, copy);
  return {{copy.texture, sampler}};
}

void DeviceScene::write_image(const hal::Device& device, const TextureEntry& entry, DeviceTexture& copy) {
  const Image& image = entry.image;
  const hal::TextureDesc old = copy.texture ? device.describe(copy.texture) : hal::TextureDesc{.width = 0};
  if (old.width != image.width || old.height != image.height) {
    const hal::Format format = entry.options.srgb ? hal::Format::rgba8_srgb : hal::Format::rgba8;
    copy.texture = device.own(device.create_texture({.width = image.width,
                                                     .height = image.height,
                                                     .format = format,
                                                     .levels = entry.options.mipmaps ? 0U : 1U,
                                                     .label = "scene texture"}));
  }

  device.write_pixels(copy.texture, std::as_bytes(std::span(image.pixels)));
  copy.version = entry.version;
  if (!entry.options.mipmaps) return;
  mipmaps_.clear();
  mipmaps_.generate_mipmaps(copy.texture);
  device.submit(mipmaps_);
}

}  // namespace gimbal::render::detail
