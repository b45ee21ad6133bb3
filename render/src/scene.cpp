// A scene's meshes, materials, textures and lights.
#include "checks.hpp"
#include "geometry.hpp"
#include "scene_data.hpp"

namespace gimbal::render {

using detail::require;

namespace {

void measure(detail::MeshEntry& entry) {
  entry.bounds = {};
  float square = 0;
  for (const Vec3 position : entry.mesh.positions) {
    entry.bounds.add(position);
    square = std::max(square, dot(position, position));
  }
  entry.radius = std::sqrt(square);
}

void hold_textures(detail::SceneData& data, const Material& material) {
  require(material.pattern_size > 0, "a material's pattern_size is {}; it must be positive", material.pattern_size);
  require(material.shader == nullptr || material.shader->stage == hal::ShaderStage::fragment,
          "a material's shader must be a fragment shader");
  const auto ids = detail::textures_of(material);
  for (const TextureId id : ids)
    if (id && !data.textures.contains(id)) detail::refuse_id("texture", id.bits);
  for (const TextureId id : ids)
    if (id) ++data.textures[id].users;
}

void release_textures(detail::SceneData& data, const Material& material) {
  for (const TextureId id : detail::textures_of(material))
    if (id) --data.textures[id].users;
}

TextureOptions without_label(TextureOptions options) {
  options.sampler.label = {};
  return options;
}

}  // namespace

Material ground_material() {
  return {.color = rgb(0x9ea3a8), .roughness = 0.85F, .casts_shadow = false, .pattern = Pattern::checker};
}

Scene::Scene() : data_(std::make_unique<detail::SceneData>()) {}
Scene::Scene(Scene&&) noexcept = default;
Scene& Scene::operator=(Scene&&) noexcept = default;
Scene::~Scene() = default;

MeshId Scene::add_mesh(Mesh mesh) {
  detail::check_mesh(mesh);
  detail::MeshEntry entry{.mesh = std::move(mesh)};
  measure(entry);
  for (const JointWeights& vertex : entry.mesh.skin)
    for (const std::uint32_t joint : vertex.joints) entry.joint_count = std::max(entry.joint_count, joint + 1);
  return data_->meshes.add(std::move(entry));
}

MaterialId Scene::add_material(const Material& material) {
  hold_textures(*data_, material);
  return data_->materials.add({material});
}

TextureId Scene::add_texture(Image image, const TextureOptions& options) {
  detail::check_image(image);
  return data_->textures.add({.image = std::move(image), .options = without_label(options)});
}

TextureId Scene::add_texture(hal::Texture texture, const TextureOptions& options) {
  return data_->textures.add({.external = texture, .options = without_label(options)});
}

LightId Scene::add_light(const Light& light) {
  detail::check_light(light);
  return data_->lights.add(light);
}

void Scene::remove(LightId id) { data_->lights.remove(id); }

void Scene::remove(MeshId id) {
  require(data_->meshes[id].users == 0, "the mesh still has {} instances; remove them first", data_->meshes[id].users);
  data_->meshes.remove(id);
  ++data_->removals;
}

void Scene::remove(MaterialId id) {
  const detail::MaterialEntry& entry = data_->materials[id];
  require(entry.users == 0, "the material still has {} instances; remove them first", entry.users);
  release_textures(*data_, entry.material);
  data_->materials.remove(id);
}

void Scene::remove(TextureId id) {
  require(data_->textures[id].users == 0, "a material still uses the texture; remove that first");
  data_->textures.remove(id);
  ++data_->removals;
}

const Mesh& Scene::get(MeshId id) const { return data_->meshes[id].mesh; }

const Material& Scene::get(MaterialId id) const { return data_->materials[id].material; }

const Light& Scene::get(LightId id) const { return data_->lights[id]; }

std::size_t Scene::light_count() const { return data_->lights.size(); }

void Scene::set(LightId id, const Light& light) {
  detail::check_light(light);
  data_->lights[id] = light;
}

void Scene::set(MaterialId id, const Material& material) {
  Material& stored = data_->materials[id].material;
  hold_textures(*data_, material);
  release_textures(*data_, stored);
  stored = material;
}

void Scene::set(TextureId id, Image image) {
  detail::TextureEntry& entry = data_->textures[id];
  detail::check_image(image);
  entry.image = std::move(image);
  entry.external = {};
  ++entry.version;
}

void Scene::set(TextureId id, hal::Texture texture) {
  detail::TextureEntry& entry = data_->textures[id];
  entry.image = {};
  entry.external = texture;
  ++entry.version;
}

void Scene::set_vertices(MeshId id, std::span<const Vec3> positions, std::span<const Vec3> normals) {
  detail::MeshEntry& entry = data_->meshes[id];
  Mesh& mesh = entry.mesh;
  require(positions.size() == mesh.positions.size() && (normals.empty() || normals.size() == positions.size()),
          "a mesh of {} vertices was given {} positions and {} normals", mesh.positions.size(), positions.size(),
          normals.size());
  if (positions.data() != mesh.positions.data()) mesh.positions.assign(positions.begin(), positions.end());
  if (normals.empty()) {
    if (!mesh.normals.empty() && mesh.topology == Topology::triangles)
      detail::fill_smooth_normals(mesh.positions, mesh.indices, mesh.normals);
  } else if (normals.data() != mesh.normals.data()) {
    mesh.normals.assign(normals.begin(), normals.end());
  }

  entry.device_positions = entry.device_normals = {};
  measure(entry);
  ++entry.version;
}

void Scene::set_device_vertices(MeshId id, hal::View<float4> positions, hal::View<float4> normals) {
  detail::MeshEntry& entry = data_->meshes[id];
  require(bool(positions.bytes), "the buffer of a mesh's positions is null");
  entry.device_positions = positions;
  entry.device_normals = normals;
}

bool Scene::uses_device() const {
  return !particles.empty() ||
         data_->meshes.any_of([](const detail::MeshEntry& entry) { return bool(entry.device_positions.bytes); }) ||
         data_->textures.any_of([](const detail::TextureEntry& entry) { return bool(entry.external); });
}

}  // namespace gimbal::render
